"""Search a table for groups of rows that are at fault, one after another, with no retraining.

A fault that follows a column such as the source shows against the other training rows. One that
follows a feature is learned like any other pattern, and shows only against trusted labels.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Ints, Mask, top
from modelblame.contract.conditions import Where
from modelblame.diagnosis.axes import FEWEST_ROWS, Axis, Group, axes_of, members, where_of
from modelblame.diagnosis.changes import CHANGE, narrowed, of_changed_rows
from modelblame.diagnosis.faults import Examination, Suspect
from modelblame.diagnosis.sample import Sample
from modelblame.diagnosis.scan import (
    Scan,
    Statistic,
    against_the_holdout,
    against_the_rest,
    crowded_with,
)
from modelblame.diagnosis.signals import (
    Expectations,
    Signals,
    counting,
    signals_of,
    with_holdouts_view,
)

_MOST_SUSPECTS, _MOST_EXAMINED = 5, 10
# Labels are odd from this chi-square, if their signal also moves by this many standard deviations.
# A column that the model lacks may honestly move it a little.
_ODD_LABELS, _LEAST_EFFECT = 25.0, 0.3
_ODD_SIZE, _SIZES_TRIED = 16.0, 3
# Setting every feature's signals against every other feature is quadratic.
_MOST_PAIRED_FEATURES = 30
_CROWDING, _LARGEST_SOURCE = 4.0, 0.6
# Shares of variance that a column explains: of the labels, and of the calmer rows' residuals.
_TELLS, _MOVES = 0.8, 0.1

Examine: TypeAlias = Callable[[Where, Mask], Suspect | None]


def find_suspects(sample: Sample, held_are_bugs: bool, label_column: str) -> list[Suspect]:
    """The sample's held rows are a holdout, unless `held_are_bugs`."""
    search = (_Search if sample.changes is None else _SearchOfChanges)(sample, label_column)
    search.run(held_are_bugs)
    return search.found


class _Search:
    def __init__(self, sample: Sample, label_column: str) -> None:
        self.sample, self.label_column = sample, label_column
        self.expected = Expectations.of(sample)
        self.signals = signals_of(sample, self.expected)
        axes = [axis for name in sample.table for axis in axes_of(sample.cells(name))]
        self.features = [axis for axis in axes if axis.column in sample.features]
        others = [axis for axis in axes if axis.column not in sample.features]
        outcomes = {axis.column for axis in others if self._follows_the_label(axis)}
        self.provenance = [axis for axis in others if axis.column not in outcomes]
        #: The training rows that belong to no suspect yet, and the held rows.
        self.unexplained = np.ones(len(sample), dtype=bool)
        self.found: list[Suspect] = []

    def run(self, held_are_bugs: bool) -> None:
        signals, held = self.signals, self.sample.held
        self._scan(signals, against_the_rest, self.provenance, self._against_the_rest)
        if held_are_bugs:
            expected_errors = (
                1 - self.expected.outputs.max(axis=1)
                if self.sample.n_classes
                else np.ones(len(held))
            )
            weights = counting(np.where(held, 1.0, expected_errors + expected_errors.mean() / 4))
            self._scan(weights, crowded_with(1, _CROWDING), self.features, self._against_the_bugs)
        elif held.any() and self.features:
            self.signals = signals = with_holdouts_view(signals, self.sample)
            narrow = len(self.sample.features) <= _MOST_PAIRED_FEATURES
            compared = signals[
                signals.of_kind("label", "size", "value") if narrow else signals.of_kind("label")
            ]
            self._scan(compared, against_the_holdout, self.features, self._against_the_holdout)
            # Values that only training rows have: a default that was filled in, or another unit.
            weights = counting(np.ones(len(held)))
            self._scan(
                weights, crowded_with(0, _CROWDING), self.features, self._unknown_to_the_holdout
            )

    def _follows_the_label(self, axis: Axis) -> bool:
        """Whether a column records an outcome, such as the delay behind `late`, and no source.

        It then tells the label of nearly every row, or moves the residuals of most, where a fault
        moves only its own group's.
        """
        training = self.sample.ordinary
        bins, labels = axis.bins[axis.codes[training]], self.expected.scaled[training]
        if self.sample.n_classes:
            labels = labels == np.bincount(labels).argmax()
        residuals = self.signals.values[training, 1]
        shifts = np.abs(pd.Series(residuals).groupby(bins).transform("mean"))
        calm = np.asarray(shifts <= shifts.quantile(0.7))
        return (
            _explained_share(labels * 1.0, bins) > _TELLS
            or _explained_share(residuals[calm], bins[calm]) > _MOVES
        )

    def _scan(
        self, signals: Signals, statistic: Statistic, leading: list[Axis], examine: Examine
    ) -> None:
        held = self.sample.held
        scan = Scan(signals, held, statistic, leading, self.features)
        for _ in range(_MOST_EXAMINED):
            scan.set_aside(~self.unexplained)
            if len(self.found) == _MOST_SUSPECTS or (best := scan.best()) is None:
                return
            suspect = self._suspect(best.group, examine)
            if suspect is None:
                scan.explain(members(best.group, len(held)))
                continue
            self.found = [
                *(own for own in self.found if not _is_most_of(own, suspect.rows)),
                suspect,
            ]
            self.unexplained &= ~suspect.rows | (held & (leading is self.provenance))

    def _suspect(self, group: Group, examine: Examine) -> Suspect | None:
        source = {axis: own for axis, own in group.items() if axis in self.provenance}
        if len(source) in (0, len(group)):
            return self._examine(group, examine)
        if members(source, len(self.sample)).mean() > _LARGEST_SOURCE:
            return None  # All sources but an honestly odd one are no source.
        # Features may only stand in for the classes that a source got wrong: try without them.
        plainer = self._examine(source, examine) if self.sample.n_classes > 2 else None
        if plainer and self.label_column in plainer.repair.where:
            return plainer
        return self._examine(group, examine)

    def _examine(self, group: Group, examine: Examine) -> Suspect | None:
        """A fault's plainest rows may have been found before the rest. They are examined again."""
        meets, before = members(group, len(self.sample)), self.unexplained
        parts = [own.rows & meets for own in self.found if _is_most_of(own, meets)]
        self.unexplained = np.any([before, *parts], axis=0)
        training = self.unexplained & ~self.sample.held
        sizable = FEWEST_ROWS <= (training & meets).sum() <= (training & ~meets).sum()
        suspect = examine(where_of(group), meets) if sizable else None
        self.unexplained = before
        return suspect

    def _against_the_rest(
        self, where: Where, meets: Mask, unheard_of: bool = False
    ) -> Suspect | None:
        """A group chosen by an amount is odd in it: a fault only if its values are unheard of."""
        training = self.unexplained & ~self.sample.held
        odd_labels, odd_sizes = self._oddities(training & meets, training & ~meets)
        odd_sizes = [name for name in odd_sizes if unheard_of or name not in where]
        return self._examination(where, meets).suspect(odd_labels, odd_sizes)

    def _against_the_holdout(self, where: Where, meets: Mask) -> Suspect | None:
        inside, held = self.unexplained & meets, self.sample.held
        odd_labels, odd_sizes = self._oddities(inside & ~held, inside & held)
        examination = self._examination(where, meets, held)
        return examination.suspect(odd_labels, [name for name in odd_sizes if name not in where])

    def _unknown_to_the_holdout(self, where: Where, meets: Mask) -> Suspect | None:
        stuck = self._examination(where, meets).default_value()
        return stuck or self._against_the_rest(where, meets, unheard_of=True)

    def _against_the_bugs(self, where: Where, meets: Mask) -> Suspect | None:
        examination = self._examination(where, meets)
        return (
            examination.suspect(True, [])
            if examination.others_side_with(meets & self.sample.held)
            else None
        )

    def _examination(self, where: Where, meets: Mask, trusted: Mask | None = None) -> Examination:
        held = self.sample.held
        trusted = np.zeros_like(held) if trusted is None else trusted
        return Examination(
            self.sample,
            self.expected,
            where,
            meets,
            self.unexplained & ~held,
            trusted,
            self.label_column,
        )

    def _oddities(self, one: Mask, other: Mask) -> tuple[bool, list[str]]:
        """Whether two sets of rows differ in their labels, and in which amounts, the most first."""
        signals = self.signals
        effects, scores = signals.difference(one, other)
        odd_labels = (
            signals.of_kind("label") & (scores > _ODD_LABELS) & (np.abs(effects) > _LEAST_EFFECT)
        )
        sizes = top(scores * signals.of_kind("size") * (scores > _ODD_SIZE), _SIZES_TRIED)
        return bool(odd_labels.any()), [str(signals.columns[place]) for place in sizes]


class _SearchOfChanges(_Search):
    """Groups hold only changed rows, and the unchanged rows show what they should be like."""

    def __init__(self, sample: Sample, label_column: str) -> None:
        super().__init__(sample, label_column)
        assert sample.changes is not None
        self.changed, self.whole = sample.changes > 0, [*self.provenance, *self.features]
        self.features, self.provenance = (
            of_changed_rows(axes, self.changed | sample.held)
            for axes in (self.features, self.provenance)
        )
        kinds = Axis(CHANGE, False, pd.RangeIndex(sample.changes.max() + 1), sample.changes)
        self.provenance[:0] = of_changed_rows([kinds], self.changed)

    def run(self, held_are_bugs: bool) -> None:
        if self.sample.unchanged is None:
            return super().run(held_are_bugs)
        leading = [*self.provenance, *self.features]
        return self._scan(self.signals, against_the_rest, leading, self._against_the_rest)

    def _examine(self, group: Group, examine: Examine) -> Suspect | None:
        group = {axis: self._new_values(group, axis) for axis in group}
        if self._was_there_before(group):
            return None
        inside, named = self._inside(group), dict(group)
        for axis in group:  # A condition that leaves out no changed row says nothing.
            others = {a: own for a, own in named.items() if a is not axis}
            named = others if (self._inside(others) == inside).all() else named
        whole = self._over_all_rows(named)
        where, strays = where_of(whole), members(whole, len(inside)) & ~self.sample.held & ~inside
        suspect = super()._examine(group, lambda _, meets: examine(where, meets))
        if suspect is None:
            return None
        more = narrowed(whole, self.whole, inside, strays)
        repair = suspect.repair.model_copy(update={"where": suspect.repair.where | more})
        return replace(suspect, where=where | more, repair=repair)

    def _inside(self, group: Group) -> Mask:
        return members(group, len(self.sample)) & self.changed

    def _over_all_rows(self, group: Group) -> Group:
        """Its conditions on columns, as unchanged rows meet them too."""
        return {w: own for a, own in group.items() for w in self.whole if w.values is a.values}

    def _new_values(self, group: Group, axis: Axis) -> Mask:
        """Of a list of values, those whose rows were not at fault already."""
        codes, chosen = np.arange(len(group[axis])), group[axis].copy()
        for code in () if axis.ordered else np.flatnonzero(chosen):
            chosen[code] = not self._was_there_before(group | {axis: codes == code})
        return chosen if chosen.any() else group[axis]

    def _was_there_before(self, group: Group) -> bool:
        """Whether the unchanged rows that meet the same condition are just like the group."""
        twins = members(self._over_all_rows(group), len(self.sample))
        twins &= ~self.changed & ~self.sample.held
        if twins.sum() < FEWEST_ROWS:
            return False
        return bool(self.signals.difference(self._inside(group), twins)[1].max() < _ODD_SIZE)

    def _examination(self, where: Where, meets: Mask, trusted: Mask | None = None) -> Examination:
        examination = super()._examination(where, meets, trusted)
        examination.outside &= self.sample.ordinary
        return examination


def _is_most_of(part: Suspect, whole: Mask) -> bool:
    return bool(whole[part.rows].mean() > 0.9 and part.rows[whole].mean() > 0.3)


def _explained_share(values: Floats, bins: Ints) -> float:
    """The adjusted R squared of (rows,) values on their bins, as in an analysis of variance."""
    within = values - pd.Series(values).groupby(bins).transform("mean")
    freedom = max(len(values) - len(np.unique(bins)), 1)
    return float(1 - (within**2).sum() / freedom / values.var()) if values.var() else 0.0
