"""Questions about traffic and about a mean prediction, and what a result says of them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from pydantic import ConfigDict, Field

from modelblame.contract.conditions import Where
from modelblame.contract.options import Label, Options
from modelblame.contract.signature import Signature
from modelblame.errors import InputError, listing

#: Where an expected mean came from. See `ComplaintResult`.
Expectation: TypeAlias = Literal[
    "complaint", "earlier_version", "earlier_predictions", "earlier_traffic", "training_rows"
]
IN_PLACE_OF_BUGS = (
    "A complaint, or in a fix the wrong rows of traffic, takes the place of bugs. Give only one."
)


class TrafficChoice(Options):
    where: Where | None = Field(
        None,
        description="Take the served rows that meet these. It may name `served_at`, `label`, "
        "`prediction`, features and other columns. Left out: the newest week of traffic.",
    )


class MeanComplaint(Options):
    """The mean prediction of some served rows is not as expected."""

    model_config = ConfigDict(serialize_by_alias=True)

    where: Where = Field({}, description="Only the rows of the traffic that meet these.")
    expected: Annotated[float, Field(strict=True)] | None = Field(
        None,
        description="The mean that they should have: a value, or the probability of `class`. "
        "Left out: the mean before the change.",
    )
    label: Label | None = Field(None, alias="class", description="Default: the positive class.")

    def check(self, signature: Signature) -> None:
        """Refuse what does not suit the model."""
        classes, expected = signature.classes, self.expected or 0
        if classes is None:
            if self.label is not None:
                raise InputError("The model predicts values; leave class out.", "complaint.class")
            signature.check_label(expected, "complaint.expected")
            return
        if self.label is not None:
            signature.check_label(self.label, "complaint.class")
        elif len(classes) > 2:
            raise InputError(
                f"complaint.class is missing. Name one of {listing(classes, 20)}.",
                "complaint.class",
            )
        if not 0 <= expected <= 1:
            raise InputError(
                f"complaint.expected is {expected:g}; send a probability from 0 to 1.",
                "complaint.expected",
                expected,
            )


class AboutTraffic(Options):
    """The fields by which a fix or a diagnosis asks about traffic."""

    traffic: TrafficChoice | None = Field(
        None, description="Served rows. Without `complaint`, a fix takes the wrong ones as bugs."
    )
    complaint: MeanComplaint | None = Field(
        None, description="In place of bugs. Without `traffic`, it is about the newest week's."
    )

    @property
    def names_traffic(self) -> bool:
        return self.traffic is not None or self.complaint is not None


@dataclass(frozen=True)
class TrafficUsed:
    """The served rows that a result is about: `rows` of them meet `where`.

    `sampled` of those were read, and `labelled` of these have a label. `compared` counts the rows
    of earlier traffic and of other segments that were read beside them.
    """

    where: Where
    rows: int
    sampled: int
    labelled: int
    compared: int
    first_served_at: datetime | None
    last_served_at: datetime | None


@dataclass(frozen=True)
class ComplaintResult:
    """A complaint about a mean, as the model stands: of values, or of the probability of `label`.

    Unless the complaint gave it, `expected` is the first of these that there is: the
    `earlier_version`'s mean on the same rows, with `since`; that of the `earlier_predictions` that
    were logged for the segment; this model's on the segment's `earlier_traffic`, or on its
    `training_rows`.
    """

    where: Where
    label: Label | None
    rows: int
    mean: float
    expected: float
    expected_from: Expectation


@dataclass(frozen=True)
class Gap:
    """How a complaint's mean moved. The gap is its distance from `expected`.

    `closed` is the share of the gap that went: negative if it grew, and null if there was none.
    """

    mean_before: float
    mean_after: float
    expected: float
    closed: float | None
