"""What a caller may ask of a fix. The library and the HTTP API share these definitions."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StrictBool, ValidationError

from modelblame.errors import InputError, listing, show

Label: TypeAlias = bool | int | float | str
#: A label, or for a model with several outputs, some of their labels by name.
Labels: TypeAlias = Label | dict[str, Label | None]
Method: TypeAlias = Literal["analytic", "weighted_jaccard", "jaccard", "euclidean", "tokens"]
RankBy: TypeAlias = Literal["expected_gain", "gain"]
ImageFormat: TypeAlias = Literal["svg", "png"]
Count: TypeAlias = Annotated[int, Field(ge=1, strict=True)]


Seed: TypeAlias = Annotated[int, Field(ge=0, lt=2**31, strict=True)]


class Options(BaseModel):
    """Input from a caller: a misspelt field is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


#: The fields that say how far off a regressor may be.
TOLERANCES = ("tolerance", "relative_tolerance", "loss_tolerance")


class Deployment(Options):
    """How the model is used, beyond what its file records."""

    feature_columns: list[str] | None = None
    group_column: str | None = None
    classes: list[Label] | None = None
    positive_label: Label | None = None
    threshold: float | None = Field(None, gt=0, lt=1)
    tolerance: float | None = Field(None, ge=0)
    relative_tolerance: float | None = Field(None, ge=0)
    loss: str | None = None
    loss_tolerance: float | None = Field(None, ge=0)

    @property
    def states_tolerance(self) -> bool:
        return any(getattr(self, name) is not None for name in TOLERANCES)


class FixOptions(Options):
    method: Literal["auto"] | Method = Field(
        "auto", description="`auto` is the best method that the model supports."
    )
    rank_by: RankBy = Field(
        "expected_gain",
        description="`expected_gain` puts first the rows worth a person's look. `gain` orders by "
        "how strongly a row's label can move the bugs, whatever its doubt.",
    )
    budget: Count = Field(25, description="The most rows that the fix may change.")
    limit: Count | None = Field(None, description="The most rows ranked. Default: the budget.")
    include_rows: StrictBool = Field(True, description="False leaves out the rows' contents.")
    norm: Literal["l1", "l2"] = Field("l1", description="Regression: how a fix's size is measured.")
    penalty: Annotated[float, Field(ge=0, strict=True)] | None = Field(
        None,
        description="Regression: the loss that one unit of the norm costs. Left out: the least "
        "loss within the budget, then the least norm.",
    )
    bounded: StrictBool = Field(True, description="Regression: keep new labels in the range seen.")

    verify: Literal["none", "refit", "search"] = Field(
        "none",
        description="`refit` retrains with the fix applied. `search` uses several refits to find "
        "the fewest changes that correct the bugs.",
    )
    controls: int = Field(
        5,
        ge=0,
        le=100,
        strict=True,
        description="Refits that make the same changes to random rows.",
    )
    max_refits: Count = Field(12, le=200, description="The most refits that `search` may try.")
    seed: Seed = Field(0, description="Chooses the controls' rows.")

    @property
    def ranked(self) -> int:
        return self.limit or self.budget


class ComparisonOptions(Options):
    methods: list[Method] | None = Field(
        None, min_length=1, description="Default: every method that the model supports."
    )
    budgets: list[Count] = Field([10, 25, 50, 75, 100], min_length=1, max_length=20)
    trials: Count = Field(10, le=1000, description="Bugs drawn from the holdout, of each kind.")
    seed: Seed = 0


def choose_method(asked: Literal["auto"] | Method, supported: Sequence[Method]) -> Method:
    """`supported` is best first."""
    if asked == "auto":
        return supported[0]
    if asked not in supported:
        raise InputError(
            f"This model does not support the method {asked!r}. Use 'auto', or one of "
            f"{listing(supported)}.",
            "method",
            asked,
        )
    return asked


T = TypeVar("T", bound=BaseModel)
# What the members of `Label` each say of a value that is none of them.
_NOT_A_LABEL = {"bool_type", "int_type", "float_type", "string_type"}


def parse(kind: type[T], values: Any) -> T:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise explain(error) from None


def explain(error: ValidationError) -> InputError:
    """Name the first field at fault, its value, and what would be accepted there."""
    faults = error.errors()
    places = [_path(fault["loc"]) for fault in faults]
    # A union reports one fault for each of its members, all at the same place.
    remedies = dict.fromkeys(
        fault["msg"].removeprefix("Value error, ")
        for fault, place in zip(faults, places, strict=True)
        if place == places[0]
    )
    field = places[0] or "body"
    if faults[0]["type"] == "missing":
        return InputError(f"{field} is missing; add it.", field)
    if faults[0]["type"] == "extra_forbidden":
        return InputError(f"{show(field)} is not a known field; check its spelling.", field)
    value = faults[0]["input"]
    kinds = {fault["type"] for fault, at in zip(faults, places, strict=True) if at == places[0]}
    if kinds >= _NOT_A_LABEL:
        shown = "null" if value is None else show(value)
        return InputError(f"{field} is {shown}; send one class, or one number.", field, value)
    return InputError(f"{field} is {show(value)}. {'; or '.join(remedies)}.", field, value)


def _path(location: tuple[int | str, ...]) -> str:
    """`("bugs", 0, "label", "int")` is `bugs[0].label`: pydantic appends union members' names."""
    if location[:1] == ("checks",):
        location = location[:2] + location[3:]  # After a check's place comes its kind.
    members = ("str", "int", "float", "bool", "Bounds")
    parts = [
        f"[{part}]" if isinstance(part, int) else f".{part}"
        for part in location
        if part not in members and "[" not in str(part) and not str(part).startswith("constrained-")
    ]
    return "".join(parts).removeprefix(".")
