"""What on a version waits for a person. It is worked out afresh from the newest jobs."""

from collections.abc import Iterator, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from modelblame.contract.diagnoses import Cause
from modelblame.contract.resources import EvaluationJob
from modelblame.contract.team import Todo, TodoKind
from modelblame.errors import show
from modelblame.reporting import wording
from modelblame.reporting.verdicts import is_offered
from modelblame_service.domain.bugs import verdicts
from modelblame_service.domain.decisions import decided, refits, repairs, reviews
from modelblame_service.domain.questions import diagnoses, fixes
from modelblame_service.domain.team.standing import Standing
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.jobs import access, lifecycle
from modelblame_service.problems import NotFound
from modelblame_service.store import events
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import EventRecord, JobRecord, ModelRecord

#: By kind, how many of the newest jobs are looked at. An evaluation replaces those before it.
_RECENT = {"diagnosis": 5, "evaluation": 1, "fix": 5}
_MOST_COUNTED, _MOST_NAMED = 1000, 3


def of(backend: Backend, model_id: str) -> list[Todo]:
    """The most pressing first. What two jobs both found is listed under the newer one."""
    registration = models.get(backend, model_id)
    model, table = registration.model, TrainingData.of(backend, registration)
    with backend.database.reading() as session:
        jobs = {kind: _recent(session, model, kind) for kind in _RECENT}
        found = [
            *_causes(session, model, jobs["diagnosis"]),
            *_checks(jobs["evaluation"]),
            *_rows(session, model, table, jobs["fix"]),
            *_bugs(session, model),
            *_refit(session, model),
        ]
        done = _marked_done(session, [own.job_id for own in found])
    return [own for own in found if own.job_id not in done]


def mark_done(backend: Backend, model_id: str, job_id: str, person: str) -> None:
    """Take a job off the list, for everyone. For example, once its cause is mended upstream."""
    with backend.database.writing() as session:
        model, job = models.find(session, model_id).model, lifecycle.find(session, job_id)
        if job is None or job.model_key != model.key or job.kind not in _RECENT:
            raise NotFound(
                f"{model.id} has no diagnosis, evaluation or fix {show(job_id)}.", "job_id", job_id
            )
        if not _marked_done(session, [job_id]):
            events.add(session, model, person, "marked_done", job.kind, job_id)


def _marked_done(session: Session, job_ids: Sequence[str | None]) -> set[str | None]:
    query = select(EventRecord.subject_id).filter_by(action="marked_done")
    return set(session.scalars(query.where(EventRecord.subject_id.in_(job_ids))))


def _recent(session: Session, model: ModelRecord, kind: str) -> Sequence[JobRecord]:
    query = select(JobRecord).filter_by(model_key=model.key, kind=kind, status="succeeded")
    return session.scalars(query.order_by(JobRecord.key.desc()).limit(_RECENT[kind])).all()


def _causes(session: Session, model: ModelRecord, jobs: Sequence[JobRecord]) -> Iterator[Todo]:
    """Causes whose repair is on offer and not yet accepted, and those to be mended elsewhere."""
    standing = [*map(repairs.describe, decided.repair_records(session, model))]

    def is_open(cause: Cause) -> bool:
        if cause.repair is None:
            return True
        return is_offered(cause) and repairs.find_same(cause.repair, standing) is None

    known: list[object] = []
    for job in jobs:
        new = []
        for cause in access.require_result(diagnoses.describe(job).result).causes:
            identity = cause.side, cause.fault, cause.column, wording.segment_of(cause)
            if identity not in known and is_open(cause):
                new.append(cause)
            known.append(identity)
        if new:
            named = _first_few([_name_cause(cause) for cause in new])
            yield _about(
                job, "causes", len(new), f"{wording.count(len(new), 'new cause')}: {named}"
            )


def _name_cause(cause: Cause) -> str:
    segment = wording.segment_of(cause)
    where = f" where {wording.describe_where(segment)}" if segment else ""
    return wording.name_cause(cause) + where


def _checks(jobs: Sequence[JobRecord]) -> Iterator[Todo]:
    for job in jobs:
        checks = access.require_result(access.describe(EvaluationJob, job).result).checks
        if failed := [own.name for own in checks if not (own.passed or own.stretch)]:
            summary = f"{wording.count(len(failed), 'failed check')}: {_first_few(failed)}"
            yield _about(job, "checks", len(failed), summary)


def _rows(
    session: Session, model: ModelRecord, table: TrainingData, jobs: Sequence[JobRecord]
) -> Iterator[Todo]:
    results = [access.require_result(fixes.describe(job).result) for job in jobs]
    if not (ranked := [row for result in results for row in result.reviewable]):
        return
    unlisted = Standing.of(session, model, table, ranked).undecided
    undecided = frozenset(unlisted)
    for job, result in zip(jobs, results, strict=True):
        left = undecided & {row.key for row in result.reviewable}
        if left & unlisted:
            rows, complaint = wording.count(len(left), "row"), wording.name_complaint(result)
            yield _about(job, "rows", len(left), f"{rows} to review, blamed for {complaint}")
        unlisted -= left


def _bugs(session: Session, model: ModelRecord) -> Iterator[Todo]:
    if count := verdicts.counts(session, model)["open"]:
        yield Todo(kind="bugs", count=count, summary=wording.count(count, "open bug"))


def _refit(session: Session, model: ModelRecord) -> Iterator[Todo]:
    rows, is_all = reviews.pending_rows(session, model, _MOST_COUNTED)
    count = rows + len(decided.pending_repairs(session, model))
    if (count or not is_all) and not refits.up_to_date(session, model):
        decisions = f"{'' if is_all else 'At least '}{wording.count(count, 'decision')}"
        summary = f"{decisions} that the model has not been trained with"
        yield Todo(kind="refit", count=count, summary=summary)


def _about(job: JobRecord, kind: TodoKind, count: int, summary: str) -> Todo:
    origin = {"job_id": job.id, "alert": job.about.get("alert"), "created_at": job.created_at}
    return Todo(kind=kind, count=count, summary=summary, **origin)


def _first_few(names: Sequence[str]) -> str:
    more = [f"and {len(names) - _MOST_NAMED:,} more"] if len(names) > _MOST_NAMED else []
    return "; ".join([*names[:_MOST_NAMED], *more])
