import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modelblame.diagnosis.search.axes import axes_of, members
from modelblame.diagnosis.search.scan import Scan, against_the_rest
from modelblame.diagnosis.search.signals import Signals


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 2**16), st.integers(10, 160), st.integers(8, 30))
def test_the_scan_finds_a_range_exactly_and_scores_it_as_a_z_test(seed, start, width):
    random = np.random.default_rng(seed)
    cells = pd.Series(random.permutation(np.arange(2000) % 200), name="batch")
    planted = cells.between(start, start + width).to_numpy()
    values = random.normal(0, 0.3, 2000) + 3 * planted
    signals = Signals(["label"], [None], values[:, None], np.ones((2000, 1)))
    found = Scan(signals, np.zeros(2000, bool), against_the_rest, axes_of(cells), [], []).best()
    assert (members(found.group, 2000) == planted).all()
    difference = values[planted].mean() - values[~planted].mean()
    assert found.score == pytest.approx(difference**2 / (1 / planted.sum() + 1 / (~planted).sum()))
