"""What a method is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from modelblame.adapters.inspection import submodels_of
from modelblame.arrays import Array, Features, Floats, Ints, Mask, Matrix
from modelblame.complaints import Complaint
from modelblame.contract.options import FixOptions
from modelblame.data.decisions.edits import Edits, Relabelling
from modelblame.data.tables.dataset import Dataset
from modelblame.doubt.beliefs import Beliefs
from modelblame.doubt.neighbours import NeighbourIndex
from modelblame.index.parts import Index
from modelblame.model.deployed import Model
from modelblame.model.links import Link
from modelblame.model.tasks import Predictions, Task


@dataclass(frozen=True)
class Query:
    """A complaint, the training rows that may be blamed for it, and the caller's options."""

    model: Model
    training: Dataset
    beliefs: Beliefs
    #: Estimates are made on this, which for a mean has only a sample of the rows.
    complaint: Complaint
    predictions: Predictions
    #: The complaint's rows as each submodel's final estimator sees them.
    features: list[Features]
    options: FixOptions
    #: What people have decided. Those rows are not ranked again.
    edits: Edits
    #: The complaint with all of its rows, which a refit is judged on.
    whole: Complaint
    #: (n,): how far each row is suspected before the bugs are seen. One at 0 is never blamed.
    suspicion: Floats | None = None
    #: Finds the training rows near the bugs. None if it does not know their features.
    neighbours: NeighbourIndex | None = None

    @classmethod
    def of(
        cls, index: Index, complaint: Complaint, options: FixOptions, edits: Edits | None = None
    ) -> "Query":
        """Run the model on the complaint's rows. Raises `InputError` if it cannot take them."""
        model, sample = index.model, complaint.for_ranking(index.model)
        submodels = submodels_of(model.fitted)
        predictions, features = model.predict_with_features(sample.rows.inputs(), submodels)
        training, beliefs, edits = index.training, index.beliefs, edits or Edits()
        asked = sample, predictions, features, options, edits, complaint
        return cls(model, training, beliefs, *asked, neighbours=index.neighbours)

    @property
    def task(self) -> Task:
        return self.model.task

    @cached_property
    def unmet(self) -> Mask:
        """(rows,): the complaint's rows that the model does not satisfy."""
        return self.complaint.unmet(self.task, self.predictions)

    @cached_property
    def wanted(self) -> Array:
        """(rows,): the class or value that each of the complaint's rows should move toward."""
        return self.complaint.wanted(self.task, self.predictions)

    @cached_property
    def points(self) -> Matrix:
        """(rows, columns): the complaint's rows as `neighbours` sees them."""
        assert self.neighbours is not None
        return self.neighbours.points_of(self.features[0])

    def losses(self, outputs: Floats) -> Floats:
        """(..., rows): the complaint's losses under estimated outputs."""
        return self.complaint.losses(self.task, outputs)

    def pulls(self, outputs: Floats) -> Floats:
        """(rows,): half the loss's downhill slope at a regressor's (rows, 1) outputs.

        For bugs under squared error, that is the residual.
        """
        return 0.0 - self.complaint.cotangents(self.task, Link(), outputs, outputs)[:, 0] / 2

    def unmet_by(self, outputs: Floats) -> Mask:
        """(rows,): as `unmet`, under estimated outputs."""
        return self.complaint.unmet(self.task, Predictions(outputs, self.task.decide(outputs)))

    @property
    def explaining(self) -> bool:
        """True when a classifier already gets every input right, so that nothing needs fixing."""
        return self.task.is_classifier and not self.unmet.any()

    @property
    def by_gain(self) -> bool:
        return self.options.rank_by == "gain" or self.explaining

    @cached_property
    def corrections(self) -> Relabelling:
        """The reviewed rows whose label changed, and their new labels."""
        return self.edits.corrections(self.training.targets)

    @property
    def candidates(self) -> int:
        """How many of the best rows a fix may choose from."""
        return max(self.options.ranked, self.options.budget if self.by_gain else 0)

    def eligible(self, scores: Floats) -> Floats:
        """Zero, in place, the (n,) scores of reviewed, weightless and unsuspected rows."""
        scores[self.edits.settled] = 0
        if (weights := self.training.weights) is not None:
            scores[weights == 0] = 0
        if self.suspicion is not None:
            scores[self.suspicion == 0] = 0
        return scores

    def expected(self, scores: Floats) -> Floats:
        """The (n,) expected gains of the eligible rows, weighed by their suspicion."""
        return self.eligible(scores if self.suspicion is None else scores * self.suspicion)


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
    changes: Relabelling
    assess: Callable[[Ints], Assessment]
    #: The bugs' estimated outputs after some changes; None for a heuristic.
    estimate_outputs: Callable[[Relabelling], Floats] | None = None
