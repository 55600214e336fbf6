import json
import pickle

import lightgbm
import numpy as np
import xgboost
from catboost import CatBoostRegressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from modelblame.adapters.inspection import as_estimator
from modelblame.adapters.settings import changed_settings
from tests.support.datasets import tabular

X = np.random.default_rng(0).random((120, 3))


def configured():
    forest = RandomForestRegressor(random_state=np.random.RandomState(0))
    return [
        tabular(TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)),
        make_pipeline(FunctionTransformer(lambda rows: rows), xgboost.XGBRegressor()),
        GridSearchCV(forest, {"max_depth": np.arange(1, 99)}, cv=KFold(3)),
        CatBoostRegressor(depth=3),
    ]


def test_equal_configurations_have_no_difference_and_others_a_plain_one():
    for one, other in zip(configured(), configured(), strict=True):
        assert changed_settings(one, other) == {}
        said = json.dumps(changed_settings(one, Ridge()), allow_nan=False)
        assert said == json.dumps({"estimator": [type(one).__name__, "Ridge"]})
    search, other = configured()[2], configured()[2].set_params(cv=KFold(4), n_jobs=2)
    [(before, after)] = changed_settings(search, other).values()
    assert (before, after.replace("4", "3")) == (after.replace("4", "3"), before)
    assert "0x" not in before


def test_a_native_booster_differs_by_its_settings_and_not_by_its_rows():
    def light(rows, rate):
        data = lightgbm.Dataset(X[rows], X[rows, 0])
        return as_estimator(lightgbm.train({"learning_rate": rate, "verbose": -1}, data, 2))

    def extreme(rows, rate):
        booster = xgboost.train({"learning_rate": rate}, xgboost.DMatrix(X[rows], X[rows, 0]), 2)
        return as_estimator(pickle.loads(pickle.dumps(booster)))

    for train in (light, extreme):
        assert changed_settings(train(slice(90), 0.5), train(slice(120), 0.5)) == {}
        changed = changed_settings(train(slice(90), 0.5), train(slice(90), 0.25))
        assert changed == {"estimator.learning_rate": ("0.5", "0.25")}
