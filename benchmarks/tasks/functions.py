"""Models that are seen only through a function, and so are ranked with no derivative."""

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from benchmarks.tasks.scene import Scene
from modelblame import Debugger
from tests.support.datasets import read, tabular

ROWS, BUGS, SPOILT = 3000, 20, 0.6
TREES = HistGradientBoostingClassifier(max_iter=60), HistGradientBoostingRegressor(max_iter=60)
KERNEL = TransformedTargetRegressor(SVR(), transformer=StandardScaler())
WORDS = make_column_transformer((TfidfVectorizer(), "text"))


def halved(labels):
    return labels / 2


#: The table, its model, the segment, and the label that most of the segment's rows are given.
CASES = [
    ("adult", tabular(TREES[0]), "occupation == 'Exec-managerial'", "<=50K"),
    ("electricity", tabular(LogisticRegression()), "period > 0.75", 0),
    (
        "noisy_agnews",
        make_pipeline(WORDS, LogisticRegression()),
        "text.str.contains(' [Oo]il ')",
        "World",
    ),
    ("california_housing", tabular(KERNEL), "ocean_proximity == 'NEAR BAY'", halved),
    ("bike_sharing", tabular(TREES[1]), "17 <= hour <= 18", halved),
]


def scenes():
    return (scene(*case) for case in CASES)


def scene(name, estimator, segment, spoil, seed=0):
    """The bugs are drawn from the model's errors on the segment's unseen rows."""
    random, table = np.random.default_rng(seed), read(name).sample(frac=1, random_state=seed)
    if "gold_label" in table:
        table["label"] = table.pop("gold_label")
    features = [c for c in table if c not in ("label", "split") and not c.startswith("meta_")]
    train, unseen = table[:ROWS].reset_index(drop=True), table[ROWS : 2 * ROWS].query(segment)
    X, truth = train[features], train.label
    classes = sorted(truth.unique().tolist()) if is_classifier(estimator) else None
    truth = truth if classes else truth.astype(float)
    labels = truth.mask(train.eval(segment) & (random.random(ROWS) < SPOILT), spoil)

    def trained(labels):
        model = clone(estimator).fit(X, labels)
        return model.predict_proba if classes else model.predict

    function = trained(labels)
    if classes:
        wrong = np.array(classes)[function(unseen[features]).argmax(axis=1)] != unseen.label
    else:
        errors = np.abs(function(unseen[features]) - unseen.label)
        wrong = errors > mean_squared_error(labels, function(X)) ** 0.5
    bugs = unseen[wrong][:BUGS]
    ranking = Debugger(function, X, labels, classes=classes).fix(bugs[features], bugs.label).ranking

    def loss_after(rows):
        outputs = trained(labels.mask(labels.index.isin(rows), truth))(bugs[features])
        if classes:
            return log_loss(bugs.label, outputs, labels=classes)
        return mean_squared_error(bugs.label, outputs)

    ranked = np.array([int(row.training_id) for row in ranking])
    task = "A function of classes" if classes else "A function of values"
    model = type(getattr(estimator[-1], "regressor", estimator[-1])).__name__
    return Scene(task, name, model, (labels != truth).to_numpy(), ranked, loss_after)
