"""GaussianProcessRegressor and KernelRidge."""

import numpy as np

from modelblame.arrays import Features, Floats, as_matrix
from modelblame.contract.results import TableCheck
from modelblame.influence.kernel import KernelSmoother
from modelblame.influence.stored_rows import check_stored_rows, in_same_order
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

    def check(self, data: FitData) -> TableCheck:
        model = self.estimator
        labels = np.reshape(model.y_train_, (-1, 1)) * model._y_train_std + model._y_train_mean
        return check_stored_rows(as_matrix(model.X_train_), labels, self.features, data.encoded)

    def kernel(self, features: Features) -> Floats:
        return np.asarray(self.estimator.kernel_(as_matrix(features), self.features))


class KernelRidge(KernelSmoother):
    """The same smoother, with `alpha` as the noise and with sample weights."""

    def factorise(self, data: FitData) -> None:
        self.roots = np.sqrt(data.weights)
        matrix = self.kernel(self.features) * self.roots * self.roots[:, None]
        matrix[np.diag_indices_from(matrix)] += self.estimator.alpha
        self.factor = np.linalg.cholesky(matrix)

    def check(self, data: FitData) -> TableCheck:
        """It keeps no labels, but they are `K dual + alpha dual / w`."""
        model, stored = self.estimator, as_matrix(self.estimator.X_fit_)
        if stored.shape != self.features.shape:
            return "mismatch"
        if np.ptp(data.weights) and not in_same_order(stored, self.features):
            return "unverifiable"  # Which weight belongs to which of its rows is unknown.
        dual, counted = np.reshape(model.dual_coef_, (-1, 1)), data.weights > 0
        kernel = np.asarray(model._get_kernel(stored))[counted]
        labels = kernel @ dual + model.alpha * dual[counted] / data.weights[counted, None]
        single = np.float32 in (dual.dtype, model.X_fit_.dtype)
        precision = np.finfo(np.float32).eps if single else np.finfo(np.float64).eps
        rounding = 20 * float(precision * (np.abs(kernel) @ np.abs(dual)).max())
        return check_stored_rows(
            stored[counted], labels, self.features[counted], data.encoded[counted], rounding
        )

    def kernel(self, features: Features) -> Floats:
        return np.array(self.estimator._get_kernel(as_matrix(features), self.features))
