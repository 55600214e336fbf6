"""`labels`: the labels do not follow from the features. It is the last resort among faults."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from modelblame.arrays import Array, Floats
from modelblame.contract.actions import LabelChange
from modelblame.contract.conditions import Where
from modelblame.contract.repairs import Repair
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.expectations.reference import Fit, log_losses
from modelblame.diagnosis.explanation import Explanation, undone_by
from modelblame.errors import show

_REMOVAL = Repair(where={}, remove=True)
_LEAST_WRONG, _MOST_SHOWN, _ROUNDS = 0.08, 4, 60
# Single rows are reviewed if the doubted ones are at least this likely to be wrong, on average.
_SURE = 0.7
# Doubts are middling from this to 1 less this.
_MIDDLING = 0.1
# In standard deviations of the usual error.
_FAR = 2.5
# The share by which the labels have stopped following what is expected of them.
_LEAST_UNRELATED = 0.25


def explain(case: Case) -> Iterator[Explanation]:
    if not case.labels_are_odd:
        return
    if case.fit.has_classes:
        yield from _exchanged(case)
    yield from _noisy_classes(case) if case.fit.has_classes else _noisy_values(case)


def _exchanged(case: Case) -> Iterator[Explanation]:
    """The permutation of the classes that fits best: an assignment problem."""
    given, label = case.fit.labels, case.layout.signature.label
    costs = np.zeros((case.layout.n_classes,) * 2)
    np.add.at(costs, given, log_losses(case.fit.expected))
    new = linear_sum_assignment(costs)[1]
    if moved := [code for code in np.unique(given) if new[code] != code]:
        changes = [LabelChange(label=label(code), new_label=label(new[code])) for code in moved]
        pairs = [f"{show(own.label, 30)} for {show(own.new_label, 30)}" for own in changes]
        more = " and so on" if pairs[_MOST_SHOWN:] else ""
        said = f"the labels read {', '.join(pairs[:_MOST_SHOWN])}{more}"
        repair = Repair(where=_of_classes(case, moved), relabel=changes)
        yield from undone_by(case, repair, "labels", said, 1 + len(moved) / 2)


def _noisy_classes(case: Case) -> Iterator[Explanation]:
    """Estimate how often each class was given each label, by expectation maximisation."""
    fit, size = case.fit, case.layout.n_classes
    given = np.eye(size)[fit.labels]
    confusion = (np.eye(size) + 1 / size) / 2
    for _ in range(_ROUNDS):
        truths = _truths(fit, confusion)
        counts = truths.T @ given + np.eye(size) / 2 + 0.01
        confusion = counts / counts.sum(axis=1, keepdims=True)
    doubts = 1 - truths[np.arange(len(truths)), fit.labels]
    if doubts.mean() < _LEAST_WRONG:
        return
    mistakes = counts * (1 - np.eye(size))
    spoilt = np.flatnonzero(mistakes.sum(axis=0) > 0.2 * given.sum(axis=0) + 1).tolist()
    where = _of_classes(case, spoilt)
    repairs = [Repair(where=where, remove=True)]
    rivals = (truths * (1 - given)).argmax(axis=1)
    yield Explanation(
        "labels",
        f"about {doubts.mean():.0%} of the labels are wrong for their features",
        (
            *_reviews(case, doubts * (np.isin(fit.labels, spoilt) | (not where)), rivals, where),
            *repairs,
        ),
        complexity=2 + 2 * int((mistakes > 0.1 * counts.sum(axis=1)[:, None] + 1).sum()),
        channel=lambda chances: chances @ confusion,
    )


def _truths(fit: Fit, confusion: Floats) -> Floats:
    """(rows, classes): the chance of each true class, given the features and the label."""
    joint = fit.expected * confusion.T[fit.labels]
    return np.asarray(joint / joint.sum(axis=1, keepdims=True))


def _noisy_values(case: Case) -> Iterator[Explanation]:
    """A label is wrong if its error is one that honest rows seldom have."""
    errors, usual = (np.abs(fit.residuals[:, 0]) for fit in (case.fit, case.usual))
    by_day = case.group.is_period and _is_mostly_by_day(case)
    if by_day and not case.group.is_newest:
        return
    far, honest = (errors > _FAR).mean(), (usual > _FAR).mean()
    # Some honest sources are just harder to predict. But their labels still follow the features.
    design = np.vander(case.fit.expected[:, 0] - case.fit.expected.mean(), 2)
    unrelated = -np.linalg.lstsq(design, case.fit.residuals[:, 0], rcond=None)[0][0]
    scattered = far - honest > _LEAST_WRONG and case.excess(case.fit)[0] > case.usual.misfit.mean()
    if not (scattered or (unrelated > _LEAST_UNRELATED and case.labels_are_biased)):
        return
    # Wrong labels seldom hit the mark, so the near ones tell how many of the rows are honest.
    right = min((errors < 0.5).mean() / max((usual < 0.5).mean(), 0.01), 1)
    between = ((errors > 1.5) & (errors < _FAR)).mean()
    distinct = right > 0.3 and between < 1.3 * right * ((usual > 1.5) & (usual < _FAR)).mean()
    doubts = (errors > _FAR) * (1 - right * honest / max(far, 1e-9)) * distinct
    expected = case.reference.unscaled(case.fit.expected[:, 0])
    yield Explanation(
        "labels",
        f"{far:.0%} of the labels are far from what their features imply, against {honest:.0%} "
        "elsewhere",
        (
            *_reviews(case, doubts, np.array([float(f"{own:.4g}") for own in expected]), {}),
            _REMOVAL,
        ),
        complexity=6,
        accounts_for=0.6,
        last_resort=by_day,
    )


def _reviews(case: Case, doubts: Floats, targets: Array, where: Where) -> list[Repair]:
    """New labels for the rows that are thought to be wrong, if we can tell which those are.

    Changing every row that is more likely wrong than right would make the model too sure. So of the
    rows with middling doubts, that share is changed, spread evenly from the most doubted down.
    """
    order = np.argsort(-doubts, kind="stable")
    chances = ((doubts[order] - _MIDDLING) / (1 - 2 * _MIDDLING)).clip(0, 1)
    doubted = order[np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0) > 0]
    whole = case.group.in_order is not None and len(case.group.in_order[0]) == len(case.rows)
    if not (whole and len(doubted)) or doubts[doubted].mean() < _SURE:
        return []
    labels = map(case.layout.signature.label, targets[doubted])
    each = zip(case.rows.ids_of(doubted), labels, strict=True)
    return [Repair(where=where, reviews=[{"training_id": row, "label": own} for row, own in each])]


def _of_classes(case: Case, codes: list[int]) -> Where:
    """A condition on the label, if these classes are few of those in the group."""
    few = 0 < len(codes) <= len(np.unique(case.rows.targets)) / 3
    if not few or case.layout.label_column in case.rows.table:
        return {}
    return {case.layout.label_column: [*map(case.layout.signature.label, codes)]}


def _is_mostly_by_day(case: Case) -> bool:
    """Whether each day's labels are off together, as on holidays. Wrong ones differ row by row."""
    residuals = pd.Series(case.fit.residuals[:, 0])
    within = residuals - residuals.groupby(case.group.days).transform("mean")
    usual = (case.usual.residuals**2).mean()
    return bool((within**2).mean() - usual < 0.6 * ((residuals**2).mean() - usual))
