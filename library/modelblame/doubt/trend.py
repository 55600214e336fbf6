"""A heavily penalised linear model of the labels: too stiff to bend around one region's."""

import numpy as np
import pandas as pd
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from modelblame.arrays import Array, Floats, Matrix, spaced
from modelblame.doubt.beliefs import outputs_of
from modelblame.doubt.label_noise import LabelNoise
from modelblame.model.tasks import Task

_FITTED_ROWS = 20_000
# The penalty halves the effect of a value that only this share of the rows have.
_PENALTY = 0.05


class Trend:
    """For values it is a single-index model, whose monotone link follows skewed labels."""

    def __init__(self, points: Matrix, targets: Array, task: Task) -> None:
        """`points` is (n, columns), on comparable scales."""
        self.task, chosen = task, spaced(len(targets), _FITTED_ROWS)
        if task.is_classifier:
            chosen = np.union1d(chosen, pd.Series(targets, copy=False).drop_duplicates().index)
        rows, labels = points[chosen].astype(np.float64), targets[chosen]
        variances = StandardScaler(with_mean=False).fit(rows).var_
        penalty = _PENALTY * len(chosen) * max(variances.max(), 1e-9)
        #: Regression: how labels scatter around the trend.
        self.noise: LabelNoise | None = None
        if task.is_classifier:  # Log loss curves about a fifth as much as squared error.
            self.linear = LogisticRegression(C=5 / penalty, tol=1e-3, max_iter=200).fit(
                rows, labels
            )
        else:
            self.linear = Ridge(penalty).fit(rows, labels)
            link = IsotonicRegression().fit(self.linear.predict(rows), labels)
            self.link = link.X_thresholds_, link.y_thresholds_
            self.noise = LabelNoise.fit(self.at(rows)[:, 0], labels)

    def at(self, points: Matrix) -> Floats:
        """(rows, classes) probabilities or (rows, 1) values."""
        outputs = outputs_of(self.linear, points, self.task)
        return outputs if self.task.is_classifier else np.asarray(np.interp(outputs, *self.link))
