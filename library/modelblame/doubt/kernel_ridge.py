"""Predict each row's target from the other rows, by a ridge regression with a Gaussian kernel.

The kernel is approximated on a few hundred landmark rows (Williams and Seeger 2001). A fitted row's
leave-one-out prediction has a closed form, so one fit serves every row.
"""

from collections.abc import Callable

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from modelblame.arrays import Floats, Ints, Matrix, spaced
from modelblame.pieces import by_rows, width_of

_LANDMARKS = 400
# The kernel falls to 1/e at this share of the median squared distance between rows.
_WIDTH = 0.5
_PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0)


def from_other_rows(points: Matrix, fitted: Ints, targets: Floats) -> Floats:
    """(n, K) predictions for every point, from the (fitted, K) targets of the `fitted` ones.

    No row's own target counts. The penalty is the one that predicts the targets best.
    """
    expand = _kernel_features(points[fitted[spaced(len(fitted), _LANDMARKS)]])
    features = expand(points[fitted])
    centre, mean = features.mean(axis=0), targets.mean(axis=0)
    features -= centre
    variances, axes = np.linalg.eigh(features.T @ features)
    features = features @ axes
    moments = features.T @ targets

    def fit(penalty: float) -> tuple[Floats, Floats]:
        """The (features, K) weights, and the (fitted, K) leave-one-out errors."""
        inverse = 1 / (variances[:, None] + penalty)
        leverage = features**2 @ inverse + 1 / len(fitted)
        return inverse * moments, (targets - mean - features @ (inverse * moments)) / (1 - leverage)

    weights, errors = min(map(fit, _PENALTIES), key=lambda found: np.vdot(found[1], found[1]))
    if len(fitted) < points.shape[0]:
        weights, width = axes @ weights, width_of(points) + _LANDMARKS
        predicted = by_rows(
            lambda own: mean + (expand(points[own]) - centre) @ weights, points.shape[0], width
        )
    else:
        predicted = np.empty(targets.shape)
    predicted[fitted] = targets - errors
    return np.asarray(predicted)


def _kernel_features(landmarks: Matrix) -> Callable[[Matrix], Floats]:
    """A function from points to features whose inner products approximate the kernel."""
    squares = euclidean_distances(landmarks, squared=True)
    apart = squares[squares > 1e-9]
    width = _WIDTH * np.median(apart) if len(apart) else 1.0
    values, vectors = np.linalg.eigh(np.exp(-squares / width))
    kept = values > 1e-6 * values[-1]
    whitening = vectors[:, kept] / np.sqrt(values[kept])

    def expand(points: Matrix) -> Floats:
        squares = euclidean_distances(points, landmarks, squared=True)
        return np.asarray(np.exp(-squares / width) @ whitening)

    return expand
