"""The use case of asking for a fix."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from modelblame.errors import listing
from modelblame.options import FixOptions, choose_method
from modelblame.resources import FixJob, ModelResult
from modelblame.results import Label
from modelblame.signature import require_unique
from modelblame_service import models
from modelblame_service.backend import Backend
from modelblame_service.jobs import access
from modelblame_service.jobs.lifecycle import Lane
from modelblame_service.problems import within_limit
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord


class Bug(BaseModel):
    """An input that the model gets wrong, with its correct label."""

    model_config = ConfigDict(extra="allow", frozen=True, coerce_numbers_to_str=True)

    id: str | None = Field(None, min_length=1, max_length=200, description="Default: its position.")
    features: dict[str, Any] = Field(description="By name, in any order. `null` is a gap.")
    label: Label


class FixRequest(FixOptions):
    model_id: models.ModelId
    bugs: list[Bug] = Field(min_length=1)

    @property
    def options(self) -> FixOptions:
        return FixOptions(**{name: getattr(self, name) for name in FixOptions.model_fields})


def bug_ids(bugs: Sequence[Bug]) -> list[str]:
    return [str(place) if bug.id is None else bug.id for place, bug in enumerate(bugs)]


def ignored(bugs: Sequence[Bug]) -> list[str]:
    extra = sorted({name for bug in bugs for name in bug.model_extra or ()})
    return [f"Ignored fields that a bug does not have: {listing(extra)}."] if extra else []


def request_fix(backend: Backend, request: FixRequest, receipt: Receipt | None = None) -> JobRecord:
    settings = backend.settings
    within_limit(len(request.bugs), settings.max_bugs, "bugs", "bugs", "MAX_BUGS")
    within_limit(request.budget, settings.max_budget, "rows", "budget", "MAX_BUDGET")
    within_limit(request.ranked, settings.max_ranked, "rows", "limit", "MAX_RANKED")
    require_unique(bug_ids(request.bugs))
    registration = models.get(backend, request.model_id)
    if (model := models.result_of(registration)) is not None:
        _check(request, model)
    lane: Lane = "quick" if request.verify == "none" else "slow"
    return models.start_job(backend, registration, "fix", lane, request, receipt)


def _check(request: FixRequest, model: ModelResult) -> None:
    """Refuse now what the worker would refuse later."""
    choose_method(request.method, model.methods)
    signature = model.signature
    for place, bug in enumerate(request.bugs):
        signature.check_features(bug.features, f"bugs[{place}].features")
        signature.check_label(bug.label, f"bugs[{place}].label")


def describe(job: JobRecord) -> FixJob:
    return FixJob.model_validate(access.describe(job))
