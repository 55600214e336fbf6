"""A model with several outputs is handled as one *view* for each: a model of that output alone."""

from collections.abc import Sequence
from typing import Any

from modelblame.adapters import ADAPTERS, adapter_of
from modelblame.adapters.inspection import as_estimator, is_network
from modelblame.adapters.protocols import NO_VIEWS, SplitsOutputs
from modelblame.arrays import Estimator
from modelblame.errors import InputError, ModelError, Unsupported, listing
from modelblame.model.lineage import PREDICTING, name_of, overrides, reading


def views_of(model: Any, names: Sequence[str]) -> dict[str, Estimator]:
    """By the outputs' names, which are in the order that the model predicts them."""
    if len(set(names)) != len(names):
        raise InputError(f"The labels {listing(names)} must each be named once.", "label_columns")
    with reading(model):
        views = _split(model if is_network(model) else as_estimator(model))
    if len(views) != len(names):
        raise InputError(
            f"The model has {len(views)} outputs, but the labels are {listing(names)}. Give one "
            "column for each output, in the order that it was trained with.",
            "label_columns",
        )
    return dict(zip(names, views, strict=True))


def _split(estimator: Estimator) -> list[Estimator]:
    adapter = adapter_of(estimator)
    try:
        if not isinstance(adapter, SplitsOutputs):
            raise Unsupported(NO_VIEWS)
        if overrides(estimator, ADAPTERS) & PREDICTING and not hasattr(estimator, "steps"):
            raise Unsupported("it is a subclass that predicts in its own way")
        return adapter.split(estimator, _split)
    except Unsupported as reason:
        raise ModelError(
            f"The labels have several columns, but this {name_of(estimator)} cannot be taken as a "
            f"model with several outputs: {reason}. Give one column of labels, or train it inside "
            "scikit-learn's MultiOutputRegressor or MultiOutputClassifier."
        ) from None
