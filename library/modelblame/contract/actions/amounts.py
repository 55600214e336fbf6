"""The action that converts columns of amounts to another unit, or moves their zero."""

from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field

from modelblame.arrays import Array, Floats, Ints
from modelblame.contract.actions.base import Action, Flag, Table, by_column, find_columns
from modelblame.contract.figures import figure
from modelblame.contract.signature import LARGEST_NUMBER
from modelblame.errors import InputError, show

_LARGEST_EXACT_INTEGER = 2**53


class Scale(Action):
    scale: dict[str, Annotated[float, Field(strict=True)]] = Field(
        {}, description="By column, a factor. A regressor's label may be one."
    )
    add: dict[str, Annotated[float, Field(strict=True)]] = Field(
        {}, description="By column, an amount to add. It may come with `scale`, and follows it."
    )

    flags: ClassVar = {
        "scale": Flag("Multiply a column.", {"COLUMN": str, "FACTOR": float}, by_column("--scale")),
        "add": Flag(
            "Add to a column, after any --scale.",
            {"COLUMN": str, "AMOUNT": float},
            by_column("--add"),
        ),
    }
    judges_whole_row = False
    suits_language = False

    def describe(self) -> str:
        steps = [f"multiply {name} by {figure(factor, 6)}" for name, factor in self.scale.items()]
        steps += (
            f"add {figure(amount, 6)} to {name}"
            if amount > 0
            else f"subtract {figure(-amount, 6)} from {name}"
            for name, amount in self.add.items()
        )
        return " and ".join(steps)

    def check(self) -> None:
        if {0.0, 1.0} & set(self.scale.values()):
            raise ValueError("A factor in scale must be neither 0 nor 1")
        if 0.0 in self.add.values():
            raise ValueError("An amount in add must not be 0")

    def spelt_for(self, table: Table) -> Self:
        spelt = self.model_copy(
            update={
                field: dict(zip(find_columns(own, table, field), own.values(), strict=True))
                for field, own in self
            }
        )
        for name in spelt.writes(table.label_column):
            spelt._require_amounts(name, table)
        return spelt

    def with_label_column(self, old: str, new: str) -> Self:
        return self.model_copy(
            update={
                field: {new if name == old else name: number for name, number in own.items()}
                for field, own in self
            }
        )

    def writes(self, label_column: str) -> list[str]:
        return list(self.scale | self.add)

    def new_targets(self, table: Table, rows: Ints) -> Array:
        return self._converted(table.label_column, table.dataset.targets[rows])

    def new_cells(self, column: str, old: pd.DataFrame) -> pd.Series:
        amounts = pd.to_numeric(old[column], "coerce").to_numpy(np.float64, na_value=np.nan)
        return pd.Series(self._converted(column, amounts))

    def details(self, column: str) -> dict[str, Any]:
        found = {"factor": self.scale.get(column), "amount": self.add.get(column)}
        action = "scale" if column in self.scale else "add"
        return {"action": action} | {name: own for name, own in found.items() if own is not None}

    def _converted(self, column: str, amounts: Floats) -> Floats:
        return np.asarray(amounts * self.scale.get(column, 1.0) + self.add.get(column, 0.0))

    def _require_amounts(self, name: str, table: Table) -> None:
        field, verb = ("scale", "multiply") if name in self.scale else ("add", "add to")
        cells = table.cells(name, field)
        if name == table.id_column or cells.dtype.kind not in "iuf":
            raise InputError(
                f"{field} names {show(name)}, which is not a column of amounts.", field, name
            )
        largest = max(abs(float(e)) for e in (cells.min(), cells.max())) if cells.count() else 0.0
        if cells.dtype.kind != "f" and largest >= _LARGEST_EXACT_INTEGER:
            raise InputError(
                f"{field} names {show(name)}, whose integers are too long to {verb} without losing "
                "digits. Convert it where the table is made.",
                field,
                name,
            )
        reach = largest * abs(self.scale.get(name, 1.0)) + abs(self.add.get(name, 0.0))
        if reach > largest_in(cells.dtype):
            raise InputError(f"{field} would make {show(name)} too large to train on.", field, name)


def largest_in(dtype: Any) -> float:
    """The largest number that may be written to a column of numbers of this type."""
    if dtype.kind != "f":
        return LARGEST_NUMBER
    return min(LARGEST_NUMBER, float(np.finfo(f"f{dtype.itemsize}").max))
