"""Take a shipped model apart: pipelines, searches, thresholds, calibration, target transforms."""

import dis
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.utils import get_tags

from modelblame.arrays import Estimator
from modelblame.model.embedding import Remembered
from modelblame.model.lineage import is_a, name_of, overrides
from modelblame.model.submodel import Submodel

_SELECTORS = ("sklearn._BaseFilter", "sklearn.SelectFromModel", "sklearn.SequentialFeatureSelector")
_SOLVED_AGAIN = ("sklearn._BaseNMF", "sklearn._BaseSparseCoding", "sklearn.LocallyLinearEmbedding")


def _pipeline(submodel: Submodel) -> list[Submodel]:
    *steps, final = (step for _, step in submodel.estimator.steps)
    for step in steps:
        if hasattr(step, "fit_resample"):
            submodel = replace(
                submodel.omitting(f"resampling by {name_of(step)}"), replayable=False
            )
        elif step not in (None, "passthrough"):
            submodel = _through(submodel, step)
    return [replace(submodel, estimator=final)]


def _through(submodel: Submodel, step: Estimator) -> Submodel:
    if is_a(step, "modelblame.EarlierOutputs") and step.links:
        # A link was trained on the earlier outputs' labels, but is served their predictions.
        held = submodel.omitting("the chain's earlier outputs, which are held fixed")
        submodel = replace(held, replayable=False)
    for inner in transformers_in(step):
        if learns_from_labels(inner):
            submodel = submodel.omitting(f"what {name_of(inner)} learned from the labels")
            submodel = replace(submodel, supervised=True)
        # These give other features in `transform` than they gave in `fit_transform`.
        if encodes_labels(inner) or is_a(inner, *_SOLVED_AGAIN):
            submodel = replace(submodel, replayable=False)
    return replace(submodel, steps=(*submodel.steps, step))


def transformers_in(step: Estimator) -> list[Estimator]:
    """The fitted transformers inside a step, however it nests them."""
    if isinstance(step, Remembered):
        return transformers_in(step.step)
    for holder in ("steps", "transformers_", "transformer_list"):
        if (members := getattr(step, holder, None)) is not None:
            # scikit-learn lists (name, transformer, ...); skrub maps columns to transformers.
            pairs = members.items() if isinstance(members, dict) else members
            return [inner for pair in pairs for inner in transformers_in(pair[1])]
    return [] if step is None or isinstance(step, str) else [step]


def learns_from_labels(step: Estimator) -> bool:
    """Whether a transformer's tags say so, or those of one that it was given, or else its code."""
    if is_a(step, *_SELECTORS) or _is_tagged_supervised(step):
        return True
    if _is_scikit_learns(step):
        return False
    held = getattr(step, "__dict__", {}).values()
    if any(hasattr(p, "fit_transform") and _is_tagged_supervised(p) for p in held):
        return True
    return "__sklearn_tags__" not in vars(type(step)) and bool(_fit_reads(step, 2))


def encodes_labels(step: Estimator) -> bool:
    """A step that learns its columns' values from the labels, but not which columns there are."""
    if is_a(step, "sklearn.TargetEncoder"):
        return True
    selects = hasattr(step, "get_support")
    return not (selects or _is_scikit_learns(step)) and learns_from_labels(step)


def _is_scikit_learns(step: Estimator) -> bool:
    return type(step).__module__.partition(".")[0] == "sklearn"


def _is_tagged_supervised(step: Estimator) -> bool:
    try:
        return bool(get_tags(step).target_tags.required)
    except (AttributeError, TypeError):  # A hand-written step need not have tags.
        return False


def learns_nothing(step: Estimator) -> bool:
    """Whether a transformer is the same whatever table it is fitted on."""
    if is_a(step, "sklearn.FunctionTransformer"):
        return not overrides(step, ["sklearn"])
    return _fit_reads(step, 1) is False and not _fit_reads(step, 2)


def _fit_reads(step: Estimator, place: int) -> bool | None:
    """Whether the body of `fit(self, X, y)` so much as mentions an argument. None if unknown."""
    code = getattr(inspect.unwrap(getattr(step, "fit", object)), "__code__", None)
    if code is None or code.co_argcount <= place:
        return None
    used = (each.argval for each in dis.get_instructions(code) if "LOAD_FAST" in each.opname)
    name = code.co_varnames[place]
    return name in code.co_cellvars or any(name in np.atleast_1d(names) for names in used)


def is_known_subclass(wrapper: Estimator) -> bool:
    """imbalanced-learn's Pipeline differs from its parent only by the samplers that it holds."""
    return not overrides(wrapper, ("sklearn", "imblearn")) and is_a(wrapper, "imblearn.Pipeline")


def _search(submodel: Submodel) -> list[Submodel]:
    held = submodel.omitting("the hyperparameter search, whose choice is held fixed")
    return [replace(held, estimator=submodel.estimator.best_estimator_)]


def _frozen(submodel: Submodel) -> list[Submodel]:
    return [replace(submodel, estimator=submodel.estimator.estimator)]


def _elimination(submodel: Submodel) -> list[Submodel]:
    selector = submodel.estimator
    return [replace(_through(submodel, selector), estimator=selector.estimator_)]


def _threshold(submodel: Submodel) -> list[Submodel]:
    wrapper = submodel.estimator
    inner = getattr(wrapper, "estimator_", wrapper.estimator)
    cut: Any = getattr(wrapper, "best_threshold_", getattr(wrapper, "threshold", None))
    if cut == "auto":
        return [replace(submodel, estimator=inner)]
    if wrapper.response_method == "decision_function" or not hasattr(inner, "predict_proba"):
        ramp = getattr(inner, "loss", None) == "modified_huber"
        cut = (cut + 1) / 2 if ramp else expit(cut)
    if hasattr(wrapper, "best_threshold_"):
        submodel = submodel.omitting("the tuned threshold, which is held fixed")
        positive = wrapper._curve_scorer._get_pos_label()
        if not wrapper.refit and wrapper.cv != "prefit":
            submodel = replace(submodel.omitting("which rows were held out"), replayable=False)
    else:
        positive = wrapper.pos_label
    return [replace(submodel, estimator=inner, threshold=(float(np.asarray(cut)), positive))]


def _calibrated(submodel: Submodel) -> list[Submodel]:
    members, splitter = submodel.estimator.calibrated_classifiers_, submodel.estimator.cv
    held = submodel.omitting("the calibration, which is held fixed")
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


def _transformed_target(submodel: Submodel) -> list[Submodel]:
    wrapper = submodel.estimator
    if wrapper.transformer is not None:
        submodel = submodel.omitting("the fitted target transformer, which is held fixed")
    return [
        replace(submodel, estimator=wrapper.regressor_, target_transformer=wrapper.transformer_)
    ]


#: For each wrapper, what lies one level inside it.
WRAPPERS: dict[str, Callable[[Submodel], list[Submodel]]] = {
    "sklearn.Pipeline": _pipeline,
    "sklearn.BaseSearchCV": _search,
    "sklearn.FrozenEstimator": _frozen,
    "sklearn.RFE": _elimination,
    "sklearn.BaseThresholdClassifier": _threshold,
    "sklearn.CalibratedClassifierCV": _calibrated,
    "sklearn.TransformedTargetRegressor": _transformed_target,
}
