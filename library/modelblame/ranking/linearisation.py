"""A model's derivative, bound to one complaint's rows and summed over the submodels."""

import numpy as np

from modelblame.arrays import Array, Floats, Ints
from modelblame.data.decisions.edits import Relabelling
from modelblame.influence.whole_model import Influence
from modelblame.ranking.query import Query


class Linearisation:
    """The model's first-order Taylor expansion in its labels, at some bugs.

    Margins, cotangents and shifts are (bugs, submodels, K). Effects have a leading axis of rows.
    """

    def __init__(self, query: Query, influence: Influence) -> None:
        self.query, self.influence = query, influence
        self.targets = query.training.targets
        self.prepared = self.influence.prepare(query.features)
        self.margins = self.influence.margins(self.prepared)
        # Zero but for rounding. It anchors every estimate on the model's own prediction.
        self._offset = query.predictions.outputs - self.influence.outputs(self.margins)

    def outputs(self, shifts: Floats | float = 0.0) -> Floats:
        """(..., bugs, classes or 1): the model's outputs if the margins shift."""
        return self.influence.outputs(self.margins + shifts) + self._offset

    def loss(self, shifts: Floats | float = 0.0) -> Floats:
        """(...): the complaint's loss if the margins shift."""
        return np.asarray(self.query.losses(self.outputs(shifts)).sum(axis=-1))

    def effects(self, rows: Ints, new_targets: Array) -> Floats:
        """(rows, bugs, submodels, K): the shift when each of `rows`, alone, takes its new label."""
        influence, old_targets = self.influence, self.targets[rows]
        tangents = self._tangents(old_targets, new_targets)
        effects = np.zeros((len(rows), *self.margins.shape))
        for place, member in enumerate(influence.members):
            found, own = member.locate(rows)
            if len(found):
                effects[found, :, place] = member.jvp(
                    self.prepared[place], own, tangents[found], old_targets[found]
                )
        return effects

    def shift(self, changes: Relabelling, along: Floats) -> Floats:
        """(bugs, submodels, K): the sum of the changes' effects, exact under these cotangents."""
        shift = np.zeros(self.margins.shape)
        for place, member in enumerate(self.influence.members):
            found, own = member.locate(changes.rows)
            if len(found):
                old = self.targets[changes.rows[found]]
                tangents = member.reweighted(own, self._tangents(old, changes.targets[found]), old)
                shift[:, place] = member.derivative.summed_jvp(
                    self.prepared[place], own, tangents, along[:, place]
                )
        return shift

    def _tangents(self, old: Array, new: Array) -> Floats:
        """(rows, K): new encoded labels less old."""
        influence = self.influence
        before, after = (influence.task.encode(influence.to_fitted(t)) for t in (old, new))
        return after - before
