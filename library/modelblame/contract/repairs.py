"""A decision on a group of training rows: a condition, and what to do with those that meet it."""

from typing import Annotated, Any, Self

from pydantic import Field, StrictBool, model_validator

from modelblame.contract.conditions import Where
from modelblame.contract.options import Label, Options


class LabelChange(Options):
    label: Label
    new_label: Label


def _unset(value: object) -> bool:
    return not value


class Repair(Options):
    """A condition and exactly one action."""

    where: Where = Field(description="Judged on the registered table. `{}` is every row.")
    remove: StrictBool = Field(False, exclude_if=_unset)
    scale: dict[str, Annotated[float, Field(strict=True)]] = Field(
        {}, exclude_if=_unset, description="By column, a factor. A regressor's label may be one."
    )
    relabel: list[LabelChange] = Field(
        [], exclude_if=_unset, description="All are made at once, so two labels can swap."
    )
    deduplicate: StrictBool = Field(
        False,
        exclude_if=_unset,
        description="Remove each row whose features and label repeat another's, keeping one.",
    )

    @model_validator(mode="after")
    def _has_one_action(self) -> Self:
        if sum(map(bool, (self.remove, self.scale, self.relabel, self.deduplicate))) != 1:
            raise ValueError("Give exactly one of remove, scale, relabel and deduplicate")
        if {0.0, 1.0} & set(self.scale.values()):
            raise ValueError("A factor in scale must be neither 0 nor 1")
        return self

    @property
    def removes(self) -> bool:
        return self.remove or self.deduplicate

    def writes(self, label_column: str) -> list[str]:
        """The columns whose values it changes."""
        return [label_column] if self.relabel else list(self.scale)

    @property
    def action(self) -> dict[str, Any]:
        """The one action, as JSON."""
        return self.model_dump(mode="json", include=set(Repair.model_fields) - {"where"})
