"""Influence functions (Koh and Liang 2017) for models that are linear in their parameters.

At the optimum the gradient `X' (w s (mean - y)) + penalty` is zero, where s is 1 for a canonical
link. By the implicit function theorem, moving the labels by D moves the parameters by `H^-1 X' (w s
D)`. For least squares that is exact, and is `A = X* (X'X + aI)^-1 X'` in Cadamuro et al. 2016.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from modelblame.arrays import Features, Floats, Ints, Mask, Matrix, as_matrix, take
from modelblame.errors import Unsupported
from modelblame.influence.family import Differentiable, Family, Reweighting
from modelblame.influence.hessian import Design, Factorised, Hessian, solver_for
from modelblame.model.fit_data import FitData
from modelblame.model.links import Link, Log, Logit
from modelblame.pieces import by_rows, mapped, width_of

# Multiplications that leave-one-out may spend on a softmax model.
_MOST_LEAVE_ONE_OUT_WORK = 1e11


@dataclass(frozen=True)
class LinearFit:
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
    #: How many such fits the model is made of. They share one budget for factorising.
    copies: int = 1
    #: True when a network made the features.
    embedded: bool = False
    omits: tuple[str, ...] = ()

    def margins(self, matrix: Matrix) -> Floats:
        """(rows, K): `X coef + intercept`."""
        return np.asarray(matrix @ self.coef + self.intercept)

    def strengths(self, strength: float | Floats) -> Floats:
        """(columns, K): a penalty's strength for every parameter, the intercept last."""
        table = np.ones((len(self.coef) + 1, self.coef.shape[1])) * strength
        table[-1] *= self.intercept_penalised
        return table

    def free(self) -> Mask:
        """(columns, K): the active set. A lasso or a sign constraint pins its zeros."""
        free = np.ones((len(self.coef) + 1, self.coef.shape[1]), dtype=bool)
        if np.any(self.l1) or self.non_negative:
            free[:-1] = self.coef != 0
        pinned = self.intercept_penalised and np.any(self.l1)
        free[-1] = self.intercept != 0 if pinned else bool(self.constant)
        return free


class Linear(Family, Differentiable):
    def __init__(
        self, fit: LinearFit, data: FitData, basis: Callable[[Features], Matrix] = as_matrix
    ) -> None:
        """`basis` gives the (rows, features) columns that the model is linear in."""
        self.fit, self.basis = fit, basis
        if fit.coef.shape[1] != data.encoded.shape[1]:
            raise Unsupported("it has one output for each of several targets")
        self.link, self.omits = fit.link, fit.omits
        matrix = self._matrix(data)
        margins = fit.margins(matrix)
        self.means = means = mapped(self.link.mean(margins))
        self.label_weights, curvature = map(mapped, self._local_shape(margins, data))
        # The design is centred under the curvature if the intercept is free.
        centred = bool(fit.constant) and not fit.intercept_penalised
        centre = centred * np.asarray(matrix.T @ curvature) / curvature.sum()
        self.design = Design(matrix, centre, fit.constant)
        free = fit.free()
        softmax = means if means.shape[1] > 1 else None
        hessian = Hessian(self.design, curvature, fit.strengths(fit.l2), free, softmax)
        self.solver = solver_for(hessian, fit.rank, fit.copies, fit.embedded)
        self.exact = type(fit.link) is Link and not (np.any(fit.l1) or fit.non_negative)
        if not free[:-1].all():
            self.omits += ("changes in which coefficients are zero",)
        if fit.class_weights is not None:
            self.reweighting = Reweighting(fit.class_weights, means)

    def _matrix(self, data: FitData) -> Matrix:
        """The training rows' (n, features) columns. Rows that need no change are not copied."""
        features, first = data.features, take(data.features, slice(1))
        unchanged = self.basis(first) is first
        if unchanged and (sparse.issparse(features) or features.flags.c_contiguous):
            return features
        width = max(width_of(features), width_of(self.basis(first)))
        return by_rows(lambda rows: self.basis(take(features, rows)), len(data.targets), width)

    def prepare(self, features: Features) -> Design:
        """The inputs' (inputs, columns) design, X*."""
        return self.design.like(self.basis(features))

    def margins(self, prepared: Design) -> Floats:
        """(inputs, K): `X* coef + intercept`."""
        return self.fit.margins(prepared.matrix)

    def vjp(self, prepared: Design, cotangents: Floats) -> Floats:
        """(n, K): `w s X H^-1 X*' cotangents`, by one inverse-Hessian-vector product."""
        gradients = self.design.times(self._solve(prepared.transposed_times(cotangents)))
        gradients *= self.label_weights[:, None]
        return gradients

    def jvp(self, prepared: Design, rows: Ints, tangents: Floats) -> Floats:
        """(rows, inputs, K): `X* H^-1 x (w s tangent)` for each row x.

        H is symmetric, so solve for whichever are fewer: the rows, or the inputs' margins.
        """
        inputs, width = prepared.shape[0], tangents.shape[1]
        # A rough answer only divides among the bugs a total that `vjp` has found precisely.
        effort = (1e-10, False) if self.exact else (1e-2, True)
        gradient_shifts = tangents * self.label_weights[rows, None]
        moved = self.design.like(self.design.matrix[rows])
        if len(rows) <= inputs * width:
            sides = np.einsum("md,mk->dkm", moved.rows(slice(None)), gradient_shifts, order="C")
            shifts = self.solver.solve(sides, *effort).reshape(len(sides), -1)
            return _centred(prepared.times(shifts).reshape(inputs, width, -1).transpose(2, 0, 1))
        unit = _centred(np.eye(width))
        sides = np.einsum("bd,kl->dkbl", prepared.rows(slice(None)), unit, order="C")
        shifts = self.solver.solve(sides.reshape(len(sides), width, -1), *effort)
        table = moved.times(shifts.reshape(len(sides), -1)).reshape(-1, width, inputs, width)
        return np.asarray(np.einsum("mk,mkbl->mbl", gradient_shifts, table))

    def summed_jvp(self, prepared: Design, rows: Ints, tangents: Floats, along: Floats) -> Floats:
        """(inputs, K): `X* H^-1 X' (w s tangents)`, by one solve."""
        moved = self.design.like(self.design.matrix[rows])
        gradient = moved.transposed_times(tangents * self.label_weights[rows, None])
        return _centred(prepared.times(self._solve(gradient)))

    def _solve(self, gradient: Floats) -> Floats:
        """(columns, K): `H^-1 gradient`."""
        return self.solver.solve(gradient[:, :, None], 1e-10 if self.exact else 1e-3)[:, :, 0]

    def estimates_jvp(self, inputs: int) -> bool:
        return not (self.exact or isinstance(self.solver, Factorised))

    def fitted_means(self) -> Floats:
        """(n, K)."""
        return self.means

    def out_of_sample(self, data: FitData) -> Floats | None:
        """(n, K) approximate leave-one-out means (Rad and Maleki 2020).

        That is one Newton step away from each row, and exact for least squares.
        """
        solver = self.solver
        if not isinstance(solver, Factorised) or solver.root.shape[1] > len(self.means) / 2:
            return None
        margins = mapped(self.fit.margins(self.design.matrix))
        if self.means.shape[1] > 1:
            return self._softmax_left_out(solver, margins, data)
        _, curvature = self._local_shape(margins, data)
        leverage = solver.leverages(self.design)
        reach = self.label_weights * leverage / np.maximum(1 - curvature * leverage, 1e-6)
        del curvature, leverage
        return self.link.mean(margins + reach[:, None] * (self.means - data.encoded))

    def _softmax_left_out(
        self, solver: Factorised, margins: Floats, data: FitData
    ) -> Floats | None:
        """(n, K): each row's margins move by `(I - S C)^-1 S g`.

        S is its (K, K) leverage, C its block of the curvature and g its gradient, `w (p - y)`.
        """
        rows, width = margins.shape
        work = rows * width * solver.root.shape[1] * (len(solver.root) / width + width)
        if work > _MOST_LEAVE_ONE_OUT_WORK:
            return None
        gradients = self.label_weights[:, None] * (self.means - data.encoded)
        for block, leverages in solver.leverage_blocks(self.design):
            chances = self.means[block, :, None]
            weighted = self.label_weights[block, None, None] * chances.transpose(0, 2, 1)
            damped = (1 + 1e-6) * np.eye(width) - (leverages - leverages @ chances) * weighted
            steps = np.linalg.solve(damped, leverages @ gradients[block, :, None])
            margins[block] += steps[:, :, 0]
        return self.link.mean(margins)

    def row_gradients(self, margins: Floats, data: FitData) -> Floats:
        """(n, K): the derivative of each row's weighted loss by its (n, K) margins."""
        label_weights, _ = self._local_shape(margins, data)
        return np.asarray(label_weights[:, None] * (self.link.mean(margins) - data.encoded))

    def _local_shape(self, margins: Floats, data: FitData) -> tuple[Floats, Floats]:
        """(n,) and (n,): the slope of each row's gradient in its label, `w s`, and in its margin.

        The second is the working weight of a generalised linear model (McCullagh and Nelder 1989).
        """
        weights = data.weighted_by(self.fit.class_weights)
        if margins.shape[1] > 1:
            return weights, weights
        mean, power = self.link.mean(margins)[:, 0], self.fit.power
        if isinstance(self.link, Log):
            label_weights = weights * mean ** (1 - power)
            observed = (2 - power) * mean + (power - 1) * data.targets
            # Outside these powers the observed curvature can be negative; use its expectation.
            return label_weights, label_weights * (observed if 1 <= power <= 2 else mean)
        if isinstance(self.link, Logit):
            return weights, weights * np.maximum(mean * (1 - mean), 1e-12)
        return weights, weights


class LastLayer(Linear):
    """A network, as a linear model on its last hidden layer."""

    def __init__(self, fit: LinearFit, data: FitData, basis: Callable[[Features], Matrix]) -> None:
        super().__init__(fit, data, basis)
        self.exact = False

    def out_of_sample(self, data: FitData) -> Floats | None:
        """None, since the hidden layers have seen every label too."""
        return None


def _centred(shifts: Floats) -> Floats:
    """(..., K): for softmax only differences between classes matter, and lie in H's range."""
    return shifts - shifts.mean(axis=-1, keepdims=True) if shifts.shape[-1] > 1 else shifts
