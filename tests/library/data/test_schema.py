"""Whatever a table was saved as, the model is given what it was trained on."""

import datetime
from decimal import Decimal

import category_encoders
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute
import pytest
import skrub
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from modelblame import Debugger, InputError
from modelblame.adapters.inspection import declared_by
from modelblame.contract.options import Deployment
from modelblame.data.cells.values import records
from modelblame.data.files.parquet import read_parquet, write_parquet
from modelblame.data.files.readers.cells import Hint, typed
from modelblame.data.files.readers.formats import read_table
from modelblame.data.files.table import Table
from modelblame.data.tables.binding import bind_bugs
from modelblame.index.registration import bind
from modelblame.retraining.retrainer import Retrainer
from tests.support.columns import KINDS, as_json_lines, drawn
from tests.support.zoo.case import CAT, LGBM, XGB

RANDOM = np.random.default_rng(0)
A, LEVEL = RANDOM.normal(size=200), RANDOM.integers(4, size=200)
Y = (A + 2 * (LEVEL == 3) + RANDOM.logistic(size=200) / 2 > 0.5).astype(int)
SAVERS = {
    "CSV": lambda table, path: table.to_csv(path, index=False),
    "JSON Lines": lambda table, path: path.write_text(as_json_lines(table)),
    "Parquet": lambda table, path: table.to_parquet(path),
}


def by_level(values, dtype=None):
    column = pd.Series(values, dtype=dtype).take(LEVEL).reset_index(drop=True)
    return pd.DataFrame({"a": A, "k": column})


@pytest.fixture
def from_file(tmp_path):
    def read(model, X, y=Y, how="CSV"):
        SAVERS[how](X.assign(label=y), path := tmp_path / "table")
        hints = dict.fromkeys(X, Hint()) | declared_by(model).hints
        table = typed(read_table(path, "label", "training_data"), hints, "training_data")
        return bind(model, table, y, Deployment(feature_columns=list(X)))

    return read


def as_bugs(header, rows):
    return bind_bugs(header.signature, header.schema, rows, [1] * len(rows))[0].inputs()


def assert_own_losses(model, X, bugs=None):
    bugs = X[:12] if bugs is None else bugs
    result = Debugger(model, X, Y).fix(bugs, [1] * len(bugs))
    own = -np.log(model.predict_proba(bugs)[:, 1])
    assert [bug.loss for bug in result.bugs] == pytest.approx(own, rel=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "how",
    ["CSV", *(pytest.param(how, marks=pytest.mark.slow) for how in ("JSON Lines", "Parquet"))],
)
def test_each_kind_of_column_reaches_the_model_as_it_was(from_file, kind, how):
    model, X, y = drawn([kind], 0)
    header, training = from_file(model, X, y, how)
    for inputs in (training.inputs(), as_bugs(header, records(X))):
        np.testing.assert_allclose(model.predict_proba(inputs), model.predict_proba(X))
    assert not header.warnings


REFITTED = {
    "histogram categories": lambda: (
        HistGradientBoostingClassifier(max_iter=5),
        by_level(list("dcba"), "category"),
    ),
    "histogram numbered categories": lambda: (
        HistGradientBoostingClassifier(max_iter=5),
        by_level([7, 3, 9, 5], "category"),
    ),
    "categories in their own order": lambda: (
        XGBClassifier(**XGB, enable_categorical=True),
        by_level(list("abcd"), pd.CategoricalDtype(list("dzbca"))),
    ),
    "nullable booleans": lambda: (
        LGBMClassifier(**LGBM),
        by_level([True, False, True, None], "boolean"),
    ),
    "postcodes": lambda: (
        CatBoostClassifier(**CAT, cat_features=["k"]),
        by_level(["02100", "00501", "10115", "02134"]),
    ),
    "category_encoders": lambda: (
        make_pipeline(category_encoders.OneHotEncoder(cols=["k"]), LogisticRegression()),
        by_level(["02100", "00501", "10115", "02134"]),
    ),
    "float32 parameters": lambda: (
        make_pipeline(StandardScaler(), LogisticRegression()),
        by_level([1, 20, 300, 4000]).round(2).astype(np.float32),
    ),
    "float32 digits": lambda: (
        HistGradientBoostingClassifier(max_iter=5, max_bins=20),
        by_level([0.1, 0.2, 0.3, 0.4]).astype(np.float32),
    ),
}


@pytest.mark.parametrize("case", REFITTED)
def test_a_model_is_reproduced_from_its_csv(from_file, case):
    model, X = REFITTED[case]()
    header, training = from_file(model.fit(X, Y), X)
    ours, theirs = model.predict_proba(training.inputs()), model.predict_proba(X)
    # Older versions of scikit-learn keep no sign that they were given float32.
    widened = case == "float32 parameters" and theirs.dtype != np.float32
    np.testing.assert_allclose(ours, theirs, rtol=1e-6 if widened else 1e-7)
    assert Retrainer(header.model, training).baseline.reproduced


def test_catboost_takes_a_code_as_a_number_or_as_text(from_file):
    X = by_level(["12100", "10501", "10115", "12134"])
    model = CatBoostClassifier(**CAT, cat_features=["k"]).fit(X, Y)
    inputs = as_bugs(from_file(model, X)[0], [{"a": 0, "k": "12134"}, {"a": 0, "k": 12134}])
    assert model.predict_proba(inputs) == pytest.approx(model.predict_proba([[0, "12134"]] * 2))


def test_json_lines_may_hold_numbers_as_strings(from_file):
    X = by_level([900, 5, 70, 12])
    model = LogisticRegression().fit(X, Y)
    header, training = from_file(model, X.astype(str), how="JSON Lines")
    pd.testing.assert_frame_equal(training.inputs(), X)
    assert as_bugs(header, [{"a": 0.5, "k": 900}]).k[0] == 900


def test_a_bugs_time_is_the_same_instant_in_the_tables_zone(from_file):
    times = pd.to_datetime([f"2025-01-10 {hour}:00" for hour in (10, 12, 14, 23)])
    X = by_level(times.tz_localize("America/New_York"))
    step = FunctionTransformer(lambda rows: rows.assign(k=rows.k.dt.hour))
    header, _ = from_file(make_pipeline(step, LogisticRegression()).fit(X, Y), X)
    sent = ["2025-07-01T23:00:00-04:00", "2025-01-02T04:00:00Z", "2025-01-02T09:00:00"]
    assert list(as_bugs(header, [{"a": 0, "k": time} for time in sent]).k.dt.hour) == [22, 23, 9]


def spelt(X):
    """A model that tells apart any two values that print differently."""
    step = FunctionTransformer(lambda rows: [[repr(v)] for v in rows.k.astype(object)])
    encode = make_pipeline(step, OneHotEncoder(handle_unknown="ignore"))
    prepare = make_column_transformer((encode, ["k"]), remainder="passthrough")
    return make_pipeline(prepare, LogisticRegression()).fit(X, Y)


def test_a_reading_that_the_labels_cannot_decide_is_a_warning(from_file):
    X = by_level(list("abcd"), object)
    X.loc[0, "k"] = None
    assert "column 'k'" in from_file(spelt(X), X)[0].warnings[0]


OBJECTS = {
    "intervals": by_level(pd.cut([1, 2, 3, 4], 4)),
    "numbered categories": by_level([3, 1, 2, None], pd.CategoricalDtype([3, 2, 1, 0], True)),
    "decimals": by_level([Decimal("0.1"), Decimal("0.2"), Decimal("2.5"), None]),
    "dates": by_level([datetime.date(2024, 1, day) for day in (1, 2, 3)] + [None]),
    "times of day": by_level([datetime.time(hour) for hour in (1, 2, 3, 4)]),
    "durations": by_level(pd.to_timedelta([1, 2, 3, None], "h")),
    "NA among objects": by_level(["a", "b", "c", pd.NA], object),
    "infinities": by_level([1, -np.inf, np.nan, np.inf]),
}


@pytest.mark.parametrize("kind", OBJECTS)
def test_values_that_json_only_spells_reach_the_model_as_they_were(kind):
    X = OBJECTS[kind]
    header, _ = bind(model := spelt(X), Table(X, exact=True), Y, Deployment())
    inputs = as_bugs(header, records(X))
    np.testing.assert_allclose(model.predict_proba(inputs), model.predict_proba(X))


@pytest.mark.parametrize("kind", [kind for kind in OBJECTS if kind != "intervals"])
def test_parquet_gives_a_frame_back_as_it_was(tmp_path, kind):
    write_parquet(Table(OBJECTS[kind], exact=True), tmp_path / "table")
    pd.testing.assert_frame_equal(read_parquet(tmp_path / "table").frame, OBJECTS[kind])


def test_a_model_that_tells_two_kinds_of_gap_apart_is_refused():
    X = by_level(["a", "b", None, np.nan], object)
    with pytest.raises(InputError, match=r"through 'k'.*None or NaN"):
        Debugger(spelt(X), X, Y)


def test_a_gap_that_the_model_refuses_is_named_with_its_row():
    X = by_level([1.0, 2.0, 3.0, 4.0])
    prepare = make_column_transformer((SimpleImputer(), ["a"]), remainder="passthrough")
    model = make_pipeline(prepare, LogisticRegression()).fit(X, Y)
    spoilt = X.copy()
    spoilt.loc[[3, 137], "a"] = spoilt.loc[137, "k"] = np.nan
    with pytest.raises(InputError, match=r"Row 137 .* in 'k', which"):
        Debugger(model, spoilt, Y)
    with pytest.raises(InputError, match=r"Row 2 .* in 'k', which"):
        Debugger(model, X, Y).fix(spoilt[135:140], [1] * 5)


def _in_polars(rows):
    return rows.with_columns((pl.col("k") == "d").fill_null(False).cast(pl.Float64))


def _in_arrow(rows):
    return pa.table({"a": rows["a"], "k": pa.compute.is_null(rows.column("k")).cast("double")})


@pytest.mark.parametrize(
    ("convert", "step"),
    [
        (pl.from_pandas, FunctionTransformer(_in_polars)),
        (pa.table, FunctionTransformer(_in_arrow)),
        (
            pl.from_pandas,
            make_column_transformer(
                (OneHotEncoder(sparse_output=False), ["k"]), remainder="passthrough"
            ),
        ),
        (pd.DataFrame, FunctionTransformer(lambda rows: _in_polars(pl.from_pandas(rows)))),
        (pd.DataFrame, skrub.TableVectorizer()),
        (pl.from_pandas, skrub.TableVectorizer()),
    ],
)
def test_steps_may_take_and_return_any_frame(convert, step):
    X = convert(by_level(["a", None, "c", "d"]))
    assert_own_losses(make_pipeline(step, LogisticRegression()).fit(X, Y), X)


@pytest.mark.parametrize("names", [[0, 1], [1, 0], [10, 20]])
def test_columns_may_be_named_by_integers(names):
    X = by_level([0, 1, 2, 3]).set_axis(names, axis=1)
    assert_own_losses(XGBClassifier(**XGB).fit(X, Y), X)
    step = FunctionTransformer(lambda rows: rows[sorted(names)].to_numpy())
    assert_own_losses(make_pipeline(step, LogisticRegression()).fit(X, Y), X)
