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

    def effects(self, changes: Relabelling) -> Floats:
        """(changes, bugs, submodels, K): the shift under each change alone."""
        return self.influence.jvp(self.prepared, len(self.margins), *self._moves(changes))

    def shift(self, changes: Relabelling, along: Floats) -> Floats:
        """(bugs, submodels, K): the sum of the changes' effects, exact under these cotangents."""
        return self.influence.summed_jvp(self.prepared, *self._moves(changes), along)

    def _moves(self, changes: Relabelling) -> tuple[Ints, Floats, Array]:
        """The rows, their (rows, K) new encoded labels less their old, and their old labels."""
        influence, old, new = self.influence, self.targets[changes.rows], changes.targets
        before, after = (influence.task.encode(influence.to_fitted(t)) for t in (old, new))
        return changes.rows, after - before, old
