"""Gradient boosting with the trees' shapes held fixed: LeafInfluence (Sharchilev et al. 2018), by
labels rather than weights, and in reverse mode.

A leaf's value is `-rate * G / (H + l2)`, with G and H the sums of its rows' gradients and Hessians
(Chen and Guestrin 2016). Those depend on the labels directly, and through every earlier tree. One
pass from the last tree to the first carries each row's adjoint, the derivative of the bugs' loss by
its running margin, and so differentiates for all rows and all bugs at once.
"""

import time
from typing import cast

import numpy as np

from modelblame.arrays import Array, Floats, Ints, Mask, blocks
from modelblame.errors import Unsupported
from modelblame.influence.ensemble import Ensemble, parameters_of
from modelblame.influence.family import Differentiable, Reweighting, reconciliation
from modelblame.influence.trees import kernels
from modelblame.influence.trees.leaf_check import LeafCheck
from modelblame.influence.trees.source import EnsembleParameters, TreeSource
from modelblame.influence.trees.threads import RowSplit
from modelblame.model.fit_data import FitData
from modelblame.model.links import Logit, widen
from modelblame.pieces import compact, map_rows, mapped

# Up to this many row visits, `jvp` runs one exact pass for each input.
_MOST_EXACT_JVP_WORK = 3e7
_BLOCK_CELLS = 2**20
# Threads share out the rows in blocks, whose running state fits the second-level cache.
_BLOCK_ROWS, _MOST_BLOCKS = 8192, 1024
# How long a thread sleeps when another holds up a round, as on a machine with other work.
_NAP_SECONDS = 1e-4
# Below this mean weight of a row's label in its own prediction, the model has not memorised it.
_LITTLE_SELF_INFLUENCE = 0.02
# The odds are float32 for two classes, and float64 for more.
_LARGEST_LOG_ODDS = (85.0, 600.0)
UNEXPLAINED = (
    "whatever else shaped the leaves, which do not follow from this table alone (starting margins "
    "or weights given to fit, settings that changed or were lost, or other rows)"
)


class Boosting(Ensemble, Differentiable):
    def __init__(
        self, source: TreeSource, data: FitData, parameters: EnsembleParameters | None = None
    ) -> None:
        parameters = parameters or parameters_of(source, data)
        if parameters.obstacle or parameters.link is None:
            raise Unsupported(parameters.obstacle)
        super().__init__(source, data, parameters, parameters.link)
        labels = mapped(widen(data.encoded) if self.width == 2 else data.encoded)
        self.logistic = isinstance(self.link, Logit)
        self.omits = ("the trees' splits, which are held fixed", *parameters.omits)
        self.weights = compact(data.weighted_by(parameters.class_weights) * parameters.in_bag)
        scores, gradients, hessians = self._replay(labels)
        if self.logistic and not np.abs(scores).max() <= _LARGEST_LOG_ODDS[self.width > 1]:
            raise Unsupported("its scores have diverged")
        #: (n, width), or (n,) in single precision for one score. Squared error keeps the scores.
        self.odds: Floats = np.empty(0, np.float32)
        if not self.logistic:
            self.scores = mapped(scores)
        elif self.width == 1:
            self.odds = map_rows(lambda own: np.exp(own[:, 0]).astype(np.float32), scores)
        else:
            self.odds = map_rows(np.exp, scores)
        self.start_slopes = self._start_slopes(labels, data.weights)
        if parameters.class_weights is not None:
            self.reweighting = Reweighting(parameters.class_weights, self.fitted_means())
        check = LeafCheck(self.trees, parameters, labels, self.weights)
        self.inverse_hessian, leverage, follows = self._invert(check, gradients, hessians)
        self.self_influence = leverage / scores.size
        self.table_check = check.verdict(follows, hessians if self.logistic else None)
        if self.table_check == "unverifiable" and not (parameters.omits or follows.all()):
            self.omits += (UNEXPLAINED,)

    def _kernel_weights(self) -> Floats:
        """(n,), or (1,) if all rows weigh the same."""
        return self.weights if self.weights.strides[0] else self.weights[:1].copy()

    def _invert(
        self, check: LeafCheck, gradients: Floats, hessians: Floats
    ) -> tuple[Floats, float, Mask]:
        """From each leaf's G and H: `1 / (H + l2)`, or 0 where it cannot move; the rows' summed
        leverage; and whether its value follows.
        """
        parameters = self.parameters
        penalised = hessians + parameters.l2
        implied = -parameters.values * penalised / parameters.rate
        stuck = (parameters.values == 0) & ~check.judged
        if parameters.l1:
            stuck |= np.abs(implied) <= check.slack
        live = self.trees.topology.is_leaf & ~stuck & (penalised > 1e-12)
        inverse = np.divide(1, penalised, np.zeros_like(hessians), where=live)
        # Each further step takes the same share of what the penalty held back.
        inverse *= sum((parameters.l2 * inverse) ** step for step in range(parameters.newton_steps))
        leverage = float((parameters.rate * hessians) @ inverse)
        return inverse, leverage, check.follows(implied, gradients)

    def _replay(self, encoded: Floats) -> tuple[Floats, Floats, Floats]:
        """Boost forward on (n, width) labels: (n, width) final scores, and (nodes,) G and H."""
        margins = np.tile(self.parameters.start, (len(encoded), 1))
        labels, weights = np.ascontiguousarray(encoded), self._kernel_weights()
        values, starts = self.parameters.values, self.trees.topology.starts
        reach = np.abs(margins[0]).max() + np.maximum.reduceat(np.abs(values), starts[:-1]).sum()
        growth = np.exp(np.minimum(values * self.logistic, _LARGEST_LOG_ODDS[1]))
        with RowSplit(len(margins)) as split:
            sums = np.zeros((len(split), len(values), 2))
            split.run(
                lambda part, low, high: kernels.replay(
                    self.trees.leaves, starts, values, growth, labels, weights, self.logistic,
                    bool(reach > _LARGEST_LOG_ODDS[1]), margins, sums[part], low, high,
                )
            )  # fmt: skip
        gradients, hessians = sums.sum(axis=0).T
        return margins, gradients, hessians * self.parameters.hessian_scale

    def _start_slopes(self, labels: Floats, row_weights: Floats) -> Floats:
        """(width,): the starting score's derivative by a label of weight 1.

        It is 0 if the start was not fitted, and for a class that has no rows.
        """
        for weights in (self.weights, row_weights * self.parameters.in_bag):
            mean = np.average(labels, axis=0, weights=weights)
            if self.width > 1 and np.allclose(mean, self.parameters.start, rtol=1e-4):
                return np.full(self.width, 1 / weights.sum())  # XGBoost 3.1 takes no logarithm.
            start = self.link.mean(self.parameters.start)
            if np.allclose(mean, start, rtol=1e-4, atol=1e-5 * labels.std()):
                spread = mean * (1 - mean * (self.width == 1)) if self.logistic else np.ones(1)
                return np.asarray((spread > 0) / (weights.sum() * np.maximum(spread, 1e-12)))
        return np.zeros(self.width)

    def vjp(self, prepared: Ints, cotangents: Floats) -> Floats:
        """(inputs, K) to (n, K), by backpropagation through the rounds, in O(n x trees)."""
        cotangents = cotangents @ self.contrast.T
        scale = np.abs(cotangents).max() or 1.0  # Keeps the adjoints within float32's range.
        by_gradient, by_start = self._backpropagate(self._by_leaf(prepared, cotangents / scale))
        # A label enters each of its leaves' G with the factor -weight, and the starting margin.
        gradients = np.multiply(by_gradient, -scale, dtype=float)
        gradients += (cotangents.sum(axis=0) + scale * by_start) * self.start_slopes
        gradients *= self.weights[:, None]
        return gradients @ self.contrast if self.width == 2 else gradients

    def _by_leaf(self, nodes: Ints, values: Floats) -> Floats:
        """(nodes,): the sums of (rows, width) values over (trees, rows) leaves, score by score."""
        by_tree = np.tile(values.T.ravel(), len(nodes) // self.width)
        return cast(Floats, np.bincount(nodes.ravel(), by_tree, len(self.parameters.values)))

    def _backpropagate(self, by_value: Floats) -> tuple[Floats, Floats]:
        """Add to the (nodes,) derivatives by the leaves' values what passes through later trees.

        Gives the (n, width) sums of the derivatives by each row's leaves' G, and the (width,)
        derivative by the rows' starting scores.
        """
        parameters, starts, width = self.parameters, self.trees.topology.starts, self.width
        kind = np.float32 if width == 1 else np.float64
        # By leaf: the value's derivatives by G and by H, and what undoes its effect on the odds.
        own = np.column_stack(
            [
                -parameters.rate * self.inverse_hessian,
                -parameters.values * self.inverse_hessian * parameters.hessian_scale,
            ]
        )
        slopes: Array = (own * by_value[:, None]).astype(kind)
        undo: Array = np.exp(-parameters.values * self.logistic).astype(kind)
        rows, odds = len(self.weights), np.array(self.odds)
        adjoints, by_gradient = np.zeros((2, rows) if width == 1 else (2, rows, width), kind)
        weights: Array = self._kernel_weights().astype(kind, copy=False)
        count, rounds = min(-(-rows // _BLOCK_ROWS), _MOST_BLOCKS), len(self.trees) // width
        sums = np.zeros((count, np.diff(starts[::width]).max()))
        turns = np.zeros(2 + count, np.int64)

        def walk(part: int, low: int, high: int) -> None:
            try:
                while True:
                    kernels.walk_back(
                        self.trees.leaves, starts, width, own, slopes, undo, weights, odds,
                        adjoints, by_gradient, by_value, sums, turns, low * count // rows,
                    )  # fmt: skip
                    if turns[0] >= rounds:
                        return
                    time.sleep(_NAP_SECONDS)
            finally:  # If this thread has failed, the others must not wait for its block.
                turns[0] = rounds

        with RowSplit(rows, _BLOCK_ROWS) as split:
            split.run(walk)
        return by_gradient.reshape(rows, width), np.atleast_1d(adjoints.sum(axis=0, dtype=float))

    def jvp(self, prepared: Ints, rows: Ints, tangents: Floats) -> Floats:
        """(rows, inputs, K). Exact, by one `vjp` for each margin, when that is cheap.

        Otherwise only the direct effect through shared leaves, as in BoostIn (Brophy et al. 2023).
        """
        inputs, margins = prepared.shape[1], tangents.shape[1]
        if self.estimates_jvp(inputs):
            return self._direct_effects(prepared, rows, tangents @ self.contrast.T) @ self.contrast
        effects = np.empty((len(rows), inputs, margins))
        for place, margin in np.ndindex(inputs, margins):
            gradients = self.vjp(prepared[:, [place]], np.eye(margins)[[margin]])
            effects[:, place, margin] = (gradients[rows] * tangents).sum(axis=1)
        return effects

    def summed_jvp(self, prepared: Ints, rows: Ints, tangents: Floats, along: Floats) -> Floats:
        """(inputs, K). The direct effects are summed by leaf, and never formed for each row."""
        if not self.estimates_jvp(prepared.shape[1]):
            return super().summed_jvp(prepared, rows, tangents, along)
        totals = np.einsum("mk,mk->m", self.vjp(prepared, along)[rows], tangents)
        moves = tangents @ self.contrast.T * self.weights[rows, None]
        reach = self._leaf_shifts(prepared, along @ self.contrast.T)
        remainder, by_leaf = 0.0, np.zeros_like(reach)
        for block in blocks(len(rows), _BLOCK_CELLS // len(self.trees)):
            nodes = self.trees.nodes_of_rows(rows[block])
            sums = np.einsum("mk,mk->m", self._sum_leaves(reach, nodes), moves[block])
            ratios, remainders = reconciliation(sums, totals[block], along)
            by_leaf += self._leaf_shifts(nodes, moves[block] * ratios[:, None])
            remainder += remainders.sum()
        return np.asarray(self._sum_leaves(by_leaf, prepared) @ self.contrast + remainder * along)

    def _leaf_shifts(self, nodes: Ints, moves: Floats) -> Floats:
        """By node, the direct shift of its value when rows' weighted labels make these moves."""
        return np.asarray(self.parameters.rate * self.inverse_hessian * self._by_leaf(nodes, moves))

    def estimates_jvp(self, inputs: int) -> bool:
        # Each round also costs Python about as much as 3,000 rows cost the kernel.
        visits = len(self.trees) * (len(self.weights) + 3000)
        return bool(inputs * self.contrast.shape[1] * visits > _MOST_EXACT_JVP_WORK)

    def _direct_effects(self, prepared: Ints, rows: Ints, tangents: Floats) -> Floats:
        """(rows, inputs, width): the scores' shifts if no later tree made up for an earlier one."""
        effects = np.zeros((len(rows), prepared.shape[1], self.width))
        nodes = self.trees.nodes_of_rows(rows)
        shares = (self.parameters.rate * self.inverse_hessian)[nodes] * self.weights[rows]
        for score in np.flatnonzero(tangents.any(axis=0)):
            own = slice(score, None, self.width)
            effects[:, :, score] = self.trees.shared(nodes[own], prepared[own], shares[own])
        return effects * tangents[:, None, :]

    def fitted_means(self) -> Floats:
        """(n, K), from the replay."""
        if not self.logistic:
            return self.scores

        def means(odds: Floats) -> Floats:
            scores = np.log(odds, dtype=np.float64).reshape(len(odds), -1)
            return self.link.mean(scores @ self.contrast)

        return cast(Floats, map_rows(means, self.odds))

    def out_of_sample(self, data: FitData) -> Floats | None:
        """(n, K): the fitted means, if the mean leverage is too small for them to be memorised."""
        memorised = self.self_influence >= _LITTLE_SELF_INFLUENCE or self.parameters.encodes_labels
        return None if memorised else self.fitted_means()
