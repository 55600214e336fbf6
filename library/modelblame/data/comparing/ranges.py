"""Which values lie within a bound, for every kind of column that has an order."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import time
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from modelblame.arrays import Mask
from modelblame.contract.spelling import find_value, read_number
from modelblame.data.comparing import scalars
from modelblame.data.comparing.equality import canonical_text, keys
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


class Scale:
    """Compares the distinct `values` of a column of this `dtype` with bounds."""

    def __init__(self, values: pd.Series, dtype: Any, field: str) -> None:
        kind, self._field = scalars.kind_of(values), field
        is_ordered = isinstance(dtype, pd.CategoricalDtype) and dtype.ordered
        if is_ordered and (kind == "other" or not dtype.categories.is_monotonic_increasing):
            self._values, self._order = values, dtype.categories
            self._compare = self._category
            self._remedy = f"one of its categories: {listing(self._order, 20)}"
        else:
            kind, self._values = _typed(values, field)
            self._compare = {
                "number": self._number,
                "time": self._time,
                "period": self._period,
                "duration": self._duration,
                "clock": self._clock,
                "interval": self._interval,
            }[kind]
            self._remedy = _REMEDIES[kind]

    def within(self, side: Side, bound: Any) -> Mask:
        at_least, at_most = self._position(bound)
        return {
            "min": at_least,
            "max": at_most,
            "above": at_least & ~at_most,
            "below": at_most & ~at_least,
        }[side]

    def at(self, value: Any) -> Mask:
        """The values that equal this one, or lie in the day, month or year that it names."""
        return np.asarray(np.logical_and(*self._position(value)))

    def _position(self, bound: Any) -> _Position:
        try:
            at_least, at_most = self._compare(bound)
        except (TypeError, ValueError, ArithmeticError):
            message = f"{self._field} cannot be compared with {show(bound)}. Give {self._remedy}."
            raise InputError(message, self._field, bound) from None
        return np.asarray(at_least, dtype=bool), np.asarray(at_most, dtype=bool)

    def _category(self, bound: Any) -> _Position:
        rank = find_value(bound, self._order.tolist())
        return _against(self._order.get_indexer(self._values), rank)

    def _number(self, bound: Any) -> _Position:
        if (number := read_number(bound)) is None:
            raise ValueError(bound)
        if scalars.holds_floats(values := self._values):
            # A float that equals the bound counts as at it, even if its last bits differ.
            floats, limit = values.to_numpy(np.float64, na_value=np.nan), float(number)
            at = np.isclose(floats, limit, rtol=1e-3, atol=1e-7)  # Wide enough for any float type.
            at[at] = np.equal(*keys(values[at], pd.Series([limit])))
            return at | (floats > limit), at | (floats < limit)
        if values.dtype.kind in "biu" and abs(number) < 2**64:
            integers = values.astype(np.int8) if values.dtype.kind == "b" else values
            return integers >= math.ceil(number), integers <= math.floor(number)
        exact = scalars.as_decimals(values).to_numpy()
        known = pd.notna(exact)
        exact = np.where(known, exact, 0)
        return known & (exact >= number), known & (exact <= number)

    def _time(self, bound: Any) -> _Position:
        """A bound without an offset is in the values' local time, so a day is their local day."""
        instants, clocks = self._instants_and_clocks
        if (span := _calendar_span(bound)) is not None:
            days = clocks.to_numpy().astype("datetime64[D]")
            first, last = (np.datetime64(span.asfreq("D", end).ordinal, "D") for end in "SE")
            return days >= first, days <= last
        moment = _moment(bound)
        return _against(clocks if moment.tz is None else instants, moment)

    @cached_property
    def _instants_and_clocks(self) -> tuple[pd.Series, pd.Series]:
        return _with_zone(scalars.as_moments(self._values)), scalars.on_own_clock(self._values)

    def _period(self, bound: Any) -> _Position:
        """A bound covers the periods that it touches: for months, 15 March means all of March."""
        values, unit = self._values, self._values.dt.freq
        with suppress(ValueError):  # The column's own spelling, such as a week or a fiscal quarter.
            if str(own := pd.Period(str(bound), unit)) == str(bound):
                return values >= own, values <= own
        span = _calendar_span(bound) or pd.Period(_moment(bound).tz_localize(None), "us")
        return values >= span.asfreq(unit, "start"), values <= span.asfreq(unit, "end")

    def _duration(self, bound: Any) -> _Position:
        limit = scalars.as_durations(pd.Series([bound]))[0]
        return _against(scalars.as_durations(self._values), limit)

    def _clock(self, bound: Any) -> _Position:
        return _against(self._values, time.fromisoformat(bound))

    def _interval(self, bound: Any) -> _Position:
        """An interval is at least a value if all of it is, and likewise at most."""
        bins, ends = pd.IntervalIndex(self._values), _INTERVAL.fullmatch(str(bound))
        low, high = ends.groups() if ends else (bound, bound)
        lefts, rights = (Scale(pd.Series(own), None, "") for own in (bins.left, bins.right))
        return lefts.within("min", low), rights.within("max", high)


def _against(values: Any, limit: Any) -> _Position:
    if pd.isna(limit):
        raise ValueError(limit)
    return values >= limit, values <= limit


def _with_zone(times: pd.Series) -> pd.Series:
    return times if times.dt.tz else times.dt.tz_localize("UTC")


def in_order(cells: pd.Series, field: str) -> pd.Series:
    """A column as numbers, or as times with a zone, however it was stored."""
    codes, values = scalars.distinct(cells)
    kind, values = _typed(values, field)
    if kind == "number":
        values = scalars.as_floats(values)
    elif kind in ("time", "period"):
        values = _with_zone(scalars.as_moments(values) if kind == "time" else values.dt.start_time)
    else:
        raise InputError(f"{field} must name a column of dates or numbers.", field, cells.name)
    return values.reindex(codes).set_axis(cells.index)


def _typed(values: pd.Series, field: str) -> tuple[scalars.Kind, pd.Series]:
    """The values' kind, and the values. Text is parsed as the first kind that fits all of it."""
    if (kind := scalars.kind_of(values)) != "other":
        return kind, values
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


def _calendar_span(bound: Any) -> pd.Period | None:
    """The whole year, quarter, month or day that a bound names. None for any other bound."""
    text = canonical_text(bound).strip().upper()
    return pd.Period(text) if _CALENDAR_SPAN.fullmatch(text) else None


def _moment(bound: Any) -> pd.Timestamp:
    if not re.match(r"\d{4}", text := str(bound).strip()):  # pandas would also take "now".
        raise ValueError(bound)
    return pd.to_datetime(text, format="ISO8601")
