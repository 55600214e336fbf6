"""LightGBM's and XGBoost's own boosters, given the interface of a fitted estimator."""

import json
import re
from typing import Any

import numpy as np
from scipy.special import softmax

from modelblame.arrays import Array, Estimator, Features, Floats
from modelblame.errors import ModelError
from modelblame.model.lineage import lookup

_UNSUPPORTED = ("rank", "lambdarank", "survival", "binary:logitraw", "binary:hinge", "custom")


class NativeBooster:
    """A booster knows its classes only as 0, 1, 2 and so on."""

    def __init__(self, booster: Any, objective: str, n_classes: int) -> None:
        if objective.startswith(_UNSUPPORTED):
            raise ModelError(
                f"A booster with the objective {objective!r} predicts neither values nor "
                "probabilities. Send it inside its scikit-learn estimator, or use a regression, "
                "binary or multiclass objective."
            )
        self.booster = booster
        if n_classes:
            self.classes_ = np.arange(n_classes)

    def respond(self, features: Features) -> Floats:
        raise NotImplementedError

    def predict_proba(self, features: Features) -> Floats:
        response = self.respond(features)
        return np.column_stack([1 - response, response]) if response.ndim == 1 else response

    def predict(self, features: Features) -> Array:
        if hasattr(self, "classes_"):
            return np.asarray(self.classes_[self.predict_proba(features).argmax(axis=1)])
        return self.respond(features)


class NativeLightGBM(NativeBooster):
    def __init__(self, booster: Any) -> None:
        head = booster.dump_model(num_iteration=1)
        objective = head.get("objective", "custom").split()[0]
        classes = {"binary": 2}.get(objective, head["num_class"] * (head["num_class"] > 1))
        super().__init__(booster, objective, classes)
        self.n_features_in_ = booster.num_feature()
        self.feature_names_in_ = booster.feature_name()

    def respond(self, features: Features) -> Floats:
        return np.asarray(self.booster.predict(features))


class NativeXGBoost(NativeBooster):
    def __init__(self, booster: Any) -> None:
        learner = json.loads(booster.save_config())["learner"]
        self.objective = learner["objective"]["name"]
        classes = int(learner["learner_model_param"]["num_class"])
        super().__init__(booster, self.objective, classes or 2 * ("binary" in self.objective))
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


def as_estimator(fitted: Any) -> Estimator:
    wrap = lookup({"lightgbm.Booster": NativeLightGBM, "xgboost.Booster": NativeXGBoost}, fitted)
    return fitted if wrap is None else wrap(fitted)


def booster_of(lightgbm_model: Estimator) -> Any:
    return (
        lightgbm_model.booster_ if hasattr(lightgbm_model, "booster_") else lightgbm_model.booster
    )


def settings_in(text: str) -> dict[str, str]:
    """The training settings that end a LightGBM model's text."""
    return dict(re.findall(r"^\[(\w+): (.*)\]$", text.rpartition("\nparameters:")[2], re.MULTILINE))


def categorical_columns(booster: Any) -> list[int]:
    listed = settings_in(booster.model_to_string(num_iteration=1)).get("categorical_feature", "")
    return [int(place) for place in listed.split(",") if place.isdigit()]
