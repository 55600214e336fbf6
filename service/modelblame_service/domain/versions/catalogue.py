"""Models as a person browses them: by name, and from one version to those around it."""

import re
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from modelblame.contract.resources import Status
from modelblame_service.domain.versions import models
from modelblame_service.store.pages import Page, PageQuery, page_of
from modelblame_service.store.tables import JobRecord, ModelRecord


class Browsing(BaseModel):
    search: str = Field("", max_length=200)
    status: Status | None = None
    order: Literal["newest", "oldest", "name"] = "newest"


@dataclass(frozen=True)
class Neighbours:
    """Ids of other versions of the name that have not failed."""

    before: str | None
    after: str | None
    newest: str | None


def names(session: Session, browsing: Browsing, page: PageQuery) -> Page[JobRecord]:
    """For each name, its newest version of those that match. A failed one only if all have failed.

    A search such as `churn:1` matches that version of each name that contains `churn`.
    """
    key, piece = ModelRecord.key, browsing.search.strip()
    newest_usable = func.max(key).filter(JobRecord.status.not_in(("failed", "cancelled")))
    best = select(func.coalesce(newest_usable, func.max(key))).select_from(ModelRecord)
    best = best.join(JobRecord, JobRecord.id == ModelRecord.job_id)
    if numbered := re.fullmatch(r"(.*):([0-9]{0,9})", piece):
        piece = numbered[1]
        best = best.where(ModelRecord.version == int(numbered[2])) if numbered[2] else best
    if browsing.status is not None:
        best = best.where(JobRecord.status == browsing.status)
    best = best.where(ModelRecord.name.icontains(piece, autoescape=True)).group_by(ModelRecord.name)
    return _page(session, select(ModelRecord).where(key.in_(best.correlate(None))), browsing, page)


def newest_versions(session: Session, among: list[str]) -> dict[str, JobRecord]:
    """By name, whatever their status."""
    keys = select(func.max(ModelRecord.key)).where(
        ModelRecord.name.in_(among), ~ModelRecord.deleted
    )
    newest = ModelRecord.key.in_(keys.group_by(ModelRecord.name).correlate(None))
    return {job.model.name: job for job in session.scalars(models.registrations().where(newest))}


def deleted_ids(session: Session, name: str) -> set[str]:
    query = select(ModelRecord.version).filter_by(name=name, deleted=True)
    return {f"{name}:{version}" for version in session.scalars(query)}


def versions(session: Session, name: str, browsing: Browsing, page: PageQuery) -> Page[JobRecord]:
    query = select(ModelRecord).filter_by(name=name, deleted=False)
    return _page(session, query, browsing, page, one_name=True)


def version_counts(session: Session, among: list[str]) -> dict[str, int]:
    query = select(ModelRecord.name, func.count()).where(ModelRecord.name.in_(among))
    return dict(session.execute(query.where(~ModelRecord.deleted).group_by(ModelRecord.name)).all())


def neighbours(session: Session, model: ModelRecord) -> Neighbours:
    version, others = ModelRecord.version, models.usable(model.name).limit(1)
    earlier, later = others.where(version < model.version), others.where(version > model.version)
    queries = (
        earlier.order_by(version.desc()),
        later.order_by(version),
        later.order_by(version.desc()),
    )
    return Neighbours(*(None if own is None else own.id for own in map(session.scalar, queries)))


def refits_of(session: Session, model: ModelRecord, most: int) -> list[JobRecord]:
    """Newest first."""
    query = models.registrations().where(ModelRecord.parent == model.id)
    return list(session.scalars(query.order_by(ModelRecord.key.desc()).limit(most)))


def _page(
    session: Session,
    query: Select[ModelRecord],
    browsing: Browsing,
    page: PageQuery,
    one_name: bool = False,
) -> Page[JobRecord]:
    if browsing.status is not None:
        query = query.join(JobRecord, JobRecord.id == ModelRecord.job_id)
        query = query.where(JobRecord.status == browsing.status)
    by = ModelRecord.version if one_name else ModelRecord.name if browsing.order == "name" else None
    found = page_of(session, ModelRecord, query, page, by, rising=browsing.order != "newest")
    own = select(JobRecord).where(JobRecord.id.in_([model.job_id for model in found.items]))
    jobs = {job.id: job for job in session.scalars(own)}
    return found.with_items([jobs[own.job_id] for own in found.items if own.job_id in jobs])
