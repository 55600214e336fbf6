"""Repairs, against the same steps in plain pandas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge

from modelblame import Debugger, InputError
from modelblame.contract.repairs import Repair
from modelblame.contract.signature import Feature, Signature
from modelblame.data.decisions.edits import Edits
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset

SIGNATURE = Signature([Feature("size", "number")], ["a", "b", "c"])
_random = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "size": _random.integers(1, 9, 30).astype(float),
        "feed": _random.choice(list("xyz"), 30),
        "label": _random.choice(list("abc"), 30),
    }
)
CODES = TABLE.label.map("abc".index).to_numpy(np.int32)
COLUMNS = Columns(Dataset(TABLE.drop(columns="label"), None, CODES), SIGNATURE)

wheres = st.fixed_dictionaries(
    {},
    optional={
        "feed": st.sampled_from("xyz"),
        "label": st.sampled_from("abc"),
        "size": st.fixed_dictionaries({"min": st.integers(1, 9)}),
    },
)
actions = st.sampled_from(
    [
        {"remove": True},
        {"deduplicate": True},
        {"scale": {"size": 2.0}},
        {"scale": {"size": 0.1}},
        {"relabel": [{"label": "a", "new_label": "b"}, {"label": "b", "new_label": "a"}]},
        {"relabel": [{"label": "b", "new_label": "c"}]},
    ]
)
reviews = st.dictionaries(st.integers(0, 29), st.sampled_from(["a", "b", "c", None]), max_size=4)


def by_hand(repairs, reviewed):
    """The corrected table, by the three rules in plain pandas."""
    table, free = TABLE.copy(), pd.DataFrame(True, TABLE.index, ["size", "label"])
    gone = TABLE.index.isin([row for row, label in reviewed.items() if label is None])
    for where, action in sorted(repairs, key=lambda own: "deduplicate" in own[1]):
        met = pd.Series(True, TABLE.index)
        for name, wanted in where.items():
            met &= TABLE[name] >= wanted["min"] if name == "size" else TABLE[name] == wanted
        if "scale" in action:
            table.loc[met & free["size"], "size"] *= action["scale"]["size"]
            free["size"] &= ~met
        elif "relabel" in action:
            new = TABLE.label.map({c["label"]: c["new_label"] for c in action["relabel"]})
            table["label"] = table.label.mask(met & free.label & new.notna(), new)
            free["label"] &= ~(met & new.notna())
        else:
            met &= ~TABLE.index.isin(reviewed)
            if "deduplicate" in action:
                others_first = pd.concat([TABLE[~met & ~gone], TABLE[met & ~gone]])
                repeats = others_first.duplicated(["size", "label"])
                met &= repeats.reindex(met.index, fill_value=False)
            gone |= met.to_numpy()
    table["label"] = [reviewed.get(row) or label for row, label in table.label.items()]
    return table[~gone].reset_index(drop=True)


@given(st.lists(st.tuples(wheres, actions), max_size=5), reviews)
def test_repairs_and_reviews_make_the_table_that_pandas_makes(repairs, reviewed):
    decisions, accepted = Decisions(Edits.from_reviews(reviewed, SIGNATURE)), []
    for where, action in repairs:
        before, after = by_hand(accepted, reviewed), by_hand([*accepted, (where, action)], reviewed)
        try:
            decisions = decisions.with_repair(Repair(where=where, **action), COLUMNS)
        except InputError:
            assert after.equals(before) or after.label.nunique() < 3
        else:
            assert after.label.nunique() == 3
            accepted.append((where, action))

    edits = decisions.edits_to(COLUMNS)
    found = edits.rewrite(TABLE).assign(label=COLUMNS.labels(edits.labels.applied_to(CODES)))
    found = found.drop(index=edits.removed).reset_index(drop=True)
    assert_frame_equal(found, by_hand(accepted, reviewed), check_dtype=False)


def test_a_sparse_matrix_is_repaired_by_its_labels_and_contents():
    X = sparse.vstack([sparse.random(50, 8, 0.9, random_state=0)] * 2, format="csr")
    y = X @ np.arange(8.0)
    debugger = Debugger(Ridge().fit(X, y), X, y)
    repairs = [{"where": {}, "deduplicate": True}, {"where": {}, "scale": {"label": 2}}]
    refit = debugger.refit(repairs=repairs, removals=[0])
    np.testing.assert_allclose(refit.coef_, Ridge().fit(X[1:51], 2 * y[1:51]).coef_, rtol=1e-6)
    with pytest.raises(InputError, match="lacks"):
        debugger.corrected(repairs={"where": {}, "scale": {"0": 2}})


def test_classes_that_are_numbers_cannot_be_scaled():
    model = LogisticRegression().fit(X := TABLE[["size"]], CODES)
    with pytest.raises(InputError, match="amounts"):
        Debugger(model, X, CODES).corrected(repairs={"where": {}, "scale": {"label": 2}})
