"""One module for each kind of job."""

from collections.abc import Callable
from typing import Any

from modelblame_worker.context import JobContext
from modelblame_worker.integrations import label_studio_sync, mlflow_import
from modelblame_worker.jobs import (
    bug_check,
    comparison,
    diagnosis,
    evaluation,
    fix,
    holdout,
    refit,
    registration,
    transfer,
)

#: Each kind of job is a function that returns its result.
JOBS: dict[str, Callable[[JobContext], Any]] = {
    "registration": registration.run,
    "refit": refit.run,
    "holdout": holdout.run,
    "bug_check": bug_check.run,
    "fix": fix.run,
    "diagnosis": diagnosis.run,
    "comparison": comparison.run,
    "evaluation": evaluation.run,
    "import": mlflow_import.run,
    "annotation": label_studio_sync.run,
    "transfer": transfer.run,
}
