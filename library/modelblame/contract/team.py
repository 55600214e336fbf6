"""The resources by which a team shares its work on a model."""

from datetime import datetime
from typing import Literal, TypeAlias

from pydantic import Field

from modelblame.contract.resources import Resource
from modelblame.contract.results import RankedRow

Deed: TypeAlias = Literal[
    "decided", "undid", "refitted", "closed", "reopened", "marked_done", "deleted"
]
TodoKind: TypeAlias = Literal["causes", "checks", "rows", "bugs", "refit"]


class Event(Resource):
    """One thing that a person did to a model, such as undoing a repair."""

    person: str = Field(description="The name of their token, or a Label Studio annotator.")
    action: Deed
    kind: str = Field(
        description="What they did it to: `review`, `repair`, `bug`, `traffic`, `suite`, `check`, "
        "`model`, or a kind of job such as `fix`."
    )
    subject_id: str | None = Field(description="Its id. Of several, the first one's.")
    count: int = Field(description="How many reviews, bugs or rows of traffic. Otherwise 1.")
    model_id: str = Field(description="The version that they were working on.")
    summary: str = Field(description="The same in words, as in `removed row 7`.")
    created_at: datetime


class Todo(Resource):
    """Something on one version that waits for a person."""

    kind: TodoKind = Field(
        description="New `causes`, failed `checks`, `rows` to review, open `bugs`, or decisions "
        "that await a `refit`."
    )
    count: int
    summary: str
    job_id: str | None = Field(None, description="The diagnosis, evaluation or fix to open.")
    alert: str | None = Field(None, description="The name of the alert that started that job.")
    created_at: datetime | None = Field(None, description="When that job was asked for.")


class NextRows(Resource):
    """The rows of a fix that one reviewer is to decide next."""

    rows: list[RankedRow] = Field(description="In the ranking's order. Empty if none is free.")
