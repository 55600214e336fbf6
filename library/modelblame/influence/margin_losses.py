"""Linear models under robust losses, and those of support vector machines and gradient descent.

A loss enters through psi, its derivative by the margin. Where psi jumps, as the hinge's does, it is
smoothed (Koh and Liang 2017, section 4.2): the curvature is then the density of rows at the jump.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import scale

from modelblame.arrays import Features, Floats, Matrix, as_matrix
from modelblame.influence.combined import SideBySide
from modelblame.influence.linear import Linear, LinearFit
from modelblame.model.fit_data import FitData

_MOST_JUDGED_PARAMETERS = 1500
# Large steps leave margins that spread past this, and whose noise is as wide as their spread.
_OVERGROWN_MARGINS = 3.0


@dataclass(frozen=True)
class Loss:
    #: psi(margins, labels, epsilon). Two classes are labelled -1 and 1.
    derivative: Callable[[Floats, Floats, float], Floats]
    #: True when psi jumps, or is flat but for a stretch that few rows may lie on.
    kinked: bool = False


def _past(residuals: Floats, epsilon: float) -> Floats:
    return np.asarray(residuals - np.clip(residuals, -epsilon, epsilon))


#: Under scikit-learn's names, and on its scales.
LOSSES = {
    "hinge": Loss(lambda m, y, _: -y * (m * y < 1), kinked=True),
    "squared_hinge": Loss(lambda m, y, _: -2 * y * np.maximum(1 - m * y, 0)),
    "modified_huber": Loss(lambda m, y, _: -2 * y * np.clip(1 - m * y, 0, 2)),
    "log_loss": Loss(lambda m, y, _: -y * expit(-m * y)),
    "squared_error": Loss(lambda m, y, _: m - y),
    "huber": Loss(lambda m, y, e: np.clip(m - y, -e, e), kinked=True),
    "quantile": Loss(lambda m, y, level: (m > y) - level, kinked=True),
    "epsilon_insensitive": Loss(lambda m, y, e: np.sign(_past(m - y, e)), kinked=True),
    "squared_epsilon_insensitive": Loss(lambda m, y, e: 2 * _past(m - y, e)),
}


class MarginLinear(Linear):
    """A model with one margin. `data.features` must be a `Matrix`."""

    def __init__(
        self, fit: LinearFit, data: FitData, loss: str, epsilon: float, noisy: bool
    ) -> None:
        """`noisy` is true of a fit that jitters, so that no row stays just where it is."""
        self.loss, self.epsilon, self.noisy = loss, epsilon, noisy
        self.sides = np.ones(2) if fit.class_weights is None else fit.class_weights
        super().__init__(replace(fit, class_weights=None), data, _as_given)
        self.exact = False
        if LOSSES[loss].kinked:
            self.omits += (f"the corners of the {loss} loss, which are smoothed",)

    def out_of_sample(self, data: FitData) -> None:
        """None: the margins are not probabilities, or are not at the optimum."""

    def _curvature(self, margin: Floats, labels: Floats, width: float) -> Floats:
        """(n,): the slope of psi across a bandwidth."""
        rise = self._psi(margin + width, labels) - self._psi(margin - width, labels)
        slopes = rise / (2 * width)
        # The floor keeps H invertible when no row lies where the loss is curved.
        return np.asarray(np.maximum(slopes, 1e-6 * (slopes.max() or 1)))

    def _bandwidth(self, spread: float, rows: int) -> float:
        """Silverman's rule for a kinked loss or a noisy fit; else a finite difference's step."""
        smoothed = self.noisy or LOSSES[self.loss].kinked
        return spread * float(rows**-0.2 if smoothed else 1e-6)

    def _psi(self, margins: Floats, labels: Floats) -> Floats:
        return LOSSES[self.loss].derivative(margins, labels, self.epsilon)


class ClassMargin(MarginLinear):
    """A row's slope is the whole change in its gradient when it takes the other of two classes."""

    def row_gradients(self, margins: Floats, data: FitData) -> Floats:
        """(n, 1): `w psi`."""
        psi = self._psi(margins[:, 0], 2.0 * data.targets - 1)
        return (psi * data.weighted_by(self.sides))[:, None]

    def _local_shape(self, margins: Floats, data: FitData) -> tuple[Floats, Floats]:
        margin = margins[:, 0]
        width = max(_spread(margin), 1.0)
        if not (self.noisy and width > _OVERGROWN_MARGINS):
            width = self._bandwidth(width, len(margin))
        first, second = (
            self._psi(margin + np.array([[-width], [width]]), np.array(side)).mean(axis=0)
            for side in (-1.0, 1.0)
        )
        slopes = data.weights * (self.sides[0] * first - self.sides[1] * second)
        curvature = self._curvature(margin, 2.0 * data.targets - 1, width)
        return slopes, data.weighted_by(self.sides) * curvature


class ValueMargin(MarginLinear):
    """A row's slope is `psi(r) / r`, as in iteratively reweighted least squares.

    The tangent of a robust loss would be zero at just the labels that are far wrong.
    """

    def row_gradients(self, margins: Floats, data: FitData) -> Floats:
        """(n, 1): `w psi`."""
        return (self._psi(margins[:, 0], data.targets) * data.weights)[:, None]

    def _local_shape(self, margins: Floats, data: FitData) -> tuple[Floats, Floats]:
        margin, labels = margins[:, 0], data.targets
        spread = max(_spread(margin - labels), 1e-3 * labels.std(), 1e-12)
        width = self._bandwidth(spread, len(margin))
        # A label moves a quantile only by crossing it, so one that lies close pulls no harder.
        nearest = 2 * spread if self.loss == "quantile" else width
        reach = np.copysign(np.maximum(np.abs(margin - labels), nearest), margin - labels)
        slopes = data.weights * self._psi(reach, np.zeros_like(reach)) / reach
        return slopes, data.weights * self._curvature(margin, labels, width)


class Margins(SideBySide):
    """A linear model that was fitted one margin at a time."""

    has_own_judge = True

    def prepare(self, features: Features) -> list[Any]:
        """The inputs are converted once, for all the parts."""
        return super().prepare(as_matrix(features))

    def out_of_sample(self, data: FitData) -> Floats | None:
        """(n, K) leave-one-out means of a logistic or ridge regression on the same features.

        The model's own margins are not probabilities, or are not at an optimum.
        """
        matrix, width = as_matrix(data.features), len(self.parts)
        if (matrix.shape[1] + 1) * width > min(_MOST_JUDGED_PARAMETERS, matrix.shape[0] / 2):
            return None
        if not sparse.issparse(matrix):
            matrix = scale(matrix)
        # The caller undoes the tilt of any class weights that the family declares.
        balance = None if self.reweighting is None else self.reweighting.class_weights
        weights = data.weighted_by(balance)
        judge = LogisticRegression(max_iter=200) if data.task.is_classifier else Ridge()
        with warnings.catch_warnings(action="ignore"):
            judge.fit(matrix, data.targets, weights)
        coef, link = np.atleast_2d(judge.coef_).T, data.task.linear_link
        fit = LinearFit(coef, np.zeros(width) + judge.intercept_, link, l2=1.0)
        data = replace(data, features=matrix, weights=weights)
        return Linear(fit, data).out_of_sample(data)


def _spread(values: Floats) -> float:
    """A standard deviation from the interquartile range."""
    return float(np.subtract(*np.percentile(values, [75, 25]))) / 1.35


def _as_given(features: Features) -> Matrix:
    """The fits for several classes then share one copy of the features."""
    return features
