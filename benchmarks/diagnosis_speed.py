"""The search for a diagnosis's candidates, in P: the model's own predict over its training rows.

python -m benchmarks.diagnosis_speed [ROWS ...]
"""

import sys
from statistics import median

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

from benchmarks.report import table
from benchmarks.speed import seconds
from modelblame.debugger import Debugger
from tests.support.datasets import FLIGHT_FEATURES, flights


def measure(rows):
    """One of 25 sources has its labels flipped."""
    (train, test), random = flights(), np.random.default_rng(0)
    train = train.sample(rows, replace=rows > len(train), random_state=0).reset_index(drop=True)
    X = train[FLIGHT_FEATURES].assign(
        source=random.choice([f"s{number}" for number in range(25)], rows),
        loaded_on=pd.Timestamp("2026-01-01") + pd.to_timedelta(random.integers(0, 120, rows), "D"),
    )
    y = train.label.mask(X.source == "s7", 1 - train.label)
    model = LGBMClassifier(verbose=-1, random_state=0).fit(X[FLIGHT_FEATURES], y)
    debugger = Debugger(model, X, y, holdout=(test[FLIGHT_FEATURES], test.label))
    found, pairs = [], []

    def search():
        found[:] = debugger.diagnose(max_refits=0).causes

    for _ in range(3):
        pairs.append((seconds(search), seconds(model.predict, X[FLIGHT_FEATURES], num_threads=1)))
    taken, ratio = median(own for own, _ in pairs), median(own / unit for own, unit in pairs)
    return f"{rows:,}", f"{taken:.1f} s", f"{ratio:.1f} P", [suspect.where for suspect in found]


if __name__ == "__main__":
    sizes = map(int, sys.argv[1:] or [125_000, 500_000, 2_000_000])
    table(["Rows", "Search", "In P", "Found"], map(measure, sizes))
