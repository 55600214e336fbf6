"""What a repair can do to its rows. Each action is one class, and one row of `ACTIONS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Protocol, Self

import numpy as np
import pandas as pd
from pydantic import Field, StrictBool

from modelblame.arrays import Array, Ints, Mask
from modelblame.contract.options import Label, Options
from modelblame.contract.signature import LARGEST_NUMBER, Signature
from modelblame.errors import InputError, describe_value, show

#: The name under which an action writes the rows' weights, as it would a column.
WEIGHTS = "@weights"
_LARGEST_EXACT_INTEGER = 2**53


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
    #: Its rows are wrong in themselves, so a holdout's rows from the same source may be too.
    rows_are_wrong: ClassVar[bool] = True
    #: It carries over to a later version only while the whole row is unchanged. If false, only the
    #: columns that it writes and those of the condition must be.
    judges_whole_row: ClassVar[bool] = True
    #: What it needs of a row. This completes "None of the rows that meet where ...".
    requirement: ClassVar[str] = "can be changed"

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

    def new_targets(self, table: Table, rows: Ints) -> Array:
        """These rows' new class codes or values. The table may hold only labels and ids."""
        raise NotImplementedError

    def new_cells(self, column: str, old: pd.DataFrame) -> pd.Series:
        """One column's new values, of any type, from some rows of all the columns it writes."""
        raise NotImplementedError

    def details(self, column: str) -> dict[str, Any]:
        """What the list of corrections says of each cell that it writes in this column."""
        return {"action": next(iter(self.model_dump(exclude_defaults=True)))}


class Remove(Action):
    remove: StrictBool = False

    flags: ClassVar = {"remove": Flag("Leave the rows out.")}
    removes = True

    def describe(self) -> str:
        return "remove them"


def _factors(given: Sequence[tuple[str, float]]) -> dict[str, float]:
    if len(factors := dict(given)) < len(given):
        raise ValueError("Name each column in --scale only once.")
    return factors


class Scale(Action):
    scale: dict[str, Annotated[float, Field(strict=True)]] = Field(
        {}, description="By column, a factor. A regressor's label may be one."
    )

    flags: ClassVar = {
        "scale": Flag("Multiply a column.", {"COLUMN": str, "FACTOR": float}, _factors)
    }
    judges_whole_row = False

    def describe(self) -> str:
        return " and ".join(f"multiply {name} by {f:.6g}" for name, f in self.scale.items())

    def check(self) -> None:
        if {0.0, 1.0} & set(self.scale.values()):
            raise ValueError("A factor in scale must be neither 0 nor 1")

    def spelt_for(self, table: Table) -> Self:
        scale = {_scalable(name, factor, table): factor for name, factor in self.scale.items()}
        if len(scale) < len(self.scale):
            raise InputError("Name each column in scale only once.", "body")
        return self.model_copy(update={"scale": scale})

    def with_label_column(self, old: str, new: str) -> Self:
        scale = {new if name == old else name: factor for name, factor in self.scale.items()}
        return self.model_copy(update={"scale": scale})

    def writes(self, label_column: str) -> list[str]:
        return list(self.scale)

    def new_targets(self, table: Table, rows: Ints) -> Array:
        return np.asarray(table.dataset.targets[rows] * self.scale[table.label_column])

    def new_cells(self, column: str, old: pd.DataFrame) -> pd.Series:
        amounts = pd.to_numeric(old[column], "coerce").to_numpy(np.float64, na_value=np.nan)
        return pd.Series(amounts * self.scale[column])

    def details(self, column: str) -> dict[str, Any]:
        return {"action": "scale", "factor": self.scale[column]}


def _scalable(name: str, factor: float, table: Table) -> str:
    found, cells = table.find(name, "scale"), table.cells(name, "scale")
    if found == table.id_column or cells.dtype.kind not in "iuf":
        raise InputError(
            f"scale names {show(name)}, which is not a column of amounts.", "scale", name
        )
    largest = max(abs(float(end)) for end in (cells.min(), cells.max())) if cells.count() else 0.0
    limit = LARGEST_NUMBER
    if cells.dtype.kind == "f":
        limit = min(limit, float(np.finfo(f"f{cells.dtype.itemsize}").max))
    elif largest >= _LARGEST_EXACT_INTEGER:
        raise InputError(
            f"scale names {show(name)}, whose integers are too long to multiply without losing "
            "digits. Scale it where the table is made.",
            "scale",
            name,
        )
    if largest * abs(factor) > limit:
        raise InputError(f"scale would make {show(name)} too large to train on.", "scale", name)
    return found


class LabelChange(Options):
    label: Label
    new_label: Label


class Relabel(Action):
    relabel: list[LabelChange] = Field(
        [], description="All are made at once, so two labels can swap."
    )

    flags: ClassVar = {
        "relabel": Flag(
            "Change a label.",
            {"LABEL": str, "NEW_LABEL": str},
            lambda given: [{"label": old, "new_label": new} for old, new in given],
        )
    }
    requirement = "has a label in relabel"

    def describe(self) -> str:
        return "relabel " + ", ".join(
            f"{describe_value(c.label)} as {describe_value(c.new_label)}" for c in self.relabel
        )

    def spelt_for(self, table: Table) -> Self:
        changes = [
            LabelChange(
                label=table.signature.spelt(change.label, f"relabel[{place}].label"),
                new_label=table.signature.spelt(change.new_label, f"relabel[{place}].new_label"),
            )
            for place, change in enumerate(self.relabel)
        ]
        if len({change.label for change in changes}) < len(changes):
            raise InputError("Name each label in relabel only once.", "body")
        if any(change.label == change.new_label for change in changes):
            raise InputError("relabel gives a label itself as its new_label.", "relabel")
        return self.model_copy(update={"relabel": changes})

    def normalised(self) -> Self:
        changes = sorted(self.relabel, key=lambda change: str(change.label))
        return self.model_copy(update={"relabel": changes})

    def applies_to(self, table: Table) -> Mask:
        return np.isin(table.dataset.targets, list(self._codes(table.signature)))

    def writes(self, label_column: str) -> list[str]:
        return [label_column]

    def new_targets(self, table: Table, rows: Ints) -> Array:
        old = table.dataset.targets[rows]
        new = np.array(old)
        for code, new_code in self._codes(table.signature).items():
            new[old == code] = new_code
        return new

    def _codes(self, signature: Signature) -> dict[float, float]:
        code = signature.check_label
        return {code(c.label, "relabel"): code(c.new_label, "relabel") for c in self.relabel}


class Deduplicate(Action):
    deduplicate: StrictBool = Field(
        False, description="Remove each row whose features and label repeat another's, keeping one."
    )

    flags: ClassVar = {"deduplicate": Flag("Leave the repeats out.")}
    removes = True
    keeps_one_copy = True
    rows_are_wrong = False
    requirement = "repeats another row"

    def describe(self) -> str:
        return "remove the repeats"


ACTIONS: tuple[type[Action], ...] = (Remove, Scale, Relabel, Deduplicate)
#: Every action's fields, by name.
ACTION_FIELDS = {name: own for kind in ACTIONS for name, own in kind.model_fields.items()}
