"""The use case of asking for a diagnosis."""

from collections.abc import Sequence

from modelblame.contract.complaints import IN_PLACE_OF_BUGS, AboutTraffic
from modelblame.contract.conditions import Where
from modelblame.contract.diagnoses import MOST_REFITS, NO_BUGS, DiagnosisOptions, DiagnosisResult
from modelblame.contract.resources import DiagnosisJob, Origin
from modelblame.contract.spelling import match_columns
from modelblame.errors import InputError, listing
from modelblame.reporting.origins import origin_of
from modelblame.reporting.wording import describe_where
from modelblame_service.domain.bugs.choice import BugChoice, ChosenBugs, NoOpenBugs
from modelblame_service.domain.questions.narrowing import holdout_columns
from modelblame_service.domain.questions.since import Since, choose_since
from modelblame_service.domain.questions.traffic import check_traffic, has_traffic
from modelblame_service.domain.traffic.alerted import AlertTime
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.jobs import access
from modelblame_service.problems import Conflict
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord


class DiagnosisRequest(AboutTraffic, BugChoice, DiagnosisOptions):
    """Given nothing, it takes the newest traffic, and the open bugs or the holdout's errors."""

    model_id: models.ModelId
    since: Since = None


class DiagnosisOrder(AboutTraffic, ChosenBugs, DiagnosisOptions):
    """A diagnosis as its job holds it."""

    #: True when the caller named no bugs, so that the holdout's errors may stand in.
    unnamed: bool
    #: True when traffic that was not asked for is to be used too, if it can be.
    tries_traffic: bool = False
    #: Set for an alert's job, which takes the traffic of that time that meets the alert's labels.
    alert_time: AlertTime | None = None


def request_diagnosis(
    backend: Backend,
    request: DiagnosisRequest,
    receipt: Receipt | None = None,
    warnings: Sequence[str] = (),
    origin: Origin | None = None,
) -> JobRecord:
    """`warnings` are about the choice of bugs, and go into the result."""
    if job := access.repeated(backend, receipt):
        return job
    registration = resolve(backend, request.model_id)
    if request.complaint is not None and request.names_bugs:
        raise InputError(IN_PLACE_OF_BUGS, "bugs")
    check_traffic(backend, registration, request)
    unnamed, of_traffic = not request.names_bugs, request.names_traffic
    is_bare = unnamed and not of_traffic and request.since is None
    tries_traffic = is_bare and has_traffic(backend, registration)
    try:
        chosen = choose_since(backend, registration, request, request.since, not of_traffic)
    except NoOpenBugs:
        if not unnamed or registration.model.is_language:
            raise
        if not tries_traffic:
            require_holdout_errors(backend, registration, {})
        chosen = ChosenBugs(bugs=[])
    order = DiagnosisOrder(
        **request.model_dump(include={*DiagnosisOptions.model_fields, *AboutTraffic.model_fields}),
        **dict(chosen.with_warnings(warnings)),
        unnamed=unnamed,
        tries_traffic=tries_traffic,
    )
    content = order.model_dump(mode="json")
    about = {"alert": None, "origin": origin and origin.model_dump()}
    return models.start_job(backend, registration, "diagnosis", "slow", content, receipt, **about)


def order_of(backend: Backend, job_id: str) -> DiagnosisOrder:
    return DiagnosisOrder.model_validate(access.request_of(backend, job_id, "diagnosis"))


def more_refits(order: DiagnosisOrder, result: DiagnosisResult) -> int | None:
    """A higher limit to try, if the result warns that its refits ran out and there is one."""
    higher = min(max(3 * order.max_refits, DiagnosisOptions().max_refits), MOST_REFITS)
    ran_out = any("max_refits" in warning for warning in result.warnings)
    return higher if ran_out and higher > order.max_refits else None


def request_with_more_refits(backend: Backend, job_id: str, receipt: Receipt | None) -> JobRecord:
    """Ask a diagnosis's question again, with the limit that `more_refits` gives."""
    earlier = describe(access.get(backend, job_id, "diagnosis"))
    order = order_of(backend, job_id)
    if (most := more_refits(order, access.require_result(earlier.result))) is None:
        raise Conflict("More refits would not help this diagnosis.")
    registration = models.get(backend, earlier.model_id)
    content = order.model_dump(mode="json") | {"max_refits": most}
    about = {"alert": None, "origin": origin_of(earlier).model_dump()}
    return models.start_job(backend, registration, "diagnosis", "slow", content, receipt, **about)


def require_holdout_errors(backend: Backend, registration: JobRecord, where: Where) -> None:
    """With no open bug that meets `where`, raise unless the holdout's errors can stand in."""
    model = registration.model
    with backend.database.reading() as session:
        if models.lacks_holdout(session, model):
            raise NoOpenBugs(model.id, where) if where else InputError(NO_BUGS, "bugs")
    if where and (columns := holdout_columns(backend, registration)):
        found = match_columns(where, columns)
        if lacking := [name for name in where if name not in found]:
            raise InputError(
                f"{model.id} has no open bugs with {describe_where(where)}, and its holdout has "
                f"no column {listing(lacking)} to find such errors by.",
                "bugs",
            )


def describe(job: JobRecord) -> DiagnosisJob:
    return access.describe(DiagnosisJob, job)
