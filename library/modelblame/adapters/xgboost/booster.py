"""XGBoost's own Booster."""

import json
from typing import Any

import numpy as np
from scipy.special import softmax

from modelblame.arrays import Features, Floats
from modelblame.model.native import NativeBooster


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
