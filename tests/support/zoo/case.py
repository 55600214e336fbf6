"""What a case of the zoo says, and the settings that cases share."""

from collections.abc import Callable
from dataclasses import dataclass, field

SMALL = {"n_estimators": 12, "random_state": 0}


LGBM = {**SMALL, "num_leaves": 8, "n_jobs": 1, "verbose": -1}


XGB = {**SMALL, "max_depth": 3, "n_jobs": 1}


HIST = {"max_iter": 12, "max_leaf_nodes": 8, "random_state": 0}


CAT = {"iterations": 12, "depth": 3, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


TIGHT = {"tol": 1e-10, "max_iter": 20_000}


@dataclass(frozen=True)
class Case:
    make: Callable
    task: str  # value, count, binary or multi
    #: How the derivative is checked: by a real refit, on a refit of the leaves, or not at all.
    oracle: str | None = "refit"
    best: str = "analytic"
    check: str = "verified"
    weighted: bool = False
    wide: bool = False
    #: How far a derivative may lie from its oracle, where the solver or a smoothed loss blurs it.
    slack: float | None = None
    unwrap: Callable = field(default=lambda model: model)


def both(name, make, tasks=("binary", "multi"), **settings):
    return {f"{name}-{task}": Case(make, task, **settings) for task in tasks}


LOOSE = {"oracle": None, "check": "unverifiable"}


JACCARD = {**LOOSE, "best": "weighted_jaccard"}


EUCLIDEAN = {**LOOSE, "best": "euclidean"}
