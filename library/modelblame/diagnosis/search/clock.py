"""The column that tells when each row was made, if a table has one."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Ints, Mask
from modelblame.diagnosis.expectations.layout import Layout, numbers
from modelblame.diagnosis.search.axes import Axis

_FEWEST_TIMES, _FEWEST_DAYS, _MOST_DAYS = 8, 10, 2000
# Rank correlations: with the order of the rows, and of a feature with time.
_IN_ORDER, _FOLLOWS_TIME = 0.95, 0.9
_NAMES_A_TIME = re.compile(r"(^|[\W_])(day|date|time|timestamp|week|month)s?$", re.IGNORECASE)


@dataclass(frozen=True)
class Clock:
    axis: Axis
    #: (rows,): each row's day, counted from 0 over the days that have rows, or -1 if it has none.
    #: In a table of only a few days, or of numbered times, a "day" is another small step.
    days: Ints
    #: Features that only rise or fall with time. No other period can say what they mean in this.
    trends: list[str]
    #: Features that the day decides, such as its weekday. Their values in a period are no finding.
    calendar: list[str]

    @classmethod
    def of(
        cls, axes: list[Axis], rows: Mask, table: pd.DataFrame, layout: Layout
    ) -> "Clock | None":
        """A column of dates, else one of numbers that is named a time or is in the rows' order."""
        ordered = [axis for axis in axes if axis.ordered and len(axis.values) >= _FEWEST_TIMES]
        ranks = {
            axis: (
                isinstance(axis.values, pd.DatetimeIndex),
                axis.column not in layout.ordered and bool(_NAMES_A_TIME.search(axis.column)),
                abs(_correlation(axis.codes[rows], np.flatnonzero(rows))) > _IN_ORDER,
                axis.column not in layout.ordered,
            )
            for axis in ordered
        }
        axis = max(ranks, key=ranks.__getitem__, default=None)
        if axis is None or not any(ranks[axis][:3]):
            return None
        dated = rows & (axis.codes < len(axis.values))
        days = np.full(len(rows), -1)
        days[dated] = np.unique(steps_of(axis.values)[axis.codes[dated]], return_inverse=True)[1]
        table, known = table[dated], days[dated]
        trends = [
            name
            for name in layout.ordered
            if abs(_correlation(table[name].rank().fillna(0).to_numpy(), known)) > _FOLLOWS_TIME
        ]
        calendar = [name for name in layout.scalars if _is_calendar(table[name], known, layout)]
        return cls(axis, days, trends, [*trends, *calendar])

    @property
    def count(self) -> int:
        return int(self.days.max()) + 1


def steps_of(times: pd.Index) -> Ints:
    """A number for each of these sorted times, which is the same for those of one day."""
    if isinstance(times, pd.DatetimeIndex):
        for unit in ("D", "h"):
            steps = pd.factorize(times.tz_localize(None).floor(unit))[0]
            if steps[-1] >= _FEWEST_DAYS:
                return np.asarray(steps)
    return np.arange(len(times)) * min(len(times), _MOST_DAYS) // len(times)


def _is_calendar(cells: pd.Series, days: Ints, layout: Layout) -> bool:
    """Whether it has one value a day, which is a code or counts the days."""
    by_day = cells.groupby(days)
    if (by_day.nunique()[by_day.size() > 1] > 1).mean() > 0.05:
        return False
    if cells.name not in layout.amounts:
        return len(cells) > 2 * len(by_day)
    return bool((np.diff(numbers(by_day.first())) == 1).mean() > 0.5)


def _correlation(one: Floats | Ints, other: Ints) -> float:
    return float(np.corrcoef(one, other)[0, 1]) if np.ptp(one) and np.ptp(other) else 0.0
