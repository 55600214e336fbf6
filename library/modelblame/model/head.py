"""A network's last linear layer, as an estimator on the embeddings that reach it.

A network stops training short of any optimum, so fitting its last layer afresh would move it even
on unchanged data. A refit therefore minimises the proximal Bregman objective (Bae et al. 2022): the
loss, less its slope at the network's own weights on its own table, plus `damping / 2` times the
squared distance from those weights. Unchanged data leaves them where they are, and the damped
influence function is this refit's exact derivative.

A regressor's slope is that of its own loss. Its curvature is taken to be the same for every row.
"""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from modelblame.arrays import Array, Features, Floats, as_matrix
from modelblame.model.fit_data import FitData
from modelblame.model.links import Link, Logit, widen

# As a share of the curvature that a least-squares fit would have along a typical direction.
_DAMPING = 1e-2


@dataclass(frozen=True)
class Layer:
    """(width, K) and (K,) weights. K is 1 for a value or two classes, and else their number."""

    coef: Floats
    intercept: Floats
    has_intercept: bool = True

    def margins(self, embeddings: Features) -> Floats:
        """(rows, K)."""
        return np.asarray(as_matrix(embeddings) @ self.coef + self.intercept)


class Head:
    def __init__(self, layer: Layer, classes: Array | None) -> None:
        """`classes` is None for regression."""
        self.layer, self.classes = layer, classes
        #: The network's own weights, and the loss's (width + 1, K) slope there.
        self.start = layer
        self.slope: Floats = np.zeros(0)
        self.damping = 0.0
        #: A regressor's: the mean second derivative of its loss, and the width it is smoothed over.
        self.curvature, self.bandwidth = 2.0, 1.0

    def anchor(self, data: FitData) -> None:
        """Take `data` as what the network was trained on."""
        spread = float(np.var(data.features, axis=0, dtype=np.float64).mean())
        self.damping = _DAMPING * (spread or 1.0) * float(data.weights.sum())
        matrix = as_matrix(data.features)
        if self.classes is None:
            outputs = self.start.margins(matrix)
            errors = np.abs(outputs[:, 0] - data.targets)
            least = 1e-6 * (np.abs(data.targets).max() or 1)
            self.bandwidth = float(max(2 * np.median(errors) * len(errors) ** -0.2, least))
            low, high = (data.targets + side * self.bandwidth for side in (-1, 1))
            rises = data.task.gradients(outputs, low) - data.task.gradients(outputs, high)
            self.curvature = float(rises.mean() / (2 * self.bandwidth)) or 1.0
        self.slope = self._slope(matrix, data)

    def label_slopes(self, margins: Floats, data: FitData) -> Floats:
        """(n,): how much each label pulls for a unit of its error. Under squared error, 1."""
        if self.classes is not None:
            return np.ones(len(margins))
        errors = margins[:, 0] - data.targets
        errors = np.copysign(np.maximum(np.abs(errors), self.bandwidth), errors)
        slopes = data.task.gradients(margins, margins[:, 0] - errors)[:, 0] / errors
        return np.asarray(slopes / self.curvature)

    @property
    def link(self) -> Link:
        return Link() if self.classes is None else Logit()

    @property
    def classes_(self) -> Array:
        if self.classes is None:
            raise AttributeError("classes_")
        return self.classes

    def predict_proba(self, embeddings: Features) -> Floats:
        return widen(self.link.mean(self.layer.margins(embeddings)))

    def predict(self, embeddings: Features) -> Array:
        if self.classes is None:
            return self.layer.margins(embeddings)[:, 0]
        return np.asarray(self.classes[self.predict_proba(embeddings).argmax(axis=1)])

    def refitted(self, data: FitData) -> "Head":
        head, matrix = copy(self), as_matrix(data.features)
        pull = self._slope(matrix, data) - self.slope
        step = self._step(matrix, data.weights, pull) if pull.any() else pull
        coef, intercept = self.start.coef + step[:-1], self.start.intercept + step[-1]
        head.layer = replace(self.start, coef=coef, intercept=intercept)
        return head

    def _slope(self, matrix: Floats, data: FitData) -> Floats:
        """(width + 1, K): `X' w (mean - y)` at `start`, or what stands for that in another loss."""
        means = self.link.mean(self.start.margins(matrix))
        if self.classes is None:
            residuals = data.task.gradients(means, data.targets) / self.curvature
        else:
            residuals = means - data.encoded
        return self._transposed_times(matrix, data.weights[:, None] * residuals)

    def _transposed_times(self, matrix: Floats, rows: Floats) -> Floats:
        return np.vstack([(rows.T @ matrix).T, rows.sum(axis=0) * self.start.has_intercept])

    def _step(self, matrix: Floats, weights: Floats, pull: Floats) -> Floats:
        """(width + 1, K): minimises `sum(w divergence) + pull . step + damping |step|^2 / 2`."""
        margins = self.start.margins(matrix)
        means = self.link.mean(margins)
        # Centred columns, and units in which the answer is about 1, make L-BFGS quick and precise.
        centre = self.start.has_intercept * weights @ matrix / weights.sum()
        units = np.append(np.full(len(centre), self.damping), _DAMPING * weights.sum()) ** -0.5

        def whitened(gradient: Floats) -> Floats:
            centred = np.vstack([gradient[:-1] - np.outer(centre, gradient[-1]), gradient[-1]])
            return np.asarray(centred * units[:, None])

        size = float(np.linalg.norm(whitened(pull)))

        def step_at(point: Floats) -> Floats:
            step = size * point.reshape(pull.shape) * units[:, None]
            step[-1] -= centre @ step[:-1]
            return np.asarray(step)

        def objective(point: Floats) -> tuple[float, Floats]:
            step = step_at(point)
            shifts = matrix @ step[:-1] + step[-1]
            moved = weights[:, None] * (self.link.mean(margins + shifts) - means)
            gradient = self._transposed_times(matrix, moved) + pull
            gradient[:-1] += self.damping * step[:-1]
            value = weights @ self._divergence(margins, means, shifts) + np.vdot(pull, step)
            value += self.damping * np.vdot(step[:-1], step[:-1]) / 2
            return float(value) / size**2, whitened(gradient).ravel() / size

        options = {"maxiter": 500, "ftol": 1e-14, "gtol": 1e-7}
        start = np.zeros(pull.size)
        return step_at(minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x)

    def _divergence(self, margins: Floats, means: Floats, shifts: Floats) -> Floats:
        """(n,): how far each row's loss lies above its tangent, once its margins have shifted."""
        if self.classes is None:
            return np.asarray(shifts[:, 0] ** 2 / 2)
        zeros = np.zeros((len(margins), int(margins.shape[1] == 1)))
        old, new = (log_softmax(np.hstack([zeros, m]), axis=1) for m in (margins, margins + shifts))
        return np.asarray((widen(means) * (old - new)).sum(axis=1))
