"""Every column type works as a feature, as an id and as a column that is only shown."""

import datetime as dt
import json
import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression

from modelblame import Debugger, InputError
from modelblame.client.uploads import as_file
from modelblame.data.cells.values import records
from modelblame.data.files.readers.cells import Hint
from modelblame.data.tables.columns import as_column
from modelblame.data.tables.identity import check_ids
from modelblame.data.tables.schema import Column, Schema
from tests.support.cells import differences
from tests.support.column_types import LIBRARIES, model_of_every_cell, table_of_every_type, types_of

X = np.random.default_rng(0).normal(size=80)
Y = (X + np.random.default_rng(1).normal(size=80) > 0).astype(int)


def put_through(debugger, table):
    """Fix, diagnose and correct, and find the other rows' cells as they were."""
    fix = debugger.fix(table[:8], 1 - Y[:8], include_rows=True)
    assert fix.ranking
    json.dumps([row.row for row in fix.ranking], allow_nan=False)
    debugger.diagnose(table[:8], 1 - Y[:8], max_refits=0)
    corrected = debugger.corrected(removals=[len(Y) - 1])
    assert not differences(table[: len(Y) - 1], corrected, corrected.columns[:-1], "corrected")


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_type_is_shown_beside_the_features(library):
    table = table_of_every_type(library, X)
    model = LogisticRegression().fit(pd.DataFrame({"x": X}), Y)
    put_through(Debugger(model, table, Y), table)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.slow_except("pandas")
def test_every_type_is_a_feature(library):
    table = table_of_every_type(library, X, features=True)
    model = model_of_every_cell().fit(table, Y)
    debugger = Debugger(model, table, Y)
    put_through(debugger, table)
    bugs = debugger.fix(table[:8], 1 - Y[:8]).bugs
    expected = -np.log(model.predict_proba(table[:8])[np.arange(8), 1 - Y[:8]])
    np.testing.assert_allclose([bug.loss for bug in bugs], expected, rtol=1e-5)


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_type_gives_different_values_different_ids(library):
    for name, own in types_of(library).items():
        if len(own.examples) > 1 and not name.endswith("object numbers and text"):
            column = own.build(own.examples)
            ids = check_ids(as_column(column, len(column), "ids"))
            assert ids.nunique() == len(column), name


def test_a_table_of_float16_gets_a_fix_and_a_diagnosis():
    table = pd.DataFrame({"a": X, "b": X[::-1]}).astype("float16")
    put_through(Debugger(LogisticRegression().fit(table, Y), table, Y), table)


@pytest.mark.parametrize(
    ("known", "new"),
    [
        (pd.Interval(0, 30), pd.Interval(-1.5, 7, "left")),
        (pd.Period("2024-01"), pd.Period("2031-05")),
        (dt.timedelta(1), dt.timedelta(-3, 5, 7)),
        (dt.time(1), dt.time(2, 3, 4, 5)),
        (uuid.UUID(int=1), uuid.UUID(int=2)),
        (b"a", b"\xff'\n"),
        (1j, 2 - 3j),
        (("a", 1), ("b", 2)),
        ({"a"}, {"b", "c"}),
        ({"on": dt.date(2024, 1, 1)}, {"on": dt.date(2025, 2, 3)}),
        ([Decimal("0.5")], [Decimal("0.1"), Decimal("0.2")]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_bugs_value_that_no_training_row_has_keeps_its_type(known, new):
    column = Column.of("k", pd.Series([known, None], dtype=object), Hint(), required=True)
    sent = json.loads(json.dumps(records(pd.DataFrame({"k": pd.Series([new], dtype=object)}))))
    arrived = Schema([column], ["k"], "frame").conform(pd.DataFrame(sent, dtype=object), "bugs")
    assert arrived.k.tolist() == [new]


def test_a_time_that_the_clocks_repeat_needs_its_offset():
    times = pd.Series(pd.to_datetime(["2024-01-01"]).tz_localize("Europe/Oslo"))
    schema = Schema([Column.of("k", times, Hint(), required=True)], ["k"], "frame")
    assert schema.conform(pd.DataFrame({"k": ["2024-07-01T09:00"]}), "bugs").k[0].hour == 9
    with pytest.raises(InputError, match="skip or repeat 2024-10-27 02:30:00, so give its offset"):
        schema.conform(pd.DataFrame({"k": ["2024-10-27T02:30"]}), "bugs")


def test_large_integers_with_gaps_are_not_rounded_in_a_result():
    table = pa.table({"x": X, "account": pa.array([2**53 + 1, None] * 40)})
    debugger = Debugger(LogisticRegression().fit(pd.DataFrame({"x": X}), Y), table, Y)
    ranking = debugger.fix(table[:1], 1 - Y[:1], include_rows=True).ranking
    assert {row.row["account"] for row in ranking} == {2**53 + 1, None}


def test_objects_that_no_file_can_hold_are_refused_by_name():
    with pytest.raises(InputError, match=r"'photo' holds objects of the type \w*Path"):
        as_file(pd.DataFrame({"photo": [Path("a.png")]}), "training_data")
