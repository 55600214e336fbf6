"""A model's traffic over time, and the questions that a person asks about a part of it."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Self

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, NaiveDatetime

from modelblame.contract.conditions import Bounds, Where
from modelblame.contract.options import Options, parse
from modelblame.contract.resources import ModelResult
from modelblame.contract.traffic import Period, TrafficPeriod
from modelblame.errors import InputError
from modelblame_service.domain.traffic import reading
from modelblame_service.domain.traffic.outcomes import task_of
from modelblame_service.domain.traffic.summaries import summary
from modelblame_service.domain.versions import models
from modelblame_service.web.context import backend
from modelblame_service.web.pages import diagnoses, fixes
from modelblame_service.web.pages.charts import Chart
from modelblame_service.web.pages.routing import asked_for, page
from modelblame_service.web.pages.steps import Steps

_STEPS: dict[Period, timedelta] = {"hour": timedelta(hours=1), "day": timedelta(days=1)}
_LONGEST_BY_HOUR, _MOST_EARLIER = timedelta(days=2), timedelta(weeks=4)
_NO_SEGMENTS = ("id", "served_at", "probability")

Moment = Annotated[NaiveDatetime, Field(gt=datetime(1900, 1, 1), lt=datetime(2200, 1, 1))]


class Choice(Options):
    """The form's fields. The window includes `start` and not `end`, both in UTC."""

    start: Moment | None = None
    end: Moment | None = None
    column: str | None = None
    #: With a column, None stands for the rows in which it is empty.
    value: str | None = None
    expected: float | None = None
    label: str | None = None

    def filled(self, newest: datetime) -> Self:
        """With a start, by default that of the last seven days before the end."""
        if self.value is not None and self.column is None:
            raise InputError("Choose the column that has that value.", "column")
        if self.start and self.end and self.end <= self.start:
            raise InputError("The window must end after it starts.", "end")
        last_day = (self.end or newest).replace(hour=0, minute=0, second=0, microsecond=0)
        return self.model_copy(update={"start": self.start or last_day - timedelta(days=6)})

    def where(self, start: datetime | None = None) -> Where:
        """The window, or from another start, and the segment."""
        sides = {"min": start or self.start, "below": self.end}
        times = {side: own.replace(tzinfo=UTC).isoformat() for side, own in sides.items() if own}
        segment = {self.column: self.value} if self.column else {}
        return segment | {"served_at": parse(Bounds, times)}


@page("GET", "/models/<model_id>/traffic", "reviewer")
def show_traffic(model_id: str) -> str:
    registration = models.get(backend(), model_id)
    models.refuse_language(registration.model, "Traffic")
    model, name, steps = (
        models.ready(registration),
        registration.model.name,
        Steps.of(registration.model),
    )
    if (newest := _newest(name)) is None:
        return render_template("traffic.html", steps=steps)
    choice = asked_for(Choice).filled(newest)
    assert choice.start is not None
    length = max((choice.end or newest) - choice.start, timedelta(hours=6))
    by: Period = "hour" if length <= _LONGEST_BY_HOUR else "day"
    earliest = (choice.start - min(3 * length, _MOST_EARLIER)).replace(hour=0, minute=0, second=0)
    shown = summary(backend(), model_id, by, choice.where(earliest))
    label = _class_shown(model, choice)
    figures = {
        "rows": {own.start: own.rows for own in shown.periods},
        "labelled": {own.start: own.labelled_rows for own in shown.periods},
        "mean": {own.start: _mean(own, label) for own in shown.periods},
        "loss": {own.start: own.loss for own in shown.periods},
    }
    window = summary(backend(), model_id, by, choice.where()).total
    return render_template(
        "traffic.html",
        steps=steps,
        model=model,
        choice=choice,
        columns=[own for own in reading.column_names(backend(), name) if own not in _NO_SEGMENTS],
        label=label,
        shown=shown,
        figures=figures,
        charts={kind: Chart.of(own, _STEPS[by]) for kind, own in figures.items() if own},  # type: ignore[arg-type]
        before_window=choice.start.replace(tzinfo=UTC) - _STEPS[by],
        window=window,
        window_mean=_mean(window, label),
    )


@page("POST", "/models/<model_id>/traffic", "reviewer")
def ask_about_traffic(model_id: str) -> ResponseReturnValue:
    """Every button sends the same form, so each acts on what the fields hold now."""
    registration = models.get(backend(), model_id)
    model, newest = models.ready(registration), _newest(registration.model.name)
    fields = {name: request.form[name] for name in Choice.model_fields if request.form.get(name)}
    choice, question = parse(Choice, fields), request.form.get("ask")
    if newest is None or question is None:
        query: dict[str, Any] = fields
        return redirect(url_for(".show_traffic", model_id=model_id, **query), 303)
    asked = {"model_id": model_id, "traffic": {"where": choice.filled(newest).where()}}
    if question == "fix" or choice.expected is not None:
        asked["complaint"] = {"expected": choice.expected, "class": _class_shown(model, choice)}
    return fixes.start(asked) if question == "fix" else diagnoses.start(asked)


def _newest(name: str) -> datetime | None:
    """In UTC without a zone, as the form's times are."""
    found = reading.newest(backend(), name)
    return found and found.astimezone(UTC).replace(tzinfo=None)


def _class_shown(model: ModelResult, choice: Choice) -> Any:
    """The class whose mean is drawn and complained of. None for a regressor."""
    if (classes := model.classes) is None:
        return None
    if len(classes) == 2:
        return classes[task_of(model).positive]
    return next((own for own in classes if str(own) == choice.label), classes[0])


def _mean(period: TrafficPeriod, label: Any) -> float | None:
    """With more than two classes no probabilities are kept, so it is the class's share."""
    if period.mean_prediction is None and period.class_shares:
        return period.class_shares[str(label)]
    return period.mean_prediction
