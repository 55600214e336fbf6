"""What a fitted model records about its input columns: their names, and which hold categories."""

import re

from modelblame.adapters.scikit_learn.wrappers import transformers_in
from modelblame.arrays import Estimator
from modelblame.data.readers.cells import Hint
from modelblame.data.schema import Declared
from modelblame.model.lineage import is_a
from modelblame.model.submodel import Submodel

_TEXT = ("sklearn._VectorizerMixin",)
# Names that boosting libraries make up when they are fitted on an array.
_MADE_UP = re.compile(r"(Column_)?\d+")


def declared_inputs(submodel: Submodel, final: dict[str, Hint]) -> Declared:
    """`final` is what the final estimator knows of the columns that reach it."""
    first = submodel.steps[0] if submodel.steps else submodel.estimator
    while is_a(first, "sklearn.Pipeline"):
        first = first.steps[0][1]
    names = _names(first)
    # A ColumnTransformer that passes a column through puts its own name in front.
    hints = {name.rpartition("__")[2]: hint for name, hint in final.items()}
    categorical = [name for name, hint in hints.items() if hint.categorical]
    for step in reversed(submodel.steps or [getattr(submodel.estimator, "_preprocessor", None)]):
        hints |= _encoder_hints(step, _names(step) or names or [])
    width = len(names) if names else getattr(first, "n_features_in_", None)
    return Declared(names, width or None, hints, categorical, _dropped(first, names or []))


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
            return {
                n: Hint.of_categories(c.tolist())
                for n, c in zip(names, inner.categories_, strict=True)
            }
        if not is_a(inner, "sklearn.SimpleImputer"):  # Any other step may change the values.
            break
    return {}
