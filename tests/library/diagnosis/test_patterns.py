import numpy as np
import pandas as pd

from modelblame.data.tables.facets import build_facets
from modelblame.diagnosis.patterns import find_patterns


def test_random_rows_have_nothing_in_common():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 12, (3000, 20))).rename(columns=str)
    facets = build_facets(table.assign(size=random.random(3000)), {"size"})
    alarms = [bool(find_patterns(facets, random.choice(3000, 25, False))) for _ in range(300)]
    assert np.mean(alarms) <= 0.02
