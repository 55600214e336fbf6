"""The kinds of job that callers know. The rest are the service's own errands."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from modelblame.contract.resources import Job
from modelblame.reporting import plots
from modelblame_service.domain.questions import comparisons, diagnoses, evaluations, fixes
from modelblame_service.domain.versions import holdouts, models, transfers
from modelblame_service.jobs import access
from modelblame_service.settings import CallbackKind
from modelblame_service.store.tables import JobRecord


@dataclass(frozen=True)
class Kind:
    noun: CallbackKind
    collection: str
    describe: Callable[[JobRecord], Job]


KINDS = {
    **dict.fromkeys(("registration", "refit", "import"), Kind("model", "models", models.describe)),
    "holdout": Kind("holdout", "holdouts", holdouts.describe),
    "fix": Kind("fix", "fixes", fixes.describe),
    "diagnosis": Kind("diagnosis", "diagnoses", diagnoses.describe),
    "comparison": Kind("comparison", "comparisons", comparisons.describe),
    "evaluation": Kind("evaluation", "evaluations", evaluations.describe),
    "transfer": Kind("transfer", "transfers", transfers.describe),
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


def panels(job: JobRecord) -> list[plots.Panel]:
    resource: Any = KINDS[job.kind].describe(job)
    return _PLOTS[job.kind](access.require_result(resource.result))
