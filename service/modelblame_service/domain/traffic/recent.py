"""The last hour's and day's traffic of each name, beside the week before, from a bounded sample."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement, func, select

from modelblame.contract.resources import ModelResult
from modelblame.contract.traffic import TrafficPeriod
from modelblame_service.domain.traffic import files
from modelblame_service.domain.traffic.columns import KEY_SPACE, stacked
from modelblame_service.domain.traffic.outcomes import Outcomes
from modelblame_service.domain.traffic.scanning import slices
from modelblame_service.domain.traffic.summaries import SUMMED, total_of
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import TrafficFileRecord as File

_DAY, _NO_TIME = timedelta(days=1), timedelta(0)
#: How long ago each window begins and ends.
WINDOWS = {
    "hour": (timedelta(hours=1), _NO_TIME),
    "day": (_DAY, _NO_TIME),
    "week_before": (8 * _DAY, _DAY),
}
#: The days that a window may touch have so many rows read, on average.
_ROWS_A_DAY = 25_000


@dataclass(frozen=True)
class Recent:
    """One window. If the traffic was sampled, the counts are estimates too."""

    figures: TrafficPeriod
    #: The standard deviation of what `figures.mean_prediction` is the mean of.
    deviation: float | None


def busiest_names(backend: Backend, moment: datetime, most: int) -> list[str]:
    """Those that have traffic in any window."""
    query = select(File.name).where(~File.only_labels, _is_recent(moment)).group_by(File.name)
    with backend.database.reading() as session:
        return list(session.scalars(query.order_by(func.sum(File.rows).desc()).limit(most)))


def recent(backend: Backend, name: str, model: ModelResult, moment: datetime) -> dict[str, Recent]:
    """By window. A range of keys is an even sample, so all days are read in the same range."""
    found = files.listed(backend, name, ~File.only_labels, _is_recent(moment))
    days = sorted({file.day for file in found})
    share = min(_ROWS_A_DAY * len(days) / max(sum(file.rows for file in found), 1), 1)
    keys = range(KEY_SPACE if share == 1 else int(share * KEY_SPACE))
    if not (parts := [rows for day in days for rows in slices(backend, name, day, SUMMED, keys)]):
        return {}
    sample, windows = stacked(parts), {}
    ages = pd.Timestamp(moment) - sample["served_at"].to_pandas()
    for window, (oldest, newest) in WINDOWS.items():
        rows = sample.filter(ages.between(newest, oldest, inclusive="left").to_numpy())
        figures = total_of(rows, model)
        counts = {own: round(getattr(figures, own) / share) for own in ("rows", "labelled_rows")}
        has_mean = figures.mean_prediction is not None
        deviation = float(np.nanstd(Outcomes.of(rows, model).means)) if has_mean else None
        windows[window] = Recent(figures.model_copy(update=counts), deviation)
    return windows


def _is_recent(moment: datetime) -> ColumnElement[bool]:
    oldest = max(begins for begins, _ in WINDOWS.values())
    return File.day.between((moment - oldest).date(), moment.date())
