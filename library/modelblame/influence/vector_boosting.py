"""Softmax boosting in which one tree serves every class, as CatBoost's does.

A leaf's value is the vector `-rate * (H + l2 I)^-1 G`, where H sums its rows' full Hessians,
`diag(p) - p p'`. The derivative is found as in `boosting`, from the last tree to the first.
"""

import numpy as np

from modelblame.arrays import Floats, Ints, Mask
from modelblame.influence.boosting import Boosting
from modelblame.influence.trees import kernels
from modelblame.influence.trees.leaf_check import LeafCheck


class VectorBoosting(Boosting):
    """Its `inverse_hessian` is (nodes, K, K)."""

    def _replay(self, encoded: Floats) -> tuple[Floats, Floats, Floats]:
        """(n, K) final scores, (nodes, K) G and (nodes, K, K) H."""
        values, scores = self.parameters.values, np.tile(self.parameters.start, (len(encoded), 1))
        gradients, hessians = np.zeros_like(values), np.zeros((*values.shape, self.width))
        kernels.replay_vectors(
            self.trees.leaves, self.trees.topology.starts, values, np.ascontiguousarray(encoded),
            np.ascontiguousarray(self.weights), scores, gradients, hessians,
        )  # fmt: skip
        return scores, gradients, hessians

    def _invert(
        self, check: LeafCheck, gradients: Floats, hessians: Floats
    ) -> tuple[Floats, float, Mask]:
        parameters = self.parameters
        # H is singular, so CatBoost never lets the penalty fall below its rounding.
        floor = 1.2e-7 * np.einsum("nkk->nk", hessians).max(axis=1, initial=1e-6)
        penalties = np.maximum(parameters.l2, floor)[:, None, None] * np.eye(self.width)
        implied = -np.einsum("nkl,nl->nk", hessians + penalties, parameters.values)
        follows = check.follows(implied.T / parameters.rate, gradients.T).all(axis=0)
        inverse = np.linalg.inv(hessians + penalties)
        return inverse, float(parameters.rate * np.vdot(hessians, inverse)), np.asarray(follows)

    def vjp(self, prepared: Ints, cotangents: Floats) -> Floats:
        """(inputs, K) to (n, K), by backpropagation through the trees, in O(n x trees x K)."""
        values = self.parameters.values
        by_value = self._by_leaf(prepared, cotangents @ self.contrast.T)
        gradients = np.zeros_like(self.odds)
        kernels.step_back_vectors(
            self.trees.leaves, self.trees.topology.starts, values, self.inverse_hessian,
            float(self.parameters.rate), np.ascontiguousarray(self.weights), self.odds.copy(),
            by_value, gradients,
        )  # fmt: skip
        return gradients @ self.contrast

    def _by_leaf(self, nodes: Ints, values: Floats) -> Floats:
        """(nodes, K)."""
        return np.ascontiguousarray(self.trees.sum_by_leaf(nodes, np.ones(nodes.shape), values))

    def _leaf_shifts(self, nodes: Ints, moves: Floats) -> Floats:
        sums = self._by_leaf(nodes, moves)
        return np.asarray(
            self.parameters.rate * np.einsum("nkl,nl->nk", self.inverse_hessian, sums)
        )

    def _direct_effects(self, prepared: Ints, rows: Ints, tangents: Floats) -> Floats:
        effects = np.zeros((len(rows), prepared.shape[1], self.width))
        for own, reached in zip(self.trees.nodes_of_rows(rows), prepared, strict=True):
            row, place = np.nonzero(own[:, None] == reached)
            effects[row, place] += np.einsum("mkl,ml->mk", self.inverse_hessian[own], tangents)[row]
        return effects * (self.parameters.rate * self.weights[rows])[:, None, None]
