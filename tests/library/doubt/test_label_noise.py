"""Doubt about values, against data whose wrong labels are known."""

import numpy as np
import pytest

from modelblame.doubt.label_noise import LabelNoise


@pytest.mark.parametrize("share", [0, 0.05, 0.2])
def test_doubt_is_the_chance_that_a_price_is_wrong(share):
    random = np.random.default_rng(0)
    believed = np.exp(random.normal(6, 1, 20_000))
    labels = believed * (1 + random.normal(0, 0.1, len(believed)))
    wrong = random.random(len(labels)) < share
    labels[wrong] = random.choice(labels, wrong.sum())
    doubts = LabelNoise.fit(believed, labels).doubt(believed, labels)
    assert doubts.mean() == pytest.approx(share, abs=0.02 + share / 4)
    for rows in (doubts < 0.1, doubts > 0.9):
        assert rows.sum() < 30 or wrong[rows].mean() == pytest.approx(doubts[rows].mean(), abs=0.1)
