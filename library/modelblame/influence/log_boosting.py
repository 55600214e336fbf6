"""Gradient boosting under the Poisson, gamma and Tweedie losses, with the trees' shapes fixed.

As in `boosting`, a leaf's value is `-rate * G / (H + l2)`. With the variance power p and the margin
m, a row's gradient is `exp((2 - p) m) - y exp((1 - p) m)`. Its Hessian depends on its label too.
"""

import numpy as np

from modelblame.arrays import Floats, Ints, Mask
from modelblame.influence.boosting import UNEXPLAINED, Boosting
from modelblame.influence.ensemble import Ensemble, parameters_of
from modelblame.influence.trees.source import EnsembleParameters, TreeSource
from modelblame.model.fit_data import FitData
from modelblame.model.links import Log
from modelblame.pieces import map_rows, mapped

# A leaf follows from the table if its G is right to this share of the terms that make it up.
_ROUNDING = 1e-4
# A pass in NumPy costs about this many passes of the compiled kernel.
_SLOWER = 10


def boosting_of(source: TreeSource, data: FitData) -> Boosting:
    """The family that suits the trees' link."""
    parameters = parameters_of(source, data)
    logged = isinstance(parameters.link, Log) and not parameters.obstacle
    return (LogBoosting if logged else Boosting)(source, data, parameters)


class LogBoosting(Boosting):
    def __init__(self, source: TreeSource, data: FitData, parameters: EnsembleParameters) -> None:
        Ensemble.__init__(self, source, data, parameters, Log())
        self.omits = ("the trees' splits, which are held fixed", *parameters.omits)
        self.labels, self.row_weights = data.targets, mapped(data.weights * parameters.in_bag)
        scores, (fitted, observed) = self._boost()
        self.scores = mapped(scores)
        #: How hard each label pulls on its leaves in the end, which estimates `jvp`.
        self.weights = mapped(self._terms(scores)[1])

        hessians = self._curvatures(fitted, observed) * parameters.hessian_scale
        penalised, values = hessians + parameters.l2, parameters.values
        follows = self._follow(fitted - observed, penalised, _ROUNDING * (fitted + observed))
        live = self.trees.topology.is_leaf & (values != 0) & (penalised > 1e-12)
        self.inverse_hessian = np.divide(1, penalised, np.zeros_like(values), where=live)
        leverage = (parameters.rate * hessians / parameters.hessian_scale) @ self.inverse_hessian
        self.self_influence = float(leverage) / len(scores)

        total = self.row_weights @ self.labels
        started = np.isclose(total / self.row_weights.sum(), np.exp(parameters.start[0]), 1e-4, 0)
        self.start_slopes = np.array([1 / total if started else 0.0])
        judged = self.trees.topology.is_leaf & (self.trees.topology.parents >= 0)
        if parameters.contradicted:
            self.table_check = "mismatch"
        elif judged.any() and not parameters.omits:
            if follows[judged].all():
                self.table_check = "verified"
            else:
                self.omits += (UNEXPLAINED,)

    def _terms(self, scores: Floats) -> tuple[Floats, Floats]:
        """(n,) twice: `w exp((2 - p) m)` and `w exp((1 - p) m)`."""
        pulls = self.row_weights * np.exp((1 - self.parameters.power) * scores)
        return pulls * np.exp(scores), pulls

    def _curvatures(self, fitted: Floats, observed: Floats, order: int = 1) -> Floats:
        """A derivative of the gradient, `fitted - observed`, by the margin."""
        power = self.parameters.power
        return np.asarray((2 - power) ** order * fitted - (1 - power) ** order * observed)

    def _nodes(self, tree: int) -> tuple[slice, Ints]:
        """A tree's nodes, and each training row's leaf among them."""
        starts = self.trees.topology.starts
        return slice(starts[tree], starts[tree + 1]), self.trees.leaves[tree].astype(np.intp)

    def _boost(self) -> tuple[Floats, Floats]:
        """The (n,) final margins, and (2, nodes): each leaf's sums of the gradient's two terms."""
        values = self.parameters.values
        scores = np.full(len(self.labels), self.parameters.start[0])
        sums = np.zeros((2, len(values)))
        for tree in range(len(self.trees)):
            nodes, leaves = self._nodes(tree)
            fitted, pulls = self._terms(scores)
            for own, term in zip(sums, (fitted, pulls * self.labels), strict=True):
                own[nodes] = np.bincount(leaves, term, len(own[nodes]))
            scores += values[nodes][leaves]
        return scores, sums

    def _follow(self, gradients: Floats, penalised: Floats, slack: Floats) -> Mask:
        """(nodes,): whether each value is the Newton step, once the L1 penalty has shrunk G."""
        parameters = self.parameters
        shrunk = np.sign(gradients) * np.maximum(np.abs(gradients) - parameters.l1, 0)
        return np.asarray(np.abs(parameters.values * penalised / parameters.rate + shrunk) <= slack)

    def vjp(self, prepared: Ints, cotangents: Floats) -> Floats:
        """(inputs, 1) to (n, 1), by backpropagation through the rounds, in O(n x trees)."""
        parameters, by_value = self.parameters, self._by_leaf(prepared, cotangents)
        by_gradient = -parameters.rate * self.inverse_hessian
        by_hessian = -parameters.values * self.inverse_hessian * parameters.hessian_scale
        scores, (adjoints, by_label) = np.array(self.scores), np.zeros((2, len(self.scores)))
        for tree in reversed(range(len(self.trees))):
            nodes, leaves = self._nodes(tree)
            scores -= parameters.values[nodes][leaves]
            own = by_value[nodes] + np.bincount(leaves, adjoints, len(by_value[nodes]))
            through_g, through_h = ((own * by[nodes])[leaves] for by in (by_gradient, by_hessian))
            fitted, pulls = self._terms(scores)
            by_label -= pulls * (through_g + (1 - parameters.power) * through_h)
            observed = pulls * self.labels
            adjoints += through_g * self._curvatures(fitted, observed)
            adjoints += through_h * self._curvatures(fitted, observed, order=2)
        by_label += (cotangents.sum() + adjoints.sum()) * self.start_slopes * self.row_weights
        return np.asarray(by_label[:, None])

    def fitted_means(self) -> Floats:
        return np.asarray(map_rows(np.exp, self.scores[:, None]))

    def estimates_jvp(self, inputs: int) -> bool:
        return inputs > 1 and super().estimates_jvp(_SLOWER * inputs)
