"""Train on the corrected table, and judge the result beside the registered model."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from modelblame.complaints import Bugs, Complaint
from modelblame.contract.actions import Action, Fill, Recode, Scale, Swap, Weight
from modelblame.contract.progress import Progress, between, silent
from modelblame.contract.results import BugOutcome, Change, Learning, RefitOutcome
from modelblame.data.decisions.edits import Edits, Relabelling
from modelblame.fixing import describe_changes
from modelblame.jobs.registered import RegisteredModel
from modelblame.model.deployed import Model
from modelblame.retraining.learning import learn_from_reviews
from modelblame.retraining.lost_values import refused_rows
from modelblame.retraining.outcomes import bug_outcomes, holdout_outcome
from modelblame.retraining.retrainer import NOT_REPRODUCED


@dataclass(frozen=True)
class Learned:
    """The labels that were learned from the reviews, and why those were chosen."""

    labels: Relabelling
    changes: list[Change]
    learning: Learning


@dataclass(frozen=True)
class Refit:
    fitted: Any
    #: What it was trained with: the decisions, and any learned labels.
    edits: Edits
    learned: Learned | None


def learn(model: RegisteredModel, progress: Progress = silent) -> Learned:
    index, reviews = model.index, model.decisions.reviews
    labels, learning = learn_from_reviews(
        index, model.retrainer, reviews, model.edits, model.holdout, progress
    )
    return Learned(labels, describe_changes(labels, index.training, index.signature), learning)


def refit(model: RegisteredModel, learning: bool, progress: Progress = silent) -> Refit:
    learned = learn(model, between(progress, 0.0, 0.4)) if learning else None
    edits = model.edits if learned is None else model.edits.then(Edits(learned.labels))
    progress(0.4, "training")
    return Refit(model.retrainer.fit_whole(edits.apply(model.index.training)), edits, learned)


def judge(model: RegisteredModel, refitted: Model, complaint: Complaint | None) -> RefitOutcome:
    """The verdict, on the rows that judge a diagnosis. It lists the bugs that either gets wrong.

    Rows with a value that the refit no longer takes, such as a spelling that was recoded, are left
    out of the holdout. Such a bug counts as wrong, and is not listed, since it has no prediction.
    """
    index, edits, judges = model.index, model.edits, model.examiner.judges()
    refitted = replace(refitted, task=index.model.task)
    if judges is not None:
        kept = np.flatnonzero(~refused_rows(refitted, judges.rows, index.training, edits))
        judges = replace(judges, rows=judges.rows.subset(kept), places=judges.places[kept])
    holdout = judges.rows if judges is not None and len(judges.rows) else None
    bugs, newly_wrong, omitted = list[BugOutcome](), 0, 0
    if complaint is not None and (rows := complaint.bugs) is not None:
        refused = refused_rows(refitted, rows, index.training, edits)
        if omitted := int(refused.sum()):
            newly_wrong = int(np.count_nonzero(refused & ~complaint.measure(index.model).unmet))
            complaint = None if refused.all() else Bugs(rows.subset(np.flatnonzero(~refused)))
    if complaint is not None:
        before, after = complaint.measure(index.model), complaint.measure(refitted)
        outcomes = bug_outcomes(index.signature, complaint, before, after)
        bugs = list(compress(outcomes, before.unmet | after.unmet))
        newly_wrong += int(np.count_nonzero(after.unmet & ~before.unmet)) if outcomes else 0
    return RefitOutcome(
        corrections=len(edits.corrections(index.training.targets)),
        bugs_fixed=sum(bug.fixed for bug in bugs),
        bugs_newly_wrong=newly_wrong,
        bugs=bugs,
        bugs_omitted=omitted,
        holdout=None if holdout is None else holdout_outcome(holdout, index.model, refitted),
        removed=len(edits.removed),
        scaled=_rewritten_by(edits, Scale),
        rewritten=_rewritten_by(edits, Swap, Recode, Fill),
        weighted=_rewritten_by(edits, Weight),
        retrained=model.retrainer.retrained,
        holdout_rows_mended=judges.mended if judges else 0,
        holdout_rows_left_out=judges.left_out if judges else 0,
    )


def _rewritten_by(edits: Edits, *kinds: type[Action]) -> int:
    rewrites = (own for own in edits.rewrites if isinstance(own.action, kinds))
    return len({row for own in rewrites for row in own.rows.tolist()})


def caveats(model: RegisteredModel) -> list[str]:
    """What a reader of the verdict should know. It may train, to check that a refit reproduces."""
    warnings = []
    if not model.edits.change(model.index.training):
        warnings.append("No review changes a label, so the table is the same.")
    warnings += model.retrainer.warnings
    if not model.retrainer.baseline.reproduced:
        warnings.append(f"{NOT_REPRODUCED} The corrections are not the only cause of what changed.")
    return warnings
