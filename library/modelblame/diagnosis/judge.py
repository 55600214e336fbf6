"""Let the explanations of a case compete. The simplest that accounts for the rows wins, or none."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from modelblame.arrays import Floats, Mask
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.case import CLEAR, Case
from modelblame.diagnosis.expectations.reference import Fit, divergence
from modelblame.diagnosis.explanation import Explanation
from modelblame.diagnosis.faults import FAULTS, side_of

# In standard errors: a loss that speaks against a repair, and what a free choice gives by chance.
_AGAINST, _BY_CHOICE = -2.0, 0.4
# In standard errors: the gain that confirms a swap which the values already show.
_IF_EVIDENT = 2.0
_MOST, _NEARLY_ALL = 0.5, 0.8
# Two explanations do as well if they differ by less than this share of what they gain.
_TIE = 0.05
# The reference is never quite right, so more rows than this add no certainty about a small gain.
_MOST_ROWS_COUNTED = 300
# A column that the model lacks may honestly move a source's labels by this many nats for a row.
_HONEST_GAIN, _LEAST_GAIN = 0.05, 0.02
_BEYOND_LUCK = 2.5
# The multiple of luck, and the standard errors, that an excess loss needs if its reason is plain.
_FOR_A_FACT = 0.75, 2.5
# The shares of a column's values that are strange, before and after a repair that is evident.
_MANY_STRANGE, _FEW_STRANGE = 0.4, 0.2
# How far a served amount's residuals must stray, squared: in itself, and beside honest periods.
# Its correction may leave a share of that, and must move the predictions by some nats for a row.
_LEAST_STRAY, _BEYOND_COLUMN_LUCK, _STRAY_LEFT, _LEAST_MOVE = 0.8, 2.5, 0.25, 0.005
_GROSS_ODDNESS = 10.0
_QUANTILES = np.linspace(0.05, 0.95, 19)


@dataclass(frozen=True)
class Verdict:
    explanation: Explanation
    #: The loss that it removes from a row, in nats, and that gain in standard errors.
    gain: float
    z: float
    #: The excess loss that it leaves to a row.
    left: float
    #: The description length of the rows under it. The lowest is the best.
    cost: float
    #: Whether its columns look as they should once it is repaired.
    restores: bool
    evident: bool
    #: Whether it blames the labels, and no feature.
    of_labels: bool

    @property
    def share(self) -> float:
        """Of the rows' excess loss, how much it removes."""
        return max(self.gain, 0) / max(max(self.gain, 0) + self.left, 1e-12)


def judge(
    case: Case,
    admits: Callable[[Verdict], bool] = lambda verdict: True,
    features_only: bool = False,
) -> Verdict | None:
    """The best of the explanations that the rows bear out, if the caller `admits` it."""
    kinds = [kind for fault, kind in FAULTS.items() if side_of(fault, case)]
    verdicts = [weigh(case, own) for kind in kinds for own in kind.explain(case)]
    held = [own for own in verdicts if holds(case, own) and not (features_only and own.of_labels)]
    held = [own for own in held if not own.explanation.last_resort] or held
    # Nothing can mend a value that was lost, so such a fault must not be outbid for its loss.
    # But a value that is in another column is not lost, and surely not if the labels find it there.
    swaps = [own for own in held if own.explanation.fault == "swapped"]
    swapped = {name for own in swaps for name in own.explanation.columns}
    sure = [own for own in swaps if own.z > (_IF_EVIDENT if own.evident else CLEAR)]
    found = {name for own in sure for name in own.explanation.columns}
    held = [
        own
        for own in held
        if own.explanation.fault != "stuck" or found.isdisjoint(own.explanation.columns)
    ]
    lost = [own for own in held if own.evident and own.explanation.mended is None]
    lost = [own for own in lost if swapped.isdisjoint(own.explanation.columns)]
    ranked = sorted(lost or held, key=lambda verdict: verdict.cost)
    best = next((own for own in ranked if not _misses_the_column(case, own)), None)
    return best if best is not None and admits(best) else None


def weigh(case: Case, explanation: Explanation) -> Verdict:
    before, mended, shrunk = case.fit, explanation.mended, 0.0
    if not case.group.labelled:  # Its gain is then the loss that the fault should be causing.
        right = before.expected if mended is None else case.reference.expect(mended.table)
        gain, z, left = float(divergence(right, before.expected).mean()), 0.0, 0.0
    elif mended is None and explanation.channel is None:
        excess, error = case.excess(before)
        gain = explanation.accounts_for * max(excess, 0)
        z, left = excess / error, max(excess, 0) - gain
    else:
        after = _fit_after(case, explanation, case.rows, mended, before)
        gains = before.misfit - after.misfit
        excess, error = case.excess(after)
        gain, left = float(gains.mean()), max(excess - error, 0)
        z = gain / case.standard_error(gains)
        if case.layout.label_column in explanation.columns:
            shrunk = max(-excess - error, 0)  # Shrinking the labels would beat their true unit.
    names = dict.fromkeys([*case.odd_columns, *explanation.columns])
    if case.group.labelled and not before.has_classes:
        names[case.layout.label_column] = None
    old = {name: case.oddness(name, case.rows) for name in names}
    new = old | {
        name: 0.0 if mended is None else case.oddness(name, mended) for name in explanation.columns
    }
    if case.layout.label_column in old and case.layout.label_column not in explanation.columns:
        new[case.layout.label_column] *= 1 - max(gain, 0) / max(max(gain, 0) + left, 1e-12)
    rows = min(len(case.rows), _MOST_ROWS_COUNTED)
    # The reference's errors vary with the value, so only what is left of them can be compared.
    loss = -gain if before.has_classes else max(left + shrunk - _TIE * max(gain, 0), 0)
    cost = explanation.complexity + sum(new.values()) + rows * loss * case.group.labelled
    restores = all(case.restores(name, new[name]) for name in explanation.columns)
    evident = explanation.evident or _mends_strange_values(case, explanation)
    evident = evident or (gain > _LEAST_MOVE and _restores_the_fit(case, explanation))
    if explanation.fault == "recoded" and explanation.columns[0] in case.group.calendar:
        evident = explanation.evident or (evident and z > CLEAR)  # A holiday week has other shares.
    of_labels = set(explanation.columns) <= {case.layout.label_column}
    return Verdict(explanation, gain, z, left, cost, restores, evident, of_labels)


def holds(case: Case, verdict: Verdict) -> bool:
    """Whether the rows bear the explanation out, whatever its rivals."""
    explanation = verdict.explanation
    if not verdict.restores:
        return False
    if verdict.evident:
        return explanation.mended is None or verdict.z > _AGAINST
    if not case.group.labelled:
        return False
    excess, error = case.excess(case.fit)
    if not verdict.of_labels and (excess < 2 * error or verdict.gain < _LEAST_GAIN):
        return False  # A feature that is wrong makes labels surprising.
    # No storm or holiday makes labels fit their neighbours' rows better.
    luck = 0.0 if explanation.fault == "shifted" else case.group.luck
    vague = verdict.of_labels or explanation.last_resort
    # That rows are unlike the training rows is a fact. Their loss only says that it matters.
    beyond, bar = _FOR_A_FACT if explanation.fault == "uncovered" else (_BEYOND_LUCK, CLEAR)
    least = max(beyond * luck, _HONEST_GAIN) if vague else 1.5 * luck
    clear = verdict.z > bar + _BY_CHOICE * case.group.freedom
    most = (
        _NEARLY_ALL if case.group.is_period and verdict.of_labels and explanation.columns else _MOST
    )
    return clear and verdict.share >= most and verdict.gain > least


def evidence(case: Case, verdict: Verdict, rows: Dataset, labelled: Mask | None = None) -> Floats:
    """(rows,): how well any rows bear the explanation out. It is higher for faulty ones.

    If only some are `labelled`, the others get NaN where the labels are all the evidence there is.
    """
    explanation = verdict.explanation
    if explanation.shows is not None:
        return explanation.shows(rows).astype(float)
    before, mended = case.reference.fit_of(rows), explanation.mended
    if mended is not None and (by := explanation.repairs[0].shift_labels):
        mended = replace(rows, targets=np.roll(rows.targets, by))  # The action would drop a row.
    elif mended is not None:
        mended = case.mended(explanation.repairs[0], rows)
    gains = before.surprise
    if mended is not None or explanation.channel is not None:
        gains = before.misfit - _fit_after(case, explanation, rows, mended, before).misfit
    known = np.logical_and(case.group.labelled, True if labelled is None else labelled)
    if verdict.of_labels or mended is None:
        return np.where(known, gains, np.nan)
    each = (case.strangeness(n, rows) - case.strangeness(n, mended) for n in explanation.columns)
    return np.asarray(gains * known + sum(each))


def _fit_after(
    case: Case, explanation: Explanation, rows: Dataset, mended: Dataset | None, before: Fit
) -> Fit:
    if mended is None:
        assert explanation.channel is not None
        return replace(before, expected=explanation.channel(before.expected))
    if set(explanation.columns) <= {case.layout.label_column}:
        return replace(before, labels=case.reference.scaled(mended.targets))
    return case.reference.fit_of(mended)


def _mends_strange_values(case: Case, explanation: Explanation) -> bool:
    """Whether a usual mistake accounts for many values that the column never holds."""
    names = [name for name in explanation.columns if name in case.columns.amounts]
    if (mended := explanation.mended) is None or not names or explanation.complexity > 6:
        return False
    if (before := np.mean([*map(case.strange_share, names)])) <= _MANY_STRANGE:
        return False
    expected = dict(zip(case.columns.amounts, case.columns.expected(mended.table).T, strict=True))
    after = max(case.amounts[n].strange_share(case.values(n, mended), expected[n]) for n in names)
    return bool(after < _FEW_STRANGE * before)


def _restores_the_fit(case: Case, explanation: Explanation) -> bool:
    """Whether served values stray far more than in any honest period, and a usual mistake says why.

    An amount is set against the rest of its row, since seasons move related columns together.
    """
    mended, luck = explanation.mended, case.group.column_luck
    if mended is None or luck is None or case.group.has_passed or explanation.complexity > 6:
        return False
    before = after = least = 0.0
    names = [name for name in explanation.columns if name not in case.group.calendar]
    for name in names or explanation.columns:
        if name not in luck:  # Categories that stand for each other.
            odd = case.yardstick(name).largest_oddness > _GROSS_ODDNESS
            return odd and case.oddness(name, mended) < _GROSS_ODDNESS / 4
        old, new, usual = (
            np.nanquantile(case.residuals(name, rows)[-1], _QUANTILES)
            for rows in (case.rows, mended, case.peers)
        )
        before, after = before + np.mean((old - usual) ** 2), after + np.mean((new - usual) ** 2)
        least += max(_BEYOND_COLUMN_LUCK * luck[name], _LEAST_STRAY)
    return bool(before > least and after < _STRAY_LEFT * before)


def _misses_the_column(case: Case, verdict: Verdict) -> bool:
    """Whether the loss comes from a column that was spoilt in a way that no fault names.

    Clipping is an example. With that column blanked in the peers too, the rows are then no longer
    much worse than those, and any other story would be false.
    """
    amounts = [n for n in case.odd_columns if n in case.amounts and case.amounts[n].twins]
    spoilt = [name for name in amounts if case.amounts[name].looks_spoilt]
    if verdict.evident or not spoilt or set(spoilt) & set(verdict.explanation.columns):
        return False
    middle = {name: np.nanmedian(case.values(name, case.peers)) for name in spoilt}
    blanked = (
        case.reference.fit_of(replace(rows, table=rows.table.assign(**middle)))
        for rows in (case.rows, case.peers)
    )
    return distance(*blanked) < distance(case.fit, case.usual) / 2


def distance(one: Fit, other: Fit) -> float:
    """Between two fits' mean surprise or residuals, in standard deviations of the second."""
    ours, theirs = (np.column_stack([fit.surprise, fit.residuals]) for fit in (one, other))
    return float(
        np.abs((ours.mean(axis=0) - theirs.mean(axis=0)) / (theirs.std(axis=0) + 1e-9)).max()
    )
