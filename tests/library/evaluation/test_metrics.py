"""Metrics against scikit-learn's scorers, worked examples and brute force."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import (
    average_precision_score,
    cohen_kappa_score,
    get_scorer,
    get_scorer_names,
    ndcg_score,
    precision_recall_fscore_support,
    roc_auc_score,
)

from modelblame import Debugger
from modelblame.evaluation.class_metrics import Tally, average_precision, roc_auc
from modelblame.evaluation.intervals import bootstrap
from modelblame.evaluation.ranking_metrics import precision_at_k, reciprocal_rank
from tests.support.zoo import draw


def echoing(predictions, labels, **columns):
    """A model whose prediction is its one input. The rows come four times, as few are refused."""
    X = pd.DataFrame({"x": [-1.0, -2.0, -3.0]})
    rows = pd.DataFrame({"x": predictions})
    copies = [rows.assign(**{name: f"{v}{n}" for name, v in columns.items()}) for n in range(4)]
    holdout = pd.concat(copies), labels * 4
    return Debugger(LinearRegression().fit(X, X.x), X, X.x, holdout=holdout)


@pytest.mark.filterwarnings("ignore:Precision is ill-defined")
@pytest.mark.parametrize(("task", "count"), [("binary", 9), ("multi", 9), ("value", 5)])
def test_values_and_baselines_are_scikit_learns(task, count):
    (X, y), holdout = draw(task, 200), draw(task, 150, seed=1)
    kinds = (
        (LinearRegression, DummyRegressor)
        if task == "value"
        else (LogisticRegression, DummyClassifier)
    )
    model, dummy = (kind().fit(X, y) for kind in kinds)
    metrics = Debugger(model, X, y, holdout=holdout).evaluate().metrics
    assert len(metrics) == count
    for name, found in metrics.items():
        assert found.low < found.value < found.high
        if name == "cohen_kappa":
            assert found.value == pytest.approx(
                cohen_kappa_score(holdout[1], model.predict(holdout[0]))
            )
        elif (name, task) == ("average_precision", "multi"):  # Its scorer takes raw scores.
            chances = model.predict_proba(holdout[0])
            assert found.value == pytest.approx(average_precision_score(holdout[1], chances))
        elif name != "lift":
            sign, scorer = (1, name) if name in get_scorer_names() else (-1, f"neg_{name}")
            expected = [sign * get_scorer(scorer)(one, *holdout) for one in (model, dummy)]
            assert [found.value, found.baseline] == pytest.approx(expected), name
    if task == "binary":
        assert metrics["lift"].value == pytest.approx(
            metrics["precision"].value / holdout[1].mean()
        )


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=12))
@settings(max_examples=20)
def test_ties_and_absent_classes_count_as_in_scikit_learn(rows):
    labels, decided = np.array([(0, 1), (1, 1), *rows]).T
    tally, how = Tally.of(labels, decided, 5), {"average": "macro", "zero_division": 0}
    ours = [tally.macro(each) for each in (tally.precision(), tally.recall(), tally.f1())]
    assert ours == pytest.approx(precision_recall_fscore_support(labels, decided, **how)[:3])
    assert tally.kappa() == pytest.approx(cohen_kappa_score(labels, decided))
    scored = labels == 1, decided / 3
    assert roc_auc(*scored) == pytest.approx(roc_auc_score(*scored))
    assert average_precision(*scored) == pytest.approx(average_precision_score(*scored))


def test_a_worked_percentage_error():
    result = echoing([230, 530, 210, 219], [250, 498, 211, 210]).evaluate()
    assert round(result.metrics["mean_absolute_percentage_error"].value, 3) == 0.048
    assert "too small to conclude" in result.warnings[0]


def test_a_zero_label_leaves_the_percentage_error_undefined():
    result = echoing([1, 2, 3], [0, 2, 4]).evaluate()
    assert "mean_absolute_percentage_error" not in result.metrics
    assert "mean_absolute_percentage_error undefined" in result.warnings[-1]


@pytest.mark.parametrize(("k", "expected"), [(1, 1), (2, 1 / 2), (3, 1 / 3)])
def test_a_worked_ranking(k, expected):
    scores, relevant = [6, 5, 4, 3, 2, 1], [1, 0, 0, 1, 0, 1]
    metrics = echoing(scores, relevant, query="q").evaluate(group_column="query", k=k).metrics
    assert metrics["precision_at_k"].value == pytest.approx(expected)
    assert metrics["precision_at_k"].baseline == pytest.approx(1 / 2)
    assert metrics["mean_average_precision"].value == pytest.approx((1 + 2 / 4 + 3 / 6) / 3)
    assert metrics["mean_reciprocal_rank"].value == 1
    assert metrics["ndcg"].value == pytest.approx(ndcg_score([relevant], [scores]))


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 2)), max_size=4), st.integers(1, 6))
def test_ties_count_as_the_mean_over_their_orders(rows, k):
    rows = [*rows, (True, 1)]
    orders = [
        [hit for hit, _ in sorted(own, key=lambda row: -row[1])] for own in permutations(rows)
    ]
    relevance, scores = np.array(rows, dtype=float).T
    assert precision_at_k(relevance, scores, k) == pytest.approx(np.mean([o[:k] for o in orders]))
    expected = np.mean([1 / (order.index(True) + 1) for order in orders])
    assert reciprocal_rank(relevance, scores) == pytest.approx(expected)


@pytest.mark.parametrize("size", [400, 90_000])
def test_the_bootstrap_gives_a_means_known_interval(size):
    values = np.random.default_rng(0).normal(size=size)
    low, high = bootstrap(lambda rows: values[rows].mean(), size, 0)
    assert high - low == pytest.approx(2 * 1.96 / np.sqrt(size), rel=0.15)
