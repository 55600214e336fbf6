"""Traffic by hour or day: how much there was, what the model said, and how wrong it was."""

from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import select

from modelblame.contract.conditions import Where
from modelblame.contract.resources import ModelResult
from modelblame.contract.traffic import Period, TrafficPeriod, TrafficSummary
from modelblame.model.tasks.quantile import Quantile
from modelblame_service.domain.traffic.outcomes import Outcomes, task_of
from modelblame_service.domain.traffic.scanning import slices
from modelblame_service.domain.traffic.selection import Selection
from modelblame_service.domain.versions import models
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import TrafficDropRecord

SUMMED = ("served_at", "label", "prediction", "probability")


def summary(
    backend: Backend, model_id: str, by: Period = "day", where: Where | None = None
) -> TrafficSummary:
    """Of all the traffic of the model's name that meets `where`. Nothing is sampled."""
    registration = models.get(backend, model_id)
    model, name = models.ready(registration), registration.model.name
    models.refuse_language(registration.model, "Traffic")
    selection, parts = Selection.of(backend, name, where or {}), []
    for day in selection.days:
        for rows in slices(backend, name, day, [*SUMMED, *selection.where]):
            if len(met := rows.filter(selection.meets(rows))):
                parts.append(_sums(met, model, by))
    sums = pd.concat(parts).groupby(level=0).sum() if parts else pd.DataFrame()
    total = sums.sum()
    has_loss = _has_loss(total, model)
    return TrafficSummary(
        model_id=registration.model.id,
        by=by,
        loss_name=task_of(model).loss_name if has_loss else "error_rate",
        total=_period(None, total, model, has_loss),
        periods=[_period(start, own, model, has_loss) for start, own in sums.iterrows()],
        warnings=_dropped(backend, name),
    )


def total_of(rows: Any, model: ModelResult) -> TrafficPeriod:
    """The figures of stored rows that have the columns `SUMMED`."""
    total = (_sums(rows, model, "day") if len(rows) else pd.DataFrame()).sum()
    return _period(None, total, model, _has_loss(total, model))


def _has_loss(total: pd.Series, model: ModelResult) -> bool:
    return model.classes is None or bool(total.get("with_loss"))


def _sums(rows: Any, model: ModelResult, by: Period) -> pd.DataFrame:
    """By period, the sums and counts that every figure is a ratio of."""
    outcomes = Outcomes.of(rows, model)
    means, losses = outcomes.means, outcomes.losses
    terms = {
        "rows": 1,
        "labelled": ~np.isnan(outcomes.labels),
        "mean": means,
        "with_mean": ~np.isnan(means),
        "loss": losses,
        "with_loss": ~np.isnan(losses),
        "wrong": outcomes.wrong,
        "judged": outcomes.judged,
        "predicted": ~np.isnan(outcomes.predictions),
    }
    starts = pd.DatetimeIndex(rows["served_at"].to_pandas()).floor("h" if by == "hour" else "D")
    sums = pd.DataFrame(terms).groupby(starts).sum()
    if isinstance(outcomes.task, Quantile):
        sums["covered"] = pd.Series(outcomes.labels <= outcomes.predictions).groupby(starts).sum()
    if model.classes is None:
        return sums
    by_class = pd.Series(outcomes.predictions).groupby(starts).value_counts().unstack()
    return sums.join(by_class.rename(columns=lambda code: f"class {code:.0f}"))


def _period(
    start: datetime | None, sums: pd.Series, model: ModelResult, has_loss: bool
) -> TrafficPeriod:
    def ratio(part: str, whole: str) -> float | None:
        return float(sums.get(part, 0) / sums[whole]) if sums.get(whole) else None

    shares = {
        str(label): ratio(f"class {code}", "predicted") or 0.0
        for code, label in enumerate(model.classes or ())
    }
    return TrafficPeriod(
        start=start,
        rows=int(sums.get("rows", 0)),
        labelled_rows=int(sums.get("labelled", 0)),
        mean_prediction=ratio("mean", "with_mean"),
        loss=ratio("loss", "with_loss") if has_loss else ratio("wrong", "judged"),
        error_rate=ratio("wrong", "judged"),
        class_shares=shares if any(shares.values()) else None,
        coverage=ratio("covered", "judged") if "covered" in sums else None,
    )


def _dropped(backend: Backend, name: str) -> list[str]:
    query = select(TrafficDropRecord).filter_by(name=name).order_by(TrafficDropRecord.setting)
    with backend.database.reading() as session:
        return [
            f"MODELBLAME_{drop.setting} has dropped {drop.rows:,} of this model's rows, the newest "
            f"of them served on {drop.last_day}."
            for drop in session.scalars(query)
        ]
