"""Whether a regression label is wrong, or its row only hard to predict: a two-groups model.

A right label lies around its belief by Student's t, on a scale that follows the belief, since dear
things have larger errors than cheap ones. A wrong label could be any label, or beyond them all.
The share of each is fitted, and doubt is the posterior of the second (Box and Tiao 1968).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit, logit

from modelblame.arrays import Floats, spaced

_NORMAL_MAD = 0.6745
_MOST_BINS, _ROWS_A_BIN, _FITTED_ROWS = 20, 50, 4000
# Tails any heavier would explain every wrong label as honest error.
_DEGREES_OF_FREEDOM = (3.0, 50.0)
# Even a table that seems clean may hold a wrong label.
_WRONG_SHARE = (0.005, 0.5)


@dataclass(frozen=True)
class LabelNoise:
    #: (bins,): typical beliefs, and the scale of a right label's error at each.
    levels: Floats
    scales: Floats
    #: The median and the spread of all labels.
    centre: float
    spread: float
    degrees_of_freedom: float = 5.0
    wrong_share: float = 0.05

    @classmethod
    def fit(cls, believed: Floats, labels: Floats) -> "LabelNoise":
        """By maximum likelihood, from (n,) out-of-sample predictions and their labels."""
        rows = spaced(len(labels), _FITTED_ROWS)
        rows = rows[np.argsort(believed[rows], kind="stable")]
        believed, labels = believed[rows], labels[rows]
        bins = np.array_split(
            np.arange(len(rows)), np.clip(len(rows) // _ROWS_A_BIN, 1, _MOST_BINS)
        )
        centre, least = float(np.median(labels)), max(1e-6 * float(labels.std()), 1e-100)
        start = cls(
            np.array([believed[own].mean() for own in bins]),
            np.array([max(robust_scale(labels[own] - believed[own]), least) for own in bins]),
            centre,
            max(robust_scale(labels - centre), least),
        )

        def at(point: Floats) -> "LabelNoise":
            return replace(
                start,
                scales=start.scales * np.exp(point[0]),
                degrees_of_freedom=float(np.exp(point[1])),
                wrong_share=float(expit(point[2])),
            )

        def cost(point: Floats) -> float:
            return -float(np.logaddexp(*at(point)._log_densities(believed, labels)).mean())

        bounds = [(-3, 1), np.log(_DEGREES_OF_FREEDOM), logit(_WRONG_SHARE)]
        return at(minimize(cost, [0, np.log(5), -3], bounds=bounds, tol=1e-6).x)

    def scale_at(self, believed: Floats) -> Floats:
        """(rows,): the typical error of a right label. Past the last bin it grows in proportion."""
        beyond = np.maximum(believed / self.levels[-1], 1) if self.levels[0] > 0 else 1
        return np.asarray(np.interp(believed, self.levels, self.scales) * beyond)

    def doubt(self, believed: Floats, labels: Floats) -> Floats:
        """(rows,): the probability that each label is a wrong one."""
        right, wrong = self._log_densities(believed, labels)
        return np.asarray(expit(wrong - right))

    def log_odds(self, believed: Floats, labels: Floats) -> Floats:
        """(rows,): the log likelihood ratio of each label's being wrong, with no prior."""
        right, wrong = self._log_densities(believed, labels)
        return np.asarray(wrong - right - logit(self.wrong_share))

    def _log_densities(self, believed: Floats, labels: Floats) -> tuple[Floats, Floats]:
        """(rows,) twice: the joint log density of each label with being right, and being wrong."""
        right = stats.t.logpdf(labels, self.degrees_of_freedom, believed, self.scale_at(believed))
        wrong = stats.cauchy.logpdf(labels, self.centre, self.spread)
        return right + np.log1p(-self.wrong_share), wrong + np.log(self.wrong_share)


def robust_scale(errors: Floats) -> float:
    """A standard deviation from the median absolute error, or from the mean where most are 0."""
    sizes = np.abs(errors)
    return float(
        max(np.median(sizes) / _NORMAL_MAD, np.minimum(sizes, np.quantile(sizes, 0.95)).mean() / 2)
    )
