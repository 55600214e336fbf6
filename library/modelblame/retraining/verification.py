"""A fix proven by retraining, beside controls that make the same changes to random rows."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from modelblame.contract.results import Verification
from modelblame.contract.signature import Signature
from modelblame.data.decisions.edits import Relabelling
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import listing
from modelblame.retraining.outcomes import bug_outcomes, holdout_outcome
from modelblame.retraining.retrainer import NOT_REPRODUCED
from modelblame.retraining.trials import Trial, Trials

# Far from the small numbers that people choose as seeds.
_FRESH_SEED = 1_000_003
#: The most often that a fix which only reshuffles the noise of training beats its controls.
FALSE_ALARM_RATE = 0.05


def verify(
    trials: Trials, trial: Trial, signature: Signature, holdout: Dataset | None
) -> Verification:
    """Set a trial beside its controls, a randomisation test, and measure it on the holdout."""
    options, before, tries = trials.query.options, trials.before, max(trials.refits, 1)
    random = np.random.default_rng(options.seed)
    controls = [
        trials.run(
            _control(trials, trial.changes, random), f"control {number + 1} of {options.controls}"
        ).loss
        for number in range(options.controls)
    ]
    fresh = _holds_under_fresh_seed(trials, trial) if options.verify == "search" else None
    bugs = bug_outcomes(signature, trials.query.complaint, before, trial)
    return Verification(
        loss_before=before.loss,
        loss_after=trial.loss,
        bugs_fixed=sum(bug.fixed for bug in bugs),
        bugs_right=int(np.count_nonzero(~trial.unmet)) if bugs else None,
        bugs=bugs,
        beats_controls=_beats_controls(trials, trial, controls, tries) if controls else None,
        false_alarm_rate=FALSE_ALARM_RATE if controls else None,
        control_losses=controls,
        holdout=None if holdout is None else holdout_outcome(holdout, before.model, trial.model),
        reproduced=trials.retrainer.baseline.reproduced,
        refits=trials.refits,
        holds_under_fresh_seed=fresh,
        retrained=trials.retrainer.retrained,
        gap=trials.query.whole.gap(before.predictions.outputs, trial.predictions.outputs),
    )


def _beats_controls(trials: Trials, trial: Trial, controls: list[float], tries: int) -> bool:
    """Changing nothing is one more control, except for a mean, which random changes move too."""
    if trials.query.whole.bugs is not None or len(controls) < 2:
        return beats(trial.loss, [trials.before.loss, *controls], tries)
    distances = np.sqrt(controls).tolist()
    return trial.loss < trials.before.loss and beats(np.sqrt(trial.loss), distances, tries)


def beats(loss: float, others: Sequence[float], tries: int) -> bool:
    """Whether the best of `tries` losses is lower than luck explains, given two or more others.

    It must be under all of them, and under their one-sided prediction interval by Student's t. A
    Bonferroni correction allows for every try having had its own luck.
    """
    spread = np.std(others, ddof=1) * np.sqrt(1 + 1 / len(others))
    bound = np.mean(others) - stats.t.isf(FALSE_ALARM_RATE / tries, len(others) - 1) * spread
    return bool(loss < min(bound, *others))


def _control(trials: Trials, changes: Relabelling, random: np.random.Generator) -> Relabelling:
    """The same changes of class, or the same shifts of value, on other rows."""
    targets, old = trials.targets, trials.targets[changes.rows]
    free = trials.query.eligible(np.ones(len(targets))) > 0
    free[changes.rows] = False
    suspected = True if trials.query.suspicion is None else trials.query.suspicion > 0
    task, rows = trials.query.task, changes.rows.copy()
    discrete = task.is_classifier or task.ranks
    # A class's changes go to rows of the same class, and a grade's likewise. Values form one group.
    groups = targets if discrete else np.zeros(len(targets))
    for group in np.unique(groups[changes.rows]):
        wanted, alike = groups[changes.rows] == group, (groups == group) & suspected
        # On a small table the fix's own rows may have to make up the number.
        pool = np.flatnonzero(alike & free if (alike & free).sum() >= wanted.sum() else alike)
        rows[wanted] = random.choice(pool, wanted.sum(), replace=False)
    if discrete:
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
    unchanged = trials.run(trial.changes[:0], "retraining under a fresh seed", _FRESH_SEED)
    return fresh.loss < unchanged.loss and not (fresh.unmet & ~trial.unmet).any()


def verification_warnings(trials: Trials, trial: Trial, verification: Verification) -> list[str]:
    warnings = list(trials.retrainer.warnings)
    if not verification.reproduced:
        warnings.append(f"{NOT_REPRODUCED} The fix is measured against that unchanged refit.")
    if corrections := len(trials.query.corrections):
        warnings.append(f"Before and after both include the {corrections:,} reviewed corrections.")
    if not trials.query.edits.only_relabels:
        warnings.append("Before and after both include the removals and the changes of scale.")
    if trials.failures:
        warnings.append(
            f"{len(trials.failures)} of the search's refits failed. {trials.failures[0]}"
        )
    if trials.query.options.verify == "search" and not trial.met:
        aim = "correct every bug" if verification.gap is None else "close nine tenths of the gap"
        warnings.append(f"The search found no changes within the budget that {aim}.")
    if verification.beats_controls is False and len(trial.changes):
        warnings.append(
            "The fix does not beat its controls: changing nothing, or random rows in the same way, "
            "did about as well. Its effect may be only the noise of retraining."
        )
    if broken := [c.name for c in verification.checks if c.passed_before and not c.passed_after]:
        warnings.append(f"The fix breaks checks that passed before: {listing(broken)}.")
    if verification.holds_under_fresh_seed is False:
        warnings.append("The fix does not hold when the model is retrained under a fresh seed.")
    return warnings
