"""Checks that need no labels: invariants and rules."""

from dataclasses import replace

import numpy as np

from modelblame.arrays import Array, Mask
from modelblame.contract.checks import InvariantCheck, RuleCheck, UnlabelledCheck
from modelblame.contract.conditions import Bounds
from modelblame.data.tables.conditions import meets
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import InputError
from modelblame.evaluation.finding import NO_ROWS, Finding, Setting, counted, errors_of
from modelblame.evaluation.perturbations import changed, generated, require_schema
from modelblame.evaluation.scored import Scored

# Relative to the predictions' size: the same sums in another order can differ by this much.
_ROUNDING = 1e-7


def invariant(check: InvariantCheck, setting: Setting) -> Finding:
    random = np.random.default_rng(setting.seed)
    if (before := _inputs(check, setting, random)) is None:
        return NO_ROWS
    edited = changed(before.examples, check, random, setting.field)
    names = [f.name for f in require_schema(edited).features if not f.is_compound]
    old, new = (
        e.table[names].reset_index(drop=True).astype(object) for e in (before.examples, edited)
    )
    touched = ((old != new) & ~(old.isna() & new.isna())).any(axis=1).to_numpy()
    if not touched.any():
        return Finding(
            False, None, len(before), note="The change alters no row, so nothing was checked."
        )
    after = before.on(edited, setting.field)
    failing = touched & _violations(check, before, after, setting.field)
    bugs = [] if check.generate else _causes(check, before, after, failing, setting.field)
    return counted(before, failing, check.max_failures, bugs=bugs)


def _causes(
    check: InvariantCheck, before: Scored, after: Scored, failing: Mask, field: str
) -> list[Dataset]:
    """The violating inputs that the model gets wrong, where putting them right would help."""
    if check.expect == "same":  # The changed row then has the same correct label.
        return [errors_of(before, failing), errors_of(after, failing)]
    if check.expect == "different":
        return [errors_of(before, failing)]
    # If a prediction falls where it should rise, raising the first one only makes that worse.
    targets, task = before.examples.targets, before.model.task
    if task.is_classifier:
        too_high = targets != _watched_class(check, before, field)
    else:
        too_high = before.predictions.decided > targets
    return [errors_of(before, failing & (too_high == (check.expect == "increase")))]


def rule(check: RuleCheck, setting: Setting) -> Finding:
    field, signature = f"{setting.field}.prediction", setting.holdout.signature
    allowed = check.prediction if isinstance(check.prediction, list) else [check.prediction]
    codes = [signature.check_label(one, field) for one in allowed if not isinstance(one, Bounds)]
    if (scored := _inputs(check, setting, np.random.default_rng(setting.seed))) is None:
        return NO_ROWS

    def breaks(outcomes: Array) -> Mask:
        if isinstance(check.prediction, Bounds):
            return ~meets(scored.columns.labels(outcomes), check.prediction, field)
        misses = scored.model.task.wrong(outcomes[:, None], np.array(codes))
        return np.asarray(misses.all(axis=1))

    failing, rows = breaks(scored.predictions.decided), scored.examples
    if len(codes) == 1:  # The rule itself names the correct label.
        rows = replace(rows, targets=np.full(len(rows), codes[0], dtype=rows.targets.dtype))
    labelled = ~breaks(rows.targets) & (len(codes) == 1 or not check.generate)
    bugs = rows.subset(np.flatnonzero(failing & labelled))
    return counted(scored, failing, check.max_failures, bugs=[bugs])


def _inputs(check: UnlabelledCheck, setting: Setting, random: np.random.Generator) -> Scored | None:
    holdout = setting.holdout
    if not len(rows := holdout.rows_where(check.where, f"{setting.field}.where")):
        return None
    if check.generate is None:
        return holdout.subset(rows)
    made = generated(holdout.examples, rows, check.generate, check.where, random)
    return holdout.on(made, setting.field)


def _violations(check: InvariantCheck, before: Scored, after: Scored, field: str) -> Mask:
    task, sideways = before.model.task, check.expect in ("same", "different")
    if task.is_classifier and sideways and check.tolerance is None:
        moved = before.predictions.decided != after.predictions.decided
        return np.asarray(moved == (check.expect == "same"))
    old, new = (_watched(check, scored, field) for scored in (before, after))
    slack = np.full(old.shape, check.tolerance or 0.0)
    if check.tolerance is None and check.noise and sideways:
        slack += task.tolerances(old)
    slack += _ROUNDING * float(np.abs(old).max())
    if sideways:
        moved = (np.abs(new - old) > slack).any(axis=1)
        if check.tolerance is None and check.noise and task.loss_tolerance:
            one, other = before.predictions.decided, after.predictions.decided
            moved &= task.wrong(one, other) | task.wrong(other, one)
        return np.asarray(moved == (check.expect == "same"))
    return np.asarray(((old - new if check.expect == "increase" else new - old) > slack)[:, 0])


def _watched(check: InvariantCheck, scored: Scored, field: str) -> Array:
    """(rows, outputs): the value, or the probabilities, that the check is about."""
    task, outputs = scored.model.task, scored.predictions.outputs
    if not task.is_classifier:
        return outputs
    code = _watched_class(check, scored, field)
    return outputs if code is None else outputs[:, [code]]


def _watched_class(check: InvariantCheck, scored: Scored, field: str) -> int | None:
    """None if the check is about every class."""
    if check.label is not None:
        return int(scored.signature.check_label(check.label, f"{field}.label"))
    if scored.model.task.width == 2:
        return scored.model.task.positive
    if check.expect in ("increase", "decrease"):
        raise InputError(
            f"{field} needs label: the class whose probability moves.", f"{field}.label"
        )
    return None
