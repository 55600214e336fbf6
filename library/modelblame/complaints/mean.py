"""The complaint that the mean prediction of some rows should be about some number."""

from dataclasses import dataclass, replace

import numpy as np

from modelblame.arrays import Array, Floats, Mask, spaced
from modelblame.complaints.complaint import Complaint
from modelblame.contract.complaints import Gap
from modelblame.model.deployed import Model
from modelblame.model.links import PROBABILITY_FLOOR, ClassLink, Link, widen
from modelblame.model.tasks import Predictions, Task
from modelblame.model.tasks.classification import rival_classes

# A ranking's cost grows with the rows, and this many show which way their mean can be moved.
_MOST_RANKED_FOR = 500


@dataclass(frozen=True)
class Mean(Complaint):
    """The loss is the squared distance of the mean from `expected`.

    Every row's target is the output that is meant: a class's code, or 0 for a value.
    """

    expected: float
    #: It is met when the mean is no further than this from `expected`.
    tolerance: float
    #: (n,): the training rows that are of the same segment. None if it names no such columns.
    segment: Mask | None = None
    #: If the rows are a sample: the mean of all rows, less theirs.
    offset: float = 0.0

    @property
    def output(self) -> int:
        return int(self.rows.targets[0])

    def mean(self, outputs: Floats) -> Floats:
        """(...): from (..., rows, classes or 1) outputs. A class that a model lacks has 0."""
        own = outputs[..., self.output].mean(axis=-1) * (self.output >= 0)
        return np.asarray(own + self.offset)

    def losses(self, task: Task, outputs: Floats) -> Floats:
        shares = (self.mean(outputs) - self.expected) ** 2 / len(self.rows)
        return np.broadcast_to(shares[..., None], outputs.shape[:-1])

    def cotangents(self, task: Task, link: Link, margins: Floats, outputs: Floats) -> Floats:
        slope = 2 * (self.mean(outputs) - self.expected) / len(self.rows)
        if not isinstance(link, ClassLink):
            return np.full(margins.shape, slope)
        # A link gives the derivative of -log p, and that of p is -p times it.
        chances = np.maximum(widen(link.mean(margins))[:, [self.output]], PROBABILITY_FLOOR)
        return -slope * chances * link.loss_gradient(margins, task.encode(self.rows.targets))

    def unmet(self, task: Task, predictions: Predictions) -> Mask:
        distance = abs(self.mean(predictions.outputs) - self.expected)
        return np.full(len(self.rows), distance > self.tolerance)

    def wanted(self, task: Task, predictions: Predictions) -> Array:
        outputs, targets = predictions.outputs, self.rows.targets
        rise = self.expected - self.mean(outputs)
        if not task.is_classifier:
            return np.asarray(outputs[:, 0] + rise)
        return targets if rise >= 0 else rival_classes(outputs, targets)

    def pooled(self, values: Floats) -> Floats:
        return np.asarray(values.mean(axis=0, keepdims=True))

    def unpooled(self, values: Floats) -> Floats:
        return np.repeat(values / len(self.rows), len(self.rows))

    def gap(self, before: Floats, after: Floats) -> Gap:
        old, new = float(self.mean(before)), float(self.mean(after))
        was, now = abs(old - self.expected), abs(new - self.expected)
        is_none = np.isclose(old, self.expected, rtol=1e-9, atol=0)
        return Gap(old, new, self.expected, None if is_none else 1 - now / was)

    def for_ranking(self, model: Model) -> "Mean":
        if len(self.rows) <= _MOST_RANKED_FOR:
            return self
        outputs = self.measure(model).predictions.outputs
        rows = spaced(len(self.rows), _MOST_RANKED_FOR)
        offset = self.offset + float(self.mean(outputs) - self.mean(outputs[rows]))
        return replace(self, rows=self.rows.subset(rows), offset=offset)
