"""What a model predicts: its loss, and when a prediction counts as wrong."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from modelblame.arrays import Array, Estimator, Features, Floats, Ints, Mask
from modelblame.contract.signature import TaskName
from modelblame.model.links import Link

SEVERAL_OUTPUTS = (
    "The model predicts several targets for a row. Give a column of labels for each: a frame as y, "
    "or label_columns in the service."
)


@dataclass(frozen=True)
class Predictions:
    """`outputs` is (n, classes) probabilities or (n, 1) values; `decided` is codes or values."""

    outputs: Floats
    decided: Array
    #: For a ranker's labelled rows, each row's query.
    queries: Ints | None = None

    def __getitem__(self, rows: Ints) -> "Predictions":
        queries = None if self.queries is None else self.queries[rows]
        return Predictions(self.outputs[rows], self.decided[rows], queries)


@dataclass(frozen=True)
class Task(ABC):
    """One kind of prediction. The fields say how the deployed model's answers are judged.

    Outputs are (..., rows, width): what the model gives for each row. Targets are (rows,): the
    labels as class codes or as values.
    """

    #: What the API calls it.
    name: ClassVar[TaskName]
    #: Whether labels are classes. Algorithms that differ for classes and values choose by this.
    is_classifier: ClassVar[bool]
    #: Whether the outputs estimate the encoded label's mean, as a quantile, say, does not.
    predicts_mean: ClassVar[bool]
    #: Whether rows are judged query by query, by the order of their outputs.
    ranks: ClassVar[bool] = False
    #: The fields of `Deployment` that say how its answers are judged.
    settings: ClassVar[tuple[str, ...]] = ()
    #: The name of the mean of `losses`, as a metric.
    loss_name: ClassVar[str]
    #: `loss_name` and names from `evaluation.metrics`. The first is the default for a check.
    metrics: ClassVar[tuple[str, ...]]
    #: The link of a plain linear model, and that of a mean of encoded labels, as in a forest.
    linear_link: ClassVar[Link]
    mean_link: ClassVar[Link]

    n_classes: int = 0
    #: With two classes, `positive` is predicted when its probability reaches `threshold`.
    positive: int = 1
    threshold: float | None = None
    tolerance: float = 0.0
    #: A share of the label. An error is wrong when it passes both tolerances.
    relative_tolerance: float = 0.0
    #: A wrong row's own loss passes this too.
    loss_tolerance: float = 0.0
    #: The number in a loss that has one, such as the 0.9 of a quantile.
    loss_parameter: float = 0.0

    @classmethod
    @abstractmethod
    def of(cls, fitted: Estimator) -> Self | None:
        """This task as a fitted model has it, or None if the model has another."""

    def within(self, queries: Ints | None) -> Self:
        """The task for rows of these (rows,) queries. A ranker's judges no rows without them."""
        return self

    def at(self, rows: Ints) -> Self:
        """The task for some of the rows that `within` was told of."""
        return self

    @property
    def width(self) -> int:
        """The number of outputs for a row."""
        return 1

    @abstractmethod
    def predict(self, fitted: Estimator, inputs: Features, thresholded: bool) -> Predictions:
        """The model's own answers. If `thresholded`, `decide` overrides its decisions."""

    def encode(self, targets: Array) -> Floats:
        """(rows, K): labels as the numbers that are fitted, which is one margin for each."""
        return np.asarray(targets, dtype=np.float64)[:, None]

    def decode(self, means: Floats) -> Floats:
        """(..., width) outputs from (..., K) expected encodings."""
        return means

    @abstractmethod
    def best_constant(self, targets: Array) -> Floats:
        """(width,): the outputs with the lowest loss on these labels, if the input is ignored."""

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
