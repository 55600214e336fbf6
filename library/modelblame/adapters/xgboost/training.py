"""Train again through XGBoost's own interface."""

import json
from typing import Any

import numpy as np

from modelblame.adapters.xgboost.booster import NativeXGBoost
from modelblame.adapters.xgboost.trees import XGBoostTrees
from modelblame.model.fit_data import FitData


def train_booster(native: NativeXGBoost, data: FitData, seed: int | None) -> NativeXGBoost:
    """Its file keeps no training settings. Recover what the trees reveal, and assume the rest."""
    import xgboost

    trees = XGBoostTrees(native)
    parameters, depths = trees.parameters(data), np.zeros(len(trees.topology.parents), dtype=int)
    for node in np.flatnonzero(trees.topology.parents >= 0):
        depths[node] = depths[trees.topology.parents[node]] + 1
    objective = json.loads(native.booster.save_config())["learner"]["objective"]
    settings: dict[str, Any] = {"objective": objective.pop("name"), "seed": seed or 0}
    for group in objective.values():
        settings |= group
    settings["max_depth"] = max(int(depths.max()), 1)
    if parameters.obstacle is None:
        settings |= {"eta": parameters.rate, "lambda": parameters.l2}
    rows = xgboost.DMatrix(
        data.features, data.targets, weight=data.weights, enable_categorical=True
    )
    return NativeXGBoost(xgboost.train(settings, rows, native.rounds))
