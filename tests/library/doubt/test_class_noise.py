"""Doubt about a class, read as a probability, where the true chances of the classes are known."""

import numpy as np
import pytest
from scipy.special import softmax

from modelblame.doubt.beliefs import Beliefs


def table(classes, flipped, offset=0.0, rows=20_000):
    """The labels' exact probabilities, the labels, and which of them are wrong."""
    random = np.random.default_rng(0)
    chances = softmax(3 * random.normal(size=(rows, classes)) + offset, axis=1)
    truth = (random.random((rows, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    wrong = random.random(rows) < flipped
    labels = (truth + wrong * random.integers(1, classes, rows)) % classes
    return (1 - flipped) * chances + flipped * (1 - chances) / (classes - 1), labels, wrong


def beliefs_of(outputs, labels, trend=None):
    return Beliefs.of_classes(outputs, labels, np.bincount(labels) / len(labels), trend)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("flipped", [0.05, 0.2])
def test_doubt_is_about_the_share_of_such_labels_that_are_wrong(classes, flipped):
    outputs, labels, wrong = table(classes, flipped)
    doubts = beliefs_of(outputs, labels).doubt(np.arange(len(labels)), labels)
    tenths = np.array_split(np.argsort(doubts), 10)
    assert [doubts[own].mean() for own in tenths] == pytest.approx(
        [wrong[own].mean() for own in tenths], abs=0.15
    )
    disbelief = 1 - outputs[np.arange(len(labels)), labels]
    assert np.mean((doubts - wrong) ** 2) < 0.85 * np.mean((disbelief - wrong) ** 2)


def test_honest_members_of_a_rare_class_are_not_doubted():
    outputs, labels, _ = table(2, 0.0, offset=np.array([0, -9]))
    assert labels.mean() < 0.04
    assert np.median(beliefs_of(outputs, labels).doubt(np.flatnonzero(labels), labels)) < 0.05


def test_a_trend_that_knows_nothing_has_no_say():
    outputs, labels, _ = table(2, 0.1)
    alone, joined = beliefs_of(outputs, labels), beliefs_of(outputs, labels, outputs[::-1])
    np.testing.assert_allclose(joined.smoothed, alone.smoothed, atol=0.01)
