"""A diagnosis takes any table that can be registered, and still finds its fault."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from modelblame import Debugger
from tests.library.diagnosis.parcels import (
    FEATURES,
    FEED,
    FEED_IN_POUNDS,
    HOLDOUT,
    POUNDS,
    TRAIN,
    debugger_of,
    diagnosed,
    fitted,
    in_pounds,
    named,
    noisy,
    parcels,
    spoiled,
    with_service,
)


def as_types(**types):
    return lambda rows: rows.astype(types)


def with_columns(**columns):
    return lambda rows: rows.assign(**columns)


def some_gaps(cells):
    return cells.mask(cells.index % 7 == 0)


FORMS = {
    "categorical": as_types(source="category", day="category"),
    "nullable": as_types(weight="Float64", age="Float32", source="string"),
    "arrow": as_types(
        weight="double[pyarrow]", source="string[pyarrow]", day="timestamp[us][pyarrow]"
    ),
    "arrow dates": as_types(day="date32[pyarrow]"),
    "zoned times": with_columns(day=lambda rows: some_gaps(rows.day).dt.tz_localize("Asia/Tokyo")),
    "dates as text": with_columns(day=lambda rows: some_gaps(rows.day.dt.strftime("%Y-%m-%d"))),
    "date objects": with_columns(day=lambda rows: rows.day.dt.date),
    "numbered days": with_columns(day=lambda rows: some_gaps(rows.day.dt.day.astype("Int64"))),
    "idle columns": with_columns(
        gaps=np.nan,
        nothing=None,
        never=pd.NaT,
        constant=1,
        flag=lambda rows: some_gaps((rows.height > 30).astype("boolean")),
        ratio=lambda rows: rows.age.mask(rows.index % 5 == 0, np.inf),
        wait=lambda rows: pd.to_timedelta(rows.index % 50, "h"),
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.slow_except("categorical", "arrow")
def test_the_cause_is_the_same_whatever_the_types(form):
    train, holdout = (FORMS[form](in_pounds(rows)) for rows in (TRAIN[:700], HOLDOUT[:300]))
    assert named(diagnosed(debugger_of(train, holdout))) == [FEED_IN_POUNDS]


@pytest.mark.parametrize("form", ["arrow", "arrow dates", "zoned times", "dates as text"])
@pytest.mark.slow_except("zoned times")
def test_a_period_is_named_whatever_the_type_of_its_times(form):
    week = "'2026-01-10' <= day <= '2026-01-16'"
    train = FORMS[form](in_pounds(TRAIN[TRAIN.index % 7 > 0], week)).rename(columns={"day": "sent"})
    debugger = debugger_of(train, HOLDOUT)
    [cause] = diagnosed(debugger, max_refits=0).causes
    assert str(cause.where["sent"].min).startswith("2026-01-10")
    repaired = debugger.corrected(repairs=[cause.repair])
    changed = repaired.weight.to_numpy() != train.weight.to_numpy()
    assert changed.tolist() == TRAIN.eval(week)[train.index].tolist()


def as_numbers(table):
    codes = {name: table[name].isna() for name in table if name not in FEATURES}
    return table.assign(**codes).astype(float)


@pytest.mark.parametrize("form", ["categorical", "zoned times", "idle columns"])
@pytest.mark.slow_except("idle columns")
def test_such_columns_may_be_features(form):
    train, holdout = (FORMS[form](rows) for rows in (POUNDS[:700], HOLDOUT[:300]))
    model = make_pipeline(FunctionTransformer(as_numbers), LinearRegression())
    model.fit(train.drop(columns=["source", "label"]), train.label)
    assert named(diagnosed(debugger_of(train, holdout, model))) == [FEED_IN_POUNDS]


@pytest.mark.parametrize("kind", ["category", "string[pyarrow]"])
@pytest.mark.slow_except("category")
def test_a_category_of_any_type_is_recoded(kind):
    train = spoiled(with_service(TRAIN), FEED, "service", lambda service: service.str.upper())
    train, holdout = (rows.astype({"service": kind}) for rows in (train, with_service(HOLDOUT)))
    [cause] = diagnosed(debugger_of(train, holdout)).causes
    assert (cause.where, cause.fault, cause.column) == ({"source": "F"}, "recoded", "service")


@pytest.mark.parametrize(
    ("kind", "value"), [("Int64", pd.NA), ("int64[pyarrow]", -999), ("float64", np.inf)]
)
@pytest.mark.slow_except("Int64-value0")
def test_a_column_of_any_type_may_be_stuck(kind, value):
    train, holdout = (
        rows.round({"weight": 0}).astype({"weight": kind}) for rows in (TRAIN, HOLDOUT)
    )
    train = spoiled(train, FEED, "weight", lambda weight: value)
    model = HistGradientBoostingRegressor(max_iter=20).fit(train[FEATURES], train.label)
    [cause] = diagnosed(debugger_of(train, holdout, model), max_refits=1).causes
    assert (cause.where, cause.fault, cause.column) == ({"source": "F"}, "stuck", "weight")


def test_a_column_that_only_one_feed_fills_is_no_cause():
    train, holdout = (
        rows.assign(extra=rows.age.where(rows.source == "F"), rare=rows.age.where(rows.index < 15))
        for rows in (TRAIN, HOLDOUT)
    )
    model = HistGradientBoostingRegressor(max_iter=20)
    model.fit(train[[*FEATURES, "extra", "rare"]], train.label)
    assert not any(cause.proven for cause in diagnosed(debugger_of(train, holdout, model)).causes)


def test_a_column_that_only_the_faulty_feed_fills_hides_nothing():
    train = spoiled(TRAIN[:500], FEED, "label", lambda label: label * 100)
    train = train.assign(extra=train.age.where(train.source == "F"))
    model = HistGradientBoostingRegressor(max_iter=10).fit(train[[*FEATURES, "extra"]], train.label)
    result = diagnosed(debugger_of(train, HOLDOUT.assign(extra=np.nan), model))
    assert [own[1:] for own in named(result)] == [("scaled", "label", True)]


def test_a_feed_that_sends_no_dates_is_searched_too():
    train = POUNDS[:500].assign(day=POUNDS.day.where(POUNDS.source != "F"))
    assert named(diagnosed(debugger_of(train, HOLDOUT))) == [FEED_IN_POUNDS]


def test_an_array_without_names_has_causes_too():
    train = spoiled(TRAIN, "age > 9", "label", lambda label: label * 10)
    X, held = train[FEATURES].to_numpy(), (HOLDOUT[FEATURES].to_numpy(), HOLDOUT.label.to_numpy())
    debugger = Debugger(LinearRegression().fit(X, train.label), X, train.label, holdout=held)
    [cause] = diagnosed(debugger).causes
    assert (cause.fault, cause.proven) == ("scaled", True)
    repaired = debugger.corrected(repairs=[cause.repair])
    assert np.isclose(repaired.iloc[:, -1], TRAIN.label).mean() > 0.995


@pytest.mark.slow
def test_two_of_ten_digits_that_one_annotator_swaps_are_named():
    X, y = load_digits(return_X_y=True, as_frame=True)
    X, order = X / 16, np.random.default_rng(0).permutation(len(X))
    train, held = order[:1300], order[1300:]
    table = X.iloc[train].assign(annotator=np.resize(list("ABCD"), len(train)))
    labels = y.iloc[train].mask((table.annotator == "C") & y.iloc[train].isin([1, 7]), 8 - y)
    model = LogisticRegression(max_iter=300).fit(X.iloc[train], labels)
    debugger = Debugger(model, table, labels, holdout=(X.iloc[held], y.iloc[held]))
    [cause] = diagnosed(debugger).causes
    assert cause.proven
    assert debugger.corrected(repairs=[cause.repair]).iloc[:, -1].tolist() == y.iloc[train].tolist()


def test_texts_that_one_annotator_labels_backwards_are_named():
    random = np.random.default_rng(0)
    words = {"good": ["fine", "great", "lovely"], "bad": ["awful", "poor", "dull"]}
    label = random.choice(list(words), 900)
    text = [f"a {random.choice(words[own])} film, take {n}" for n, own in enumerate(label)]
    rows = pd.DataFrame({"text": text, "source": np.resize(list("ABCDF"), 900), "label": label})
    train = spoiled(rows[:600], FEED, "label", lambda own: own.map({"good": "bad", "bad": "good"}))
    model = make_pipeline(
        make_column_transformer((TfidfVectorizer(), "text")), LogisticRegression()
    )
    model.fit(train[["text"]], train.label)
    result = diagnosed(debugger_of(train, rows[600:], model))
    assert named(result) == [({"source": "F"}, "labels", None, True)]


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(("rows", "held"), [(39, 10), (40, 10), (60, 30), (130, 25)])
@pytest.mark.slow_except("39-10-0", "40-10-2", "60-30-3")
def test_a_tiny_table_gets_no_false_cause(rows, held, classes):
    train = spoiled(parcels(rows, 0, classes), FEED, "label", lambda label: label.max() - label)
    result = diagnosed(debugger_of(train, parcels(held, 1, classes)))
    assert all(cause.where.get("source") == "F" for cause in result.causes if cause.proven)


@pytest.mark.parametrize("rare", [1, 3])
@pytest.mark.slow_except("1")
def test_a_class_of_a_few_rows_hides_nothing(rare):
    train = spoiled(parcels(800, 0, 2), FEED, "label", lambda label: 1 - label)
    train.loc[train.index[train.source == "A"][:rare], "label"] = 2
    [cause] = diagnosed(debugger_of(train, parcels(300, 1, 2))).causes
    assert (cause.where, cause.fault) == ({"source": "F"}, "labels")


def test_labels_that_never_vary_have_no_cause():
    train = TRAIN[:300].assign(label=1.0)
    assert diagnosed(debugger_of(train, HOLDOUT)).causes == []


def test_rows_of_no_weight_are_no_cause_and_examples_are_ids():
    train = spoiled(POUNDS, "source == 'E'", "label", lambda label: label * 100)
    weights = np.where(train.source == "E", 0, 1 + train.index % 3)
    model = LinearRegression().fit(train[FEATURES], train.label, weights)
    ids = train.source + train.index.astype(str)
    result = diagnosed(debugger_of(train, HOLDOUT, model, sample_weight=weights, ids=ids))
    assert named(result) == [FEED_IN_POUNDS]
    assert set(result.causes[0].examples) <= set(ids[train.source == "F"])


def test_standing_decisions_move_no_cause():
    others = TRAIN.index[TRAIN.source != "F"]
    standing = {
        "removals": others[:200].tolist(),
        "repairs": [{"where": {"source": "E"}, "weight": 2}],
    }
    result = diagnosed(debugger_of(POUNDS, HOLDOUT), **standing)
    assert named(result) == [FEED_IN_POUNDS]
    assert set(TRAIN.source[[*map(int, result.causes[0].examples)]]) == {"F"}


def test_decisions_that_leave_too_few_rows_are_said_to():
    result = diagnosed(debugger_of(TRAIN[:60], HOLDOUT), removals=list(range(57)))
    assert result.causes == []
    assert any("too small" in warning for warning in result.warnings)


@pytest.mark.parametrize("faulty", [False, True])
@pytest.mark.slow_except("True")
def test_a_holdout_needs_no_provenance(faulty):
    holdout = (in_pounds(HOLDOUT) if faulty else HOLDOUT)[[*FEATURES, "label"]]
    [cause] = diagnosed(debugger_of(POUNDS, holdout)).causes
    assert (cause.where, cause.column, cause.proven or faulty) == ({"source": "F"}, "weight", True)


def test_the_label_may_have_any_name_and_another_column_may_be_called_label():
    train = spoiled(TRAIN, FEED, "label", lambda label: label * 100)
    table = train.assign(label=np.resize(["red", "blue"], len(train)))
    held = HOLDOUT[FEATURES], HOLDOUT.label
    debugger = Debugger(fitted(train), table, train.label.rename("price"), holdout=held)
    [cause] = diagnosed(debugger).causes
    assert cause.proven
    assert debugger.refit(repairs=[cause.repair]).coef_ == pytest.approx(fitted(TRAIN).coef_)


@pytest.mark.slow
def test_a_table_that_is_only_sampled_is_repaired_whole():
    clean = parcels(45_000, 0).drop(columns="day")
    train = clean.copy()
    train.loc[train.source == "F", "label"] = np.roll(clean.label[clean.source == "F"], -1)
    [cause] = diagnosed(debugger_of(train, HOLDOUT)).causes
    assert cause.repair.model_dump() == {"where": {"source": "F"}, "shift_labels": 1}
    assert (cause.rows, cause.proven) == ((clean.source == "F").sum(), True)


def test_a_model_that_takes_no_gaps_gets_the_next_repair():
    train = spoiled(TRAIN, FEED, "weight", lambda weight: -999.0)
    [cause] = diagnosed(debugger_of(train, HOLDOUT)).causes
    assert (cause.repair.model_dump(), cause.proven) == (
        {"where": {"source": "F"}, "remove": True},
        True,
    )


@pytest.mark.slow
def test_a_model_that_takes_no_weights_gets_the_next_repair():
    clean, holdout = (noisy(parcels(3000, seed)) for seed in (0, 1))
    train = clean[(clean.source != "A") | (clean.label == 0) | (clean.index % 10 == 0)]
    model = KNeighborsClassifier(60).fit(train[FEATURES], train.label)
    [cause] = diagnosed(debugger_of(train, holdout, model)).causes
    assert cause.fault == "missing"
    assert cause.repair.model_dump() == {"where": {"source": "A"}, "remove": True}
    assert cause.verification is not None
