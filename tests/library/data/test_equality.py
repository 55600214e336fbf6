"""The one rule for equal values, and its use for ids, versions and duplicates."""

import unicodedata
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from modelblame import Debugger
from modelblame.data.cells import vectors
from modelblame.data.comparing.equality import equal, keys
from modelblame.data.tables.identity import check_ids, match_ids, row_keys

HOURS = pd.Series(pd.date_range("2025-01-06", periods=60, freq="h", tz="UTC"))
RANDOM = np.random.default_rng(0)


def saved(numbers, digits):
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"), otypes=[float])(numbers)


def in_arrow(cells):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(cells, from_pandas=True)))


def as_text(cells):
    return cells.astype(object).map(str, na_action="ignore")


ANY_STORAGE = [lambda c: c, lambda c: c.astype("category"), lambda c: c.astype(object), in_arrow]
#: For each kind: values that all differ, their type, and ways to hold the same values.
KINDS = [
    (
        st.integers(-999, 999).map(lambda n: n / 7000),
        float,
        [
            lambda c: c.astype("float32"),
            lambda c: c.astype("Float32"),
            lambda c: pd.Series(saved(c, 13)),
            lambda c: pd.Series(saved(c, 15)),
            as_text,
        ],
    ),
    (
        st.integers(-5, 5) | st.integers(2**62, 2**62 + 5),
        "Int64",
        [as_text, lambda c: c.astype(object).map(Decimal, na_action="ignore")],
    ),
    (st.integers(-(2**53), 2**53), "Int64", [lambda c: c.astype(float)]),
    (
        st.integers(0, 10**9).map(lambda n: HOURS[0] + timedelta(seconds=n)),
        "datetime64[ns, UTC]",
        [
            lambda c: c.dt.tz_convert("Asia/Kathmandu").dt.as_unit("s"),
            lambda c: c.dt.tz_localize(None),
            lambda c: as_text(c.dt.tz_convert("Europe/Madrid")),
        ],
    ),
    (
        st.dates(date(1990, 1, 1), date(2030, 1, 1)),
        object,
        [pd.to_datetime, lambda c: pd.to_datetime(c).dt.tz_localize("Asia/Tokyo"), as_text],
    ),
    (
        st.integers(0, 10**6).map(lambda n: timedelta(seconds=n)),
        "timedelta64[ns]",
        [lambda c: c.astype("timedelta64[s]"), as_text],
    ),
    (
        st.text("aAéÅ한1.0 ", min_size=1, max_size=3),
        object,
        [lambda c: c.str.normalize("NFD"), lambda c: c.astype("string").fillna("")],
    ),
]


@settings(derandomize=True, max_examples=250, deadline=None)
@given(st.data())
def test_cells_are_equal_just_when_their_values_are_however_they_are_held(data):
    values, dtype, forms = data.draw(st.sampled_from(KINDS))
    pool = [*data.draw(st.lists(values, min_size=1, max_size=4, unique=True)), None]
    places = st.lists(st.integers(0, len(pool) - 1), min_size=5, max_size=5)
    left, right = (np.array([0, *data.draw(places)]) for _ in range(2))
    one, other = (pd.Series([pool[n] for n in own], dtype=dtype) for own in (left, right))
    one = data.draw(st.sampled_from(ANY_STORAGE))(one)
    other = data.draw(st.sampled_from(ANY_STORAGE + forms))(other)
    assert equal(one, other).tolist() == equal(other, one).tolist() == (left == right).tolist()
    ours, theirs = keys(one, other)
    assert (np.equal.outer(ours, theirs) == np.equal.outer(left, right)).all()


@pytest.mark.parametrize("digits", [12, 13, 15])
def test_no_float_lies_on_an_edge(digits):
    numbers = RANDOM.normal(size=20_000) * 10.0 ** RANDOM.integers(-30, 9, 20_000)
    ours, theirs = keys(pd.Series(numbers), pd.Series(saved(numbers, digits)))
    assert (ours == theirs).all()
    assert len(set(ours)) == len(numbers)
    assert not equal(numbers, numbers * (1 + 1e-9)).any()


def test_columns_of_unrelated_types_differ_but_for_their_gaps():
    values = [7, 2.5, True, "a", b"b", timedelta(1), time(1), date(2025, 1, 6), [1], {"a": 1}]
    columns = [in_arrow([value, None]) for value in values]
    for one, other in product(columns, columns):
        assert equal(one, other).tolist() == [one is other, True]


def test_close_neighbours_do_not_chain_distant_floats_together():
    seconds = pd.Series(1.7e9 + np.arange(1000) / 100)
    assert len(set(keys(seconds)[0])) == 1000


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (2**60, 2**60 + 1),
        (float(10**15), 10**15 + 1),
        (-1, 2**64 - 1),
        (10**30, 10**30 + 1),
        (Decimal("1234567890123.01"), Decimal("1234567890123.02")),
        ("1.10", "1.1"),
        ("007", "7"),
        ("a", "A"),
        (0.0, 1e-300),
        (np.inf, 1e308),
        (np.float32(np.inf), 1e300),
        (0.5, 0.50000001),
        (0, None),
        (date(2025, 1, 6), pd.Timestamp("2025-01-06 00:00:01")),
        (pd.Timestamp(1), pd.Timestamp(2)),
    ],
)
def test_values_that_really_differ_stay_different(one, other):
    one, other = pd.Series([one]), pd.Series([other])
    assert not equal(one, other)[0]
    assert np.not_equal(*keys(one, other))[0]


def test_vectors_and_sparse_rows_follow_the_rule_number_by_number():
    numbers = RANDOM.normal(size=(300, 40))
    for later in (saved(numbers, 13), numbers.astype(np.float32)):
        later[7, 3] += 0.001
        columns = vectors.to_column(numbers), vectors.to_column(later)
        assert np.flatnonzero(~equal(*columns)).tolist() == [7]
        rows = row_keys([sparse.csr_matrix(numbers), sparse.csr_matrix(later)], [])
        assert np.flatnonzero(np.not_equal(*rows)).tolist() == [7]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (HOURS[:3], HOURS[1:4].dt.tz_convert("Europe/Madrid"), [-1, 0, 1]),
        (HOURS[:2].dt.tz_localize(None), ["2025-01-06T02:00+01:00", "2025-01-06T00:00Z"], [1, 0]),
        ([date(2025, 1, 6)], ["2025-01-06 00:00:00"], [0]),
        (["é", "e"], ["e", unicodedata.normalize("NFD", "é")], [1, 0]),
        (["é", unicodedata.normalize("NFD", "é")], ["é"], [0, -1]),
        ([5, 6], ["6.0", "5.0"], [1, 0]),
        (["1.10", "1.0", "07"], ["1.1", "1", "7"], [-1, -1, -1]),
        ([2**60], [2**60 + 1], [-1]),
    ],
)
def test_ids_match_by_the_rule(old, new, expected):
    old, new = (check_ids(pd.Series(ids).reset_index(drop=True)) for ids in (old, new))
    assert match_ids(old, np.arange(len(old)), new).tolist() == expected
    assert match_ids(old, np.array([len(old) - 1]), new).tolist() == expected[-1:]


X = pd.DataFrame(RANDOM.normal(size=(60, 10))).add_prefix("f")
Y = (X.f0 + RANDOM.normal(size=len(X)) > 0).astype(int)
MODEL = LogisticRegression().fit(X, Y)


def version(table=X, ids=None):
    return Debugger(MODEL, table, Y, ids=ids)


@pytest.mark.parametrize("ids", [None, X.index])
def test_a_table_saved_with_fewer_digits_has_no_changed_row(ids):
    later = pd.DataFrame(saved(X, 12), columns=X.columns)
    diff = version(later, ids).fix(X[:1], 1 - Y[:1], since=version(X, ids)).diff
    assert (diff.added, diff.removed, diff.edited) == (0, 0, 0)


def test_a_review_follows_its_time_id_into_another_zone():
    old, new = version(ids=HOURS), version(ids=HOURS.dt.tz_convert("Europe/Madrid"))
    old.record(reviews={"2025-01-06T04:00+01:00": 1 - Y[3]})
    carried = new.carry(old)
    assert carried.counts.applied == 1
    assert list(carried.decisions["reviews"]) == ["2025-01-06 04:00:00+01:00"]


def test_rows_that_differ_in_a_large_integer_are_no_duplicates():
    table = pd.DataFrame({"account": [2**60, 2**60 + 1, 2**60], "rate": [0.3, 0.3, 0.1 + 0.2]})
    [found] = row_keys([table], list(table))
    assert pd.factorize(found)[0].tolist() == [0, 1, 0]


def test_versions_without_one_id_in_common_say_so():
    result = version(ids=X.index + 100).fix(X[:1], 1 - Y[:1], since=version(ids=X.index))
    assert any("No id is in both" in warning for warning in result.warnings)
