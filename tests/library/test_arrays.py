import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from modelblame.arrays import top


@given(st.lists(st.integers(-2, 6), max_size=200), st.integers(1, 30))
def test_the_best_rows_come_first_and_ties_keep_their_order(values, count):
    expected = sorted((n for n, v in enumerate(values) if v > 0), key=lambda n: -values[n])
    assert list(top(np.array(values, dtype=float), count)) == expected[:count]
