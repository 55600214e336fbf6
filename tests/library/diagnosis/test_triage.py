"""Each cause, planted where there is no doubt about it, gets its reading."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from modelblame import Debugger
from tests.support.datasets import tabular


@pytest.fixture(scope="module", params=[RandomForestClassifier, RandomForestRegressor])
def debugger(request):
    """The label is x > 0, but for a wrong square, a band of coin tosses and a hole."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(-10, 10, (4000, 2)), columns=["x", "y"]).assign(site="a")
    X = X.query("(x + 5) ** 2 + (y + 5) ** 2 > 9")
    labels = (X.x > 0) ^ X.eval("5 < x < 8 and 5 < y < 8")
    labels = labels.mask(X.y.abs() < 1, random.random(len(X)) < 0.5).astype(int)
    model = tabular(request.param(30, min_samples_leaf=10, random_state=0)).fit(X, labels)
    tolerance = 0.1 if request.param is RandomForestRegressor else None
    return Debugger(model, X, labels, tolerance=tolerance)


@pytest.mark.parametrize(
    ("bug", "label", "reading", "evidence"),
    [
        ({"x": 6.5, "y": 6.5}, 1, "wrong_labels", "25 of 25 near rows"),
        ({"x": -6, "y": 6}, 1, "supported", "25 of 25 near rows"),
        ({"x": -6, "y": 0}, 1, "undecided", "near rows"),
        ({"x": -5, "y": -5}, 1, "outside_data", "farther from the training rows"),
        ({"x": 30, "y": 5}, 0, "outside_data", "x is 30"),
        ({"x": None, "y": 5}, 0, "outside_data", "x is empty"),
        ({"x": 3, "y": 5, "site": "b"}, 0, "outside_data", "site is 'b'"),
    ],
)
def test_a_bug_gets_the_reading_of_its_cause(debugger, bug, label, reading, evidence):
    triage = debugger.fix({"site": "a"} | bug, [label]).bugs[0].triage
    assert triage.reading == reading
    assert evidence in triage.evidence


def test_a_disagreement_that_follows_the_batch_is_the_labels_fault():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(size=900), "batch": random.choice(["a", "b"], 900)})
    labels = X.eval("x > 0 and batch == 'a'")
    model = LogisticRegression().fit(X[["x"]], labels)
    triage = Debugger(model, X, labels).fix({"x": 0.5}, [True]).bugs[0].triage
    assert (triage.reading, "batch is 'b'" in triage.evidence) == ("wrong_labels", True)


def test_a_text_in_unknown_words_is_outside_the_data():
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in random.integers(0, 80, 9)) for _ in range(300)]
    labels = ["w1" in text for text in texts]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, labels)
    known, foreign = Debugger(model, texts, labels).fix([texts[0], "un texte w1"], [0, 0]).bugs
    assert (known.triage.near_ids[0], foreign.triage.reading) == ("0", "outside_data")
    assert known.triage.reading != "outside_data"


def prices(rows, seed):
    """Errors grow with the price, which is far from linear in the features."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("abc"))
    return X, np.exp(6 + X.a + 0.4 * X.b * X.c + random.normal(0, 0.25, rows)).to_numpy()


def test_the_worst_errors_on_an_untouched_price_table_cast_little_doubt():
    (X, y), (rows, truth) = prices(3000, 0), prices(2000, 1)
    model = LGBMRegressor(n_jobs=1, verbose=-1).fit(X, y)
    worst = np.argsort(-np.abs(model.predict(rows) - truth))[:100]
    result = Debugger(model, X, y).fix(rows.iloc[worst], truth[worst])
    assert sum(bug.triage.reading == "wrong_labels" for bug in result.bugs) <= 10
    assert np.median([row.doubt for row in result.ranking]) < 0.5
    for bug in result.bugs:  # The evidence is true of the rows that it names.
        near = y[list(map(int, bug.triage.near_ids))]
        backers = np.sum(np.abs(near - bug.prediction) < np.abs(near - bug.label))
        assert (
            backers <= bug.triage.near_with_prediction <= backers + bug.triage.near_rows - len(near)
        )


@pytest.mark.slow
def test_ordinary_inputs_in_many_dimensions_are_inside_the_data():
    X = np.random.default_rng(0).normal(size=(700, 384))
    y = X[:, 0] > 0
    debugger = Debugger(LogisticRegression().fit(X[:600], y[:600]), X[:600], y[:600])
    X[600, 7] = 12
    outside = [bug.triage.reading == "outside_data" for bug in debugger.fix(X[600:], ~y[600:]).bugs]
    assert outside[0]
    assert sum(outside) <= 4
