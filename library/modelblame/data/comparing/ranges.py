"""Which values lie within a bound, for every kind of column that has an order."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import time
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from modelblame.arrays import Mask
from modelblame.contract.spelling import find_value, read_number
from modelblame.data.comparing import scalars
from modelblame.data.comparing.equality import as_text, keys
from modelblame.data.files.readers.text import GAPS
from modelblame.data.files.readers.times import as_times
from modelblame.errors import InputError, listing, show

Side: TypeAlias = Literal["min", "max", "above", "below"]
SIDES: tuple[Side, ...] = ("min", "max", "above", "below")
#: For each value: whether it is at least a bound, and whether it is at most that bound.
_Position: TypeAlias = tuple[Mask, Mask]

# A year, a quarter, a month or a day: 2025, 2025-Q1, 2025-03, 2025-03-05 or 20250305.
_CALENDAR_SPAN = re.compile(r"\d{4}(?:-?Q[1-4]|-\d\d?(?:-\d\d?)?|\d{4})?")
_INTERVAL = re.compile(r"[(\[](.+), (.+)[)\]]")
_REMEDIES = {
    "number": "a number",
    "time": "an ISO 8601 time, date, month or year, such as 2024-01-31",
    "period": "a period or an ISO 8601 date, such as 2024-01 or 2024-01-31",
    "duration": 'a duration with its unit, such as "90min" or "2 days"',
    "clock": "a time of day, such as 17:30",
    "interval": 'one of its intervals, such as "(10, 20]", or a value between them',
}


@dataclass(frozen=True)
class Scale:
    """A column's distinct values, ready to be compared with bounds."""

    #: Where the values lie against a bound. Raises `ValueError` for a bound of another kind.
    position: Callable[[Any], _Position]
    #: What a bound must be, for a message.
    takes: str

    def within(self, side: Side, bound: Any, field: str) -> Mask:
        at_least, at_most = self._position(bound, field)
        return {
            "min": at_least,
            "max": at_most,
            "above": at_least & ~at_most,
            "below": at_most & ~at_least,
        }[side]

    def at(self, value: Any, field: str) -> Mask:
        """The values that equal this one, or lie in the day, month or year that it names."""
        return np.asarray(np.logical_and(*self._position(value, field)))

    def _position(self, bound: Any, field: str) -> _Position:
        try:
            at_least, at_most = self.position(bound)
        except (TypeError, ValueError, ArithmeticError):
            raise InputError(
                f"{field} cannot be compared with {show(bound)}. Give {self.takes}.", field, bound
            ) from None
        return np.asarray(at_least, dtype=bool), np.asarray(at_most, dtype=bool)


def scale_of(values: pd.Series, dtype: Any, field: str) -> Scale:
    """The order of a column of this `dtype`, whose distinct `values` these are."""
    kind = scalars.kind_of(values)
    order = _stated_order(dtype)
    if order is not None and (kind == "other" or not order.is_monotonic_increasing):
        return Scale(_ranks(values, order), f"one of its categories: {listing(order, 20)}")
    if kind == "other":
        kind, values = _read(values, field)
    positions = {
        "number": _numbers,
        "time": _times,
        "period": _periods,
        "duration": _durations,
        "clock": _clocks,
        "interval": _intervals,
    }
    return Scale(positions[kind](values), _REMEDIES[kind])


def in_order(cells: pd.Series, field: str) -> pd.Series:
    """A column as numbers, or as times with a zone, however it was stored."""
    codes, values = scalars.distinct(cells)
    if (kind := scalars.kind_of(values)) == "other":
        kind, values = _read(values, field)
    if kind == "number":
        values = scalars.as_floats(values)
    elif kind in ("time", "period"):
        times = scalars.as_moments(values) if kind == "time" else values.dt.start_time
        values = times if times.dt.tz else times.dt.tz_localize("UTC")
    else:
        raise InputError(f"{field} must name a column of dates or numbers.", field, cells.name)
    return values.reindex(codes).set_axis(cells.index)


def _stated_order(dtype: Any) -> pd.Index | None:
    return dtype.categories if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered else None


def _read(values: pd.Series, field: str) -> tuple[scalars.Kind, pd.Series]:
    """Text as what all of it spells. A file's columns and a bug's values often come as text."""
    texts = values.astype(str).str.strip()
    filled = texts[~texts.isin(GAPS)]
    readers: list[tuple[scalars.Kind, Callable[[pd.Series], pd.Series]]] = [
        ("number", _as_exact_numbers),
        ("period", scalars.as_periods),
        ("time", scalars.as_moments),
        ("clock", scalars.as_clocks),
        ("duration", scalars.as_durations),
    ]
    for kind, read in readers:
        if not read(filled[:20]).hasnans and not (typed := read(filled)).hasnans:
            keep_offsets = kind == "time" and scalars.spell_times(filled)
            return kind, (filled if keep_offsets else typed).reindex(values.index)
    as_times(filled, field, "the table")  # It says why, if the text looks like dates.
    raise InputError(
        f"{field} holds text, which has no order. A range needs numbers, dates, times, durations "
        "or ordered categories.",
        field,
    )


def _as_exact_numbers(texts: pd.Series) -> pd.Series:
    """Whole numbers that a float would round, such as long ids, are kept as decimals."""
    numbers = scalars.as_floats(texts)
    is_long = (numbers.abs() >= 2**53).any() and texts.str.fullmatch(r"-?\d+").all()
    return scalars.as_decimals(texts) if is_long else numbers


def _ranks(values: pd.Series, order: pd.Index) -> Callable[[Any], _Position]:
    ranks, names = order.get_indexer(values), order.tolist()

    def position(bound: Any) -> _Position:
        if (rank := find_value(bound, names)) is None:
            raise ValueError(bound)
        return ranks >= rank, ranks <= rank

    return position


def _numbers(values: pd.Series) -> Callable[[Any], _Position]:
    def position(bound: Any) -> _Position:
        if (number := read_number(bound)) is None:
            raise ValueError(bound)
        if scalars.holds_floats(values):
            return _among_floats(values, float(number))
        if values.dtype.kind in "biu" and abs(number) < 2**64:
            integers = values.astype(np.int8) if values.dtype.kind == "b" else values
            return integers >= math.ceil(number), integers <= math.floor(number)
        exact = scalars.as_decimals(values).to_numpy()
        known = pd.notna(exact)
        exact = np.where(known, exact, 0)
        return known & (exact >= number), known & (exact <= number)

    return position


def _among_floats(values: pd.Series, bound: float) -> _Position:
    """A value that equals the bound is at it, even if its last bits put it to one side."""
    floats = values.to_numpy(np.float64, na_value=np.nan)
    at = np.isclose(floats, bound, rtol=1e-3, atol=1e-7)  # Wide enough for any float type.
    at[at] = np.equal(*keys(values[at], pd.Series([bound])))
    return at | (floats > bound), at | (floats < bound)


def _times(values: pd.Series) -> Callable[[Any], _Position]:
    """A bound without an offset is read on the values' own clock, so a day is their local day."""
    moments, clocks = scalars.as_moments(values), scalars.on_own_clock(values)
    instants = moments if moments.dt.tz else moments.dt.tz_localize("UTC")

    def position(bound: Any) -> _Position:
        if (span := calendar_span(bound)) is not None:
            days = clocks.to_numpy().astype("datetime64[D]")
            first, last = (np.datetime64(span.asfreq("D", end).ordinal, "D") for end in "SE")
            return days >= first, days <= last
        moment = _moment(bound)
        own = clocks if moment.tz is None else instants
        return own >= moment, own <= moment

    return position


def calendar_span(bound: Any) -> pd.Period | None:
    """The whole year, quarter, month or day that a bound names. None if it names no such."""
    text = as_text(bound).strip().upper()
    return pd.Period(text) if _CALENDAR_SPAN.fullmatch(text) else None


def _moment(bound: Any) -> pd.Timestamp:
    if not re.match(r"\d{4}", text := str(bound).strip()):  # pandas would also take "now".
        raise ValueError(bound)
    return pd.to_datetime(text, format="ISO8601")


def _periods(values: pd.Series) -> Callable[[Any], _Position]:
    """A bound stands for the periods that it touches: 15 March for March, 2025 for its months."""
    unit = values.dt.freq

    def position(bound: Any) -> _Position:
        with suppress(ValueError):  # Its own spelling, which may be a week or a fiscal quarter.
            if str(own := pd.Period(str(bound), unit)) == str(bound):
                return values >= own, values <= own
        span = calendar_span(bound) or pd.Period(_moment(bound).tz_localize(None), "us")
        return values >= span.asfreq(unit, "start"), values <= span.asfreq(unit, "end")

    return position


def _durations(values: pd.Series) -> Callable[[Any], _Position]:
    durations = scalars.as_durations(values)

    def position(bound: Any) -> _Position:
        if pd.isna(limit := scalars.as_durations(pd.Series([bound]))[0]):
            raise ValueError(bound)
        return durations >= limit, durations <= limit

    return position


def _clocks(values: pd.Series) -> Callable[[Any], _Position]:
    def position(bound: Any) -> _Position:
        limit = time.fromisoformat(bound)
        return values >= limit, values <= limit

    return position


def _intervals(values: pd.Series) -> Callable[[Any], _Position]:
    """An interval is at least a value if all of it is, and likewise at most."""
    bins = pd.IntervalIndex(values)
    lefts, rights = (
        scale_of(pd.Series(ends), None, "").position for ends in (bins.left, bins.right)
    )

    def position(bound: Any) -> _Position:
        ends = _INTERVAL.fullmatch(str(bound))
        low, high = ends.groups() if ends else (bound, bound)
        return lefts(low)[0], rights(high)[1]

    return position
