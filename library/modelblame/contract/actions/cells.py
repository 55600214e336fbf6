"""Actions that put other values, of any type, in a row's cells."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field

from modelblame.arrays import Mask
from modelblame.contract.actions.amounts import largest_in
from modelblame.contract.actions.base import Action, Flag, Table, by_column, find_columns
from modelblame.contract.options import Label, Options
from modelblame.contract.spelling import find_value, read_number
from modelblame.errors import InputError, describe_value, show

_MOST_DESCRIBED = 6
#: What a column holds, by pandas' name for it. Any other name stands for itself.
_CONTENTS = {
    "integer": "numbers",
    "floating": "numbers",
    "mixed-integer-float": "numbers",
    "decimal": "numbers",
    "boolean": "true or false",
    "string": "text",
    "mixed": "anything",
    "mixed-integer": "anything",
    "empty": "anything",
    "datetime64": "times",
    "datetime": "times",
}


class Swap(Action):
    swap: list[str] = Field([], description="Two columns, whose values change places.")

    flags: ClassVar = {
        "swap": Flag(
            "Exchange two columns.",
            {"COLUMN": str, "OTHER": str},
            lambda given: [name for pair in given for name in pair],
        )
    }
    judges_whole_row = False
    writes_together = True

    def describe(self) -> str:
        return "swap " + " and ".join(self.swap)

    def check(self) -> None:
        if len(self.swap) != 2:
            raise ValueError("Name exactly two columns in swap")

    def spelt_for(self, table: Table) -> Self:
        names = _own_columns(self.swap, table, "swap")
        one, other = (_contents(table.cells(name, "swap")) for name in names)
        if one != other and "anything" not in (one, other):
            raise InputError(
                f"swap names {show(names[0])}, which holds {one}, and {show(names[1])}, which "
                f"holds {other}. Name two columns of one kind.",
                "swap",
            )
        return self.model_copy(update={"swap": names})

    def normalised(self) -> Self:
        return self.model_copy(update={"swap": sorted(self.swap)})

    def writes(self, label_column: str) -> list[str]:
        return self.swap

    def new_cells(self, column: str, old: pd.DataFrame) -> pd.Series:
        return old[self._other(column)]

    def details(self, column: str) -> dict[str, Any]:
        return {"action": "swap", "other_column": self._other(column)}

    def _other(self, column: str) -> str:
        return self.swap[1 - self.swap.index(column)]


class ValueChange(Options):
    value: Label
    new_value: Label


def _changes(given: Sequence[tuple[str, str, str]]) -> dict[str, list[dict[str, str]]]:
    changes: dict[str, list[dict[str, str]]] = {}
    for column, old, new in given:
        changes.setdefault(column, []).append({"value": old, "new_value": new})
    return changes


class Recode(Action):
    recode: dict[str, list[ValueChange]] = Field(
        {}, description="By column. All are made at once, so two values can swap."
    )

    flags: ClassVar = {
        "recode": Flag(
            "Change a value in a column.", {"COLUMN": str, "VALUE": str, "NEW_VALUE": str}, _changes
        )
    }
    judges_whole_row = False
    requirement = "has a value in recode"

    def describe(self) -> str:
        parts = []
        for name, changes in self.recode.items():
            shown, rest = changes[:_MOST_DESCRIBED], len(changes[_MOST_DESCRIBED:])
            pairs = (f"{describe_value(c.value)} as {describe_value(c.new_value)}" for c in shown)
            more = f" and {rest:,} more" if rest else ""
            parts.append(f"recode {', '.join(pairs)}{more} in {name}")
        return " and ".join(parts)

    def check(self) -> None:
        if not all(self.recode.values()):
            raise ValueError("Give each column in recode at least one change")

    def spelt_for(self, table: Table) -> Self:
        recode = {}
        names = _own_columns(self.recode, table, "recode")
        for name, changes in zip(names, self.recode.values(), strict=True):
            cells, field = table.cells(name, "recode"), f"recode.{name}"
            old = _as_cells([change.value for change in changes], cells, field)
            new = _as_cells([change.new_value for change in changes], cells, field)
            if len(set(old)) < len(old):
                raise InputError(f"Name each value in {field} only once.", field)
            pairs = list(zip(old, new, strict=True))
            if any(value == new_value for value, new_value in pairs):
                raise InputError(f"{field} gives a value itself as its new_value.", field)
            recode[name] = [ValueChange(value=a, new_value=b) for a, b in pairs]
        return self.model_copy(update={"recode": recode})

    def normalised(self) -> Self:
        recode = {n: sorted(own, key=lambda c: str(c.value)) for n, own in self.recode.items()}
        return self.model_copy(update={"recode": recode})

    def applies_to(self, table: Table) -> Mask:
        found = [self._places(name, table.cells(name, "recode")) >= 0 for name in self.recode]
        return np.asarray(np.any(found, axis=0))

    def writes(self, label_column: str) -> list[str]:
        return list(self.recode)

    def new_cells(self, column: str, old: pd.DataFrame) -> pd.Series:
        places = self._places(column, old[column])
        new = np.array([change.new_value for change in self.recode[column]], dtype=object)
        return pd.Series(np.where(places >= 0, new[places], old[column].astype("O")), dtype=object)

    def _places(self, column: str, cells: pd.Series) -> Any:
        return _places_among([change.value for change in self.recode[column]], cells)


def _fillings(given: Sequence[tuple[str, str]]) -> dict[str, str | None]:
    return by_column("--fill")([(name, None if v == "null" else v) for name, v in given])


class Fill(Action):
    fill: dict[str, Label | None] = Field(
        {}, description="By column, the value that the rows get. null empties the cells."
    )

    flags: ClassVar = {
        "fill": Flag(
            "Set a column to one value. null empties it.", {"COLUMN": str, "VALUE": str}, _fillings
        )
    }
    judges_whole_row = False
    requirement = "has another value than that in fill"

    def describe(self) -> str:
        return " and ".join(
            f"empty {name}" if value is None else f"set {name} to {describe_value(value)}"
            for name, value in self.fill.items()
        )

    def spelt_for(self, table: Table) -> Self:
        fill = dict(zip(_own_columns(self.fill, table, "fill"), self.fill.values(), strict=True))
        for name, value in fill.items():
            cells = table.cells(name, "fill")
            fill[name] = None if value is None else _as_cells([value], cells, f"fill.{name}")[0]
        return self.model_copy(update={"fill": fill})

    def applies_to(self, table: Table) -> Mask:
        differs = np.zeros(len(table.dataset), dtype=bool)
        for name, value in self.fill.items():
            cells = table.cells(name, "fill")
            differs |= np.asarray(
                cells.notna() if value is None else _places_among([value], cells) < 0
            )
        return differs

    def writes(self, label_column: str) -> list[str]:
        return list(self.fill)

    def empties(self, column: str) -> bool:
        return self.fill[column] is None

    def new_cells(self, column: str, old: pd.DataFrame) -> pd.Series:
        return pd.Series(np.full(len(old), self.fill[column], dtype=object), dtype=object)

    def details(self, column: str) -> dict[str, Any]:
        return {"action": "fill", "new_value": self.fill[column]}


def _own_columns(names: Iterable[str], table: Table, field: str) -> list[str]:
    found = find_columns(names, table, field)
    for name, role in ((table.label_column, "labels"), (table.id_column, "ids")):
        if name in found:
            raise InputError(
                f"{field} names {show(name)}, which holds the {role}. Name another column.",
                field,
                name,
            )
    return found


def _contents(cells: pd.Series) -> str:
    values = cells.dtype.categories if isinstance(cells.dtype, pd.CategoricalDtype) else cells
    kind = pd.api.types.infer_dtype(values)
    return _CONTENTS.get(kind, f"{kind}s")


def _as_cells(values: Sequence[Label], cells: pd.Series, field: str) -> list[Label]:
    """Values in the type of a column's own, such as 7 for "7". Text keeps its spelling."""
    contents = _contents(cells)

    def convert(value: Label) -> Label:
        if contents == "anything" or (contents == "text" and isinstance(value, str)):
            return value
        if contents == "text":
            known = cells.dropna().unique().tolist()
            return str(value if (place := find_value(value, known)) is None else known[place])
        number = read_number(value)
        if contents == "true or false" and number in (0, 1):
            return bool(number)
        if contents == "numbers" and number is not None:
            if abs(float(number)) > largest_in(cells.dtype):
                raise InputError(f"{field} has a number too large to train on.", field, value)
            is_whole = number == int(number) and abs(number) < 2**63
            return int(number) if is_whole else float(number)
        raise InputError(
            f"{field} has {show(value)}, which cannot be written to a column of {contents}.",
            field,
            value,
        )

    return list(map(convert, values))


def _places_among(values: Sequence[Label], cells: pd.Series) -> Any:
    """(n,): each cell's place among the values, or -1. A float32 column's 0.1 is 0.1."""
    if cells.dtype.kind == "f":
        narrow = np.dtype(f"f{cells.dtype.itemsize}").type
        values = [value if isinstance(value, str) else float(narrow(value)) for value in values]
    places = {value: place for place, value in enumerate(values)}
    codes, distinct = pd.factorize(cells)
    return np.array([*(places.get(value, -1) for value in distinct.tolist()), -1])[codes]
