"""Each metric on the holdout, beside a trivial baseline."""

from dataclasses import replace

import numpy as np

from modelblame.arrays import Array
from modelblame.contract.evaluations import Estimate
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import listing
from modelblame.evaluation.intervals import interval
from modelblame.evaluation.scored import Scored
from modelblame.model.tasks import Predictions, Task

# Fewer rows give a share to worse than ten points either way; ten of a class, to thirty.
_FEW_ROWS, _FEW_OF_A_CLASS = 100, 10


def estimates(
    training: Dataset, scored: Scored, seed: int
) -> tuple[dict[str, Estimate], list[str]]:
    """Also returns warnings."""
    task, targets = scored.model.task, scored.examples.targets
    trivial = replace(
        _trivial(training.targets, task, len(scored)), queries=scored.examples.queries
    )
    found, undefined = {}, []
    for name, metric in scored.metrics.items():
        if (value := metric(targets, scored.predictions)) is None:
            undefined.append(name)
            continue
        # Any choice that ignores the input has a lift of 1, if it chooses at all.
        baseline = 1.0 if name == "lift" else metric(targets, trivial)
        low, high = interval(metric, targets, scored.predictions, seed)
        found[name] = Estimate(value, low, high, baseline)
    warnings = _too_small(scored)
    if undefined:
        warnings.append(f"These labels leave {', '.join(undefined)} undefined.")
    if task.loss_name not in scored.metrics:
        warnings.append(f"The model gives no probabilities, so it has no {task.loss_name}.")
    return found, warnings


def _trivial(targets: Array, task: Task, rows: int) -> Predictions:
    """The best that ignores the input, such as the mean label. No threshold applies to it."""
    outputs = np.tile(task.best_constant(targets), (rows, 1))
    return Predictions(outputs, replace(task, threshold=None).decide(outputs))


def _too_small(scored: Scored) -> list[str]:
    if len(scored) < _FEW_ROWS:
        return [f"A holdout of {len(scored)} rows is too small to conclude anything."]
    if not (classes := scored.signature.classes):
        return []
    counts = np.bincount(scored.examples.targets, minlength=len(classes))
    rare = [label for label, count in zip(classes, counts, strict=True) if count < _FEW_OF_A_CLASS]
    if not rare:
        return []
    return [
        f"With under {_FEW_OF_A_CLASS} rows each, the sample of {listing(rare)} is too small to "
        "conclude anything about."
    ]
