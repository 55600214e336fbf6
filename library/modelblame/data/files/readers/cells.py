"""Decide what a table's text means: numbers, truth values, dates, gaps, or just text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modelblame.contract.signature import Feature, FeatureType, Signature
from modelblame.contract.spelling import folded, match_columns
from modelblame.data.cells import vectors
from modelblame.data.cells.large import frame_of, map_cells, with_columns
from modelblame.data.cells.values import is_compound, plain
from modelblame.data.files.readers import numbers
from modelblame.data.files.readers.formats import RawTable
from modelblame.data.files.readers.text import GAPS, all_match, is_unnamed, refusal, without
from modelblame.data.files.readers.times import read_times, with_own_offsets
from modelblame.data.files.table import Table
from modelblame.errors import InputError, cause, show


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
    #: True for a registered model's feature: JSON's text is not respelt, as a typo may be the bug.
    as_sent: bool = False

    @classmethod
    def of_categories(cls, values: Sequence[Any], categorical: bool = False) -> "Hint":
        words = frozenset(value for value in values if isinstance(value, str))
        none_is_gap = any(value is None for value in values)
        return cls("text" if words else None, words, none_is_gap, categorical, tuple(values))

    @classmethod
    def of_feature(cls, feature: Feature) -> "Hint":
        gaps = frozenset([""] if feature.gaps is None else feature.gaps)
        return cls(feature.type, frozenset(feature.categories or ()), gaps=gaps, as_sent=True)


def hints_from(signature: Signature, label_column: str, id_column: str | None) -> dict[str, Hint]:
    """How to read more rows for a registered model."""
    if signature.language:
        return text_hints([*(f.name for f in signature.features), label_column], id_column)
    hints = {f.name: Hint.of_feature(f) for f in signature.features}
    for own in signature.parts:
        hints = label_hints(own.classes, own.output or label_column, id_column, hints)
    return hints


def text_hints(columns: Sequence[str], id_column: str | None) -> dict[str, Hint]:
    """A language model's prompts and completions stay as written, even `007`, `NA` or nothing."""
    as_written = Hint("text", gaps=frozenset(), as_sent=True)
    return ({id_column: Hint("text")} if id_column else {}) | dict.fromkeys(columns, as_written)


def label_hints(
    classes: Sequence[object] | None,
    label_column: str,
    id_column: str | None,
    features: dict[str, Hint],
) -> dict[str, Hint]:
    """Add the label and the id to the features' hints. An id is text, unless it is a feature."""
    label = Hint() if classes is None else Hint("text", frozenset(map(str, classes)))
    return {**({id_column: Hint("text")} if id_column else {}), **features, label_column: label}


def typed(table: RawTable, hints: Mapping[str, Hint], field: str) -> Table:
    """Give types to a raw table's text.

    A column with a hint goes to the model, and is read for its values. Any other is only shown and
    exported, so it stays text unless a type loses nothing.
    """
    frame = table.frame
    if table.separator is None and not table.is_json:
        return Table(frame, table.exact)
    known = {given: hints[name] for name, given in match_columns(hints, frame.columns).items()}
    frame = frame.drop(columns=[n for n in frame if n not in known and _is_saved_index(frame[n])])
    spelt = [name for name, hint in known.items() if hint.type == "vector"]
    lists = {name: np.fromiter(map(vectors.parsed, frame[name]), object) for name in spelt}
    done = [*lists, *(name for name, dtype in frame.dtypes.items() if is_compound(dtype))]
    known = {name: hint for name, hint in known.items() if name not in done}
    text = _text_in_json(frame, known) if table.is_json else frame.drop(columns=done)
    unsure = [name for name in text if name not in known or known[name].type != "text"]
    valued = [name for name in unsure if name in known and known[name].type != "any"]
    cells = frame_of(
        (map_cells(_tidied if name in valued else _stripped, text[name]) for name in unsure),
        frame.index,
    )
    separator = table.separator or ","
    mark = _decimal_mark(cells, valued, separator)

    def column(name: str) -> pd.Series:
        hint, place = known.get(name, Hint()), f"the column {show(name)} of {field}"
        parsed = _truths(cells[name]) if name in cells else None
        if parsed is None and name in valued:
            parsed = _values(cells[name], hint, mark, separator, place, field)
        elif parsed is None and name in cells:
            parsed = numbers.read_exactly(cells[name], mark)
        if parsed is not None:
            return parsed
        if table.is_json:
            return text[name] if hint.as_sent else _respelt(text[name], hint.words)
        return _respelt(_with_gaps(text[name], hint), hint.words)

    def columns() -> Iterator[tuple[str, pd.Series]]:
        yield from ((name, pd.Series(own, frame.index)) for name, own in lists.items())
        for name, hint in known.items():
            if name not in text and frame[name].dtype.kind in "iu" and hint.type != "text":
                yield name, numbers.as_models_take(frame[name])
        for name in text.columns:
            try:
                yield name, column(name)
            except InputError:
                raise
            except (ValueError, OverflowError) as error:
                raise InputError(
                    f"The column {show(name)} of {field} cannot be read ({cause(error)}).", field
                ) from error

    warnings = _encoding_warnings(table.encoding, field)
    return Table(with_columns(frame, columns()), text=text, warnings=warnings)


def _is_saved_index(cells: pd.Series) -> bool:
    """Whether an unnamed column only counts the rows, from 0 as pandas does or from 1 as R does."""
    if not is_unnamed(str(cells.name)) or is_compound(cells.dtype):
        return False
    whole = numbers.read_exactly(cells.astype("string[pyarrow]"), None)
    if whole is None or whole.hasnans or whole.iloc[0] not in (0, 1):
        return False
    return bool((whole == np.arange(len(whole)) + whole.iloc[0]).all())


def _encoding_warnings(encoding: str, field: str) -> tuple[str, ...]:
    """Only Unicode is detected reliably: `è` in Windows-1252 has the byte of `č` in 1250."""
    if encoding.lower().startswith(("ascii", "utf")):
        return ()
    return (
        f"{field} is not in UTF-8, and was read as {encoding}. If its accented letters look "
        "wrong, save it as UTF-8 and register it again.",
    )


def _decimal_mark(cells: pd.DataFrame, valued: list[str], separator: str) -> str | None:
    """The mark that the model's own columns show, or else the other columns."""
    if mark := numbers.decimal_mark(cells[name] for name in valued):
        return mark
    mark = numbers.decimal_mark(own for _, own in cells.items())
    return None if mark == separator else mark  # Among commas, a quoted "1,2" may be a list.


def as_parsed(column: pd.Series) -> pd.Series | None:
    """A column of text as the numbers or truth values that it spells. None if it is just text."""
    cells = _tidied(column.astype("string"))
    truths = _truths(cells)
    return numbers.read_values(cells, ".", ",", "", "") if truths is None else truths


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


def _stripped(cells: pd.Series) -> pd.Series:
    return without(cells.str.strip(), GAPS)


def _tidied(cells: pd.Series) -> pd.Series:
    return numbers.ungrouped(_stripped(cells))


def _with_gaps(cells: pd.Series, hint: Hint) -> pd.Series:
    """`NA` is a gap only where the model lists its categories and `NA` is not among them."""
    if not hint.words:
        return without(cells, hint.gaps)
    gaps = GAPS - hint.words
    return without(
        cells, [c for c in set(cells.dropna().unique()) - hint.words if c.strip() in gaps]
    )


def _respelt(cells: pd.Series, words: frozenset[str]) -> pd.Series:
    """With the model's own spelling of each category or class, such as `Late` for `late `."""
    if not words:
        return cells
    loose: dict[str, list[str]] = {}
    for word in words:
        loose.setdefault(_loosely(word), []).append(word)
    unknown = set(cells.dropna().unique()) - words
    respelt = {c: found[0] for c in unknown if len(found := loose.get(_loosely(c), [])) == 1}
    return cells.replace(respelt) if respelt else cells


def _loosely(word: str) -> str:
    """Equal for words that differ only in case, spacing or how their accents are composed."""
    return folded(" ".join(word.split()))


def _truths(cells: pd.Series) -> pd.Series | None:
    filled = cells.dropna()
    if filled.empty or not all_match(filled, "(?i:true|false)"):
        return None
    truth = (filled.str.lower() == "true").astype(bool)
    return truth if len(filled) == len(cells) else truth.astype(object).reindex(cells.index)


def _values(
    cells: pd.Series, hint: Hint, mark: str | None, separator: str, place: str, field: str
) -> pd.Series | None:
    """A column that the model takes, as times or numbers. None if it is text."""
    if hint.type == "datetime":
        times = read_times(cells, place, field)
        return times if times.dt.tz is None else with_own_offsets(cells)
    values = numbers.read_values(cells, mark, separator, place, field)
    if hint.type in ("number", "boolean"):
        if values is None:
            raise refusal(numbers.not_a_number(cells), place, f"a {hint.type}", field)
    elif values is not None and values.abs().max() >= 2.0**63 and values.dtype.kind == "f":
        # Digits that no integer type holds are codes, unless the model turns out to want floats.
        return None if all_match(cells.dropna(), numbers.INTEGER) else values
    return values


def as_number(cell: Any) -> Any:
    """Text that plainly spells a number or a gap, as that. Anything else stays as it is."""
    if not isinstance(cell, str):
        return cell
    if cell.strip() in GAPS:
        return None
    return plain(float(cell)) if re.fullmatch(numbers.DECIMAL, cell.strip()) else cell
