"""A model's derivative, bound to one set of bugs and summed over the model's parts."""

import numpy as np

from modelblame.arrays import Array, Floats, Ints
from modelblame.model.links import encode
from modelblame.question import Question
from modelblame.view import Member


class Influence:
    """Scores, seeds and shifts are (bugs, parts, K); effects have a leading axis of rows."""

    def __init__(self, question: Question) -> None:
        self.question, self.view = question, question.index.view
        self.targets = question.index.training.targets
        self.probes = self.view.probes(question.features)
        self.scores = self.view.scores(self.probes)
        # Zero but for rounding. It anchors every estimate on the model's own prediction.
        self._offset = question.predictions.outputs - self.view.outputs(self.scores)

    def outputs(self, shifts: Floats | float = 0.0) -> Floats:
        return self.view.outputs(self.scores + shifts) + self._offset

    def loss(self, shifts: Floats | float = 0.0) -> Floats:
        objective = self.question.index.model.objective
        losses = objective.losses(self.outputs(shifts), self.question.bugs.targets)
        return np.asarray(losses.sum(axis=-1))

    def effects(self, rows: Ints, new_targets: Array) -> Floats:
        """How the scores change when each of `rows`, alone, takes its new label."""
        effects = np.zeros((len(rows), *self.scores.shape))
        for place, member in enumerate(self.view.members):
            found, own = member.locate(rows)
            if len(found):
                moves = self._moves(member, own, self.targets[rows[found]], new_targets[found])
                effects[found, :, place] = member.family.push(self.probes[place], own, moves)
        return effects

    def _moves(self, member: Member, own: Ints, old: Array, new: Array) -> Floats:
        before, after = (encode(self.view.to_fitted(t), self.view.n_classes) for t in (old, new))
        if (reweighting := member.family.reweighting) is None:
            return after - before
        means, weights = reweighting.means[own], np.maximum(reweighting.class_weights, 1e-12)
        return np.asarray(
            (weights[new] / weights[old])[:, None] * (after - means) - (before - means)
        )


def reconcile(effects: Floats, seeds: Floats, totals: Floats) -> Floats:
    """Adjust approximate effects so that, under `seeds`, each row's add up to its exact total.

    One backward pass gives a row's effect on all bugs together. Some families can afford only to
    estimate how it divides among them. Where the effects are exact, this changes nothing.
    """
    if not len(effects):
        return effects
    flat, direction = effects.reshape(len(effects), -1), seeds.ravel()
    sums = flat @ direction
    ratios = np.divide(totals, sums, np.ones_like(sums), where=sums != 0)
    ratios = np.where(ratios > 0, np.minimum(ratios, 4.0), 1.0)
    remainder = (totals - ratios * sums) / max(float(direction @ direction), 1e-300)
    return (flat * ratios[:, None] + np.outer(remainder, direction)).reshape(effects.shape)
