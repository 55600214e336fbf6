"""Some rows that stand out, with all that a fault needs to explain them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Floats, Ints, Mask, spaced
from modelblame.contract.repairs import Repair
from modelblame.data.decisions.standing import apply_to_all
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.expectations.columns import ColumnModel, KnownValues
from modelblame.diagnosis.expectations.layout import Layout, numbers
from modelblame.diagnosis.expectations.reference import Fit, Reference, bins_of
from modelblame.diagnosis.expectations.yardsticks import Amounts, Codes

#: In standard errors: a difference that chance does not give.
CLEAR = 3.5
# A repair restores a column if it leaves no more than this share of its oddness.
_RESTORED = 0.55
_MOST_ODD_COLUMNS, _LEAST_ODDNESS = 4, 2.5
_FEWEST_DAYS, _MOST_TRIED_ROWS = 5, 500
_MANY_GAPS = 0.25


@dataclass(frozen=True)
class GroupFacts:
    """What is known of the odd rows, beyond their cells."""

    #: Their day, or None if they have no time. Rows of one day share their luck.
    days: Ints | None = None
    #: Whether they are all the rows of some days, and so can only be compared with other days.
    is_period: bool = False
    #: The most excess loss for a row that other periods have had. 0 if time is no matter.
    luck: float = 0.0
    #: Whether they are a period that reaches the table's end, or its start.
    is_newest: bool = False
    is_oldest: bool = False
    #: How many of its conditions' ends and values the search was free to choose.
    freedom: int = 0
    #: The most other rows, one after another in time, that have the same label.
    longest_run: int = 0
    #: Whether the rows were served, and not trained on; and if so, whether they are all that were.
    served: bool = False
    is_all_served: bool = False
    #: False for served rows whose labels have not come. Nothing may then read their targets.
    labelled: bool = True
    #: For traffic: by amount, the most that an honest period's residuals have been off, squared.
    column_luck: Mapping[str, float] | None = None
    #: For traffic: whether they are of a period that is over. Weather comes and goes too, so their
    #: fault must show in the labels, or in impossible values.
    has_passed: bool = False
    #: For traffic: whether a column that is no feature picks them out from others of their time.
    is_source: bool = False
    #: Features that the day decides. Their values differ between periods for honest reasons.
    calendar: tuple[str, ...] = ()
    #: The columns that name them. A fault in one of those would be no finding.
    named_by: tuple[str, ...] = ()
    #: The column whose values they were picked for. It may be faulty, but is sure to vary little.
    picked_by: tuple[str, ...] = ()
    #: For each peer, which other source or period it is of.
    siblings: Ints | None = None
    #: For each row of the sample, whether another training row is the same.
    repeated: Mask | None = None
    #: The labels of the whole group in the table's order, and where the odd rows are among them.
    in_order: tuple[Array, Ints] | None = None


@dataclass(frozen=True)
class Case:
    rows: Dataset
    #: Ordinary rows, as like the odd ones as can be had. The reference has seen neither.
    peers: Dataset
    reference: Reference
    columns: ColumnModel
    group: GroupFacts = field(default_factory=GroupFacts)

    @property
    def layout(self) -> Layout:
        return self.reference.layout

    @cached_property
    def fit(self) -> Fit:
        return self.reference.fit_of(self.rows)

    @cached_property
    def usual(self) -> Fit:
        return self.reference.fit_of(self.peers)

    def mended(self, repair: Repair, rows: Dataset | None = None) -> Dataset:
        """The odd rows, or others, once the repair's action is made on all of them."""
        layout, rows = self.layout, self.rows if rows is None else rows
        return apply_to_all(
            repair, Columns(rows, layout.signature, label_column=layout.label_column)
        )

    def standard_error(self, values: Floats) -> float:
        """Of the mean of a number for each row. It counts days, where rows have a time."""
        plain = float(values.std() / np.sqrt(len(values)))
        if (days := self.group.days) is None:
            return max(plain, 1e-9)
        if len(np.unique(days)) < _FEWEST_DAYS:  # The hours of a day share their luck too.
            days = np.arange(len(values)) * _FEWEST_DAYS // len(values)
        sums = np.bincount(np.unique(days, return_inverse=True)[1], values - values.mean())
        return max(plain, float(np.sqrt((sums**2).sum()) / len(values)), 1e-9)

    def excess(self, fit: Fit) -> tuple[float, float]:
        """How much more surprising these rows' labels are than the peers', with its error."""
        usual, excess = self.usual.surprise, fit.surprise - self.usual.surprise.mean()
        if not fit.has_classes:  # Errors grow and shrink with the value, so compare like with like.
            ours, theirs = (
                bins_of(f.expected[:, 0], self.usual.expected[:, 0]) for f in (fit, self.usual)
            )
            sums, sizes = (np.bincount(theirs, own, 8) for own in (usual - usual.mean(), None))
            excess -= (sums / (sizes + 10))[ours]
        error = np.hypot(self.standard_error(excess), usual.std() / np.sqrt(len(usual)))
        return float(excess.mean()), float(error)

    def restores(self, name: str, oddness: float) -> bool:
        """Whether this much oddness is little, or little of what a column had."""
        if name in self.group.calendar:
            return True  # Another period's values say nothing of what it should hold.
        return oddness <= max(_RESTORED * self.yardstick(name).largest_oddness, _LEAST_ODDNESS)

    def fits_with(self, name: str, versions: list[Array]) -> list[Fit]:
        """How some of the rows would fit with each of these (rows,) contents of one column."""
        rows = self.tried_rows
        if name == self.layout.label_column:
            scaled = self.reference.scaled
            return [Fit(self.fit.expected[rows], scaled(own[rows])) for own in versions]
        table = self.rows.table.iloc[np.tile(rows, len(versions))]
        cells = np.concatenate([own[rows] for own in versions])
        expected = self.reference.expect(table.assign(**{name: cells}))
        return [Fit(own, self.fit.labels[rows]) for own in np.split(expected, len(versions))]

    def fit_with(self, table: pd.DataFrame) -> Fit:
        """How the tried rows' labels would fit, with this table as their features."""
        return Fit(self.reference.expect(table), self.fit.labels[self.tried_rows])

    @cached_property
    def suspect_columns(self) -> list[str]:
        """The odd columns, and then the others in which a fault would be a finding."""
        names = (name for name in self.columns.names if name not in self.group.named_by)
        others = sorted(names, key=lambda name: -self.yardstick(name).largest_oddness)
        return (
            list(dict.fromkeys([*self.odd_columns, *others]))
            if self.odd_columns or self.labels_are_odd
            else []
        )

    @cached_property
    def tried_rows(self) -> Ints:
        """Enough of the rows to choose among many repairs."""
        return spaced(len(self.rows), _MOST_TRIED_ROWS)

    @cached_property
    def labels_are_odd(self) -> bool:
        """Whether the labels miss what is expected of them, by more than luck does."""
        if not self.group.labelled:
            return False
        excess, error = self.excess(self.fit)
        if excess > max(2 * error, self.group.luck / 2):
            return True
        residuals = self.fit.residuals
        errors = np.array([*map(self.standard_error, residuals.T)])
        spreads = self.fit.expected.mean(axis=0).clip(0.01) if self.fit.has_classes else 1
        bias = (residuals.mean(axis=0) ** 2 / spreads).sum() / 2
        return bool(
            (np.abs(residuals.mean(axis=0)) > 3 * errors).any() and bias > self.group.luck / 2
        )

    @cached_property
    def labels_are_biased(self) -> bool:
        """Whether a regressor's labels are off the expected line, not only scattered about it."""
        expected, residuals = self.fit.expected[:, 0], self.fit.residuals[:, 0]
        design = np.vander(expected, 2)
        line = design @ np.linalg.lstsq(design, residuals, rcond=None)[0]
        bias = float(np.mean(line**2))
        return bias / 2 > self.group.luck and bias > CLEAR * self.standard_error(line * residuals)

    @cached_property
    def odd_columns(self) -> list[str]:
        """The features whose values differ most from what they should be, the oddest first.

        While the labels fit, a column that is merely different is honest. It must be impossible.
        """
        names = [name for name in self.columns.names if name not in self.group.named_by]
        names = [n for n in names if n not in self.group.calendar or self._defies_the_calendar(n)]
        if not self.labels_are_odd and (self.group.column_luck is None or self.group.has_passed):
            names = [name for name in names if self.yardstick(name).is_suspect]
        oddness = {name: self.yardstick(name).largest_oddness for name in names}
        odd = [name for name in names if oddness[name] > _LEAST_ODDNESS]
        odd.sort(key=lambda name: -oddness[name])
        if self.group.served:  # In a new season, many columns are merely different.
            odd.sort(key=lambda name: not self.yardstick(name).is_suspect)
        return odd[:_MOST_ODD_COLUMNS]

    def _defies_the_calendar(self, name: str) -> bool:
        """Whether a calendar column is empty, or changes in the course of a day."""
        cells = self.rows.table[name]
        if cells.isna().mean() > self.peers.table[name].isna().mean() + _MANY_GAPS:
            return True
        days = self.group.days
        return days is not None and bool(cells.groupby(days).nunique().median() > 1)

    def values(self, name: str, rows: Dataset) -> Floats:
        """An amount's values, or a regressor's labels."""
        return rows.targets if name == self.layout.label_column else numbers(rows.table[name])

    def residuals(self, name: str, rows: Dataset) -> Floats:
        """(ways, rows): an amount or a label beside what is expected of it, alone or not."""
        if name == self.layout.label_column:
            return self.reference.fit_of(rows).residuals.T
        place = self.columns.amounts.index(name)
        ways = self.columns.scores(rows.table), self.columns.residuals(rows.table)
        return np.array([own[:, place] for own in ways])

    def oddness(self, name: str, rows: Dataset) -> float:
        """How unlike what it should be a column is in these rows. See `yardsticks`."""
        is_label = name == self.layout.label_column
        return self.yardstick(name).oddness(
            pd.Series(rows.targets) if is_label else rows.table[name]
        )

    def strangeness(self, name: str, rows: Dataset) -> Floats:
        """(rows,): minus the log likelihood of a feature's values, roughly and bounded."""
        unknown = 3.0 * self.columns.is_unknown(name, rows.table[name])
        if name not in self.columns.amounts:
            ruled_out = self.group.served and self.columns.contradicted(rows.table, [name])[name]
            return np.asarray(unknown + 3.0 * ruled_out)
        residuals = np.nan_to_num(self.residuals(name, rows)[-1])
        return np.asarray(unknown + np.minimum(residuals**2 / 2, 8))

    def strange_share(self, name: str) -> float:
        """How many more of the odd rows than of their peers hold a value that cannot be honest."""
        if name in self.amounts:
            amounts, values = self.amounts[name], self.values(name, self.rows)
            # Related columns honestly part for days, as two markets' prices do.
            by_time = self.group.served and self.group.is_period and not self.group.is_source
            return amounts.impossible_share if by_time else amounts.strange_share(values)
        return self._codes[name].unknown_share

    def contradicted_shares(self, names: list[str], rows: Dataset) -> dict[str, float]:
        """How many more of some rows than of the peers have a code that their row rules out."""
        ours, theirs = (self.columns.contradicted(own.table, names) for own in (rows, self.peers))
        return {name: float(ours[name].mean() - theirs[name].mean()) for name in names}

    def yardstick(self, name: str) -> Amounts | Codes:
        if name in self.columns.levels:
            return self._codes[name]
        return self.amounts[name]

    @cached_property
    def amounts(self) -> dict[str, Amounts]:
        """A yardstick for each amount, and for a regressor's label."""
        sides = self.rows, self.peers
        found = {}
        expected = [self.columns.expected(own.table) for own in sides]
        for place, name in enumerate(self.columns.amounts):
            values = [self.values(name, own) for own in sides]
            found[name] = Amounts(
                self.columns.known[name],
                values,
                [e[:, place] for e in expected],
                self.columns.spreads[place],
            )
        if self.reference.scores is not None:
            known = KnownValues(self.reference.scores, fixed=False)
            scale = self.reference.sharpness
            expected = [fit.expected[:, 0] / scale for fit in (self.fit, self.usual)]
            values = [own.targets for own in sides]
            found[self.layout.label_column] = Amounts(
                known, values, expected, 1 / scale, is_label=True
            )
        return found

    @cached_property
    def _codes(self) -> dict[str, Codes]:
        return {
            name: Codes(shares.index, self.rows.table[name], self.peers.table[name])
            for name, shares in self.columns.shares.items()
        }
