"""Plant a fault in a new version's added, relabelled or edited rows, and ask what changed.

python -m benchmarks.since [--tuning] [--seeds N]
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.provenance import PROVENANCE, REPORTED, TUNING, model_for, with_provenance
from benchmarks.report import table
from modelblame import Debugger

TOP = 25
CHANGES = ("added", "relabelled", "edited")
#: The feature that an edit spoils, and one that honest edits nudge.
COLUMNS = {
    "adult": ("age", "hours_per_week"),
    "california_housing": ("median_income", "population"),
    "flights": ("dep_hour", "distance"),
    "wine": ("alcohol", "density"),
    "digits": ("pixel_2_5", "pixel_5_2"),
    "friedman": ("x3", "x1"),
}
#: A fifth of flights are late. At the default threshold a linear model says so of almost none,
#: whatever its table holds, and so no bug could be new.
THRESHOLDS = {"flights": 0.2}


def mislabelled(labels, everything):
    if labels.dtype.kind == "f":
        return labels + 1.5 * everything.std()
    classes = np.sort(everything.unique())
    return np.roll(classes, -1)[np.searchsorted(classes, labels)]


def scene(name, source, change, random):
    """Two versions' tables, a holdout, and the ids of the planted rows.

    A quarter of the rows are added, 5% dropped, 3% corrected, 6% nudged, and all are shuffled. The
    fault follows a feature's segment or a source, and takes at most a third of the changed rows.
    """
    rows, holdout, _ = with_provenance(source, random)
    spoilt, nudged = COLUMNS[name]
    rows = rows.astype({spoilt: float, nudged: float})
    lot = random.random(len(rows))
    added, dropped = lot < 0.25, (lot >= 0.25) & (lot < 0.3)
    corrected, revised = (lot >= 0.3) & (lot < 0.33), (lot >= 0.33) & (lot < 0.39)
    old, new = rows.copy(), rows.copy()
    old.loc[corrected, "label"] = random.permutation(rows.label)[: corrected.sum()]
    new.loc[revised, nudged] += random.normal(0, 0.1 * rows[nudged].std(), revised.sum())
    group = rows.eval(random.choice([*source.regions, "source == 'E'", "source == 'F'"]))
    planted = np.flatnonzero(group & (added if change == "added" else lot >= 0.39))
    planted = random.permutation(planted)[: len(rows) // 10]
    if change == "edited":
        new.loc[planted, spoilt] *= random.choice([2.20462, 1 / 2.54, 10])
    else:
        new.loc[planted, "label"] = mislabelled(rows.label[planted], rows.label)
    new = new[~dropped].sample(frac=1, random_state=random.integers(2**31))
    return old[~added], new, holdout, set(map(str, planted))


def debugger(name, rows, kind, holdout=None):
    features = rows.drop(columns=[*PROVENANCE, "label", "split"], errors="ignore")
    model = model_for(rows, kind).fit(features, rows.label)
    X = rows.drop(columns=["label", "split"], errors="ignore")
    held = None if holdout is None else (holdout, holdout.label)
    return Debugger(
        model, X, rows.label, ids=rows.index, holdout=held, threshold=THRESHOLDS.get(name)
    )


def trial(name, source, kind, change, seed):
    """The planted share of the top rows with and without `since`, and of all changed rows."""
    random = np.random.default_rng([seed, CHANGES.index(change), len(name)])
    old, new, holdout, planted = scene(name, source, change, random)
    later = debugger(name, new, kind, holdout)
    result = later.fix(since=debugger(name, old, kind), limit=TOP)
    bugs = holdout.iloc[[int(bug.id.removeprefix("holdout:")) for bug in result.bugs]]
    plain = later.fix(bugs, bugs.label, limit=TOP).ranking if len(bugs) else []
    shares = (
        sum(row.training_id in planted for row in ranking[:TOP]) / TOP
        for ranking in (result.ranking, plain)
    )
    return *shares, len(planted) / result.diff.rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="Use the tables kept for tuning.")
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    tables = {n: t for n, t in (TUNING if given.tuning else REPORTED).items() if n in COLUMNS}
    seeds = range(given.seeds) if given.tuning else range(200, 200 + given.seeds)
    found = []

    def rows():
        for name, kind, change in product(tables, ("linear", "boosted"), CHANGES):
            trials = np.array([trial(name, tables[name], kind, change, seed) for seed in seeds])
            found.extend(trials)
            since, plain, base = (f"{share:.0%}" for share in trials.mean(axis=0))
            yield name, kind, change, since, f"{trials[:, 0].min():.0%}", plain, base
        since, plain, base = (f"{share:.0%}" for share in pd.DataFrame(found).mean())
        yield "All", "", "", since, f"{min(own[0] for own in found):.0%}", plain, base

    header = ["Table", "Model", "Fault in rows", "With `since`", "Worst seed", "Without"]
    table([*header, "Among changed rows"], rows())


if __name__ == "__main__":
    main()
