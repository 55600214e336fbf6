"""What every row of `TASKS` and `LOSSES` must do. A new task adds its case to `CASES`."""

import pickle
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import get_args

import numpy as np
import pytest
from lightgbm import LGBMRanker
from scipy import special, stats
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

from modelblame.adapters.objectives import own_task
from modelblame.contract.resources import ModelResult
from modelblame.evaluation.metrics import metrics_for
from modelblame.model.tasks import TASKS
from modelblame.model.tasks.losses import LOSSES

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 3))
SIGNAL = X @ [1.0, -1.0, 0.5] + RANDOM.normal(size=len(X))


@dataclass(frozen=True)
class Case:
    estimator: object
    targets: np.ndarray
    #: The mean loss by an independent implementation, given targets and outputs.
    mean_loss: object
    #: As the field `loss` would state it. Each library's own is in test_objectives.py.
    loss: str | None = None


QUERIES = np.arange(len(X)) // 10


def pairwise_loss(grades, outputs):
    """Log loss on every query's pairs, each as an example of the class "in order"."""
    losses = []
    for own, scores in zip(grades.reshape(-1, 10), outputs.reshape(-1, 10), strict=True):
        high, low = np.nonzero(own[:, None] > own)
        chances, weights = special.expit(scores[high] - scores[low]), 2 ** own[high] - 2 ** own[low]
        losses.append(metrics.log_loss(high >= 0, chances, sample_weight=weights, labels=[0, 1]))
    return np.mean(losses)


CASES = {
    "binary": Case(LogisticRegression(), (SIGNAL > 0).astype(int), metrics.log_loss),
    "multiclass": Case(LogisticRegression(), np.digitize(SIGNAL, [-1, 1]), metrics.log_loss),
    "regression": Case(Ridge(), SIGNAL, metrics.mean_squared_error),
    "ranking": Case(
        LGBMRanker(n_estimators=3, learning_rate=0.01, min_child_samples=5, n_jobs=1, verbose=-1),
        np.digitize(SIGNAL, [-1, 1]).astype(float),
        pairwise_loss,
    ),
}


def of_shares(loss, mean_loss):
    """Labels from 0 to 1 suit every loss, and a mean of neighbours stays among them."""
    targets = special.expit(SIGNAL - 1)
    return Case(KNeighborsRegressor(), targets, lambda t, o: mean_loss(t, o[:, 0]), loss)


CASES |= {
    loss.partition(":")[0]: of_shares(loss, mean_loss)
    for loss, mean_loss in {
        "squared_error": metrics.mean_squared_error,
        "squared_log_error": metrics.mean_squared_log_error,
        "quantile:0.9": partial(metrics.mean_pinball_loss, alpha=0.9),
        "absolute_error": metrics.mean_absolute_error,
        "epsilon_insensitive:1e-4": lambda t, p: np.mean(abs(t - p) - 1e-4),
        "percentage_error": metrics.mean_absolute_error,  # No label is over 1.
        "huber:0.1": lambda t, p: special.huber(0.1, t - p).mean(),
        "pseudo_huber:0.1": lambda t, p: special.pseudo_huber(0.1, t - p).mean(),
        "fair:0.1": lambda t, p: np.mean(0.1 * abs(t - p) - 0.01 * np.log(1 + 10 * abs(t - p))),
        "poisson": metrics.mean_poisson_deviance,
        "gamma": metrics.mean_gamma_deviance,
        "tweedie:1.5": partial(metrics.mean_tweedie_deviance, power=1.5),
        "cross_entropy": lambda t, p: 2 * stats.entropy([t, 1 - t], [p, 1 - p]).mean(),
    }.items()
}
KINDS = TASKS | LOSSES


@pytest.fixture(params=KINDS)
def name(request):
    assert request.param in CASES, f"Add a case for the task {request.param}."
    return request.param


@pytest.fixture
def targets(name):
    return CASES[name].targets


@pytest.fixture
def fitted(name, targets):
    groups = {"group": np.bincount(QUERIES)} if KINDS[name].ranks else {}
    return clone(CASES[name].estimator).fit(X, targets, **groups)


@pytest.fixture
def task(name, fitted, targets):
    return own_task(fitted, targets, CASES[name].loss).within(QUERIES)


@pytest.fixture
def predictions(task, fitted):
    return replace(task.predict(fitted, X, thresholded=False), queries=QUERIES)


def test_the_api_names_every_task():
    named = set(get_args(ModelResult.model_fields["task"].annotation))
    assert named == {*TASKS, "language"}  # Its labels are text, so it has no row of numbers.


def test_a_fitted_model_gets_its_own_task(name, task):
    assert type(task) is KINDS[name]
    assert task.name == (name if name in TASKS else "regression")
    assert pickle.loads(pickle.dumps(task)) == task


def test_predictions_are_the_models_own(task, fitted, predictions):
    assert predictions.outputs.shape == (len(X), task.width)
    np.testing.assert_array_equal(predictions.decided, fitted.predict(X))
    np.testing.assert_array_equal(task.decide(predictions.outputs), predictions.decided)


def test_the_loss_agrees_with_an_independent_one(name, task, predictions, targets):
    expected = CASES[name].mean_loss(targets, predictions.outputs)
    assert task.losses(predictions.outputs, targets).mean() == pytest.approx(expected)
    assert metrics_for(task)[task.loss_name](targets, predictions) == pytest.approx(expected)


def test_the_derivative_agrees_with_a_finite_difference(task, predictions, targets):
    """One output of one row moves at a time, since a ranker's rows are in each other's loss."""
    outputs = predictions.outputs
    steps = 1e-7 * np.eye(outputs.size).reshape(-1, *outputs.shape)
    rises = task.losses(outputs + steps, targets) - task.losses(outputs - steps, targets)
    expected = rises.sum(axis=1).reshape(outputs.shape) / 2e-7
    np.testing.assert_allclose(task.gradients(outputs, targets), expected, rtol=1e-5, atol=1e-6)


def test_outputs_may_have_leading_axes(task, predictions, targets):
    both = np.stack([predictions.outputs, predictions.outputs[::-1]])
    for method in (task.losses, task.gradients, lambda outputs, _: task.decide(outputs)):
        np.testing.assert_array_equal(method(both, targets), [method(o, targets) for o in both])


def test_an_encoded_label_is_a_perfect_prediction(task, predictions, targets):
    perfect = task.decode(task.encode(targets))
    assert not task.wrong(task.decide(perfect), targets).any()
    assert (task.losses(perfect, targets) <= task.losses(predictions.outputs, targets)).all()


def test_another_label_is_wrong(task, targets):
    others = np.roll(targets, 1)
    differs = others != targets
    if task.ranks:  # The rows of a query are wrong together.
        differs = np.isin(QUERIES, QUERIES[differs])
    np.testing.assert_array_equal(task.wrong(others, targets), differs)


def test_no_constant_beats_the_best(task, predictions, targets):
    def loss(constant):
        return task.losses(np.tile(constant, (len(X), 1)), targets).sum()

    best = task.best_constant(targets)
    nearby = 0.99 * best + 0.01 * predictions.outputs
    assert loss(best) <= min(map(loss, nearby)) + 1e-12  # Absolute error is flat around a median.


def test_predicts_mean_says_whether_the_best_constant_is_the_mean(task, targets):
    mean = task.decode(task.encode(targets).mean(axis=0))
    assert np.allclose(task.best_constant(targets), mean) == task.predicts_mean


def test_every_metric_is_defined(task, predictions, targets):
    found = metrics_for(task)
    assert tuple(found) == task.metrics
    assert all(metric(targets, predictions) is not None for metric in found.values())


def test_each_setting_changes_what_is_wrong(task, predictions, targets):
    def wrong(judge):
        return judge.wrong(judge.decide(predictions.outputs), targets)

    for setting in {field.name for field in fields(task)} & set(task.settings):
        assert (wrong(replace(task, **{setting: 0.9})) != wrong(task)).any()
