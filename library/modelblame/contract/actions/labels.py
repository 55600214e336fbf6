"""Actions that give rows other labels."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field, StrictInt, field_validator

from modelblame.arrays import Array, Floats, Ints, Mask
from modelblame.contract.actions.base import Action, Flag, Table, only_once
from modelblame.contract.options import Label, Options
from modelblame.contract.signature import Signature
from modelblame.errors import InputError, describe_value

MOST_ROW_LABELS = 20_000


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


class ShiftLabels(Action):
    shift_labels: StrictInt = Field(
        0,
        gt=-(2**31),
        lt=2**31,
        description="Each row takes the label of the row this many places before it, among those "
        "that meet `where`; after it, if negative. Rows with no label to take are removed.",
    )

    flags: ClassVar = {
        "shift_labels": Flag(
            "Give each row the label of the group's row N places before it.",
            {"N": int},
            only_once("--shift-labels"),
        )
    }
    suits_language = False
    requirement = "has a label to take"

    def describe(self) -> str:
        places = abs(self.shift_labels)
        distance = "" if places == 1 else f"{places:,} places "
        side = "before" if self.shift_labels > 0 else "after"
        return f"give each the label of the group's row {distance}{side} it"

    def writes(self, label_column: str) -> list[str]:
        return [label_column]

    def given_targets(self, table: Table, rows: Ints) -> Floats:
        labels = pd.Series(table.dataset.targets[rows], dtype=np.float64)
        return np.asarray(labels.shift(self.shift_labels))


class RowLabel(Options):
    training_id: str
    label: Label

    @field_validator("training_id", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> Any:
        return str(given) if type(given) is int else given


class Reviews(Action):
    reviews: list[RowLabel] = Field(
        [],
        max_length=MOST_ROW_LABELS,
        description="New labels for just these rows, which must meet `where`. A person's review "
        "outranks them.",
    )

    flags: ClassVar = {
        "reviews": Flag(
            "Give one row a new label.",
            {"TRAINING_ID": str, "LABEL": str},
            lambda given: [{"training_id": row, "label": label} for row, label in given],
        )
    }
    mends_other_tables = False
    names_rows = True
    suits_language = False

    def describe(self) -> str:
        count = len(self.reviews)
        return f"give {count:,} of them {'a new label' if count == 1 else 'new labels'}"

    def spelt_for(self, table: Table) -> Self:
        codes = table.signature.check_labels((own.label for own in self.reviews), "reviews")
        labels = map(table.signature.label, codes)
        reviews = [
            own if repr(own.label) == repr(label) else own.model_copy(update={"label": label})
            for own, label in zip(self.reviews, labels, strict=True)
        ]
        return self.model_copy(update={"reviews": reviews})

    def normalised(self) -> Self:
        reviews = sorted(self.reviews, key=lambda own: own.training_id)
        return self.model_copy(update={"reviews": reviews})

    def applies_to(self, table: Table) -> Mask:
        return np.asarray(~np.isnan(self._by_row(table)))

    def writes(self, label_column: str) -> list[str]:
        return [label_column]

    def given_targets(self, table: Table, rows: Ints) -> Floats:
        return self._by_row(table)[rows]

    def _by_row(self, table: Table) -> Floats:
        """(n,): each row's new class code or value, or NaN."""
        rows = table.dataset.find([own.training_id for own in self.reviews], "reviews")
        if len(set(rows)) < len(rows):
            raise InputError("Name each row in reviews only once.", "reviews")
        targets = np.full(len(table.dataset), np.nan)
        targets[rows] = table.signature.check_labels((own.label for own in self.reviews), "reviews")
        return targets
