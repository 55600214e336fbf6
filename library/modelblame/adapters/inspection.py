"""Ask a fitted model's adapters what it is made of, what it takes, and which family it is of."""

from contextlib import suppress
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from modelblame.adapters import ADAPTERS, adapter_of
from modelblame.adapters.protocols import (
    NO_DERIVATIVE,
    DeclaresColumns,
    Differentiates,
    GivesTrees,
    Unwraps,
    WrapsNative,
)
from modelblame.adapters.scikit_learn.inputs import declared_inputs
from modelblame.arrays import Estimator
from modelblame.data.declared import Declared
from modelblame.errors import ModelError, Unsupported
from modelblame.influence.ensemble import ensemble_of
from modelblame.influence.family import Family
from modelblame.model.fit_data import FitData
from modelblame.model.lineage import name_of
from modelblame.model.submodel import Chain, Submodel


def as_estimator(model: Any) -> Estimator:
    """The model with scikit-learn's interface. Raises `ModelError` if it cannot predict."""
    adapter = adapter_of(model)
    fitted = adapter.as_estimator(model) if isinstance(adapter, WrapsNative) else model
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


def submodels_of(fitted: Estimator) -> list[Submodel]:
    """The final estimators, each with whatever wraps it."""
    return _unwrapped(fitted.submodel if isinstance(fitted, Chain) else Submodel(fitted))


def _unwrapped(submodel: Submodel) -> list[Submodel]:
    adapter = adapter_of(submodel.estimator)
    inside = adapter.unwrap(submodel) if isinstance(adapter, Unwraps) else None
    return [submodel] if inside is None else [s for inner in inside for s in _unwrapped(inner)]


def declared_by(model: Any) -> Declared:
    """What a model records about its input columns."""
    first = submodels_of(as_estimator(model))[0]
    adapter = adapter_of(first.estimator)
    hints = adapter.column_hints(first.estimator) if isinstance(adapter, DeclaresColumns) else {}
    return declared_inputs(first, hints)


def family_of(estimator: Estimator, data: FitData) -> tuple[Family, str | None]:
    """The best family for a final estimator and, if that has no derivative, the reason."""
    adapter, why = adapter_of(estimator), NO_DERIVATIVE
    if isinstance(adapter, Differentiates):
        try:
            return adapter.differentiate(estimator, data), None
        except Unsupported as reason:
            why = str(reason)
    family = Family()
    if isinstance(adapter, GivesTrees):
        with suppress(Unsupported):
            family = ensemble_of(adapter.trees(estimator), data)
    return family, f"{name_of(estimator)} has no analytic method: {why}."
