"""A model that was trained on wrong labels, and the bugs that the true labels would cure."""

from zlib import crc32

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.wide.tables import shuffled, some_segment
from tests.support.datasets import tabular

ROWS, UNSEEN, SINGLES, POOLS, POOLED = 2500, 5000, 4, 2, 8
#: The share of the rows, or of a segment's, that are given a wrong label.
NOISES = {"scattered": 0.1, "most of a segment": 0.65, "a whole segment": 1.0}
SEGMENT = 0.06
_FOREST = {"n_estimators": 30, "min_samples_leaf": 2, "max_features": "sqrt", "random_state": 0}
_BOOSTING = {"n_estimators": 40, "num_leaves": 15, "n_jobs": 1, "verbose": -1}
#: A classifier and a regressor of each kind.
MODELS = {
    "linear": (LogisticRegression(max_iter=200), Ridge()),
    "weakly regularised": (LogisticRegression(C=100, max_iter=300), Ridge(0.01)),
    "forest": (RandomForestClassifier(**_FOREST), RandomForestRegressor(**_FOREST)),
    "boosted": (LGBMClassifier(**_BOOSTING), LGBMRegressor(**_BOOSTING)),
}


def scenes(name, make, seed=0):
    rows = shuffled(make)
    size = min(ROWS, int(0.6 * len(rows)))
    rows = rows[: size + UNSEEN]
    for noise in ["real"] if "label" in rows else NOISES:
        for model in MODELS:
            random = np.random.default_rng([seed, crc32(f"{name} {noise} {model}".encode())])
            scene = Scene(name, noise, model, rows, size, random)
            if scene.questions:
                yield scene


class Scene:
    """A question is one bug or a pool of them. A segment's fault has its bugs in that segment."""

    def __init__(self, table, noise, model, rows, size, random):
        self.table, self.noise, self.kind = table, noise, model
        truth = rows.gold_label.to_numpy()
        self.of_values = truth.dtype.kind == "f"
        labels, affected = _spoilt(rows, noise, self.of_values, random)
        X = rows.drop(columns=["label", "gold_label"], errors="ignore")
        self.X, self.labels, self.gold = X[:size], labels[:size], truth[:size]
        self.unseen, self.truth = X[size:], truth[size:]
        self.wrong = self.labels != self.gold
        self.model = _pipeline(model, self.of_values, "text" in X).fit(self.X, self.labels)
        self.features, self.inputs = map(self.model[:-1].transform, (self.X, self.unseen))
        self._refits = {(): self.model[-1].predict(self.inputs)}
        ideal = self._after(np.arange(size))
        self.tolerance = np.sqrt(np.mean((ideal - self.truth) ** 2)) if self.of_values else 0
        curable = affected[size:] & self._right(ideal) & ~self._right(self._refits[()])
        bugs = random.permutation(np.flatnonzero(curable))
        pools = [random.permutation(bugs)[:POOLED] for _ in range(POOLS * (len(bugs) > POOLED))]
        self.questions = [*bugs[:SINGLES, None], *pools]

    def fixed(self, bugs, reviewed):
        """The share of the bugs that are right after training with these rows' true labels."""
        return self._right(self._after(reviewed))[bugs].mean()

    def _after(self, reviewed):
        mended = np.sort(reviewed[self.wrong[reviewed]])
        if (key := tuple(mended)) not in self._refits:
            labels = self.labels.copy()
            labels[mended] = self.gold[mended]
            self._refits[key] = (
                clone(self.model[-1]).fit(self.features, labels).predict(self.inputs)
            )
        return self._refits[key]

    def _right(self, predicted):
        if self.of_values:
            return np.abs(predicted - self.truth) <= self.tolerance
        return predicted == self.truth


def _spoilt(rows, noise, of_values, random):
    """(rows,) twice: the given labels, and where the fault could strike."""
    truth, everywhere = rows.gold_label.to_numpy(), np.ones(len(rows), bool)
    if noise == "real":
        return rows.label.to_numpy(), everywhere
    struck = random.random(len(rows)) < NOISES[noise]
    if of_values:
        if noise == "scattered":
            return np.where(struck, random.permutation(truth), truth), everywhere
        inside = some_segment(rows, everywhere, 2 * SEGMENT, random)
        return truth + (inside & struck) * random.choice([-1, 1]) * truth.std(), inside
    classes, codes = np.unique(truth, return_inverse=True)
    steps = random.integers(1, len(classes), len(rows))
    if noise == "scattered":
        return classes[(codes + struck * steps) % len(classes)], everywhere
    shares = np.bincount(codes) / len(rows)
    code = random.choice(np.flatnonzero(shares > 1.5 * SEGMENT))
    members = codes == code
    inside = members & some_segment(rows, members, SEGMENT / shares[code], random)
    return classes[(codes + (inside & struck) * steps[0]) % len(classes)], inside


def _pipeline(model, of_values, of_text):
    """The plain linear model reads a text's TF-IDF, and the others its leading components."""
    estimator = clone(MODELS[model][of_values])
    if not of_text:
        return tabular(estimator)
    words = make_column_transformer((TfidfVectorizer(), "text"))
    if model == "linear":
        return make_pipeline(words, estimator)
    components = TruncatedSVD(120 if model == "weakly regularised" else 30, random_state=0)
    return make_pipeline(words, components, StandardScaler(), estimator)
