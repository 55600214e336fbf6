"""What every reader of a column of text shares."""

import re
from collections.abc import Collection

import pandas as pd

from modelblame.errors import InputError, show

GAPS = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "NaT"}


def without(cells: pd.Series, spellings: Collection[str]) -> pd.Series:
    """The cells, with a gap for each of these spellings."""
    return cells.mask(cells.isin(spellings))


def all_match(cells: pd.Series, pattern: str) -> bool:
    return bool(cells.head(20).str.fullmatch(pattern).all() and cells.str.fullmatch(pattern).all())


def refusal(cells: pd.Series, place: str, wanted: str, field: str) -> InputError:
    return InputError(
        f"Row {cells.index[0]} (counted from 0) of {place} holds {show(cells.iloc[0])}, "
        f"which is not {wanted}.",
        field,
        cells.iloc[0],
    )


def is_fence(line: str) -> bool:
    """Whether a line opens or closes a Markdown code block, as a file copied from a page has."""
    return bool(re.fullmatch(r"\s*(?:```|~~~)[`~]* ?\w*\s*", line))


def is_unnamed(name: str) -> bool:
    """Whether a column had no name in its file. pandas calls the first such one `Unnamed: 0`."""
    return name.startswith("Unnamed: ")
