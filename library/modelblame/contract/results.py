"""What a fix returns, from the library and from the service alike."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field

from modelblame.contract.complaints import ComplaintResult, Gap, TrafficUsed
from modelblame.contract.language import Span
from modelblame.contract.options import Label, Labels, Method, RankBy
from modelblame.contract.result import Result
from modelblame.contract.versions import Diff, RowChange

Exactness: TypeAlias = Literal["exact", "first_order", "heuristic"]
BugKind: TypeAlias = Literal["false_negative", "false_positive", "all"]
#: How much of a model a refit trains again.
Retrained: TypeAlias = Literal["whole", "last_layer"]
TableCheck: TypeAlias = Literal["verified", "mismatch", "unverifiable"]
Reading: TypeAlias = Literal["wrong_labels", "outside_data", "undecided", "supported", "base_model"]


@dataclass(frozen=True)
class Triage:
    """The likeliest cause of a bug. The counts are of training rows near it."""

    reading: Reading
    evidence: str
    near_rows: int
    near_with_label: int
    near_with_prediction: int
    near_ids: list[str]


@dataclass(frozen=True)
class BugResult:
    """A bug as the model sees it today. Of several outputs, it has those that are wrong."""

    id: str
    #: Null for a language model's bug that has only a `span`.
    label: Labels | None
    prediction: Labels
    loss: float
    triage: Triage
    #: With `since`: true if that version got it right, and this one gets it wrong.
    new: bool | None = None
    #: For a language model: the wrong words in `prediction`, as given or as found.
    span: Annotated[str | None, Field(exclude_if=lambda span: span is None)] = None


@dataclass(frozen=True)
class QueryRow:
    """A training row of a ranker's query. Its `place` is by the model's `score`, from 1."""

    training_id: str
    place: int
    label: Label
    score: float


@dataclass(frozen=True)
class RowInQuery:
    """The query of a ranked row, which stands at `place` of its `size` rows.

    Of a long query, `rows` has only the first ones and those around the ranked row.
    """

    id: str
    size: int
    place: int
    rows: list[QueryRow]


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
    #: With `since`. A `removed` row's id is `removed:` and then its id in that version.
    change: RowChange | None = None
    #: For a ranker, unless `include_rows` is false.
    query: Annotated[RowInQuery | None, Field(exclude_if=lambda query: query is None)] = None
    #: Of a model with several outputs: the one whose label is to blame.
    output: str | None = None
    #: For a language model: the characters of `label` that are to blame, as `[start, end]` pairs.
    spans: Annotated[list[Span] | None, Field(exclude_if=lambda spans: spans is None)] = None

    @property
    def key(self) -> tuple[str, str | None]:
        """Which label it is about. A row has one for each output."""
        return self.training_id, self.output


@dataclass(frozen=True)
class Change:
    """A new label for one row."""

    training_id: str
    label: Label
    new_label: Label
    #: Of a model with several outputs: the one that gets it.
    output: str | None = None

    @property
    def key(self) -> tuple[str, str | None]:
        """Which label it is about. A row has one for each output."""
        return self.training_id, self.output


@dataclass(frozen=True)
class Fix:
    """A small set of label changes. `loss_after`, `bugs_fixed` and `gap` are estimates."""

    changes: list[Change]
    loss_before: float
    loss_after: float | None
    bugs_fixed: int | None
    gap: Gap | None = None


@dataclass(frozen=True)
class Pattern:
    """A value, or a range `low` to `high`, that the ranked rows share beyond chance.

    With `since`, `table_share` is its share of the changed rows.
    """

    column: str
    value: Any
    low: Any
    high: Any
    count: int
    share: float
    table_share: float
    p_value: float


@dataclass(frozen=True)
class BugOutcome:
    """One bug under two models. `fixed` means wrong before, and right after."""

    id: str
    prediction_before: Labels
    prediction_after: Labels
    loss_before: float
    loss_after: float
    fixed: bool


@dataclass(frozen=True)
class HoldoutOutcome:
    """Losses are means over the holdout's rows."""

    rows: int
    loss_before: float
    loss_after: float
    newly_wrong: int
    newly_right: int
    metrics_before: dict[str, float]
    metrics_after: dict[str, float]
    #: The fall in the loss, in standard errors. Only a regressor with a loss other than squared
    #: error has it, and is judged by it. So is a ranker, for which it is the rise in NDCG.
    loss_z: float | None = None
    #: How many outputs the losses and the counts are summed over.
    outputs: int = 1


@dataclass(frozen=True)
class CheckOutcome:
    """One check of the model's suite."""

    name: str
    stretch: bool
    passed_before: bool
    passed_after: bool
    value_before: float | None
    value_after: float | None


@dataclass(frozen=True)
class Verification:
    """What really happened on retraining.

    When `reproduced` is false, "before" is a refit on unchanged labels, not the model itself.
    `holds_under_fresh_seed` is null unless a search ran and training is random.
    `false_alarm_rate` bounds how often the noise of training alone makes `beats_controls` true.
    `bugs_fixed` counts what this fix adds to the standing decisions, and `bugs_right` both.
    """

    loss_before: float
    loss_after: float
    bugs_fixed: int
    bugs: list[BugOutcome]
    beats_controls: bool | None
    control_losses: list[float]
    holdout: HoldoutOutcome | None
    reproduced: bool
    refits: int
    holds_under_fresh_seed: bool | None = None
    checks: list[CheckOutcome] = field(default_factory=list)
    false_alarm_rate: float | None = None
    retrained: Retrained = "whole"
    bugs_right: int | None = None
    #: For a complaint about a mean, which has no bugs.
    gap: Gap | None = None


@dataclass(frozen=True)
class Learning:
    """What a refit learned from the reviews. `rows` counts the unreviewed rows it relabelled."""

    choice: Literal["plain", "relabel"]
    rows: int
    reason: str


@dataclass(frozen=True, repr=False)
class RefitOutcome(Result):
    """A refit beside its parent.

    `bugs` holds the stored bugs that either of them gets wrong, or the newest 1,000 of them. The
    counts cover them all, and `bugs_omitted` says how many are not listed.
    """

    corrections: int
    bugs_fixed: int
    bugs_newly_wrong: int
    bugs: list[BugOutcome]
    holdout: HoldoutOutcome | None
    learning: Learning | None = None
    #: The rows that were left out, and those that had a value other than the label converted.
    removed: int = 0
    scaled: int = 0
    #: The rows that had cells swapped, recoded or filled, and those that had another weight.
    rewritten: int = 0
    weighted: int = 0
    retrained: Retrained = "whole"
    bugs_omitted: int = 0
    #: The holdout rows that show a repaired fault. They judge once mended, or else not at all.
    holdout_rows_mended: int = 0
    holdout_rows_left_out: int = 0
    #: The service's id of the parent's holdout that judged both.
    holdout_id: str | None = None


@dataclass(frozen=True)
class CurvePoint:
    """One method at one budget, averaged over `trials` bugs.

    The last two fields are the mean effect on the rest of the holdout.
    """

    method: Method
    bug_kind: BugKind
    budget: int
    trials: int
    mean_loss_drop: float
    standard_error: float | None
    fixed_share: float
    holdout_loss_change: float
    holdout_newly_wrong_share: float


@dataclass(frozen=True, repr=False)
class ComparisonResult(Result):
    """What each method's fixes did when the model was retrained with them."""

    curves: list[CurvePoint]
    warnings: list[str]
    holdout_id: str | None = None


@dataclass(frozen=True, repr=False)
class FixResult(Result):
    """The ranking, and a small set of label changes. `omits` is what the estimates leave out."""

    method: Method
    rank_by: RankBy
    exactness: Exactness
    omits: list[str]
    bugs: list[BugResult]
    ranking: list[RankedRow]
    fix: Fix
    patterns: list[Pattern]
    verification: Verification | None = None
    warnings: list[str] = field(default_factory=list)
    #: What to do next, if it is more than to review the rows.
    advice: str | None = None
    #: The service's id of the holdout that was used, if one was.
    holdout_id: str | None = None
    diff: Diff | None = None
    #: The service's id of the version that `diff` starts from.
    since: str | None = None
    traffic: TrafficUsed | None = None
    complaint: ComplaintResult | None = None

    @property
    def reviewable(self) -> list[RankedRow]:
        """The ranked rows that this version has."""
        return [row for row in self.ranking if row.change != "removed"]
