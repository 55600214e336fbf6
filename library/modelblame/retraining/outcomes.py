"""How the bugs and the holdout moved between two models."""

import numpy as np

from modelblame.arrays import Floats
from modelblame.complaints import Bugs, Complaint, Measurement
from modelblame.contract.results import BugOutcome, HoldoutOutcome
from modelblame.contract.signature import Signature
from modelblame.data.tables.dataset import Dataset
from modelblame.evaluation.metrics import headline_metrics, metrics_for
from modelblame.model.deployed import Model
from modelblame.model.tasks.regression import Regression
from modelblame.model.tasks.squared_error import SquaredError

_MOST_REPEATS = 200


def bug_outcomes(
    signature: Signature, complaint: Complaint, before: Measurement, after: Measurement
) -> list[BugOutcome]:
    """Each bug's prediction and loss under two models."""
    return [
        BugOutcome(
            name,
            signature.label(before.predictions.decided[place]),
            signature.label(after.predictions.decided[place]),
            float(before.losses[place]),
            float(after.losses[place]),
            bool(before.unmet[place] and not after.unmet[place]),
        )
        for place, name in enumerate([] if complaint.bugs is None else complaint.bugs.ids_of())
    ]


def on_holdout(model: Model, holdout: Dataset) -> Measurement:
    """Each row's prediction and loss, and as `unmet` whether it is wrong."""
    return Bugs(holdout).measure(model, "holdout_data")


def holdout_outcome(holdout: Dataset, before: Model, after: Model) -> HoldoutOutcome:
    """The holdout's mean loss and metrics under two models, and the rows that changed sides.

    A row with a weight counts as that many rows, to the nearest whole number.
    """
    distinct = len(holdout)
    if holdout.weights is not None:
        times = np.rint(holdout.weights / holdout.weights.min()).clip(max=_MOST_REPEATS)
        holdout = holdout.subset(np.repeat(np.arange(len(holdout)), times.astype(int)))
    old, new = on_holdout(before, holdout), on_holdout(after, holdout)
    by_loss = isinstance(before.task, Regression) and not isinstance(before.task, SquaredError)
    z = _z(old.losses - new.losses, distinct) if by_loss else None
    if (each := metrics_for(before.task)[before.task.metrics[0]].by_query) is not None:
        rises = each(holdout.targets, new.predictions) - each(holdout.targets, old.predictions)
        z = _z(rises, len(rises)) if len(rises) else 0.0
    return HoldoutOutcome(
        rows=len(holdout),
        loss_before=float(old.losses.mean()),
        loss_after=float(new.losses.mean()),
        newly_wrong=int(np.count_nonzero(new.unmet & ~old.unmet)),
        newly_right=int(np.count_nonzero(old.unmet & ~new.unmet)),
        metrics_before=headline_metrics(before.task, old.predictions, holdout.targets),
        metrics_after=headline_metrics(before.task, new.predictions, holdout.targets),
        loss_z=z,
    )


def _z(drops: Floats, distinct: int) -> float:
    """The mean of (rows,) drops in standard errors, if only `distinct` rows are not repeats."""
    spread = max(drops.std(), 1e-6 * abs(drops.mean()), 1e-300)
    return float(drops.mean() * np.sqrt(distinct - 1) / spread)
