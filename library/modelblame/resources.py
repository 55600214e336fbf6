"""The service's resources, as the API writes them and the client reads them."""

from datetime import datetime
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from modelblame.options import Method
from modelblame.results import ComparisonResult, FixResult, Label, TableCheck
from modelblame.signature import Feature, Signature

Status: TypeAlias = Literal["queued", "running", "succeeded", "failed", "cancelled"]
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
    id: str
    status: Status
    progress: float = Field(description="The share of the work that is done, from 0 to 1.")
    stage: str | None = Field(description="What the job is doing or waiting for.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    error: Problem | None


class ModelResult(Resource):
    estimator: str
    task: Literal["regression", "binary", "multiclass"]
    rows: int
    holdout_rows: int
    features: list[Feature]
    classes: list[Label] | None
    positive_label: Label | None
    threshold: float | None
    tolerance: float | None
    methods: list[Method] = Field(description="Best first.")
    table_check: TableCheck
    warnings: list[str]

    @property
    def signature(self) -> Signature:
        return Signature(self.features, self.classes)


class ModelJob(Job):
    """One immutable version of a model. Its id is `name:version`."""

    name: str
    version: int
    label_column: str
    id_column: str | None
    weight_column: str | None
    result: ModelResult | None


class FixJob(Job):
    model_id: str
    result: FixResult | None = Field(
        description="While a fix is being verified, this already holds its ranking."
    )


class ComparisonJob(Job):
    model_id: str
    result: ComparisonResult | None
