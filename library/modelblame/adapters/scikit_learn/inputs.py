"""What a fitted model records about its input columns: their names, and which hold categories."""

import re
from dataclasses import replace

import numpy as np

from modelblame.arrays import Estimator
from modelblame.data.files.readers.cells import Hint
from modelblame.data.tables.declared import Declared
from modelblame.model.lineage import is_a
from modelblame.model.submodel import Submodel


def declared_inputs(submodel: Submodel, final: dict[str, Hint]) -> Declared:
    """`final` is what the final estimator knows of the columns that reach it."""
    first = submodel.steps[0] if submodel.steps else submodel.estimator
    while is_a(first, "sklearn.Pipeline"):
        first = first.steps[0][1]
    names = _names(first)
    final = _histogram_hints(submodel.estimator) | final
    # A ColumnTransformer that passes a column through puts its own name in front.
    hints = {name.rpartition("__")[2]: hint for name, hint in final.items()}
    for step in reversed(submodel.steps):
        hints |= _encoder_hints(step, _names(step) or names or [])
    width = len(names) if names else getattr(first, "n_features_in_", None)
    dropped = _dropped(first, names or [])
    single, takes_images = _is_single(submodel.estimator), getattr(first, "takes_images", False)
    return Declared(names, width or None, hints, dropped, single, takes_images)


def _histogram_hints(estimator: Estimator) -> dict[str, Hint]:
    """HistGradientBoosting encodes its own categories, and by default finds them by their dtype."""
    if (encoder := getattr(estimator, "_preprocessor", None)) is None:
        return {}
    by_dtype = isinstance(getattr(estimator, "categorical_features", None), str)
    hints = _encoder_hints(encoder, _names(estimator) or [])
    return {name: replace(hint, categorical=by_dtype) for name, hint in hints.items()}


def _is_single(estimator: Estimator) -> bool:
    """scikit-learn fits these in the precision of its inputs."""
    state = getattr(estimator, "__dict__", {})
    arrays = [*state.get("coefs_", ()), *map(state.get, ("coef_", "theta_", "_fit_X", "X_fit_"))]
    return any(getattr(array, "dtype", None) == np.float32 for array in arrays)


def _names(estimator: Estimator) -> list[str] | None:
    """None if it has none, or only those that a boosting library makes up for an array."""
    names = getattr(estimator, "feature_names_in_", getattr(estimator, "feature_names_", None))
    if names is None or is_a(estimator, "sklearn.DictVectorizer"):
        return None
    library = type(estimator).__module__.partition(".")[0]
    pattern = r"\d+" if library == "catboost" else r"Column_\d+"
    made_up = library != "sklearn" and all(re.fullmatch(pattern, str(name)) for name in names)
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
    members = [member for _, member in step.steps] if is_a(step, "sklearn.Pipeline") else [step]
    none_is_gap, hints = False, {}
    for inner in members:
        if not is_a(inner, "sklearn.SimpleImputer"):  # Any other step may change the values.
            hints = _encoder_hints(inner, names) if inner is not step else _known_to(inner, names)
            break
        none_is_gap |= inner.missing_values is None
    if none_is_gap:
        return {name: replace(hints.get(name, Hint()), none_is_gap=True) for name in names}
    return hints


def _known_to(encoder: Estimator, names: list[str]) -> dict[str, Hint]:
    if is_a(encoder, "sklearn._VectorizerMixin"):
        return dict.fromkeys(names, Hint("text"))
    if is_a(encoder, "sklearn._BaseEncoder") and len(encoder.categories_) == len(names):
        known = zip(names, encoder.categories_, strict=True)
        return {name: Hint.of_categories(values.tolist()) for name, values in known}
    if is_a(encoder, "sklearn.FeatureUnion"):
        return _encoder_hints(encoder.transformer_list[0][1], names)
    # Most of category_encoders' encoders number the categories first, with its OrdinalEncoder.
    ordinal: Estimator = getattr(encoder, "ordinal_encoder", encoder)
    if is_a(ordinal, "category_encoders.OrdinalEncoder"):
        return {
            str(column["col"]): Hint.of_categories(list(column["mapping"].keys()))
            for column in ordinal.mapping or ()
        }
    return {}
