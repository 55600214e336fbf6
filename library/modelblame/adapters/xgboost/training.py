"""Train again with the settings that a model has kept, or that its trees show."""

import json
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import clone

from modelblame.adapters.xgboost.booster import (
    NativeXGBoost,
    booster_of,
    has_lost_settings,
    learner_of,
    rounds_of,
    tree_settings,
)
from modelblame.adapters.xgboost.trees import XGBoostTrees
from modelblame.arrays import Estimator
from modelblame.errors import Unsupported
from modelblame.model.fit_data import FitData
from modelblame.model.lineage import is_a

# What a file loses and a refit depends on, with XGBoost's defaults.
_LOST = {
    "learning_rate": 0.3,
    "reg_lambda": 1,
    "reg_alpha": 0,
    "subsample": 1,
    "colsample_bytree": 1,
    "colsample_bylevel": 1,
    "colsample_bynode": 1,
    "min_child_weight": 1,
    "gamma": 0,
    "max_delta_step": 0,
    "max_leaves": 0,
    "max_bin": 256,
    "grow_policy": "depthwise",
    "tree_method": "hist",
    "monotone_constraints": None,
    "interaction_constraints": None,
    "random_state": 0,
}
# A booster's configuration gives these under a second name too.
_ALIASES = ("eta", "lambda", "alpha", "min_split_loss")


def template(fitted: Estimator) -> Estimator:
    """An unfitted estimator that trains for as many rounds as this one predicts with."""
    unfitted = clone(fitted).set_params(
        early_stopping_rounds=None, callbacks=None, **_recovered(fitted)
    )
    if "c" in (booster_of(fitted).feature_types or []):
        unfitted.set_params(enable_categorical=True)
    if is_a(fitted, "xgboost.XGBRFClassifier", "xgboost.XGBRFRegressor"):
        return unfitted  # Its n_estimators are the trees of its only round.
    return unfitted.set_params(n_estimators=rounds_of(fitted))


def recorded_settings(native: NativeXGBoost) -> dict[str, Any]:
    """Only what the booster states. A file has lost its trees' settings, so those are unknown."""
    learner, lost = learner_of(native.booster), has_lost_settings(native)
    growth = tree_settings(native.booster) | {"seed": learner["generic_param"]["seed"]}
    return {
        **{name: ... if lost else value for name, value in growth.items() if name not in _ALIASES},
        "objective": learner["objective"],
        "booster": learner["gradient_booster"]["name"],
        "num_boost_round": native.rounds,
    }


class BoosterTrainer:
    """Trains through XGBoost's own interface."""

    def __init__(self, native: NativeXGBoost) -> None:
        learner = learner_of(native.booster)
        booster = learner["gradient_booster"]
        self.rounds = native.rounds
        self.settings: dict[str, Any] = {
            **{k: v for k, v in tree_settings(native.booster).items() if k not in _ALIASES},
            **_kept_by_file(learner),
            "booster": booster["name"],
            "tree_method": booster.get("gbtree_train_param", {}).get("tree_method"),
            "seed": learner["generic_param"]["seed"],
            **_recovered(native),
        }

    def __call__(self, data: FitData, seed: int | None) -> NativeXGBoost:
        import xgboost

        rows = xgboost.DMatrix(
            data.features, data.targets, weight=data.weights, enable_categorical=True
        )
        settings = self.settings if seed is None else self.settings | {"seed": seed}
        return NativeXGBoost(xgboost.train(settings, rows, self.rounds))


def assumed_settings(fitted: Estimator) -> list[str]:
    """As `name=value`: what the file has lost, the trees do not show and the user did not give."""
    if not has_lost_settings(fitted):
        return []
    known = _given(fitted) | _recovered(fitted)
    return [f"{name}={value}" for name, value in _LOST.items() if name not in known]


def _given(fitted: Estimator) -> dict[str, Any]:
    arguments = {} if isinstance(fitted, NativeXGBoost) else fitted.get_params()
    return {name: value for name, value in arguments.items() if value is not None}


def _kept_by_file(learner: dict[str, Any]) -> dict[str, Any]:
    """The objective with its settings, the trees in a round, and the start unless it is fitted."""
    objective, model = dict(learner["objective"]), learner["learner_model_param"]
    settings = {"objective": objective.pop("name")}
    for group in objective.values():
        settings |= {name: json.loads(value) for name, value in group.items()}
    forest = learner["gradient_booster"].get("gbtree_model_param", {})
    if (trees := int(forest.get("num_parallel_tree", 1))) > 1:
        settings["num_parallel_tree"] = trees
    start = np.ravel(json.loads(model["base_score"])).tolist()
    fixed = start[0] if len(set(start)) == 1 else start
    return settings | {"base_score": None if model["boost_from_average"] == "1" else fixed}


def _recovered(fitted: Estimator) -> dict[str, Any]:
    """For a model that has lost its settings, those that its file and its trees still show."""
    if not has_lost_settings(fitted):
        return {}
    settings = _kept_by_file(learner_of(booster_of(fitted)))
    with suppress(Unsupported):
        trees = XGBoostTrees(fitted)
        settings["max_depth"] = _given(fitted).get("max_depth", max(trees.topology.depth, 1))
        if (steps := trees.steps()) is not None:
            rate = float(np.median(steps.rates)) * settings.get("num_parallel_tree", 1)
            settings |= {"learning_rate": rate, "reg_lambda": steps.l2}
            if steps.l1_shown:
                settings["reg_alpha"] = steps.l1
    return settings
