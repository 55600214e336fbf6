"""With part of one segment's labels flipped one way: planted rows in a complaint's top 100.

python -m benchmarks.complaints [--tuning] [DATA_SET ...]

The complaint names the segment, and the mean that the true labels would have given its unseen rows.
The sort to match is told the segment and the class, and orders that segment's rows of that class by
the same kind of model's out-of-fold probability. The constants in ranking/scoring.py were chosen on
the tables of --tuning.
"""

import sys
import warnings
from itertools import product

import numpy as np
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks.incidents import REPORTED, TUNING, model_for, rows_of
from benchmarks.report import table
from modelblame.debugger import Debugger
from tests.support.changes import positions

TRAINING, SERVED, TOP, FLIPPED = 8000, 4000, 100, (0.12, 0.3)
#: For each table, a column and the segments of it that are spoilt in turn.
SEGMENTS = {
    "adult": ("occupation", ["Sales", "Exec-managerial"]),
    "california_housing": ("ocean_proximity", ["NEAR BAY", "INLAND"]),
    "bike_sharing": ("season", [1, 3]),
    "flights": ("origin", ["ORD", "ATL"]),
    "wages": ("region", ["south", "west"]),
    "new_york_late": ("origin", ["JFK", "LGA"]),
    "hotel": ("market_segment", ["direct", "offline_travel_agent"]),
    "insurance": ("education", ["12years", "16years"]),
}


class Scene:
    """Some of a segment's rows are given the class `given`, though they are of the other."""

    def __init__(self, name, kind, case):
        random, (column, segments) = np.random.default_rng(case), SEGMENTS[name]
        rows = rows_of((REPORTED | TUNING)[name]).drop(columns="date", errors="ignore")
        rows = rows.sample(frac=1, random_state=case)
        labels = rows.pop("label")
        labels = labels > labels.median() if labels.dtype.kind == "f" else labels == labels.max()
        self.X, true = rows[:TRAINING], labels.to_numpy(int)[:TRAINING]
        self.where, self.given = {column: segments[case % 2]}, case // 2 % 2
        self.inside = (self.X[column] == segments[case % 2]).to_numpy()
        chosen = random.random(TRAINING) < FLIPPED[(case + case // 2) % 2]
        self.planted = self.inside & (true != self.given) & chosen
        self.y = np.where(self.planted, self.given, true)
        self.model, clean = (
            model_for(self.X.assign(label=y), kind).fit(self.X, y) for y in (self.y, true)
        )
        self.served = rows[TRAINING:][:SERVED]
        own = self.served[self.served[column] == segments[case % 2]]
        self.expected = float(clean.predict_proba(own)[:, 1].mean())

    def told_the_segment(self):
        folds = KFold(5, shuffle=True, random_state=0)
        chances = cross_val_predict(self.model, self.X, self.y, cv=folds, method="predict_proba")
        doubts = chances[:, 1 - self.given] * (self.inside & (self.y == self.given))
        return self.planted[np.argsort(-doubts)[:TOP]].sum()

    def ours(self):
        complaint = {"where": self.where, "expected": self.expected}
        debugger = Debugger(self.model, self.X, self.y)
        result = debugger.fix(traffic=self.served, complaint=complaint, limit=TOP)
        return self.planted[positions(result, TOP)].sum()


def lines(names):
    for name, kind in product(names, ("linear", "boosted")):
        scenes = (Scene(name, kind, case) for case in range(4))
        ours, told = np.sum([(own.ours(), own.told_the_segment()) for own in scenes], axis=0)
        yield name, kind, ours, told, f"{ours / told:.0%}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    tables = TUNING if "--tuning" in sys.argv else REPORTED
    names = [n for n in sys.argv[1:] if n != "--tuning"] or [n for n in SEGMENTS if n in tables]
    table(["Data", "Model", "modelblame", "Sort told the segment", "Share"], lines(names))
