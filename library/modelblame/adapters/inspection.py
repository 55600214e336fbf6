"""Ask a fitted model's adapters what it is made of, what it takes, and which family it is of."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from modelblame.adapters import ADAPTERS, adapter_of, library_of
from modelblame.adapters.protocols import (
    NO_DERIVATIVE,
    Combines,
    DeclaresColumns,
    Differentiates,
    Embeds,
    GivesTrees,
    Unwraps,
    WrapsNative,
)
from modelblame.adapters.scikit_learn.inputs import declared_inputs
from modelblame.adapters.scikit_learn.wrappers import is_known_subclass
from modelblame.adapters.transformers.feeding import reads_text
from modelblame.arrays import Estimator
from modelblame.data.tables.declared import Declared
from modelblame.errors import ModelblameError, ModelError, Unsupported, cause
from modelblame.influence.ensemble import Trees, ensemble_of
from modelblame.influence.family import Family
from modelblame.influence.whole_model import Influence, Member
from modelblame.model.fit_data import FitData
from modelblame.model.function import Function
from modelblame.model.lineage import PREDICTING, is_a, name_of, overrides, reading
from modelblame.model.submodel import Chain, Submodel


def as_estimator(model: Any) -> Estimator:
    """The model with scikit-learn's interface. Raises `ModelError` if it cannot predict."""
    adapter = adapter_of(model)
    fitted = adapter.as_estimator(model) if isinstance(adapter, WrapsNative) else model
    if is_function(fitted):
        raise ModelError(
            f"The model is a {name_of(fitted)}, which has no predict method. Send the fitted "
            "model itself. Only a Debugger takes a plain function, as its first argument."
        )
    if isinstance(fitted, type) or not hasattr(fitted, "predict"):
        raise ModelError(
            f"The model is a {name_of(fitted)}, which has no predict method. Send the fitted "
            "classifier, regressor or pipeline itself (and fit a search with refit=True)."
        )
    try:  # A user's own class need not mark itself as fitted.
        if isinstance(fitted, BaseEstimator) and fitted.__module__.partition(".")[0] in ADAPTERS:
            check_is_fitted(fitted)
    except NotFittedError:
        raise ModelError(f"The {name_of(fitted)} has not been fitted. Fit it first.") from None
    return fitted


def is_function(model: Any) -> bool:
    """True for anything that can only be called, such as a lambda or a model's `predict` method."""
    is_model = isinstance(model, type) or hasattr(model, "predict") or is_network(model)
    return callable(model) and not is_model


def is_network(model: Any) -> bool:
    """True for one that is no estimator until `networks.as_network` has run it."""
    return isinstance(adapter_of(model), Embeds) and not hasattr(model, "get_params")


def submodels_of(fitted: Estimator) -> list[Submodel]:
    """The final estimators, each with whatever wraps it."""
    return _unwrapped(fitted.submodel if isinstance(fitted, Chain) else Submodel(fitted))


def _unwrapped(submodel: Submodel) -> list[Submodel]:
    wrapper, adapter = submodel.estimator, adapter_of(submodel.estimator)
    if not isinstance(adapter, Unwraps):
        return [submodel]
    opened = submodel
    if overrides(wrapper, ADAPTERS) and not is_known_subclass(wrapper):
        opened = replace(_omitting_overrides(submodel), replayable=False)
    with reading(wrapper):
        inside = adapter.unwrap(opened)
    if inside is not None:
        return [s for inner in inside for s in _unwrapped(inner)]
    if overrides(wrapper, ADAPTERS) & PREDICTING:
        return [replace(_omitting_overrides(submodel), altered=True)]
    return [submodel]


def _omitting_overrides(submodel: Submodel) -> Submodel:
    estimator = submodel.estimator
    return submodel.omitting(f"what {name_of(estimator)} does in its own {_overridden(estimator)}")


def _overridden(estimator: Estimator) -> str:
    """The replaced methods in words. Private ones are named only if there are no others."""
    names = sorted(overrides(estimator, ADAPTERS))
    return " and ".join([name for name in names if not name.startswith("_")] or names)


def declared_by(model: Any) -> Declared:
    """What a model records about its input columns."""
    if isinstance(model, Function):
        return Declared(None, None, {}, [], layouts=model.form.layouts)
    if is_network(model):
        if library_of(model) != "transformers":
            return Declared(None, None, {}, [])
        pairs = reads_text(model.model if is_a(model, "transformers.Pipeline") else model)
        return Declared(None, 1, {}, [], takes_images=True, takes_pairs=pairs)
    first = submodels_of(as_estimator(model))[0]
    adapter = adapter_of(first.estimator)
    with reading(model):
        if isinstance(adapter, DeclaresColumns):
            return declared_inputs(first, adapter.column_hints(first.estimator))
        return declared_inputs(first, {})


def influence_of(fitted: Estimator, seen_by: Callable[[Submodel], FitData]) -> Influence:
    """Every submodel with its family. `seen_by` gives all the rows as a submodel sees them."""
    members: list[Member] = []
    with reading(fitted):
        for submodel in submodels_of(fitted):
            data = seen_by(submodel)
            if submodel.calibration and len(submodel.estimator.classes_) != data.task.n_classes:
                raise ModelError("A calibration fold lacks one of the classes. Use fewer folds.")
            rows = submodel.trained_rows(data.targets)
            family, shortfall = family_of(submodel.estimator, data.subset(rows))
            members.append(Member(submodel, family, rows, shortfall))
    return Influence(members, data.task)


def family_of(estimator: Estimator, data: FitData) -> tuple[Family, str | None]:
    """The best family for a final estimator and, if that has no derivative, the reason."""
    try:
        return _derivative(estimator, data), None
    except Unsupported as reason:
        why = str(reason)
    except (MemoryError, ModelblameError):
        raise
    except Exception as error:  # noqa: BLE001
        why = f"its parameters cannot be read ({cause(error)})"
    return _trees(estimator, data), f"{name_of(estimator)} has no analytic method: {why}."


def _derivative(estimator: Estimator, data: FitData) -> Family:
    """A subclass that trains in its own way must prove that it ends where its parent would."""
    adapter, family = adapter_of(estimator), None
    if isinstance(adapter, Combines):
        family = adapter.combine(estimator, data, _inner_influence)
    if family is None:
        if not isinstance(adapter, Differentiates):
            raise Unsupported(NO_DERIVATIVE)
        family = adapter.differentiate(estimator, data)
    if overrides(estimator, ADAPTERS) - PREDICTING and family.table_check != "verified":
        raise Unsupported(
            f"it has its own {_overridden(estimator)}, and its parameters cannot be shown to "
            "follow from this table as its parent class's would"
        )
    return family


def _inner_influence(fitted: Estimator, data: FitData) -> Influence:
    if any(submodel.steps for submodel in submodels_of(fitted)):
        data.require_memory(1, "A pipeline inside a voting or one-vs-rest model")
    return influence_of(fitted, lambda submodel: submodel.sees(data))


def _trees(estimator: Estimator, data: FitData) -> Family:
    """Its trees if they can be read. Of a subclass with its own training, only their shapes."""
    adapter, replaced = adapter_of(estimator), overrides(estimator, ADAPTERS)
    # One that also predicts in its own way may send its trees other features than we would.
    if not isinstance(adapter, GivesTrees) or (replaced - PREDICTING and replaced & PREDICTING):
        return Family()
    try:
        source = adapter.trees(estimator)
        return Trees(source, data) if replaced - PREDICTING else ensemble_of(source, data)
    except (MemoryError, ModelblameError):
        raise
    except Exception:  # noqa: BLE001 - the user is already told why it has no derivative.
        return Family()
