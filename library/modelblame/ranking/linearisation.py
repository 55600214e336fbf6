"""A model's derivative, bound to one set of bugs and summed over the submodels."""

import numpy as np

from modelblame.arrays import Array, Floats, Ints
from modelblame.influence.whole_model import Influence
from modelblame.model.links import encode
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
        """(...): the bugs' summed loss if the margins shift."""
        objective = self.query.objective
        losses = objective.losses(self.outputs(shifts), self.query.bugs.targets)
        return np.asarray(losses.sum(axis=-1))

    def effects(self, rows: Ints, new_targets: Array) -> Floats:
        """(rows, bugs, submodels, K): the shift when each of `rows`, alone, takes its new label."""
        influence, old_targets = self.influence, self.targets[rows]
        before, after = (
            encode(influence.to_fitted(t), influence.n_classes) for t in (old_targets, new_targets)
        )
        effects = np.zeros((len(rows), *self.margins.shape))
        for place, member in enumerate(influence.members):
            found, own = member.locate(rows)
            if len(found):
                effects[found, :, place] = member.jvp(
                    self.prepared[place], own, (after - before)[found], old_targets[found]
                )
        return effects


def reconcile(effects: Floats, cotangents: Floats, totals: Floats) -> Floats:
    """Adjust approximate effects so that, under `cotangents`, each row's add up to its exact total.

    One backward pass gives a row's effect on all bugs together. Some families can afford only to
    estimate how it divides among them. Where the effects are exact, this changes nothing.
    """
    if not len(effects):
        return effects
    flat, direction = effects.reshape(len(effects), -1), cotangents.ravel()
    sums = flat @ direction
    ratios = np.divide(totals, sums, np.ones_like(sums), where=sums != 0)
    ratios = np.where(ratios > 0, np.minimum(ratios, 4.0), 1.0)
    remainder = (totals - ratios * sums) / max(float(direction @ direction), 1e-300)
    return (flat * ratios[:, None] + np.outer(remainder, direction)).reshape(effects.shape)
