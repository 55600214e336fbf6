"""A blamed row beside the bug that it is most like, field by field."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from modelblame.contract.spelling import match_columns, value_key
from modelblame.reporting.wording import cell

_LONG = 40
_WORD = re.compile(r"(\w{4,})")


@dataclass(frozen=True)
class Field:
    name: str
    row: str
    #: None for a column that is not a feature.
    bug: str | None
    differs: bool

    @property
    def long(self) -> bool:
        return max(len(self.row), len(self.bug or "")) > _LONG

    def pieces(self, text: str) -> list[tuple[str, bool]]:
        """One side's text in pieces, each marked if it is a word that both sides have."""
        ours, theirs = (set(_WORD.findall(side.casefold())) for side in (self.row, self.bug or ""))
        shared = ours & theirs if self.differs else set()
        return [(piece, piece.casefold() in shared) for piece in _WORD.split(text)]


@dataclass(frozen=True)
class Pair:
    bug_id: str
    fields: list[Field]


def closest_pair(
    row: Mapping[str, Any], bugs: Mapping[str, Mapping[str, Any]], features: Sequence[str]
) -> Pair:
    """Columns that are not features come first, since they can name a cause."""
    pairs = (Pair(name, _fields(row, bug, features)) for name, bug in bugs.items())
    return min(pairs, key=lambda pair: sum(map(_distance, pair.fields)))


def _fields(row: Mapping[str, Any], bug: Mapping[str, Any], features: Sequence[str]) -> list[Field]:
    theirs = {name: bug[given] for name, given in match_columns(features, bug).items()}
    fields = [
        Field(name, cell(value), None, False) for name, value in row.items() if name not in theirs
    ]
    for name in (name for name in row if name in theirs):
        values = row[name], theirs[name]
        texts = all(isinstance(value, str) for value in values)
        differs = values[0] != values[1] and (texts or value_key(values[0]) != value_key(values[1]))
        # Rounding must not hide a difference.
        shown = map(str if differs and cell(values[0]) == cell(values[1]) else cell, values)
        fields.append(Field(name, next(shown), next(shown), differs))
    return fields


def _distance(field: Field) -> float:
    shared = sum(marked for _, marked in field.pieces(field.row)) if field.long else 0
    return field.differs / (1 + shared)
