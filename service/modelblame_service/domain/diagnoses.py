"""The use case of asking for a diagnosis."""

from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from modelblame.contract.diagnoses import NO_BUGS, DiagnosisOptions
from modelblame.contract.resources import DiagnosisJob
from modelblame.errors import InputError
from modelblame_service.domain import models
from modelblame_service.domain.bugs.choice import BugChoice, ChosenBugs, NoOpenBugs
from modelblame_service.domain.registry import resolve
from modelblame_service.domain.since import Since, choose_since, earlier_version
from modelblame_service.jobs import access, lifecycle
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord

if TYPE_CHECKING:
    from modelblame.reporting.plots import Panel


class DiagnosisRequest(BugChoice, DiagnosisOptions):
    """With no bugs named or open, the holdout's errors are the bugs."""

    model_id: models.ModelId
    since: Since = None


class DiagnosisOrder(ChosenBugs, DiagnosisOptions):
    """A diagnosis as its job holds it."""

    #: True when the caller named no bugs, so that the holdout's errors may stand in.
    unnamed: bool


def request_diagnosis(
    backend: Backend,
    request: DiagnosisRequest,
    receipt: Receipt | None = None,
    alert: str | None = None,
) -> JobRecord:
    registration, most = resolve(backend, request.model_id), backend.settings.max_bugs
    request.check(models.result_of(registration), most)
    unnamed, since = not request.names_bugs, earlier_version(backend, registration, request.since)

    def create(session: Session) -> JobRecord:
        model = models.find(session, registration.model.id).model
        try:
            chosen = choose_since(session, model, request, since, most)
        except NoOpenBugs:
            if not unnamed:
                raise
            if models.lacks_holdout(session, model):
                raise InputError(NO_BUGS, "bugs") from None
            chosen = ChosenBugs(bugs=[])
        order = DiagnosisOrder(**dict(chosen), max_refits=request.max_refits, unnamed=unnamed)
        job = lifecycle.add(session, "diagnosis", "slow", model, order.model_dump(mode="json"))
        job.about = {"alert": alert}
        return job

    return access.submit(backend, receipt, create)


def describe(job: JobRecord) -> DiagnosisJob:
    return DiagnosisJob.model_validate(access.describe(job))


def panels(backend: Backend, job_id: str) -> "list[Panel]":
    from modelblame.reporting import plots  # matplotlib takes a second to import.

    result = access.require_result(describe(access.get(backend, job_id, "diagnosis")).result)
    return plots.causes(result.causes)
