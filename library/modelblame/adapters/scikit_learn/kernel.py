"""GaussianProcessRegressor and KernelRidge."""

import numpy as np

from modelblame.arrays import Features, Floats, as_matrix
from modelblame.influence.kernel import KernelSmoother
from modelblame.model.fit_data import FitData


class GaussianProcess(KernelSmoother):
    """The posterior mean, with the fitted kernel and the model's own Cholesky factor."""

    def factorise(self, data: FitData) -> None:
        model = self.estimator
        self.centred = model.normalize_y
        self.roots = np.ones(len(data.targets))
        if model.optimizer is not None and model.kernel_.n_dims:
            self.omits = ("the fitted kernel, whose hyperparameters are held fixed",)
        if np.array_equal(model.X_train_, self.features):
            self.factor = np.ascontiguousarray(model.L_)
        else:
            noise = np.eye(len(self.roots)) * np.mean(model.alpha)
            self.factor = np.linalg.cholesky(model.kernel_(self.features) + noise)

    def kernel(self, features: Features) -> Floats:
        return np.asarray(self.estimator.kernel_(as_matrix(features), self.features))


class KernelRidge(KernelSmoother):
    """The same smoother, with `alpha` as the noise and with sample weights."""

    def factorise(self, data: FitData) -> None:
        self.roots = np.sqrt(data.weights)
        matrix = self.kernel(self.features) * self.roots * self.roots[:, None]
        matrix[np.diag_indices_from(matrix)] += self.estimator.alpha
        self.factor = np.linalg.cholesky(matrix)

    def kernel(self, features: Features) -> Floats:
        return np.array(self.estimator._get_kernel(as_matrix(features), self.features))
