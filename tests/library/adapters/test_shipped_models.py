"""Models as people ship them: raw rows in, with text, categories, gaps and string labels."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from xgboost import XGBClassifier

from modelblame import Debugger, InputError, ModelError
from tests.support import oracles
from tests.support.changes import applied
from tests.support.datasets import tabular
from tests.support.tickets import tickets
from tests.support.zoo import draw
from tests.support.zoo.case import CAT, HIST, LGBM, XGB

pytestmark = pytest.mark.filterwarnings("ignore")
COLUMNS = ["hours", "team", "urgent"]
MIXED = make_column_transformer(
    (TfidfVectorizer(), "text"), (OneHotEncoder(handle_unknown="ignore"), ["team"])
)
MODELS = {
    "columns": (tabular(LogisticRegression()), COLUMNS),
    "text": (make_pipeline(TfidfVectorizer(), LogisticRegression()), "text"),
    "text and columns": (make_pipeline(MIXED, LogisticRegression()), [*COLUMNS, "text"]),
    "sparse boosting": (make_pipeline(MIXED, LGBMClassifier(**LGBM)), ["team", "text"]),
    "search": (
        GridSearchCV(
            tabular(RandomForestClassifier(10, random_state=0)),
            {"randomforestclassifier__max_depth": [3, 5]},
        ),
        COLUMNS,
    ),
    "lightgbm categories": (LGBMClassifier(**LGBM, min_data_per_group=5), COLUMNS),
    "hist categories": (HistGradientBoostingClassifier(**HIST), COLUMNS),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow_except("columns", "text", "text and columns", "sparse boosting")
def test_raw_rows_bind_by_name_and_the_fix_holds_on_retraining(name):
    model, columns = MODELS[name]
    table, fresh = (tickets(300, seed).astype({"team": "category"}) for seed in (0, 1))
    model = clone(model).fit(table[columns], table.label)
    bugs = fresh[model.predict(fresh[columns]) != fresh.label][:3]
    chosen = {"feature_columns": ["text"]} if columns == "text" else {}
    debugger = Debugger(model, table.drop(columns="label"), table.label, ids=None, **chosen)
    shuffled = bugs[np.atleast_1d(columns)[::-1]].to_dict("records")
    result = debugger.fix(shuffled, bugs.label, verify="refit", controls=0)

    assert (debugger.table_check, result.method) == ("verified", "analytic")
    assert [bug.prediction for bug in result.bugs] == list(model.predict(bugs[columns]))
    assert result.ranking[0].row["source"] in set(table.source)
    refit = clone(getattr(model, "best_estimator_", model))
    refit.fit(table[columns], applied(result, table.label))
    codes = np.searchsorted(model.classes_, bugs.label)
    loss = oracles.loss(refit.predict_proba(bugs[columns]), codes)
    assert result.verification.loss_after == pytest.approx(loss)
    assert loss < result.fix.loss_before


def test_xgboost_takes_categories_and_named_classes():
    table = tickets(300).astype({"team": "category"})
    model = XGBClassifier(**XGB, enable_categorical=True)
    model.fit(table[COLUMNS], table.label == "solved")
    debugger = Debugger(model, table[COLUMNS], table.label, classes=["late", "solved"])
    bug = {"hours": None, "team": "ops", "urgent": False}
    row = pd.DataFrame([bug]).astype(table[COLUMNS].dtypes)
    assert debugger.table_check == "verified"
    assert debugger.fix(bug, "late").bugs[0].loss == pytest.approx(
        -np.log(model.predict_proba(row)[0, 0])
    )


def test_catboost_takes_text_categories():
    table = tickets(300)
    model = CatBoostClassifier(**CAT, cat_features=["team"]).fit(table[COLUMNS], table.label)
    bugs = table[model.predict(table[COLUMNS]) != table.label][:2]
    result = Debugger(model, table[COLUMNS], table.label).fix(bugs[COLUMNS], bugs.label)
    assert (result.method, len(result.ranking)) == ("analytic", 25)
    assert any("about categories" in text for text in result.omits)


def test_a_result_names_what_its_derivative_leaves_out():
    table = tickets(300)
    model = make_pipeline(
        make_column_transformer((TargetEncoder(), ["team"]), remainder="passthrough"),
        LGBMClassifier(**LGBM, subsample=0.5, subsample_freq=1),
    ).fit(table[COLUMNS], table.label)
    result = Debugger(model, table[COLUMNS], table.label).fix(table[COLUMNS][:1], ["late"])
    assert result.exactness == "first_order"
    assert {"row subsampling", "what TargetEncoder learned from the labels"} <= set(result.omits)


def test_a_threshold_decides_what_is_wrong():
    X, y = draw("binary", 300)
    model = LogisticRegression().fit(X, y)
    bug = X[np.abs(model.predict_proba(X)[:, 1] - 0.6) < 0.05][:1]
    result = Debugger(model, X, y, threshold=0.7).fix(bug, [1])
    assert (result.bugs[0].prediction, result.fix.bugs_fixed) == (0, 1)


def test_a_model_that_alters_its_own_predictions_is_refused():
    class Clipped(LinearRegression):
        def predict(self, X):
            return np.minimum(super().predict(X), 10)

    X, y = draw("value", 100)
    with pytest.raises(ModelError, match="cannot reproduce this Clipped"):
        Debugger(Clipped().fit(X, y), X, y)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X.drop(columns="c"), y, None), "fitted with 'c', which the table lacks"),
        (lambda X, y: (X, np.where(y, 7, 0), None), "has the labels 7"),
        (lambda X, y: (X, 0 * y, None), "No row has the label 1"),
        (lambda X, y: (X, [None, *y[1:]], None), r"empty label: rows 0 \(counted"),
        (lambda X, y: (X, y, [5, *range(1, 100)]), "'5' is on rows 0, 5"),
        (lambda X, y: (X, y[1:], None), "99 values for 100 rows"),
    ],
)
def test_a_table_that_does_not_fit_is_refused_with_the_cause(spoil, message):
    X, y = draw("binary", 100)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    table, labels, ids = spoil(X, y)
    with pytest.raises(InputError, match=message):
        Debugger(model, table, labels, ids=ids)


def test_an_unfitted_model_and_a_misspelt_option_are_refused():
    X, y = draw("binary", 100)
    with pytest.raises(ModelError, match="has not been fitted"):
        Debugger(LogisticRegression(), X, y)
    with pytest.raises(InputError, match="'budgit' is not a known field"):
        Debugger(LogisticRegression().fit(X, y), X, y).fix(X[:1], y[:1], budgit=3)
