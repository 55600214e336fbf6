"""What reviewing a ranking's top rows finds and fixes, over many tables, noises and models.

python -m benchmarks.wide [--choosing] [review] [rare]

Try a change to the ranking on the tables of `--choosing` alone, or the others prove nothing.
"""

import sys
import warnings

import numpy as np
import pandas as pd

from benchmarks.report import percent, table
from benchmarks.wide import rare, tables
from benchmarks.wide.scenes import scenes
from modelblame import Debugger
from tests.support.changes import positions

TOP = 25
ORDERS = {
    "default": {},
    "`euclidean`": {"method": "euclidean"},
    "`euclidean` by `gain`": {"method": "euclidean", "rank_by": "gain"},
}
DOUBTS = [0, 0.05, 0.25, 0.5, 0.75, 0.95, 1]


def review(half):
    """A scene counts once, whatever its number of questions."""
    means, doubts = [], []
    for scene in (scene for named in half.items() for scene in scenes(*named)):
        debugger = Debugger(scene.model, scene.X, scene.labels)
        found = pd.DataFrame([_asked(debugger, scene, bugs) for bugs in scene.questions]).mean()
        means.append({"Table": scene.table, "Noise": scene.noise, "Model": scene.kind, **found})
        index = debugger._index
        doubt = index.beliefs.doubt(np.arange(len(scene.labels)), index.training.targets)
        kind = "values" if scene.of_values else "classes"
        doubts.append(pd.DataFrame({"doubt": doubt, "wrong": scene.wrong, "kind": kind}))
    means = pd.DataFrame(means)
    figures = list(means.columns[3:])
    groups = [group for by in means.columns[:3] for group in means.groupby(by, sort=False)]
    table(
        ["", "Scenes", *figures],
        (
            [name, len(own), *(percent(own[figure]) for figure in figures)]
            for name, own in [*groups, ("All", means)]
        ),
    )
    _calibration(pd.concat(doubts))


def _asked(debugger, scene, bugs):
    wrong, fixed = {}, {}
    for name, options in ORDERS.items():
        result = debugger.fix(scene.unseen.iloc[bugs], scene.truth[bugs], limit=TOP, **options)
        rows = np.array(positions(result, TOP), dtype=int)
        wrong[f"Wrong: {name}"] = scene.wrong[rows].sum() / TOP
        if name != "`euclidean`":
            fixed[f"Fixed: {name}"] = scene.fixed(bugs, rows)
    return wrong | fixed


def _calibration(rows):
    """The share of the labels that are really wrong, at each level of doubt."""
    rows["level"] = pd.cut(rows.doubt, DOUBTS, include_lowest=True)
    table(
        ["Labels", "Doubt", "Rows", "Mean doubt", "Really wrong"],
        (
            [*names, f"{len(own):,}", f"{own.doubt.mean():.0%}", f"{own.wrong.mean():.0%}"]
            for names, own in rows.groupby(["kind", "level"], observed=True)
        ),
    )


def rare_classes(half):
    found = pd.DataFrame(
        [_rare(scene) for named in half.items() for scene in rare.rare_scenes(*named)],
        columns=["table", "weight", "ours", "told", "supported", "bugs"],
    )
    table(
        ["Table", "Class weights", "modelblame", "The sort", "Share", "`supported`", "Bugs"],
        (
            [*row.Index, row.ours, row.told, f"{row.ours / row.told:.0%}", row.supported, row.bugs]
            for row in found.groupby(["table", "weight"], sort=False).sum().itertuples()
        ),
    )


def _rare(scene):
    debugger = Debugger(scene.model, scene.X, scene.labels, threshold=scene.threshold)
    result = debugger.fix(scene.bugs, [True] * len(scene.bugs), limit=rare.TOP)
    ours, told = positions(result, rare.TOP), scene.told_the_segment()
    supported = sum(bug.triage.reading == "supported" for bug in result.bugs)
    counts = scene.wrong[ours].sum(), scene.wrong[told].sum(), supported, len(scene.bugs)
    return scene.table, scene.weight or "none", *counts


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    choosing, parts = "--choosing" in sys.argv, set(sys.argv[1:]) - {"--choosing"}
    if "review" in parts or not parts:
        review(tables.CHOOSING if choosing else tables.REPORTED)
    if "rare" in parts or not parts:
        rare_classes(tables.RARE_CHOOSING if choosing else tables.RARE_REPORTED)
