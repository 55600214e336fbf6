"""The use case of asking for a fix."""

from collections.abc import Sequence
from typing import Any

from modelblame.contract.complaints import IN_PLACE_OF_BUGS, AboutTraffic
from modelblame.contract.options import FixOptions, choose_method
from modelblame.contract.resources import FixJob, Origin
from modelblame.errors import InputError
from modelblame_service.domain.bugs.choice import BugChoice, ChosenBugs
from modelblame_service.domain.bugs.storing import Content
from modelblame_service.domain.questions.since import Since, choose_since
from modelblame_service.domain.questions.traffic import check_traffic
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.jobs import access
from modelblame_service.jobs.lifecycle import Lane
from modelblame_service.problems import within_limit
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord


class FixRequest(AboutTraffic, BugChoice, FixOptions):
    model_id: models.ModelId
    since: Since = None


class Order(AboutTraffic, ChosenBugs, FixOptions):
    """A fix as its job holds it."""

    @property
    def options(self) -> FixOptions:
        return FixOptions(**{name: getattr(self, name) for name in FixOptions.model_fields})


def request_fix(
    backend: Backend,
    request: FixRequest,
    receipt: Receipt | None = None,
    warnings: Sequence[str] = (),
    origin: Origin | None = None,
) -> JobRecord:
    """`warnings` are about the choice of bugs, and go into the result."""
    if job := access.repeated(backend, receipt):
        return job
    settings = backend.settings
    within_limit(request.budget, settings.max_budget, "rows", "budget", "MAX_BUDGET")
    within_limit(request.ranked, settings.max_ranked, "rows", "limit", "MAX_RANKED")
    registration = resolve(backend, request.model_id)
    if (result := models.result_of(registration)) is not None:
        choose_method(request.method, result.methods)
    for name in ("since", "traffic", "complaint"):
        if getattr(request, name) is not None:
            models.require_one_output(registration.model, name, name)
    if (of_traffic := request.names_traffic) and request.names_bugs:
        raise InputError(IN_PLACE_OF_BUGS, "bugs")
    check_traffic(backend, registration, request)
    chosen = choose_since(backend, registration, request, request.since, not of_traffic)
    given = request.model_dump(include={*FixOptions.model_fields, *AboutTraffic.model_fields})
    order = Order(**given, **dict(chosen.with_warnings(warnings)))
    quick = request.verify == "none" and chosen.since is None and chosen.choose_again is None
    lane: Lane = "quick" if quick and not of_traffic else "slow"
    content = order.model_dump(mode="json")
    about = {"alert": None, "origin": origin and origin.model_dump()}
    return models.start_job(backend, registration, "fix", lane, content, receipt, **about)


def describe(job: JobRecord) -> FixJob:
    return access.describe(FixJob, job)


def order_of(backend: Backend, fix_id: str) -> Order:
    return Order.model_validate(access.request_of(backend, fix_id, "fix"))


def same_bugs(job: JobRecord, order: Order) -> dict[str, Any]:
    """The fields of a request, for a fix or a diagnosis, that name this fix's bugs again."""
    result, inputs = access.require_result(describe(job).result), order.inputs
    same = {"model_id": job.model.id, "since": order.since}
    if result.traffic is not None:  # By now, the newest week may be another.
        return same | {"traffic": {"where": result.traffic.where}, "complaint": order.complaint}
    given = dict(zip(order.bug_ids, order.bugs, strict=True))
    bugs = [{"id": bug.id, "features": inputs[bug.id], "label": bug.label} for bug in result.bugs]
    if job.model.is_language:
        bugs = [{**Content.of(given[bug.id])._asdict(), "id": bug.id} for bug in result.bugs]
    return same | {"bugs": bugs if order.bugs else None}
