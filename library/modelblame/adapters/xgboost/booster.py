"""XGBoost's own Booster, and what it still knows of its training."""

import json
from typing import Any

import numpy as np
from scipy.special import softmax

from modelblame.arrays import Estimator, Features, Floats
from modelblame.model.native import NativeBooster

# A booster's configuration gives these under a second name too.
_ALIASES = ("eta", "lambda", "alpha", "min_split_loss")


class NativeXGBoost(NativeBooster):
    def __init__(self, booster: Any) -> None:
        learner = learner_of(booster)
        objective = learner["objective"]["name"]
        classes = int(learner["learner_model_param"]["num_class"])
        super().__init__(booster, objective, classes or 2 * ("binary" in objective))
        self.n_features_in_ = booster.num_features()
        self.feature_names_in_ = booster.feature_names
        # After early stopping, an estimator predicts with its best rounds and a booster with all.
        stopped = booster.attr("scikit_learn") and booster.attr("best_iteration")
        self.rounds = int(stopped) + 1 if stopped else booster.num_boosted_rounds()

    def respond(self, features: Features) -> Floats:
        from xgboost import DMatrix

        hard = self.objective == "multi:softmax"
        response = self.booster.predict(
            DMatrix(features, enable_categorical=True),
            iteration_range=(0, self.rounds),
            output_margin=hard,
        )
        return np.asarray(softmax(response, axis=1) if hard else response, dtype=np.float64)


def booster_of(model: Estimator) -> Any:
    return model.booster if isinstance(model, NativeXGBoost) else model.get_booster()


def rounds_of(model: Estimator) -> int:
    """After early stopping, `predict` uses fewer rounds than the model holds."""
    if isinstance(model, NativeXGBoost):
        return int(model.rounds)
    best = model.get_booster().attr("best_iteration")
    return int(best) + 1 if best else int(model.get_booster().num_boosted_rounds())


def learner_of(booster: Any) -> dict[str, Any]:
    return dict(json.loads(booster.save_config())["learner"])


def tree_settings(booster: Any) -> dict[str, str]:
    """The settings for growing a tree. A linear booster has none."""
    config = learner_of(booster)["gradient_booster"]
    return dict(config.get("gbtree", config).get("tree_train_param", {}))


def training_settings(booster: Any) -> dict[str, str]:
    """What a tree, DART or linear booster knows of its training, as `xgboost.train` takes it."""
    learner = learner_of(booster)
    outer = learner["gradient_booster"]
    settings = {"booster": outer["name"], **tree_settings(booster)}
    if outer["name"] == "gblinear":
        settings |= outer["gblinear_train_param"]
    else:
        trees = outer.get("gbtree", outer)
        settings |= outer.get("dart_train_param", {})
        settings["multi_strategy"] = learner["learner_train_param"]["multi_strategy"]
        settings["tree_method"] = trees["gbtree_train_param"]["tree_method"]
    settings |= {name: learner["generic_param"][name] for name in ("seed", "seed_per_iteration")}
    return {name: value for name, value in settings.items() if name not in _ALIASES}


def has_lost_settings(model: Estimator) -> bool:
    """Whether it may come from XGBoost's own file, which puts defaults in their place."""
    import xgboost

    # `load_model` fills in these two arguments of an estimator.
    if not isinstance(model, NativeXGBoost) and (model.booster is None or model.base_score is None):
        return False
    booster = booster_of(model)
    reloaded = xgboost.Booster(model_file=booster.save_raw())
    return training_settings(booster) == training_settings(reloaded)
