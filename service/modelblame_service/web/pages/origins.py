"""What a result links to: the holdout that judged it, its bugs, its traffic and earlier jobs."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, NamedTuple

from flask import g

from modelblame.contract.complaints import TrafficUsed
from modelblame.contract.resources import Holdout
from modelblame_service.domain.bugs.finding import stored_alike
from modelblame_service.domain.versions import holdouts, models
from modelblame_service.jobs import lifecycle
from modelblame_service.store.tables import ModelRecord
from modelblame_service.web.context import backend

#: A result's page names at most this many of its bugs.
_BUGS_NAMED = 50


class NumberedHoldout(NamedTuple):
    """Two holdouts may have as many rows, so a page calls them holdout 1 and holdout 2."""

    number: int
    holdout: Holdout
    is_in_use: bool


def holdouts_of(model_id: str) -> dict[str, NumberedHoldout]:
    """By id, all that a version has had, numbered in the order sent. A request reads them once."""
    known: dict[str, dict[str, NumberedHoldout]] = g.setdefault("holdouts", {})
    if model_id not in known:
        with backend().database.reading() as session:
            registration = models.find(session, model_id)
            in_use = models.holdout_of(registration, registration.model)
            oldest_first = reversed(holdouts.every(session, registration.model))
        known[model_id] = {
            own.id: NumberedHoldout(number, own, own == in_use)
            for number, own in enumerate(oldest_first, 1)
        }
    return known[model_id]


def job_exists(job_id: str) -> bool:
    with backend().database.reading() as session:
        return lifecycle.find(session, job_id) is not None


def linked_bugs(model: ModelRecord, inputs: Mapping[str, Mapping[str, Any]]) -> dict[str, bool]:
    """By id, whether each of a result's first bugs is stored, so that the page can link to it."""
    first = dict(list(inputs.items())[:_BUGS_NAMED])
    with backend().database.reading() as session:
        stored = stored_alike(session, model, first)
    return {bug_id: bug_id in stored for bug_id in first}


def traffic_query(used: TrafficUsed) -> dict[str, str]:
    """The query by which the traffic's screen shows these rows' time, and a plain segment."""
    query = {}
    if used.first_served_at is not None and used.last_served_at is not None:
        ends = {"start": used.first_served_at, "end": used.last_served_at + timedelta(minutes=1)}
        query = {name: f"{own:%Y-%m-%dT%H:%M}" for name, own in ends.items()}
    match [item for item in used.where.items() if item[0] != "served_at"]:
        case [(column, str() | int() | float() as value)]:
            query |= {"column": column, "value": str(value)}
    return query
