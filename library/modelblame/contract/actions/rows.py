"""Actions that change how much a row counts: not at all, only once, or more or less."""

from typing import Any, ClassVar

import pandas as pd
from pydantic import Field, StrictBool

from modelblame.contract.actions.base import WEIGHTS, Action, Flag, only_once
from modelblame.contract.figures import figure


class Remove(Action):
    remove: StrictBool = False

    flags: ClassVar = {"remove": Flag("Leave the rows out.")}
    removes = True
    mends_other_tables = False

    def describe(self) -> str:
        return "remove them"


class Deduplicate(Action):
    deduplicate: StrictBool = Field(
        False, description="Remove each row whose features and label repeat another's, keeping one."
    )

    flags: ClassVar = {"deduplicate": Flag("Leave the repeats out.")}
    removes = True
    keeps_one_copy = True
    requirement = "repeats another row"

    def describe(self) -> str:
        return "remove the repeats"


class Weight(Action):
    weight: float = Field(
        0.0, ge=0, le=1e6, strict=True, description="A factor for the rows' weights in training."
    )

    flags: ClassVar = {
        "weight": Flag("Multiply the rows' weights.", {"FACTOR": float}, only_once("--weight"))
    }

    @property
    def rows_per_row(self) -> float:
        return self.weight

    def describe(self) -> str:
        return f"multiply their weight by {figure(self.weight, 6)}"

    def check(self) -> None:
        if self.weight == 1:
            raise ValueError("A weight of 1 changes nothing")

    def writes(self, label_column: str) -> list[str]:
        return [WEIGHTS]

    def new_cells(self, column: str, old: pd.DataFrame) -> pd.Series:
        return old[column] * self.weight

    def details(self, column: str) -> dict[str, Any]:
        return {"action": "weight", "column": None, "factor": self.weight}
