"""Nearest neighbours: a prediction is a mean of labels, and its weights are the derivative."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.neighbors._base import _get_weights

from modelblame.arrays import Estimator, Features, Floats, Ints, as_matrix, spaced, take
from modelblame.families.base import Family, compare
from modelblame.model.links import Link, Share, encode
from modelblame.sample import Sample


class Neighbours(Family):
    differentiable = True
    exact = True

    def __init__(self, estimator: Estimator, sample: Sample) -> None:
        super().__init__(estimator, sample)
        self.link = Share() if sample.n_classes else Link()
        self.own_labels = encode(np.ravel(estimator._y), sample.n_classes)
        stored, given = as_matrix(estimator._fit_X), as_matrix(sample.features)
        self.search = estimator
        if stored.shape == given.shape and abs(stored - given).max() <= 1e-9 * abs(given).max():
            self.table_check = compare(sample.encoded, self.own_labels, sample.encoded)
            return
        # The model numbers its rows differently, so search the table's rows instead.
        self.search = clone(estimator).fit(sample.features, sample.targets)
        probe = self.probe(take(sample.features, spaced(len(sample.targets), 1000)))
        self.table_check = compare(probe[0] @ sample.encoded, self.scores(probe), sample.encoded)

    def probe(self, features: Features) -> tuple[Any, Any]:
        """The (inputs, n) weights on the table's rows, and those on the model's own."""
        weights = _weights(self.search, features)
        same = self.search is self.estimator
        return weights, weights if same else _weights(self.estimator, features)

    def scores(self, probe: tuple[Any, Any]) -> Floats:
        return np.asarray(probe[1] @ self.own_labels)

    def pull(self, probe: tuple[Any, Any], seeds: Floats) -> Floats:
        return np.asarray(probe[0].T @ seeds)

    def push(self, probe: tuple[Any, Any], rows: Ints, moves: Floats) -> Floats:
        return np.asarray(probe[0][:, rows].toarray().T[:, :, None] * moves[:, None, :])


def _weights(model: Estimator, features: Features) -> Any:
    distances, rows = model.kneighbors(features)
    weights = _get_weights(distances, model.weights)
    weights = np.ones(rows.shape) if weights is None else weights
    weights = weights / weights.sum(axis=1, keepdims=True)
    starts = np.arange(len(rows) + 1) * rows.shape[1]
    shape = (len(rows), model.n_samples_fit_)
    return sparse.csr_matrix((weights.ravel(), rows.ravel(), starts), shape)
