"""What a fix returns, from the library and from the service alike."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field

from modelblame.options import Method, RankBy

Label: TypeAlias = bool | int | float | str
Exactness: TypeAlias = Literal["exact", "first_order", "heuristic"]
TableCheck: TypeAlias = Literal["verified", "mismatch", "unverifiable"]


@dataclass(frozen=True)
class BugResult:
    """A bug as the model sees it today."""

    id: str
    label: Label
    prediction: Label
    loss: float


@dataclass(frozen=True)
class RankedRow:
    """A training row that is worth a look. `helps` holds ids of bugs."""

    training_id: str
    score: float
    gain: float | None
    doubt: float
    label: Label
    suggested_label: Label
    helps: list[str]
    row: Annotated[dict[str, Any] | None, Field(exclude_if=lambda row: row is None)] = None


@dataclass(frozen=True)
class Change:
    training_id: str
    label: Label
    new_label: Label


@dataclass(frozen=True)
class Fix:
    """A small set of label changes. `loss_after` and `bugs_fixed` are estimates."""

    changes: list[Change]
    loss_before: float
    loss_after: float | None
    bugs_fixed: int | None


@dataclass(frozen=True)
class Pattern:
    """A value, or a range `low` to `high`, that the ranked rows share beyond chance."""

    column: str
    value: Any
    low: Any
    high: Any
    count: int
    share: float
    table_share: float
    p_value: float


@dataclass(frozen=True)
class FixResult:
    """The ranking, and a small set of label changes. `omits` is what the estimates leave out."""

    method: Method
    rank_by: RankBy
    exactness: Exactness
    omits: list[str]
    bugs: list[BugResult]
    ranking: list[RankedRow]
    fix: Fix
    patterns: list[Pattern]
    verification: None = None
    warnings: list[str] = field(default_factory=list)
