"""When a prediction counts as wrong, and what it costs."""

from dataclasses import dataclass

import numpy as np

from modelblame.arrays import Array, Floats, Ints, Mask

PROBABILITY_FLOOR = 1e-6


@dataclass(frozen=True)
class Predictions:
    """`outputs` is (n, classes) probabilities or (n, 1) values; `decided` is codes or values."""

    outputs: Floats
    decided: Array

    def __getitem__(self, rows: Ints) -> "Predictions":
        return Predictions(self.outputs[rows], self.decided[rows])


@dataclass(frozen=True)
class Objective:
    """Log loss with a decision threshold, or squared error with a tolerance (no classes)."""

    n_classes: int
    positive: int = 1
    threshold: float | None = None
    tolerance: float = 0.0
    #: A share of the label. An error is wrong when it passes both tolerances.
    relative_tolerance: float = 0.0

    @property
    def is_classifier(self) -> bool:
        return self.n_classes > 0

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        """(..., rows): squared error or log loss, from (..., rows, classes or 1) outputs."""
        if not self.n_classes:
            return np.asarray((outputs[..., 0] - targets) ** 2)
        chances = outputs[..., np.arange(len(targets)), targets]
        return np.asarray(0.0 - np.log(np.maximum(chances, PROBABILITY_FLOOR)))

    def decide(self, outputs: Floats) -> Array:
        """(..., rows): the predicted value, or the class under the threshold."""
        if not self.n_classes:
            return outputs[..., 0]
        if self.threshold is None:
            return np.asarray(outputs.argmax(axis=-1))
        reached = outputs[..., self.positive] >= self.threshold
        return np.where(reached, self.positive, 1 - self.positive)

    def wrong(self, decided: Array, targets: Array) -> Mask:
        """(rows,): another class, or an error past the tolerance."""
        if self.n_classes:
            return np.asarray(decided != targets)
        return np.asarray(np.abs(decided - targets) > self.tolerances(targets))

    def tolerances(self, targets: Array) -> Floats:
        """The absolute error that is allowed at each target, in the targets' shape."""
        return np.maximum(self.tolerance, self.relative_tolerance * np.abs(targets))

    def rivals(self, outputs: Floats, targets: Ints) -> Ints:
        """For each row, the likeliest class other than its own."""
        others = np.where(np.arange(self.n_classes) == targets[:, None], -1.0, outputs)
        return np.asarray(others.argmax(axis=1))
