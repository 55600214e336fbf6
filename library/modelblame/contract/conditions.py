"""The grammar of `where`. A condition is data, and nothing in it is run as code."""

from typing import Self, TypeAlias

from pydantic import Field, model_validator

from modelblame.contract.options import Label, Options
from modelblame.errors import listing


def _absent(part: object) -> bool:
    return part is None


class Bounds(Options):
    """Every part that is given must hold. Dates are ISO 8601, and stand for their whole day."""

    min: int | float | str | None = Field(None, exclude_if=_absent)
    max: int | float | str | None = Field(None, exclude_if=_absent)
    above: int | float | str | None = Field(None, exclude_if=_absent)
    below: int | float | str | None = Field(None, exclude_if=_absent)
    contains: str | list[str] | None = Field(
        None, exclude_if=_absent, description="Plain text, in any letter case. Of a list, all."
    )
    other_than: list[Label | None] | None = Field(None, exclude_if=_absent)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.model_dump(exclude_none=True) or self.contains == []:
            raise ValueError(f"Give at least one of {listing(Bounds.model_fields)}")
        return self


#: A value, null for a gap, any of several values, or bounds.
Condition: TypeAlias = Bounds | list[Label | None] | Label | None


#: By column, what its cell must be. A row must meet every one.
Where: TypeAlias = dict[str, Condition]
