"""What a diagnosis is asked, and what it returns."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from pydantic import Field

from modelblame.contract.conditions import Where
from modelblame.contract.options import Options
from modelblame.contract.repairs import Repair
from modelblame.contract.result import Result
from modelblame.contract.results import HoldoutOutcome, Retrained
from modelblame.contract.versions import Diff

Fault: TypeAlias = Literal["labels", "scaled", "stuck", "duplicates"]


NO_BUGS = "There are no bugs, and no holdout to take errors from. Name some bugs, or add a holdout."


class DiagnosisOptions(Options):
    max_refits: int = Field(
        8, ge=0, le=200, strict=True, description="The most trainings. With 0, nothing is proven."
    )


@dataclass(frozen=True)
class Contrast:
    """The evidence as a histogram: the group's and the other rows' shares in each bin."""

    title: str
    bins: list[str]
    group: list[float]
    rest: list[float]


@dataclass(frozen=True)
class CauseVerification:
    """What retraining with the repair did. `holdout` leaves out rows that have the fault too."""

    bugs_fixed: int
    holdout: HoldoutOutcome | None
    holdout_rows_left_out: int = 0
    retrained: Retrained = "whole"


@dataclass(frozen=True)
class Cause:
    """A group of training rows, with what is wrong with them.

    `examples` holds training ids, and `helps` the ids of bugs whose loss the repair lowers.
    `proven` means that it helps some bugs, and improves the holdout beyond the noise of retraining.
    """

    where: Where
    rows: int
    fault: Fault
    column: str | None
    evidence: str
    examples: list[str]
    helps: list[str]
    repair: Repair
    proven: bool
    verification: CauseVerification | None
    contrast: Contrast = field(repr=False)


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
    #: With `since`: what the difference means, if no group of rows can be at fault.
    advice: str | None = None
