"""With everyday settings, far from any optimum, each family still leads with the wrong labels."""

from functools import cache

import numpy as np
import pytest
from scipy import sparse
from sklearn import ensemble, linear_model, naive_bayes, svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.multiclass import OneVsRestClassifier

from modelblame import Debugger

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = 900
SGD = linear_model.SGDClassifier
FOREST = ensemble.RandomForestClassifier(10, min_samples_leaf=3, random_state=0)


@cache
def planted(kind, classes):
    """Features, true labels, and the rows of one segment that were labelled 0 for 1."""
    rng = np.random.default_rng(0)
    truth, segment = rng.integers(classes, size=2 * ROWS), rng.random(2 * ROWS) < 0.15
    if kind == "words":
        rates = rng.gamma(0.3, size=400) * rng.lognormal(0, 0.7, (classes, 400))
        counts = rng.poisson(15 * (rates / rates.sum(axis=1, keepdims=True))[truth])
        own = rng.poisson(0.5, (len(truth), 10)) * segment[:, None]
        X = sparse.csr_matrix(np.column_stack([counts, own]), dtype=float)
        X = sparse.csr_matrix(X.multiply(1 / np.sqrt(X.power(2).sum(axis=1))))
    else:
        X = rng.normal(size=(len(truth), 6)) + 2.5 * np.eye(6)[truth]
        X[:, 5] = 0.3 * X[:, 5] + 2 * segment
    affected = segment & (truth == 1)
    return X, truth, affected, affected & (rng.random(len(truth)) < 0.7)


def hits(model, kind, classes):
    """The planted rows among the top 20. By chance there would be about one."""
    X, truth, affected, wrong = planted(kind, classes)
    labels = np.where(wrong, 0, truth)[:ROWS]
    model = clone(model).fit(X[:ROWS], labels)
    bugs = ROWS + np.flatnonzero((affected & (model.predict(X) != 1))[ROWS:])[:8]
    result = Debugger(model, X[:ROWS], labels).fix(X[bugs], truth[bugs], limit=20)
    assert result.method == "analytic"
    return sum(wrong[int(row.training_id)] for row in result.ranking[:20])


def vote():
    voters = [("a", CalibratedClassifierCV(svm.LinearSVC(), cv=2)), ("b", FOREST)]
    return ensemble.VotingClassifier(voters, voting="soft")


@pytest.mark.parametrize(
    ("model", "kind", "classes"),
    [
        (SGD(random_state=0), "words", 3),
        (svm.LinearSVC(class_weight="balanced"), "words", 2),
        (naive_bayes.MultinomialNB(), "words", 2),
        (vote(), "numbers", 3),
    ],
    ids=str,
)
def test_planted_labels_lead_the_ranking(model, kind, classes):
    assert hits(model, kind, classes) >= 16


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "classes"), [("numbers", 2), ("numbers", 3), ("words", 3)])
@pytest.mark.parametrize(
    "model",
    [
        SGD(random_state=0),
        SGD("log_loss", class_weight="balanced", random_state=0),
        SGD("modified_huber", random_state=0),
        SGD("squared_hinge", learning_rate="adaptive", eta0=0.01, alpha=1e-3, random_state=0),
        svm.LinearSVC(loss="hinge"),
        svm.LinearSVC(penalty="l1"),
        linear_model.RidgeClassifier(class_weight="balanced"),
        naive_bayes.ComplementNB(),
        naive_bayes.BernoulliNB(),
        naive_bayes.GaussianNB(),
        OneVsRestClassifier(FOREST),
        OneVsRestClassifier(svm.LinearSVC()),
        vote(),
    ],
    ids=str,
)
def test_planted_labels_lead_for_every_loss(model, kind, classes):
    if type(model).__name__ == ("GaussianNB" if kind == "words" else "ComplementNB"):
        pytest.skip("It does not take such features.")
    if isinstance(model, naive_bayes.BernoulliNB) and kind == "numbers":
        model = clone(model).set_params(binarize=1.0)  # The next test has the default.
    assert hits(model, kind, classes) >= 16


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 3])
def test_planted_labels_lead_where_the_model_cannot_see_their_segment(classes):
    assert hits(naive_bayes.BernoulliNB(), "numbers", classes) >= 16


@pytest.mark.parametrize("loss", ["squared_error", "huber", "epsilon_insensitive"])
def test_a_robust_loss_does_not_hide_the_labels_that_are_far_wrong(loss):
    rng = np.random.default_rng(0)
    segment = rng.random(500) < 0.2
    X = np.column_stack([rng.normal(size=(500, 3)), segment])
    truth = X @ [1, -1, 0.5, 0] + 0.2 * rng.normal(size=500)
    wrong = segment & (rng.random(500) < 0.4)
    model = linear_model.SGDRegressor(loss=loss, random_state=0).fit(X, truth + 4 * wrong)
    bugs = np.flatnonzero(segment & ~wrong)[:5]
    result = Debugger(model, X, truth + 4 * wrong).fix(X[bugs], model.predict(X[bugs]) - 1)
    assert sum(wrong[int(row.training_id)] for row in result.ranking[:20]) >= 16
