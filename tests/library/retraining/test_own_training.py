"""`retrain=`: the user's own training judges a fix."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from modelblame import Debugger, InputError
from tests.support.zoo import draw

X, CODES = draw("multi", 200)
X, Y = (
    X.set_axis(range(1000, 1200)).assign(feed=np.resize(list("AB"), 200)),
    np.array(list("xyz"))[CODES],
)
FEATURES = list("abcde")


def train(X, y, weights):
    return LogisticRegression(C=0.1).fit(X[FEATURES], y, weights)


MODEL = train(X, Y, None)
WRONG = np.flatnonzero(MODEL.predict(X[FEATURES]) != Y)[:3]


def test_it_gets_the_table_as_it_was_given_with_every_edit_made():
    calls = []
    debugger = Debugger(MODEL, X, Y, ids=X.index, retrain=lambda *given: calls.append(given))
    repair = {"where": {"feed": "B"}, "scale": {"a": 2.0}}
    debugger.refit(reviews={1001: "x"}, removals=[1000], repairs=[repair])
    rows, labels, weights = calls[0]
    assert rows.equals(X.assign(a=X.a.mask(X.feed == "B", 2 * X.a))[1:])
    assert (labels.tolist(), weights.tolist()) == (["x", *Y[2:]], [1.0] * 199)


def test_a_fix_is_judged_by_it():
    result = Debugger(MODEL, X, Y, retrain=train).fix(X.iloc[WRONG], Y[WRONG], verify="refit")
    labels = Y.copy()
    for change in result.fix.changes:
        labels[int(change.training_id)] = change.new_label
    chances = train(X, labels, None).predict_proba(X.iloc[WRONG][FEATURES])[range(3), CODES[WRONG]]
    assert result.verification.loss_after == pytest.approx(-np.log(chances).sum())
    assert (result.verification.retrained, result.verification.reproduced) == ("whole", True)


@pytest.mark.parametrize(
    ("retrain", "reason"),
    [
        (lambda X, y, weights: None, "no predict method"),
        (lambda X, y, weights: 1 / 0, "ZeroDivisionError"),
        (lambda X, y, weights: train(X, y == "x", weights), "classes"),
    ],
)
def test_one_that_fails_leaves_the_fix_unverified_and_says_why(retrain, reason):
    result = Debugger(MODEL, X, Y, retrain=retrain).fix(X.iloc[WRONG], Y[WRONG], verify="refit")
    assert result.verification is None
    assert reason in result.warnings[-1]


def test_it_must_be_a_function():
    with pytest.raises(InputError, match="function"):
        Debugger(MODEL, X, Y, retrain=MODEL)
