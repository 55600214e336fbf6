"""One class of several, judged by log loss."""

from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from modelblame.arrays import Array, Estimator, Features, Floats, Ints, Mask
from modelblame.contract.signature import TaskName
from modelblame.errors import ModelError
from modelblame.model.links import PROBABILITY_FLOOR, Logit, Share, widen
from modelblame.model.tasks.task import SEVERAL_OUTPUTS, Predictions, Task


class Classification(Task):
    """Outputs are the classes' probabilities, and targets are class codes."""

    name: ClassVar[TaskName] = "multiclass"
    is_classifier = predicts_mean = True
    loss_name = "log_loss"
    metrics: ClassVar[tuple[str, ...]] = (
        *("accuracy", "precision_macro", "recall_macro", "f1_macro", "roc_auc_ovr"),
        *("average_precision", "lift", "log_loss", "cohen_kappa"),
    )
    linear_link, mean_link = Logit(), Share()

    @classmethod
    def of(cls, fitted: Estimator) -> Self | None:
        classes = own_classes(fitted)
        return None if classes is None else cls(len(classes))

    @property
    def width(self) -> int:
        return self.n_classes

    def predict(self, fitted: Estimator, inputs: Features, thresholded: bool) -> Predictions:
        outputs = self._probabilities(fitted, inputs)
        if thresholded and outputs is not None:
            return Predictions(outputs, self.decide(outputs))
        predicted = np.asarray(fitted.predict(inputs))
        if outputs is not None and _are_scores(predicted, outputs):
            return Predictions(outputs, outputs.argmax(axis=1))
        codes = pd.Index(fitted.classes_).get_indexer(predicted.ravel())
        if (codes < 0).any():
            raise ValueError("predict returned a label that is not in classes_")
        return Predictions(np.eye(self.n_classes)[codes] if outputs is None else outputs, codes)

    def _probabilities(self, fitted: Estimator, inputs: Features) -> Floats | None:
        """(rows, classes): its own, else the softmax of its decision scores, else None."""
        if hasattr(fitted, "predict_proba"):
            scores = np.asarray(fitted.predict_proba(inputs), dtype=np.float64)
            # Under a custom objective, a booster gives its raw scores from both methods.
            if _are_shares(scores) or not np.array_equal(scores, fitted.predict(inputs)):
                return scores
        elif hasattr(fitted, "decision_function"):
            scores = np.asarray(fitted.decision_function(inputs), dtype=np.float64)
        else:
            return None
        if scores.ndim == 1:
            return np.column_stack([expit(-scores), expit(scores)])
        return softmax(scores, axis=1) if scores.shape[1] == self.n_classes else None

    def encode(self, targets: Array) -> Floats:
        return np.equal.outer(targets, np.arange(self.n_classes)).astype(np.float64)

    def best_constant(self, targets: Array) -> Floats:
        return np.bincount(targets, minlength=self.n_classes) / len(targets)

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        chances = outputs[..., np.arange(len(targets)), targets]
        return np.asarray(0.0 - np.log(np.maximum(chances, PROBABILITY_FLOOR)))

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        """Under the floor, this is the slope at the floor, so that a sure mistake still pulls."""
        own = np.equal.outer(targets, np.arange(self.n_classes))
        return np.where(own, -1 / np.maximum(outputs, PROBABILITY_FLOOR), 0.0)

    def decide(self, outputs: Floats) -> Array:
        return np.asarray(outputs.argmax(axis=-1))

    def wrong(self, decided: Array, targets: Array) -> Mask:
        return np.asarray(decided != targets)


class Binary(Classification):
    """Two classes have one margin, the second's, and may be told apart by a threshold."""

    name = "binary"
    settings = ("threshold", "positive_label")
    metrics = (
        *("accuracy", "precision", "recall", "f1", "roc_auc"),
        *("average_precision", "lift", "log_loss", "cohen_kappa"),
    )

    @classmethod
    def of(cls, fitted: Estimator) -> Self | None:
        return cls(2) if len(own_classes(fitted) or ()) == 2 else None

    def encode(self, targets: Array) -> Floats:
        return Task.encode(self, targets)

    def decode(self, means: Floats) -> Floats:
        return widen(means)

    def decide(self, outputs: Floats) -> Array:
        if self.threshold is None:
            return super().decide(outputs)
        reached = outputs[..., self.positive] >= self.threshold
        return np.where(reached, self.positive, 1 - self.positive)


def rival_classes(outputs: Floats, targets: Ints) -> Ints:
    """For each row, the likeliest class other than its own."""
    others = np.where(np.arange(outputs.shape[1]) == targets[:, None], -1.0, outputs)
    return np.asarray(others.argmax(axis=1))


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
    if np.ndim(classes[0]):
        raise ModelError(SEVERAL_OUTPUTS)
    if len(classes) < 2:
        raise ModelError("The model must predict one label from two or more classes.")
    return list(np.asarray(classes).tolist())
