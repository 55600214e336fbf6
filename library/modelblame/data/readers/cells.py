"""Decide what a table's text means: numbers, truth values, dates, gaps, or just text."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from modelblame.contract.signature import Feature, FeatureType, Signature
from modelblame.contract.spelling import match_columns
from modelblame.data import vectors
from modelblame.data.large import frame_of, map_cells, with_columns
from modelblame.data.readers.formats import RawTable
from modelblame.data.readers.text import GAPS, all_match, refusal, without
from modelblame.data.readers.times import read_times, with_own_offsets
from modelblame.data.table import Table
from modelblame.data.values import is_compound, plain
from modelblame.errors import InputError, show

_INTEGER = r"[+-]?\d{1,18}"
_DECIMAL = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[Ii]nf(?:inity)?)"
_DECIMAL_COMMA = r"[+-]?(?:(?:\d{1,3}(?:\.\d{3})+|\d*),\d+(?:[eE][+-]?\d+)?|\d{1,3}(?:\.\d{3}){2,})"
_GROUPED_BY_COMMAS = r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"
_GROUP_MARK = "[ \u00a0\u202f\u2009'\u2019]"
_GROUPED_BY_SPACES = rf"[+-]?[1-9]\d{{0,2}}(?:{_GROUP_MARK}\d{{3}})+(?:[.,]\d+)?"
_AMBIGUOUS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"


@dataclass(frozen=True)
class Hint:
    """What is known of a column from outside the file. `words` are categories known to be real."""

    #: `any` is for codes that the model takes as numbers or as text.
    type: FeatureType | None = None
    words: frozenset[str] = frozenset()
    none_is_gap: bool = False
    #: True when the estimator takes the column only as a pandas category.
    categorical: bool = False
    #: Every value that the model knows, of whatever type, in its own order.
    categories: tuple[Any, ...] = ()
    #: The cells that stand for a gap in text, where `words` cannot tell.
    gaps: frozenset[str] = frozenset([""])

    @classmethod
    def of_categories(cls, values: Sequence[Any], categorical: bool = False) -> "Hint":
        words = frozenset(value for value in values if isinstance(value, str))
        none_is_gap = any(value is None for value in values)
        return cls("text" if words else None, words, none_is_gap, categorical, tuple(values))

    @classmethod
    def of_feature(cls, feature: Feature) -> "Hint":
        gaps = frozenset([""] if feature.gaps is None else feature.gaps)
        return cls(feature.type, frozenset(feature.categories or ()), gaps=gaps)


def hints_from(signature: Signature, label_column: str, id_column: str | None) -> dict[str, Hint]:
    """How to read more rows for a registered model."""
    hints = {f.name: Hint.of_feature(f) for f in signature.features}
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


def typed(table: RawTable, hints: Mapping[str, Hint], field: str) -> Table:
    """Type a raw table's text. Columns without a hint are only shown, so they stay as typed."""
    frame = table.frame
    if table.separator is None and not table.is_json:
        return Table(frame, table.exact)
    known = {given: hints[name] for name, given in match_columns(hints, frame.columns).items()}
    spelt = [name for name, hint in known.items() if hint.type == "vector"]
    lists = {name: np.fromiter(map(vectors.parsed, frame[name]), object) for name in spelt}
    done = [*lists, *(name for name, dtype in frame.dtypes.items() if is_compound(dtype))]
    known = {name: hint for name, hint in known.items() if name not in done}
    text = _text_in_json(frame, known) if table.is_json else frame.drop(columns=done)
    unsure = [name for name in text if name not in known or known[name].type != "text"]
    cells = frame_of((map_cells(_tidied, text[name]) for name in unsure), frame.index)
    mark = _decimal_mark([_first_filled(c) for _, c in cells.items()], table.separator or ",")

    def columns() -> Iterator[tuple[str, pd.Series]]:
        yield from ((name, pd.Series(own, frame.index)) for name, own in lists.items())
        for name in text.columns:
            hint, place = known.get(name), f"the column {show(name)} of {field}"
            parsed = _parse(cells[name], hint, mark, place, field) if name in cells else None
            if parsed is None:
                parsed = text[name] if table.is_json else _text(text[name], hint or Hint())
            yield name, parsed

    return Table(with_columns(frame, columns()), text=text)


def _first_filled(cells: pd.Series) -> pd.Series:
    return cells.iloc[np.flatnonzero(cells.notna())[:10_000]]


def as_parsed(column: pd.Series) -> pd.Series | None:
    """A column of text as the numbers or truth values that it spells. None if it is just text."""
    try:
        return _parse(_tidied(column.astype("string")), Hint(), ".", "a column", "training_data")
    except InputError:
        return None


def _text_in_json(frame: pd.DataFrame, known: Mapping[str, Hint]) -> pd.DataFrame:
    """The columns that matter and hold strings, with any numbers among them spelt out too."""
    columns = {}
    for name, hint in known.items():
        values = frame[name].dropna()
        kinds = set(map(type, values))
        if kinds <= {str, int, float, bool} and (str in kinds or hint.words):
            spelt = [v if isinstance(v, str) else str(v).removesuffix(".0") for v in values]
            columns[name] = pd.Series(spelt, values.index, dtype=str).reindex(frame.index)
    return pd.DataFrame(columns, frame.index)


def _tidied(cells: pd.Series) -> pd.Series:
    """Without gaps' spellings, or the spaces and apostrophes that group a number's digits."""
    cells = without(cells.str.strip().str.replace("\N{MINUS SIGN}", "-"), GAPS)
    if (grouped := cells.str.fullmatch(_GROUPED_BY_SPACES, na=False)).any():
        return cells.mask(grouped, cells.str.replace(_GROUP_MARK, "", regex=True))
    return cells


def _text(cells: pd.Series, hint: Hint) -> pd.Series:
    """`NA` is a gap only where the model lists its categories and `NA` is not among them."""
    if not hint.words:
        return without(cells, hint.gaps)
    loose: dict[str, list[str]] = {}
    for word in hint.words:
        loose.setdefault(_loosely(word), []).append(word)
    respelt: dict[str, Any] = {}
    for cell in set(cells.unique()) - hint.words:
        matches = loose.get(_loosely(cell), [])
        if cell.strip() in GAPS - hint.words:
            respelt[cell] = np.nan
        elif len(matches) == 1:
            respelt[cell] = matches[0]
    return cells.replace(respelt) if respelt else cells


def _loosely(word: str) -> str:
    """Equal for words that differ only in case, outer spaces or how their accents are composed."""
    return unicodedata.normalize("NFC", word.strip().casefold())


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
    if len(filled) and all_match(filled, "(?i:true|false)"):
        truth = (filled.str.lower() == "true").astype(bool)
        return truth if len(filled) == len(cells) else truth.astype(object).reindex(cells.index)
    if kind == "datetime":
        times = read_times(cells, place, field)
        return times if times.dt.tz is None else with_own_offsets(cells)
    if hint is None and filled.str.match(r"0\d").any():
        return None
    if not all_match(filled, _INTEGER):
        filled = _with_points(filled, mark, place, field)
        if not all_match(filled, _DECIMAL):
            if kind in ("number", "boolean"):
                raise refusal(filled[~filled.str.fullmatch(_DECIMAL)], place, f"a {kind}", field)
            return None
    whole = len(filled) == len(cells) and all_match(filled, _INTEGER)
    digits = pa.array(filled.str.removeprefix("+"), pa.large_string())
    numbers = digits.cast(pa.int64() if whole else pa.float64())  # Arrow rounds correctly.
    return pd.Series(np.array(numbers), filled.index).reindex(cells.index)


def _with_points(cells: pd.Series, mark: str | None, place: str, field: str) -> pd.Series:
    """Respell a column of numbers with a decimal point and no grouping."""
    if not all_match(cells, f"{_DECIMAL}|{_DECIMAL_COMMA}|{_GROUPED_BY_COMMAS}"):
        return cells
    mark = _decimal_mark([cells], "") or mark
    if mark is None and cells.str.contains(",").any():
        unclear = cells[cells.str.contains(",")]
        raise refusal(unclear, place, "clear: its comma may be a decimal or group mark", field)
    if mark == ",":
        return cells.str.replace(".", "").str.replace(",", ".")
    return cells.str.replace(",", "")


def as_number(cell: Any) -> Any:
    """Text that plainly spells a number or a gap, as that. Anything else stays as it is."""
    if not isinstance(cell, str):
        return cell
    if cell.strip() in GAPS:
        return None
    return plain(float(cell)) if re.fullmatch(_DECIMAL, cell.strip()) else cell
