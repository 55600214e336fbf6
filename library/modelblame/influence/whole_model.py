"""The whole model's derivative: each submodel with its family, proven against the model itself."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from modelblame.arrays import Array, Features, Floats, Ints
from modelblame.contract.options import Method
from modelblame.contract.results import TableCheck
from modelblame.errors import ModelError
from modelblame.influence.family import Differentiable, Family, HasMargins, HasTrees, all_of
from modelblame.model.calibration import calibrate
from modelblame.model.fit_data import FitData
from modelblame.model.lineage import name_of, reading
from modelblame.model.links import Link
from modelblame.model.submodel import Submodel
from modelblame.model.tasks import Task

ESTIMATED_SPLIT = "exactly how a row's effect divides among bugs and classes, which is estimated"


@dataclass(frozen=True)
class Member:
    """One submodel with its family."""

    submodel: Submodel
    family: Family
    #: The training rows that this submodel was fitted on, in the order of its family's rows.
    rows: Ints | slice
    #: Why the family has no derivative, if it has none.
    shortfall: str | None

    @property
    def derivative(self) -> Differentiable:
        """The family, once `analytic` is known to be among the methods."""
        return cast(Differentiable, self.family)

    @property
    def link(self) -> Link:
        return cast(HasMargins, self.family).link

    def locate(self, rows: Ints) -> tuple[Ints, Ints]:
        """Which of `rows` this submodel was fitted on, and their positions among its own."""
        if isinstance(self.rows, slice):
            return np.arange(len(rows)), rows
        places = np.minimum(np.searchsorted(self.rows, rows), len(self.rows) - 1)
        found = np.flatnonzero(self.rows[places] == rows)
        return found, places[found]

    def vjp(self, prepared: Any, cotangents: Floats, targets: Array) -> Floats:
        """(own rows, K): the family's, allowing for class weights. `targets` is every row's."""
        gradients = self.derivative.vjp(prepared, cotangents)
        if (reweighting := self.derivative.reweighting) is None:
            return gradients
        return reweighting.vjp(targets[self.rows], gradients)

    def reweighted(self, rows: Ints, tangents: Floats, targets: Array) -> Floats:
        """(rows, K): the tangents to give the family, allowing for class weights."""
        reweighting = self.derivative.reweighting
        return tangents if reweighting is None else reweighting.jvp(rows, targets, tangents)


@dataclass(frozen=True)
class Influence:
    """Margins are (inputs, submodels, K), with any leading axes."""

    members: list[Member]
    task: Task

    @property
    def first(self) -> Member:
        return self.members[0]

    @property
    def methods(self) -> list[Method]:
        """Best first."""
        methods: list[Method] = []
        if self.all_are(Differentiable):
            methods.append("analytic")
        if self.all_are(HasTrees):
            methods += ["weighted_jaccard", "jaccard"]
        return [*methods, "euclidean"]

    def all_are(self, protocol: type) -> bool:
        """Whether every submodel's family meets a protocol."""
        return all(isinstance(member.family, protocol) for member in self.members)

    @property
    def omits(self) -> list[str]:
        """What the derivative leaves out, in words."""
        said = (text for m in self.members for text in (*m.family.omits, *m.submodel.omits))
        return list(dict.fromkeys(said))

    def omits_for(self, bugs: int) -> list[str]:
        """`omits`, and the split among so many bugs if that is estimated. One margin has none."""
        divided = bugs * len(self.members) > 1 or self.task.width > 2
        if divided and any(member.derivative.estimates_jvp(bugs) for member in self.members):
            return [*self.omits, ESTIMATED_SPLIT]
        return self.omits

    @property
    def exact(self) -> bool:
        """True when the model's outputs are linear in its labels."""
        submodel = self.first.submodel
        reshaped = submodel.calibration is not None or submodel.target_transformer is not None
        return (
            self.all_are(Differentiable)
            and self.first.derivative.exact
            and self._saw_the_table
            and not (reshaped or submodel.altered)
        )

    @property
    def table_check(self) -> TableCheck:
        check = all_of(member.family.table_check for member in self.members)
        replayable = self.first.submodel.replayable
        return "unverifiable" if check == "mismatch" and not replayable else check

    def prepare(self, features: list[Features]) -> list[Any]:
        """For each submodel, its own features of some inputs, in the form that its family takes."""
        pairs = zip(self.members, features, strict=True)
        return [cast(HasMargins, member.family).prepare(own) for member, own in pairs]

    def margins(self, prepared: list[Any]) -> Floats:
        """(inputs, submodels, K)."""
        pairs = zip(self.members, prepared, strict=True)
        return np.stack([cast(HasMargins, m.family).margins(own) for m, own in pairs], axis=1)

    def jvp(
        self, prepared: list[Any], inputs: int, rows: Ints, tangents: Floats, targets: Array
    ) -> Floats:
        """(rows, inputs, submodels, K): each family's `jvp`. `targets` are the rows' old labels."""
        effects = np.zeros((len(rows), inputs, len(self.members), tangents.shape[1]))
        for place, member in enumerate(self.members):
            found, own = member.locate(rows)
            if len(found):
                moves = member.reweighted(own, tangents[found], targets[found])
                effects[found, :, place] = member.derivative.jvp(prepared[place], own, moves)
        return effects

    def summed_jvp(
        self, prepared: list[Any], rows: Ints, tangents: Floats, targets: Array, along: Floats
    ) -> Floats:
        """(inputs, submodels, K), as is `along`: each family's `summed_jvp`."""
        shift = np.zeros(along.shape)
        for place, member in enumerate(self.members):
            found, own = member.locate(rows)
            if len(found):
                moves = member.reweighted(own, tangents[found], targets[found])
                family = member.derivative
                shift[:, place] = family.summed_jvp(prepared[place], own, moves, along[:, place])
        return shift

    def outputs(self, margins: Floats) -> Floats:
        """(inputs, classes) or (inputs, 1): what the whole model would output at these margins."""
        if self.first.submodel.calibration is None:
            return self.outputs_of_means(self.first.link.mean(margins[..., 0, :]))
        each = [
            calibrate(member.submodel.calibration, member.link, margins[..., place, :])
            for place, member in enumerate(self.members)
        ]
        return np.asarray(np.mean(each, axis=0))

    def outputs_of_means(self, means: Floats) -> Floats:
        """Probabilities, or values on the labels' scale, from (rows, K) expected encodings."""
        return self.to_labels(self.task.decode(means))

    def to_fitted(self, labels: Array) -> Array:
        """Labels on the scale that the final estimator was fitted on."""
        return self.first.submodel.rescale("transform", labels)

    def to_labels(self, fitted: Floats) -> Floats:
        """The inverse of `to_fitted`."""
        return self.first.submodel.rescale("inverse_transform", fitted)

    @property
    def _saw_the_table(self) -> bool:
        """False when the estimator's rows were not the table's, or their features hold labels."""
        return self.first.submodel.replayable and not self.first.submodel.supervised

    def out_of_sample(self, data: FitData) -> Floats | None:
        """(n, classes) or (n, 1) outputs that do not lean on a row's own label, if cheap."""
        if not (self.task.predicts_mean or self.first.family.has_own_judge):
            return None  # Its outputs say little about what a label should be.
        family, whole = self.first.family, isinstance(self.first.rows, slice)
        if not (whole and self._saw_the_table and isinstance(family, Differentiable)):
            return None
        if (means := family.out_of_sample(data)) is None:
            return None
        outputs = self.outputs_of_means(means)
        if family.reweighting is not None:  # Undo the class weights' tilt.
            outputs = outputs / np.maximum(family.reweighting.class_weights, 1e-12)
            outputs /= outputs.sum(axis=1, keepdims=True)
        return outputs

    def fitted_outputs(self) -> Floats | None:
        """A regressor's (n, 1) predictions for its training rows, if its family holds them."""
        family = self.first.family
        means = family.fitted_means() if isinstance(family, Differentiable) else None
        return None if means is None else self.outputs_of_means(means)

    def prove(self, inputs: Features, outputs: Floats) -> None:
        """Refuse the model unless its families give the predictions that the model itself gives."""
        if not self.all_are(HasMargins):
            return  # Nothing is computed from such a model's parameters.
        with reading(self.first.submodel.estimator):
            features = [member.submodel.transform(inputs) for member in self.members]
            ours = self.outputs(self.margins(self.prepare(features)))
            errors = np.abs(ours - outputs)
        # Several libraries predict in float32.
        for_values = 1e-4 * outputs.std() + 1e-5 * np.abs(outputs).max()
        slack = 1e-3 if self.task.is_classifier else for_values
        misses = ~np.asarray((errors <= slack).all(axis=1))
        # An isotonic calibration can jump at a point that rounding puts a row on either side of.
        if misses.mean() > 0.01 * (self.first.submodel.calibration is not None):
            raise ModelError(
                f"modelblame cannot reproduce this {name_of(self.first.submodel.estimator)}: on "
                f"{misses.sum():,} of {len(misses):,} training rows its parameters give other "
                f"predictions than the model does (by up to {errors.max():.3g}). "
                "A subclass or wrapper probably alters them; register the plain estimator."
            )
