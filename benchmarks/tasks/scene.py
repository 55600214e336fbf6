"""What is measured for every task: a model that was trained on a mislabelled segment."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

TOP, CONTROLS = 25, 3


@dataclass(frozen=True)
class Scene:
    task: str
    table: str
    model: str
    #: (rows,): the training rows whose labels were spoilt.
    planted: np.ndarray
    #: The positions of the ranked training rows, best first.
    ranked: np.ndarray
    #: The bugs' own loss after retraining with the true labels of the rows at these positions.
    loss_after: Callable[[np.ndarray], float]

    def line(self):
        """A control gives their true labels to as many random rows."""
        top, random = self.ranked[:TOP], np.random.default_rng(0)
        others = [random.choice(len(self.planted), TOP, replace=False) for _ in range(CONTROLS)]
        before, after = self.loss_after(top[:0]), self.loss_after(top)
        control = min(map(self.loss_after, others))
        share = self.planted[top].sum() / TOP
        losses = (f"{loss:.4g}" for loss in (before, after, control))
        met = share >= 0.8 and after < min(before, control)
        return self.task, self.table, self.model, f"{share:.0%}", *losses, "yes" if met else "no"
