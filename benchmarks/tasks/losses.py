"""Regressors under each loss. In one segment, a quarter of the labels are three times too large.

For the lower quantile they are three times too small, since it would not notice larger ones. The
bugs are the 30 unseen rows of the segment whose loss the fault raised most.
"""

from functools import partial

import numpy as np
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import GammaRegressor, HuberRegressor
from xgboost import XGBRegressor

from benchmarks.incidents import REPORTED, rows_of
from benchmarks.tasks.scene import TOP, Scene
from modelblame import Debugger
from modelblame.adapters.objectives import own_task
from tests.support.changes import positions
from tests.support.datasets import tabular

TRAINING, UNSEEN, BUGS, SHARE, FACTOR = 3000, 3000, 30, 0.25, 3
SEGMENTS = {"california_housing": ("ocean_proximity", "NEAR BAY"), "bike_sharing": ("season", 3)}
_lightgbm = partial(LGBMRegressor, n_estimators=60, num_leaves=12, n_jobs=1, verbose=-1)
_xgboost = partial(XGBRegressor, n_estimators=40, max_depth=4, n_jobs=1)
_histogram = partial(HistGradientBoostingRegressor, max_iter=40, max_leaf_nodes=12)
MODELS = [
    _lightgbm(objective="quantile", alpha=0.9),
    _xgboost(objective="reg:quantileerror", quantile_alpha=0.1),
    _lightgbm(objective="l1"),
    HuberRegressor(),
    _histogram("poisson"),
    GammaRegressor(alpha=0.01),
    _xgboost(objective="reg:tweedie"),
]


def scene(name, estimator, seed=0):
    rows = rows_of(REPORTED[name]).drop(columns="date", errors="ignore")
    rows = rows.sample(TRAINING + UNSEEN, random_state=seed).reset_index(drop=True)
    true, (column, value) = rows.pop("label").to_numpy(float), SEGMENTS[name]
    inside, X = (rows[column] == value).to_numpy(), rows[:TRAINING]

    def fit(labels):
        return tabular(clone(estimator)).fit(X, labels)

    task = own_task(clean := fit(true[:TRAINING]), true)
    lower = task.loss == "quantile" and task.loss_parameter < 0.5
    planted = inside[:TRAINING] & (np.random.default_rng(seed).random(TRAINING) < SHARE)
    y = true[:TRAINING] * np.where(planted, 1 / FACTOR if lower else FACTOR, 1)
    model, unseen = fit(y), TRAINING + np.flatnonzero(inside[TRAINING:])

    def losses(fitted, places):
        return task.losses(fitted.predict(rows.iloc[places])[:, None], true[places])

    bugs = unseen[np.argsort(losses(clean, unseen) - losses(model, unseen))[:BUGS]]
    result = Debugger(model, X, y).fix(rows.iloc[bugs], true[bugs], limit=TOP)

    def loss_after(mended):
        labels = y.copy()
        labels[mended] = true[mended]
        return losses(fit(labels) if len(mended) else model, bugs).mean()

    ranked = np.array(positions(result, TOP))
    return Scene(task.spelt, name, type(estimator).__name__, planted, ranked, loss_after)


def scenes():
    return (scene(name, estimator) for estimator in MODELS for name in SEGMENTS)
