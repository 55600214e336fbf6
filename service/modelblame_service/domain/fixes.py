"""The use case of asking for a fix."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, model_validator
from sqlalchemy.orm import Session

from modelblame.contract.options import FixOptions, Label, choose_method
from modelblame.contract.resources import FixJob
from modelblame.contract.signature import require_unique
from modelblame.errors import InputError, show
from modelblame_service.domain import models
from modelblame_service.domain.bugs import reports
from modelblame_service.domain.bugs.access import named, open_bugs
from modelblame_service.domain.bugs.reports import Bug
from modelblame_service.domain.registry import resolve
from modelblame_service.jobs import access, lifecycle
from modelblame_service.jobs.lifecycle import Lane
from modelblame_service.problems import within_limit
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord, ModelRecord


class FixRequest(FixOptions):
    model_id: models.ModelId
    bugs: list[Bug] | None = Field(
        None, min_length=1, description="Left out: the model's open stored bugs."
    )
    bug_ids: list[str] | None = Field(
        None, min_length=1, description="Take these stored bugs, open or not."
    )
    where: dict[str, Label] = Field(
        {}, description="Take only the open bugs whose features have these values."
    )

    @model_validator(mode="after")
    def _one_choice_of_bugs(self) -> Self:
        if sum(map(bool, (self.bugs, self.bug_ids, self.where))) > 1:
            raise ValueError("Send at most one of bugs, bug_ids and where")
        return self


class Order(FixOptions):
    """A fix as its job holds it. Stored bugs are copied in, so later reports do not change it."""

    bugs: list[Bug]
    #: True when they were taken for being open, which some may turn out not to be.
    only_wrong: bool = False
    warnings: list[str] = Field(default_factory=list)

    @property
    def options(self) -> FixOptions:
        return FixOptions(**{name: getattr(self, name) for name in FixOptions.model_fields})

    @property
    def bug_ids(self) -> list[str]:
        return [str(place) if bug.id is None else bug.id for place, bug in enumerate(self.bugs)]


class NoOpenBugs(InputError):
    def __init__(self, model_id: str, where: Mapping[str, Label] | None = None) -> None:
        narrowed = f" with {show(where)}" if where else ""
        super().__init__(
            f"{model_id} has no open bugs{narrowed}. Report some, or send them as bugs.", "bugs"
        )


def request_fix(
    backend: Backend, request: FixRequest, receipt: Receipt | None = None, alert: str | None = None
) -> JobRecord:
    settings, count = backend.settings, len(request.bugs or request.bug_ids or ())
    within_limit(count, settings.max_bugs, "bugs", "bugs", "MAX_BUGS")
    within_limit(request.budget, settings.max_budget, "rows", "budget", "MAX_BUDGET")
    within_limit(request.ranked, settings.max_ranked, "rows", "limit", "MAX_RANKED")
    registration = resolve(backend, request.model_id)
    if (result := models.result_of(registration)) is not None:
        # Refuse now what the worker would refuse later.
        choose_method(request.method, result.methods)
        reports.check(request.bugs or [], result)

    def create(session: Session) -> JobRecord:
        model = models.find(session, registration.model.id).model
        order = _order(session, model, request, settings.max_bugs)
        require_unique(order.bug_ids)
        lane: Lane = "quick" if request.verify == "none" else "slow"
        job = lifecycle.add(session, "fix", lane, model, order.model_dump(mode="json"))
        job.about = {"alert": alert}
        return job

    return access.submit(backend, receipt, create)


def _order(session: Session, model: ModelRecord, request: FixRequest, most: int) -> Order:
    options = request.model_dump(include=set(FixOptions.model_fields))
    if request.bugs:
        return Order(**options, bugs=request.bugs, warnings=reports.ignored(request.bugs))
    if request.bug_ids:
        stored = named(session, model, request.bug_ids)
    elif not (stored := open_bugs(session, model, request.where, most + 1)):
        raise NoOpenBugs(model.id, request.where)
    cut = f"Only the newest {most:,} open bugs were taken (MODELBLAME_MAX_BUGS)."
    return Order(
        **options,
        bugs=[Bug(id=bug.id, features=bug.features, label=bug.label) for bug in stored[-most:]],
        only_wrong=not request.bug_ids,
        warnings=[cut] if len(stored) > most else [],
    )


def describe(job: JobRecord) -> FixJob:
    return FixJob.model_validate(access.describe(job))


def inputs_of(backend: Backend, fix_id: str) -> dict[str, dict[str, Any]]:
    """By bug id, the features that the fix was asked about."""
    with backend.database.reading() as session:
        order = Order.model_validate(access.require(session, fix_id, "fix").request)
    return {name: bug.features for name, bug in zip(order.bug_ids, order.bugs, strict=True)}
