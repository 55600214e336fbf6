"""Train again with the settings that a model has kept, or that its trees show."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from modelblame.adapters.protocols import OwnTable
from modelblame.adapters.xgboost.booster import (
    NativeXGBoost,
    booster_of,
    has_lost_settings,
    learner_of,
    rounds_of,
    training_settings,
)
from modelblame.adapters.xgboost.linear import recover_linear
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


def template(fitted: Estimator) -> Estimator:
    """An unfitted estimator that trains for as many rounds as this one predicts with."""
    # Other callbacks watch rows that we lack, or write files.
    schedules = [c for c in fitted.callbacks or () if is_a(c, "xgboost.LearningRateScheduler")]
    unfitted = clone(fitted).set_params(
        early_stopping_rounds=None, callbacks=schedules or None, **_recovered(fitted)
    )
    if isinstance(fitted.random_state, np.random.RandomState | np.random.Generator):
        # The generator has moved on since, but the booster keeps the seed that it gave.
        unfitted.set_params(random_state=int(training_settings(booster_of(fitted))["seed"]))
    if "c" in (booster_of(fitted).feature_types or []):
        unfitted.set_params(enable_categorical=True)
    if is_a(fitted, "xgboost.XGBRFClassifier", "xgboost.XGBRFRegressor"):
        return unfitted  # Its n_estimators are the trees of its only round.
    return unfitted.set_params(n_estimators=rounds_of(fitted))


def recorded_settings(native: NativeXGBoost) -> dict[str, Any]:
    """Only what the booster states. A file has lost its trees' settings, so those are unknown."""
    learner, lost = learner_of(native.booster), has_lost_settings(native)
    growth = training_settings(native.booster)
    return {
        **{name: ... if lost else value for name, value in growth.items()},
        "objective": learner["objective"],
        "booster": learner["gradient_booster"]["name"],
        "num_boost_round": native.rounds,
    }


class BoosterTrainer:
    """Trains through XGBoost's own interface."""

    def __init__(self, native: NativeXGBoost, trained_on: OwnTable) -> None:
        self.rounds = native.rounds
        self.settings: dict[str, Any] = {
            **training_settings(native.booster),
            **_kept_by_file(learner_of(native.booster)),
            **_recovered(native),
        }
        if _is_linear(native):
            self.settings["nthread"] = 1  # With more, the default updater gives no model twice.
            rows = _matrix(trained_on())
            self.settings |= recover_linear(native.booster, partial(self._train, rows))

    def __call__(self, data: FitData, seed: int | None) -> NativeXGBoost:
        return NativeXGBoost(self._train(_matrix(data), {} if seed is None else {"seed": seed}))

    def _train(self, rows: Any, settings: dict[str, Any]) -> Any:
        import xgboost

        return xgboost.train(self.settings | settings, rows, self.rounds)


def _matrix(data: FitData) -> Any:
    import xgboost

    if data.queries is not None:
        data = data.by_query()
        shared = None if (data.weights == 1).all() else data.query_weights()
        queries = {"group": data.query_sizes(), "weight": shared}
        return xgboost.DMatrix(data.features, data.targets, enable_categorical=True, **queries)
    # XGBoost finds a weighted median or quantile in another way, even under weights of 1.
    weights = None if (data.weights == 1).all() else data.weights
    return xgboost.DMatrix(data.features, data.targets, weight=weights, enable_categorical=True)


def _is_linear(fitted: Estimator) -> bool:
    return bool(learner_of(booster_of(fitted))["gradient_booster"]["name"] == "gblinear")


def assumed_settings(fitted: Estimator) -> list[str]:
    """As `name=value`: what the file has lost, the trees do not show and the user did not give."""
    if _is_linear(fitted) or not has_lost_settings(fitted):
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
        settings |= {name: _parsed(value) for name, value in group.items()}
    booster = learner["gradient_booster"]
    forest = booster.get("gbtree", booster).get("gbtree_model_param", {})
    if (trees := int(forest.get("num_parallel_tree", 1))) > 1:
        settings["num_parallel_tree"] = trees
    start = np.ravel(json.loads(model["base_score"])).tolist()
    fixed = start[0] if len(set(start)) == 1 else start
    return settings | {"base_score": None if model["boost_from_average"] == "1" else fixed}


def _parsed(value: str) -> Any:
    """A setting's number or list. A word, such as a ranker's `topk`, stays as it is."""
    return value if value.isalpha() else json.loads(value)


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
