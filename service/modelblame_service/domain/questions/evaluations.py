"""Use cases for evaluations, and for the suite that a model's name keeps."""

from typing import Any

from pydantic import Field, StrictBool
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from modelblame.contract.checks import EvaluationOptions
from modelblame.contract.resources import EvaluationJob, Origin
from modelblame.errors import show
from modelblame_service.domain.bugs.access import still_stored
from modelblame_service.domain.bugs.reports import Bug
from modelblame_service.domain.questions import fixes
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.jobs import access, lifecycle
from modelblame_service.problems import NotFound
from modelblame_service.store import events
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord, ModelRecord, SuiteRecord


class Suite(EvaluationOptions):
    report_bugs: StrictBool = Field(False, description="Store failed checks' failing rows as bugs.")


class EvaluationRequest(Suite):
    """Without `checks`, the saved suite supplies every field that is left out."""

    model_id: models.ModelId


class EvaluationOrder(Suite):
    """An evaluation as its job holds it."""

    #: By failed check, those of its failing rows whose correct label is known. The job adds them.
    failing: dict[str, list[Bug]] = Field(default_factory=dict)
    #: By failed check, how many such rows it has, where they were too many to keep them all.
    failing_totals: dict[str, int] | None = None


def request_evaluation(
    backend: Backend, request: EvaluationRequest, receipt: Receipt | None = None
) -> JobRecord:
    registration = resolve(backend, request.model_id)
    models.result_of(registration)
    models.require_holdout(backend, registration.model)
    given = request.model_dump(mode="json", exclude={"model_id"}, exclude_unset=True)
    if "checks" not in given:
        with backend.database.reading() as session:
            given = (_saved(session, registration.model) or {}) | given
    return models.start_job(backend, registration, "evaluation", "slow", given, receipt)


def queue_suite(session: Session, ended: JobRecord) -> None:
    """Evaluate a version that has just become ready, if its name has a suite."""
    is_new = ended.id == ended.model.job_id and ended.status == "succeeded"
    is_new = is_new and not ended.model.is_language
    if is_new and (content := _saved(session, ended.model)) is not None:
        lifecycle.add(session, "evaluation", "slow", ended.model, content)


def suite_of(backend: Backend, model: ModelRecord) -> Suite | None:
    with backend.database.reading() as session:
        content = _saved(session, model)
    return None if content is None else Suite.model_validate(content)


def get_suite(backend: Backend, model_id: str) -> Suite:
    if (suite := suite_of(backend, model := models.get(backend, model_id).model)) is None:
        raise NotFound(f"{show(model.name)} has no suite. Save one with PUT.", "id", model_id)
    return suite


def replace_suite(backend: Backend, model_id: str, suite: Suite) -> None:
    with backend.database.writing() as session:
        name = (model := models.find(session, model_id).model).name
        models.refuse_language(model, "A suite of checks")
        session.execute(delete(SuiteRecord).filter_by(name=name))
        content = suite.model_dump(mode="json", exclude_unset=True)
        session.add(SuiteRecord(name=name, content=content))


def delete_suite(backend: Backend, model_id: str, person: str) -> None:
    with backend.database.writing() as session:
        model = models.find(session, model_id).model
        if (saved := session.scalar(select(SuiteRecord).filter_by(name=model.name))) is not None:
            session.delete(saved)
            events.add(session, model, person, "deleted", "suite")


def order_of(backend: Backend, job_id: str) -> EvaluationOrder:
    return EvaluationOrder.model_validate(access.request_of(backend, job_id, "evaluation"))


def blame_check(backend: Backend, job_id: str, place: int, receipt: Receipt | None) -> JobRecord:
    """Start a fix for one check's failing rows. The fix says so if it has only some of them."""
    record, order = access.get(backend, job_id, "evaluation"), order_of(backend, job_id)
    checks = access.require_result(access.describe(EvaluationJob, record).result).checks
    if place >= len(checks):
        raise NotFound("The evaluation has no such check.")
    check, model = checks[place], record.model
    if kept := order.failing.get(check.name):
        asked, taken = fixes.FixRequest(model_id=model.id, bugs=kept), len(kept)
    elif stored := still_stored(backend, model, check.bug_ids):
        asked, taken = fixes.FixRequest(model_id=model.id, bug_ids=stored), len(stored)
    else:
        raise NotFound("That check's bugs have been deleted. Evaluate the model again.")
    totals = order.failing_totals  # Older evaluations have none.
    total = check.failures if totals is None else totals.get(check.name, taken)
    warnings = [describe_sample(taken, total)] if taken < total else []
    origin = Origin(evaluation_id=job_id, check=check.name, check_place=place)
    return fixes.request_fix(backend, asked, receipt, warnings, origin)


def describe_sample(taken: int, total: int) -> str:
    return (
        f"Only {taken:,} of the check's {total:,} failing rows, evenly spread, were kept for "
        "blaming (MODELBLAME_MAX_BUGS)."
    )


def _saved(session: Session, model: ModelRecord) -> dict[str, Any] | None:
    found = session.scalar(select(SuiteRecord).filter_by(name=model.name))
    return None if found is None else found.content
