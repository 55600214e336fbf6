"""Models that are linear in their parameters, by the implicit function theorem.

At the optimum the gradient `X' (w s (mean - y)) + penalty` is zero, where s is 1 for a canonical
link. Moving the labels by D therefore moves the parameters by `H^-1 X' (w s D)`. For least squares
that is exact, and is the paper's `A = X* (X'X + aI)^-1 X'`.
"""

from dataclasses import dataclass

import numpy as np

from modelblame.arrays import Estimator, Features, Floats, Ints, Mask, Matrix, as_matrix
from modelblame.errors import Unsupported
from modelblame.families.base import Family, Reweighting
from modelblame.families.curvature import Design, Factorised, Hessian, solver_for
from modelblame.model.links import Link, Log, Logit
from modelblame.results import TableCheck
from modelblame.sample import Sample

# With fewer parameters for each row than this, a model cannot lean much on any one label.
_FEW_PARAMETERS = 0.05


@dataclass(frozen=True)
class Fitted:
    """A fit that minimises `sum(w * deviance / 2) + l2 |coef|^2 / 2 + l1 |coef|_1`."""

    #: (features, K) and (K,).
    coef: Floats
    intercept: Floats
    link: Link
    l2: float | Floats = 0.0
    l1: float | Floats = 0.0
    #: The constant column's value; 0 without an intercept.
    constant: float = 1.0
    intercept_penalised: bool = False
    non_negative: bool = False
    class_weights: Floats | None = None
    #: The Tweedie variance power, for a log link.
    power: float = 1.0
    rank: int | None = None
    #: How nearly the solver zeroes the gradient, relative to the gradient under shuffled labels.
    precision: float = 1e-2
    converged: bool = True
    omits: tuple[str, ...] = ()


class Linear(Family):
    differentiable = True
    link: Link

    def __init__(self, estimator: Estimator, sample: Sample) -> None:
        super().__init__(estimator, sample)
        self.fit = fit = self.describe(sample)
        if fit.coef.shape[1] != sample.encoded.shape[1]:
            raise Unsupported("it has one output for each of several targets")
        self.link, self.omits = fit.link, fit.omits
        matrix, weights = self.basis(sample.features), sample.weighted_by(fit.class_weights)
        means = self.link.mean(self._scores(matrix))
        self.exposure, curvature = _local_shape(fit, means, sample.encoded, weights)
        self.design = _design(matrix, curvature, fit)
        free = _free(fit)
        softmax = means if means.shape[1] > 1 else None
        hessian = Hessian(self.design, curvature, _strength(fit, fit.l2), free, softmax)
        self.solver = solver_for(hessian, fit.rank)
        self.means = means
        self.exact = type(fit.link) is Link and not (np.any(fit.l1) or fit.non_negative)
        if not free[:-1].all():
            self.omits += ("changes in which coefficients are zero",)
        if fit.class_weights is not None:
            self.reweighting = Reweighting(fit.class_weights, means)
        self.table_check = self._check(sample, free)

    def describe(self, sample: Sample) -> Fitted:
        raise NotImplementedError

    def basis(self, features: Features) -> Matrix:
        """The columns that the model is linear in."""
        return as_matrix(features)

    def probe(self, features: Features) -> Design:
        return self.design.like(self.basis(features))

    def scores(self, probe: Design) -> Floats:
        return self._scores(probe.matrix)

    def _scores(self, matrix: Matrix) -> Floats:
        return np.asarray(matrix @ self.fit.coef + self.fit.intercept)

    def pull(self, probe: Design, seeds: Floats) -> Floats:
        gradient = probe.transposed_times(seeds)[:, :, None]
        solution = self.solver.solve(gradient, 1e-10 if self.exact else 1e-3)
        pulled = self.design.times(solution[:, :, 0])
        pulled *= self.exposure[:, None]
        return pulled

    def push(self, probe: Design, rows: Ints, moves: Floats) -> Floats:
        """H is symmetric, so solve for whichever are fewer: the rows, or the inputs' scores."""
        inputs, width = probe.shape[0], moves.shape[1]
        # A rough answer only divides among the bugs a total that `pull` has found precisely.
        effort = (1e-10, False) if self.exact else (1e-2, True)
        forces = moves * self.exposure[rows, None]
        moved = self.design.like(self.design.matrix[rows])
        if len(rows) <= inputs * width:
            sides = np.einsum("md,mk->dkm", moved.rows(slice(None)), forces, order="C")
            shifts = self.solver.solve(sides, *effort).reshape(len(sides), -1)
            return probe.times(shifts).reshape(inputs, width, -1).transpose(2, 0, 1)
        # For softmax only differences between classes matter, and only they lie in H's range.
        unit = np.eye(width) - (1 / width if width > 1 else 0)
        sides = np.einsum("bd,kl->dkbl", probe.rows(slice(None)), unit, order="C")
        shifts = self.solver.solve(sides.reshape(len(sides), width, -1), *effort)
        table = moved.times(shifts.reshape(len(sides), -1)).reshape(-1, width, inputs, width)
        return np.asarray(np.einsum("mk,mkbl->mbl", forces, table))

    def fitted_means(self) -> Floats:
        return self.means

    def held_out(self, sample: Sample) -> Floats | None:
        """One Newton step away from each row: exactly leave-one-out for least squares."""
        if (
            not isinstance(self.solver, Factorised)
            or self.solver.root.shape[1] > len(self.means) / 2
        ):
            return None
        if self.means.shape[1] > 1:
            few = self.solver.root.shape[1] < _FEW_PARAMETERS * len(self.means)
            return self.means if few else None
        weights = sample.weighted_by(self.fit.class_weights)
        _, curvature = _local_shape(self.fit, self.means, sample.encoded, weights)
        leverage = self.solver.leverages(self.design)
        reach = self.exposure * leverage / np.maximum(1 - curvature * leverage, 1e-6)
        scores = self._scores(self.design.matrix) + reach[:, None] * (self.means - sample.encoded)
        return self.link.mean(scores)

    def _check(self, sample: Sample, free: Mask) -> TableCheck:
        """The gradient must vanish under these labels, where under shuffled ones it would not."""
        fit, encoded = self.fit, sample.encoded
        parameters = np.vstack([fit.coef, fit.intercept / (fit.constant or 1)])
        lasso = _strength(fit, fit.l1)
        pressure = _strength(fit, fit.l2) * parameters + lasso * np.sign(parameters)
        scale = np.sqrt(self.design.squares(self.exposure[:, None]) + _strength(fit, fit.l2))

        def gradient_size(labels: Floats) -> float:
            residuals = self.exposure[:, None] * (self.means - labels)
            gradient = (self.design.transposed_times(residuals) + pressure) * free
            return float(np.linalg.norm(gradient / np.maximum(scale, 1e-9 * scale.max() + 1e-300)))

        if not free[:-1].any():
            return "unverifiable"
        actual = gradient_size(encoded)
        shuffled = gradient_size(np.random.default_rng(0).permutation(encoded))
        if actual < fit.precision * shuffled:
            return "verified"
        # Between the two lies what a loose solver tolerance could also explain.
        return (
            "mismatch"
            if fit.converged and actual > 5 * fit.precision * shuffled
            else "unverifiable"
        )


def _local_shape(
    fit: Fitted, means: Floats, encoded: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """For each row, the gradient's slope in its label and its curvature in its score."""
    mean = means[:, 0]
    if isinstance(fit.link, Log):
        exposure = weights * mean ** (1 - fit.power)
        observed = (2 - fit.power) * mean + (fit.power - 1) * encoded[:, 0]
        # Outside these powers the observed curvature can be negative; use its expectation.
        return exposure, exposure * (observed if 1 <= fit.power <= 2 else mean)
    if isinstance(fit.link, Logit) and means.shape[1] == 1:
        return weights, weights * np.maximum(mean * (1 - mean), 1e-12)
    return weights, weights


def _design(matrix: Matrix, curvature: Floats, fit: Fitted) -> Design:
    centred = bool(fit.constant) and not fit.intercept_penalised
    return Design(
        matrix, centred * np.asarray(matrix.T @ curvature) / curvature.sum(), fit.constant
    )


def _strength(fit: Fitted, strength: float | Floats) -> Floats:
    """A penalty's strength for every parameter, the intercept last."""
    table = np.ones((len(fit.coef) + 1, fit.coef.shape[1])) * strength
    table[-1] *= fit.intercept_penalised
    return table


def _free(fit: Fitted) -> Mask:
    """The parameters that a small change can move: a lasso or a sign constraint pins its zeros."""
    free = np.ones((len(fit.coef) + 1, fit.coef.shape[1]), dtype=bool)
    if np.any(fit.l1) or fit.non_negative:
        free[:-1] = fit.coef != 0
    pinned = fit.intercept_penalised and np.any(fit.l1)
    free[-1] = fit.intercept != 0 if pinned else bool(fit.constant)
    return free
