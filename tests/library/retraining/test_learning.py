"""Learning from reviews, judged by independent refits on rows that it never saw."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge

from modelblame import Debugger
from modelblame.data.decisions.edits import Edits, Relabelling
from modelblame.retraining.learning import learn_from_reviews

pytestmark = pytest.mark.filterwarnings("ignore")


def draw(classes, rows, seed):
    """Rows and their true labels. No classes: values."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4))
    scores = X + 0.2 * random.normal(size=X.shape)
    return X, scores[:, :classes].argmax(axis=1) if classes else scores[:, 0] + X[:, 1]


class Scene:
    """Labellers who call half of class 1 class 0, or who halve values."""

    def __init__(self, classes, form=np.asarray, noisy=True, holdout=400):
        X, self.gold = draw(classes, 600, 0)
        wrong = np.where((self.gold == 1) & (np.arange(600) % 2 == 0), 0, self.gold)
        self.labels = (wrong if classes else self.gold / 2) if noisy else self.gold
        self.X, self.classes, self.form = form(X), classes, form
        self.model = (LogisticRegression() if classes else Ridge()).fit(self.X, self.labels)
        rows, truth = draw(classes, holdout, 1)
        held = (form(rows), truth) if holdout else None
        self.debugger = Debugger(self.model, self.X, self.labels, holdout=held)

    def reviews(self, count=100):
        return Edits(Relabelling(np.arange(count), self.gold[:count]))

    def learn(self, reviews, repairs=None):
        own, edits = self.debugger, (repairs or Edits()).then(reviews)
        return learn_from_reviews(own._index, own._retrainer, reviews, edits, own._model().holdout)

    def error(self, labels):
        X, truth = draw(self.classes, 2000, 2)
        return 1 - clone(self.model).fit(self.X, labels).score(self.form(X), truth)


@pytest.mark.parametrize(
    ("classes", "form"), [(2, np.asarray), (4, sparse.csr_matrix), (0, np.asarray)]
)
@pytest.mark.slow_except("2-asarray", "0-asarray")
def test_it_closes_most_of_the_gap_that_the_plain_refit_leaves(classes, form):
    scene = Scene(classes, form)
    new, learning = scene.learn(reviews := scene.reviews())
    plain = reviews.labels.applied_to(scene.labels)
    before, after, ideal = map(scene.error, (plain, new.applied_to(plain), scene.gold))
    assert after - ideal < (before - ideal) / 2
    assert (learning.choice, learning.rows) == ("relabel", len(new))
    assert f"chose {len(new)}" in learning.reason
    assert (new.targets != scene.labels[new.rows]).all()
    assert scene.debugger._retrainer.fits <= 5  # One checks that a refit reproduces the model.
    again, _ = scene.learn(Edits(reviews.labels[::-1]))
    assert np.array_equal(again.applied_to(plain), new.applied_to(plain))


def test_settled_rows_are_left_alone():
    scene, repaired = Scene(2), np.arange(100, 150)
    repairs = Edits(Relabelling(repaired, scene.labels[repaired]), np.arange(150, 200))
    new, _ = scene.learn(scene.reviews(), repairs)
    assert new.rows.min() >= 200


@pytest.mark.parametrize("classes", [3, 0])
def test_the_holdout_rejects_what_bad_reviews_teach(classes):
    scene = Scene(classes, noisy=False)
    bad = Relabelling(np.arange(60), (scene.gold[:60] + 1) % 3)
    new, learning = scene.learn(Edits(bad))
    assert (len(new), learning.choice, learning.rows) == (0, "plain", 0)
    assert "none beat" in learning.reason


def test_no_class_is_emptied():
    scene = Scene(3, noisy=False)
    own = scene.debugger
    merged = replace(own._model().holdout, targets=own._model().holdout.targets % 2)
    reviews = Edits(Relabelling(np.arange(200), scene.gold[:200] % 2))
    new, learning = learn_from_reviews(own._index, own._retrainer, reviews, reviews, merged)
    labels = reviews.then(Edits(new)).labels.applied_to(scene.labels)
    assert learning.choice == "relabel"
    assert 0 < np.count_nonzero(labels == 2) < 10


@pytest.mark.parametrize(
    ("options", "reviews", "why"),
    [
        ({"holdout": 0}, 100, "holdout"),
        ({"holdout": 20}, 100, "holdout of 30 rows"),
        ({}, 5, "not 5"),
        ({"noisy": False}, 100, "correct no label"),
        ({}, 600, "no unreviewed label"),
    ],
)
def test_without_evidence_it_says_why_and_trains_nothing(options, reviews, why):
    scene = Scene(2, **options)
    new, learning = scene.learn(scene.reviews(reviews))
    assert (len(new), learning.choice, scene.debugger._retrainer.fits) == (0, "plain", 0)
    assert why in learning.reason
