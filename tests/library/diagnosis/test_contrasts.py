"""After its repair, a group's histogram is like the other rows'."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from modelblame import Debugger
from tests.support.datasets import tabular
from tests.support.feeds import FAULTY, FEATURES, parcels


def flip_some(table, group):
    flipped = table.label.map({"late": "on time", "on time": "late"})
    return table.assign(label=table.label.mask(group & (table.index % 5 < 2), flipped))


def filter_a_class(table, group):
    """A filter misleads a model only where the features leave the label open."""
    late = table.weight + np.random.default_rng(7).logistic(0, 6, len(table)) > 10
    table = table.assign(label=np.where(late, "late", "on time"))
    return table[~(group & (table.label == "late") & (table.index % 8 > 0))]


def load_twice(table, group):
    return pd.concat([table, table[group]], ignore_index=True)


@pytest.mark.parametrize(
    ("spoil", "action"),
    [(flip_some, "reviews"), (filter_a_class, "weight"), (load_twice, "deduplicate")],
)
def test_the_repaired_group_is_drawn_nearer_to_the_rest(spoil, action):
    table = parcels(4000, seed=0)
    table = spoil(table, table.feed == FAULTY)
    model = tabular(LogisticRegression()).fit(table[FEATURES], table.label)
    holdout = parcels(400, seed=1)
    debugger = Debugger(
        model, table.drop(columns="label"), table.label, holdout=(holdout[FEATURES], holdout.label)
    )
    cause = debugger.diagnose(max_refits=0).causes[0]
    assert getattr(cause.repair, action)
    group, after, rest = (np.array(getattr(cause.contrast, n)) for n in ("group", "after", "rest"))
    assert np.abs(after - rest).sum() < np.abs(group - rest).sum() / 2
