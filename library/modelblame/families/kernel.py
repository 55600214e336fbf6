"""Gaussian process and kernel ridge regression: predictions are `K(X*, X) (K + noise)^-1 y`."""

import numpy as np
from scipy import linalg

from modelblame.arrays import Estimator, Features, Floats, Ints, as_matrix, spaced, take
from modelblame.errors import Unsupported
from modelblame.families.base import Family, compare
from modelblame.model.links import Link
from modelblame.sample import Sample


class _KernelFamily(Family):
    """`factor` is the Cholesky factor of `S K S + noise`, with S the roots of the rows' weights."""

    link = Link()
    differentiable = True
    exact = True
    factor: Floats
    roots: Floats
    #: True when the model subtracts the labels' mean before it fits them.
    centred = False

    def __init__(self, estimator: Estimator, sample: Sample) -> None:
        super().__init__(estimator, sample)
        self.features = as_matrix(sample.features)
        try:
            self.factorise(sample)
        except linalg.LinAlgError:
            raise Unsupported("its kernel matrix is not positive definite") from None
        labels = sample.encoded
        probe = self.probe(take(sample.features, spaced(len(labels), 200)))
        ours = self._weights(probe).T @ labels
        self.table_check = compare(ours, self.scores(probe), labels, 1e-4)

    def factorise(self, sample: Sample) -> None:
        raise NotImplementedError

    def kernel(self, features: Features) -> Floats:
        """(inputs, n), against the table's rows."""
        raise NotImplementedError

    def probe(self, features: Features) -> tuple[Floats, Features]:
        return self.kernel(features), features

    def scores(self, probe: tuple[Floats, Features]) -> Floats:
        # The model keeps its own copy of the rows, so its own predict is the view.
        return np.asarray(self.estimator.predict(probe[1]), dtype=np.float64).reshape(-1, 1)

    def _solve(self, sides: Floats) -> Floats:
        roots = self.roots[:, None]
        # The transpose is Fortran-ordered, which spares LAPACK a copy of the whole factor.
        upper = (self.factor.T, False)
        return np.asarray(roots * linalg.cho_solve(upper, roots * sides, check_finite=False))

    def _weights(self, probe: tuple[Floats, Features], seeds: Floats | None = None) -> Floats:
        """(n, inputs): the weight of each label in each prediction; or their sum under `seeds`."""
        sides = probe[0].T if seeds is None else probe[0].T @ seeds
        weights = self._solve(sides)
        if self.centred:
            total = 1.0 if seeds is None else seeds.sum()
            weights += (total - weights.sum(axis=0)) / len(weights)
        return weights

    def pull(self, probe: tuple[Floats, Features], seeds: Floats) -> Floats:
        return self._weights(probe, seeds)

    def push(self, probe: tuple[Floats, Features], rows: Ints, moves: Floats) -> Floats:
        return (self._weights(probe)[rows] * moves)[:, :, None]

    def held_out(self, sample: Sample) -> Floats | None:
        """Leave-one-out in closed form (Rasmussen and Williams, equation 5.12)."""
        if not self.roots.all():
            return None
        labels = sample.encoded
        inverse, _ = linalg.lapack.dtrtri(self.factor, lower=1)
        precision = (inverse**2).sum(axis=0) * self.roots**2
        residuals = self._solve(labels - self.centred * labels.mean()) / precision[:, None]
        return np.asarray(labels - residuals)


class GaussianProcess(_KernelFamily):
    def factorise(self, sample: Sample) -> None:
        model = self.estimator
        self.centred = model.normalize_y
        self.roots = np.ones(len(sample.targets))
        if model.optimizer is not None and model.kernel_.n_dims:
            self.omits = ("the fitted kernel, whose hyperparameters are held fixed",)
        if np.array_equal(model.X_train_, self.features):
            self.factor = np.ascontiguousarray(model.L_)
        else:
            noise = np.eye(len(self.roots)) * np.mean(model.alpha)
            self.factor = np.linalg.cholesky(model.kernel_(self.features) + noise)

    def kernel(self, features: Features) -> Floats:
        return np.asarray(self.estimator.kernel_(as_matrix(features), self.features))


class KernelRidge(_KernelFamily):
    def factorise(self, sample: Sample) -> None:
        self.roots = np.sqrt(sample.weights)
        matrix = self.kernel(self.features) * self.roots * self.roots[:, None]
        matrix[np.diag_indices_from(matrix)] += self.estimator.alpha
        self.factor = np.linalg.cholesky(matrix)

    def kernel(self, features: Features) -> Floats:
        return np.array(self.estimator._get_kernel(as_matrix(features), self.features))
