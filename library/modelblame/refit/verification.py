"""A fix proven by retraining, beside controls that make the same changes to random rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from modelblame.errors import InputError, listing
from modelblame.fixing import propose, report
from modelblame.index import Progress, silent
from modelblame.model.deployed import Model
from modelblame.question import Changes, Question
from modelblame.refit.outcomes import bug_outcomes, holdout_outcome
from modelblame.refit.retrainer import NOT_REPRODUCED, CannotRetrain, Retrainer
from modelblame.refit.search import Search
from modelblame.refit.trials import Laboratory, Trial
from modelblame.results import CheckOutcome, FixResult, Verification
from modelblame.training import Examples

# Far from the small numbers that people choose as seeds.
_FRESH_SEED = 1_000_003


def verified_fix(
    question: Question,
    retrainer: Retrainer,
    holdout: Examples | None,
    warnings: Sequence[str] = (),
    progress: Progress = silent,
    publish: Callable[[FixResult], None] = lambda result: None,
    suite: Callable[[Model, Model], list[CheckOutcome]] = lambda before, after: [],
) -> FixResult:
    """`publish` gets the ranking before the first refit starts."""
    options = question.options
    method, proposal = propose(question)
    publish(result := report(question, method, proposal, warnings))
    searching = options.verify == "search"
    planned = options.controls + (options.max_refits + 1 if searching else 1)
    try:
        lab = Laboratory(question, retrainer, planned, progress)
        if searching:
            trial = Search(lab).run(proposal.changes)
            publish(
                result := report(
                    question, method, replace(proposal, changes=trial.changes), warnings
                )
            )
        else:
            trial = lab.run(proposal.changes, "retraining with the fix")
        verification = _verify(lab, trial, holdout)
    except CannotRetrain as reason:
        return replace(result, warnings=[*result.warnings, f"The fix is not verified. {reason}"])
    said = list(result.warnings)
    try:
        verification = replace(verification, checks=suite(lab.before.model, trial.model))
    except InputError as reason:
        said.append(f"The model's suite was not run. {reason}")
    said += _warnings(lab, trial, verification)
    return replace(result, verification=verification, warnings=said)


def _verify(lab: Laboratory, trial: Trial, holdout: Examples | None) -> Verification:
    options, before = lab.question.options, lab.before
    random = np.random.default_rng(options.seed)
    controls = [
        lab.run(
            _control(lab, trial.changes, random), f"control {number + 1} of {options.controls}"
        ).loss
        for number in range(options.controls)
    ]
    fresh = _holds_under_fresh_seed(lab, trial) if options.verify == "search" else None
    bugs = bug_outcomes(
        lab.question.index, lab.question.bugs, before.predictions, trial.predictions
    )
    return Verification(
        loss_before=before.loss,
        loss_after=trial.loss,
        bugs_fixed=sum(bug.fixed for bug in bugs),
        bugs=bugs,
        beats_controls=trial.loss < min(before.loss, *controls) if controls else None,
        control_losses=controls,
        holdout=None if holdout is None else holdout_outcome(holdout, before.model, trial.model),
        reproduced=lab.retrainer.baseline.reproduced,
        refits=lab.refits,
        holds_under_fresh_seed=fresh,
    )


def _control(lab: Laboratory, changes: Changes, random: np.random.Generator) -> Changes:
    """The same changes of class, or the same shifts of value, on other rows."""
    targets, old = lab.targets, lab.targets[changes.rows]
    free = lab.question.eligible(np.ones(len(targets))) > 0
    free[changes.rows] = False
    classes = lab.question.index.view.n_classes
    rows = changes.rows.copy()
    for group in np.unique(old) if classes else [None]:
        wanted = old == group if classes else np.ones(len(old), dtype=bool)
        alike = targets == group if classes else np.ones(len(targets), dtype=bool)
        # On a small table the fix's own rows may have to make up the number.
        pool = np.flatnonzero(alike & free if (alike & free).sum() >= wanted.sum() else alike)
        rows[wanted] = random.choice(pool, wanted.sum(), replace=False)
    if classes:
        return Changes(rows, changes.targets)
    shifted = targets[rows] + changes.targets - old
    bounded = lab.question.options.bounded
    return Changes(rows, np.clip(shifted, targets.min(), targets.max()) if bounded else shifted)


def _holds_under_fresh_seed(lab: Laboratory, trial: Trial) -> bool | None:
    if not len(trial.changes):
        return None
    fresh = lab.run(trial.changes, "retraining under a fresh seed", _FRESH_SEED)
    if np.allclose(fresh.predictions.outputs, trial.predictions.outputs, rtol=1e-9, atol=1e-12):
        return None
    return fresh.loss < lab.before.loss and not (fresh.wrong & ~trial.wrong).any()


def _warnings(lab: Laboratory, trial: Trial, verification: Verification) -> list[str]:
    warnings = []
    if not verification.reproduced:
        warnings.append(f"{NOT_REPRODUCED} The fix is measured against that unchanged refit.")
    if corrections := len(lab.question.corrections):
        warnings.append(f"Before and after both include the {corrections:,} reviewed corrections.")
    if lab.question.options.verify == "search" and not trial.solved:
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
