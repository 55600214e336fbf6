"""Search the training rows for groups that are at fault, one after another, with no retraining.

A fault that follows a column such as the source or the date shows against the other training rows.
Each group that stands out is judged. When one is found faulty, the search starts again without it.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Ints, Mask
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.expectations.columns import ColumnModel
from modelblame.diagnosis.expectations.reference import Reference
from modelblame.diagnosis.judge import evidence, judge
from modelblame.diagnosis.search.axes import FEWEST_ROWS, Axis, Group, members, where_of
from modelblame.diagnosis.search.comparing import case_of
from modelblame.diagnosis.search.periods import bins_of, periods
from modelblame.diagnosis.search.rounds import (
    MOST_SUSPECTS,
    SAME,
    Admits,
    Hearing,
    Search,
    names_a_column_beyond_doubt,
)
from modelblame.diagnosis.search.sample import Sample
from modelblame.diagnosis.search.scan import SIGNIFICANT, Scan, against_the_rest
from modelblame.diagnosis.search.signals import (
    Signals,
    column_signals,
    cross_fitted,
    label_signals,
    row_signals,
)
from modelblame.diagnosis.search.suspects import Findings, Suspect, Witness

# How many groups each scan may put forward in one round.
_MOST_SOURCES, _MOST_PERIODS, _MOST_CATEGORIES = 4, 3, 2
# One mistake in this many values of a column is one cause. Fewer are each a cause of their own.
_FEWEST_MERGED = 3
# A category's amounts are suspect from this many standard deviations beside the other rows'.
_GROSS = 1.3
_LARGEST_SOURCE, _FEWEST_WITNESSES = 0.6, 8


class TrainingSearch(Search):
    def __init__(self, sample: Sample, findings: Findings) -> None:
        super().__init__(sample, findings)
        #: The witnesses that are newer than the table.
        self.later = sample.bugs if sample.bugs.any() else sample.later
        self.read_signals()
        self.features = [axis for axis in sample.axes if axis.column in sample.features]
        others = [axis for axis in sample.axes if axis.column not in sample.features]
        outcomes = {axis.column for axis in others if self._records_the_outcome(axis)}
        self.provenance = [axis for axis in others if axis.column not in outcomes]
        if (clock := sample.clock) is not None:
            self.features, self.provenance = (
                [axis for axis in axes if axis.column != clock.axis.column]
                for axes in (self.features, self.provenance)
            )
            self.provenance.append(clock.axis)

    @property
    def others(self) -> Mask:
        """The rows that show what to expect."""
        return self.open & self.sample.ordinary

    def read_signals(self) -> None:
        sample = self.sample
        self.fit = cross_fitted(sample, self.others)
        # A month or a season begins abruptly by nature, and would crowd out the real periods.
        layout = sample.layout.without(sample.clock.calendar if sample.clock else ())
        columns = ColumnModel(layout, sample.rows.table[self.others])
        found = [
            *label_signals(self.fit, self.open),
            *column_signals(sample, columns),
            *row_signals(sample),
        ]
        self.signals = Signals.of(found, self.open)

    def candidates(self) -> Iterator[tuple[Group, Admits]]:
        """Groups whose labels stand out, and then groups whose columns do."""
        for kinds in (("label",), ("amount", "value")):
            signals = self.signals.of_kind(*kinds).only(self.open)
            for group in islice(self._sources(signals), _MOST_SOURCES):
                yield group, lambda verdict: True
            for axis in (axis for axis in self.provenance if axis.ordered):
                unheard = filter(self.is_unheard, periods(signals, axis))
                for group in islice(unheard, _MOST_PERIODS):
                    yield group, lambda verdict: True
        for group in self._categories():
            yield group, names_a_column_beyond_doubt

    def _sources(self, signals: Signals) -> Iterator[Group]:
        """Groups that a column's value names. They are set against other rows of the same days."""
        if (clock := self.sample.clock) is not None:
            bins = np.append(bins_of(clock.axis, clock.days >= 0), -1)
            signals = signals.within(bins[clock.axis.codes])
        leading = [axis for axis in self.provenance if not axis.ordered]
        codes = [axis for axis in self.features if axis.column not in self.sample.layout.amounts]
        features = codes if "label" in signals.kinds else []
        narrowing = [*self.provenance, *features]
        scan = Scan(signals, ~self.open, against_the_rest, leading, narrowing, features, 1)
        for group in self.scanned(scan):
            inside, like = members(group, len(self.open)), self._like(group)
            if like is None or signals.difference(inside, like & ~inside)[1].max() > SIGNIFICANT:
                yield group

    def _like(self, group: Group) -> Mask | None:
        """For a source's rows with certain features, all rows that have those features."""
        features = {axis: own for axis, own in group.items() if axis not in self.provenance}
        return members(features, len(self.open)) if 0 < len(features) < len(group) else None

    def _categories(self) -> Iterator[Group]:
        """A feed may be a feature too. Its amounts must then be far from the other rows'."""
        signals = self.signals.of_kind("amount").only(self.open)
        leading = [axis for axis in self.features if axis.column in self.sample.layout.categories]
        if not (signals.kinds and leading):
            return
        scan = Scan(signals, ~self.open, against_the_rest, leading, [], [], 1)
        for group in islice(self.scanned(scan), _MOST_CATEGORIES):
            inside = members(group, len(self.open))
            if (
                len(group) == 1
                and np.abs(signals.difference(self.open & inside, self.open & ~inside)[0]).max()
                > _GROSS
            ):
                yield group

    def hear(self, group: Group, admits: Admits) -> Hearing | None:
        meets, where = members(group, len(self.open)), where_of(group)
        inside, others = self.open & meets, self.others & ~meets
        if inside.sum() < FEWEST_ROWS or others.sum() < 2 * FEWEST_ROWS:
            return None
        source = {axis: own for axis, own in group.items() if axis in self.provenance}
        if 0 < len(source) < len(group) and self._size(source) > _LARGEST_SOURCE:
            return None  # It names every source but an odd one, and so it names no source.
        case = case_of(self.sample, self.fit, where, inside, others, self._like(group))
        return Hearing(group, where, inside, case, admits, judge(case, admits))

    def record(self, hearing: Hearing, witness: Witness | None = None) -> None:
        size = int(hearing.inside.sum())
        for case, verdict in islice(
            hearing.verdicts(), MOST_SUSPECTS - len(self.findings.suspects)
        ):
            self.findings.suspects.append(Suspect.of(hearing.where, size, case, verdict, witness))
        self.open &= ~hearing.inside

    def regrouped(self, hearing: Hearing) -> Group:
        assert hearing.verdict is not None
        values = evidence(hearing.case, hearing.verdict, self.sample.rows)
        low, high = np.quantile(values[self.open], [0.01, 0.99])
        clipped = values.clip(max(low, -3), max(min(high, 3), np.median(values[hearing.inside])))
        signals = Signals.of([("label", None, clipped)], self.open).only(self.open)
        features = [axis for axis in hearing.group if axis not in self.provenance]
        leading = self.provenance if len(features) < len(hearing.group) else features
        narrowing = [*self.provenance, *features]
        best = Scan(signals, ~self.open, against_the_rest, leading, narrowing, features).best()
        group = {
            axis: hearing.group[axis]
            if not axis.ordered and axis in hearing.group and own.sum() < _FEWEST_MERGED
            else own
            for axis, own in (best.group if best else hearing.group).items()
            if axis.ordered or axis in hearing.group or self._size({axis: own}) < _LARGEST_SOURCE
        }
        if hearing.verdict.explanation.fault == "stuck":
            group = self._with_every_heap(group, values)
        inside = self.open & members(group, len(self.open))
        shared = (inside & hearing.inside).sum() / min(inside.sum() or 1, hearing.inside.sum())
        return group if group and shared >= 0.5 else hearing.group

    def was_heard_within(self, rows: Mask) -> bool:
        """Whether these rows are nearly all of one source or period that has had its verdict."""
        return any(own[rows].mean() > SAME > own[self.open].mean() for own in self._heard)

    def _with_every_heap(self, group: Group, holds: Floats) -> Group:
        """Without its range, if the source's other rows often hold the same value too.

        A column that is clipped looks stuck in a season in which all of its values pass the limit.
        """
        source = {axis: own for axis, own in group.items() if not axis.ordered}
        inside, of_source = (self.open & members(own, len(holds)) for own in (group, source))
        rest, others = holds[of_source & ~inside], holds[self.open & ~of_source]
        return source if rest.size and others.size and rest.mean() > others.mean() + 0.1 else group

    def flipped(self, hearing: Hearing) -> Hearing:
        """Of two sides that disagree, the faulty one is the one that the witnesses are not like."""
        (axis, chosen), *more = hearing.group.items()
        closed = axis.ordered and not (chosen[0] or chosen[-2])
        if more or closed or hearing.verdict is None or hearing.verdict.explanation.mended is None:
            return hearing
        if hearing.verdict.of_labels and hearing.case.group.is_period:
            return hearing  # Later rows that are like it make it a new rule, not the others wrong.
        witnesses = self.sample.holdout & ~self.sample.meets(hearing.where)
        if witnesses.sum() < _FEWEST_WITNESSES and self._size(hearing.group) > 1 / 3:
            witnesses = self.sample.bugs
        if not self.are_like(witnesses, hearing, 0.85):
            return hearing
        rest = np.append(~chosen[:-1], False)
        other = self.hear({axis: rest}, hearing.admits)
        return hearing if other is None or other.verdict is None else other

    def follows_another_rule(self, hearing: Hearing) -> bool:
        """Whether the world may have changed, which looks just like wrong labels from inside.

        Later rows that keep the old rule settle it, and so do labels that follow no rule at all.
        """
        assert hearing.verdict is not None
        case, explanation = hearing.case, hearing.verdict.explanation
        of_labels = set(explanation.columns) <= {case.layout.label_column}
        mechanical = explanation.fault in ("shifted", "immature", "duplicates")
        if not (case.group.is_newest or case.group.is_oldest) or not of_labels or mechanical:
            return False
        if explanation.last_resort:
            return True
        if explanation.mended is not None:
            factor = abs(explanation.repairs[0].scale.get(case.layout.label_column, 1))
            if case.fit.has_classes or not 0.15 < factor < 6.5:
                return False
        enough = self.later.sum() >= _FEWEST_WITNESSES
        # A wrong unit is whole or absent. Later rows that are partly like these show growth.
        share = 0.35 if explanation.mended is None else 0.15
        if case.group.is_newest and enough and not self.are_like(self.later, hearing, share):
            return False
        return explanation.fault != "labels" or _has_a_rule_of_its_own(case)

    def _size(self, group: Group) -> float:
        return float(members(group, len(self.open))[self.sample.training].mean())

    def _records_the_outcome(self, axis: Axis) -> bool:
        """Whether a column follows from the label, as the delay does from `late`, and is no source.

        Its values then differ in their labels, and in their features as the labels would make them.
        A faulty source differs in its labels alone, and an honest one has no residuals.
        """
        clock, rows = self.sample.clock, self.sample.ordinary
        if clock is not None and axis.column == clock.axis.column:
            return False
        fit, bins = self.fit[rows], axis.bins[axis.codes[rows]]
        code = np.bincount(fit.labels).argmax() if fit.has_classes else 0
        expected, residuals = fit.expected[:, code], fit.residuals[:, code]
        labels = expected + residuals
        told = _explained_share(labels, bins)
        if told < (0.15 if len(np.unique(bins)) > 10 else 0.5):
            return False
        means = pd.Series(labels).groupby(bins).transform("mean")
        between, overall = (np.cov(expected, own)[0, 1] / own.var() for own in (means, labels))
        return told > 0.9 or (between > 0.6 * overall and _explained_share(residuals, bins) > 0.05)


def _has_a_rule_of_its_own(case: Case) -> bool:
    """Whether a model of half of the rows predicts the other half nearly as well as is usual."""
    one, other = (case.rows.subset(np.arange(start, len(case.rows), 2)) for start in (0, 1))
    reference = Reference(case.layout, one)
    if case.fit.has_classes:
        own, usual = (
            reference.calibrated_on(other).fit_of(other).misfit.mean(),
            case.usual.misfit.mean(),
        )
    else:
        values = reference.unscaled(reference.expect(other.table)[:, 0])
        errors = case.reference.scaled(other.targets) - case.reference.scaled(values)
        own, usual = np.minimum(errors**2 / 2, 12).mean(), case.usual.misfit.mean()
    return bool(own - usual < 0.35 * (case.fit.misfit.mean() - usual) and own < 2.5 * usual)


def _explained_share(values: Floats, bins: Ints) -> float:
    """The adjusted R squared of (rows,) values on their bins, as in an analysis of variance."""
    within = values - pd.Series(values).groupby(bins).transform("mean")
    freedom = max(len(values) - len(np.unique(bins)), 1)
    return float(1 - (within**2).sum() / freedom / values.var()) if values.var() else 0.0
