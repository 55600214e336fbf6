"""Inverse-Hessian-vector products for a penalised linear model, without ever inverting H.

Parameters have the shape (columns, K), and right-hand sides (columns, K, count).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from modelblame.arrays import Floats, Ints, Mask, Matrix, blocks, dense
from modelblame.errors import ModelError
from modelblame.pieces import batches, width_of

_MOST_FACTORISED_PARAMETERS = 1500
_MOST_FACTORISATION_WORK = 4e10
_MOST_EMBEDDED_PARAMETERS, _LEAST_SLOW_STEP_WORK = 4096, 2e7
_BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class Design:
    """The features less `centre`, then a constant column. Sparse features stay sparse.

    Centring is only a change of basis when the intercept is free, and it conditions H far better.
    """

    matrix: Matrix
    centre: Floats
    constant: float

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape[0], self.matrix.shape[1] + 1

    def like(self, matrix: Matrix) -> "Design":
        """Other (rows, features) under the same centring."""
        return Design(matrix, self.centre, self.constant)

    def rows(self, rows: Ints | slice) -> Floats:
        """(rows, columns): some rows of X, dense."""
        centred = dense(self.matrix[rows]) - self.centre
        return np.column_stack([centred, np.full(len(centred), self.constant)])

    def times(self, parameters: Floats) -> Floats:
        """`X @ parameters`: (columns, m) to (n, m)."""
        slopes = parameters[:-1]
        product = np.asarray(self.matrix @ slopes)
        product += self.constant * parameters[-1] - self.centre @ slopes
        return product

    def transposed_times(self, values: Floats) -> Floats:
        """`X' @ values`: (n, m) to (columns, m)."""
        totals = values.sum(axis=0)
        slopes = self.matrix.T @ values
        slopes -= self.centre[:, None] * totals
        return np.vstack([slopes, self.constant * totals])

    def squares(self, weights: Floats) -> Floats:
        """`(X * X)' @ weights`: (n, m) to (columns, m)."""
        if not sparse.issparse(self.matrix):
            return np.asarray(sum(self.rows(b).T ** 2 @ weights[b] for b in self.blocks()))
        totals, centre = weights.sum(axis=0), self.centre[:, None]
        each = batches(self.shape[0], width_of(self.matrix))
        sums = sum(self.matrix[rows].power(2).T @ weights[rows] for rows in each)
        sums -= 2 * centre * (self.matrix.T @ weights)
        return np.vstack([np.maximum(sums + centre**2 * totals, 0), self.constant**2 * totals])

    def blocks(self) -> list[slice]:
        """Ranges of rows that are small enough to make dense."""
        return blocks(self.shape[0], max(_BLOCK_CELLS // self.shape[1], 64))


@dataclass(frozen=True)
class Hessian:
    """`X' C X + diag(penalty)` on the `free` parameters.

    C is `diag(curvature)` when K is 1. For softmax, `curvature` is the rows' weights and each
    row's block of C is `weight * (diag(p) - p p')`, with p from `probabilities`.
    """

    design: Design
    curvature: Floats
    penalty: Floats
    free: Mask
    probabilities: Floats | None = None

    def times(self, parameters: Floats) -> Floats:
        """The Hessian-vector product, for (columns, K, count) vectors at once."""
        columns, width, count = parameters.shape
        margins = self.design.times(parameters.reshape(columns, -1)).reshape(-1, width, count)
        if (chances := self.probabilities) is not None:
            margins -= np.einsum("ik,ikc->ic", chances, margins)[:, None]
            margins *= chances[:, :, None]
        margins *= self.curvature[:, None, None]
        product = self.design.transposed_times(margins.reshape(len(margins), -1))
        product = product.reshape(parameters.shape)
        product += self.penalty[:, :, None] * parameters
        return product

    def diagonal(self) -> Floats:
        """(columns, K): H's diagonal."""
        chances = self.probabilities
        spread = 1.0 if chances is None else chances * (1 - chances)
        return self.design.squares(self.curvature[:, None] * spread) + self.penalty

    def class_blocks(self, chances: Floats) -> Floats:
        """(K, columns, columns): a softmax H's blocks on the diagonal, one for each class."""
        each = self.penalty.T[:, :, None] * np.eye(len(self.penalty))
        for block in blocks(len(chances), _BLOCK_CELLS // max(self.penalty.shape)):
            rows, own = self.design.rows(block), np.array(chances[block].T, order="C")
            for sums, weights in zip(each, own * (1 - own) * self.curvature[block], strict=True):
                sums += rows.T @ (rows * weights[:, None])
        return each


def solver_for(
    hessian: Hessian, rank: int | None = None, copies: int = 1, embedded: bool = False
) -> "Factorised | ConjugateGradients":
    """Factorise if the model is narrow, else iterate.

    `rank` is the model's own, if known, and `copies` the number of such Hessians that it has.
    Rows `embedded` by a network have each cost far more than their share of a factorisation, so
    there it is also done wherever iterating would make a query slow.
    """
    size, rows = int(hessian.free.sum()) * copies, hessian.design.shape[0]
    cheap = size <= _MOST_FACTORISED_PARAMETERS and rows * size**2 <= _MOST_FACTORISATION_WORK
    repaid = embedded and size <= _MOST_EMBEDDED_PARAMETERS and rows * size >= _LEAST_SLOW_STEP_WORK
    if not (cheap or repaid):
        return ConjugateGradients(hessian)
    if hessian.probabilities is None:
        return Factorised(_root_by_qr(hessian, rank), hessian.free)
    return Factorised(_root_by_eigenvalues(hessian, hessian.probabilities), hessian.free)


@dataclass(frozen=True)
class Factorised:
    """The pseudo-inverse of H is `root @ root.T`."""

    root: Floats
    free: Mask

    def solve(self, sides: Floats, tolerance: float, rough: bool = False) -> Floats:
        """`H^+ sides`, (columns, K, count), by two products. It is never rough."""
        solution = np.zeros_like(sides)
        solution[self.free] = self.root @ (self.root.T @ sides[self.free])
        return solution

    def leverages(self, design: Design) -> Floats:
        """(n,): the leverage `x' H^-1 x` of every row before its curvature, when K is 1."""
        whitened = (design.rows(b)[:, self.free[:, 0]] @ self.root for b in design.blocks())
        return np.concatenate([(block**2).sum(axis=1) for block in whitened])

    def leverage_blocks(self, design: Design) -> Iterator[tuple[slice, Floats]]:
        """Ranges of rows, each with its (rows, K, K) leverages `X_i H^-1 X_i'`, for any K."""
        used, width, rank = self.free.any(axis=1), self.free.shape[1], self.root.shape[1]
        root = np.zeros((used.sum(), width, rank))
        root[self.free[used]] = self.root
        cells = max(width * rank, width**2, design.shape[1])
        for block in blocks(design.shape[0], max(_BLOCK_CELLS // cells, 1)):
            whitened = np.tensordot(design.rows(block)[:, used], root, 1)
            yield block, whitened @ whitened.transpose(0, 2, 1)


def _root_by_qr(hessian: Hessian, rank: int | None) -> Floats:
    """(free, rank) R with `R R' = H^+`, from a QR decomposition in blocks and then an SVD.

    QR never forms X'X, so it keeps the digits that an ill-conditioned design would lose (Golub and
    Van Loan, Matrix Computations).
    """
    free = hessian.free[:, 0]
    triangle = np.diag(np.sqrt(hessian.penalty[free, 0]))
    if not triangle.size:
        return triangle
    for block in hessian.design.blocks():
        rows = hessian.design.rows(block)[:, free] * np.sqrt(hessian.curvature[block])[:, None]
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, rows]), mode="r"))
    scale = np.ones(len(triangle))
    if hessian.penalty.any():  # The solution is then unique, so the columns' units can go.
        scale = 1 / np.maximum(np.linalg.norm(triangle, axis=0), 1e-150)
    elif free[-1]:  # Keep the intercept, which is orthogonal to the rest, clear of the cut.
        scale[-1] = max(np.abs(triangle[:, :-1]).max(initial=0), 1e-150) / abs(triangle[-1, -1])
    _, values, directions = linalg.svd(triangle * scale, lapack_driver="gesvd")
    kept = int((values > values[0] * 1e-12).sum())
    if rank is not None:
        kept = min(kept, rank + int(free[-1]))
    return np.asarray(scale[:, None] * directions[:kept].T / values[:kept])


def _root_by_eigenvalues(hessian: Hessian, chances: Floats) -> Floats:
    """(free, rank) R with `R R' = H^+`, for softmax with (n, K) probabilities `chances`."""
    columns, classes = np.nonzero(hessian.free)
    matrix = np.diag(hessian.penalty[hessian.free])
    each_class = [np.flatnonzero(classes == code) for code in range(chances.shape[1])]
    width = max(hessian.free.shape[0], len(columns))
    for block in blocks(len(chances), max(_BLOCK_CELLS // width, 64)):
        rows = hessian.design.rows(block)[:, columns] * np.sqrt(hessian.curvature[block])[:, None]
        scaled = rows * chances[block][:, classes]
        matrix -= scaled.T @ scaled
        for own in each_class:
            matrix[np.ix_(own, own)] += rows[:, own].T @ scaled[:, own]
    scale = 1 / np.sqrt(np.maximum(np.diag(matrix), 1e-300))
    values, directions = linalg.eigh(matrix * scale * scale[:, None])
    kept = values > values[-1] * 1e-11  # Shifting every class alike changes nothing.
    return np.asarray(scale[:, None] * directions[:, kept] / np.sqrt(values[kept]))


class ConjugateGradients:
    """Conjugate gradients (Hestenes and Stiefel 1952), with a Jacobi preconditioner.

    All right-hand sides advance together, so each step is one sparse product. A softmax model of
    few columns is preconditioned by whole blocks, since its classes are only loosely coupled.
    """

    _MOST_STEPS = 3000
    # Multiplications by a stored feature that a rough solution may spend. It takes two steps all
    # the same, unless there are many classes: then the preconditioner alone may have to do.
    _ROUGH_WORK = 3e7
    _MANY_CLASSES = 32
    _MOST_BLOCK_WORK = 4e9

    def __init__(self, hessian: Hessian) -> None:
        self.hessian = hessian
        diagonal = hessian.diagonal()
        penalised = bool(hessian.penalty.any())
        # Without a penalty H may be singular. Slight damping then picks the least-norm solution,
        # which scaling the columns would distort.
        self.damping = 0.0 if penalised else 1e-9 * float(diagonal.mean())
        scale = 1 / np.maximum(diagonal, 1e-12 * diagonal.max()) if penalised else 1.0
        self.scale = (scale * hessian.free)[:, :, None]

    def solve(self, sides: Floats, tolerance: float, rough: bool = False) -> Floats:
        """`H^-1 sides`, (columns, K, count), until the residual falls by the factor `tolerance`.

        A `rough` solution may stop short of that, to bound the work.
        """
        residual = sides * self.hessian.free[:, :, None]
        direction = self._precondition(residual)
        size = _dot(residual, direction)
        enough = size * tolerance**2
        work = (self.hessian.design.matrix.size + len(sides)) * sides[0].size
        if rough and work > self._ROUGH_WORK and sides.shape[1] >= self._MANY_CLASSES:
            return direction
        solution = np.zeros_like(sides)
        for steps in range(self._MOST_STEPS):
            going = size > enough
            if not going.any() or (rough and steps >= max(2, self._ROUGH_WORK / work)):
                return solution
            image = self.hessian.times(direction)
            if self.damping:
                image += self.damping * direction
            step = np.divide(size, _dot(direction, image), out=np.zeros_like(size), where=going)
            solution += step * direction
            residual -= step * image
            scaled = self._precondition(residual)
            previous, size = size, _dot(residual, scaled)
            direction *= np.divide(size, previous, out=np.zeros_like(size), where=going)
            direction += scaled
        raise ModelError(
            "This model is too ill-conditioned for the analytic method. Use the method "
            "'euclidean', or train with a penalty.",
            "method",
        )

    def _precondition(self, residual: Floats) -> Floats:
        """(columns, K, count): an approximation of `H^-1 residual`."""
        if self._inverse_blocks is None:
            return residual * self.scale
        # Moving every class alike changes no probability. The blocks cannot see that.
        by_class = residual.transpose(1, 0, 2)
        solved = self._inverse_blocks @ (by_class - by_class.mean(axis=0))
        return np.ascontiguousarray((solved - solved.mean(axis=0)).transpose(1, 0, 2))

    @cached_property
    def _inverse_blocks(self) -> Floats | None:
        """(K, columns, columns), if every class is penalised alike and they are cheap to find."""
        hessian, columns = self.hessian, len(self.scale)
        if (
            (chances := hessian.probabilities) is None
            or self.damping
            or not hessian.free.all()
            or np.ptp(hessian.penalty, axis=1).any()
            or chances.size * columns**2 > self._MOST_BLOCK_WORK
            or chances.shape[1] * columns**2 > _BLOCK_CELLS
        ):
            return None
        slight = 1e-9 / self.scale.transpose(1, 0, 2) * np.eye(columns)
        return np.asarray(np.linalg.inv(hessian.class_blocks(chances) + slight))


def _dot(left: Floats, right: Floats) -> Floats:
    """(count,): the inner products of two (columns, K, count) stacks."""
    return np.asarray(np.einsum("dkc,dkc->c", left, right))
