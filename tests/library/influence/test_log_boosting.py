"""Boosting under a log link, against real refits of each library."""

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from xgboost import XGBRegressor

from modelblame.adapters.inspection import family_of
from modelblame.model.fit_data import FitData
from modelblame.model.tasks.deviance import Poisson
from tests.support.zoo import draw
from tests.support.zoo.case import HIST, LGBM, XGB

MODELS = {
    "hist-poisson": HistGradientBoostingRegressor("poisson", **HIST, l2_regularization=3),
    "hist-gamma": HistGradientBoostingRegressor("gamma", **HIST),
    "lightgbm-poisson": LGBMRegressor(**LGBM, objective="poisson", reg_lambda=2),
    "lightgbm-gamma": LGBMRegressor(**LGBM, objective="gamma", learning_rate=0.3),
    "lightgbm-tweedie": LGBMRegressor(**LGBM, objective="tweedie", tweedie_variance_power=1.3),
    "xgboost-poisson": XGBRegressor(**XGB, objective="count:poisson"),
    "xgboost-gamma": XGBRegressor(**XGB, objective="reg:gamma"),
    "xgboost-tweedie": XGBRegressor(**XGB, objective="reg:tweedie", tweedie_variance_power=1.7),
}


@pytest.mark.parametrize("name", MODELS)
def test_the_derivative_matches_a_finite_difference_of_real_refits(name):
    X, y = draw("count", 200)
    weights, at, step = np.resize([1.0, 2.0], len(y)), X[:4], 2e-3

    def fit(labels):
        return clone(MODELS[name]).fit(X, labels, sample_weight=weights)

    family, _ = family_of(fit(y), FitData(X, y, weights, Poisson()))
    # XGBoost limits its steps under the Poisson loss, so its leaves prove nothing.
    assert family.table_check == ("unverifiable" if name == "xgboost-poisson" else "verified")
    slopes = family.vjp(family.prepare(at), np.ones((4, 1)))[:, 0]

    def margins(labels):
        return np.log(fit(labels).predict(at).astype(float)).sum()

    before = margins(y)
    for row in np.argsort(-np.abs(slopes))[:2]:
        # A nudge to one side may tip a split that is nearly tied.
        found = [(margins(y + s * (np.arange(len(y)) == row)) - before) / s for s in (step, -step)]
        assert min(abs(slope / slopes[row] - 1) for slope in found) < 0.01
