"""Which cells meet a condition, for every kind of column."""

import unicodedata
from datetime import date, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pydantic import TypeAdapter

from modelblame.contract.conditions import Condition
from modelblame.data.tables.conditions import meets, records_meet
from modelblame.data.tables.frames import in_pandas
from modelblame.diagnosis.search.axes import axes_of
from modelblame.errors import InputError

COMPOSED, APART = (unicodedata.normalize(form, "Malmö") for form in ("NFC", "NFD"))
#: Midnight and noon, from 4 to 7 March.
HALF_DAYS = pd.Series(pd.date_range("2025-03-04", periods=8, freq="12h"))
DAYS = [date(2025, 3, day) for day in (4, 5, 6, 7)]


def met(cells, condition):
    parsed = TypeAdapter(Condition).validate_python(condition)
    return np.flatnonzero(meets(pd.Series(cells), parsed, "where.x")).tolist()


def arrow(values, kind):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values).cast(kind)))


@pytest.mark.parametrize(
    "dtype", ["float16", "float32", "Float32", "float32[pyarrow]", "float64", "category", object]
)
def test_a_number_meets_a_float_of_any_width(dtype):
    cells = pd.Series([0.1, 0.5, 0.7, None], dtype=float).astype(dtype)
    assert (
        met(cells, [0.1, 0.5]) == met(cells, {"max": 0.5}) == met(cells, {"below": 0.7}) == [0, 1]
    )
    assert met(cells, {"above": 0.1}) == met(cells, {"other_than": [0.1, None]}) == [1, 2]
    assert met(cells, {"min": 0.7}) == [2]
    assert met(cells, None) == [3]


def test_a_float32_that_was_widened_still_meets_its_number():
    assert met(np.float32([0.1, 0.5]).astype(float), 0.1) == [0]
    assert met([0.1, 0.5], float(np.float32(0.1))) == [0]
    assert met([0.1 + 0.2, 0.3, 0.3000001], {"max": 0.3}) == [0, 1]


@pytest.mark.parametrize("dtype", [object, "string", "category", pd.ArrowDtype(pa.string())])
def test_text_meets_every_unicode_form(dtype):
    cells = pd.Series([COMPOSED, APART, "Malmo"]).astype(dtype)
    for wanted in (COMPOSED, APART, APART.upper(), {"contains": "MÖ"}):
        assert met(cells, wanted) == [0, 1]
    assert met(cells, {"contains": "mo"}) == [2]


@pytest.mark.parametrize("convert", [int, str, Decimal])
def test_large_whole_numbers_stay_apart(convert):
    first = 2**60
    cells = [convert(first + n) for n in (0, 1, 3)]
    assert met(cells, first + 1) == met(cells, str(first + 1)) == [1]
    assert met(cells, first + 2) == []
    assert met(cells, {"min": first + 1}) == [1, 2]


def test_codes_that_are_text_are_not_compared_as_numbers():
    assert met(["1.10", "1.2"], "1.1") == met(["007", "8"], "7") == []
    assert met(["1.10", "1.1"], 1.1) == [1]
    assert met(["007", "8"], 7) == [0]
    assert met(["12,50", "3,00"], {"min": 4}) == [0]


def test_empty_text_is_a_gap_unless_the_column_has_both():
    assert met(["a", ""], None) == met(["a", None, ""], None) == [1]


@pytest.mark.parametrize(
    "cells",
    [
        HALF_DAYS,
        HALF_DAYS.astype("datetime64[s]"),
        HALF_DAYS.dt.tz_localize("Asia/Tokyo"),
        HALF_DAYS.astype("category"),
        HALF_DAYS.astype(object),
        HALF_DAYS.astype(str),
        HALF_DAYS.dt.strftime("%d %b %Y %H:%M"),
        HALF_DAYS.astype(str) + np.resize(["+09:00", "-05:00", "Z"], 8),
        arrow(HALF_DAYS.dt.tz_localize("America/Lima"), pa.timestamp("ms", "America/Lima")),
    ],
)
def test_a_date_stands_for_its_whole_day_on_the_columns_clock(cells):
    assert met(cells, {"min": "2025-03-05", "max": "2025-03-06"}) == [2, 3, 4, 5]
    assert met(cells, {"above": "2025-03-04", "below": "2025-03-07"}) == [2, 3, 4, 5]
    assert met(cells, "2025-03-05") == [2, 3]
    assert met(cells, {"other_than": ["2025-03-05", "2025-03-06"]}) == [0, 1, 6, 7]
    assert met(cells, {"max": "2025-03-05T00:00"}) == [0, 1, 2]
    for span in ("2025-03", "2025-Q1", "2025", 2025):
        assert len(met(cells, {"min": span, "max": span})) == 8
        assert met(cells, {"above": span}) == []


def test_a_time_with_an_offset_is_an_instant():
    cells = HALF_DAYS.dt.tz_localize("Asia/Tokyo")
    assert met(cells, "2025-03-04T03:00Z") == met(cells.astype(str), "2025-03-04T03:00Z") == [1]


def test_a_day_whose_midnight_the_clocks_skipped_is_whole():
    cells = pd.date_range("2024-09-07 23:00", periods=25, freq="h", tz="America/Santiago")
    assert met(cells, "2024-09-08") == list(range(1, 24))


ORDERED = {
    "dates": (DAYS, "2025-03-05", "2025-03-06"),
    "far dates": ([date(1, 1, 1), *DAYS[1:3], date(9999, 12, 31)], "2025-03-05", "2025-03-06"),
    "date32": (arrow(DAYS, pa.date32()), "2025-03-05", "2025-03-06"),
    "date64": (arrow(DAYS, pa.date64()), "2025-03-05", "2025-03-06"),
    "months": (pd.period_range("2025-01", periods=4, freq="M"), "2025-02", "2025-03"),
    "months by day": (pd.period_range("2025-01", periods=4, freq="M"), "2025-02-15", "2025-03-15"),
    "months as text": (["2025-01", "2025-02", "2025-03", "2025-04"], "2025-02", "2025-03"),
    "fiscal": (pd.period_range("2025Q1", periods=4, freq="Q-MAR"), "2025Q2", "2025Q3"),
    "weeks": (
        pd.period_range("2025-03-03", periods=4, freq="W"),
        "2025-03-10/2025-03-16",
        "2025-03-17",
    ),
    "durations": (pd.to_timedelta([1, 2, 3, 4], "h"), "120min", "PT3H"),
    "arrow durations": (
        arrow([timedelta(n) for n in range(4)], pa.duration("s")),
        "1 day",
        "2 days",
    ),
    "clocks": ([time(n) for n in (8, 9, 10, 11)], "09:00", "10:00"),
    "clocks as text": (["08:00", "09:00:00", "10:00", "11:00"], "09:00", "10:00"),
    "time32": (arrow([time(n) for n in (8, 9, 10, 11)], pa.time32("s")), "09:00", "10:00"),
    "decimals": ([Decimal(n) / 10 for n in range(4)], 0.1, "0.20"),
    "decimal128": (arrow([Decimal(n) / 10 for n in range(4)], pa.decimal128(9, 2)), 0.1, 0.2),
    "uint8": (np.uint8([0, 1, 2, 3]), 1, 2),
    "sparse": (pd.arrays.SparseArray([0, 1, 2, 3]), 1, 2),
    "numbers as text": (["8", "9", "10.0", "11"], 9, 10),
    "intervals": (pd.interval_range(0, 4), "(1, 2]", "(2, 3]"),
    "bins": (pd.cut([5, 15, 25, 35], [0, 10, 20, 30, 40]), "(10, 20]", "(20, 30]"),
    "ranked": (pd.Categorical(list("SMLX"), list("SMLX"), ordered=True), "M", "L"),
    "enum": (in_pandas(pl.Series(list("SMLX"), dtype=pl.Enum(list("SMLX")))), "M", "L"),
    "dictionary": (
        pd.arrays.ArrowExtensionArray(
            pa.DictionaryArray.from_arrays([0, 1, 2, 3], list("SMLX"), ordered=True)
        ),
        "M",
        "L",
    ),
}


@pytest.mark.parametrize(("cells", "low", "high"), ORDERED.values(), ids=ORDERED)
def test_ranges_work_on_every_ordered_type(cells, low, high):
    cells = pd.Series(cells).reindex(range(5))  # The last is a gap.
    assert met(cells, {"min": low, "max": high}) == met(cells, [low, high]) == [1, 2]
    assert met(cells, {"above": low}) == [2, 3]
    assert met(cells, {"below": high}) == [0, 1]
    assert met(cells, None) == [4]


def test_bounds_beyond_a_columns_type_and_between_its_values():
    assert met(np.uint8([0, 200]), {"min": -5, "max": 1e300}) == [0, 1]
    assert met([1, 2, 3], {"above": 1.5, "below": 2.5}) == [1]
    assert met(pd.cut([5, 15, 25], [0, 10, 20, 30]), {"min": 10, "max": 25}) == [1]


@pytest.mark.parametrize(
    ("cells", "bound", "remedy"),
    [
        ([1, 2], "2025-03-05", "a number"),
        (HALF_DAYS, "now", "ISO 8601"),
        (HALF_DAYS, "2025-02-30", "ISO 8601"),
        (pd.to_timedelta([1, 2], "h"), 90, "with its unit"),
        (pd.Categorical(["S"], ["S", "M"], ordered=True), "XL", "categories"),
        (["low", "high"], "low", "no order"),
        (["01/02/2025", "02/01/2025"], "2025-01-05", "day and month"),
    ],
)
def test_a_bound_of_another_kind_is_refused_with_the_remedy(cells, bound, remedy):
    with pytest.raises(InputError, match=remedy):
        met(cells, {"min": bound})


def test_bugs_meet_conditions_by_the_same_rule():
    bugs = [
        {"town": APART, "at": "2025-03-06T23:30:00-05:00", "n": 2**60},
        {"town": COMPOSED, "at": "2025-03-07T00:30:00+01:00", "n": 2**60 + 1},
        {"town": None, "at": None, "n": None},
    ]
    for where, expected in [
        ({"town": COMPOSED}, [True, True, False]),
        ({"at": "2025-03-06"}, [True, False, False]),
        ({"n": str(2**60)}, [True, False, False]),
    ]:
        assert records_meet(bugs, where).tolist() == expected


@pytest.mark.parametrize("cells", [HALF_DAYS, HALF_DAYS.dt.normalize()])
def test_a_causes_condition_meets_just_the_rows_of_its_group(cells):
    cells = cells.repeat(12).reset_index(drop=True)
    for axis in axes_of(cells):
        for last in (0, 2):
            chosen = np.arange(len(axis.values) + 1) <= last
            assert met(cells, axis.condition(chosen)) == np.flatnonzero(chosen[axis.codes]).tolist()
