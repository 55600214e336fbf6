"""What a fitted model records about its input columns, and where a table has them."""

from dataclasses import dataclass

from modelblame.contract.spelling import match_columns
from modelblame.data.readers.cells import Hint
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


def feature_columns_of(
    declared: Declared, columns: list[str], chosen: list[str] | None
) -> tuple[list[str], list[str]]:
    """The table's columns in the model's order, and the model's own names for them."""
    if chosen:
        columns = _require(chosen, columns, "feature_columns names")
    if declared.names:
        return _require(declared.names, columns, "The model was fitted with"), declared.names
    if not columns or declared.width not in (None, len(columns)):
        raise InputError(
            f"The model takes {declared.width or 'some'} features and records no names, but the "
            f"table offers {len(columns)}: {listing(columns)}. List the features, in the "
            "model's order, in feature_columns.",
            "feature_columns",
        )
    return columns, columns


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
