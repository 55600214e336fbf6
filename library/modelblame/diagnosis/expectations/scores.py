"""Put amounts of any unit and shape on one scale."""

import numpy as np
from scipy.special import ndtri

from modelblame.arrays import Floats

_LARGEST_SCORE = 8.0


class NormalScores:
    """The rank-based inverse normal transform, which no outlier can sway.

    The median scores 0, and the 97.5th percentile about 2. Past the ends of the known values a
    score goes on growing, with the logarithm of the distance. A gap stays NaN.
    """

    def __init__(self, values: Floats) -> None:
        known = values[np.isfinite(values)]
        self.knots, counts = np.unique(known if len(known) else [0.0], return_counts=True)
        self.scores = ndtri((np.cumsum(counts) - counts / 2) / counts.sum())
        self._unit = float(np.ptp(self.knots)) / 5 or 1.0

    def __call__(self, values: Floats) -> Floats:
        beyond = (values - values.clip(self.knots[0], self.knots[-1])) / self._unit
        tail = np.sign(beyond) * np.log1p(np.abs(beyond))
        scores = np.interp(values, self.knots, self.scores) + tail
        return np.asarray(scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE))

    def inverse(self, scores: Floats) -> Floats:
        """The known values, or those between them, that have these scores."""
        return np.asarray(np.interp(scores, self.scores, self.knots))
