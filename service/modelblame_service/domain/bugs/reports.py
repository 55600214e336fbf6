"""Store reported bugs."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from modelblame.contract.options import Labels, Options
from modelblame.contract.resources import BugReport, ModelResult
from modelblame.errors import listing
from modelblame_service.domain.access.tokens import Caller
from modelblame_service.domain.bugs import storing, verdicts
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.problems import within_limit
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt, digest, once
from modelblame_service.store.tables import ModelRecord


class Bug(BaseModel):
    """An input that the model gets wrong, with its correct label."""

    model_config = ConfigDict(extra="allow", frozen=True, coerce_numbers_to_str=True)

    id: str | None = Field(
        None,
        min_length=1,
        max_length=200,
        description="Default: its position in a fix, or a digest of its content when stored.",
    )
    features: dict[str, Any] = Field(description="By name, in any order. `null` is a gap.")
    label: Labels = Field(description="Of several outputs: a mapping of some of them to values.")


class BugsRequest(Options):
    model_id: models.ModelId
    bugs: list[Bug] = Field(min_length=1)


def check(bugs: Sequence[Bug], model: ModelResult, field: str = "bugs") -> None:
    signature = model.signature
    for place, bug in enumerate(bugs):
        signature.check_features(bug.features, f"{field}[{place}].features")
        signature.check_query(bug.features, f"{field}[{place}].features")
        signature.by_output(bug.label, f"{field}[{place}].label")


def ignored(bugs: Sequence[Bug]) -> list[str]:
    extra = sorted({name for bug in bugs for name in bug.model_extra or ()})
    return [f"Ignored fields that a bug does not have: {listing(extra)}."] if extra else []


def report_bugs(
    backend: Backend, request: BugsRequest, caller: Caller, receipt: Receipt | None = None
) -> BugReport:
    """Bugs for a model that is still being registered are kept, and checked afterwards."""
    within_limit(len(request.bugs), backend.settings.max_bugs, "bugs", "bugs", "MAX_BUGS")
    registration = resolve(backend, request.model_id)
    if (model := models.result_of(registration)) is not None:
        check(request.bugs, model)
    return store(backend, registration.model, request.bugs, caller.name, receipt, merge_for(caller))


def merge_for(caller: Caller) -> storing.Merge:
    """One who may read every bug may also replace any."""
    return storing.merge if caller.may("reviewer") else storing.merge_own


def store(
    backend: Backend,
    model: ModelRecord,
    bugs: Sequence[Bug],
    reporter: str,
    receipt: Receipt | None = None,
    merge: storing.Merge = storing.merge,
) -> BugReport:
    """The same id twice is one bug, whose latest report stands."""
    named = {bug.id or id_of(bug.features, bug.label): bug for bug in bugs}
    contents = {name: storing.Content(bug.features, bug.label) for name, bug in named.items()}
    with backend.database.writing() as session:
        models.find(session, model.id)
        added = once(session, receipt, lambda: merge(session, model.name, contents, reporter))
    verdicts.request_from(backend, model)
    return BugReport(model_id=model.id, bug_ids=list(named), added=added, warnings=ignored(bugs))


def id_of(features: dict[str, Any], label: Labels) -> str:
    """For a bug that comes without one."""
    return digest(features, label)[:16]
