"""What a model predicts: its loss, and when a prediction counts as wrong."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from modelblame.arrays import Array, Floats, Ints, Mask


@dataclass(frozen=True)
class Predictions:
    """`outputs` is (n, classes) probabilities or (n, 1) values; `decided` is codes or values."""

    outputs: Floats
    decided: Array

    def __getitem__(self, rows: Ints) -> "Predictions":
        return Predictions(self.outputs[rows], self.decided[rows])


@dataclass(frozen=True)
class Task(ABC):
    """One kind of prediction. The fields say how the deployed model's answers are judged.

    Outputs are (..., rows, width): what the model gives for each row. Targets are (rows,): the
    labels as class codes or as values.
    """

    #: Whether labels are classes. Algorithms that differ for classes and values choose by this.
    is_classifier: ClassVar[bool]

    n_classes: int = 0
    #: With two classes, `positive` is predicted when its probability reaches `threshold`.
    positive: int = 1
    threshold: float | None = None
    tolerance: float = 0.0
    #: A share of the label. An error is wrong when it passes both tolerances.
    relative_tolerance: float = 0.0

    @abstractmethod
    def losses(self, outputs: Floats, targets: Array) -> Floats:
        """(..., rows): the loss that the model is trained to lower."""

    @abstractmethod
    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        """(..., rows, width): the derivative of each row's loss in each of its outputs."""

    @abstractmethod
    def decide(self, outputs: Floats) -> Array:
        """(..., rows): the predicted label, in the form of a target."""

    @abstractmethod
    def wrong(self, decided: Array, targets: Array) -> Mask:
        """(..., rows): whether each decision counts as a mistake."""

    def tolerances(self, targets: Array) -> Floats:
        """The absolute error that is allowed at each target, in the targets' shape."""
        return np.maximum(self.tolerance, self.relative_tolerance * np.abs(targets))
