"""The kinds of job that callers know. The rest are the service's own errands."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from modelblame.contract import resources
from modelblame.contract.resources import Job, ModelJob
from modelblame.reporting import plots
from modelblame_service.domain.versions import models
from modelblame_service.jobs import access
from modelblame_service.settings import CallbackKind
from modelblame_service.store.tables import JobRecord


@dataclass(frozen=True)
class Kind:
    noun: CallbackKind
    collection: str
    resource: type[Job]


KINDS = {
    **dict.fromkeys(("registration", "refit", "import"), Kind("model", "models", ModelJob)),
    "holdout": Kind("holdout", "holdouts", resources.HoldoutJob),
    "fix": Kind("fix", "fixes", resources.FixJob),
    "diagnosis": Kind("diagnosis", "diagnoses", resources.DiagnosisJob),
    "comparison": Kind("comparison", "comparisons", resources.ComparisonJob),
    "evaluation": Kind("evaluation", "evaluations", resources.EvaluationJob),
    "transfer": Kind("transfer", "transfers", resources.TransferJob),
}
#: By kind, the plots of its result.
_PLOTS: dict[str, Callable[[Any], list[plots.Panel]]] = {
    "comparison": lambda result: plots.ease_of_change(result.curves),
    "diagnosis": lambda result: plots.causes(result.causes),
    "evaluation": lambda result: plots.evaluation(result.charts),
}


def kind_in(collection: str) -> str:
    """For example, `diagnosis` for `diagnoses`."""
    return next(name for name, kind in KINDS.items() if kind.collection == collection)


def describe(job: JobRecord) -> Job:
    resource = KINDS[job.kind].resource
    return models.describe(job) if resource is ModelJob else access.describe(resource, job)


def panels(job: JobRecord) -> list[plots.Panel]:
    resource: Any = describe(job)
    return _PLOTS[job.kind](access.require_result(resource.result))
