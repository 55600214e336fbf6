"""Take a shipped model apart: pipelines, searches, thresholds, calibration, target transforms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.model_selection import check_cv
from sklearn.utils import get_tags

from modelblame.arrays import Array, Estimator, Features, Ints
from modelblame.model.lineage import is_a, lookup, name_of


@dataclass(frozen=True)
class Part:
    """A final estimator, and everything that stands between it and the outside.

    A model has one part, except that cross-validated calibration has one for each fold.
    """

    estimator: Estimator
    steps: tuple[Estimator, ...] = ()
    #: The calibrated classifier that turns this estimator's response into probabilities.
    calibration: Any = None
    #: The splitter that chose this part's rows, and which of its folds they are.
    fold: tuple[Any, int] | None = None
    target_transformer: Any = None
    #: The probability from which a wrapper predicts its positive class (None: the second).
    threshold: tuple[float, Any] | None = None
    #: How labels shaped the model other than through the final estimator's fit.
    omits: tuple[str, ...] = ()
    #: False when `steps` cannot give back the very rows that the estimator was trained on.
    replayable: bool = True
    #: True when one of the `steps` learned from the labels.
    supervised: bool = False

    def transform(self, inputs: Features) -> Features:
        for step in self.steps:
            inputs = step.transform(inputs)
        return inputs.tocsr() if sparse.issparse(inputs) else inputs

    def trained_rows(self, labels: Array) -> Ints | slice:
        if self.fold is None:
            return slice(None)
        splitter, number = self.fold
        folds = list(check_cv(splitter, labels, classifier=True).split(labels, labels))
        return np.asarray(folds[number][0])

    def omitting(self, what: str) -> "Part":
        return replace(self, omits=(*self.omits, what))


class Chain:
    """Fitted steps before a newly fitted estimator. Unlike a Pipeline, it takes any estimator."""

    def __init__(self, steps: tuple[Estimator, ...], final: Estimator) -> None:
        self.part = Part(final, steps)

    def __getattr__(self, name: str) -> Any:
        if name not in ("classes_", "predict", "predict_proba", "decision_function"):
            raise AttributeError(name)
        found = getattr(self.part.estimator, name)
        return (lambda inputs: found(self.part.transform(inputs))) if callable(found) else found


def take_apart(fitted: Estimator) -> list[Part]:
    return _open(Part(fitted))


def _open(part: Part) -> list[Part]:
    opener = lookup(_WRAPPERS, part.estimator)
    return [part] if opener is None else [p for inner in opener(part) for p in _open(inner)]


def _pipeline(part: Part) -> list[Part]:
    *steps, final = (step for _, step in part.estimator.steps)
    for step in steps:
        if hasattr(step, "fit_resample"):
            part = replace(part.omitting(f"resampling by {name_of(step)}"), replayable=False)
        elif step not in (None, "passthrough"):
            part = _through(part, step)
    return [replace(part, estimator=final)]


def _through(part: Part, step: Estimator) -> Part:
    for inner in transformers_in(step):
        if _learns_from_labels(inner):
            part = part.omitting(f"what {name_of(inner)} learned from the labels")
            part = replace(part, supervised=True)
        if is_a(inner, "sklearn.TargetEncoder"):  # It cross-fits, so transform() differs from fit.
            part = replace(part, replayable=False)
    return replace(part, steps=(*part.steps, step))


def transformers_in(step: Estimator) -> list[Estimator]:
    """The fitted transformers inside a step, however it nests them."""
    for holder in ("steps", "transformers_", "transformer_list"):
        if (members := getattr(step, holder, None)) is not None:
            return [inner for member in members for inner in transformers_in(member[1])]
    return [] if step is None or isinstance(step, str) else [step]


def _learns_from_labels(step: Estimator) -> bool:
    if is_a(step, "sklearn.SelectFromModel", "sklearn.SequentialFeatureSelector"):
        return True
    try:
        return bool(get_tags(step).target_tags.required)
    except AttributeError:  # A hand-written step need not have tags.
        return False


def _search(part: Part) -> list[Part]:
    held = part.omitting("the hyperparameter search, whose choice is held fixed")
    return [replace(held, estimator=part.estimator.best_estimator_)]


def _frozen(part: Part) -> list[Part]:
    return [replace(part, estimator=part.estimator.estimator)]


def _elimination(part: Part) -> list[Part]:
    return [replace(_through(part, part.estimator), estimator=part.estimator.estimator_)]


def _threshold(part: Part) -> list[Part]:
    wrapper = part.estimator
    inner = getattr(wrapper, "estimator_", wrapper.estimator)
    cut = getattr(wrapper, "best_threshold_", getattr(wrapper, "threshold", None))
    if cut == "auto":
        return [replace(part, estimator=inner)]
    if wrapper.response_method == "decision_function" or not hasattr(inner, "predict_proba"):
        cut = expit(cut)
    if hasattr(wrapper, "best_threshold_"):
        part = part.omitting("the tuned threshold, which is held fixed")
        positive = wrapper._curve_scorer._get_pos_label()
    else:
        positive = wrapper.pos_label
    return [replace(part, estimator=inner, threshold=(float(np.asarray(cut)), positive))]


def _calibrated(part: Part) -> list[Part]:
    members, splitter = part.estimator.calibrated_classifiers_, part.estimator.cv
    held = part.omitting("the calibration, which is held fixed")
    folded = len(members) > 1
    if folded and not _repeatable(splitter):
        held = replace(held.omitting("which rows each fold held out"), replayable=False)
        folded = False
    return [
        replace(
            held,
            estimator=member.estimator,
            calibration=member,
            fold=(splitter, number) if folded else None,
        )
        for number, member in enumerate(members)
    ]


def _repeatable(splitter: Any) -> bool:
    if is_a(splitter, "sklearn.KFold", "sklearn.StratifiedKFold"):
        return not splitter.shuffle or isinstance(splitter.random_state, int)
    return splitter is None or isinstance(splitter, int)


def _transformed_target(part: Part) -> list[Part]:
    wrapper = part.estimator
    if wrapper.transformer is not None:
        part = part.omitting("the fitted target transformer, which is held fixed")
    return [replace(part, estimator=wrapper.regressor_, target_transformer=wrapper.transformer_)]


_WRAPPERS: dict[str, Callable[[Part], list[Part]]] = {
    "modelblame.Chain": lambda part: [part.estimator.part],
    "sklearn.Pipeline": _pipeline,
    "sklearn.BaseSearchCV": _search,
    "sklearn.FrozenEstimator": _frozen,
    "sklearn.RFE": _elimination,
    "sklearn.BaseThresholdClassifier": _threshold,
    "sklearn.CalibratedClassifierCV": _calibrated,
    "sklearn.TransformedTargetRegressor": _transformed_target,
}
