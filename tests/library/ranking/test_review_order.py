"""The default order, doubt, patterns and the fewest changes, on data with a planted mistake."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from modelblame import Debugger
from tests.support.changes import applied, positions
from tests.support.zoo import draw

MODELS = {
    "forest": lambda: RandomForestClassifier(40, random_state=0),
    "tree": lambda: DecisionTreeClassifier(random_state=0),
    "nearest": lambda: KNeighborsClassifier(1),
    "boosting": lambda: LGBMClassifier(n_estimators=40, n_jobs=1, verbose=-1),
    "logistic": LogisticRegression,
}


@cache
def noisy(name):
    """The true label is the sign of `a`. A tenth are flipped, all of them by one vendor."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(2000, 3)), columns=list("abc"))
    vendor = random.choice(list("pqrst"), len(X))
    flipped = (vendor == "q") & (random.random(len(X)) < 0.5)
    y = (X.a > 0).to_numpy() ^ flipped
    return Debugger(MODELS[name]().fit(X, y), X.assign(vendor=vendor), y), X, y, flipped


def bug_at(a, b, c=0.0):
    return {"a": a, "b": b, "c": c}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow_except("forest", "boosting")
def test_doubt_finds_flipped_labels_even_when_the_model_has_memorised_them(name):
    debugger, _, y, flipped = noisy(name)
    doubts = debugger._index.beliefs.doubt(np.arange(len(y)), y.astype(int))
    assert roc_auc_score(flipped, doubts) > 0.95


@pytest.mark.parametrize("method", ["analytic", "weighted_jaccard", "jaccard", "euclidean"])
def test_unrelated_bugs_get_mostly_different_rows(method):
    debugger = noisy("forest")[0]
    one, other = (
        set(positions(debugger.fix(bug_at(-0.3, b, b), True, method=method))) for b in (-1.2, 1.2)
    )
    assert len(one & other) < 8


def test_the_default_order_finds_wrong_labels_and_names_their_source():
    debugger, X, y, flipped = noisy("logistic")
    bug = X[LogisticRegression().fit(X, y).predict(X) != (X.a > 0)][:1]
    default, by_gain = (debugger.fix(bug, bug.a > 0, rank_by=r) for r in ("expected_gain", "gain"))
    assert flipped[positions(default)].mean() > 0.7 > 0.4 > flipped[positions(by_gain)].mean()
    first = default.patterns[0]
    assert (first.column, first.value) == ("vendor", "q")
    assert first.table_share == pytest.approx(0.2, abs=0.02)


def test_each_row_names_the_bugs_that_it_helps():
    debugger, X, _, _ = noisy("forest")
    bugs = [bug_at(-0.4, -1.5), bug_at(-0.4, 1.5)]
    result = debugger.fix(bugs, [True, True], ids=["low", "high"])
    sides = np.where(X.b[positions(result)] > 0, "high", "low")
    assert np.mean([row.helps == [s] for row, s in zip(result.ranking, sides, strict=True)]) >= 0.8
    assert set(sides) == {"low", "high"}


def test_a_fix_is_the_fewest_changes_that_correct_the_bug():
    X, y = draw("binary", 400)
    model, bug = KNeighborsClassifier(9).fit(X, y), X[:1] + 0.1
    label = 1 - model.predict(bug)[0]
    votes = round(9 * model.predict_proba(bug)[0, label])
    result = Debugger(model, X, y).fix(bug, [label])
    assert (len(result.fix.changes), result.fix.bugs_fixed) == (5 - votes, 1)
    assert model.fit(X, applied(result, y)).predict(bug) == label


def test_an_input_that_is_already_right_is_explained_by_the_rows_that_support_it():
    result = noisy("forest")[0].fix(bug_at(2, 0), True)
    assert {row.label for row in result.ranking} == {True}
    assert result.fix.changes == []
    assert any("already gets '0' right" in warning for warning in result.warnings)


@pytest.mark.parametrize(("scale", "least"), [(1, 20), (16, 20)])
def test_among_many_classes_leverage_alone_does_not_decide_the_order(scale, least):
    X, truth = load_digits(return_X_y=True)
    X, y = X / scale, np.where((truth == 3) & (np.arange(len(X)) % 3 == 0), 8, truth)
    model = LogisticRegression(max_iter=2000).fit(X[:900], y[:900])
    bugs = X[900:][(truth[900:] == 3) & (model.predict(X[900:]) == 8)]
    result = Debugger(model, X[:900], y[:900]).fix(bugs, [3] * len(bugs))
    rows = [int(row.training_id) for row in result.ranking[:25]]
    assert (y != truth)[rows].sum() >= least
