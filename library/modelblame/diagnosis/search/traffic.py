"""Search served rows for the segment and the time in which something went wrong.

The faults and the judge are those of training rows. The reference learns from the training table,
and so has seen no traffic. A group is compared with its own traffic from before, if there is any.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Ints, Mask, spaced
from modelblame.diagnosis.case import GroupFacts
from modelblame.diagnosis.expectations.layout import numbers
from modelblame.diagnosis.judge import Verdict, evidence, judge
from modelblame.diagnosis.search.axes import FEWEST_ROWS, Axis, Group, members, where_of
from modelblame.diagnosis.search.baseline import Baseline
from modelblame.diagnosis.search.periods import bins_of, periods
from modelblame.diagnosis.search.rounds import Admits, Hearing, Search
from modelblame.diagnosis.search.scan import Scan, against_the_rest
from modelblame.diagnosis.search.signals import Signals, column_signals, label_signals
from modelblame.diagnosis.search.suspects import Findings, Suspect

#: Columns of traffic that record what happened to a row, and so name no segment.
OUTCOMES = ("id", "prediction", "probability")
_MOST_SEGMENTS, _MOST_PERIODS, _MOST_NOVELTIES, _MOST_VALUES = 3, 2, 3, 60
_MOST_ROWS, _FEWEST_PEERS, _FEWEST_LABELLED = 3000, 60, 20
# The share of the traffic from which rows that the training table lacks are worth telling.
_LEAST_NEW = 0.02
# Rows are left out of a group if they speak against its explanation by this many standard errors.
_AGAINST = 3.0


class TrafficSearch(Search):
    def __init__(self, baseline: Baseline, findings: Findings, labelled: Mask, asked: Mask) -> None:
        """The masks have a place for each of the traffic's rows."""
        super().__init__(sample := baseline.sample, findings)
        self.baseline = baseline
        self.labelled, self.asked = sample.drawn(labelled), sample.drawn(asked)
        self.clock = None if sample.clock is None else sample.clock.axis
        skipped = {*OUTCOMES, *sample.layout.amounts, *baseline.calendar}
        skipped |= {self.clock.column} if self.clock else set()
        self.segments = [
            axis for axis in sample.axes if axis.column not in skipped and _has_segments(axis)
        ]
        self.provenance = [*self.segments, *filter(None, [self.clock])]

    def run(self) -> None:
        while (self.open & self.asked).sum() >= FEWEST_ROWS:
            self.read_signals()
            if not self.settle(self.candidates()):
                return

    def read_signals(self) -> None:
        sample = self.sample
        found = list(column_signals(sample, self.baseline.columns))
        found = [own for own in found if own[1] not in self.baseline.calendar]
        columns = self.baseline.columns
        contradicted = columns.contradicted(sample.rows.table, columns.levels)
        found += [("value", name, rows) for name, rows in contradicted.items()]
        if (known := self.open & self.labelled).sum() >= _FEWEST_LABELLED:
            signals = label_signals(self.baseline.fit, known, neighbours=False)
            found += [(kind, name, np.where(known, own, np.nan)) for kind, name, own in signals]
        self.signals = Signals.of(found, self.open).only(self.open)

    def candidates(self) -> Iterator[tuple[Group, Admits]]:
        groups: list[Group] = [{}, *self._as_asked()]
        for kinds in (("amount", "value"), ("label",)):
            if (signals := self.signals.of_kind(*kinds)).kinds:
                groups += self._odd_groups(signals)
        yield from ((own, _always) for own in groups if self.is_unheard(own))
        yield from ((own, _is_about_new_values) for own in self._novelties())

    def _as_asked(self) -> list[Group]:
        """The time that was asked about: in all segments, and in the one that was asked about."""
        asked = self.open & self.asked
        time: Group = {}
        if (clock := self.clock) is not None:
            time = {clock: _between(clock, clock.codes[asked].min(), None)}
        segment = {
            axis: np.arange(len(axis.values) + 1) == codes[0]
            for axis in self.segments
            if len(codes := np.unique(axis.codes[asked])) == 1
            and codes[0] < len(axis.values)
            and (axis.codes[self.open & members(time, len(asked))] != codes[0]).any()
        }
        return [time, segment | time]

    def _odd_groups(self, signals: Signals) -> Iterator[Group]:
        """Periods and segments. Where two sides differ, either may be the faulty one."""
        found: list[Group] = []
        if self.clock is not None and (clock := self.sample.clock) is not None:
            for lasting in (True, False):
                found += islice(_distinct(periods(signals, self.clock, lasting)), _MOST_PERIODS)
            bins = np.append(bins_of(self.clock, clock.days >= 0), -1)
            signals = signals.within(bins[self.clock.codes])
        scan = Scan(
            signals,
            ~self.open,
            against_the_rest,
            self.segments,
            [*filter(None, [self.clock])],
            [],
            1,
        )
        for group in (*found, *islice(self.scanned(scan), _MOST_SEGMENTS)):
            yield group
            (axis, chosen), *more = group.items()
            large = chosen[axis.codes[self.open]].mean() > 0.15
            if large and (chosen[0] if axis.ordered else len(axis.values) <= 4):
                yield dict(more) | {axis: np.append(~chosen[:-1], False)}

    def _novelties(self) -> Iterator[Group]:
        """For each feature, the rows with values that the training table lacks."""
        found, columns = [], self.baseline.columns
        for axis in (axis for axis in self.sample.axes if axis.column in columns.names):
            if axis.ordered and axis.column in columns.known:
                values, known = (
                    numbers(pd.Series(axis.values)),
                    columns.known[axis.column].scores.knots,
                )
                found += [
                    {axis: np.append(own, False)} for own in (values < known[0], values > known[-1])
                ]
            elif not axis.ordered and axis.column in columns.levels:
                unknown = columns.is_unknown(axis.column, pd.Series(axis.values))
                found.append({axis: np.append(unknown, False)})
        shares = [members(own, len(self.open))[self.open & self.asked].mean() for own in found]
        for place in np.argsort(shares)[::-1][:_MOST_NOVELTIES]:
            if shares[place] >= _LEAST_NEW:
                yield found[place]

    def hear(self, group: Group, admits: Admits) -> Hearing | None:
        inside, where = self.open & members(group, len(self.open)), where_of(group)
        if (inside & self.asked).sum() < FEWEST_ROWS:
            return None
        labelled = bool((inside & self.labelled).sum() >= _FEWEST_LABELLED)
        rows = np.flatnonzero(inside & self.labelled if labelled else inside)
        rows = rows[spaced(len(rows), _MOST_ROWS)]
        by_new_values = (
            admits is _is_about_new_values and len(group) == 1 and self.clock not in group
        )
        segment = (
            {} if by_new_values else {a: own for a, own in group.items() if a is not self.clock}
        )
        days = None if self.sample.clock is None else self.sample.clock.days
        peers, is_period = self._peers(inside, None if by_new_values else segment, days, labelled)
        length = None if days is None else int(np.ptp(days[rows])) + 1
        facts = GroupFacts(
            days=None if days is None else days[rows],
            freedom=len(group),
            is_period=is_period,
            has_passed=days is not None and days[rows].max() < days[self.asked].max() - 1,
            is_source=bool(segment) and not self._names_a_feature(segment),
            calendar=tuple(self.baseline.calendar),
            named_by=tuple(where_of(segment)),
            picked_by=tuple(where) if by_new_values else (),
            served=True,
            labelled=labelled,
            is_all_served=bool(inside.sum() >= 0.97 * self.sample.training.sum()),
        )
        before = self.open & ~inside & members(segment, len(inside))
        case = self.baseline.case_of(rows, peers, facts, length, before & self.labelled, before)
        if labelled and is_period and facts.is_source:
            luck = min(case.group.luck, self._luck_beside(inside, segment))
            case = replace(case, group=replace(case.group, luck=luck))
        verdict = judge(case, lambda own: admits(own) and self.baseline.is_nearer(case, own))
        return Hearing(group, where, inside, case, admits, verdict)

    def _names_a_feature(self, segment: Group) -> bool:
        return any(axis.column in self.sample.features for axis in segment)

    def _luck_beside(self, inside: Mask, segment: Group) -> float:
        """How much the other segments' loss changed at that time. A storm would hit them too."""
        assert self.sample.clock is not None
        days, surprise = self.sample.clock.days, self.baseline.fit.surprise
        others = self.open & self.labelled & ~members(segment, len(inside))
        first, last = days[inside].min(), days[inside].max()
        before, during = others & (days < first), others & (first <= days) & (days <= last)
        if min(before.sum(), during.sum()) < _FEWEST_PEERS:
            return np.inf
        return float(abs(surprise[during].mean() - surprise[before].mean()))

    def _peers(
        self, inside: Mask, segment: Group | None, days: Ints | None, labelled: bool
    ) -> tuple[Ints, bool]:
        """Its segment's earlier traffic, else other traffic of its time, else training rows.

        The second result is whether it is the first. Rows with new values have no `segment`.
        """
        usable = self.open & ~inside & (self.labelled | (not labelled))
        alike = members(segment or {}, len(inside))
        if days is not None:
            first, last = days[inside].min(), days[inside].max()
            earlier = usable & alike & (days <= first)
            if segment is not None and earlier.sum() >= _FEWEST_PEERS:
                reach = max(2 * (last - first + 1), 7)
                recent = earlier & (days >= first - reach)
                return np.flatnonzero(
                    recent if recent.sum() >= 4 * _FEWEST_PEERS else earlier
                ), True
            usable &= (first <= days) & (days <= last)
        by_features = self._names_a_feature(segment or {})
        if segment != {} and not by_features and usable.sum() >= _FEWEST_PEERS:
            return np.flatnonzero(usable), False
        peers = self.baseline.peers
        enough = by_features and (peers & alike).sum() >= _FEWEST_PEERS
        return np.flatnonzero(peers & alike if enough else peers), False

    def regrouped(self, hearing: Hearing) -> Group:
        """Choose its segment and its time in turn, to take in the rows that speak for it."""
        assert hearing.verdict is not None
        if (
            hearing.admits is _is_about_new_values
            and hearing.verdict.explanation.fault == "uncovered"
        ):
            return hearing.group
        case, columns = hearing.case, hearing.verdict.explanation.columns
        values = evidence(case, hearing.verdict, self.sample.rows, self.labelled).clip(-4, 4)
        values[~self.open] = np.nan
        usual = evidence(case, hearing.verdict, case.peers).clip(-4, 4)
        group, inside, time = hearing.group, hearing.inside, self._span(hearing.inside)
        for _ in range(3):  # The purer the group gets, the higher the bar for its rows.
            scores = np.nan_to_num(values - (np.nanmean(values[inside]) + np.nanmean(usual)) / 2)
            spread = max(float(np.nanstd(usual)), float(np.nanstd(values[inside])), 0.1)
            segment = self._segment(scores * members(time, len(scores)), spread, columns)
            time = self._time(scores * members(segment, len(scores)), spread)
            rows = self.open & members(segment | time, len(scores))
            # Rows that were picked by their values are the purest, but a segment says more.
            least = 0.5 if group is hearing.group and case.group.picked_by else 0.9
            if scores[rows].sum() <= least * max(scores[inside].sum(), 0):
                break
            group, inside = segment | time, rows
        return group

    def _span(self, rows: Mask) -> Group:
        if (clock := self.clock) is None:
            return {}
        codes = clock.codes[rows]
        return {clock: _between(clock, codes.min(), min(codes.max() + 1, len(clock.values)))}

    def _segment(self, scores: Floats, spread: float, faulty: tuple[str, ...]) -> Group:
        """The column whose other values speak most clearly against the explanation, if any do."""
        best: tuple[float, Group] = 0.0, {}
        for axis in (axis for axis in self.segments if axis.column not in faulty):
            sums, sizes = (
                np.bincount(axis.codes, own, len(axis.values) + 1) for own in (scores, scores != 0)
            )
            chosen = np.append(sums[:-1] > 0, False)
            against, size = -sums[~chosen].sum(), sizes[~chosen].sum()
            noise = spread * (_AGAINST * np.sqrt(size) + np.sqrt(sizes).sum() / 2)
            if chosen.any() and against - noise > best[0]:
                best = against - noise, {axis: chosen}
        return best[1]

    def _time(self, scores: Floats, spread: float) -> Group:
        """The run of time with the highest sum. An end that does about as well is left open."""
        if (clock := self.clock) is None:
            return {}
        sums, sizes = (
            np.append(0, np.cumsum(np.bincount(clock.codes, own, len(clock.values) + 1)[:-1]))
            for own in (scores, scores != 0)
        )
        high = int(np.argmax(sums - np.minimum.accumulate(sums)))
        low = int(np.flatnonzero(sums[: high + 1] == sums[: high + 1].min())[-1])
        starts = -sums[low] > _AGAINST * spread * np.sqrt(sizes[low])
        ends = sums[high] - sums[-1] > _AGAINST * spread * np.sqrt(sizes[-1] - sizes[high])
        if not (starts or ends) or low == high:
            return {}
        return {clock: _between(clock, low if starts else 0, high if ends else None)}

    def record(self, hearing: Hearing) -> None:
        group = self.regrouped(hearing)
        if (self.open & members(group, len(self.open)) == hearing.inside).all():
            hearing = replace(hearing, where=where_of(group))  # By its segment, not by its values.
        size = int((hearing.inside & self.asked).sum())
        for case, verdict in hearing.verdicts():
            where = {} if verdict.explanation.fault == "leak" else hearing.where
            self.findings.suspects.append(Suspect.of(where, size, case, verdict, "traffic"))
        self.open &= ~hearing.inside


def _has_segments(axis: Axis) -> bool:
    """A measurement's commonest values name none. A logged score of 1 is an effect, not a place."""
    is_measured = axis.values.dtype.kind == "f" and np.mean(axis.codes == len(axis.values)) > 0.5
    return not (axis.ordered or is_measured or len(axis.values) > _MOST_VALUES)


def _distinct(groups: Iterator[Group]) -> Iterator[Group]:
    """Many signals may point to one period."""
    return iter({b"".join(map(bytes, own.values())): own for own in groups}.values())


def _between(axis: Axis, low: int, high: int | None) -> Mask:
    codes = np.arange(len(axis.values) + 1)
    return np.asarray((low <= codes) & (codes < (len(axis.values) if high is None else high)))


def _always(verdict: Verdict) -> bool:
    return verdict.explanation.fault != "uncovered"


def _is_about_new_values(verdict: Verdict) -> bool:
    """Rows that were picked for their values can be moved into range by almost any map."""
    explanation = verdict.explanation
    if explanation.fault in ("scaled", "offset"):
        factors = np.abs([*explanation.repairs[0].scale.values()])
        return verdict.evident and bool((np.abs(np.log10(factors)) > 1.5).any())
    return explanation.fault != "drift"
