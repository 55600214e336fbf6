"""Gaussian process and kernel ridge regression, which are linear smoothers.

Predictions are `K(X*, X) (K + noise)^-1 y` (Rasmussen and Williams 2006), so the derivative is
exact.
"""

from abc import abstractmethod

import numpy as np
from scipy import linalg

from modelblame.arrays import Estimator, Features, Floats, Ints, as_matrix
from modelblame.contract.results import TableCheck
from modelblame.errors import Unsupported
from modelblame.influence.family import Differentiable, Family
from modelblame.model.fit_data import FitData
from modelblame.model.links import Link
from modelblame.pieces import require_memory


class KernelSmoother(Family, Differentiable):
    """`factor` is the Cholesky factor of `S K S + noise`, with S the roots of the rows' weights."""

    link = Link()
    exact = True
    factor: Floats
    roots: Floats
    #: True when the model subtracts the labels' mean before it fits them.
    centred = False

    def __init__(self, estimator: Estimator, data: FitData) -> None:
        require_memory(2 * 8 * len(data.targets) ** 2, "A kernel model")
        self.estimator = estimator
        self.features = as_matrix(data.features)
        try:
            self.factorise(data)
        except linalg.LinAlgError:
            raise Unsupported("its kernel matrix is not positive definite") from None
        self.table_check = self.check(data)

    @abstractmethod
    def check(self, data: FitData) -> TableCheck:
        """Judge the table by the rows and labels that the model keeps."""

    @abstractmethod
    def factorise(self, data: FitData) -> None:
        """Set the (n, n) `factor` and the (n,) `roots`."""

    @abstractmethod
    def kernel(self, features: Features) -> Floats:
        """(inputs, n), against the table's rows."""

    def prepare(self, features: Features) -> tuple[Floats, Features]:
        """The (inputs, n) kernel against the table, and the inputs themselves."""
        return self.kernel(features), features

    def margins(self, prepared: tuple[Floats, Features]) -> Floats:
        """(inputs, 1)."""
        # The model keeps its own copy of the rows, so its own predict gives the margins.
        return np.asarray(self.estimator.predict(prepared[1]), dtype=np.float64).reshape(-1, 1)

    def _solve(self, sides: Floats) -> Floats:
        """`(K + noise / weights)^-1 sides`, for (n, m) sides."""
        roots = self.roots[:, None]
        # The transpose is Fortran-ordered, which spares LAPACK a copy of the whole factor.
        upper = (self.factor.T, False)
        return np.asarray(roots * linalg.cho_solve(upper, roots * sides, check_finite=False))

    def _weights(
        self, prepared: tuple[Floats, Features], cotangents: Floats | None = None
    ) -> Floats:
        """(n, inputs): each label's weight in each prediction; or (n, 1) under `cotangents`."""
        sides = prepared[0].T if cotangents is None else prepared[0].T @ cotangents
        weights = self._solve(sides)
        if self.centred:
            total = 1.0 if cotangents is None else cotangents.sum()
            weights += (total - weights.sum(axis=0)) / len(weights)
        return weights

    def vjp(self, prepared: tuple[Floats, Features], cotangents: Floats) -> Floats:
        """(n, 1), by one solve for all inputs."""
        return self._weights(prepared, cotangents)

    def jvp(self, prepared: tuple[Floats, Features], rows: Ints, tangents: Floats) -> Floats:
        """(rows, inputs, 1): the rows' smoother weights, times their tangents."""
        return (self._weights(prepared)[rows] * tangents)[:, :, None]

    def out_of_sample(self, data: FitData) -> Floats | None:
        """(n, 1) leave-one-out means in closed form (Rasmussen and Williams, equation 5.12)."""
        if not self.roots.all():
            return None
        labels = data.encoded
        inverse, _ = linalg.lapack.dtrtri(self.factor, lower=1)
        precision = (inverse**2).sum(axis=0) * self.roots**2
        residuals = self._solve(labels - self.centred * labels.mean()) / precision[:, None]
        return np.asarray(labels - residuals)
