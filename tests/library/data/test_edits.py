"""Edits and row identity."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from modelblame.contract.signature import Signature
from modelblame.data.decisions.edits import Edits
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.identity import row_keys

SIGNATURE = Signature([], ["a", "b", "c"])
decisions = st.dictionaries(st.integers(0, 9), st.sampled_from("abc"))


@given(decisions, decisions)
def test_a_later_edit_of_a_row_outranks_an_earlier_one_and_the_dataset_stays(first, second):
    dataset = Dataset(sparse.eye(10, format="csr"), None, np.zeros(10, np.int32))
    edits = Edits.from_reviews(first, SIGNATURE).then(Edits.from_reviews(second, SIGNATURE))
    decided = first | second
    assert [SIGNATURE.label(t) for t in edits.apply(dataset).targets] == [
        decided.get(row, "a") for row in range(10)
    ]
    assert sorted(edits.settled) == sorted(decided)
    assert set(edits.corrections(dataset.targets).rows) == {r for r in decided if decided[r] != "a"}
    assert not dataset.targets.any()


def test_a_rows_hash_follows_its_features_and_not_its_place_or_types():
    table = pd.DataFrame({"size": [1, 2, 2], "town": ["x", "x", "y"], "note": ["p", "q", "r"]})
    other = table[::-1].astype({"size": float, "town": "category"}).assign(note="")
    hashes, others = row_keys([table, other], ["size", "town"])
    assert len(set(hashes)) == 3
    assert list(others) == list(hashes[::-1])
