"""Plant each cause of a bug in real data, and count how often each reading of triage is right.

python -m benchmarks.triage [tuning]

The thresholds were chosen on the scenes that `tuning` runs, and the others are for reporting.
"""

import sys
import warnings
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks.report import table
from benchmarks.reviewing import TextSet
from modelblame import Debugger
from modelblame.arrays import top
from tests.support.datasets import data_file, flights, load, read, tabular

BUGS = 100
READINGS = ("wrong_labels", "outside_data", "supported", "undecided")


@dataclass
class Scene:
    """`region` is where labels are spoiled, and `removed` what the training data will lack."""

    name: str
    estimator: object
    train: pd.DataFrame
    test: pd.DataFrame
    region: str
    removed: str

    def __post_init__(self):
        self.random, self.regression = np.random.default_rng(1), self.train.label.dtype.kind == "f"
        self.clean = self.fit(self.train)
        self.right = ~self.wrong(self.clean, self.test)

    def fit(self, train):
        return tabular(clone(self.estimator)).fit(features(train), train.label)

    def wrong(self, model, rows):
        predicted = model.predict(features(rows))
        if self.regression:
            return np.abs(predicted - rows.label) > self.train.label.std() / 2
        return predicted != rows.label

    def spoiled(self, labels):
        """The next class, or a value moved by 1.5 standard deviations toward the far end."""
        if self.regression:
            return labels + 1.5 * self.train.label.std() * np.sign(self.train.label.mean() - labels)
        return (labels + 1) % self.train.label.nunique()

    def relabelled(self, rows, share):
        chosen = rows.eval(self.region) & (self.random.random(len(rows)) < share)
        return rows.assign(label=rows.label.mask(chosen, self.spoiled(rows.label)))

    def causes(self):
        """For each reading that is right: the training table, and the rows to draw bugs from."""
        train, test = self.train, self.test
        yield "wrong_labels", self.relabelled(train, 0.9), test[self.right].query(self.region)
        yield "outside_data", train.query(f"not ({self.removed})"), test.query(self.removed)
        yield (
            "undecided",
            self.relabelled(train, 0.5),
            self.relabelled(test, 0.5).query(self.region),
        )
        yield "supported", train, test[self.right].assign(label=self.spoiled(test.label))

    def readings(self):
        for cause, train, rows in self.causes():
            if rows.empty:
                continue
            model = self.clean if train is self.train else self.fit(train)
            bugs = rows[self.wrong(model, rows)].sample(frac=1, random_state=1)[:BUGS]
            if not len(bugs):
                continue
            result = Debugger(model, features(train), train.label).fix(features(bugs), bugs.label)
            yield from ((cause, bug.triage.reading) for bug in result.bugs)

    def untouched(self):
        """How many of the clean model's 100 worst errors read as `wrong_labels`."""
        X, y = features(self.test), self.test.label.to_numpy()
        if self.regression:
            errors = np.abs(self.clean.predict(X) - y)
        else:
            errors = ~self.right * (1 - self.clean.predict_proba(X)[np.arange(len(y)), y])
        worst = top(np.asarray(errors), BUGS)
        debugger = Debugger(self.clean, features(self.train), self.train.label)
        readings = [bug.triage.reading for bug in debugger.fix(X.iloc[worst], y[worst]).bugs]
        return f"{readings.count('wrong_labels')} of {len(worst)}"


def features(rows):
    return rows.drop(columns="label")


def halves(rows):
    rows = rows.sample(frac=1, random_state=0).reset_index(drop=True)
    return rows[: len(rows) * 2 // 3], rows[len(rows) * 2 // 3 :]


def reporting_scenes():
    wines = pd.read_csv(data_file("winequality-red.csv"), sep=";").rename(
        columns={"quality": "label"}
    )
    wines = wines.drop_duplicates().astype(float)
    good = halves(wines.assign(label=(wines.label > 5) * 1))
    flown = halves(flights()[0].sample(45_000, random_state=0))
    cancer = load_breast_cancer(as_frame=True).frame.rename(columns={"target": "label"})
    boosting, forest = LGBMClassifier(verbose=-1, n_jobs=1), RandomForestClassifier(random_state=0)
    strong, weak = "alcohol > 11.5 and sulphates > 0.7", "alcohol > 12"
    yield Scene(
        "wine quality, boosting", LGBMRegressor(verbose=-1, n_jobs=1), *halves(wines), strong, weak
    )
    yield Scene("good wine, forest", forest, *good, strong, weak)
    yield Scene(
        "flights, boosting", boosting, *flown, "dep_hour == 7 and distance < 500", "distance > 1800"
    )
    yield Scene(
        "flights, forest",
        clone(forest).set_params(min_samples_leaf=5),
        *flown,
        "dep_hour == 9 and month == 2",
        "dep_hour > 20",
    )
    yield Scene(
        "breast cancer, forest",
        forest,
        *halves(cancer),
        "`mean radius` < 12 and `mean texture` < 16",
        "`mean radius` > 19",
    )


def tuning_scenes():
    adult = [rows.assign(label=(rows.label == ">50K") * 1) for rows in load("adult")]
    housing = halves(read("california_housing").astype({"label": float}))
    digits = halves(load_digits(as_frame=True).frame.rename(columns={"target": "label"}))
    boosting = LGBMClassifier(verbose=-1, n_jobs=1)
    forest = RandomForestClassifier(random_state=0)
    support, sales = "occupation == 'Tech-support'", "occupation == 'Sales' and age >= 45"
    yield Scene("adult, boosting", boosting, *adult, support, "occupation == 'Craft-repair'")
    yield Scene("adult, forest", forest, *adult, sales, "age > 55")
    yield Scene(
        "adult, linear", LogisticRegression(max_iter=500), *adult, support, "race == 'Black'"
    )
    yield Scene(
        "california_housing, boosting",
        LGBMRegressor(verbose=-1, n_jobs=1),
        *housing,
        "latitude > 36.3 and latitude < 37.1 and longitude > -120.3",
        "ocean_proximity == 'NEAR BAY'",
    )
    yield Scene("digits, forest", forest, *digits, "label == 4 and pixel_1_3 > 8", "pixel_1_6 > 3")


def real_mistakes(name):
    """Nothing is planted: these bugs are the ones that gold training labels cure."""
    data = TextSet(name, BUGS)
    result = Debugger(data.model, data.train.text, data.train.label).fix(data.texts, data.truth)
    return Counter(bug.triage.reading for bug in result.bugs)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    scenes = list(tuning_scenes() if sys.argv[1:] else reporting_scenes())
    pairs = Counter(pair for scene in scenes for pair in scene.readings())
    counts = np.array([[pairs[cause, reading] for cause in READINGS] for reading in READINGS])
    table(
        ["Reading", "Given", "Right when given", "Share of its cause's bugs"],
        (
            [
                f"`{name}`",
                counts[n].sum(),
                f"{counts[n, n] / counts[n].sum():.0%}",
                f"{counts[n, n] / counts[:, n].sum():.0%}",
            ]
            for n, name in enumerate(READINGS)
        ),
    )
    table(
        ["Untouched table", "Worst errors read as `wrong_labels`"],
        ([s.name, s.untouched()] for s in scenes),
    )
    for name in () if sys.argv[1:] else ("noisy_agnews", "hausa_news_distant"):
        print(name, dict(real_mistakes(name)))
