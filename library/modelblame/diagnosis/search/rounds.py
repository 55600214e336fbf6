"""What every search does: judge the odd groups, take the plainest fault, and start again."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from modelblame.arrays import Mask
from modelblame.contract.conditions import Where
from modelblame.diagnosis.case import CLEAR, Case
from modelblame.diagnosis.judge import Verdict, evidence, judge
from modelblame.diagnosis.search.axes import Axis, Group, members
from modelblame.diagnosis.search.sample import Sample
from modelblame.diagnosis.search.scan import Scan
from modelblame.diagnosis.search.seams import BEYOND_DOUBT, REAL, seam_evidence
from modelblame.diagnosis.search.suspects import Findings

MOST_SUSPECTS = 5
_MOST_SCANNED, _FEWEST_WITNESSES = 8, 8
#: Two groups are the same one from this Jaccard index.
SAME = 0.8
#: In nats for a row: an excess loss that is worth telling, though nothing explains it.
LARGE_EXCESS = 0.3
_BEYOND_LUCK = 6
# Served rows need no seam if this share of their values cannot be honest.
_IMPOSSIBLE = 0.4
# In nats for each row of the table. A fault that costs less is not worth anyone's time.
_LEAST_STRENGTH = 0.001

#: Says which verdicts the way that a group was found can bear.
Admits: TypeAlias = Callable[[Verdict], bool]


@dataclass(frozen=True)
class Hearing:
    """A group, its case and the verdict on it, if there is one."""

    group: Group
    where: Where
    inside: Mask
    case: Case
    admits: Admits
    verdict: Verdict | None

    @property
    def strength(self) -> float:
        """The loss that its verdict accounts for, in nats. Impossible values count for more."""
        assert self.verdict is not None
        return float(self.inside.sum() * (max(self.verdict.gain, 0) + self.verdict.evident))

    @property
    def large_excess(self) -> float:
        """The rows' excess loss in nats, or 0 unless it is far too high to be luck."""
        if not self.case.group.labelled:
            return 0.0
        excess, error = self.case.excess(self.case.fit)
        large = excess > max(2 * CLEAR * error, _BEYOND_LUCK * self.case.group.luck, LARGE_EXCESS)
        return float(large * excess * self.inside.sum())

    def is_the_end_of(self, changing: Mask) -> bool:
        """Whether its only fault is odd labels in the newest of rows that have been changing."""
        assert self.verdict is not None
        vague = self.verdict.explanation.fault == "labels" and self.case.group.is_newest
        return vague and bool(changing[self.inside].all())

    def is_faint_beside(self, loss: float) -> bool:
        assert self.verdict is not None
        return not self.verdict.evident and 3 * self.strength < loss

    def takes_for_lost(self, other: "Hearing") -> bool:
        """Whether it calls a column stuck that, by the other's verdict on its rows, is swapped."""
        assert self.verdict is not None
        assert other.verdict is not None
        ours, theirs = self.verdict.explanation, other.verdict.explanation
        rivals = (ours.fault, theirs.fault) == ("stuck", "swapped")
        same_rows = self.inside[other.inside].mean() > 0.5
        return bool(rivals and same_rows and ours.columns[0] in theirs.columns)

    def verdicts(self) -> Iterator[tuple[Case, Verdict]]:
        """Its own, and those on further faults of the same rows, which show once it is mended."""
        case, verdict = self.case, self.verdict
        while verdict is not None:
            yield case, verdict
            explanation = verdict.explanation
            if not explanation.columns or explanation.last_resort:
                return
            # No seam vouches for a further fault, so straying more than usual is not enough.
            named = (*case.group.named_by, *explanation.columns)
            group = replace(case.group, named_by=named, column_luck=None)
            case = replace(case, rows=explanation.mended or case.rows, group=group)
            admits = names_a_column_beyond_doubt if explanation.mended else _is_stuck
            verdict = judge(case, admits, features_only=True)

    def precedence(self) -> float:
        """Most faults also look like wrong labels, in a group that is nearly the same."""
        assert self.verdict is not None
        explanation = self.verdict.explanation
        mechanical = self.verdict.evident or not self.verdict.of_labels
        mechanical |= explanation.fault == "shifted"
        weight = 0.3 if explanation.last_resort else 3 if mechanical else 1
        if self.case.group.is_all_served and explanation.fault in ("scaled", "offset"):
            weight /= 4  # A period with a seam is surer, and makes the whole look odd too.
        # A segment says more than the faulty values themselves, if both name the same rows.
        return -self.strength * weight * (0.7 if self.case.group.picked_by else 1)


class Search(ABC):
    def __init__(self, sample: Sample, findings: Findings) -> None:
        self.sample, self.findings = sample, findings
        #: The searched rows that belong to no suspect yet.
        self.open = sample.training.copy()
        #: The ways to cut the rows by columns that are no features, and by time.
        self.provenance: list[Axis] = []
        #: The hearings behind `findings.other_rule`.
        self.with_another_rule: list[Hearing] = []
        #: The groups that were found honest, and with them all that this round has judged.
        self._cleared: list[Mask] = []
        self._heard: list[Mask] = []
        #: The rows whose labels have moved with the times.
        self._changing = np.zeros_like(self.open)

    @abstractmethod
    def read_signals(self) -> None:
        """Work out what stands out among the open rows."""

    @abstractmethod
    def candidates(self) -> Iterator[tuple[Group, Admits]]: ...

    @abstractmethod
    def hear(self, group: Group, admits: Admits) -> Hearing | None:
        """None if the group, or what is left beside it, is too small to judge."""

    @abstractmethod
    def regrouped(self, hearing: Hearing) -> Group:
        """An explanation tells its own rows far better than any general signal, so ask it."""

    @abstractmethod
    def record(self, hearing: Hearing) -> None:
        """Add its suspects to the findings, and close its rows."""

    def flipped(self, hearing: Hearing) -> Hearing:
        """The hearing of the other rows, if it is those that are faulty."""
        return hearing

    def follows_another_rule(self, hearing: Hearing) -> bool:
        """Whether the group's labels may be right, in a world that has changed."""
        return False

    def run(self) -> None:
        while self.settle(self.candidates()):
            self.read_signals()

    def settle(self, candidates: Iterable[tuple[Group, Admits]]) -> bool:
        """Judge the groups, and record the most plainly faulty one. False if none is faulty.

        A large fault makes honest groups look odd beside it, so the others are judged again later.
        """
        if len(self.findings.suspects) + len(self.findings.unexplained) >= MOST_SUSPECTS:
            return False
        self.findings.other_rule.clear()
        self.with_another_rule.clear()
        self._heard, faulty, unexplained = [*self._cleared], [], []
        for group, admits in candidates:
            if (hearing := self.hear(group, admits)) is None:
                continue
            self._heard.append(hearing.inside)
            if hearing.verdict is not None:
                faulty.append(hearing)
            elif loss := hearing.large_excess:
                unexplained.append((hearing, loss))
            else:
                self._cleared.append(hearing.inside)
        sources = [own for own in unexplained if not own[0].case.group.is_period]
        worst = max(sources, key=lambda own: own[1], default=None)
        if worst and faulty and all(own.is_faint_beside(worst[1]) for own in faulty):
            self.open &= ~worst[0].inside  # It would mislead the reference about all the others.
            self.findings.unexplained.append((worst[0].where, worst[1]))
            return True
        faulty = [own for own in faulty if not any(map(own.takes_for_lost, faulty))]
        for first in sorted(faulty, key=Hearing.precedence):
            hearing = self.flipped(self._refined(self.pruned(first)))
            if hearing.verdict is None:
                unexplained.append((hearing, hearing.large_excess))
            elif not self.is_abrupt(hearing):
                self._cleared += [first.inside, hearing.inside]
                self._changing |= hearing.inside & hearing.verdict.of_labels
            elif hearing.is_the_end_of(self._changing) or self.follows_another_rule(hearing):
                self.findings.other_rule.append((hearing.where, hearing.strength))
                self.with_another_rule.append(hearing)
            elif hearing.strength > _LEAST_STRENGTH * self.open.sum():
                self.record(hearing)
                return True
        self.findings.unexplained += [(own.where, loss) for own, loss in unexplained if loss]
        return False

    def scanned(self, scan: Scan) -> Iterator[Group]:
        """The scan's groups, the strongest first. It looks past each that was not found faulty."""
        for _ in range(_MOST_SCANNED):
            if (best := scan.best()) is None:
                return
            if self.is_unheard(best.group):
                yield best.group
            scan.explain(members(best.group, len(self.open)))

    def is_unheard(self, group: Group) -> bool:
        inside = self.open & members(group, len(self.open))
        return all(jaccard(inside, own) < SAME for own in self._heard)

    def pruned(self, hearing: Hearing) -> Hearing:
        """Without any condition on a feature that only leaves out rows with the same fault."""
        for axis in [axis for axis in hearing.group if axis not in self.provenance]:
            rest = {other: own for other, own in hearing.group.items() if other is not axis}
            inside = self.open & members(rest, len(self.open))
            if rest and self.are_like(inside & ~hearing.inside, hearing, 0.5, fewest=1):
                where = {name: own for name, own in hearing.where.items() if name != axis.column}
                hearing = replace(hearing, group=rest, where=where, inside=inside)
        return hearing

    def _refined(self, hearing: Hearing) -> Hearing:
        """The hearing of the rows that its explanation really fits, if those are others."""
        group = self.regrouped(hearing)
        inside = self.open & members(group, len(self.open))
        if (inside == hearing.inside).all() or (other := self.hear(group, hearing.admits)) is None:
            return hearing
        assert hearing.verdict is not None
        if hearing.verdict.evident and hearing.verdict.of_labels:
            return other if other.verdict and other.verdict.evident else hearing
        # If the rows that bear an explanation out best refute it, it only fitted their mixture.
        return other if other.verdict or jaccard(inside, hearing.inside) < 0.7 else hearing

    def is_abrupt(self, hearing: Hearing) -> bool:
        """False for a period whose other unit or offset only comes and goes gradually."""
        assert hearing.verdict is not None
        case, explanation, clock = hearing.case, hearing.verdict.explanation, self.sample.clock
        linear = explanation.fault in ("scaled", "offset")
        bounded = clock is not None and case.group.served and clock.axis in hearing.group
        if clock is None or not (linear and (case.group.is_period or bounded)):
            return True
        if case.group.served and case.strange_share(explanation.columns[0]) > _IMPOSSIBLE:
            return True
        if case.group.is_source:  # A season would have come to the other sources too.
            days = clock.days[hearing.inside]
            beside = self.open & ~hearing.inside & np.isin(clock.days, days)
            if beside.sum() >= len(days) / 2:
                return not self.are_like(beside, hearing, 0.25)
        order = np.flatnonzero(self.open & (clock.days >= 0))
        order = order[np.argsort(clock.axis.codes[order], kind="stable")]
        rows, inside, [name] = self.sample[order], hearing.inside[order], explanation.columns
        old, new = (
            case.residuals(name, own) for own in (rows, case.mended(explanation.repairs[0], rows))
        )
        new = np.where(inside, new, old)
        times = clock.axis.codes[order]
        found = max(seam_evidence(a, b, inside, times) for a, b in zip(old, new, strict=True))
        # Labels are what seasons move most, and by just such factors.
        factor = abs(explanation.repairs[0].scale.get(case.layout.label_column, 0))
        return found > (BEYOND_DOUBT if 1 / 3 < factor < 3 else REAL)

    def are_like(
        self, witnesses: Mask, hearing: Hearing, share: float, fewest: int = _FEWEST_WITNESSES
    ) -> bool:
        """Whether this share of them show the group's fault, by where their evidence lies."""
        assert hearing.verdict is not None
        if witnesses.sum() < fewest:
            return False
        case = hearing.case
        theirs, ours, usual = (
            evidence(case, hearing.verdict, rows).clip(-3, 3).mean()
            for rows in (self.sample[witnesses], case.rows, case.peers)
        )
        return bool(theirs - usual > share * (ours - usual))


def names_a_column_beyond_doubt(verdict: Verdict) -> bool:
    explanation = verdict.explanation
    if not explanation.columns or explanation.complexity > 5 or verdict.of_labels:
        return False
    if explanation.mended is None:
        return verdict.evident and verdict.z > CLEAR
    if verdict.evident:
        return verdict.z > CLEAR or explanation.complexity <= 2.5
    return verdict.share > 0.8 and verdict.gain > LARGE_EXCESS


def _is_stuck(verdict: Verdict) -> bool:
    """Beside a column that is lost, the others all look odd. Only another lost one is sure."""
    return verdict.evident and verdict.explanation.mended is None


def jaccard(one: Mask, other: Mask) -> float:
    return float((one & other).sum() / max((one | other).sum(), 1))
