"""A blamed row beside the bug that it is most like, field by field."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet

from modelblame.arrays import spaced
from modelblame.contract.spelling import match_columns, value_key
from modelblame.data.cells.vectors import numbers_in
from modelblame.data.tables.excerpts import in_brief, is_image
from modelblame.reporting.wording import cell

_LONG = 40
_WORD = re.compile(r"(\w{4,})")
_READ_ROWS, _SAMPLED_ROWS, _COMMON_SHARE = 20_000, 1000, 0.05
_FUNCTION_WORDS = frozenset(
    _WORD.findall(
        "about after also been before being between both could does each from have here into just "
        "more most much only other over said same should since some such than that their them then "
        "there these they this those through under until very were what when where which while "
        "will with would your"
    )
)


@dataclass(frozen=True)
class Field:
    name: str
    row: str
    #: None for a column that the bug lacks.
    bug: str | None
    differs: bool
    #: The sides that hold an image: `row`, `bug`, both or neither.
    images: tuple[str, ...] = ()
    #: From 0 to 1, for two vectors.
    distance: float = 0.0

    @property
    def long(self) -> bool:
        return max(len(self.row), len(self.bug or "")) > _LONG

    @property
    def large(self) -> bool:
        """Whether it comes first, and is never folded away."""
        return self.long or bool(self.images)

    @property
    def shared(self) -> set[str]:
        """The words that both sides have, if they differ."""
        return _words(self.row) & _words(self.bug or "") if self.differs else set()

    def pieces(self, text: str, common: Set[str]) -> list[tuple[str, bool]]:
        """One side's text in pieces, each marked if it is a shared word, and not a common one."""
        shared = self.shared - common
        return [(piece, piece.casefold() in shared) for piece in _WORD.split(text)]


@dataclass(frozen=True)
class Pair:
    bug_id: str
    fields: list[Field]


def closest_pair(
    row: Mapping[str, Any], bugs: Mapping[str, Mapping[str, Any]], features: Sequence[str]
) -> Pair:
    """Columns that are not features come first, since they can name a cause."""
    if not bugs:  # A complaint about a mean has none.
        return Pair("", _fields(row, {}, features))
    pairs = (Pair(name, _fields(row, bug, features)) for name, bug in bugs.items())
    used = set(features)
    return min(pairs, key=lambda pair: sum(_distance(f) for f in pair.fields if f.name in used))


@lru_cache(maxsize=32)
def common_words(table: Path, column: str) -> frozenset[str]:
    """Words that two texts share by chance: those of many rows, and English function words."""
    with pyarrow.parquet.ParquetFile(table) as file:
        cells = next(file.iter_batches(_READ_ROWS, columns=[column])).column(0)
    texts = cells.take(spaced(len(cells), _SAMPLED_ROWS)).to_pylist()
    rows = Counter(word for text in texts for word in _words(str(text)))
    least = max(_COMMON_SHARE * len(texts), 10)
    return _FUNCTION_WORDS | {word for word, count in rows.items() if count >= least}


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _fields(row: Mapping[str, Any], bug: Mapping[str, Any], features: Sequence[str]) -> list[Field]:
    theirs = {name: bug[given] for name, given in match_columns(row, bug).items()}
    used = set(features)
    return [
        _compared(name, row[name], theirs[name])
        if name in theirs
        else Field(name, cell(row[name]), None, False, _images(row[name], None))
        for name in sorted(row, key=used.__contains__)
    ]


def _compared(name: str, *values: Any) -> Field:
    if any(map(in_brief, values)):  # That two vectors or images differ goes without saying.
        ours, theirs = map(cell, values)
        return Field(name, ours, theirs, False, _images(*values), _between(*values))
    texts = all(isinstance(value, str) for value in values)
    differs = values[0] != values[1] and (texts or value_key(values[0]) != value_key(values[1]))
    # Rounding must not hide a difference.
    shown = map(str if differs and cell(values[0]) == cell(values[1]) else cell, values)
    return Field(name, next(shown), next(shown), differs)


def _images(row: Any, bug: Any) -> tuple[str, ...]:
    return tuple(side for side, value in (("row", row), ("bug", bug)) if is_image(value))


def _between(row: Any, bug: Any) -> float:
    ours, theirs = numbers_in(row), numbers_in(bug)
    if ours is None or theirs is None or ours.shape != theirs.shape:
        return 0.0
    lengths = np.linalg.norm(ours) + np.linalg.norm(theirs)
    return float(np.linalg.norm(ours.astype(float) - theirs) / (lengths or 1))


def _distance(field: Field) -> float:
    shared = len(field.shared) if field.long else 0
    return field.distance + field.differs / (1 + shared)
