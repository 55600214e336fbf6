"""Gradient boosting with the trees' shapes held fixed.

A leaf's value is `-rate * G / (H + l2)`, with G and H the sums of its rows' gradients and Hessians.
Those depend on the labels directly, and through every earlier tree. One pass from the last tree to
the first carries each row's adjoint, the derivative of the bugs' loss by its running score, and so
differentiates for all rows and all bugs at once.
"""

import numpy as np

from modelblame.arrays import Estimator, Features, Floats, Ints
from modelblame.errors import Unsupported
from modelblame.families.base import Family, Reweighting
from modelblame.model.links import Link, Logit
from modelblame.results import TableCheck
from modelblame.sample import Sample
from modelblame.trees import kernels, source_for
from modelblame.trees.index import TreeIndex
from modelblame.trees.threads import RowSplit

# Up to this many row visits, `push` runs one exact pass for each input.
_MOST_EXACT_PUSH_WORK = 3e7
# Below this mean weight of a row's label in its own prediction, the model has not memorised it.
_LITTLE_SELF_INFLUENCE = 0.02
# The odds are float32 for two classes, and float64 for more.
_LARGEST_LOG_ODDS = (85.0, 600.0)


class Ensemble(Family):
    """Any sum or mean of trees. Without a derivative it still has the Jaccard methods."""

    trees: TreeIndex

    def __init__(self, estimator: Estimator, sample: Sample) -> None:
        super().__init__(estimator, sample)
        source = source_for(estimator)
        self.recipe = source.recipe(sample)
        self.prepare()
        self.link = self.recipe.link
        self.trees = TreeIndex(source, sample.features)

    def prepare(self) -> None:
        """Refuse the recipe before the slow work of indexing, if need be."""

    def probe(self, features: Features) -> Ints:
        return self.trees.nodes_of(features)

    def scores(self, probe: Ints) -> Floats:
        rounds = self.recipe.values[probe].reshape(-1, len(self.recipe.start), probe.shape[1])
        return np.asarray(self.recipe.start + rounds.sum(axis=0).T)


class Boosting(Ensemble):
    differentiable = True
    link: Link

    def prepare(self) -> None:
        if self.recipe.obstacle:
            raise Unsupported(self.recipe.obstacle)

    def __init__(self, estimator: Estimator, sample: Sample) -> None:
        super().__init__(estimator, sample)
        recipe, encoded = self.recipe, sample.encoded
        self.width = encoded.shape[1]
        self.logistic = isinstance(self.link, Logit)
        self.omits = ("the trees' splits, which are held fixed", *recipe.omits)
        self.weights = sample.weighted_by(recipe.class_weights) * recipe.in_bag
        scores, gradients, hessians = self._replay(encoded)
        if self.logistic and np.abs(scores).max() > _LARGEST_LOG_ODDS[self.width > 1]:
            raise Unsupported("its scores have diverged")
        self.means = self.link.mean(scores)
        self.narrow_weights = self.weights.astype(np.float32)
        self.odds = np.exp(scores) if self.logistic else np.empty((0, 1))
        if self.width == 1:
            self.odds = self.odds[:, 0].astype(np.float32)
        shape = self.trees.shape
        stuck = (recipe.values == 0) & ((recipe.l1 > 0) | (shape.parents < 0))
        self.live = shape.is_leaf & ~stuck & (hessians + recipe.l2 > 1e-12)
        #: 1 / (H + l2) for the leaves that can move, else 0.
        self.stiffness = np.divide(
            1, hessians + recipe.l2, np.zeros_like(hessians), where=self.live
        )
        self.self_influence = recipe.rate * (hessians @ self.stiffness) / scores.size
        self.start_slopes = self._start_slopes(sample)
        if recipe.class_weights is not None:
            self.reweighting = Reweighting(recipe.class_weights, self.means)
        self.table_check = self._check(encoded, gradients, hessians)

    def _replay(self, encoded: Floats) -> tuple[Floats, Floats, Floats]:
        """Run training forward on the table: final scores, and each leaf's G and H."""
        scores = np.tile(self.recipe.start, (len(encoded), 1))
        labels = np.ascontiguousarray(encoded)
        with RowSplit(len(scores)) as split:
            sums = np.zeros((len(split), len(self.recipe.values), 2))
            split.run(
                lambda part, low, high: kernels.replay(
                    self.trees.leaves, self.trees.shape.starts, self.recipe.values, labels,
                    self.weights, self.logistic, scores, sums[part], low, high,
                )
            )  # fmt: skip
        gradients, hessians = sums.sum(axis=0).T
        return scores, gradients, hessians * self.recipe.hessian_scale

    def _start_slopes(self, sample: Sample) -> Floats:
        """(K,): the starting score's derivative by a label of weight 1; 0 if it was not fitted."""
        for weights in (self.weights, sample.weights * self.recipe.in_bag):
            mean = np.average(sample.encoded, axis=0, weights=weights)
            start = self.link.mean(self.recipe.start)
            if np.allclose(mean, start, rtol=1e-4, atol=1e-5 * sample.encoded.std()):
                spread = mean * (1 - mean * (self.width == 1)) if self.logistic else np.ones(1)
                return np.asarray(1 / (weights.sum() * np.maximum(spread, 1e-12)))
        return np.zeros(self.width)

    def _check(self, encoded: Floats, gradients: Floats, hessians: Floats) -> TableCheck:
        recipe = self.recipe
        splits = self.live & (self.trees.shape.parents >= 0)
        if not recipe.replayable or not splits.any():
            return "unverifiable"
        implied = -recipe.values * (hessians + recipe.l2) / recipe.rate
        implied -= recipe.l1 * np.sign(recipe.values)
        # The libraries round gradients, and XGBoost its running scores, to float32.
        rounding = 2e-5 * encoded.std() + 1e-6 * np.abs(encoded).max()
        slack = rounding * self.weights.mean() * (self.trees.counts + 10) + 1e-4 * np.abs(implied)
        if (np.abs(implied - gradients) <= slack)[splits].all():
            return "verified"
        return "mismatch" if recipe.complete else "unverifiable"

    def pull(self, probe: Ints, seeds: Floats) -> Floats:
        recipe, starts, width = self.recipe, self.trees.shape.starts, self.width
        scale = np.abs(seeds).max() or 1.0  # Keeps the adjoints within float32's range.
        seeds_by_tree = np.tile(seeds.T.ravel() / scale, len(probe) // width)
        from_bugs = np.bincount(probe.ravel(), seeds_by_tree, len(recipe.values))
        # By leaf: the value's derivatives by G and by H, and what undoes its effect on the odds.
        steps = np.column_stack(
            [
                -recipe.rate * self.stiffness,
                -recipe.values * self.stiffness * recipe.hessian_scale,
                np.exp(-recipe.values * self.logistic),
            ]
        )
        rows, odds = len(self.weights), self.odds.copy()
        adjoints = np.zeros(rows, np.float32) if width == 1 else np.zeros((rows, width))
        step_back = kernels.step_back if width == 1 else kernels.step_back_softmax
        with RowSplit(rows) as split:
            from_rows = np.zeros((len(split), len(steps), kernels.LANES))
            for first in range(len(probe) - width, -1, -width):
                nodes = slice(starts[first], starts[first + width])
                by_value = from_bugs[nodes] + from_rows[:, nodes].sum(axis=(0, 2))
                steps[nodes, :2] *= by_value[:, None]
                split.run(
                    lambda part, low, high, first=first: step_back(
                        self.trees.leaves, starts, first, steps, self.narrow_weights,
                        odds, adjoints, from_rows[part], low, high,
                    )
                )  # fmt: skip
        # A label enters each of its leaves' G with the factor -weight, and the starting score.
        pulled = self.trees.look_up_by_score(-scale * steps[:, 0], width)
        pulled += (
            seeds.sum(axis=0) + scale * adjoints.sum(axis=0, dtype=float)
        ) * self.start_slopes
        pulled *= self.weights[:, None]
        return pulled

    def push(self, probe: Ints, rows: Ints, moves: Floats) -> Floats:
        """Exact when that is cheap. Otherwise only the direct effect, through shared leaves."""
        inputs, width = probe.shape[1], self.width
        effects = np.empty((len(rows), inputs, width))
        # Each round also costs Python about as much as 3,000 rows cost the kernel.
        if inputs * width * len(probe) * (len(self.weights) + 3000) <= _MOST_EXACT_PUSH_WORK:
            for place, score in np.ndindex(inputs, width):
                pulled = self.pull(probe[:, [place]], np.eye(width)[[score]])
                effects[:, place, score] = (pulled[rows] * moves).sum(axis=1)
            return effects
        nodes = self.trees.nodes_of_rows(rows)
        shares = self.recipe.rate * self.stiffness[nodes] * self.weights[rows]
        for score in range(width):
            own = slice(score, None, width)
            effects[:, :, score] = self.trees.shared(nodes[own], probe[own], shares[own])
        return effects * moves[:, None, :]

    def fitted_means(self) -> Floats:
        return self.means

    def held_out(self, sample: Sample) -> Floats | None:
        return self.means if self.self_influence < _LITTLE_SELF_INFLUENCE else None
