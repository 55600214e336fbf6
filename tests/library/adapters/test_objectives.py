"""Each regressor's own loss is read from it, and an unknown objective is refused by name."""

import lightgbm
import numpy as np
import pytest
import xgboost
from catboost import CatBoostRegressor
from sklearn import dummy, ensemble, svm, tree
from sklearn import linear_model as linear
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from modelblame import Debugger, InputError, ModelError
from modelblame.adapters.inspection import as_estimator
from modelblame.adapters.objectives import own_task

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(80, 2))
Y = 1 / (1 + np.exp(-X[:, 0] - RANDOM.normal(size=len(X))))


def lgbm(objective, **settings):
    return lightgbm.LGBMRegressor(
        objective=objective, n_estimators=2, verbose=-1, n_jobs=1, **settings
    )


def xgb(objective, **settings):
    return xgboost.XGBRegressor(objective=objective, n_estimators=2, n_jobs=1, **settings)


def cat(loss):
    return CatBoostRegressor(
        2, loss_function=loss, verbose=False, allow_writing_files=False, thread_count=1
    )


def quantile(level=0.9):
    return linear.QuantileRegressor(quantile=level, alpha=0)


def transformed(regressor, func, inverse):
    return TransformedTargetRegressor(regressor, func=func, inverse_func=inverse)


def pulled_in(labels, predictions):
    return predictions - labels, np.ones(len(labels))


def spelt(fitted):
    return own_task(as_estimator(fitted), Y).spelt


READ = [
    (linear.Ridge(), "squared_error"),
    (quantile(), "quantile:0.9"),
    (linear.PoissonRegressor(), "poisson"),
    (linear.GammaRegressor(), "gamma"),
    (linear.TweedieRegressor(power=1.5), "tweedie:1.5"),
    (linear.TweedieRegressor(power=0), "squared_error"),
    (linear.SGDRegressor("huber", epsilon=0.2), "huber:0.2"),
    (svm.SVR(), "epsilon_insensitive:0.1"),
    (svm.LinearSVR(max_iter=10**5), "absolute_error"),
    (dummy.DummyRegressor(strategy="quantile", quantile=0.2), "quantile:0.2"),
    (tree.DecisionTreeRegressor(criterion="absolute_error"), "absolute_error"),
    (ensemble.RandomForestRegressor(2, criterion="poisson"), "poisson"),
    (ensemble.GradientBoostingRegressor(loss="quantile", n_estimators=2), "quantile:0.9"),
    (ensemble.GradientBoostingRegressor(loss="absolute_error", n_estimators=2), "absolute_error"),
    (ensemble.HistGradientBoostingRegressor("quantile", quantile=0.1, max_iter=2), "quantile:0.1"),
    (ensemble.HistGradientBoostingRegressor("gamma", max_iter=2), "gamma"),
    (make_pipeline(StandardScaler(), quantile()), "quantile:0.9"),
    (GridSearchCV(quantile(), {"quantile": [0.7]}, cv=2), "quantile:0.7"),
    (ensemble.BaggingRegressor(quantile(), 2), "quantile:0.9"),
    (ensemble.VotingRegressor([("a", quantile()), ("b", lgbm("quantile"))]), "quantile:0.9"),
    (ensemble.VotingRegressor([("a", linear.Ridge()), ("b", lgbm("l1"))]), "squared_error"),
    (ensemble.StackingRegressor([("a", linear.Ridge())], quantile(), cv=2), "quantile:0.9"),
    (transformed(quantile(), np.log, np.exp), "quantile:0.9"),
    (transformed(quantile(), np.negative, np.negative), "quantile:0.1"),
    (transformed(lgbm("huber", alpha=2), lambda y: y * 10, lambda y: y / 10), "huber:0.2"),
    (transformed(lgbm("poisson"), lambda y: y * 10, lambda y: y / 10), "poisson"),
    (lgbm("l2"), "squared_error"),
    (lgbm("mae"), "absolute_error"),
    (lgbm("quantile", alpha=0.25), "quantile:0.25"),
    (lgbm("fair", fair_c=2), "fair:2"),
    (lgbm("tweedie", tweedie_variance_power=1.2), "tweedie:1.2"),
    (lgbm("xentropy"), "cross_entropy"),
    (xgb("reg:quantileerror", quantile_alpha=0.9), "quantile:0.9"),
    (xgb("reg:absoluteerror"), "absolute_error"),
    (xgb("reg:pseudohubererror", huber_slope=0.3), "pseudo_huber:0.3"),
    (xgb("reg:squaredlogerror"), "squared_log_error"),
    (xgb("count:poisson"), "poisson"),
    (xgb("reg:gamma"), "gamma"),
    (xgb("reg:tweedie", tweedie_variance_power=1.3), "tweedie:1.3"),
    (cat("RMSE"), "squared_error"),
    (cat("Quantile:alpha=0.8"), "quantile:0.8"),
    (cat("Quantile"), "quantile:0.5"),
    (cat("Huber:delta=0.5"), "huber:0.5"),
    (cat("Tweedie:variance_power=1.4"), "tweedie:1.4"),
]


@pytest.mark.parametrize(("estimator", "loss"), READ, ids=[loss for _, loss in READ])
def test_the_loss_is_read_from_the_model(estimator, loss):
    assert spelt(estimator.fit(X, Y)) == loss


def test_a_boosters_own_file_keeps_its_loss():
    text = lgbm("quantile", alpha=0.25).fit(X, Y).booster_.model_to_string()
    raw = xgb("reg:quantileerror", quantile_alpha=0.25).fit(X, Y).get_booster().save_raw()
    assert spelt(lightgbm.Booster(model_str=text)) == "quantile:0.25"
    assert spelt(xgboost.Booster(model_file=raw)) == "quantile:0.25"


def test_a_huber_loss_bends_where_the_model_finds_its_outliers():
    model = linear.HuberRegressor().fit(X, Y)
    beyond = np.abs(model.predict(X) - Y) > own_task(model, Y).loss_parameter
    np.testing.assert_array_equal(beyond, model.outliers_)
    model = ensemble.GradientBoostingRegressor(loss="huber", alpha=0.8, n_estimators=2).fit(X, Y)
    errors = np.abs(next(model.staged_predict(X)) - Y)
    assert np.mean(errors <= own_task(model, Y).loss_parameter) == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (xgb("survival:cox"), "survival:cox"),
        (xgb(pulled_in), "pulled_in"),
        (make_pipeline(StandardScaler(), lgbm(pulled_in)), "pulled_in"),
        (lgbm("cross_entropy_lambda"), "cross_entropy_lambda"),
        (cat("Cox"), "Cox"),
        (cat("Expectile:alpha=0.9"), "Expectile"),
        (ensemble.VotingRegressor([("a", quantile()), ("b", linear.Ridge())]), "quantile:0.9"),
        (transformed(linear.PoissonRegressor(), np.sqrt, np.square), "poisson"),
    ],
)
def test_an_unknown_objective_is_refused_by_name_with_the_remedy(estimator, named):
    with pytest.raises(ModelError, match=f"{named}.*loss="):
        Debugger(estimator.fit(X, Y), X, Y)


def test_a_stated_loss_lets_a_custom_objective_in():
    model = clone(xgb(pulled_in)).fit(X, Y)
    debugger = Debugger(model, X, Y, loss="quantile:0.3")
    assert debugger._index.model.task.spelt == "quantile:0.3"
    assert debugger.fix(X[:2], Y[:2] + 1).ranking


@pytest.mark.parametrize(
    "loss", ["cox", "quantile", "quantile:1", "quantile:nan", "huber:0", "poisson:1", "tweedie:.5"]
)
def test_a_misspelt_loss_is_refused(loss):
    with pytest.raises(InputError, match="loss is"):
        Debugger(linear.Ridge().fit(X, Y), X, Y, loss=loss)


def test_a_classifier_takes_no_loss():
    with pytest.raises(InputError, match="one value"):
        Debugger(linear.LogisticRegression().fit(X, Y > 0.5), X, Y > 0.5, loss="poisson")
