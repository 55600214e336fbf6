"""Served rows take the training table's types, and one that cannot is kept all the same."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from modelblame import Debugger, InputError
from modelblame.contract.conditions import Bounds


@pytest.fixture(scope="module")
def debugger():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "miles": random.integers(1, 99, 60),
            "origin": random.choice(["JFK", "EWR"], 60),
            "night": random.random(60) < 0.5,
            "day": pd.date_range("2024-01-01", periods=60, tz="America/New_York"),
        }
    )
    columns = make_column_transformer(
        (OneHotEncoder(), ["origin"]), ("passthrough", ["miles", "night"])
    )
    y = np.where(X["miles"] + random.normal(0, 20, 60) > 50, "late", "punctual")
    return Debugger(make_pipeline(columns, LogisticRegression(max_iter=500)).fit(X, y), X, y)


def served(**columns):
    rows = {"app": ["a", "b", "c"], "origin": ["JFK"] * 3, "miles": [1, 2, 3], "night": [True] * 3}
    return pd.DataFrame(rows | columns)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, lambda X: X.to_dict("records")])
def test_rows_come_in_the_order_served_with_their_ids_and_labels(debugger, form):
    X = served(served_at=["2024-03-02", "2024-03-01T23:00-05:00", "2024-03-01"])
    traffic = debugger._traffic((form(X), ["late", None, "punctual"]), None)
    assert list(traffic.rows.table) == ["miles", "origin", "night", "day", "app", "served_at"]
    assert traffic.rows.ids_of() == ["2", "0", "1"]
    assert traffic.rows.table["miles"].tolist() == [3, 1, 2]
    assert traffic.rows.table["served_at"].iloc[2] == pd.Timestamp("2024-03-02T04:00Z")
    assert traffic.rows.targets.tolist() == [1, 0, 0]
    assert traffic.labelled.tolist() == [True, True, False]
    assert (traffic.total, traffic.asked.all(), traffic.warnings) == (3, True, [])


@pytest.mark.parametrize(
    ("column", "cells", "first"),
    [
        ("miles", ["7", "12 km", None], 7),
        ("miles", [7, [1, 2], None], 7),
        ("night", ["true", "12 km", None], 1),
        ("day", ["2024-03-01", "12 km", None], pd.Timestamp("2024-03-01T05:00Z")),
    ],
)
def test_a_cell_of_another_type_is_a_gap_with_a_warning(debugger, column, cells, first):
    traffic = debugger._traffic(served(**{column: cells}), None)
    assert traffic.rows.table[column].iloc[0] == first
    assert traffic.rows.table[column].isna().tolist() == [False, True, True]
    [warning] = traffic.warnings
    assert "1 of 3 values" in warning
    assert column in warning
    assert str(cells[1]) in warning


def test_a_label_that_is_no_class_counts_as_none_and_meets_no_condition(debugger):
    traffic = debugger._traffic((served(), ["LATE", "cancelled", ""]), ["x", "y", "z"])
    assert traffic.labelled.tolist() == [True, False, False]
    assert "'cancelled'" in traffic.warnings[0]
    for where, met in [
        ({"label": "late"}, [True, False, False]),
        ({"label": None}, [False, True, True]),
        ({"id": "z", "miles": Bounds(min=2)}, [False, False, True]),
    ]:
        assert traffic.meet(where, debugger._index.signature).tolist() == met


@pytest.mark.parametrize(
    ("traffic", "said"),
    [
        (served().iloc[:0], "has no rows"),
        (served().drop(columns="miles"), "lacks the feature columns 'miles'"),
        ((served(), ["late"]), "1 values for 3 rows"),
    ],
)
def test_what_is_no_traffic_is_refused(debugger, traffic, said):
    with pytest.raises(InputError, match=said):
        debugger.diagnose(traffic=traffic)
