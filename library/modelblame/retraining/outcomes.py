"""How the bugs and the holdout moved between two models."""

from itertools import compress

import numpy as np

from modelblame.contract.results import BugOutcome, HoldoutOutcome, RefitOutcome, Retrained
from modelblame.contract.signature import Signature
from modelblame.data.decisions.edits import Edits
from modelblame.data.tables.dataset import Dataset
from modelblame.evaluation.metrics import headline_metrics
from modelblame.model.deployed import Model
from modelblame.model.tasks import Predictions, Task


def bug_outcomes(
    task: Task,
    signature: Signature,
    bugs: Dataset,
    before: Predictions,
    after: Predictions,
) -> list[BugOutcome]:
    """Each bug's prediction and loss under two models."""
    losses = [task.losses(p.outputs, bugs.targets) for p in (before, after)]
    wrong = [task.wrong(p.decided, bugs.targets) for p in (before, after)]
    return [
        BugOutcome(
            name,
            signature.label(before.decided[place]),
            signature.label(after.decided[place]),
            float(losses[0][place]),
            float(losses[1][place]),
            bool(wrong[0][place] and not wrong[1][place]),
        )
        for place, name in enumerate(bugs.ids_of())
    ]


def holdout_outcome(holdout: Dataset, before: Model, after: Model) -> HoldoutOutcome:
    """The holdout's mean loss and metrics under two models, and the rows that changed sides."""
    task, inputs, targets = before.task, holdout.inputs(), holdout.targets
    old, new = (model.predict(inputs, "holdout_data") for model in (before, after))
    was, now = (task.wrong(p.decided, targets) for p in (old, new))
    return HoldoutOutcome(
        rows=len(holdout),
        loss_before=float(task.losses(old.outputs, targets).mean()),
        loss_after=float(task.losses(new.outputs, targets).mean()),
        newly_wrong=int(np.count_nonzero(now & ~was)),
        newly_right=int(np.count_nonzero(was & ~now)),
        metrics_before=headline_metrics(task, old, targets),
        metrics_after=headline_metrics(task, new, targets),
    )


def refit_outcome(
    training: Dataset,
    edits: Edits,
    bugs: list[BugOutcome],
    newly_wrong: int,
    holdout: HoldoutOutcome | None,
    retrained: Retrained,
) -> RefitOutcome:
    """`bugs` are those that either model gets wrong, and `newly_wrong` of them only the refit."""
    return RefitOutcome(
        corrections=len(edits.corrections(training.targets)),
        bugs_fixed=sum(bug.fixed for bug in bugs),
        bugs_newly_wrong=newly_wrong,
        bugs=bugs,
        holdout=holdout,
        removed=len(edits.removed),
        scaled=len({row for own in edits.rewrites for row in own.rows.tolist()}),
        retrained=retrained,
    )


def moved_bugs(
    signature: Signature, bugs: Dataset, before: Model, after: Model
) -> tuple[list[BugOutcome], int]:
    """The bugs that either model gets wrong, and how many of them only the later one does."""
    old, new = (model.predict(bugs.inputs()) for model in (before, after))
    was, now = (before.task.wrong(p.decided, bugs.targets) for p in (old, new))
    outcomes = bug_outcomes(before.task, signature, bugs, old, new)
    return list(compress(outcomes, was | now)), int(np.count_nonzero(now & ~was))
