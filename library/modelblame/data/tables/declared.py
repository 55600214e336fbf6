"""What a fitted model records about its input columns, and where a table has them."""

from dataclasses import dataclass

import pandas as pd

from modelblame.contract.spelling import match_columns
from modelblame.data.cells.vectors import shape_of, width_of
from modelblame.data.files.readers.cells import Hint
from modelblame.data.files.readers.text import is_unnamed
from modelblame.errors import InputError, listing


@dataclass(frozen=True)
class Declared:
    """What a fitted model records about its input columns."""

    #: None when the model was fitted without names.
    names: list[str] | None
    width: int | None
    hints: dict[str, Hint]
    dropped: list[str]
    #: True when the final estimator's parameters are float32, as its inputs then were.
    single_precision: bool = False
    #: True when its first step takes `Image`s, and not cells as a table gave them.
    takes_images: bool = False
    #: True when it takes one text, or two if `feature_columns` names two.
    takes_pairs: bool = False
    #: The only layouts to try, for a model whose user has shown what it takes.
    layouts: tuple[str, ...] = ()


def feature_columns_of(
    declared: Declared, table: pd.DataFrame, chosen: list[str] | None
) -> tuple[list[str], list[str]]:
    """The table's columns in the model's order, and the model's own names for them.

    A model that was fitted on a vector's numbers in named columns has a name for each number.
    """
    columns = list(table.columns)
    if chosen:
        columns = _require(chosen, columns, "feature_columns names")
    elif not declared.names and declared.width != len(columns):
        columns = [name for name in columns if not is_unnamed(name)]  # Such as a saved index.
    width = width_of(table[columns])
    if declared.names:
        lacking = len(match_columns(declared.names, columns)) < len(declared.names)
        if chosen and lacking and len(columns) < width == len(declared.names):
            return columns, declared.names
        return _require(declared.names, columns, "The model was fitted with"), declared.names
    if declared.takes_pairs and len(columns) > 1:
        if chosen and len(columns) == 2:
            return columns, columns
        raise InputError(
            f"The model takes one text or a pair of texts, but is offered {listing(columns)}. "
            "Name the text in feature_columns, or the first and the second of a pair.",
            "feature_columns",
        )
    if not columns or declared.width not in (None, len(columns), width, *_lengths(table[columns])):
        raise InputError(
            f"The model takes {declared.width or 'some'} features and records no names, but the "
            f"table offers {width}: {listing(columns)}. List the features, in the "
            "model's order, in feature_columns.",
            "feature_columns",
        )
    return columns, columns


def _lengths(table: pd.DataFrame) -> tuple[int, ...]:
    """Of an array with several dimensions, scikit-learn records only the length of the second."""
    return shape_of(table.dtypes.iloc[0])[:1] if table.shape[1] == 1 else ()


def _require(names: list[str], columns: list[str], who: str) -> list[str]:
    found = match_columns(names, columns)
    if missing := [name for name in names if name not in found]:
        raise InputError(
            f"{who} {listing(missing)}, which the table lacks. It offers {listing(columns, 30)}. "
            "Send the table that the model was trained on.",
            "training_data",
            missing[0],
        )
    return [found[name] for name in names]
