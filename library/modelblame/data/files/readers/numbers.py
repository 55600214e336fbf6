"""Read a column of text as numbers.

There are two ways. A column that a model takes is read for its values, however they are spelt:
`1.10` is 1.1, and `1 575,44` is 1575.44. Any other column may hold codes, so it becomes numbers
only if each would be written back as it was typed.
"""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from modelblame.data.files.readers.text import all_match, refusal
from modelblame.pieces import batches

#: A float64 holds every whole number up to this one, and only some of the larger ones.
LARGEST_EXACT_FLOAT = 2**53
INTEGER = "[+-]?[0-9]+"
DECIMAL = r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|[Ii]nf(?:inity)?)"
PLAIN_INTEGER = "(?:0|-?[1-9][0-9]*)"

_PLAIN_DECIMAL = r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?"
_THOUSANDS = "[1-9][0-9]{0,2}"
#: The numbers that each decimal mark allows. The other mark then groups thousands.
_SPELLINGS = {
    ".": rf"(?:{DECIMAL}|[+-]?{_THOUSANDS}(?:,[0-9]{{3}})+(?:\.[0-9]+)?)",
    ",": (
        rf"[+-]?(?:(?:{_THOUSANDS}(?:\.[0-9]{{3}})+|[0-9]+)(?:,[0-9]+)?|,[0-9]+"
        "|[Ii]nf(?:inity)?)(?:[eE][+-]?[0-9]+)?"
    ),
}
_GROUP_MARK = "[ \u00a0\u202f\u2009'\u2019]"
_GROUPED_BY_SPACES = rf"[+-]?{_THOUSANDS}(?:{_GROUP_MARK}[0-9]{{3}})+(?:[.,][0-9]+)?"


def ungrouped(cells: pd.Series) -> pd.Series:
    """With a plain minus, and without the spaces or apostrophes in `1 575` and `1'575`."""
    cells = cells.str.replace("\N{MINUS SIGN}", "-")
    if (grouped := cells.str.fullmatch(_GROUPED_BY_SPACES, na=False)).any():
        return cells.mask(grouped, cells.str.replace(_GROUP_MARK, "", regex=True))
    return cells


def decimal_mark(columns: Iterable[pd.Series]) -> str | None:
    """The mark on which the columns' first numbers agree. `1,5` shows one, and `1,500` does not."""
    firsts = (cells.iloc[np.flatnonzero(cells.notna())[:10_000]] for cells in columns)
    marks = {possible[0] for cells in firsts if len(possible := _possible_marks(cells)) == 1}
    return marks.pop() if len(marks) == 1 else None


def _possible_marks(cells: pd.Series) -> list[str]:
    return [mark for mark, spelling in _SPELLINGS.items() if all_match(cells, spelling)]


def read_values(
    cells: pd.Series, mark: str | None, separator: str, place: str, field: str
) -> pd.Series | None:
    """The numbers that a column spells, or None if it holds other text.

    `mark` is the decimal mark of the file's other numbers, if they show one. Whole numbers stay
    exact, unless they are too large for 64 bits.
    """
    filled = cells.dropna()
    if not all_match(filled, INTEGER):
        if not (marks := _possible_marks(filled)):
            return None
        if len(marks) == 1:
            mark = marks[0]
        elif mark is None:
            _refuse_unclear(filled, separator, place, field)
        if mark == ",":
            filled = filled.str.replace(".", "").str.replace(",", ".")
        else:
            filled = filled.str.replace(",", "")
    filled = filled.str.removeprefix("+")
    if all_match(filled, INTEGER) and (whole := integers(filled, cells.index)) is not None:
        return as_models_take(whole)
    return _cast(filled, pa.float64()).reindex(cells.index)


def _refuse_unclear(filled: pd.Series, separator: str, place: str, field: str) -> None:
    """`1,234` may be either number. So may `1.234` where semicolons suggest decimal commas."""
    unclear = filled[filled.str.contains("[.,]" if separator == ";" else ",")]
    if len(unclear):
        wanted = "clear: it may have a decimal or group mark. Write 1234 or 1.2340, as you mean it"
        raise refusal(unclear, place, wanted, field)


def not_a_number(cells: pd.Series) -> pd.Series:
    """The cells that keep a column from being numbers, under the mark that fits most of it."""
    filled = cells.dropna()
    return min((filled[~filled.str.fullmatch(form)] for form in _SPELLINGS.values()), key=len)


def as_models_take(whole: pd.Series) -> pd.Series:
    """Whole numbers with gaps as floats, as pandas reads them, unless that would round one."""
    if whole.hasnans and whole.dropna().between(-LARGEST_EXACT_FLOAT, LARGEST_EXACT_FLOAT).all():
        return whole.astype(np.float64)
    return whole


def read_exactly(cells: pd.Series, mark: str | None) -> pd.Series | None:
    """The column as numbers, or None if that loses something, as for `007`, `1.10` or `+44`."""
    filled = cells.dropna()
    if all_match(filled, PLAIN_INTEGER):
        return integers(filled, cells.index) if len(filled) else None
    if mark == "," and not filled.str.contains(".", regex=False).any():
        filled = filled.str.replace(",", ".")
    elif mark == "," and len(_possible_marks(filled)) > 1:
        return None  # `1.500` is a thousand and a half here.
    if not all_match(filled, DECIMAL):
        return None
    if filled.str.endswith(".0").any() and filled.str.fullmatch(INTEGER).any():
        return None  # `2` and `2.0` would become one value.
    if not all(_written_back_alike(filled.iloc[rows]) for rows in batches(len(filled))):
        return None
    return _cast(filled, pa.float64()).reindex(cells.index)


def _written_back_alike(cells: pd.Series) -> bool:
    """Whether each is its float's shortest spelling. Arrow and Python differ only on exponents."""
    typed = pa.array(cells.str.removesuffix(".0"), pa.large_string())
    by_arrow = typed.cast(pa.float64()).cast(pa.large_string())
    others = typed.filter(pa.compute.not_equal(typed, by_arrow)).to_pylist()
    return all(repr(float(cell)).removesuffix(".0") == cell for cell in others)


def spelt_numbers(cells: pd.Series) -> pd.Series | None:
    """The values of text such as `12.50`, which was kept for its zeros. None for other columns."""
    filled = cells.dropna()
    if pd.api.types.infer_dtype(filled) != "string" or not all_match(filled, _PLAIN_DECIMAL):
        return None
    return _cast(filled, pa.float64()).reindex(cells.index)


def integers(filled: pd.Series, index: pd.Index) -> pd.Series | None:
    """Digits as 64-bit integers, which are nullable if `index` has more rows. None if too large."""
    for kind, nullable in ((pa.int64(), "Int64"), (pa.uint64(), "UInt64")):
        with suppress(pa.ArrowInvalid):
            whole = _cast(filled, kind)
            return whole if len(filled) == len(index) else whole.astype(nullable).reindex(index)
    return None


def _cast(cells: pd.Series, kind: pa.DataType) -> pd.Series:
    """Arrow rounds decimals correctly, which pandas' own parser does not always do."""
    return pd.Series(np.array(pa.array(cells, pa.large_string()).cast(kind)), cells.index)
