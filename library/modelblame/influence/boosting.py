"""Gradient boosting with the trees' shapes held fixed: LeafInfluence (Sharchilev et al. 2018), by
labels rather than weights, and in reverse mode.

A leaf's value is `-rate * G / (H + l2)`, with G and H the sums of its rows' gradients and Hessians
(Chen and Guestrin 2016). Those depend on the labels directly, and through every earlier tree. One
pass from the last tree to the first carries each row's adjoint, the derivative of the bugs' loss by
its running margin, and so differentiates for all rows and all bugs at once.
"""

import numpy as np

from modelblame.arrays import Floats, Ints
from modelblame.contract.results import TableCheck
from modelblame.errors import Unsupported
from modelblame.influence.ensemble import Ensemble
from modelblame.influence.family import Differentiable, Reweighting
from modelblame.influence.trees import kernels
from modelblame.influence.trees.source import TreeSource
from modelblame.influence.trees.threads import RowSplit
from modelblame.model.fit_data import FitData
from modelblame.model.links import Logit

# Up to this many row visits, `jvp` runs one exact pass for each input.
_MOST_EXACT_JVP_WORK = 3e7
# Below this mean weight of a row's label in its own prediction, the model has not memorised it.
_LITTLE_SELF_INFLUENCE = 0.02
# The odds are float32 for two classes, and float64 for more.
_LARGEST_LOG_ODDS = (85.0, 600.0)


class Boosting(Ensemble, Differentiable):
    def __init__(self, source: TreeSource, data: FitData) -> None:
        parameters, encoded = source.parameters(data), data.encoded
        if parameters.obstacle or parameters.link is None:
            raise Unsupported(parameters.obstacle)
        super().__init__(source, data, parameters, parameters.link)
        self.width = encoded.shape[1]
        self.logistic = isinstance(self.link, Logit)
        self.omits = ("the trees' splits, which are held fixed", *parameters.omits)
        self.weights = data.weighted_by(parameters.class_weights) * parameters.in_bag
        margins, gradients, hessians = self._replay(encoded)
        if self.logistic and np.abs(margins).max() > _LARGEST_LOG_ODDS[self.width > 1]:
            raise Unsupported("its scores have diverged")
        self.means = self.link.mean(margins)
        self.narrow_weights = self.weights.astype(np.float32)
        self.odds = np.exp(margins) if self.logistic else np.empty((0, 1))
        if self.width == 1:
            self.odds = self.odds[:, 0].astype(np.float32)
        topology = self.trees.topology
        stuck = (parameters.values == 0) & ((parameters.l1 > 0) | (topology.parents < 0))
        self.live = topology.is_leaf & ~stuck & (hessians + parameters.l2 > 1e-12)
        #: 1 / (H + l2) for the leaves that can move, else 0.
        self.inverse_hessian = np.divide(
            1, hessians + parameters.l2, np.zeros_like(hessians), where=self.live
        )
        self.self_influence = parameters.rate * (hessians @ self.inverse_hessian) / margins.size
        self.start_slopes = self._start_slopes(data)
        if parameters.class_weights is not None:
            self.reweighting = Reweighting(parameters.class_weights, self.means)
        self.table_check = self._check(encoded, gradients, hessians)

    def _replay(self, encoded: Floats) -> tuple[Floats, Floats, Floats]:
        """Run boosting forward on (n, K) labels: (n, K) final margins, and (nodes,) G and H."""
        margins = np.tile(self.parameters.start, (len(encoded), 1))
        labels = np.ascontiguousarray(encoded)
        with RowSplit(len(margins)) as split:
            sums = np.zeros((len(split), len(self.parameters.values), 2))
            split.run(
                lambda part, low, high: kernels.replay(
                    self.trees.leaves, self.trees.topology.starts, self.parameters.values, labels,
                    self.weights, self.logistic, margins, sums[part], low, high,
                )
            )  # fmt: skip
        gradients, hessians = sums.sum(axis=0).T
        return margins, gradients, hessians * self.parameters.hessian_scale

    def _start_slopes(self, data: FitData) -> Floats:
        """(K,): the starting margin's derivative by a label of weight 1; 0 if it was not fitted."""
        for weights in (self.weights, data.weights * self.parameters.in_bag):
            mean = np.average(data.encoded, axis=0, weights=weights)
            start = self.link.mean(self.parameters.start)
            if np.allclose(mean, start, rtol=1e-4, atol=1e-5 * data.encoded.std()):
                spread = mean * (1 - mean * (self.width == 1)) if self.logistic else np.ones(1)
                return np.asarray(1 / (weights.sum() * np.maximum(spread, 1e-12)))
        return np.zeros(self.width)

    def _check(self, encoded: Floats, gradients: Floats, hessians: Floats) -> TableCheck:
        """Whether each leaf's value is the Newton step of the replayed (nodes,) G and H."""
        parameters = self.parameters
        splits = self.live & (self.trees.topology.parents >= 0)
        if not parameters.replayable or not splits.any():
            return "unverifiable"
        implied = -parameters.values * (hessians + parameters.l2) / parameters.rate
        implied -= parameters.l1 * np.sign(parameters.values)
        # The libraries round gradients, and some their running margins, to float32.
        rounding = 2e-5 * encoded.std() + 1e-6 * np.abs(encoded).max()
        slack = rounding * self.weights.mean() * (self.trees.counts + 10) + 1e-4 * np.abs(implied)
        if (np.abs(implied - gradients) <= slack)[splits].all():
            return "verified"
        return "mismatch" if parameters.complete else "unverifiable"

    def vjp(self, prepared: Ints, cotangents: Floats) -> Floats:
        """(inputs, K) to (n, K), by backpropagation through the rounds, in O(n x trees)."""
        parameters, starts, width = self.parameters, self.trees.topology.starts, self.width
        scale = np.abs(cotangents).max() or 1.0  # Keeps the adjoints within float32's range.
        cotangents_by_tree = np.tile(cotangents.T.ravel() / scale, len(prepared) // width)
        from_bugs = np.bincount(prepared.ravel(), cotangents_by_tree, len(parameters.values))
        # By leaf: the value's derivatives by G and by H, and what undoes its effect on the odds.
        steps = np.column_stack(
            [
                -parameters.rate * self.inverse_hessian,
                -parameters.values * self.inverse_hessian * parameters.hessian_scale,
                np.exp(-parameters.values * self.logistic),
            ]
        )
        rows, odds = len(self.weights), self.odds.copy()
        adjoints = np.zeros(rows, np.float32) if width == 1 else np.zeros((rows, width))
        step_back = kernels.step_back if width == 1 else kernels.step_back_softmax
        with RowSplit(rows) as split:
            from_rows = np.zeros((len(split), len(steps), kernels.LANES))
            for first in range(len(prepared) - width, -1, -width):
                nodes = slice(starts[first], starts[first + width])
                by_value = from_bugs[nodes] + from_rows[:, nodes].sum(axis=(0, 2))
                steps[nodes, :2] *= by_value[:, None]
                split.run(
                    lambda part, low, high, first=first: step_back(
                        self.trees.leaves, starts, first, steps, self.narrow_weights,
                        odds, adjoints, from_rows[part], low, high,
                    )
                )  # fmt: skip
        # A label enters each of its leaves' G with the factor -weight, and the starting margin.
        gradients = self.trees.look_up_by_margin(-scale * steps[:, 0], width)
        gradients += (
            cotangents.sum(axis=0) + scale * adjoints.sum(axis=0, dtype=float)
        ) * self.start_slopes
        gradients *= self.weights[:, None]
        return gradients

    def jvp(self, prepared: Ints, rows: Ints, tangents: Floats) -> Floats:
        """(rows, inputs, K). Exact, by one `vjp` for each margin, when that is cheap.

        Otherwise only the direct effect through shared leaves, as in BoostIn (Brophy et al. 2023).
        """
        inputs, width = prepared.shape[1], self.width
        effects = np.empty((len(rows), inputs, width))
        # Each round also costs Python about as much as 3,000 rows cost the kernel.
        if inputs * width * len(prepared) * (len(self.weights) + 3000) <= _MOST_EXACT_JVP_WORK:
            for place, margin in np.ndindex(inputs, width):
                gradients = self.vjp(prepared[:, [place]], np.eye(width)[[margin]])
                effects[:, place, margin] = (gradients[rows] * tangents).sum(axis=1)
            return effects
        nodes = self.trees.nodes_of_rows(rows)
        shares = self.parameters.rate * self.inverse_hessian[nodes] * self.weights[rows]
        for margin in range(width):
            own = slice(margin, None, width)
            effects[:, :, margin] = self.trees.shared(nodes[own], prepared[own], shares[own])
        return effects * tangents[:, None, :]

    def fitted_means(self) -> Floats:
        """(n, K), from the replay."""
        return self.means

    def out_of_sample(self, data: FitData) -> Floats | None:
        """(n, K): the fitted means, if the mean leverage is too small for them to be memorised."""
        return self.means if self.self_influence < _LITTLE_SELF_INFLUENCE else None
