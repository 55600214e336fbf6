"""What every action declares, and what it may read of a table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, Self, TypeVar

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Floats, Ints, Mask
from modelblame.contract.options import Options
from modelblame.contract.signature import Signature
from modelblame.errors import InputError

T = TypeVar("T")

#: The name under which an action writes the rows' weights, as it would a column.
WEIGHTS = "@weights"
#: The column in which a corrected table has its new weights, if it has no column of its own.
WEIGHT_COLUMN = "modelblame_weight"


class Table(Protocol):
    """What an action may read of a dataset's `Columns`, which lie in a higher layer."""

    @property
    def dataset(self) -> Any: ...
    @property
    def signature(self) -> Signature: ...
    @property
    def label_column(self) -> str: ...
    @property
    def id_column(self) -> str | None: ...
    def find(self, name: str, field: str) -> str: ...
    def cells(self, name: str, field: str) -> pd.Series: ...


@dataclass(frozen=True)
class Flag:
    """A field on the command line. One with `arguments` may be repeated; others are switches."""

    help: str
    #: The type of each argument, by the name that the help gives it.
    arguments: dict[str, type] = field(default_factory=dict)
    #: Turns all the uses of the flag into the field's value. It may raise `ValueError`.
    read: Callable[[Any], Any] = bool


class Action(Options):
    """Its fields become fields of `Repair`. Each needs a default that is false, meaning unset.

    A later table already has the action where the rows that it removes are gone, and where its
    cells and labels equal those that `new_cells` and `new_targets` give.
    """

    #: One for each field.
    flags: ClassVar[dict[str, Flag]]
    #: It leaves its rows out.
    removes: ClassVar[bool] = False
    #: It covers only rows that have a copy, comes after other removals, and spares the last copy.
    keeps_one_copy: ClassVar[bool] = False
    #: Making it on another table's rows of the same group, such as a holdout's, puts them right.
    mends_other_tables: ClassVar[bool] = True
    #: It lists its rows by id. They must all meet the condition, and it suits no other table.
    names_rows: ClassVar[bool] = False
    #: It writes all of its cells in a row, or none if an earlier repair has one of them.
    writes_together: ClassVar[bool] = False
    #: It carries over to a later version only while the whole row is unchanged. If false, only the
    #: columns that it writes and those of the condition must be.
    judges_whole_row: ClassVar[bool] = True
    #: It works on a table whose labels are completions.
    suits_language: ClassVar[bool] = True
    #: What it needs of a row. This completes "None of the rows that meet where ...".
    requirement: ClassVar[str] = "can be changed"

    @property
    def rows_per_row(self) -> float:
        """How many rows each of its own stands for. A table that has them all does not need it."""
        return 1.0

    def describe(self) -> str:
        """As an instruction, such as "remove them"."""
        raise NotImplementedError

    def check(self) -> None:
        """Raise `ValueError` for arguments that suit no table."""

    def spelt_for(self, table: Table) -> Self:
        """With the table's own names and labels. Raises `InputError` if it does not suit it."""
        return self

    def normalised(self) -> Self:
        """In a form that is equal for actions that differ only in the order of their arguments."""
        return self

    def with_label_column(self, old: str, new: str) -> Self:
        """For a later version, whose label column may have another name."""
        return self

    def applies_to(self, table: Table) -> Mask:
        """(n,): the rows that it can change."""
        return np.ones(len(table.dataset), dtype=bool)

    def writes(self, label_column: str) -> list[str]:
        """The columns whose values it changes. They may include the label's, and `WEIGHTS`."""
        return []

    def can_follow(self, earlier: "Action") -> bool:
        """Whether it may edit a label further that an earlier action has edited."""
        return False

    def empties(self, column: str) -> bool:
        """Whether it puts a gap in every cell that it writes in this column."""
        return False

    def given_targets(self, table: Table, rows: Ints) -> Floats | None:
        """For labels that do not follow from a row's own: one for each of all its rows, in order.

        They are found once and kept, and `new_targets` is not used. NaN removes the row.
        """
        return None

    def new_targets(self, table: Table, rows: Ints) -> Array:
        """These rows' new class codes or values. The table may hold only labels and ids."""
        return np.asarray(table.dataset.targets[rows])

    def new_cells(self, column: str, old: pd.DataFrame) -> pd.Series:
        """One column's new values, of any type, from some rows of all the columns it writes."""
        raise NotImplementedError

    def details(self, column: str) -> dict[str, Any]:
        """What the list of corrections says of each cell that it writes in this column."""
        return {"action": next(iter(self.model_dump(exclude_defaults=True)))}


def by_column(option: str) -> Callable[[Sequence[tuple[str, T]]], dict[str, T]]:
    """The `Flag.read` of an option that is given once for each column."""

    def read(given: Sequence[tuple[str, T]]) -> dict[str, T]:
        if len(found := dict(given)) < len(given):
            raise ValueError(f"Name each column in {option} only once.")
        return found

    return read


def only_once(option: str) -> Callable[[Sequence[T]], T]:
    """The `Flag.read` of an option that cannot be repeated."""

    def read(given: Sequence[T]) -> T:
        if len(given) > 1:
            raise ValueError(f"Give {option} only once.")
        return given[0]

    return read


def find_columns(names: Iterable[str], table: Table, field: str) -> list[str]:
    """The table's own spelling of each name. Two spellings of one column are refused."""
    found = [table.find(name, field) for name in names]
    if len(set(found)) < len(found):
        raise InputError(f"Name each column in {field} only once.", "body")
    return found
