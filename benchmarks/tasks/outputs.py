"""Models with several values or several labels, of which one is wrong in a segment.

The bugs are the segment's test rows, with the true label of every output. So the ranking must find
the output as well as the rows: a row that is blamed for another output counts as a miss.
"""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor

from benchmarks.tasks.scene import TOP, Scene
from modelblame import Debugger
from tests.support.datasets import read

ROWS, BUGS = 4000, 20
#: Of the segment's rows. Flipping under half of a class would seldom change a decision.
SPOILT_VALUES, FLIPPED_LABELS = 0.4, 0.65
FOREST = {"n_estimators": 40, "min_samples_leaf": 5, "random_state": 0}
BOOSTING = {"n_estimators": 60, "max_depth": 4, "learning_rate": 0.15, "n_jobs": 1}
OF_VALUES = {
    "Ridge": make_pipeline(StandardScaler(), Ridge()),
    "random forest": RandomForestRegressor(**FOREST),
    "XGBoost": XGBRegressor(**BOOSTING),
}
OF_LABELS = {
    "one-vs-rest logistic": make_pipeline(
        StandardScaler(), OneVsRestClassifier(LogisticRegression())
    ),
    "random forest": RandomForestClassifier(**FOREST),
    "XGBoost": XGBClassifier(**BOOSTING),
}


def _tables():
    """The task, the table's name, its features and labels, and the segment. The first is spoilt."""
    bikes = read("bike_sharing").rename(columns={"label": "count"})
    X = pd.get_dummies(bikes[["month", "hour", "workingday", "weather"]].astype(str), dtype=float)
    yield (
        "several values",
        "bike_sharing",
        X,
        bikes[["temp", "humidity", "count"]],
        bikes["month"] == 7,
    )

    homes = read("california_housing").dropna()
    y = homes[["label", "median_income"]]
    X = pd.get_dummies(homes.drop(columns=list(y)), dtype=float)
    yield "several values", "california_housing", X, y, homes["ocean_proximity"] == "NEAR BAY"

    adult = read("adult")
    y = pd.DataFrame(
        {
            "married": adult["marital_status"].astype(str).str.startswith("Married"),
            "rich": adult["label"].astype(str).str.startswith(">"),
            "male": adult["sex"] == "Male",
        }
    )
    X = pd.get_dummies(adult.drop(columns=["marital_status", "label", "sex", "split"]), dtype=float)
    yield "several labels", "adult", X, y.astype(int), adult["occupation"] == "Sales"

    y = pd.DataFrame({"warm": bikes["temp"] > 0.6, "busy": bikes["count"] > 200})
    X = pd.get_dummies(bikes[["month", "hour", "workingday", "weather"]].astype(str), dtype=float)
    yield "several labels", "bike_sharing", X, y.astype(int), bikes["month"] == 7


def scenes():
    for task, table, X, y, segment in _tables():
        for name, model in (OF_LABELS if task == "several labels" else OF_VALUES).items():
            yield Scene(task, table, name, *_measured(model, X, y, segment.to_numpy(), task))


def _measured(model, X, y, segment, task):
    of_labels, random = task == "several labels", np.random.default_rng(0)
    train, test = np.split(random.permutation(len(X)), [ROWS])
    rows, true, spoilt = X.to_numpy(float)[train], y.iloc[train].to_numpy(), y.iloc[train].copy()
    first = true[:, 0]
    planted = segment[train] & (
        random.random(ROWS) < (FLIPPED_LABELS if of_labels else SPOILT_VALUES)
    )
    planted &= (first == 1) | (not of_labels)
    spoilt.iloc[:, 0] = np.where(planted, 0 if of_labels else first + 3 * first.std(), first)
    fitted = clone(model).fit(rows, spoilt)

    # The bugs are wrong on the spoilt output: a missed label, or an error above the median.
    # Their other outputs may be wrong too.
    test = test[segment[test]]
    errors = y.to_numpy()[test, 0] - fitted.predict(X.to_numpy(float)[test])[:, 0]
    wrong = errors > 0 if of_labels else np.abs(errors) > np.median(np.abs(errors))
    test = random.choice(test[wrong], BUGS, replace=False)
    bugs, wanted = X.to_numpy(float)[test], y.iloc[test]
    ranking = Debugger(fitted, rows, spoilt).fix(bugs, wanted, budget=TOP).ranking
    units = 1 if of_labels else true.var(axis=0)

    def loss_after(cells):
        labels = spoilt.to_numpy().copy()
        labels.T.flat[cells] = true.T.flat[cells]
        refit = clone(model).fit(rows, labels)
        return float((_losses(refit, bugs, wanted.to_numpy(), of_labels) / units).sum())

    # A position names one label: the first output's rows, then the second's, and so on.
    cells = [list(y).index(row.output) * ROWS + int(row.training_id) for row in ranking]
    return np.append(planted, np.zeros(true.size - ROWS, bool)), np.array(cells), loss_after


def _losses(fitted, X, y, of_labels):
    """(rows, outputs): log loss or squared error."""
    if not of_labels:
        return (fitted.predict(X) - y) ** 2
    chances = fitted.predict_proba(X)
    if isinstance(chances, list):
        chances = np.column_stack([own[:, 1] for own in chances])
    return -np.log(np.where(y == 1, chances, 1 - chances).clip(1e-6))
