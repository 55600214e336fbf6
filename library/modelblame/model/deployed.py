"""The model as it is deployed. Its own methods give every prediction that a result reports."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from modelblame.arrays import Array, Estimator, Features, Floats, blocks, count_rows, take
from modelblame.errors import InputError, ModelblameError, ModelError, cause
from modelblame.model.failures import locate_failure
from modelblame.model.tasks import Predictions, Task

T = TypeVar("T")


@dataclass(frozen=True)
class Model:
    fitted: Estimator
    task: Task
    #: True when the caller gave a threshold, which then overrides the model's `predict`.
    thresholded: bool = False
    #: The features in order, to name the one that the model fails on.
    feature_names: tuple[str, ...] = ()

    def predict(self, inputs: Features, field: str = "bugs") -> Predictions:
        """The model's own outputs and decisions. Its failure is an `InputError` on `field`."""
        pieces = self.guarded(
            lambda rows: [self._predict(take(rows, b)) for b in blocks(count_rows(rows), 100_000)],
            inputs,
            field,
        )
        outputs, decided = (np.concatenate(arrays) for arrays in zip(*pieces, strict=True))
        if not np.isfinite(outputs).all():
            raise InputError(f"The model's predictions for {field} are not all finite.", field)
        return Predictions(outputs, decided)

    def guarded(self, run: Callable[[Features], T], inputs: Features, field: str) -> T:
        """Run a part of the model. Its failure is an `InputError` that names the row."""
        try:
            return run(inputs)
        except (MemoryError, ModelblameError):
            raise
        except Exception as error:
            where = locate_failure(self._predict, inputs, self.feature_names)
            raise InputError(
                f"The model itself cannot predict {field} ({cause(error)}). "
                + (where or "Check them for gaps and for categories that it does not accept."),
                field,
            ) from error

    def outputs(self, inputs: Features) -> Floats:
        """(rows, classes or 1), with nothing checked: this raises whatever the model raises."""
        return self._predict(inputs)[0]

    def _predict(self, inputs: Features) -> tuple[Floats, Array]:
        if not self.task.is_classifier:
            values = np.asarray(self.fitted.predict(inputs), dtype=np.float64).reshape(-1, 1)
            return values, values[:, 0]
        outputs = self._probabilities(inputs)
        if self.thresholded and outputs is not None:
            return outputs, self.task.decide(outputs)
        predicted = np.asarray(self.fitted.predict(inputs))
        if outputs is not None and _are_scores(predicted, outputs):
            return outputs, outputs.argmax(axis=1)
        codes = pd.Index(self.fitted.classes_).get_indexer(predicted.ravel())
        if (codes < 0).any():
            raise ValueError("predict returned a label that is not in classes_")
        return np.eye(self.task.n_classes)[codes] if outputs is None else outputs, codes

    def _probabilities(self, inputs: Features) -> Floats | None:
        """(rows, classes): its own, else the softmax of its decision scores, else None."""
        if hasattr(self.fitted, "predict_proba"):
            scores = np.asarray(self.fitted.predict_proba(inputs), dtype=np.float64)
            # Under a custom task, a booster gives its raw scores from both methods.
            if _are_shares(scores) or not np.array_equal(scores, self.fitted.predict(inputs)):
                return scores
        elif hasattr(self.fitted, "decision_function"):
            scores = np.asarray(self.fitted.decision_function(inputs), dtype=np.float64)
        else:
            return None
        if scores.ndim == 1:
            return np.column_stack([expit(-scores), expit(scores)])
        return softmax(scores, axis=1) if scores.shape[1] == self.task.n_classes else None


def _are_shares(scores: Floats) -> bool:
    return scores.ndim == 2 and scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1, atol=1e-4)


def _are_scores(predicted: Array, outputs: Floats) -> bool:
    """Whether `predict` gave no labels: a number for each class, or the second's log odds."""
    if predicted.shape == outputs.shape:
        return _are_shares(outputs)
    return predicted.dtype.kind == "f" and np.array_equal(expit(predicted), outputs[:, 1])


def own_classes(fitted: Estimator) -> list[object] | None:
    """The model's classes as plain Python values, or None for a regressor."""
    classes = getattr(fitted, "classes_", None)
    if classes is None or not len(classes):
        return None
    if np.ndim(classes[0]) or len(classes) < 2:
        raise ModelError("The model must predict one label from two or more classes.")
    return list(np.asarray(classes).tolist())
