"""One case for every family and every way that people wrap one. The contract suite runs all."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse

from modelblame import Debugger
from tests.support.zoo.boosting import BOOSTING
from tests.support.zoo.case import Case
from tests.support.zoo.networks import NETWORKS
from tests.support.zoo.scikit_learn import SCIKIT_LEARN

ROWS = 400
CASES = SCIKIT_LEARN | BOOSTING | NETWORKS
#: Each is another task, setting or wrapper of a family that also has a quick case.
SLOW = {
    *("ols-origin", "ols-wide", "lasso-cv", "gamma", "tweedie-normal", "logistic-wide-binary"),
    *("logistic-balanced-multi", "logistic-l1-multi", "calibrated-multi", "calibrated-forest"),
    *("sgd-huber", "sgd-wide", "linear-svc-wide", "knn-multi", "mlp-binary", "tree-binary"),
    *("forest-binary", "forest-multi", "svm-multi", "gb-multi", "gb-subsampled", "gb-value"),
    *("hist-binary", "hist-multi", "hist-poisson", "lightgbm-balanced", "lightgbm-native-multi"),
    *("lightgbm-multi", "lightgbm-cross-entropy", "lightgbm-large", "xgboost-binary"),
    *("xgboost-sparse", "xgboost-native-multi", "xgboost-dart", "xgboost-poisson"),
    *("catboost-multi", "catboost-ordered", "catboost-ten-steps", "catboost-median"),
    *(
        "quantile",
        "huber",
        "tuned-threshold",
    ),
}


@dataclass
class Fitted:
    case: Case
    model: object
    X: object
    y: np.ndarray
    weights: np.ndarray | None
    bugs: object
    labels: np.ndarray
    debugger: Debugger

    def refit(self, y):
        return fit(self.case, self.X, y, self.weights)


def fit(case, X, y, weights):
    try:
        model = case.make()
    except TypeError as error:
        # The newest versions have every argument, so there a misspelt one still fails.
        if "unexpected keyword argument" in str(error) and sklearn.__version__.startswith("1.6."):
            pytest.skip(f"scikit-learn {sklearn.__version__}: {error}")
        raise
    return model.fit(X, y, **({} if weights is None else {"sample_weight": weights}))


def draw(task, rows, wide=False, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5))
    signal = X @ [1.5, -1, 0.7, 0, 0.3] + 0.5 * X[:, 0] * X[:, 1] + rng.normal(size=rows)
    y = {
        "value": signal * 3 + 10,
        "count": np.exp(signal / 4),
        "binary": (signal > 0.7).astype(int),
        "multi": np.digitize(signal + X[:, 3], [-1, 1.3]),
    }[task]
    if wide:
        words = sparse.random(rows, 1700, 0.01, random_state=seed, format="csr")
        return sparse.hstack([sparse.csr_matrix(X), words], format="csr"), y
    return pd.DataFrame(X, columns=list("abcde")), y


@cache
def fitted(name):
    """The case's model and debugger, with five inputs that it gets wrong."""
    case = CASES[name]
    X, y = draw(case.task, ROWS, case.wide)
    weights = np.random.default_rng(1).uniform(0.5, 2, ROWS) if case.weighted else None
    model = fit(case, X, y, weights)
    fresh, truth = draw(case.task, 200, case.wide, seed=2)
    errors = np.abs(np.ravel(model.predict(fresh)) - truth)
    worst = np.argsort(-errors if case.task in ("value", "count") else errors == 0, kind="stable")[
        :5
    ]
    debugger = Debugger(case.unwrap(model), X, y, sample_weight=weights)
    bugs = fresh[worst] if case.wide else fresh.iloc[worst]
    return Fitted(case, model, X, y, weights, bugs, truth[worst], debugger)


def cases(condition=lambda case: True):
    def variant(name):
        slow = [pytest.mark.slow] if name in SLOW else []
        return pytest.param(name, marks=[pytest.mark.xdist_group(name), *slow])

    chosen = [name for name, case in CASES.items() if condition(case)]
    return pytest.mark.parametrize("name", [*map(variant, chosen)])
