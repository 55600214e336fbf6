"""How much does reviewing the top rows of each ranking achieve?

python -m benchmarks.review [DATA_SET ...]
"""

import sys
import warnings

import numpy as np
from cleanlab.rank import get_label_quality_scores
from cleanlab.regression.rank import get_label_quality_scores as get_value_quality_scores
from lightgbm import LGBMClassifier
from pyinfluence import InfluenceFunctions
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_predict

from benchmarks.report import percent, share_removed, table
from benchmarks.reviewing import TextSet
from modelblame import Debugger
from tests.support.changes import positions
from tests.support.datasets import load, tabular

BUGS, REVIEWED = 150, 25
TEXT_SETS = ("noisy_agnews", "hausa_news_distant", "movie_ratings_mturk")
ORDERS = {"modelblame": {}, "`euclidean` by `gain`": {"method": "euclidean", "rank_by": "gain"}}
SLICES = {
    "tech support, all flipped": ("occupation == 'Tech-support'", 1.0),
    "sales over 44, 70% flipped": ("occupation == 'Sales' and age >= 45", 0.7),
}


def cleanlab_order(estimator, features, labels, for_values="outre"):
    """Worst label first. It takes no account of the bug."""
    if labels.dtype.kind == "f":
        predictions = cross_val_predict(estimator, features, labels)
        return np.argsort(get_value_quality_scores(labels, predictions, method=for_values))
    codes = np.unique(labels, return_inverse=True)[1]
    chances = cross_val_predict(estimator, features, codes, method="predict_proba")
    return np.argsort(get_label_quality_scores(codes, chances))


def pyinfluence_orders(data):
    """Most harmful first. It has no closed form for more than two classes."""
    if not data.regression:
        return None
    # It inverts a matrix of words by words. In the span of the training rows, the model and the
    # influences are the same, and that matrix is small.
    basis = np.linalg.qr(data.features.T.toarray())[0]
    features, rows = data.features @ basis, data.rows @ basis
    explainer = InfluenceFunctions(mode="loss")
    explainer.fit(clone(data.model[-1]).fit(features, data.labels), features, data.labels)
    return np.argsort(explainer.explain(rows, data.truth), axis=1)[:, :REVIEWED]


def text(name):
    data = TextSet(name, BUGS)
    debugger = Debugger(data.model, data.train.text, data.train.label)
    bugs = list(zip(data.texts, data.truth, strict=True))
    orders = {
        title: [positions(debugger.fix(*bug, **options), REVIEWED) for bug in bugs]
        for title, options in ORDERS.items()
    }
    orders["cleanlab"] = [
        cleanlab_order(data.model[-1], data.features, data.labels)[:REVIEWED]
    ] * len(bugs)
    if (found := pyinfluence_orders(data)) is not None:
        orders["pyinfluence"] = found
    for title, chosen in orders.items():
        after = np.array([data.after_review(bug, rows) for bug, rows in enumerate(chosen)])
        if data.regression:
            outcome = share_removed((data.before - data.truth) ** 2, (after - data.truth) ** 2)
        else:
            outcome = percent(after == data.truth)
        wrong = [(data.labels[rows] != data.gold[rows]).mean() for rows in chosen]
        yield name, len(bugs), title, outcome, percent(wrong)


def adult(estimator):
    """One slice mislabelled and 3% noise elsewhere; the top 50 rows for five pooled bugs."""
    train, test = load("adult")
    X, gold = train.drop(columns="label"), (train.label == ">50K").to_numpy()
    unseen, truth = test.drop(columns="label"), (test.label == ">50K").to_numpy()
    curable = tabular(clone(estimator)).fit(X, gold).predict(unseen) == truth
    for name, (condition, share) in SLICES.items():
        random = np.random.default_rng(0)
        flipped = random.random(len(X)) < np.where(X.eval(condition), share, 0.03)
        model = tabular(clone(estimator)).fit(X, gold ^ flipped)
        errors = unseen.eval(condition) & curable & (model.predict(unseen) != truth)
        chosen = random.permutation(np.flatnonzero(errors))[:BUGS]
        pools = chosen[: len(chosen) // 5 * 5].reshape(-1, 5)
        debugger, row = Debugger(model, X, gold ^ flipped), []
        for options in ORDERS.values():
            results = (debugger.fix(unseen.iloc[p], truth[p], limit=50, **options) for p in pools)
            row.append(percent([flipped[positions(result, 50)].mean() for result in results]))
        doubted = cleanlab_order(estimator, model[0].transform(X), gold ^ flipped)[:50]
        yield type(estimator).__name__, name, pools.size, *row, f"{flipped[doubted].mean():.0%}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = sys.argv[1:] or [*TEXT_SETS, "adult"]
    if names := [name for name in TEXT_SETS if name in parts]:
        header = [
            "Data",
            "Bugs",
            "Order",
            "Bugs fixed, or squared error removed",
            "Rows really wrong",
        ]
        table(header, (row for name in names for row in text(name)))
    if "adult" in parts:
        estimators = RandomForestClassifier(random_state=0), LGBMClassifier(verbose=-1, n_jobs=1)
        header = ["Model", "Slice", "Bugs", *ORDERS, "cleanlab"]
        table(header, (row for estimator in estimators for row in adult(estimator)))
