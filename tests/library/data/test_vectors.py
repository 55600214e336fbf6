"""A column of vectors is one thing to people, and to the model the same numbers as loose ones."""

import json
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from modelblame import Debugger, InputError
from modelblame.data.cells import vectors
from tests.support.media import WIDTH, embedded, errors, on_vectors, stacked

TABLE, HOLDOUT = embedded(600), embedded(400, 1, faulty=False)
X, Y = TABLE.drop(columns="label"), TABLE["label"]
MODEL = on_vectors(TABLE)
BUGS = errors(MODEL, stacked(HOLDOUT), HOLDOUT)
HELD = HOLDOUT.drop(columns="label"), HOLDOUT["label"]


def debug(rows: Any = X, model: Any = MODEL, labels: Any = Y, **options: Any) -> Debugger:
    return Debugger(model, rows, labels, **{"feature_columns": ["embedding"], **options})


def ranked(debugger: Debugger, bugs: Any, **options: Any) -> list[tuple[str, float]]:
    result = debugger.fix(bugs, BUGS["label"], **options)
    return [(row.training_id, row.score) for row in result.ranking]


def with_cell(row: int, cell: Any, table: pd.DataFrame = X) -> pd.DataFrame:
    cells = list(table["embedding"])
    cells[row] = cell
    return table.assign(embedding=cells)


@pytest.fixture(scope="module")
def debugger() -> Debugger:
    return debug(holdout=HELD)


@pytest.fixture(scope="module")
def loose() -> list[tuple[str, float]]:
    return ranked(Debugger(MODEL, stacked(TABLE), Y), stacked(BUGS))


def arrow(kind: Any) -> Any:
    return pa.table({"embedding": pa.array(list(stacked(TABLE)), kind)})


@pytest.mark.parametrize(
    "rows",
    [
        X,
        arrow(pa.list_(pa.float32())),
        arrow(pa.large_list(pa.float32())),
        arrow(pa.list_(pa.float32(), WIDTH)),
        pl.DataFrame({"embedding": stacked(TABLE)}),
        pl.DataFrame({"embedding": list(stacked(TABLE))}),
    ],
)
def test_a_vector_ranks_exactly_as_its_numbers_in_loose_columns(rows: Any, loose: Any) -> None:
    assert ranked(debug(rows), BUGS[["embedding"]]) == loose


@pytest.mark.parametrize("method", ["analytic", "euclidean", "jaccard"])
def test_so_it_does_beside_other_columns_and_for_a_rare_class(method: str) -> None:
    def parts(table: pd.DataFrame) -> pd.DataFrame:
        numbers = stacked(table)
        return pd.DataFrame({"a": list(numbers[:, :5]), "b": numbers[:, 5], "c": [*numbers[:, 6:]]})

    labels = Y.mask((Y == "billing") & (stacked(TABLE)[:, 0] > 1), "delivery")
    model = HistGradientBoostingClassifier(max_iter=8).fit(stacked(TABLE), labels)
    cut = debug(parts(TABLE), model, labels, feature_columns=["a", "b", "c"])
    expected = ranked(Debugger(model, stacked(TABLE), labels), stacked(BUGS), method=method)
    assert ranked(cut, parts(BUGS), method=method) == expected
    assert ranked(cut, stacked(BUGS), method=method) == expected


def test_bugs_come_in_any_form(debugger: Debugger, loose: Any) -> None:
    lists = stacked(BUGS).tolist()
    for bugs in (stacked(BUGS), lists, BUGS["embedding"], [{"embedding": v} for v in lists]):
        assert ranked(debugger, bugs) == loose
    alone = [
        debugger.fix(bug, "billing").ranking for bug in (lists[0], lists[:1], stacked(BUGS)[0])
    ]
    assert alone[0] == alone[1] == alone[2] != []


def test_the_numbers_lie_in_one_buffer_and_keep_their_precision(debugger: Debugger) -> None:
    training = debugger._index.training
    assert training.inputs().dtype == np.float32
    assert np.shares_memory(training.inputs(), training.inputs())
    assert vectors.shape_of(training.table["embedding"].dtype) == (WIDTH,)


def test_a_model_fitted_on_named_numbers_takes_the_vector(loose: Any) -> None:
    named = pd.DataFrame(stacked(TABLE)).add_prefix("e")
    model = LogisticRegression(max_iter=500).fit(named, Y)
    found = ranked(debug(model=model), BUGS[["embedding"]])
    assert [name for name, _ in found[:20]] == [name for name, _ in loose[:20]]


@pytest.mark.parametrize(
    ("cell", "step"),
    [
        (lambda v: v, lambda cells: np.stack(cells.to_numpy())),
        (lambda v: v.tolist(), lambda cells: np.array([[*cell.__add__([])] for cell in cells])),
        (lambda v: json.dumps(v.tolist()), lambda cells: np.array([*map(json.loads, cells)])),
        (lambda v: v[: 4 + (v[0] > 0)], lambda cells: np.array([cell[:4] for cell in cells])),
    ],
)
def test_a_pipeline_may_stack_by_itself(cell: Any, step: Any) -> None:
    rows, bugs = (t.assign(embedding=t["embedding"].map(cell)) for t in (X, BUGS[list(X)]))
    steps = (FunctionTransformer(step), "embedding"), (OneHotEncoder(), ["vendor"])
    model = make_pipeline(make_column_transformer(*steps), LogisticRegression()).fit(rows, Y)
    result = Debugger(model, rows, Y).fix(bugs, BUGS["label"])
    assert [bug.prediction for bug in result.bugs] == list(model.predict(bugs))


def test_an_array_of_several_dimensions_is_one_column(loose: Any) -> None:
    def flatten(cubes: np.ndarray) -> np.ndarray:
        assert (cubes.shape[1:], cubes.dtype) == ((3, 4), np.float32)
        return cubes.reshape(len(cubes), -1)

    model = make_pipeline(FunctionTransformer(flatten), LogisticRegression(max_iter=500))
    cubes, bugs = (stacked(table).reshape(-1, 3, 4) for table in (TABLE, BUGS))
    debugger = Debugger(model.fit(cubes, Y), cubes, Y, holdout=(cubes[:50], Y[:50]))
    assert ranked(debugger, bugs) == loose
    assert debugger.fix(bugs[0], "billing").ranking == debugger.fix(bugs[:1], "billing").ranking


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        (np.zeros(WIDTH - 1), "has 11 numbers, not 12 numbers"),
        ([], "is empty"),
        (None, "is empty"),
        ([np.nan] * WIDTH, "holds a gap or NaN"),
        ([1.0] * (WIDTH - 1) + [None], "holds a gap or NaN"),
        ([1.0] * (WIDTH - 1) + ["two"], "holds 'two'"),
        ([[1.0], [1.0, 2.0]], "holds lists of different lengths"),
        (3.0, "is 3.0, not a list"),
    ],
)
def test_a_faulty_vector_is_refused_by_its_row(debugger: Debugger, cell: Any, fault: str) -> None:
    with pytest.raises(InputError, match=rf"'embedding' of training_data, row 0 .* {fault}"):
        debug(with_cell(0, cell))
    with pytest.raises(InputError, match=rf"of holdout_data, row 7 .* {fault}"):
        debug(holdout=(with_cell(7, cell), Y))
    with pytest.raises(InputError, match=rf"bugs\[2\].features.embedding {fault}"):
        debugger.fix(with_cell(2, cell, BUGS), BUGS["label"])


def test_a_bug_keeps_the_tables_other_columns(debugger: Debugger) -> None:
    bugs = BUGS[list(X)]
    assert not debugger.fix(bugs, BUGS["label"]).warnings
    [warning] = debugger.fix(bugs.assign(mood="calm"), BUGS["label"]).warnings
    assert "'mood'" in warning
    assert "text" not in warning


def test_a_vector_is_one_thing_to_triage_patterns_and_diagnoses(debugger: Debugger) -> None:
    result = debugger.fix(stacked(BUGS) * [1, 1, 1, 9, *[1] * 8], BUGS["label"], verify="refit")
    assert {pattern.column for pattern in result.patterns} <= {"vendor", "label"}
    assert not any("embedding" in bug.triage.evidence for bug in result.bugs)
    cause = debugger.diagnose().causes[0]
    assert (cause.where["vendor"], cause.fault, cause.proven) == ("C", "labels", True)
    corrected = debugger.corrected(repairs=cause.repair)
    assert np.array_equal(stacked(corrected), stacked(TABLE)[corrected.index])
    refit = debugger.refit(repairs=cause.repair)
    assert refit.score(stacked(HOLDOUT), HELD[1]) > MODEL.score(stacked(HOLDOUT), HELD[1])


def test_conditions_and_checks_cannot_name_a_vector(debugger: Debugger) -> None:
    with pytest.raises(InputError, match="holds vectors"):
        debugger.corrected(repairs={"where": {"embedding": 1}, "remove": True})
    with pytest.raises(InputError, match="embedding"):
        debugger.corrected(repairs={"where": {"vendor": "A"}, "scale": {"embedding": 2}})
    with pytest.raises(InputError, match="holds vectors"):
        debugger.evaluate(checks=[{"kind": "invariant", "name": "n", "set": {"embedding": 1}}])


def test_equal_vectors_are_found_as_repeats() -> None:
    doubles = X[:30].assign(embedding=X["embedding"][:30].map(lambda v: v.tolist()))
    holdout = pd.concat([doubles, HELD[0]]), pd.concat([Y[:30], HELD[1]])
    assert "30 of 430 holdout rows repeat" in debug(holdout=holdout).evaluate().warnings[0]


def test_versions_are_matched_by_their_vectors(debugger: Debugger) -> None:
    clean = embedded(600, faulty=False)[100:].sample(frac=1, random_state=0)
    lists = clean[list(X)].assign(embedding=stacked(clean).astype(str).astype(float).tolist())
    earlier = debug(lists, on_vectors(clean), clean["label"])
    result = debugger.fix(since=earlier)
    relabelled = (clean["label"] != Y[clean.index]).sum()
    assert result.diff is not None
    assert (result.diff.added, result.diff.removed, result.diff.relabelled) == (100, 0, relabelled)
