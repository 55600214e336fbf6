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
from modelblame.data.conditions import Columns
from modelblame.data.dataset import Dataset
from modelblame.data.decisions import Decisions
from modelblame.data.edits import Edits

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


def repaired(table, met, action):
    """The rows that the action touches, and the table after it. `gone` marks removed rows."""
    if "scale" in action:
        return met, table.assign(size=table["size"] * np.where(met, action["scale"]["size"], 1))
    if "relabel" in action:
        new = table.label.map({c["label"]: c["new_label"] for c in action["relabel"]})
        met = met & new.notna()
        return met, table.assign(label=table.label.mask(met, new))
    if "deduplicate" in action:
        others_first = pd.concat([TABLE[~met & ~table.gone], TABLE[met & ~table.gone]])
        met = met & others_first.duplicated(["size", "label"]).reindex(met.index, fill_value=False)
    return met, table.assign(gone=table.gone | met)


@given(st.lists(st.tuples(wheres, actions), max_size=5), reviews)
def test_repairs_and_reviews_make_the_table_that_pandas_makes(repairs, reviewed):
    def with_reviews(table):
        table = table.drop(index=[row for row, label in reviewed.items() if label is None])
        table = table.assign(label=[reviewed.get(row, x) for row, x in table.label.items()])
        return table[~table.gone].drop(columns="gone").reset_index(drop=True)

    decisions = Decisions(Edits.from_reviews(reviewed, SIGNATURE))
    table, done = TABLE.assign(gone=False), {}
    for where, action in repairs:
        met = pd.Series(~TABLE.index.isin(done.setdefault(str(action), [])))
        for name, wanted in where.items():
            met &= TABLE[name] >= wanted["min"] if name == "size" else TABLE[name] == wanted
        met, after = repaired(table, met, action)
        repair = Repair(where=where, **action)
        if not met.any() or with_reviews(after).label.nunique() < 3:
            with pytest.raises(InputError):
                decisions.with_repair(repair, COLUMNS)
            continue
        decisions, table = decisions.with_repair(repair, COLUMNS), after
        assert list(decisions.repairs[-1].rows) == list(TABLE.index[met])
        done[str(action)] += list(TABLE.index[met])

    edits = decisions.edits_to(COLUMNS)
    found = edits.scale(TABLE).assign(label=COLUMNS.labels(edits.labels.applied_to(CODES)))
    found = found.drop(index=edits.removed).reset_index(drop=True)
    assert_frame_equal(found, with_reviews(table), check_dtype=False)


def test_a_sparse_matrix_is_repaired_by_its_labels_and_contents():
    X = sparse.vstack([sparse.random(50, 8, 0.9, random_state=0)] * 2, format="csr")
    y = X @ np.arange(8.0)
    debugger = Debugger(Ridge().fit(X, y), X, y)
    repairs = [{"where": {}, "deduplicate": True}, {"where": {}, "scale": {"label": 2}}]
    refit = debugger.refit(repairs=repairs, removals=[0])
    np.testing.assert_allclose(refit.coef_, Ridge().fit(X[1:50], 2 * y[1:50]).coef_, rtol=1e-6)
    with pytest.raises(InputError, match="lacks"):
        debugger.corrected(repairs={"where": {}, "scale": {"0": 2}})


def test_classes_that_are_numbers_cannot_be_scaled():
    model = LogisticRegression().fit(X := TABLE[["size"]], CODES)
    with pytest.raises(InputError, match="amounts"):
        Debugger(model, X, CODES).corrected(repairs={"where": {}, "scale": {"label": 2}})
