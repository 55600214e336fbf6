"""What a fitted model records about its input columns: their names, and which hold categories."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelblame.arrays import Estimator
from modelblame.model.lineage import is_a, lookup
from modelblame.model.native import categorical_columns
from modelblame.model.wrappers import Part, transformers_in
from modelblame.tables.cells import Hint

_TEXT = ("sklearn._VectorizerMixin",)
# Names that LightGBM and CatBoost make up when they are fitted on an array.
_MADE_UP = re.compile(r"(Column_)?\d+")


@dataclass(frozen=True)
class Declared:
    #: None when the model was fitted without names.
    names: list[str] | None
    width: int | None
    hints: dict[str, Hint]
    #: Columns that the estimator takes only as pandas categories.
    categorical: list[str]
    dropped: list[str]


def declared_by(part: Part) -> Declared:
    first = part.steps[0] if part.steps else part.estimator
    while is_a(first, "sklearn.Pipeline"):
        first = first.steps[0][1]
    names = _names(first)
    reader = lookup(_CATEGORY_READERS, part.estimator)
    categories = reader(part.estimator) if reader else {}
    # A ColumnTransformer that passes a column through puts its own name in front.
    categories = {name.rpartition("__")[2]: values for name, values in categories.items()}
    hints = {name: _hint(values) for name, values in categories.items()}
    for step in reversed(part.steps or [getattr(part.estimator, "_preprocessor", None)]):
        hints |= _encoder_hints(step, _names(step) or names or [])
    if is_a(part.estimator, "catboost.CatBoost") and (own := _names(part.estimator)):
        hints |= {own[place]: Hint("text") for place in part.estimator.get_text_feature_indices()}
    width = len(names) if names else getattr(first, "n_features_in_", None)
    return Declared(names, width or None, hints, list(categories), _dropped(first, names or []))


def _names(estimator: Estimator) -> list[str] | None:
    names = getattr(estimator, "feature_names_in_", getattr(estimator, "feature_names_", None))
    if names is None or is_a(estimator, "sklearn.DictVectorizer"):
        return None
    boosted = not type(estimator).__module__.startswith("sklearn")
    made_up = boosted and all(_MADE_UP.fullmatch(str(name)) for name in names)
    return None if made_up else [str(name) for name in names]


def _selected(step: Estimator, names: list[str]) -> list[tuple[Estimator, list[str]]]:
    """Each transformer of a ColumnTransformer, with the names of its columns."""
    places = step._transformer_to_input_indices
    return [
        (inner, [names[place] for place in places[key] if place < len(names)])
        for key, inner, _ in step.transformers_
    ]


def _dropped(first: Estimator, names: list[str]) -> list[str]:
    if not is_a(first, "sklearn.ColumnTransformer"):
        return []
    used = {name for inner, own in _selected(first, names) if inner != "drop" for name in own}
    return [name for name in names if name not in used]


def _encoder_hints(step: Estimator, names: list[str]) -> dict[str, Hint]:
    if is_a(step, "sklearn.ColumnTransformer"):
        return {
            name: hint
            for inner, own in _selected(step, names)
            for name, hint in _encoder_hints(inner, own).items()
        }
    for inner in transformers_in(step):
        if is_a(inner, *_TEXT):
            return dict.fromkeys(names, Hint("text"))
        if is_a(inner, "sklearn._BaseEncoder") and len(inner.categories_) == len(names):
            return {n: _hint(c.tolist()) for n, c in zip(names, inner.categories_, strict=True)}
        if not is_a(inner, "sklearn.SimpleImputer"):  # Any other step may change the values.
            break
    return {}


def _hint(values: list[Any]) -> Hint:
    words = frozenset(value for value in values if isinstance(value, str))
    return Hint("text" if words else None, words, none_is_gap=any(v is None for v in values))


def _lightgbm_categories(booster: Any) -> dict[str, list[Any]]:
    lists, names = booster.pandas_categorical or [], booster.feature_name()
    if not lists:
        return {}
    places = categorical_columns(booster)
    if len(places) != len(lists):
        return {}
    return {
        names[place]: np.asarray(values, dtype=object).tolist()
        for place, values in zip(places, lists, strict=True)
    }


def _xgboost_categories(booster: Any) -> dict[str, list[Any]]:
    if "c" not in (booster.feature_types or []) or not booster.feature_names:
        return {}
    stored = booster.get_categories(export_to_arrow=True).to_arrow() or []
    return {name: values.to_pylist() for name, values in stored if values is not None}


_CATEGORY_READERS: dict[str, Callable[[Estimator], dict[str, list[Any]]]] = {
    "lightgbm.LGBMModel": lambda model: _lightgbm_categories(model.booster_),
    "modelblame.NativeLightGBM": lambda model: _lightgbm_categories(model.booster),
    "xgboost.XGBModel": lambda model: _xgboost_categories(model.get_booster()),
    "modelblame.NativeXGBoost": lambda model: _xgboost_categories(model.booster),
}
