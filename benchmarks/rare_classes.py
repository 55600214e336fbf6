"""With 1.5% positives and one segment's mostly relabelled: planted rows among the top 100.

python -m benchmarks.rare_classes [DATA_SET ...]
"""

import sys
import warnings
from itertools import product

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks.report import table
from modelblame.debugger import Debugger
from tests.support.changes import positions
from tests.support.datasets import load, read, tabular

POSITIVES, RELABELLED, BUGS, TOP, SEEDS = 0.015, 0.75, 40, 100, 4
MODELS = {
    "logistic": lambda weight: LogisticRegression(max_iter=300, class_weight=weight),
    "forest": lambda weight: RandomForestClassifier(
        50, min_samples_leaf=3, class_weight=weight, random_state=0
    ),
    "LightGBM": lambda weight: LGBMClassifier(
        n_estimators=60, num_leaves=15, class_weight=weight, verbose=-1, n_jobs=1
    ),
}


def adult():
    train, test = (t.assign(label=(t.label == ">50K") * 1) for t in load("adult"))
    return (
        train,
        test,
        [
            "occupation == 'Exec-managerial'",
            "occupation == 'Prof-specialty'",
            "education == 'Bachelors'",
            "occupation == 'Sales'",
        ],
    )


def housing():
    rows = read("california_housing").sample(frac=1, random_state=0).reset_index(drop=True)
    rows["label"] = (rows.label > rows.label.quantile(0.75)) * 1
    return (
        rows[:16_000],
        rows[16_000:],
        [
            "ocean_proximity == 'NEAR BAY'",
            "ocean_proximity == 'NEAR OCEAN'",
            "housing_median_age > 40",
            "latitude > 37",
        ],
    )


DATA = {"adult": adult, "california_housing": housing}


class Scene:
    """A bug is a missed positive of the segment that the model gets right on the true labels."""

    def __init__(self, data, estimator, seed):
        (train, test, segments), random = data, np.random.default_rng(seed)
        kept = POSITIVES / (1 - POSITIVES) * (train.label == 0).sum() / train.label.sum()
        train = train[(train.label == 0) | (random.random(len(train)) < kept)]
        segment = segments[seed % len(segments)]
        self.X, self.inside = train.drop(columns="label"), train.eval(segment).to_numpy()
        self.planted = (
            self.inside & (train.label == 1).to_numpy() & (random.random(len(train)) < RELABELLED)
        )
        self.y = train.label.to_numpy() * ~self.planted
        self.model = tabular(clone(estimator)).fit(self.X, self.y)
        # Without class weights such a model is deployed at a low threshold, or it finds nothing.
        self.threshold = None if estimator.class_weight else 0.05
        rows = test[test.label == 1].query(segment).drop(columns="label")
        clean = tabular(clone(estimator)).fit(self.X, train.label)
        now, ideal = (
            m.predict_proba(rows)[:, 1] >= (self.threshold or 0.5) for m in (self.model, clean)
        )
        self.bugs = rows[ideal & ~now][:BUGS]
        self.debugger = Debugger(self.model, self.X, self.y, threshold=self.threshold)

    def told_the_segment(self):
        """Planted rows among the segment's negatives that the model finds likeliest."""
        chances = self.model.predict_proba(self.X)[:, 1] * (self.inside & (self.y == 0))
        return self.planted[np.argsort(-chances)[:TOP]].sum()

    def measure(self):
        """Planted rows in our order and in the sort; bugs read as `supported`, and all bugs."""
        if not len(self.bugs):
            return 0, 0, 0, 0
        result = self.debugger.fix(self.bugs, [1] * len(self.bugs), limit=TOP)
        supported = sum(bug.triage.reading == "supported" for bug in result.bugs)
        return (
            self.planted[positions(result, TOP)].sum(),
            self.told_the_segment(),
            supported,
            len(self.bugs),
        )


def lines(name):
    data = DATA[name]()
    for (title, make), weight in product(MODELS.items(), (None, "balanced")):
        ours, told, supported, bugs = np.sum(
            [Scene(data, make(weight), seed).measure() for seed in range(SEEDS)], axis=0
        )
        yield (
            name,
            title,
            weight or "none",
            ours,
            told,
            f"{ours / told:.0%}",
            f"{supported} of {bugs}",
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    header = [
        "Data",
        "Model",
        "Class weights",
        "modelblame",
        "Sort told the segment",
        "Share",
        "Read as `supported`",
    ]
    table(header, (line for name in sys.argv[1:] or DATA for line in lines(name)))
