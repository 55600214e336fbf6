"""Nearest neighbours: a prediction is a mean of labels, and its weights are the derivative."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.neighbors._base import _get_weights

from modelblame.arrays import Estimator, Features, Floats, Ints, as_matrix
from modelblame.influence.family import Differentiable, Family
from modelblame.influence.stored_rows import check_stored_rows, in_same_order
from modelblame.model.fit_data import FitData


class Neighbours(Family, Differentiable):
    exact = True

    def __init__(self, estimator: Estimator, data: FitData) -> None:
        data.require_memory(4, "A nearest-neighbour model")
        self.estimator = self.search = estimator
        self.link = data.task.mean_link
        self.own_labels = data.task.encode(np.ravel(estimator._y))
        stored, given = as_matrix(estimator._fit_X), as_matrix(data.features)
        self.table_check = check_stored_rows(stored, self.own_labels, given, data.encoded)
        if not in_same_order(stored, given):
            # The model numbers its rows differently, so search the table's rows instead.
            self.search = clone(estimator).fit(data.features, data.targets)

    def prepare(self, features: Features) -> tuple[Any, Any]:
        """The (inputs, n) weights on the table's rows, and those on the model's own."""
        weights = _weights(self.search, features)
        same = self.search is self.estimator
        return weights, weights if same else _weights(self.estimator, features)

    def margins(self, prepared: tuple[Any, Any]) -> Floats:
        """(inputs, K): the weighted mean of the model's own encoded labels."""
        return np.asarray(prepared[1] @ self.own_labels)

    def vjp(self, prepared: tuple[Any, Any], cotangents: Floats) -> Floats:
        """(n, K): `W' cotangents`, with W the (inputs, n) neighbour weights."""
        return np.asarray(prepared[0].T @ cotangents)

    def jvp(self, prepared: tuple[Any, Any], rows: Ints, tangents: Floats) -> Floats:
        """(rows, inputs, K): the rows' columns of W, times their tangents."""
        return np.asarray(prepared[0][:, rows].toarray().T[:, :, None] * tangents[:, None, :])

    def summed_jvp(
        self, prepared: tuple[Any, Any], rows: Ints, tangents: Floats, along: Floats
    ) -> Floats:
        """(inputs, K): `W tangents`."""
        return np.asarray(prepared[0][:, rows] @ tangents)


def _weights(model: Estimator, features: Features) -> Any:
    """Sparse (inputs, n) weights on each input's k nearest rows. Each input's add up to 1."""
    distances, rows = model.kneighbors(features)
    weights = _get_weights(distances, model.weights)
    weights = np.ones(rows.shape) if weights is None else weights
    weights = weights / weights.sum(axis=1, keepdims=True)
    starts = np.arange(len(rows) + 1) * rows.shape[1]
    shape = (len(rows), model.n_samples_fit_)
    return sparse.csr_matrix((weights.ravel(), rows.ravel(), starts), shape)
