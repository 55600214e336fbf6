"""What the service says of the rows that a model was served."""

from datetime import datetime
from typing import Literal, TypeAlias

from pydantic import Field

from modelblame.contract.resources import BugReport, Resource
from modelblame.contract.result import Result

Period: TypeAlias = Literal["hour", "day"]


class TrafficReport(BugReport):
    """What became of one batch of traffic."""

    rows: int = Field(description="How many served rows the batch held.")
    labels: int = Field(description="How many earlier rows it gave a label.")


class TrafficPeriod(Resource):
    """The traffic of an hour or a day. A figure is null if no row has what it needs."""

    start: datetime | None = Field(description="In UTC. Null for the total.")
    rows: int
    labelled_rows: int
    mean_prediction: float | None = Field(
        description="The mean value. For two classes, the mean probability of the positive one, "
        "where a row without a probability counts as 0 or 1. Null for more classes."
    )
    loss: float | None = Field(description="The mean over the labelled rows. See `loss_name`.")
    error_rate: float | None = Field(description="The share of labelled rows that are wrong.")
    class_shares: dict[str, float] | None = Field(description="How often each is predicted.")
    coverage: float | None = Field(
        None, description="For a quantile: the share of labels at or under their predictions."
    )


class TrafficSummary(Result, Resource):
    """The rows that a model was served, by hour or by day."""

    model_id: str = Field(description="The version whose classes and tolerances were used.")
    by: Period
    loss_name: str = Field(
        description="The model's own, such as `mean_squared_error`, `mean_pinball_loss` or "
        "`log_loss`; or `error_rate` for a classifier whose labelled rows have no probability."
    )
    total: TrafficPeriod
    periods: list[TrafficPeriod] = Field(description="Those that have rows, oldest first.")
    warnings: list[str]


class ForgottenTraffic(Resource):
    rows: int = Field(description="How many were forgotten.")
