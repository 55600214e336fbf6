"""The SQL schema. Every change here needs a migration."""

import json
import zlib
from datetime import UTC, date, datetime
from typing import Any, ClassVar

import numpy as np
from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    ForeignKey,
    Index,
    LargeBinary,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
    true,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


def now() -> datetime:
    return datetime.now(UTC)


class UtcTime(TypeDecorator[datetime]):
    """SQLite forgets time zones."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Value(TypeDecorator[Any]):
    """A label of any type, as JSON text. In a JSON column, SQLite would turn 1.0 into 1."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Any) -> Any:
        return None if value is None else json.loads(value)


class ValueOrNull(Value):
    """The same for a column that is never NULL, where None is JSON's null."""

    cache_ok = True
    should_evaluate_none = True

    def process_bind_param(self, value: Any, dialect: Any) -> str:
        return json.dumps(value)


class Positions(TypeDecorator[Any]):
    """A rising array of row positions, as a compressed bitmap. NULL reads as empty."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> bytes:
        return zlib.compress(b"" if value is None else np.packbits(np.bincount(value) > 0).data)

    def process_result_value(self, value: Any, dialect: Any) -> Any:
        bits = b"" if value is None else zlib.decompress(value)
        return np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8)))

    def compare_values(self, x: Any, y: Any) -> bool:
        return np.array_equal(x, y)


class Pairs(TypeDecorator[Any]):
    """A (2, n) array of integers, compressed. NULL reads as empty."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> bytes:
        return zlib.compress(b"" if value is None else np.asarray(value, "<i8").tobytes())

    def process_result_value(self, value: Any, dialect: Any) -> Any:
        return np.frombuffer(b"" if value is None else zlib.decompress(value), "<i8").reshape(2, -1)

    def compare_values(self, x: Any, y: Any) -> bool:
        return np.array_equal(x, y)


class Numbers(TypeDecorator[Any]):
    """An array of floats, compressed. NULL reads as empty."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> bytes:
        return zlib.compress(b"" if value is None else np.asarray(value, "<f8").tobytes())

    def process_result_value(self, value: Any, dialect: Any) -> Any:
        return np.frombuffer(b"" if value is None else zlib.decompress(value), "<f8")

    def compare_values(self, x: Any, y: Any) -> bool:
        return np.asarray(x, "<f8").tobytes() == np.asarray(y, "<f8").tobytes()


class Record(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {datetime: UtcTime, dict[str, Any]: JSON(none_as_null=True)}

    #: Orders a table's rows, and is the cursor of its pages.
    key: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)
    created_at: Mapped[datetime] = mapped_column(default=now)


class ModelRecord(Record):
    """A deleted model keeps its row, so that its version is never given out again."""

    __tablename__ = "models"
    __table_args__ = (UniqueConstraint("name", "version"),)

    name: Mapped[str]
    version: Mapped[int]
    #: Its artifacts' folder. It is random, so that no name ever becomes a path.
    folder: Mapped[str]
    #: The fields of its registration.
    fields: Mapped[dict[str, Any]]
    #: The job that makes it ready.
    job_id: Mapped[str]
    deleted: Mapped[bool] = mapped_column(default=False)
    #: The id of the version that it is a refit of.
    parent: Mapped[str | None] = mapped_column(index=True)
    #: Its URI in an outside registry.
    source: Mapped[str | None] = mapped_column(index=True)
    #: What that URI stood for, since a registry may give the same one to another model.
    source_identity: Mapped[str | None]
    #: The holdout that has replaced the one it was registered with.
    holdout: Mapped[dict[str, Any] | None]
    #: The fields of its `TrainingLimits`, once a worker has read them from the model. With
    #: several outputs, those of each by its name.
    limits: Mapped[dict[str, Any] | None]
    #: Of a refit without an id column that lacks some rows: the ids that its rows had before.
    row_ids: Mapped[Any] = mapped_column(Positions, deferred=True, nullable=True)
    #: Once it is deleted: the positions of the rows that are kept for the sake of its decisions.
    kept_rows: Mapped[Any] = mapped_column(Positions, deferred=True, nullable=True)
    #: The `Signature` that those rows are read with. NULL if none are kept.
    kept_signature: Mapped[dict[str, Any] | None]
    #: Its verdicts, counted by status. The rest of its name's bugs are unchecked.
    open_bugs: Mapped[int] = mapped_column(default=0, server_default="0")
    fixed_bugs: Mapped[int] = mapped_column(default=0, server_default="0")
    closed_bugs: Mapped[int] = mapped_column(default=0, server_default="0")
    unusable_bugs: Mapped[int] = mapped_column(default=0, server_default="0")

    @property
    def id(self) -> str:
        return f"{self.name}:{self.version}"

    @property
    def outputs(self) -> list[str]:
        """The names of its outputs, if it has several."""
        return list(self.fields.get("label_columns") or ())

    @property
    def is_language(self) -> bool:
        """False until a worker has opened its folder."""
        return bool(self.fields.get("language"))

    def artifact(self, name: str) -> str:
        return f"{self.folder}/{name}"


class JobRecord(Record):
    __tablename__ = "jobs"
    __table_args__ = (Index("ix_jobs_kind", "model_key", "kind", "key"),)

    id: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    queue: Mapped[str]
    model_key: Mapped[int] = mapped_column(ForeignKey("models.key"), index=True)
    #: A job that must end before this one starts.
    after: Mapped[str | None]
    request: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    #: The HTTP request that made it, for the logs.
    request_id: Mapped[str | None]
    #: The few fields of its own that this kind of job shows, without loading the whole request.
    about: Mapped[dict[str, Any]] = mapped_column(default=dict)
    status: Mapped[str] = mapped_column(default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0.0)
    stage: Mapped[str | None]
    result: Mapped[dict[str, Any] | None]
    error: Mapped[dict[str, Any] | None]
    #: Counts the starts. Only the current attempt may write to the job.
    attempt: Mapped[int] = mapped_column(default=0)
    failures: Mapped[int] = mapped_column(default=0)
    #: While it runs, when its lease ends; while it is queued, when it may start.
    due_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    #: True from when it ends until what follows from that, such as callbacks, has been queued.
    just_ended: Mapped[bool] = mapped_column(default=False, index=True)

    model: Mapped[ModelRecord] = relationship(lazy="joined", innerjoin=True)


class ReceiptRecord(Record):
    """What a request made, so that sending it again makes nothing."""

    __tablename__ = "receipts"

    digest: Mapped[str] = mapped_column(unique=True)
    fingerprint: Mapped[str]
    outcome: Mapped[dict[str, Any]]


class TokenRecord(Record):
    """A revoked token keeps its row, so that its name in the reviews means one holder."""

    __tablename__ = "tokens"

    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    revoked_at: Mapped[datetime | None]


class SignInRecord(Record):
    """One browser's sign-in to the page. Its cookie is worth nothing without this."""

    __tablename__ = "sign_ins"

    digest: Mapped[str] = mapped_column(unique=True)
    #: The name of the token that it was made with.
    token: Mapped[str]


class BugRecord(Record):
    """A bug belongs to a model's name, and so to all its versions."""

    __tablename__ = "bugs"
    __table_args__ = (UniqueConstraint("name", "id"), Index(None, "name", "key"))

    name: Mapped[str]
    id: Mapped[str]
    features: Mapped[dict[str, Any]]
    label: Mapped[Any] = mapped_column(ValueOrNull)
    #: Of a language model's bug: what the model said, and the wrong words in that.
    output: Mapped[Any] = mapped_column(Value, nullable=True)
    span: Mapped[Any] = mapped_column(Value, nullable=True)
    reporter: Mapped[str]
    #: What a search looks in. A migration that rebuilds this table must restore its triggers.
    text: Mapped[str] = mapped_column(Text, deferred=True, server_default="")


class BugReportRecord(Record):
    """That a reporter's token has sent a bug, and under which id. The bug may have another."""

    __tablename__ = "bug_reports"
    __table_args__ = (UniqueConstraint("name", "reporter", "sent_id"),)

    name: Mapped[str]
    reporter: Mapped[str]
    sent_id: Mapped[str]
    bug_key: Mapped[int] = mapped_column(ForeignKey("bugs.key", ondelete="CASCADE"), index=True)


class BugTotalRecord(Record):
    """How many bugs a name has."""

    __tablename__ = "bug_totals"

    name: Mapped[str] = mapped_column(unique=True)
    total: Mapped[int]


class VerdictRecord(Record):
    """What one version makes of one bug. Until a worker has found out, the bug counts as open."""

    __tablename__ = "verdicts"
    __table_args__ = (
        UniqueConstraint("model_key", "bug_key"),
        Index(None, "model_key", "closed", "finding", "bug_key"),
    )

    model_key: Mapped[int] = mapped_column(ForeignKey("models.key"))
    bug_key: Mapped[int] = mapped_column(ForeignKey("bugs.key", ondelete="CASCADE"), index=True)
    #: open, fixed or unusable.
    finding: Mapped[str | None]
    prediction: Mapped[Any] = mapped_column(Value, nullable=True)
    problem: Mapped[str | None]
    closed: Mapped[bool] = mapped_column(default=False)


class ReviewRecord(Record):
    """Kept as long as its model's name, and never changed but to be marked undone.

    A later version gets a copy with the same id.
    """

    __tablename__ = "reviews"
    __table_args__ = (
        UniqueConstraint("model_key", "id"),
        Index(None, "model_key", "key"),
        Index("ix_reviews_standing", "model_key", "undone_at", "row"),
        Index("ix_reviews_training_id", "model_key", "training_id", "key"),
        Index("ix_reviews_reviewer", "model_key", "reviewer", "key"),
    )

    id: Mapped[str]
    model_key: Mapped[int] = mapped_column(ForeignKey("models.key"))
    #: The id of the version that it was made on.
    model_id: Mapped[str]
    training_id: Mapped[str]
    #: The row's position in this version's table, or -1 if a refit left it out.
    row: Mapped[int]
    old_label: Mapped[Any] = mapped_column(Value)
    label: Mapped[Any] = mapped_column(Value)
    reviewer: Mapped[str]
    remove: Mapped[bool] = mapped_column(default=False, server_default=false())
    #: True for a copy that a registration took from an earlier version.
    carried: Mapped[bool] = mapped_column(default=False, server_default=false())
    #: Of several outputs: the one that the labels are of. A removal still takes the whole row.
    output: Mapped[str | None]
    #: The outside annotation that it came from.
    origin: Mapped[str | None]
    undone_at: Mapped[datetime | None]
    undone_by: Mapped[str | None]


#: What a list of reviews can be narrowed to. Each has a partial index.
REVIEW_KINDS = {
    "kept": ~ReviewRecord.remove & (ReviewRecord.label == ReviewRecord.old_label),
    "relabelled": ReviewRecord.label != ReviewRecord.old_label,
    "removed": ReviewRecord.remove.is_(true()),
    "undone": ReviewRecord.undone_at.is_not(None),
}
for _kind, _rows in REVIEW_KINDS.items():
    _columns = ReviewRecord.model_key, ReviewRecord.key
    Index(f"ix_reviews_{_kind}", *_columns, sqlite_where=_rows, postgresql_where=_rows)


class RepairRecord(Record):
    """Kept as reviews are. A refit's copies are already made in its table."""

    __tablename__ = "repairs"
    __table_args__ = (UniqueConstraint("model_key", "id"),)

    id: Mapped[str]
    model_key: Mapped[int] = mapped_column(ForeignKey("models.key"))
    #: The id of the version that it was made on.
    model_id: Mapped[str]
    #: Its condition and its action.
    content: Mapped[dict[str, Any]]
    #: How many rows it changes, of those that it covers. Other decisions may have the rest.
    rows: Mapped[int]
    #: The positions in this version's table of the rows that it covers, which are found once.
    positions: Mapped[Any] = mapped_column(Positions, deferred=True)
    #: True for a copy that a registration took from an earlier version.
    carried: Mapped[bool] = mapped_column(default=False, server_default=false())
    #: The positions of its rows that had changed when it was carried, which it leaves alone.
    spared: Mapped[Any] = mapped_column(Positions, deferred=True, nullable=True)
    #: If it deduplicates: which rows are copies of each other. See `BoundRepair.copies`.
    copies: Mapped[Any] = mapped_column(Pairs, deferred=True, nullable=True)
    #: If it shifts or lists labels: the one for each of `positions`. See `BoundRepair.targets`.
    targets: Mapped[Any] = mapped_column(Numbers, deferred=True, nullable=True)
    reviewer: Mapped[str]
    undone_at: Mapped[datetime | None]
    undone_by: Mapped[str | None]


class EventRecord(Record):
    """One thing that a person did to a model. `contract.team.Event` explains the columns."""

    __tablename__ = "events"
    __table_args__ = (Index(None, "name", "key"),)

    name: Mapped[str]
    model_id: Mapped[str]
    person: Mapped[str]
    action: Mapped[str]
    kind: Mapped[str]
    subject_id: Mapped[str | None] = mapped_column(index=True)
    count: Mapped[int] = mapped_column(BigInteger)


class ReservationRecord(Record):
    """A training row that one reviewer is about to decide. It lapses soon after `created_at`."""

    __tablename__ = "reservations"
    __table_args__ = (UniqueConstraint("model_key", "row"),)

    model_key: Mapped[int] = mapped_column(ForeignKey("models.key"))
    #: The row's position in that version's table.
    row: Mapped[int]
    reviewer: Mapped[str]
    #: Tells apart the browsers that are signed in with one token. Empty for the API.
    seat: Mapped[str]


class TrafficFileRecord(Record):
    """One Parquet file of the rows that a model's name was served on one day, in UTC."""

    __tablename__ = "traffic_files"
    __table_args__ = (Index(None, "name", "day"),)

    name: Mapped[str]
    day: Mapped[date]
    artifact: Mapped[str] = mapped_column(unique=True)
    #: True if it holds labels that came later for that day's rows, and no rows of its own.
    only_labels: Mapped[bool]
    rows: Mapped[int] = mapped_column(BigInteger)
    #: Its bytes in the store, and in memory.
    size: Mapped[int] = mapped_column(BigInteger)
    unpacked_size: Mapped[int] = mapped_column(BigInteger)
    #: Their names, as a list.
    columns: Mapped[Any] = mapped_column(Value)
    last_served_at: Mapped[datetime | None]
    #: When the last of its rows arrived.
    received_at: Mapped[datetime] = mapped_column(default=now)


class TrafficDropRecord(Record):
    """How much of a name's traffic one setting has dropped."""

    __tablename__ = "traffic_drops"
    __table_args__ = (UniqueConstraint("name", "setting"),)

    name: Mapped[str]
    setting: Mapped[str]
    rows: Mapped[int] = mapped_column(BigInteger)
    last_day: Mapped[date]


class SuiteRecord(Record):
    """The checks that every version of a name is held to."""

    __tablename__ = "suites"

    name: Mapped[str] = mapped_column(unique=True)
    content: Mapped[dict[str, Any]]


class ProjectRecord(Record):
    """A Label Studio project whose annotations are read."""

    __tablename__ = "label_studio_projects"

    project: Mapped[int] = mapped_column(unique=True)
    #: `reviews` for training rows that were sent there, or `bugs` for production predictions.
    purpose: Mapped[str]
    name: Mapped[str]
    #: As it was given, so that a bare name or an alias goes on following its model.
    model_id: Mapped[str]
