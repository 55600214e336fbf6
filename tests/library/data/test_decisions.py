"""How a Debugger's reviews and repairs bear on each other, and which of them are refused."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import GammaRegressor, LogisticRegression, PoissonRegressor, Ridge
from sklearn.neighbors import KNeighborsClassifier

from modelblame import Debugger, InputError
from modelblame.contract.actions import Scale
from modelblame.data.decisions.edits import Edits, Rewrite

_random = np.random.default_rng(0)
X = pd.DataFrame(_random.uniform(1, 9, (40, 2)), columns=["a", "b"]).assign(feed=["F", "G"] * 20)
AMOUNTS = np.exp(X.a / 4) + _random.random(40)
CLASSES = pd.Series(np.where(X.a + _random.normal(size=40) > 5, "high", "low"))
F = {"where": {"feed": "F"}}


def debugger_of(model, y, table=X):
    return Debugger(model.fit(table[["a", "b"]], y), table, y)


@pytest.fixture
def debugger():
    return debugger_of(LogisticRegression(), CLASSES)


def test_a_column_is_scaled_once_whatever_the_factors(debugger):
    debugger.record(repairs=F | {"scale": {"a": 0.454}})
    with pytest.raises(InputError, match="undo that repair first"):
        debugger.record(repairs=F | {"scale": {"a": 0.453593}})
    table = debugger.corrected(repairs={"where": {}, "scale": {"a": 0.5, "b": 3}})
    np.testing.assert_allclose(table.a, X.a * np.where(X.feed == "F", 0.454, 0.5))
    np.testing.assert_allclose(table.b, X.b * 3)


def test_a_label_is_repaired_once(debugger):
    debugger.record(repairs=F | {"relabel": [{"label": "high", "new_label": "low"}]})
    swap = [{"label": "high", "new_label": "low"}, {"label": "low", "new_label": "high"}]
    table = debugger.corrected(repairs=F | {"relabel": swap})
    assert (table.label != CLASSES).tolist() == (X.feed == "F").tolist()


@pytest.mark.parametrize("reviews_first", [True, False])
def test_a_removal_leaves_the_rows_that_were_relabelled_or_kept(debugger, reviews_first):
    other = "low" if CLASSES[2] == "high" else "high"
    entries = [{"reviews": {0: CLASSES[0], 2: other}}, {"repairs": F | {"remove": True}}]
    for entry in entries[:: 1 if reviews_first else -1]:
        debugger.record(**entry)
    left = debugger.corrected().query("feed == 'F'")
    assert left.label.to_dict() == {0: CLASSES[0], 2: other}


def test_a_repair_that_reviews_leave_nothing_to_do_is_refused(debugger):
    debugger.record(reviews={0: "low"})
    with pytest.raises(InputError, match="outranks"):
        debugger.record(repairs={"where": {"a": X.a[0]}, "remove": True})


def test_a_row_is_not_both_labelled_and_removed(debugger):
    with pytest.raises(InputError, match="both reviews and removals"):
        debugger.record(reviews={3: "low"}, removals=[3])


@pytest.mark.parametrize("reviews_first", [True, False])
def test_deduplicating_keeps_the_reviewed_copy_and_never_the_removed_one(reviews_first):
    rows = [*range(40), 0, 1]
    table, y = (own.iloc[rows].reset_index(drop=True) for own in (X, CLASSES))
    debugger, other = debugger_of(LogisticRegression(), y, table), ({"high", "low"} - {y[1]}).pop()
    entries = [
        {"removals": [0], "reviews": {41: other}},
        {"repairs": {"where": {}, "deduplicate": True}},
    ]
    for entry in entries[:: 1 if reviews_first else -1]:
        debugger.record(**entry)
    labels = debugger.corrected().label
    assert (labels.index.tolist(), labels[41]) == (list(range(2, 42)), other)


def logged(forward, back):
    return TransformedTargetRegressor(Ridge(), func=forward, inverse_func=back)


@pytest.mark.parametrize(
    ("model", "refused", "allowed", "reason"),
    [
        (logged(np.log, np.exp), 0.0, 1e-9, "above 0"),
        (logged(np.log1p, np.expm1), -1.0, 0.0, "above -1"),
        (PoissonRegressor(), -0.5, 0.0, "at least 0"),
        (GammaRegressor(), 0.0, 0.01, "above 0"),
        (HistGradientBoostingRegressor(loss="gamma", max_iter=3), 0.0, 0.01, "above 0"),
        (lightgbm.LGBMRegressor(objective="poisson", verbose=-1), -1.0, 0.0, "at least 0"),
    ],
)
def test_a_label_that_the_model_cannot_be_trained_on_is_refused(model, refused, allowed, reason):
    debugger = debugger_of(model, AMOUNTS)
    for entry in ({"reviews": {0: refused}}, {"repairs": F | {"scale": {"label": -1}}}):
        with pytest.raises(InputError, match=f"only on labels that are {reason}"):
            debugger.record(**entry)
    debugger.record(reviews={0: allowed})
    assert np.isfinite(debugger.refit().predict(X[["a", "b"]])).all()


def test_a_boosters_own_loss_limits_its_labels():
    rows = lightgbm.Dataset(X[["a", "b"]], AMOUNTS)
    booster = lightgbm.train({"objective": "gamma", "verbose": -1, "min_data": 5}, rows, 3)
    with pytest.raises(InputError, match="above 0"):
        Debugger(booster, X, AMOUNTS).record(reviews={0: 0})


def test_reviews_may_not_empty_a_class(debugger):
    with pytest.raises(InputError, match="class 'high' with no rows"):
        debugger.record(reviews=dict.fromkeys(CLASSES.index[CLASSES == "high"], "low"))


def test_a_model_keeps_the_rows_that_its_folds_or_its_neighbours_need():
    high = CLASSES.index[CLASSES == "high"]
    debugger = debugger_of(CalibratedClassifierCV(LogisticRegression(), cv=3), CLASSES)
    with pytest.raises(InputError, match="under 3 rows"):
        debugger.record(removals=high[2:])
    assert debugger.refit(removals=high[3:]).classes_.tolist() == ["high", "low"]
    with pytest.raises(InputError, match="needs 35"):
        debugger_of(KNeighborsClassifier(35), CLASSES).record(removals=range(6))


@pytest.mark.parametrize(
    ("dtype", "factor", "after"),
    [
        ("int64", 2, "int64"),
        ("int8", 100, "float64"),
        ("Int64", 2, "Int64"),
        ("Int64", 0.5, "Float64"),
        ("int32[pyarrow]", 0.5, "double[pyarrow]"),
        ("float32", 0.5, "float32"),
    ],
)
def test_a_scaled_column_keeps_its_type_if_that_holds_the_results(dtype, factor, after):
    table = pd.DataFrame({"n": pd.Series([3, 5], dtype=dtype)})
    rewrite = Rewrite(np.array([0]), "n", Scale(scale={"n": factor}), ["n"])
    scaled = Edits(rewrites=(rewrite,)).rewrite(table).n
    assert (str(scaled.dtype), scaled.tolist()) == (after, [3 * factor, 5])


def test_a_scale_that_would_lose_values_is_refused():
    table = X.assign(serial=2**53 + X.index, narrow=np.float32(1e30))
    debugger = debugger_of(LogisticRegression(), CLASSES, table)
    for column, reason in (("serial", "losing digits"), ("narrow", "too large")):
        with pytest.raises(InputError, match=reason):
            debugger.record(repairs=F | {"scale": {column: 1e10}})


@pytest.mark.parametrize(
    ("others", "name"),
    [
        ({"label": CLASSES}, "label"),
        ({"label": "fragile"}, "target"),
        ({"label": "fragile", "target": 7}, "target_2"),
    ],
)
def test_the_corrected_labels_replace_no_other_column(others, name):
    table = X.assign(**others)
    found = debugger_of(LogisticRegression(), CLASSES, table).corrected(reviews={0: "high"})
    assert found[name].tolist() == ["high", *CLASSES[1:]]
    assert found.drop(columns=name).equals(table.drop(columns=name, errors="ignore"))
