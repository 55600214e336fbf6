"""What a caller may ask of an evaluation."""

from collections import Counter
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import ConfigDict, Field, StrictBool, model_validator

from modelblame.contract.conditions import Bounds, Where
from modelblame.contract.options import Count, Label, Options, Seed
from modelblame.errors import listing

Allowance: TypeAlias = Annotated[int, Field(ge=0, strict=True)]


class BaseCheck(Options):
    name: str = Field(min_length=1, max_length=200)
    where: Where = Field({}, description="Take the rows that meet all of these.")
    stretch: StrictBool = Field(False, description="Report it, but never fail for it.")


class Example(Options):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str | None = Field(None, min_length=1, max_length=200)
    features: dict[str, Any]
    label: Label


class ExamplesCheck(BaseCheck):
    """Important inputs that must be right: those given here, or else the holdout's."""

    kind: Literal["examples"]
    examples: list[Example] | None = Field(None, min_length=1, max_length=10_000)
    max_failures: Allowance = 0


class SliceCheck(BaseCheck):
    """A metric on some of the holdout must stay within bounds."""

    kind: Literal["slice"]
    metric: str | None = Field(None, description="Default: accuracy, or mean_absolute_error.")
    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("Give min or max")
        return self


class GapCheck(BaseCheck):
    """A metric may differ only so much between the groups of a column."""

    kind: Literal["gap"]
    by: str
    metric: str | None = Field(None, description="Default: accuracy, or mean_absolute_error.")
    max: float = Field(ge=0)
    min_rows: Count = Field(30, description="Smaller groups are left out.")


class UnlabelledCheck(BaseCheck):
    generate: Count | None = Field(
        None, le=1_000_000, description="Run on this many inputs mixed from holdout rows."
    )
    max_failures: Allowance = 0


class InvariantCheck(UnlabelledCheck):
    """Changing the inputs must leave the prediction the same, or move it only one way."""

    kind: Literal["invariant"]
    set: dict[str, Label | None] = Field({}, description="By column, its new value.")
    replace: dict[str, dict[str, str]] = Field({}, description="By column, old text to new.")
    add: dict[str, float] = Field({}, description="By column, an amount.")
    noise: dict[str, Annotated[float, Field(gt=0)]] = Field(
        {}, description="By column, the standard deviation of normal noise."
    )
    expect: Literal["same", "different", "increase", "decrease"] = "same"
    label: Label | None = Field(
        None, description="The class whose probability moves. Default: the positive label."
    )
    tolerance: float | None = Field(None, ge=0, description="A move this small is no move.")

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.set or self.replace or self.add or self.noise):
            raise ValueError("Give set, replace, add or noise")
        return self


class RuleCheck(UnlabelledCheck):
    """The rows that meet `where` must get a certain prediction."""

    kind: Literal["rule"]
    prediction: Bounds | list[Label] | Label


Check: TypeAlias = Annotated[
    ExamplesCheck | SliceCheck | GapCheck | InvariantCheck | RuleCheck, Field(discriminator="kind")
]


class EvaluationOptions(Options):
    checks: list[Check] = Field([], max_length=1000)
    group_column: str | None = Field(
        None, description="Rows that belong together: a query's results, or one user's rows."
    )
    k: Count = Field(10, description="The K of precision at K, within each group.")
    time_column: str | None = Field(None, description="The holdout should come later in it.")
    seed: Seed = 0

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = Counter(check.name for check in self.checks)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"Give each check its own name; {listing(repeated)} repeat")
        return self
