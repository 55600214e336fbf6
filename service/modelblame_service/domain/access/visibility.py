"""What a caller who may not read rows gets to see of resources and errors.

Such a caller reaches only models, and the answers to their own reports. Whatever a job wrote in
words may quote a training row or a bug, so none of it is shown.
"""

from typing import TypeVar

from pydantic import BaseModel

from modelblame.contract.resources import ModelJob, ModelResult, Problem
from modelblame_service.domain.access.tokens import Caller
from modelblame_service.problems import UnusableModel, problem, problem_for

R = TypeVar("R", bound=BaseModel)
_WITHHELD = "can quote rows, which only a reviewer or an admin may read."


def resource_for(caller: Caller | None, resource: R) -> R:
    if _reads_rows(caller) or not isinstance(resource, ModelJob):
        return resource
    error = resource.error and problem(resource.error.status, f"The job's error {_WITHHELD}")
    result = resource.result and _without_rows(resource.result)
    return resource.model_copy(update={"error": error, "result": result})


def error_for(caller: Caller | None, error: BaseException) -> Problem:
    if isinstance(error, UnusableModel) and not _reads_rows(caller):
        error = UnusableModel(error.model_id, f"Its error {_WITHHELD}")
    return problem_for(error)


def _reads_rows(caller: Caller | None) -> bool:
    return caller is not None and caller.may("reviewer")


def _without_rows(result: ModelResult) -> ModelResult:
    """A refit's outcome names and counts the bugs that it moved."""
    warnings = [f"The job's warnings {_WITHHELD}"] if result.warnings else []
    return result.model_copy(update={"refit": None, "warnings": warnings})
