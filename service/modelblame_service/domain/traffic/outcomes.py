"""What a model said of some rows and what was true, as numbers. No model is loaded for this."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from modelblame.arrays import Floats, Mask
from modelblame.contract.resources import ModelResult
from modelblame.contract.signature import LARGEST_NUMBER, is_number
from modelblame.contract.spelling import find_value
from modelblame.model.tasks import TASKS, Task
from modelblame.model.tasks.losses import parse_loss
from modelblame_service.domain.traffic.columns import values_of


def task_of(model: ModelResult) -> Task:
    classes = model.classes or []
    kind = TASKS[model.task]() if model.loss is None else parse_loss(model.loss)
    return replace(
        kind,
        n_classes=len(classes),
        positive=1 if model.positive_label is None else classes.index(model.positive_label),
        threshold=model.threshold,
        tolerance=model.tolerance or 0.0,
        relative_tolerance=model.relative_tolerance or 0.0,
        loss_tolerance=model.loss_tolerance or 0.0,
    )


def targets(labels: Any, model: ModelResult) -> Floats:
    """A stored column's class codes or values. NaN for a gap, and for what is neither."""
    if model.classes is None and labels.type in (pa.int64(), pa.float32(), pa.float64()):
        values = np.asarray(labels.to_numpy(zero_copy_only=False), np.float64)
        return np.where(np.abs(values) <= LARGEST_NUMBER, values, np.nan)
    codes, distinct = pd.factorize(labels.to_pandas())
    spelt = values_of(pa.array(distinct, labels.type))
    if model.classes is None:
        known = [own if is_number(own) else None for own in spelt]
    else:
        known = [find_value(own, model.classes) for own in spelt]
    return np.asarray(np.array([*known, None], np.float64)[codes])


@dataclass(frozen=True)
class Outcomes:
    """Each array has NaN for the rows that came without it."""

    task: Task
    labels: Floats
    #: Where only a probability was sent, the class that follows from it.
    predictions: Floats
    #: Of the positive class. All NaN unless there are two classes.
    probabilities: Floats

    @classmethod
    def of(cls, rows: Any, model: ModelResult) -> Self:
        task, said = task_of(model), targets(rows["prediction"], model)
        chances = np.full(len(rows), np.nan)
        if task.n_classes == 2:
            chances = rows["probability"].to_numpy()
            decided = task.decide(_outputs(chances, task))
            said = np.where(np.isnan(said) & ~np.isnan(chances), decided, said)
        return cls(task, targets(rows["label"], model), said, chances)

    @property
    def judged(self) -> Mask:
        return np.asarray(~np.isnan(self.labels + self.predictions))

    @property
    def wrong(self) -> Mask:
        return self.judged & self.task.wrong(self.predictions, self.labels)

    @property
    def means(self) -> Floats:
        """What each row adds to the mean prediction."""
        if not self.task.is_classifier:
            return self.predictions
        if self.task.n_classes > 2:
            return self.probabilities
        is_positive = self.predictions if self.task.positive else 1 - self.predictions
        return np.where(np.isnan(self.probabilities), is_positive, self.probabilities)

    @property
    def losses(self) -> Floats:
        if not self.task.is_classifier:
            return self.task.losses(self.predictions[:, None], self.labels)
        losses = np.full(len(self.labels), np.nan)
        known = ~np.isnan(self.labels + self.probabilities)
        outputs = _outputs(self.probabilities[known], self.task)
        losses[known] = self.task.losses(outputs, self.labels[known].astype(int))
        return losses


def _outputs(chances: Floats, task: Task) -> Floats:
    return np.column_stack([1 - chances, chances] if task.positive else [chances, 1 - chances])
