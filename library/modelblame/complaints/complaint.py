"""What every kind of complaint gives: a loss, its cotangents, and whether it is met."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from modelblame.arrays import Array, Floats, Mask
from modelblame.contract.complaints import Gap
from modelblame.data.tables.dataset import Dataset
from modelblame.model.deployed import Model
from modelblame.model.links import Link
from modelblame.model.tasks import Predictions, Task


@dataclass(frozen=True)
class Measurement:
    """How one model does on a complaint, for each of the complaint's rows."""

    predictions: Predictions
    losses: Floats
    unmet: Mask

    @property
    def loss(self) -> float:
        return float(self.losses.sum())

    @property
    def met(self) -> bool:
        return not self.unmet.any()


@dataclass(frozen=True)
class Complaint(ABC):
    """Something that the model should do on some rows.

    Every answer has one entry for each row. Where rows are judged together, as for a mean or a
    ranker's query, they share the group's loss, and are all unmet until the group is met.
    """

    rows: Dataset

    @property
    def bugs(self) -> Dataset | None:
        """The rows, if each has a trusted label. Only these are evidence about training labels."""
        return None

    @abstractmethod
    def losses(self, task: Task, outputs: Floats) -> Floats:
        """(..., rows): shares of the loss, from (..., rows, classes or 1) outputs."""

    @abstractmethod
    def cotangents(self, task: Task, link: Link, margins: Floats, outputs: Floats) -> Floats:
        """(rows, K): the summed loss's derivative by the margins, which `link` makes outputs of.

        For a model of values, the link is the identity: the ranking applies the model's own.
        `outputs` are the whole model's, which a calibration may have changed after the link.
        """

    @abstractmethod
    def unmet(self, task: Task, predictions: Predictions) -> Mask:
        """(rows,): those whose predictions still give cause for the complaint."""

    @abstractmethod
    def wanted(self, task: Task, predictions: Predictions) -> Array:
        """(rows,): the class or value that each prediction should move toward."""

    def pooled(self, values: Floats) -> Floats:
        """(groups, ...): the means of (rows, ...) values over the rows that are judged together."""
        return values

    def unpooled(self, values: Floats) -> Floats:
        """(rows,): the transpose of `pooled`, for (groups,) values."""
        return values

    def gap(self, before: Floats, after: Floats) -> Gap | None:
        """For a complaint about one number: how that moved between two models' outputs."""
        return None

    def for_ranking(self, model: Model) -> "Complaint":
        """The same complaint on few enough rows to rank for, with the same loss under `model`."""
        return self

    def measure(self, model: Model, field: str = "bugs") -> Measurement:
        """Run a model on the rows. Its failure is an `InputError` on `field`."""
        task, found = model.task, model.predict(self.rows.inputs(), field)
        found = replace(found, queries=self.rows.queries)
        return Measurement(found, self.losses(task, found.outputs), self.unmet(task, found))
