"""A regressor's own loss decides its bugs, its ranking, its fix and its verdict."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from sklearn import metrics
from sklearn.linear_model import HuberRegressor, LinearRegression, QuantileRegressor

from modelblame import Debugger
from modelblame.adapters.scikit_learn.perceptron import head
from modelblame.model.fit_data import FitData
from modelblame.model.head import Head, Layer
from modelblame.model.tasks.losses import parse_loss

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(2400, 2))
Y = 50 + 5 * X[:, 0] + 4 * RANDOM.normal(size=len(X))
TRAINING, UNSEEN = slice(800), slice(800, None)


def upper(labels):
    return QuantileRegressor(quantile=0.9, alpha=0).fit(X[TRAINING], labels[TRAINING])


@pytest.fixture(scope="module")
def calibrated():
    return Debugger(upper(Y), X[TRAINING], Y[TRAINING], holdout=(X[UNSEEN], Y[UNSEEN]))


def test_a_quantiles_tolerance_is_wider_on_the_side_that_it_is_meant_to_err_on():
    task = replace(parse_loss("quantile:0.9"), tolerance=1.0)
    errors = np.array([-1.1, -0.9, 8.9, 9.1])
    assert task.wrong(errors, np.zeros(4)).tolist() == [True, False, False, True]


def test_few_of_a_calibrated_quantiles_misses_are_bugs(calibrated):
    task, predicted = calibrated._index.model.task, upper(Y).predict(X[UNSEEN])
    assert task.wrong(predicted, Y[UNSEEN]).sum() < (Y[UNSEEN] > predicted).sum() / 8
    assert task.wrong(predicted, Y[UNSEEN] + 20).mean() > 0.95


@pytest.mark.slow
def test_a_quantiles_metrics_are_pinball_loss_and_coverage(calibrated):
    predicted, found = upper(Y).predict(X[UNSEEN]), calibrated.evaluate().metrics
    pinball = metrics.mean_pinball_loss(Y[UNSEEN], predicted, alpha=0.9)
    assert found["mean_pinball_loss"].value == pytest.approx(pinball)
    assert found["coverage"].value == pytest.approx(np.mean(Y[UNSEEN] <= predicted))


def test_a_suggested_label_is_the_typical_one_and_not_the_quantile():
    planted = np.arange(len(Y)) % 16 == 0
    spoilt = Y + 30 * planted
    debugger, bugs = Debugger(upper(spoilt), X[TRAINING], spoilt[TRAINING]), X[-20:]
    result = debugger.fix(bugs, 50 + 5 * bugs[:, 0], limit=25)
    rows = [int(row.training_id) for row in result.ranking]
    suggested = np.array([row.suggested_label for row in result.ranking])
    assert planted[rows].mean() >= 0.8
    assert np.mean(suggested - 50 - 5 * X[rows, 0]) < 3  # The quantile lies 5.1 above the mean.


def test_a_count_may_be_further_off_where_it_is_larger():
    task = replace(parse_loss("poisson"), loss_tolerance=1.0)
    assert task.wrong(np.array([1.0, 100.0]), np.array([5.0, 105.0])).tolist() == [True, False]


@pytest.mark.parametrize("loss", ["quantile:0.8", "absolute_error", "huber:1", "gamma"])
def test_the_optimal_fix_lowers_the_own_loss_as_far_as_any_shift_can(loss):
    """The bugs share their features, so a fix can only shift one prediction."""
    model, bugs = LinearRegression().fit(X[:40], Y[:40]), np.zeros((7, 2))
    labels, task = np.array([51, 52, 53, 54, 56, 60, 75.0]), parse_loss(loss)
    debugger = Debugger(model, X[:40], Y[:40], loss=loss)
    result = debugger.fix(bugs, labels, rank_by="gain", budget=20, bounded=False, verify="refit")
    best = minimize_scalar(lambda at: task.losses(np.array([[at]]), labels).sum(), (50, 60)).fun
    assert result.verification.loss_after == pytest.approx(best, rel=0.01)
    assert result.fix.loss_after == pytest.approx(result.verification.loss_after)


@pytest.mark.parametrize("model", [QuantileRegressor(quantile=0.8, alpha=0), HuberRegressor()])
def test_a_robust_linear_models_derivative_foresees_a_real_refit(model):
    """Wild labels get their true values, which on average pull as little as the prediction."""
    spoilt = Y[TRAINING] + 40 * (X[TRAINING, 1] > 1) * (np.arange(800) % 8 == 0)
    fitted, rows = model.fit(X[TRAINING], spoilt), np.flatnonzero(spoilt != Y[TRAINING])
    family = Debugger(fitted, X[TRAINING], spoilt)._index.influence.first.family
    mended, at = spoilt.copy(), np.array([[0, 2.0]])
    mended[rows] = fitted.predict(X[rows])
    before = fitted.predict(at)
    estimate = family.jvp(family.prepare(at), rows, (mended - spoilt)[rows, None]).sum()
    [shift] = model.fit(X[TRAINING], Y[TRAINING]).predict(at) - before
    assert estimate == pytest.approx(shift, rel=0.4)


def test_a_networks_last_layer_is_refitted_by_its_own_loss():
    """Under absolute error, a label pulls no harder for being wilder."""
    data = FitData(X[TRAINING], Y[TRAINING], np.ones(800), parse_loss("absolute_error"))
    layer = Head(Layer(np.array([[5.0], [0.0]]), np.array([50.0])), None)
    layer.anchor(data)
    predicted, at = layer.predict(data.features), X[-3:]
    [rows] = np.nonzero(data.targets < predicted - 6)

    def shift(labels):
        targets = data.targets.copy()
        targets[rows] = labels
        return layer.refitted(replace(data, targets=targets)).predict(at) - layer.predict(at)

    assert not shift(data.targets[rows] - 1000).any()
    family, moves = head(layer, data), (predicted - data.targets)[rows, None]
    estimate = family.jvp(family.prepare(at), rows, moves).sum(axis=0)[:, 0]
    np.testing.assert_allclose(estimate, shift(predicted[rows]), rtol=1e-3)


@pytest.mark.slow
def test_a_calibrated_quantile_on_clean_data_gets_no_proven_cause(calibrated):
    assert not any(cause.proven for cause in calibrated.diagnose().causes)


@pytest.mark.slow
def test_a_repair_that_raises_a_quantile_to_its_place_is_better():
    """It raises the squared error, since the predictions move away from the mean."""
    feed = np.arange(len(Y)) % 2
    spoilt = np.where(feed, Y - 12, Y)
    holdout = X[UNSEEN], Y[UNSEEN]
    debugger = Debugger(upper(spoilt), X[TRAINING], spoilt[TRAINING], holdout=holdout)
    outcome = debugger.judge(upper(Y))
    before, after = outcome.holdout.metrics_before, outcome.holdout.metrics_after
    assert after["mean_squared_error"] > before["mean_squared_error"]
    assert "is better" in str(outcome)


def test_two_versions_with_different_losses_are_judged_by_the_newer(calibrated):
    earlier = Debugger(LinearRegression().fit(X[TRAINING], Y[TRAINING]), X[TRAINING], Y[TRAINING])
    result = calibrated.fix(X[-3:], Y[-3:] + 30, since=earlier)
    assert "Both versions are judged by this version's loss, quantile:0.9." in result.warnings
