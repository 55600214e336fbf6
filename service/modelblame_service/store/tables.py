"""The SQL schema. Every change here needs a migration."""

from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import JSON, DateTime, ForeignKey, MetaData, TypeDecorator, UniqueConstraint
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

    @property
    def id(self) -> str:
        return f"{self.name}:{self.version}"

    def artifact(self, name: str) -> str:
        return f"{self.folder}/{name}"


class JobRecord(Record):
    __tablename__ = "jobs"

    id: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    queue: Mapped[str]
    model_key: Mapped[int] = mapped_column(ForeignKey("models.key"), index=True)
    #: A job that must end before this one starts.
    after: Mapped[str | None]
    request: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    #: The HTTP request that made it, for the logs.
    request_id: Mapped[str | None]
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

    model: Mapped[ModelRecord] = relationship(lazy="joined", innerjoin=True)


class ReceiptRecord(Record):
    """What a request made, so that sending it again makes nothing."""

    __tablename__ = "receipts"

    digest: Mapped[str] = mapped_column(unique=True)
    fingerprint: Mapped[str]
    outcome: Mapped[dict[str, Any]]
