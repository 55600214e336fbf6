"""The service's resources, as the API writes them and the client reads them."""

from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from modelblame.contract.conditions import Where
from modelblame.contract.diagnoses import DiagnosisResult
from modelblame.contract.evaluations import EvaluationResult
from modelblame.contract.options import Label, Labels, Method
from modelblame.contract.repairs import with_action_fields
from modelblame.contract.result import Result
from modelblame.contract.results import ComparisonResult, FixResult, RefitOutcome, TableCheck
from modelblame.contract.signature import Feature, Signature, TaskName
from modelblame.contract.versions import Carried

Status: TypeAlias = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Role: TypeAlias = Literal["reporter", "reviewer", "admin"]
BugStatus: TypeAlias = Literal["open", "fixed", "closed", "unusable"]
TransferAction: TypeAlias = Literal["log_fix", "register_version", "send_tasks", "sync"]
ENDED: tuple[Status, ...] = ("succeeded", "failed", "cancelled")


class Resource(BaseModel):
    """Unknown fields are ignored, so that an older client can read a newer service."""

    model_config = ConfigDict(frozen=True)


class Problem(Resource):
    """An error, as RFC 9457 lays it out. `detail` gives the cause and the remedy."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    field: str | None = None
    value: Any = None


class Job(Resource):
    """Work that the service does in the background. Once it has succeeded, it has a `result`."""

    id: str
    status: Status
    progress: float = Field(description="The share of the work that is done, from 0 to 1.")
    stage: str | None = Field(description="What the job is doing or waiting for.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    error: Problem | None

    def _repr_html_(self) -> str | None:
        result = getattr(self, "result", None)
        return result._repr_html_() if isinstance(result, Result) else None


class Output(Resource):
    """One of a model's several outputs, named after its column of labels."""

    name: str
    task: TaskName
    classes: list[Label] | None
    positive_label: Label | None
    threshold: float | None
    tolerance: float | None
    relative_tolerance: float | None
    loss: str | None
    loss_tolerance: float | None


class BugsSince(Resource):
    """What a language model makes of the bugs that the version before it had."""

    since: str = Field(description="That version's id.")
    gone: int = Field(description="How many of its open bugs this version does not have.")
    left: int = Field(description="How many it still has.")
    back: int = Field(description="How many stored bugs it has, which that version did not.")

    def describe(self) -> str:
        counts = f"{self.gone:,} gone, {self.left:,} still there"
        back = f" Stored bugs that only this version has: {self.back:,}." * bool(self.back)
        return f"Open bugs of {self.since}: {counts}.{back}"


class ModelResult(Result, Resource):
    """What registration found."""

    estimator: str
    task: TaskName
    rows: int
    holdout_rows: int = Field(description="Of the holdout that stands, or 0.")
    features: list[Feature]
    classes: list[Label] | None
    positive_label: Label | None
    threshold: float | None
    tolerance: float | None
    relative_tolerance: float | None = Field(
        None, description="A share of the label. An error is a bug when it passes both tolerances."
    )
    loss: str | None = Field(
        None,
        description="What a regressor is judged by, such as `squared_error` or `quantile:0.9`.",
    )
    loss_tolerance: float | None = Field(None, description="A bug's own loss passes this too.")
    group_column: str | None = Field(None, description="A ranker's: the column of queries.")
    methods: list[Method] = Field(description="Best first.")
    table_check: TableCheck
    outputs: list[Output] | None = Field(
        None,
        description="If there are several. Each has its own classes and tolerances, and the "
        "model's `task` is that of the first.",
    )
    refit: RefitOutcome | None = None
    carried: Carried | None = Field(
        None, description="Earlier versions' decisions. Null if none were looked for."
    )
    bugs_since: BugsSince | None = Field(
        None, description="A language model's, if an earlier version had checked some bugs."
    )
    warnings: list[str]

    @property
    def signature(self) -> Signature:
        each = [Signature(self.features, o.classes, output=o.name) for o in self.outputs or ()]
        return Signature(
            self.features,
            self.classes,
            self.group_column,
            each or None,
            language=self.task == "language",
        )


class Holdout(Resource):
    """The labelled rows that a version is judged on."""

    id: str = Field(description="Results name it as `holdout_id`.")
    rows: int
    created_at: datetime = Field(description="When it was sent.")


class ModelJob(Job):
    """One immutable version of a model. Its id is `name:version`."""

    name: str
    version: int
    parent: str | None = Field(description="The version that this one is a refit of.")
    source: str | None = Field(description="Its URI in an outside registry.")
    label_column: str | None = Field(description="Null until a worker has found it, if not given.")
    label_columns: list[str] = Field([], description="In its place, for several outputs.")
    id_column: str | None
    weight_column: str | None
    runtime: str | None
    holdout: Holdout | None = Field(None, description="The one that stands.")
    result: ModelResult | None


class HoldoutJob(Job):
    """A fresh holdout, which stands once it has been checked against the model."""

    model_id: str
    result: Holdout | None


class Origin(Resource):
    """What a fix or a diagnosis came from. One that goes on from a fix keeps that fix's origin."""

    alert: str | None = Field(None, description="The name of an alert.")
    alert_labels: dict[str, str] = Field({}, description="Those that may say which rows it means.")
    alert_url: str | None = Field(None, description="Its `generatorURL`: where its rule is shown.")
    evaluation_id: str | None = Field(None, description="The evaluation in which a check failed.")
    check: str | None = Field(None, description="That check's name.")
    check_place: int | None = Field(None, description="Its place among the checks, from 0.")
    search: str | None = Field(None, description="The search on the page that found the bugs.")
    fix_id: str | None = Field(None, description="The fix that it goes on from.")


class FixJob(Job):
    model_id: str
    alert: str | None = Field(description="The name of the alert that started it.")
    origin: Origin | None = Field(None, description="Null if its bugs were just chosen or sent.")
    result: FixResult | None = Field(
        description="While a fix is being verified, this already holds its ranking."
    )


class DiagnosisJob(Job):
    model_id: str
    alert: str | None = Field(description="The name of the alert that started it.")
    origin: Origin | None = Field(None, description="Null if its bugs were just chosen or sent.")
    result: DiagnosisResult | None


class ComparisonJob(Job):
    model_id: str
    result: ComparisonResult | None


class EvaluationJob(Job):
    model_id: str
    result: EvaluationResult | None


class StoredBug(Resource):
    """A reported bug, as one version of its model sees it."""

    id: str
    model_id: str
    status: BugStatus = Field(
        description="`fixed`: this version gets it right. `unusable`: it cannot take this input."
    )
    features: dict[str, Any]
    label: Labels | None = Field(description="Null for a language model's bug with only a `span`.")
    output: str | None = Field(None, description="What a language model said, as reported.")
    span: str | None = Field(None, description="The wrong words in that.")
    prediction: Labels | None = Field(description="Null until a worker has run this version on it.")
    problem: str | None = Field(description="Why it is unusable.")
    reporter: str
    created_at: datetime


class BugReport(Resource):
    model_id: str
    bug_ids: list[str] = Field(description="The bugs that were kept, new or not.")
    added: int = Field(description="How many of them are new.")
    warnings: list[str]


class Review(Resource):
    """A person's decision on a training row. Equal labels mean that the old one was confirmed."""

    id: str
    model_id: str = Field(description="The version that it was made on.")
    training_id: str
    old_label: Label
    label: Label
    reviewer: str
    created_at: datetime
    undone_at: datetime | None
    undone_by: str | None
    output: str | None = Field(None, description="Of several: the one that the labels are of.")
    remove: bool = Field(False, description="The row is left out. Its label stays as it was.")
    carried: bool = Field(False, description="It came from an earlier version, by row identity.")


@with_action_fields(omit_unset=False)
class StoredRepair(Resource):
    """A person's decision on a group of training rows. It has one action."""

    id: str
    model_id: str = Field(description="The version that it was made on.")
    where: Where
    rows: int = Field(description="How many rows it changes or removes.")
    reviewer: str
    created_at: datetime
    undone_at: datetime | None
    undone_by: str | None
    carried: bool = Field(False, description="It came from an earlier version, by row identity.")

    if TYPE_CHECKING:  # A type checker cannot see the actions' fields.

        def __getattr__(self, name: str) -> Any: ...


class Token(Resource):
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None
    token: str | None = Field(None, description="The secret. It is shown once, when it is made.")


class TransferResult(Resource):
    summary: str
    url: str | None = Field(None, description="Where to see it on the outside server.")
    project: int | None = Field(None, description="The Label Studio project.")
    source: str | None = Field(None, description="The MLflow version that was made.")
    count: int = Field(0, description="The tasks, reviews or bugs that were added or changed.")
    warnings: list[str] = Field(default_factory=list)


class TransferJob(Job):
    """Something sent to, or fetched from, MLflow or Label Studio."""

    model_id: str
    action: TransferAction
    result: TransferResult | None
