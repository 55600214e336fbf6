"""What a diagnosis is asked, and what it returns."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from pydantic import Field

from modelblame.contract.complaints import ComplaintResult, Gap, TrafficUsed
from modelblame.contract.conditions import Where
from modelblame.contract.options import Options
from modelblame.contract.repairs import Repair
from modelblame.contract.result import Result
from modelblame.contract.results import HoldoutOutcome, Retrained
from modelblame.contract.versions import Diff

Fault: TypeAlias = Literal[
    "labels",
    "shifted",
    "immature",
    "missing",
    "duplicates",
    "scaled",
    "offset",
    "swapped",
    "recoded",
    "stuck",
    "leak",
    "drift",
    "uncovered",
    "settings",
    "words",
]
Side: TypeAlias = Literal["training", "serving", "world", "settings"]

MOST_REFITS = 200
NO_BUGS = "There are no bugs, and no holdout to take errors from. Name some bugs, or add a holdout."


class DiagnosisOptions(Options):
    max_refits: int = Field(
        8,
        ge=0,
        le=MOST_REFITS,
        strict=True,
        description="The most trainings. With 0, nothing is proven.",
    )


@dataclass(frozen=True)
class Contrast:
    """The evidence as a histogram: the group's and the other rows' shares in each bin.

    `after` has the group's once its action is made, if that changes its values or labels.
    """

    title: str
    bins: list[str]
    group: list[float]
    rest: list[float]
    after: list[float] | None = None
    #: Whether the other rows are the same segment's earlier traffic.
    rest_is_earlier: bool = False


@dataclass(frozen=True)
class CauseVerification:
    """What retraining with the repair did, or for a serving fault what its correction did.

    Holdout rows that show the fault are mended, or left out where the action cannot mend them.
    """

    bugs_fixed: int
    holdout: HoldoutOutcome | None
    holdout_rows_left_out: int = 0
    retrained: Retrained = "whole"
    holdout_rows_mended: int = 0
    #: For a complaint about a mean.
    gap: Gap | None = None


@dataclass(frozen=True)
class Cause:
    """A group of rows, with what is wrong with them.

    On the `training` side, `examples` holds training ids and `repair` mends the table. On the
    `serving` side the rows are served ones, the table is to be left alone, and `correction` says
    what to undo upstream. `helps` holds the ids of bugs whose loss that lowers, and `explains` is
    the cause's share of the excess loss. A cause that is not `proven` is only a lead.
    """

    where: Where
    rows: int
    fault: Fault
    column: str | None
    evidence: str
    examples: list[str]
    helps: list[str]
    repair: Repair | None
    proven: bool
    verification: CauseVerification | None
    contrast: Contrast = field(repr=False)
    side: Side = "training"
    #: None in a result that an earlier release stored.
    explains: float | None = None
    correction: Repair | None = None
    #: Whether it was found in traffic. Its `examples` are then ids of traffic.
    in_traffic: bool = False


@dataclass(frozen=True, repr=False)
class DiagnosisResult(Result):
    """`causes` is best first, and empty when there is none. `bugs` counts those that were used."""

    causes: list[Cause]
    bugs: int
    refits: int
    warnings: list[str] = field(default_factory=list)
    holdout_id: str | None = None
    diff: Diff | None = None
    #: The service's id of the version that `diff` starts from.
    since: str | None = None
    #: What to do next, or what is known of the loss that has no cause.
    advice: str | None = None
    #: The share of the excess loss that no cause accounts for.
    unexplained: float | None = None
    traffic: TrafficUsed | None = None
    complaint: ComplaintResult | None = None
