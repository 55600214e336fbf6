"""Which served rows an alert is about."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Self

from modelblame.contract.conditions import Bounds, Where
from modelblame.contract.options import Options
from modelblame.errors import InputError, show
from modelblame.reporting.wording import describe_where
from modelblame_service.domain.traffic.columns import stored_name
from modelblame_service.domain.traffic.reading import column_names, newest
from modelblame_service.domain.traffic.scanning import slices
from modelblame_service.domain.traffic.selection import Selection
from modelblame_service.store.backend import Backend

LOOKBACK_LABEL = "modelblame_lookback"
_DEFAULT_LOOKBACK = "3h"
#: A window with fewer rows than this is widened to each of these in turn.
_ENOUGH_ROWS, _WIDER = 200, (timedelta(days=1), timedelta(weeks=1))
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PART = r"([0-9]{1,4})([smhdw])"


class AlertTime(Options):
    """A rule looks back over some time, and then waits. So the change is older than the alert."""

    #: None if the alert does not say. The newest traffic's time then stands in.
    starts_at: datetime | None
    lookback: timedelta

    @classmethod
    def of(cls, starts_at: str, lookback: str | None) -> Self:
        """`lookback` is a duration as Prometheus writes one."""
        lookback = lookback or _DEFAULT_LOOKBACK
        if not re.fullmatch(f"(?:{_PART}){{1,5}}", lookback):
            raise InputError(
                f"Its label {LOOKBACK_LABEL} is {show(lookback)}; use a duration such as 1h30m."
            )
        seconds = sum(int(size) * _SECONDS[unit] for size, unit in re.findall(_PART, lookback))
        return cls(starts_at=_time(starts_at), lookback=timedelta(seconds=seconds))


def _time(text: str) -> datetime | None:
    """Alertmanager and Grafana write an unset time as the year 1."""
    with suppress(ValueError):
        if 1970 < (time := datetime.fromisoformat(text)).year < 2200:
            return (time if time.tzinfo else time.replace(tzinfo=UTC)).astimezone(UTC)
    return None


def alerted_rows(backend: Backend, name: str, segment: Where, time: AlertTime) -> Where | None:
    """The segment's traffic from a while before the alert until now. None if the name has none.

    Raises `InputError` if it has traffic, but no such rows.
    """
    if (last := newest(backend, name)) is None:
        return None
    stored = column_names(backend, name)
    # A feature that is called `id`, for example, is stored under another name.
    segment = {stored_name(c) if stored_name(c) in stored else c: v for c, v in segment.items()}
    for span in (time.lookback, *(own for own in _WIDER if own > time.lookback)):
        start = ((time.starts_at or last) - span).replace(microsecond=0)
        where = {"served_at": Bounds(min=start.isoformat())} | segment
        if (rows := _count(backend, name, where)) >= _ENOUGH_ROWS:
            break
    if not rows:
        raise InputError(f"{name} has no traffic where {describe_where(where)}.", "traffic")
    return where


def _count(backend: Backend, name: str, where: Where) -> int:
    """It stops once there are enough."""
    selection, rows = Selection.of(backend, name, where), 0
    for day in reversed(selection.days):
        for part in slices(backend, name, day, list(selection.where)):
            if (rows := rows + int(selection.meets(part).sum())) >= _ENOUGH_ROWS:
                return rows
    return rows
