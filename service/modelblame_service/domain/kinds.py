"""The kinds of job that callers know. The rest are the service's own errands."""

from collections.abc import Callable
from dataclasses import dataclass

from modelblame.contract.resources import Job
from modelblame_service.domain.questions import comparisons, diagnoses, evaluations, fixes
from modelblame_service.domain.versions import holdouts, models, transfers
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
