import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from modelblame.data.tables.facets import build_facets
from modelblame.diagnosis.patterns import find_patterns


def test_random_rows_have_nothing_in_common():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 12, (3000, 20))).rename(columns=str)
    facets = build_facets(table.assign(size=random.random(3000)), {"size"})
    alarms = [bool(find_patterns(facets, random.choice(3000, 25, False))) for _ in range(300)]
    assert np.mean(alarms) <= 0.02


@pytest.mark.parametrize(("total", "size", "count"), [(3000, 300, 12), (3000, 4, 4), (60, 28, 24)])
def test_a_p_value_is_that_of_fishers_exact_test(total, size, count):
    facets = build_facets(pd.DataFrame({"inside": np.arange(total) < size}), set())
    (pattern,) = find_patterns(facets, np.arange(25) + size - count)
    counts = [[count, 25 - count], [size - count, total - size - 25 + count]]
    # The column has two groups.
    assert pattern.p_value == pytest.approx(2 * fisher_exact(counts, "greater").pvalue, 1e-9, 0)
