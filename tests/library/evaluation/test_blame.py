"""A failing check blames the rows that make it fail, whatever its metric."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import LinearSVC

from modelblame import Debugger, InputError
from modelblame.contract.checks import EvaluationOptions
from modelblame.evaluation.evaluate import evaluate, score
from modelblame.evaluation.metrics import metrics_for
from modelblame.model.tasks import Predictions
from tests.support.tasks import task_with

X = pd.DataFrame({"x": [-3.0, -2.0, -1.5, 1.5, 2.0, 3.0]})
SIGN = LogisticRegression(fit_intercept=False).fit(X, X.x > 0)


def blamed(model, inputs, labels, kind="slice", columns=(), **check):
    """The positions of the rows that a failing check names."""
    y = X.x if isinstance(model, LinearRegression) else X.x > 0
    rows = pd.DataFrame({"x": np.asarray(inputs, float), **dict(columns)})
    debugger = Debugger(model, X, y, holdout=(rows, labels))
    [found] = debugger.evaluate(checks=[{"name": "c", "kind": kind, **check}]).checks
    assert not found.passed
    assert found.failures == len(found.failing_ids)
    return [*map(int, found.failing_ids)]


# The model says True above 0. Rows 0 and 1 are false positives, and 2 to 4 false negatives.
INPUTS = [4, 0.5, -0.1, -0.2, -5, 6, 5, -4, -6, -7]
LABELS = [False, False, True, True, True, True, True, False, False, False]


@pytest.mark.parametrize(
    ("metric", "rows"),
    [
        ("precision", [0, 1]),
        ("lift", [0, 1]),
        ("recall", [2, 3, 4]),
        ("f1", [0, 1, 2, 3, 4]),
        ("accuracy", [0, 1, 2, 3, 4]),
        ("roc_auc", [0, 1, 3, 4]),
    ],
)
def test_a_classifiers_check_blames_the_errors_that_its_metric_counts(metric, rows):
    assert blamed(SIGN, INPUTS, LABELS, metric=metric, min=1.9 if metric == "lift" else 0.9) == rows


def test_a_ranking_check_blames_misplaced_rows_though_the_threshold_gets_them_all_wrong():
    inputs, labels = -np.arange(1, 11), np.isin(np.arange(10), [0, 1, 7])
    assert blamed(SIGN, inputs, labels, metric="average_precision", min=0.9) == [2, 7]


def test_a_log_loss_check_blames_right_predictions_that_are_too_unsure():
    inputs = np.array([0.1, -0.2, 8, 9, 10, 11, -8, -9, -10, -11])
    assert blamed(SIGN, inputs, inputs > 0, metric="log_loss", max=0.05) == [0, 1]


def test_a_percentage_check_blames_the_errors_that_are_large_beside_their_labels():
    labels = np.array([1.0, 2, *range(1000, 1008)])
    said = labels + np.array([1, 1, *[20] * 8])
    model, metric = LinearRegression().fit(X, X.x), "mean_absolute_percentage_error"
    assert blamed(model, said, labels, metric=metric, max=0.1) == [0, 1]
    assert blamed(model, said, labels, max=10) == [*range(2, 10)]


def test_a_gap_blames_every_group_that_is_too_far_behind():
    inputs, groups = np.arange(1, 13) + 0.25, {"team": [*"aaaabbbbcccc"]}
    labels = ~np.isin(np.arange(12), [0, 1, 4])
    check = {"by": "team", "metric": "precision", "max": 0.1, "min_rows": 4}
    assert blamed(SIGN, inputs, labels, "gap", groups, **check) == [0, 1, 4]


def test_a_score_that_is_too_good_blames_no_error():
    assert blamed(SIGN, INPUTS, LABELS, max=0.1) == []


def test_a_model_without_probabilities_has_no_log_loss_to_check():
    with pytest.raises(InputError, match="Use one of"):
        blamed(LinearSVC().fit(X, X.x > 0), INPUTS, LABELS, metric="log_loss", max=1)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_putting_the_blamed_rows_right_passes_the_check(classes, seed):
    random, task = np.random.default_rng(seed), task_with(classes)
    if classes:
        targets = random.integers(classes, size=200)
        perfect = np.eye(classes)[targets]
        outputs = 0.8 * random.dirichlet(np.ones(classes), 200) + 0.2 * perfect
    else:
        targets = random.uniform(1, 9, 200)
        perfect = targets[:, None]
        outputs = perfect + random.normal(size=(200, 1))

    def said(own):
        return Predictions(own, task.decide(own))

    for name, metric in metrics_for(task).items():
        now, best = metric(targets, said(outputs)), metric(targets, said(perfect))
        limit = (now + best) / 2
        rows = metric.blames(targets, said(outputs), limit)
        after = metric(targets, said(np.where(rows[:, None], perfect, outputs)))
        assert not rows.all(), name
        assert after >= limit if metric.higher_is_better else after <= limit, name


def test_an_invariant_blames_only_the_errors_that_point_the_way_of_its_violation():
    """Every probability of True falls as x does. Lowering a false positive's would mend that."""
    check = {"name": "c", "kind": "invariant", "add": {"x": -1}, "expect": "increase"}
    rows = pd.DataFrame({"x": np.array(INPUTS, float)})
    own = Debugger(SIGN, X, X.x > 0, holdout=(rows, LABELS))
    scored = score(own._index.model, own._index.signature, own._model().holdout)
    [[bugs]] = evaluate(own._index.training, scored, EvaluationOptions(checks=[check]))[1]
    assert bugs.ids_of() == ["0", "1"]
