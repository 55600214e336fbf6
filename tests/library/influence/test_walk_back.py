"""The compiled pass back through the trees, when several threads share its blocks of rows."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.special import expit, softmax

from modelblame import Debugger
from modelblame.influence import boosting
from modelblame.influence.trees import kernels, threads
from tests.support.zoo import draw

ROWS, TREES, RATE = 700, 12, 0.3


def margins_of_a_plain_replay(model, X, encoded, weights, logistic):
    """Boost again in NumPy, with the same leaves and starting score but these labels."""
    width = encoded.shape[1]
    leaves = model.predict(X, pred_leaf=True).reshape(len(X), TREES, width)
    mean = np.average(encoded, axis=0, weights=weights)
    start = np.log(mean / (1 - mean * (width == 1))) if logistic else mean
    margins = np.tile(start, (len(X), 1))
    for of_round in leaves.transpose(1, 2, 0):
        chances = expit(margins) if width == 1 else softmax(margins, axis=1)
        gradients = (chances if logistic else margins) - encoded
        spreads = chances * (1 - chances) * width / max(width - 1, 1)
        hessians = spreads if logistic else np.ones_like(margins)
        for k, own in enumerate(of_round):
            G, H = (np.bincount(own, weights * each[:, k]) for each in (gradients, hessians))
            margins[:, k] -= RATE * (G / H)[own]
    return margins


@pytest.fixture
def share_out(monkeypatch):
    """Blocks of 37 rows, among so many threads."""
    monkeypatch.setattr(boosting, "_BLOCK_ROWS", 37)
    return lambda count: monkeypatch.setattr(threads, "_THREADS", count)


def trained(task, weighted, leaves=6):
    X, y = draw(task, ROWS)
    weights = np.random.default_rng(0).uniform(0.5, 2, ROWS) if weighted else np.full(ROWS, 2.0)
    kind = LGBMRegressor if task == "value" else LGBMClassifier
    model = kind(n_estimators=TREES, learning_rate=RATE, num_leaves=leaves, min_child_samples=1)
    model.set_params(verbose=-1, n_jobs=1)
    index = Debugger(model.fit(X, y, weights), X, y, sample_weight=weights)._index
    return model, X, weights, index.model.task.encode(index.training.targets), index.influence


@pytest.mark.parametrize(
    ("task", "weighted", "leaves"),
    [
        ("binary", False, 31),
        ("binary", True, 60),
        ("value", True, 100),
        pytest.param("binary", True, 100, marks=pytest.mark.slow),
        pytest.param("value", False, 200, marks=pytest.mark.slow),
        pytest.param("multi", False, 6, marks=pytest.mark.slow),
        pytest.param("multi", True, 6, marks=pytest.mark.slow),
    ],
)
def test_any_number_of_threads_gives_the_finite_difference(task, weighted, leaves, share_out):
    model, X, weights, encoded, influence = trained(task, weighted, leaves)
    family, random = influence.first.family, np.random.default_rng(1)
    cotangents, move = random.normal(size=(5, encoded.shape[1])), random.normal(size=encoded.shape)
    found = []
    for count in (1, 2, 5, 5, 5):
        share_out(count)
        found.append(family.vjp(family.prepare(X[:5]), cotangents))
        np.testing.assert_array_equal(found[-1], found[0])
    up, down = (
        margins_of_a_plain_replay(model, X, encoded + step * move, weights, task != "value")
        for step in (1e-6, -1e-6)
    )
    expected = np.vdot(cotangents, (up - down)[:5]) / 2e-6
    assert np.vdot(found[0], move) == pytest.approx(expected, rel=1e-4)


def test_the_other_threads_stop_when_one_is_interrupted(share_out, monkeypatch):
    _, X, _, _, influence = trained("binary", False)
    family, walk_back = influence.first.family, kernels.walk_back

    def interrupted(*arguments):
        if arguments[-1] == 0:
            raise KeyboardInterrupt
        walk_back(*arguments)

    share_out(3)
    monkeypatch.setattr(kernels, "walk_back", interrupted)
    with pytest.raises(KeyboardInterrupt):
        family.vjp(family.prepare(X[:1]), np.ones((1, 1)))
