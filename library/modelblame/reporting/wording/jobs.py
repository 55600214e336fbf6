"""Any job's result, for the command line and for people who read a callback."""

from functools import singledispatch
from typing import Any

from modelblame.contract.resources import Holdout, Job, TransferResult
from modelblame.reporting.wording.causes import describe_diagnosis
from modelblame.reporting.wording.evaluations import describe_comparison, describe_evaluation
from modelblame.reporting.wording.fixes import findings
from modelblame.reporting.wording.values import count
from modelblame.reporting.wording.versions import describe_diff, describe_model


@singledispatch
def describe(result: Any) -> list[str]:
    """What any job's result comes to."""
    raise NotImplementedError(type(result))


describe.register(findings)
describe.register(describe_diagnosis)
describe.register(describe_model)
describe.register(describe_comparison)
describe.register(describe_evaluation)


def summary(job: Job, noun: str, model_id: str) -> str:
    """One paragraph on a job that has ended."""
    subject = f"The model {model_id}" if noun == "model" else f"The {noun} for {model_id}"
    if (result := getattr(job, "result", None)) is None or job.status != "succeeded":
        return f"{subject} failed. {job.error.detail}" if job.error else f"{subject} was cancelled."
    lines = [f"{subject} is ready.", *describe(result)]
    if diff := getattr(result, "diff", None):
        lines.insert(1, describe_diff(diff, result.since))
    if warnings := getattr(result, "warnings", None):
        lines.append(f"It has {count(len(warnings), 'warning')}.")
    return " ".join(" ".join(lines).split())


@describe.register
def _fresh_holdout(holdout: Holdout) -> list[str]:
    return [f"The version is now judged on these {count(holdout.rows, 'row')}."]


@describe.register
def _transfer(transfer: TransferResult) -> list[str]:
    return [transfer.summary]
