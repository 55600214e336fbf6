"""Decide what a table's text means: numbers, truth values, dates, gaps, or just text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from modelblame.contract.signature import FeatureType, Signature
from modelblame.contract.spelling import match_columns
from modelblame.data.readers.formats import RawTable
from modelblame.data.values import plain
from modelblame.errors import InputError, show

_GAPS = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "NaT"}
_INTEGER = r"[+-]?\d{1,18}"
_DECIMAL = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|inf)"
_DECIMAL_COMMA = r"[+-]?(?:(?:\d{1,3}(?:\.\d{3})+|\d*),\d+(?:[eE][+-]?\d+)?|\d{1,3}(?:\.\d{3}){2,})"
_GROUPED_BY_COMMAS = r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"
_AMBIGUOUS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_ISO_TIME = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d.*)?"
_ANY_TIME = (
    r"(?:\d{1,4}[-/. ]+(?:\d\d?|[A-Za-z]{3,9})|[A-Za-z]{3,9}\.? \d\d?)[-/., ]+\d{1,4}(?:[ T].*)?"
)


@dataclass(frozen=True)
class Hint:
    """What is known of a column from outside the file. `words` are categories known to be real."""

    type: FeatureType | None = None
    words: frozenset[str] = frozenset()
    none_is_gap: bool = False
    #: True when the estimator takes the column only as a pandas category.
    categorical: bool = False

    @classmethod
    def of_categories(cls, values: Sequence[Any], categorical: bool = False) -> "Hint":
        words = frozenset(value for value in values if isinstance(value, str))
        return cls("text" if words else None, words, any(v is None for v in values), categorical)


def hints_from(signature: Signature, label_column: str, id_column: str | None) -> dict[str, Hint]:
    """How to read more rows for a registered model."""
    hints = {f.name: Hint(f.type, frozenset(f.categories or ())) for f in signature.features}
    return label_hints(signature.classes, label_column, id_column, hints)


def label_hints(
    classes: Sequence[object] | None,
    label_column: str,
    id_column: str | None,
    features: dict[str, Hint],
) -> dict[str, Hint]:
    """Add the label and the id to the features' hints. An id stays as typed, unless it is one."""
    label = Hint() if classes is None else Hint("text", frozenset(map(str, classes)))
    return {**({id_column: Hint("text")} if id_column else {}), **features, label_column: label}


def typed(table: RawTable, hints: Mapping[str, Hint], field: str) -> pd.DataFrame:
    """Type a raw table's columns. Those without a hint are only shown, so they stay as typed."""
    frame = table.frame
    known = {given: hints[name] for name, given in match_columns(hints, frame.columns).items()}
    if table.separator is None:
        return frame
    text = [name for name, hint in known.items() if hint.type == "text"]
    cells = {
        name: _gaps(frame[name].str.strip(), _GAPS) for name in frame.columns if name not in text
    }
    mark = _decimal_mark([c.dropna().head(10_000) for c in cells.values()], table.separator)
    columns = {}
    for name in frame.columns:
        hint = known.get(name)
        place = f"the column {show(name)} of {field}"
        parsed = _parse(cells[name], hint, mark, place, field) if name in cells else None
        columns[name] = _text(frame[name], hint or Hint()) if parsed is None else parsed
    return pd.DataFrame(columns)


def _gaps(cells: pd.Series, spellings: set[str]) -> pd.Series:
    return cells.mask(cells.isin(spellings))


def _text(cells: pd.Series, hint: Hint) -> pd.Series:
    """`NA` is a gap only where the model lists its categories and `NA` is not among them."""
    if not hint.words:
        return _gaps(cells, {""})
    loose: dict[str, list[str]] = {}
    for word in hint.words:
        loose.setdefault(word.strip().casefold(), []).append(word)
    respelt: dict[str, Any] = {}
    for cell in set(cells.unique()) - hint.words:
        matches = loose.get(cell.strip().casefold(), [])
        if cell.strip() in _GAPS - hint.words:
            respelt[cell] = np.nan
        elif len(matches) == 1:
            respelt[cell] = matches[0]
    return cells.replace(respelt) if respelt else cells


def _decimal_mark(columns: list[pd.Series], separator: str) -> str | None:
    """The mark that the file's unambiguous numbers use, else the one that its separator implies."""
    marks = set()
    for cells in columns:
        clear = cells[~cells.str.fullmatch(_AMBIGUOUS) & ~cells.str.fullmatch(_INTEGER)]
        if len(clear) and clear.str.fullmatch(f"{_DECIMAL}|{_GROUPED_BY_COMMAS}").all():
            marks.add(".")
        elif len(clear) and clear.str.fullmatch(_DECIMAL_COMMA).all():
            marks.add(",")
    if len(marks) == 1:
        return marks.pop()
    return "." if separator == "," and not marks else None


def _parse(
    cells: pd.Series, hint: Hint | None, mark: str | None, place: str, field: str
) -> pd.Series | None:
    """The column as truth values, times or numbers. None if it is text."""
    filled, kind = cells.dropna(), hint and hint.type
    if len(filled) and _all(filled, "(?i:true|false)"):
        truth = (filled.str.lower() == "true").astype(bool)
        return truth if len(filled) == len(cells) else truth.astype(object).reindex(cells.index)
    if kind == "datetime":
        return _times(cells, place, field)
    if hint is None and filled.str.match(r"0\d").any():
        return None
    if not _all(filled, _INTEGER):
        filled = _with_points(filled, mark, place, field)
        if not _all(filled, _DECIMAL):
            if kind in ("number", "boolean"):
                raise _refusal(filled[~filled.str.fullmatch(_DECIMAL)], place, f"a {kind}", field)
            return None
    whole = len(filled) == len(cells) and _all(filled, _INTEGER)
    digits = pa.array(filled.str.removeprefix("+"), pa.large_string())
    numbers = digits.cast(pa.int64() if whole else pa.float64())  # Arrow rounds correctly.
    return pd.Series(np.array(numbers), filled.index).reindex(cells.index)


def _all(cells: pd.Series, pattern: str) -> bool:
    return bool(cells.head(20).str.fullmatch(pattern).all() and cells.str.fullmatch(pattern).all())


def _with_points(cells: pd.Series, mark: str | None, place: str, field: str) -> pd.Series:
    """Respell a column of numbers with a decimal point and no grouping."""
    if not _all(cells, f"{_DECIMAL}|{_DECIMAL_COMMA}|{_GROUPED_BY_COMMAS}"):
        return cells
    mark = _decimal_mark([cells], "") or mark
    if mark is None and cells.str.contains(",").any():
        unclear = cells[cells.str.contains(",")]
        raise _refusal(unclear, place, "clear: its comma may be a decimal or group mark", field)
    if mark == ",":
        return cells.str.replace(".", "").str.replace(",", ".")
    return cells.str.replace(",", "")


def as_times(column: pd.Series, name: str, field: str) -> pd.Series | None:
    """A text column as times, or None if it does not look like them."""
    cells = _gaps(column.astype("string").str.strip(), _GAPS)
    if not cells.count() or not _all(cells.dropna(), _ANY_TIME):
        return None
    return _times(cells, f"the column {show(name)} of {field}", field)


def _times(cells: pd.Series, place: str, field: str) -> pd.Series:
    """Read ISO 8601, or another spelling where the whole column allows only one reading."""
    filled = cells.dropna()
    if _all(filled, _ISO_TIME):
        zoned = filled.str.contains(r"(?:Z|:\d\d(?:\.\d+)?[+-]\d\d:?\d\d)$").any()
        times = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=bool(zoned))
        readings = [times]
    else:
        readings = [_reading(cells, day_first) for day_first in (False, True)]
    whole = [times for times in readings if times.count() == len(filled)]
    if not whole:
        unread = max(readings, key=lambda times: times.count()).isna()
        raise _refusal(filled[unread[filled.index]], place, "a date", field)
    if not whole[0].equals(whole[-1]):
        unclear = filled[(whole[0] != whole[-1])[filled.index]]
        raise _refusal(unclear, place, "clear about day and month: write it as 2024-01-31", field)
    return whole[0]


def _reading(cells: pd.Series, day_first: bool) -> pd.Series:
    def read(cell: str) -> Any:
        if parts := re.match(r"(\d\d?)\D(\d\d?)\D\d", cell):
            if int(parts[2 if day_first else 1]) > 12:  # The parser would swap them silently.
                return pd.NaT
            return pd.to_datetime(cell, dayfirst=day_first, format="mixed", errors="coerce")
        return pd.to_datetime(cell, format="mixed", errors="coerce")

    return pd.to_datetime(cells.map({cell: read(cell) for cell in cells.dropna().unique()}))


def _refusal(cells: pd.Series, place: str, wanted: str, field: str) -> InputError:
    return InputError(
        f"Row {cells.index[0]} (counted from 0) of {place} holds {show(cells.iloc[0])}, "
        f"which is not {wanted}.",
        field,
        cells.iloc[0],
    )


def as_number(cell: Any) -> Any:
    """Text that plainly spells a number or a gap, as that. Anything else stays as it is."""
    if not isinstance(cell, str):
        return cell
    if cell.strip() in _GAPS:
        return None
    return plain(float(cell)) if re.fullmatch(_DECIMAL, cell.strip()) else cell
