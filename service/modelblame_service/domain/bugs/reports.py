"""Store reported bugs, and the wrong ones among logged predictions."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from modelblame.contract.options import Label, Options
from modelblame.contract.resources import BugReport, ModelResult
from modelblame.errors import listing
from modelblame.model.tasks import TASKS
from modelblame_service.domain.access.tokens import Caller
from modelblame_service.domain.bugs import storing, verdicts
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.jobs import access
from modelblame_service.problems import Busy, within_limit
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
    label: Label


class Prediction(Bug):
    """An input, what the deployed model said of it, and its true label."""

    prediction: Label


class BugsRequest(Options):
    model_id: models.ModelId
    bugs: list[Bug] = Field(min_length=1)


class PredictionsRequest(Options):
    model_id: models.ModelId
    predictions: list[Prediction]


def check(bugs: Sequence[Bug], model: ModelResult, field: str = "bugs") -> None:
    signature = model.signature
    for place, bug in enumerate(bugs):
        signature.check_features(bug.features, f"{field}[{place}].features")
        signature.check_label(bug.label, f"{field}[{place}].label")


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
    return store(
        backend, registration.model, request.bugs, caller.name, receipt, _merge_for(caller)
    )


def report_predictions(
    backend: Backend,
    request: PredictionsRequest,
    caller: Caller,
    patience: access.Patience,
    receipt: Receipt | None = None,
) -> BugReport:
    logged, most = request.predictions, backend.settings.max_predictions
    within_limit(len(logged), most, "rows", "predictions", "MAX_PREDICTIONS")
    registration = access.wait(backend, resolve(backend, request.model_id).id, patience)
    if (model := models.result_of(registration)) is None:
        raise Busy(f"{registration.model.id} is still being registered. Send these again shortly.")
    check(logged, model, "predictions")
    return store(
        backend, registration.model, _wrong(logged, model), caller.name, receipt, _merge_for(caller)
    )


def _merge_for(caller: Caller) -> storing.Merge:
    """One who may read every bug may also replace any."""
    return storing.merge if caller.may("reviewer") else storing.merge_own


def _wrong(logged: Sequence[Prediction], model: ModelResult) -> list[Prediction]:
    code = model.signature.check_label
    labels = [code(row.label, "label") for row in logged]
    said = [code(row.prediction, f"predictions[{n}].prediction") for n, row in enumerate(logged)]
    task = TASKS[model.task](
        len(model.classes or ()),
        tolerance=model.tolerance or 0.0,
        relative_tolerance=model.relative_tolerance or 0.0,
    )
    return list(compress(logged, task.wrong(np.array(said), np.array(labels))))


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


def id_of(features: dict[str, Any], label: Label) -> str:
    """For a bug that comes without one."""
    return digest(features, label)[:16]
