"""Train a booster again through its library's own interface."""

import json
from typing import Any

import numpy as np

from modelblame.arrays import Array, Estimator, Features, Floats
from modelblame.model.native import (
    NativeLightGBM,
    NativeXGBoost,
    booster_of,
    categorical_columns,
)
from modelblame.sample import Sample, class_counts, class_weights
from modelblame.trees.xgboost import XGBoostTrees

# Settings that name files, machines or the data of the first training, or that we set ourselves.
_NOT_REUSED = (
    *("data", "valid", "num_iterations", "early_stopping_round", "categorical_feature", "metric"),
    *("num_threads", "device_type", "tree_learner", "num_machines", "machines"),
    *(
        "machine_list_filename",
        "forcedsplits_filename",
        "forcedbins_filename",
        "parser_config_file",
    ),
)


class BinnedLightGBM:
    """Bins the features once, since every refit has the same ones."""

    def __init__(self, estimator: Estimator, features: Features, weights: Floats | None) -> None:
        import lightgbm

        self.estimator, booster = estimator, booster_of(estimator)
        recorded = lightgbm.Booster(model_str=booster.model_to_string(num_iteration=1)).params
        self.settings = {k: v for k, v in recorded.items() if k not in _NOT_REUSED}
        self.settings["verbosity"] = -1
        self.rounds = (
            booster.best_iteration if booster.best_iteration > 0 else booster.current_iteration()
        )
        self.weights, self.features = weights, features
        self._binned = self._bin(self.settings)

    def _bin(self, settings: dict[str, Any]) -> Any:
        import lightgbm

        columns = categorical_columns(booster_of(self.estimator)) or "auto"
        return lightgbm.Dataset(
            self.features, categorical_feature=columns, params=settings, free_raw_data=False
        )

    def fit(self, targets: Array, seed: int | None) -> NativeLightGBM:
        import lightgbm

        settings, data = self.settings, self._binned
        if seed is not None:  # It also decides which rows the bins are drawn from.
            settings = {k: v for k, v in settings.items() if "seed" not in k} | {"seed": seed}
            data = self._bin(settings)
        data.set_label(targets)
        if (weights := self._weights(targets)) is not None:
            data.set_weight(weights)
        fitted = NativeLightGBM(lightgbm.train(settings, data, self.rounds))
        if hasattr(fitted, "classes_"):
            fitted.classes_ = self.estimator.classes_
        return fitted

    def _weights(self, targets: Array) -> Floats | None:
        if not (setting := getattr(self.estimator, "class_weight", None)):
            return self.weights
        given = np.ones(len(targets)) if self.weights is None else self.weights
        sample = Sample(self.features, targets, given, len(self.estimator.classes_))
        return sample.weighted_by(class_weights(setting, self.estimator, class_counts(sample)))


def train_xgboost(native: NativeXGBoost, sample: Sample, seed: int | None) -> NativeXGBoost:
    """Its file keeps no training settings. Recover what the trees reveal, and assume the rest."""
    import xgboost

    trees = XGBoostTrees(native)
    recipe, depths = trees.recipe(sample), np.zeros(len(trees.shape.parents), dtype=int)
    for node in np.flatnonzero(trees.shape.parents >= 0):
        depths[node] = depths[trees.shape.parents[node]] + 1
    objective = json.loads(native.booster.save_config())["learner"]["objective"]
    settings: dict[str, Any] = {"objective": objective.pop("name"), "seed": seed or 0}
    for group in objective.values():
        settings |= group
    settings["max_depth"] = max(int(depths.max()), 1)
    if recipe.obstacle is None:
        settings |= {"eta": recipe.rate, "lambda": recipe.l2}
    rows = xgboost.DMatrix(
        sample.features, sample.targets, weight=sample.weights, enable_categorical=True
    )
    return NativeXGBoost(xgboost.train(settings, rows, native.rounds))
