"""Search only the rows that have changed since an earlier version.

The unchanged rows show what they should be like. A group must still be named by a condition, which
unchanged rows may meet too.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from modelblame.arrays import Mask
from modelblame.contract.conditions import Where
from modelblame.contract.repairs import Repair
from modelblame.data.tables.conditions import Columns
from modelblame.diagnosis.case import CLEAR, Case
from modelblame.diagnosis.judge import Verdict, judge
from modelblame.diagnosis.search.axes import FEWEST_ROWS, Axis, Group, members, where_of
from modelblame.diagnosis.search.comparing import case_of
from modelblame.diagnosis.search.rounds import Admits, Hearing
from modelblame.diagnosis.search.sample import Sample
from modelblame.diagnosis.search.scan import Scan, against_the_rest
from modelblame.diagnosis.search.suspects import Findings, Suspect
from modelblame.diagnosis.search.training import TrainingSearch

# The name of the axis of kinds of change. It is no column, and no condition can name it.
_CHANGE = "\0change"
_MOST_TERMS, _MOST_LISTED, _MOST_GROUPS = 2, 5, 3
# A chi-square: changed rows differ from the unchanged ones that meet the same condition.
_DIFFERENT = 16.0
_FEWEST_OTHERS, _MOST_SOURCES = 100, 8
# Sources that hold this share of the unchanged rows are too many to be taken for the faulty ones.
_STEADY = 0.25
# A repair of values may touch this share of unchanged rows; a removal, this share of the table.
_STRAYS, _LARGEST_REMOVAL = 0.1, 0.5


class SearchOfChanges(TrainingSearch):
    def __init__(self, sample: Sample, findings: Findings) -> None:
        super().__init__(sample, findings)
        kinds = sample.kinds_of_change
        self.changed, self.whole = kinds > 0, [*self.provenance, *self.features]
        change = Axis(_CHANGE, False, pd.RangeIndex(kinds.max() + 1), kinds)
        self.features, self.provenance = (
            _of_changed_rows(axes, self.changed)
            for axes in (self.features, [change, *self.provenance])
        )

    def candidates(self) -> Iterator[tuple[Group, Admits]]:
        if not (self.open & self.changed).any():
            return
        axes = [*self.provenance, *self.features]
        # Odd values come first. A wrong unit also makes labels look odd, and rows are heard once.
        for kinds in (("amount", "value"), ("label",)):
            signals = self.signals.of_kind(*kinds).only(self.open)
            features = self.features if "label" in kinds else []
            leading = [*self.provenance, *features]
            scan = Scan(
                signals,
                ~self.open,
                against_the_rest,
                leading,
                axes if features else leading,
                features,
                1,
            )
            for _, group in zip(range(_MOST_GROUPS), self.scanned(scan), strict=False):
                # Features may only mark where a source's wrong labels show most.
                source = {axis: own for axis, own in group.items() if axis in self.provenance}
                if (
                    self._names_a_source(group)
                    and len(source) < len(group)
                    and self.is_unheard(source)
                ):
                    yield source, lambda verdict: True
                by_amount = any(axis.column in self.sample.layout.amounts for axis in group)
                yield group, _is_no_unit if by_amount else lambda verdict: True

    def hear(self, group: Group, admits: Admits) -> Hearing | None:
        inside = self.open & members(group, len(self.open))
        group = self._plainest(group, inside)
        whole = {w: own for a, own in group.items() for w in self.whole if w.values is a.values}
        meets = members(whole, len(inside)) & self.sample.training
        others, twins = self.others & ~inside, meets & ~self.changed
        if min(inside.sum(), others.sum() / 2) < FEWEST_ROWS or self._was_there_before(
            inside, twins
        ):
            return None
        where = where_of(whole) | _narrowed(whole, self.whole, inside, meets & ~inside)
        by_features = any(axis.column in self.sample.features for axis in whole)
        case = case_of(self.sample, self.fit, where, inside, others, twins if by_features else None)
        verdict = judge(case, admits)
        if verdict is None and whole and not by_features and _is_an_odd_period(case):
            # Other sources' new rows share the group's days, and so its season and its luck.
            beside = self.open & ~inside
            if not (other := case_of(self.sample, self.fit, where, inside, beside)).group.is_period:
                luck = min(case.group.luck, other.group.luck)
                case = replace(other, group=replace(other.group, luck=luck))
                verdict = judge(case, admits)
        hearing = Hearing(group, where, inside, case, admits, verdict)
        corrected = verdict is not None and (
            self._joins_steady_sources(hearing, twins)
            or self._left_a_fault_behind(where, inside, twins)
        )
        return None if corrected else hearing

    def flipped(self, hearing: Hearing) -> Hearing:
        """No verdict if the holdout is like the changed rows: the change was a correction."""
        witnesses = self.sample.holdout & ~self.sample.meets(hearing.where)
        mends = hearing.verdict is not None and hearing.verdict.explanation.mended is not None
        if mends and self.are_like(witnesses, hearing, 0.85):
            return replace(hearing, verdict=None)
        return hearing

    def is_abrupt(self, hearing: Hearing) -> bool:
        """No season moves one source alone, and other sources' rows would blur its edge."""
        return self._names_a_source(hearing.group) or super().is_abrupt(hearing)

    def _names_a_source(self, group: Group) -> bool:
        return any(not axis.ordered and axis in self.provenance[1:] for axis in group)

    def _plainest(self, group: Group, inside: Mask) -> Group:
        """Without any condition that leaves out no row of the same kind of change."""
        change = self.provenance[0]
        kinds = np.isin(np.arange(len(change.values) + 1), change.codes[inside])
        plain = group | {change: kinds}
        for axis in sorted(plain, key=lambda own: (own is change, own in self.provenance)):
            rest = {other: own for other, own in plain.items() if other is not axis}
            if rest and (self.open & members(rest, len(inside)) == inside).all():
                plain = rest
        return plain

    def _joins_steady_sources(self, hearing: Hearing, twins: Mask) -> bool:
        """Whether many of the twins are from sources that have always been as the group is now.

        Sources that used to disagree then agree, which is what a correction looks like.
        """
        for axis in self.whole:
            if axis.ordered or axis.column in self.sample.features:
                continue
            counts = np.bincount(axis.codes[twins], minlength=1)
            common = np.argsort(-counts, kind="stable")[:_MOST_SOURCES]
            sources = (twins & (axis.codes == code) for code in common)
            steady = sum(own.sum() for own in sources if self.are_like(own, hearing, 0.75, 30))
            if steady > _STEADY * twins.sum():
                return True
        return False

    def _left_a_fault_behind(self, where: Where, inside: Mask, twins: Mask) -> bool:
        """Whether the group is like the other sources, and only unlike its own earlier rows.

        The source has then been corrected, and its old rows have misled the reference.
        """
        rest = self.others & ~inside & ~twins
        if twins.sum() < FEWEST_ROWS or rest.sum() < _FEWEST_OTHERS:
            return False
        verdicts = (
            judge(case_of(self.sample, self.fit, where, own, rest)) for own in (twins, inside)
        )
        return next(verdicts) is not None and next(verdicts) is None

    def _was_there_before(self, inside: Mask, twins: Mask) -> bool:
        """Whether the unchanged rows that meet the same condition are just like the group."""
        enough = twins.sum() >= FEWEST_ROWS
        return bool(enough and self.signals.difference(inside, twins)[1].max() < _DIFFERENT)


def _is_no_unit(verdict: Verdict) -> bool:
    """No unit follows a range of amounts. Such a group is one that the reference knows badly."""
    return verdict.explanation.fault not in ("scaled", "offset")


def _is_an_odd_period(case: Case) -> bool:
    excess, error = case.excess(case.fit)
    return case.group.is_period and excess > CLEAR * error


def _of_changed_rows(axes: list[Axis], allowed: Mask) -> list[Axis]:
    """The axes with every other row in no group. Each keeps the very same `values`."""
    masked = (replace(a, codes=np.where(allowed, a.codes, len(a.values))) for a in axes)
    return [axis for axis in masked if (axis.codes < len(axis.values)).any()]


def _narrowed(group: Group, axes: list[Axis], inside: Mask, strays: Mask) -> Where:
    """Further conditions that keep the rows `inside`, and each shed most of the `strays`."""
    more: Group = {}
    for _ in range(_MOST_TERMS):
        taken = {axis.column for axis in (*group, *more)}
        free = [axis for axis in axes if axis in group or axis.column not in taken]
        spans = {axis: _span(axis, inside, strays) for axis in free}
        left = {a: strays & own[a.codes] for a, own in spans.items() if own is not None}
        best = min(left, key=lambda axis: int(left[axis].sum()), default=None)
        if best is None or 2 * left[best].sum() >= strays.sum():
            break
        more[best], strays = np.asarray(spans[best]) & (group | more).get(best, True), left[best]
    return where_of(more)


def _span(axis: Axis, inside: Mask, strays: Mask) -> Mask | None:
    """The codes of these rows: a few values, or a range whose idle ends are left open."""
    codes, own = np.arange(len(axis.values) + 1), np.unique(axis.codes[inside])
    if own[-1] == codes[-1]:
        return None
    if not axis.ordered:
        return np.isin(codes, own) if len(own) <= _MOST_LISTED else None
    others = axis.codes[strays & (axis.codes < codes[-1])]
    low = own[0] if (others < own[0]).any() else 0
    high = own[-1] if (others > own[-1]).any() else codes[-2]
    return np.asarray((low <= codes) & (codes <= high))


def within_changes(
    suspects: list[Suspect], columns: Columns, changed: Mask, warnings: list[str]
) -> list[Suspect]:
    """Say when a condition meets unchanged rows too, and never spoil their values by a repair."""
    kept = []
    for suspect in suspects:
        if suspect.side != "training":
            kept.append(suspect)
            continue
        met = columns.meet(where := suspect.repairs[0].where)
        strays = int((met & ~changed).sum())
        mixed = strays > _STRAYS * met.sum()
        if not suspect.where or (mixed and met.mean() > _LARGEST_REMOVAL):
            warnings.append(
                "Some changed rows look faulty, but no column tells them from the other rows, so "
                f"no repair can name them: {suspect.mechanism}. A fix with since ranks them singly."
            )
            continue
        if strays:
            said = f"among the changed rows (the condition also meets {strays:,} unchanged rows)"
            suspect = replace(suspect, mechanism=f"{suspect.mechanism}, {said}")
        if mixed and not suspect.repairs[0].action.removes:
            suspect = replace(suspect, repairs=(Repair(where=where, remove=True),))
        kept.append(suspect)
    return kept
