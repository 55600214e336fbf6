"""A boosting library's own model object, given the interface of a fitted estimator."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from modelblame.arrays import Array, Features, Floats
from modelblame.errors import ModelError

_UNSUPPORTED = ("survival", "binary:logitraw", "binary:hinge", "custom")


class NativeBooster(ABC):
    """A booster knows its classes only as 0, 1, 2 and so on."""

    def __init__(self, booster: Any, objective: str, n_classes: int) -> None:
        if objective.startswith(_UNSUPPORTED):
            raise ModelError(
                f"A booster with the objective {objective!r} predicts neither values nor "
                "probabilities. Send it inside its scikit-learn estimator, or use a regression, "
                "binary or multiclass objective."
            )
        self.booster, self.objective = booster, objective
        if n_classes:
            self.classes_ = np.arange(n_classes)

    @abstractmethod
    def respond(self, features: Features) -> Floats:
        """(rows,) values or probabilities of the second class, or (rows, classes) probabilities."""

    def predict_proba(self, features: Features) -> Floats:
        response = self.respond(features)
        return np.column_stack([1 - response, response]) if response.ndim == 1 else response

    def predict(self, features: Features) -> Array:
        if hasattr(self, "classes_"):
            return np.asarray(self.classes_[self.predict_proba(features).argmax(axis=1)])
        return self.respond(features)
