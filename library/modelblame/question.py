"""What a method is asked, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from modelblame.arrays import Array, Features, Floats, Ints, Mask
from modelblame.index import Index
from modelblame.model.objective import Predictions
from modelblame.options import FixOptions
from modelblame.training import Examples


@dataclass(frozen=True)
class Question:
    index: Index
    bugs: Examples
    predictions: Predictions
    #: The bugs as each part's final estimator sees them.
    features: list[Features]
    options: FixOptions
    #: By training row, the label that a person settled on. These rows are not ranked again.
    reviews: Mapping[int, float] = field(default_factory=dict)

    @cached_property
    def wrong(self) -> Mask:
        return self.index.model.objective.wrong(self.predictions.decided, self.bugs.targets)

    @property
    def explaining(self) -> bool:
        """True when a classifier already gets every input right, so that nothing needs fixing."""
        return bool(self.index.view.n_classes) and not self.wrong.any()

    @property
    def by_gain(self) -> bool:
        return self.options.rank_by == "gain" or self.explaining

    @cached_property
    def corrections(self) -> tuple[Ints, Array]:
        """The reviewed rows whose label changed, and their new labels."""
        targets = self.index.training.targets
        rows = np.array([r for r, label in self.reviews.items() if label != targets[r]], np.intp)
        return rows, np.array([self.reviews[row] for row in rows], dtype=targets.dtype)

    def eligible(self, scores: Floats) -> Floats:
        """Zero, in place, the scores of rows that were reviewed or that weigh nothing."""
        scores[list(self.reviews)] = 0
        if (weights := self.index.training.weights) is not None:
            scores[weights == 0] = 0
        return scores


@dataclass(frozen=True)
class Proposal:
    """A method's answer. The first five fields have one entry for each listed row, best first."""

    rows: Ints
    scores: Floats
    suggested: Array
    gains: Floats | None
    #: (rows, bugs).
    helps: Mask
    changed: Ints
    new_targets: Array
    #: The bugs' estimated outputs after the changes, if the method can estimate them.
    outputs_after: Floats | None = None
