"""What a method is asked, and what it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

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
    def corrections(self) -> "Changes":
        """The reviewed rows whose label changed, and their new labels."""
        targets = self.index.training.targets
        rows = np.array([r for r, label in self.reviews.items() if label != targets[r]], np.intp)
        return Changes(rows, np.array([self.reviews[row] for row in rows], dtype=targets.dtype))

    @property
    def candidates(self) -> int:
        """How many of the best rows a fix may choose from."""
        return max(self.options.ranked, self.options.budget * self.by_gain)

    def eligible(self, scores: Floats) -> Floats:
        """Zero, in place, the scores of rows that were reviewed or that weigh nothing."""
        scores[list(self.reviews)] = 0
        if (weights := self.index.training.weights) is not None:
            scores[weights == 0] = 0
        return scores


@dataclass(frozen=True)
class Changes:
    """Training rows and their new labels, the most important first."""

    rows: Ints
    targets: Array

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Any) -> "Changes":
        return Changes(self.rows[which], self.targets[which])

    def __add__(self, other: "Changes") -> "Changes":
        return Changes(np.append(self.rows, other.rows), np.append(self.targets, other.targets))

    def applied_to(self, targets: Array) -> Array:
        changed = targets.copy()
        changed[self.rows] = self.targets
        return changed


@dataclass(frozen=True)
class Assessment:
    """For each of some rows: its suggested label, that label's gain, and the bugs that it helps."""

    suggested: Array
    gains: Floats | None
    helps: Mask


@dataclass(frozen=True)
class Proposal:
    """A method's answer. The two functions also serve changes that a search found elsewhere."""

    #: For every training row. Only a positive score can help.
    scores: Floats
    changes: Changes
    assess: Callable[[Ints], Assessment]
    #: The bugs' estimated outputs after some changes; None for a heuristic.
    foresee: Callable[[Changes], Floats] | None = None
