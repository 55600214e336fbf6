"""One class of several, judged by log loss."""

import numpy as np

from modelblame.arrays import Array, Floats, Ints, Mask
from modelblame.model.tasks.task import Task

PROBABILITY_FLOOR = 1e-6


class Classification(Task):
    """Outputs are the classes' probabilities, and targets are class codes."""

    is_classifier = True

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        chances = outputs[..., np.arange(len(targets)), targets]
        return np.asarray(0.0 - np.log(np.maximum(chances, PROBABILITY_FLOOR)))

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        """Under the floor, this is the slope at the floor, so that a sure mistake still pulls."""
        own = np.equal.outer(targets, np.arange(self.n_classes))
        return np.where(own, -1 / np.maximum(outputs, PROBABILITY_FLOOR), 0.0)

    def decide(self, outputs: Floats) -> Array:
        if self.threshold is None:
            return np.asarray(outputs.argmax(axis=-1))
        reached = outputs[..., self.positive] >= self.threshold
        return np.where(reached, self.positive, 1 - self.positive)

    def wrong(self, decided: Array, targets: Array) -> Mask:
        return np.asarray(decided != targets)


def rival_classes(outputs: Floats, targets: Ints) -> Ints:
    """For each row, the likeliest class other than its own."""
    others = np.where(np.arange(outputs.shape[1]) == targets[:, None], -1.0, outputs)
    return np.asarray(others.argmax(axis=1))
