import numpy as np
import pandas as pd

from modelblame.data.tables.facets import build_facets
from modelblame.since.mixture import chances_of_fault


def test_each_group_gets_the_posterior_of_its_own_share():
    random, feeds = np.random.default_rng(0), np.repeat(["clean", "half"], 2000)
    faulty = (feeds == "half") & (random.random(len(feeds)) < 0.5)
    ratios = np.exp(2 * random.normal(2.0 * faulty) - 2)  # Of N(2, 1) to N(0, 1).
    found = chances_of_fault(ratios[:, None], build_facets(pd.DataFrame({"feed": feeds}), set()))
    np.testing.assert_allclose(found[2000:], (ratios / (ratios + 1))[2000:])
    assert found[:2000].mean() < 0.005


def test_rows_that_say_next_to_nothing_are_not_suspected():
    assert chances_of_fault(np.full((100, 1), 1.01), []).max() < 0.005
