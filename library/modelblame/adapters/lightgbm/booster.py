"""LightGBM's own Booster, and the training settings that its text records."""

import re
from typing import Any

import numpy as np

from modelblame.arrays import Estimator, Features, Floats
from modelblame.model.native import NativeBooster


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


def booster_of(model: Estimator) -> Any:
    return model.booster_ if hasattr(model, "booster_") else model.booster


def settings_in(text: str) -> dict[str, str]:
    """The training settings that end a LightGBM model's text."""
    return dict(re.findall(r"^\[(\w+): (.*)\]$", text.rpartition("\nparameters:")[2], re.MULTILINE))


def categorical_columns(booster: Any) -> list[int]:
    listed = settings_in(booster.model_to_string(num_iteration=1)).get("categorical_feature", "")
    return [int(place) for place in listed.split(",") if place.isdigit()]
