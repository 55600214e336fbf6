"""A table gives the same index at any batch size, and what is large lies in mapped files."""

import mmap
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeClassifier

from modelblame import Debugger
from modelblame.data.cells.large import in_one_run
from modelblame.data.cells.vectors import to_numbers
from modelblame.data.files.parquet import read_parquet, write_parquet
from modelblame.data.files.readers.cells import Hint, typed
from modelblame.data.files.readers.formats import read_table
from modelblame.data.files.table import Table
from modelblame.data.tables.facets import build_facets
from modelblame.data.tables.identity import check_ids
from modelblame.doubt.projection_tree import RandomProjectionTree
from modelblame.errors import InputError, LimitError
from modelblame.pieces import allocate, joined, spilled, workspace
from tests.support.zoo import cases, draw, fitted

# Batches of 37 rows, and a file for any array of more than 19 KB.
FEW_CELLS = 37 * 128


@pytest.fixture
def small(tmp_path):
    return lambda cells=FEW_CELLS, **limits: workspace(tmp_path, batch_cells=cells, **limits)


def is_mapped(array):
    while isinstance(array, np.ndarray | memoryview):
        array = array.obj if isinstance(array, memoryview) else array.base
    return isinstance(array, mmap.mmap)


def mixed(rows=600):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "size": random.normal(size=rows),
            "count": pd.array(random.integers(40, size=rows), "Int64"),
            "city": random.choice(["Oslo", "Lima", "Pune"], rows),
            "grade": pd.Categorical(random.choice([1, 2, 3], rows), [3, 2, 1, 0], ordered=True),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows), "h"),
            "note": [" ".join(f"w{n}" for n in random.integers(900, size=6)) for _ in range(rows)],
        }
    )
    table.loc[rows - 9 :, ["size", "count"]] = None  # Only the last batch has gaps.
    table.loc[rows - 12 : rows - 10, "size"] = [0.0, -0.0, 0.0]
    noise = random.normal(size=rows)
    return table, (table["size"].fillna(0) + (table.city == "Oslo") + noise > 0.5).astype(int)


def assert_same_answers(whole, pieces, bugs, labels):
    ours, theirs = pieces._index, whole._index
    assert ours.influence.methods == theirs.influence.methods
    assert ours.influence.table_check == theirs.influence.table_check
    assert ours.header.warnings == theirs.header.warnings
    assert ours.model.task.tolerance == pytest.approx(theirs.model.task.tolerance)
    np.testing.assert_allclose(ours.beliefs.outputs, theirs.beliefs.outputs, 1e-5, 1e-6)
    for method in ours.influence.methods:
        found, expected = (own.fix(bugs, labels, method=method) for own in (pieces, whole))
        scores = [[row.score for row in result.ranking] for result in (found, expected)]
        np.testing.assert_allclose(*scores, rtol=1e-4, atol=1e-9)
        assert found.ranking[0].training_id == expected.ranking[0].training_id
        assert [bug.triage for bug in found.bugs] == [bug.triage for bug in expected.bugs]


@pytest.mark.slow
@cases()
def test_every_family_answers_alike_in_small_batches(name, small):
    own = fitted(name)
    with small():
        pieces = Debugger(own.case.unwrap(own.model), own.X, own.y, sample_weight=own.weights)
    assert_same_answers(own.debugger, pieces, own.bugs, own.labels)


@pytest.mark.parametrize("name", ["ridge-wide", "forest-weighted", "mlp-binary", "gb-binary"])
def test_the_main_families_answer_alike_in_small_batches(name, small):
    test_every_family_answers_alike_in_small_batches(name, small)


def with_median(table):
    return table[["size"]].fillna(table["size"].median())


def as_categories(table):
    return table[["size", "city"]].astype({"city": "category"})


PIPELINES = {
    "sparse": lambda: make_pipeline(
        make_column_transformer((OneHotEncoder(), ["city"]), (TfidfVectorizer(), "note")),
        LogisticRegression(),
    ),
    "frames": lambda: make_pipeline(
        make_column_transformer(
            (StandardScaler(), ["size"]), (OneHotEncoder(sparse_output=False), ["city"])
        ).set_output(transform="pandas"),
        DecisionTreeClassifier(max_depth=4),
    ),
    "categories": lambda: make_pipeline(
        FunctionTransformer(as_categories), LGBMClassifier(n_estimators=10, verbose=-1)
    ),
    "all rows at once": lambda: make_pipeline(
        FunctionTransformer(with_median), LogisticRegression()
    ),
}


@pytest.mark.parametrize("name", PIPELINES)
@pytest.mark.slow_except("frames")
def test_pipelines_answer_alike_in_small_batches(name, small):
    X, y = mixed()
    model = PIPELINES[name]().fit(X, y)
    with small():
        pieces = Debugger(model, X, y)
    bugs = X.head(5)
    assert_same_answers(Debugger(model, X, y), pieces, bugs, 1 - model.predict(bugs))
    assert pieces._index.influence.table_check == "verified"


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_the_tree_of_neighbours_is_the_same(form, small):
    points = form(np.random.default_rng(0).integers(9, size=(52_000, 3)).astype(np.float32) / 7)
    with small(999 * 128):
        pieces = RandomProjectionTree(points)
    assert pieces.depth
    np.testing.assert_array_equal(pieces.rows, RandomProjectionTree(points).rows)


def test_facets_are_the_same(small):
    table, _ = mixed()
    with small():
        pieces = build_facets(table, set())
    for ours, theirs in zip(pieces, build_facets(table, set()), strict=True):
        np.testing.assert_array_equal(ours.codes, theirs.codes)
        np.testing.assert_array_equal(ours.counts, theirs.counts)
        groups = range(1, len(ours.counts))
        assert [*map(ours.describe, groups)] == [*map(theirs.describe, groups)]


def test_an_id_that_repeats_in_another_batch_is_found(small):
    with small():
        assert check_ids(pd.Series(range(5000))).tolist() == [*map(str, range(5000))]
        with pytest.raises(InputError, match="'3' is on rows 3, 5000"):
            check_ids(pd.Series([*range(5000), 3]))


@pytest.mark.parametrize("kind", ["parquet", "indexed", "csv"])
def test_a_file_reads_the_same_and_is_mapped(kind, small, tmp_path):
    X, y = mixed(3000)
    table, path = X.assign(label=y), tmp_path / "table"
    if kind == "csv":
        path.write_text(table.to_csv(index=False) + ",,,,,,\n")
    else:
        (table.set_index("note") if kind == "indexed" else table).to_parquet(
            path, row_group_size=700
        )

    def read():
        return typed(read_table(path, "label", "table"), {"size": Hint()}, "table").frame

    with small():
        pieces = read()
    pd.testing.assert_frame_equal(pieces, read())
    assert sorted(pieces) == sorted(table)
    assert is_mapped(pieces["size"].to_numpy())


def test_a_stored_table_comes_back_exactly(small, tmp_path):
    table = mixed(3000)[0].assign(flag=[True, False, None] * 1000)
    table = table.assign(zoned=table.seen.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    write_parquet(Table(table, exact=True), tmp_path / "table")
    with small():
        pd.testing.assert_frame_equal(read_parquet(tmp_path / "table").frame, table)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_text_is_joined_outside_memory(kind, small):
    texts = [None if n % 7 == 0 else "é" * (n % 50) for n in range(9000)]
    whole = pa.array(texts, kind)
    chunks = pa.chunked_array([whole[5:4001], whole[:0], pa.array(["", None], kind), whole[4001:]])
    before = pa.total_allocated_bytes()
    with small():
        run = in_one_run(chunks)
    assert pa.total_allocated_bytes() - before < whole.nbytes / 20
    run.validate(full=True)
    assert run.to_pylist() == chunks.to_pylist()


def test_vectors_are_read_outside_memory(small, tmp_path):
    numbers = np.random.default_rng(0).normal(size=(3000, 200))
    pd.DataFrame({"vector": list(numbers)}).to_parquet(tmp_path / "table")
    with small():
        tracemalloc.start()
        try:
            table = read_parquet(tmp_path / "table").frame
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert peak < numbers.nbytes / 4
    np.testing.assert_array_equal(to_numbers(table["vector"]), numbers)


def test_only_large_arrays_in_a_workspace_are_mapped_and_no_file_is_left(small, tmp_path):
    times = np.arange(9000).astype("datetime64[s]")
    with small():
        assert is_mapped(allocate((9000,)))
        assert not is_mapped(allocate((90,)))
        kept = spilled([times[:9], times])
        assert joined([np.array([1, 2]), np.array([0.5])], 3).tolist() == [1, 2, 0.5]
    assert is_mapped(kept[1])
    np.testing.assert_array_equal(kept[1], times)
    assert not is_mapped(allocate((9000,)))
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_an_index_keeps_no_copy_of_the_features_in_memory(small):
    X = np.random.default_rng(0).normal(size=(60_000, 60))
    model = LinearRegression().fit(X, y := X[:, 0] + X[:, 1] ** 2)
    table = pd.DataFrame(X, copy=False)
    with small(2**16):
        tracemalloc.start()
        try:
            debugger = Debugger(model, table, y)
            kept, _ = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert kept < X.nbytes / 5
    assert is_mapped(debugger._index.neighbours.space.numbers)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (KNeighborsClassifier(), "nearest-neighbour"),
        (GaussianNB(), "Naive Bayes"),
        (RidgeClassifier(), "one margin at a time"),
        (make_pipeline(TargetEncoder(), LogisticRegression()), "learns from the labels"),
        (make_pipeline(FunctionTransformer(pd.DataFrame.rank), LogisticRegression()), "other rows"),
    ],
)
def test_what_cannot_work_in_pieces_refuses_a_table_that_will_not_fit(model, words, small):
    X, y = draw("binary", 400)
    with small(memory=10_000):
        Debugger(LogisticRegression().fit(X, y), X, y)
        with pytest.raises(LimitError, match=f"{words}.*MODELBLAME_JOB_MEMORY_BYTES"):
            Debugger(model.fit(X, y), X, y)
