"""A column in a text file becomes numbers only where that loses nothing."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from modelblame import InputError
from modelblame.adapters.inspection import declared_by
from modelblame.contract.options import Deployment
from modelblame.contract.signature import Feature, Signature
from modelblame.data.files.readers.bug_files import Columns, read_bugs
from modelblame.data.files.readers.cells import Hint, typed
from modelblame.data.files.readers.formats import read_table
from modelblame.diagnosis.search.axes import axes_of
from modelblame.index.registration import bind

LONG = 1_900_000_000_000_000_001
RANDOM = np.random.default_rng(0)
A, LEVEL = RANDOM.normal(size=120).round(2), RANDOM.integers(3, size=120)
Y = (A + 3 * (LEVEL == 1) > 1).astype(int)


def read(path, hints=()):
    return typed(read_table(path, "label", "table"), dict(hints), "table")


def as_csv(path, cells, separator=","):
    table = pd.DataFrame({"label": "x", "k": cells})
    return table.to_csv(path / "table", index=False, sep=separator) or path / "table"


def as_xlsx(path, cells):
    pd.DataFrame({"label": "x", "k": cells}).to_excel(path / "table.xlsx", index=False)
    return path / "table.xlsx"


def as_json(path, cells):
    (path / "table").write_text("\n".join(json.dumps({"label": "x", "k": k}) for k in cells))
    return path / "table"


def values(cells):
    return [None if pd.isna(cell) else cell for cell in cells.astype(object)]


@pytest.mark.parametrize("save", [as_csv, as_xlsx, as_json])
@pytest.mark.parametrize(
    "codes",
    [
        ["1.10", "1.1", "2.0"],
        ["1.10", "1.20"],
        ["2", "2.0"],
        ["+4412345", "+4412346"],
        ["1E5", "2E5"],
        ["1e999", "12"],
        ["007", "12"],
        ["-007", "12"],
        [".5", "5."],
        ["555 123 456", "555 123 457"],
        ["192.168.100.200", "10.100.100.100"],
        ["1,2", "3,4"],
        ["1,234", "1,235"],
        ["0.12345678901234567891", "0.5"],
        [str(LONG * 100), str(LONG * 100 + 1)],
        ["NA", "NA"],
    ],
    ids=" ".join,
)
def test_codes_stay_as_typed(tmp_path, save, codes):
    assert values(read(save(tmp_path, codes)).frame.k) == codes


@pytest.mark.parametrize(
    "numbers", [[1, -20], [1, None], [0.5, 2.0, None], [1e-05, 1e22, np.inf], [0.1 + 0.2, 1 / 3]]
)
def test_plain_numbers_are_numbers(tmp_path, numbers):
    cells = read(as_csv(tmp_path, pd.Series(numbers, dtype=object))).frame.k
    assert cells.dtype.kind in "if"
    assert values(cells) == numbers


def test_decimal_commas_between_semicolons_are_numbers(tmp_path):
    assert list(read(as_csv(tmp_path, ["12,5", "3"], ";")).frame.k) == [12.5, 3]


@pytest.mark.parametrize("save", [as_csv, as_json])
@pytest.mark.parametrize("hints", [{}, {"k": Hint()}, {"k": Hint("number")}])
@pytest.mark.parametrize("codes", [[LONG, LONG + 1], [LONG, None, LONG + 1], [2**64 - 1, None]])
def test_long_whole_numbers_are_exact(tmp_path, save, hints, codes):
    assert values(read(save(tmp_path, pd.Series(codes, dtype=object)), hints).frame.k) == codes


def test_a_feature_is_read_for_its_value_however_it_is_spelt(tmp_path):
    path = as_csv(tmp_path, ["1.10", "+44", "1E5", "007", "1,234.5"])
    assert list(read(path, {"k": Hint()}).frame.k) == [1.1, 44, 1e5, 7, 1234.5]


def test_a_bugs_file_keeps_its_codes(tmp_path):
    (path := tmp_path / "bugs").write_text(f"id,k,app,label\n1E5,{LONG},1.10,1.10\n")
    signature = Signature([Feature("k", "number")], ["1.1", "1.10"])
    assert read_bugs(path, signature, Columns("label")) == [
        {"id": "1E5", "label": "1.10", "features": {"k": LONG, "app": "1.10"}}
    ]


def test_a_bugs_category_in_json_stays_as_it_was_sent(tmp_path):
    signature = Signature([Feature("k", "text", categories=["Paris"])], ["x", "y"])
    [bug] = read_bugs(as_json(tmp_path, ["paris "]), signature, Columns("label"))
    assert bug["features"] == {"k": "paris "}


def encoded(step):
    prepare = make_column_transformer((step, ["k"]), remainder="passthrough")
    return make_pipeline(prepare, LogisticRegression())


def one_hot():
    return OneHotEncoder(handle_unknown="ignore")


def behind_own_code():
    return make_pipeline(FunctionTransformer(lambda rows: rows.map(repr)), one_hot())


def registered(model, path, features=None):
    hints = dict.fromkeys(["a", "k"], Hint()) | declared_by(model).hints
    table = read(path, hints)
    table.frame.pop("label")
    return bind(model, table, Y, Deployment(feature_columns=features))


@pytest.mark.parametrize("step", [one_hot, behind_own_code])
@pytest.mark.parametrize(
    "codes",
    [
        [LONG, LONG + 1, LONG + 2],
        ["1.1", "1.10", "2.0"],
        ["+4412345", "4412345", "1E5"],
        [str(LONG * 100 + n) for n in range(3)],
    ],
    ids=str,
)
def test_codes_reach_the_model_as_it_was_trained_on_them(tmp_path, step, codes):
    X = pd.DataFrame({"a": A, "k": np.take(codes, LEVEL)})
    model = encoded(step()).fit(X, Y)
    X.assign(label=Y).to_csv(tmp_path / "table", index=False, float_format="%.4f")
    inputs = registered(model, tmp_path / "table")[1].inputs()
    np.testing.assert_allclose(model.predict_proba(inputs), model.predict_proba(X))


@pytest.mark.parametrize(("trained", "named"), [([1, 2, 3], "0{}"), (["1", "2", "3"], "{}")])
def test_a_partitions_key_gets_the_type_that_the_model_knows(tmp_path, trained, named):
    X = pd.DataFrame({"a": A, "k": np.take(trained, np.sort(LEVEL))})
    model = encoded(one_hot()).fit(X, Y)
    X.assign(label=Y, k=X.k.map(named.format)).to_parquet(tmp_path, partition_cols=["k"])
    inputs = registered(model, tmp_path)[1].inputs()
    np.testing.assert_allclose(model.predict_proba(inputs), model.predict_proba(X))


@pytest.mark.parametrize(
    ("index", "kept"), [([0, 1], False), ([1, 2], False), ([7, 3], True), (["p", "q"], True)]
)
def test_an_unnamed_column_is_dropped_only_if_it_counts_the_rows(tmp_path, index, kept):
    pd.DataFrame({"label": ["x", "y"], "": None}, index).to_csv(tmp_path / "table")
    found = read(tmp_path / "table").frame.to_dict("list")
    assert found == {"label": ["x", "y"]} | ({"Unnamed: 0": index} if kept else {})


def test_a_saved_index_is_a_feature_only_if_the_model_names_it(tmp_path):
    X = pd.DataFrame({"a": A, "k": LEVEL}, RANDOM.permutation(120))
    X.assign(label=Y).to_csv(path := tmp_path / "table")
    header, training = registered(LogisticRegression().fit(X.to_numpy(), Y), path)
    assert [feature.name for feature in header.signature.features] == ["a", "k"]
    assert list(training.table["Unnamed: 0"]) == list(X.index)

    X.assign(label=Y).reset_index(drop=True).to_csv(path)
    assert list(read(path, {"Unnamed: 0": Hint()}).frame["Unnamed: 0"]) == list(range(120))


def test_times_with_one_offset_are_a_warning(tmp_path):
    times = pd.date_range("2025-01-10", periods=3, freq="7h", tz="America/New_York")
    X = pd.DataFrame({"a": A, "k": times[LEVEL]})
    model = encoded(FunctionTransformer(lambda rows: rows.k.dt.hour.to_frame())).fit(X, Y)
    X.assign(label=Y).to_csv(tmp_path / "table", index=False)
    assert "all have the offset UTC-05:00" in registered(model, tmp_path / "table")[0].warnings[-1]


def test_prices_that_keep_their_zeros_still_have_ranges(tmp_path):
    cells = read(as_csv(tmp_path, ["9.50", "10.00", "2.25"])).frame.k
    assert [list(axis.values) for axis in axes_of(cells) if axis.ordered] == [[2.25, 9.5, 10]]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"k": 45_321}, "If 'k' should hold dates, a spreadsheet has saved them as day numbers"),
        ({"a": [None, *A[1:]]}, "Row 0 .* has a gap or an infinity in 'a'"),
    ],
)
def test_a_table_with_dates_is_refused_for_its_real_cause(tmp_path, change, cause):
    X = pd.DataFrame({"a": A, "k": pd.date_range("2025-01-10", periods=3)[LEVEL]})
    model = encoded(FunctionTransformer(lambda rows: rows.k.dt.day.to_frame())).fit(X, Y)
    X.assign(label=Y, **change).to_csv(tmp_path / "table", index=False)
    with pytest.raises(InputError, match=cause):
        registered(model, tmp_path / "table")
