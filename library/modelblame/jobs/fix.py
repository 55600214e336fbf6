"""A fix from start to end: rank, and verify by retraining if that was asked for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from modelblame import fixing
from modelblame.contract.checks import EvaluationOptions
from modelblame.contract.options import FixOptions
from modelblame.contract.progress import Progress, silent
from modelblame.contract.results import FixResult
from modelblame.errors import InputError
from modelblame.evaluation.evaluate import before_and_after
from modelblame.jobs.holdout import scored_holdout
from modelblame.jobs.registered import RegisteredModel
from modelblame.ranking.query import Query
from modelblame.retraining.retrainer import CannotRetrain
from modelblame.retraining.search import Search
from modelblame.retraining.trials import Trials
from modelblame.retraining.verification import verification_warnings, verify
from modelblame.since.blame import among_changes, in_terms_of_change, without_bugs
from modelblame.since.question import Question


def fix(
    model: RegisteredModel,
    question: Question,
    options: FixOptions,
    progress: Progress = silent,
    publish: Callable[[FixResult], None] = lambda result: None,
    suite: Callable[[], EvaluationOptions | None] = lambda: None,
) -> FixResult:
    """`publish` gets the ranking before the first refit starts.

    `suite` gives the checks, if any, that a verification runs before and after the fix.
    """
    versions, warnings = question.since, list(question.warnings)
    model, verifying = model.judged_as_in(versions), options.verify != "none"
    index, holdout = model.index, model.holdout if verifying else None
    if question.complaint is None:
        if versions is None:
            raise InputError("A fix needs bugs, or an earlier version to find them by.", "bugs")
        return without_bugs(versions, options, warnings)
    query = Query.of(index, question.complaint, options, model.edits)
    if versions is not None:
        query, lost = among_changes(versions, query, warnings)
        if verifying and not versions.difference.changed.any():
            warnings.append("No row of this version has changed, so there is no fix to verify.")
            verifying = False
    if verifying and holdout is not None and len(question.held):
        rest = np.delete(np.arange(len(holdout)), question.held)
        holdout = holdout.subset(rest) if len(rest) else None
        warnings.append(
            f"The fix was chosen for {len(question.held):,} holdout rows, so the verification's "
            "holdout leaves them out. A suite's checks still count them."
        )

    def told(result: FixResult) -> FixResult:
        used = None if question.traffic is None else question.traffic.used
        result = replace(result, traffic=used, complaint=question.mean)
        if versions is None:
            return result
        return in_terms_of_change(result, versions, query, question.new, lost)

    method, proposal = fixing.propose(index, query)
    report = partial(fixing.report, index, query, method, warnings=warnings)
    result = report(proposal)
    if not verifying:
        return told(result)
    publish(told(result))
    searching = options.verify == "search"
    planned = options.controls + (options.max_refits + 2 if searching else 1)
    try:
        trials = Trials(query, model.retrainer, planned, progress)
        if searching:
            trial = Search(trials, index).run(proposal.changes)
            publish(told(result := report(replace(proposal, changes=trial.changes))))
        else:
            trial = trials.run(proposal.changes, "retraining with the fix")
        verification = verify(trials, trial, index.signature, holdout)
    except CannotRetrain as reason:
        said = [*result.warnings, f"The fix is not verified. {reason}"]
        return told(replace(result, warnings=said))
    said = list(result.warnings)
    try:
        if (checks := suite()) is not None:
            ran = before_and_after(scored_holdout(model), checks, trials.before.model, trial.model)
            verification = replace(verification, checks=ran)
    except InputError as reason:
        said.append(f"The model's suite was not run. {reason}")
    said += verification_warnings(trials, trial, verification)
    return told(replace(result, verification=verification, warnings=said))
