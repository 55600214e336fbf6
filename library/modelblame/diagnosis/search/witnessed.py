"""Search for faults that follow a feature, such as wrong labels for one airport.

A model learns those like any other pattern, and inside the table they look honest. They show only
beside witnesses: rows of the holdout, or bugs, that have the same features and not the fault.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from modelblame.arrays import Mask, spaced
from modelblame.diagnosis.case import CLEAR, Case
from modelblame.diagnosis.expectations.layout import numbers
from modelblame.diagnosis.judge import Verdict, distance, judge
from modelblame.diagnosis.search.axes import FEWEST_ROWS, Axis, Group, members, where_of
from modelblame.diagnosis.search.comparing import case_of, luck_of
from modelblame.diagnosis.search.rounds import MOST_SUSPECTS, Hearing, names_a_column_beyond_doubt
from modelblame.diagnosis.search.scan import Scan, against_the_holdout, crowded_with
from modelblame.diagnosis.search.signals import Signals, cross_fitted
from modelblame.diagnosis.search.suspects import Witness
from modelblame.diagnosis.search.training import TrainingSearch

_MOST_GROUPS = 3
_FEWEST_BUGS, _FEWEST_PEERS, _FEWEST_TO_LEARN_FROM = 8, 25, 200
# Rows crowd in a group if it has this many times its share of them.
_CROWDING = 2.5
# Witnesses lack a value if they hold it this many times less often.
_RARER = 4
# Setting every feature's signals against every other feature is quadratic.
_MOST_PAIRED_FEATURES = 30
# A value is a heap if it has this many times the rows of the values around it.
_HEAP = 8
# In nats for a row. Features honestly matter, so a fault that follows one must be plain.
_LEAST_GAIN, _GROSS_GAIN, _GROSS_GAIN_OF_CLASSES = 0.06, 1.0, 0.4


def search_beside(search: TrainingSearch, witness: Witness) -> None:
    sample = search.sample
    rows = sample.holdout if witness == "holdout" else sample.bugs
    if rows.sum() < _FEWEST_BUGS or not search.features:
        return
    for hearing in _hearings(search, witness, rows):
        if (verdict := hearing.verdict) is not None and len(
            search.findings.suspects
        ) < MOST_SUSPECTS:
            hearing = search.pruned(hearing)
            group = search.regrouped(hearing) if verdict.of_labels else hearing.group
            search.record(_hearing(search, group, hearing.case, verdict), witness)


def _hearings(search: TrainingSearch, witness: Witness, rows: Mask) -> Iterator[Hearing]:
    for group in _unwitnessed_values(search, rows):
        heard = search.was_heard_within(search.open & members(group, len(rows)))
        if not heard and (case := _case(search, group)) is not None:
            case = replace(case, group=replace(case.group, named_by=(), siblings=None))
            verdict = judge(case, names_a_column_beyond_doubt)
            named = verdict is not None and verdict.explanation.columns == (*where_of(group),)
            yield _hearing(search, group, case, verdict if named else None)
    by_holdout = witness == "holdout"
    # Bugs from another season crowd in its amounts, which would hide a category's.
    codes = [axis for axis in search.features if axis.column not in search.sample.layout.amounts]
    cuts = [search.features] if by_holdout else [codes, search.features]
    scans = (_scan(search, rows, by_holdout, axes) for axes in cuts)
    for group in (own for scan in scans for own in islice(search.scanned(scan), _MOST_GROUPS)):
        inside = rows & members(group, len(rows))
        if (case := _case(search, group)) is None or inside.sum() < _FEWEST_BUGS:
            continue
        # A model that never saw a range of amounts is unsure of it, and so the fault must be gross.
        sure = all(axis in codes for axis in group) and (by_holdout or case.fit.has_classes)
        gross = _GROSS_GAIN_OF_CLASSES if case.fit.has_classes else _GROSS_GAIN
        admits = partial(_gains, _LEAST_GAIN if sure else gross)
        peers = search.sample[np.flatnonzero(inside)[spaced(int(inside.sum()), 1500)]]
        if by_holdout and len(peers) >= _FEWEST_PEERS:
            # In a world that has changed, it is the holdout that the other rows disagree with.
            if (
                distance(case.reference.fit_of(peers), case.usual)
                < distance(case.fit, case.usual) / 2
            ):
                case = replace(case, peers=peers, reference=case.reference.calibrated_on(peers))
                yield _hearing(search, group, case, judge(case, admits))
        elif not by_holdout:
            hearing = _hearing(search, group, case, verdict := judge(case, admits))
            if verdict is not None and verdict.of_labels:
                yield from [] if search.are_like(inside, hearing, 0.25) else [hearing]


def _scan(search: TrainingSearch, rows: Mask, by_holdout: bool, axes: list[Axis]) -> Scan:
    """For groups whose training rows differ from the holdout's, or in which bugs crowd."""
    sample, fit, counted = search.sample, search.fit, search.open | rows
    if not by_holdout:
        errors = 1 - fit.expected.max(axis=1) if fit.has_classes else np.ones(len(rows))
        weights = np.where(rows, 1.0, errors + errors.mean() / 4) * counted
        signals = Signals(["count"], [None], np.zeros((len(rows), 1)), weights[:, None])
        return Scan(signals, rows, crowded_with(1, _CROWDING), axes, axes, axes)
    narrow = len(sample.features) <= _MOST_PAIRED_FEATURES
    signals = search.signals.of_kind("label", "amount" if narrow else "label")
    if rows.sum() >= _FEWEST_TO_LEARN_FROM:
        # Labels that were shuffled keep their mean, and surprise only a model that is free of them.
        signals += Signals.of([("label", None, cross_fitted(sample, rows).surprise)], counted)
    return Scan(signals.only(counted), rows, against_the_holdout, axes, axes, axes)


def _unwitnessed_values(search: TrainingSearch, rows: Mask) -> Iterator[Group]:
    """Heaps on one value, and values far from all others, that the witnesses all but lack."""
    found = []
    for axis in search.features:
        if axis.ordered and axis.column in search.sample.layout.amounts:
            ours, theirs = (
                np.bincount(axis.codes[own], minlength=len(axis.values) + 1)
                for own in (search.open, rows)
            )
            for chosen in _outlying(axis, ours[:-1]):
                expected = ours[chosen].sum() / ours.sum() * theirs.sum()
                if theirs[chosen].sum() * _RARER < expected - CLEAR:
                    found.append((ours[chosen].sum(), {axis: chosen}))
    return (group for _, group in sorted(found, key=lambda own: -own[0])[:_MOST_GROUPS])


def _outlying(axis: Axis, counts: np.ndarray) -> Iterator[Mask]:
    """Of an axis's codes: its highest heap, and each end that a wide gap sets apart."""
    codes = np.arange(len(counts) + 1)
    around = pd.Series(counts).rolling(9, center=True, min_periods=1).median().to_numpy()
    heaps = counts * (counts > _HEAP * np.maximum(around, 1))
    if heaps.max() >= FEWEST_ROWS:
        yield codes == heaps.argmax()
    if not len(used := np.flatnonzero(counts)):
        return
    values, below = numbers(pd.Series(axis.values[used])), np.cumsum(counts[used])[:-1]
    high = below > counts.sum() / 2
    spans = np.where(high, values[:-1] - values[0], values[-1] - values[1:])
    sizable = np.minimum(below, counts.sum() - below) >= FEWEST_ROWS
    for place in np.flatnonzero(sizable & (np.diff(values) > spans / 2))[:2]:
        yield ((codes > used[place]) == high[place]) & (codes < len(counts))


def _case(search: TrainingSearch, group: Group) -> Case | None:
    meets = members(group, len(search.open))
    inside, others = search.open & meets, search.others & ~meets
    if not FEWEST_ROWS <= inside.sum() <= others.sum():
        return None
    case = case_of(search.sample, search.fit, where_of(group), inside, others)
    if (clock := search.sample.clock) is None:
        return case
    # Features move with the seasons, and the witnesses may be of another, so periods' luck counts.
    luck = luck_of(search.fit, clock.days, others, clock.count, others)
    return replace(case, group=replace(case.group, luck=max(luck, case.group.luck)))


def _hearing(search: TrainingSearch, group: Group, case: Case, verdict: Verdict | None) -> Hearing:
    inside = search.open & members(group, len(search.open))
    return Hearing(group, where_of(group), inside, case, partial(_gains, _LEAST_GAIN), verdict)


def _gains(least: float, verdict: Verdict) -> bool:
    return verdict.gain > least
