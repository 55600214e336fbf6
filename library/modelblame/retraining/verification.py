"""A fix proven by retraining, beside controls that make the same changes to random rows."""

import numpy as np

from modelblame.contract.results import Verification
from modelblame.contract.signature import Signature
from modelblame.data.dataset import Dataset
from modelblame.data.edits import Relabelling
from modelblame.errors import listing
from modelblame.retraining.outcomes import bug_outcomes, holdout_outcome
from modelblame.retraining.retrainer import NOT_REPRODUCED
from modelblame.retraining.trials import Trial, Trials

# Far from the small numbers that people choose as seeds.
_FRESH_SEED = 1_000_003


def verify(
    trials: Trials, trial: Trial, signature: Signature, holdout: Dataset | None
) -> Verification:
    """Set a trial beside its controls, a randomisation test, and measure it on the holdout."""
    options, before = trials.query.options, trials.before
    random = np.random.default_rng(options.seed)
    controls = [
        trials.run(
            _control(trials, trial.changes, random), f"control {number + 1} of {options.controls}"
        ).loss
        for number in range(options.controls)
    ]
    fresh = _holds_under_fresh_seed(trials, trial) if options.verify == "search" else None
    bugs = bug_outcomes(
        trials.query.objective, signature, trials.query.bugs, before.predictions, trial.predictions
    )
    return Verification(
        loss_before=before.loss,
        loss_after=trial.loss,
        bugs_fixed=sum(bug.fixed for bug in bugs),
        bugs=bugs,
        beats_controls=trial.loss < min(before.loss, *controls) if controls else None,
        control_losses=controls,
        holdout=None if holdout is None else holdout_outcome(holdout, before.model, trial.model),
        reproduced=trials.retrainer.baseline.reproduced,
        refits=trials.refits,
        holds_under_fresh_seed=fresh,
    )


def _control(trials: Trials, changes: Relabelling, random: np.random.Generator) -> Relabelling:
    """The same changes of class, or the same shifts of value, on other rows."""
    targets, old = trials.training.targets, trials.training.targets[changes.rows]
    free = trials.query.eligible(np.ones(len(targets))) > 0
    free[changes.rows] = False
    is_classifier = trials.query.objective.is_classifier
    rows = changes.rows.copy()
    for group in np.unique(old) if is_classifier else [None]:
        wanted = old == group if is_classifier else np.ones(len(old), dtype=bool)
        alike = targets == group if is_classifier else np.ones(len(targets), dtype=bool)
        # On a small table the fix's own rows may have to make up the number.
        pool = np.flatnonzero(alike & free if (alike & free).sum() >= wanted.sum() else alike)
        rows[wanted] = random.choice(pool, wanted.sum(), replace=False)
    if is_classifier:
        return Relabelling(rows, changes.targets)
    shifted = targets[rows] + changes.targets - old
    bounded = trials.query.options.bounded
    return Relabelling(rows, np.clip(shifted, targets.min(), targets.max()) if bounded else shifted)


def _holds_under_fresh_seed(trials: Trials, trial: Trial) -> bool | None:
    """None if another seed trains the same model."""
    if not len(trial.changes):
        return None
    fresh = trials.run(trial.changes, "retraining under a fresh seed", _FRESH_SEED)
    if np.allclose(fresh.predictions.outputs, trial.predictions.outputs, rtol=1e-9, atol=1e-12):
        return None
    return fresh.loss < trials.before.loss and not (fresh.wrong & ~trial.wrong).any()


def verification_warnings(trials: Trials, trial: Trial, verification: Verification) -> list[str]:
    warnings = []
    if not verification.reproduced:
        warnings.append(f"{NOT_REPRODUCED} The fix is measured against that unchanged refit.")
    if corrections := len(trials.query.corrections):
        warnings.append(f"Before and after both include the {corrections:,} reviewed corrections.")
    if trials.query.options.verify == "search" and not trial.solved:
        warnings.append("The search found no changes within the budget that correct every bug.")
    if verification.beats_controls is False and len(trial.changes):
        warnings.append(
            "The fix does not beat its controls: changing nothing, or random rows in the same way, "
            "did at least as well. Its effect may be only the noise of retraining."
        )
    if broken := [c.name for c in verification.checks if c.passed_before and not c.passed_after]:
        warnings.append(f"The fix breaks checks that passed before: {listing(broken)}.")
    if verification.holds_under_fresh_seed is False:
        warnings.append("The fix does not hold when the model is retrained under a fresh seed.")
    return warnings
