"""An evaluation, and a comparison of the methods."""

from modelblame.contract.evaluations import CheckResult, Estimate, EvaluationResult
from modelblame.contract.figures import figure
from modelblame.contract.results import (
    ComparisonResult,
)
from modelblame.errors import listing
from modelblame.reporting.wording.values import count


def describe_comparison(comparison: ComparisonResult) -> list[str]:
    best = max(comparison.curves, key=lambda point: point.mean_loss_drop)
    return [
        f"The largest mean drop in loss, {figure(best.mean_loss_drop)}, came from {best.method} "
        f"with {count(best.budget, 'change')}."
    ]


def describe_evaluation(evaluation: EvaluationResult) -> list[str]:
    name, first = next(iter(evaluation.metrics.items()))
    lines = [
        f"On {count(evaluation.rows, 'holdout row')}, {name} is {figure(first.value)}, against a "
        f"baseline of {figure(first.baseline)}."
    ]
    gates = [check for check in evaluation.checks if not check.stretch]
    if failed := [check.name for check in gates if not check.passed]:
        lines.append(f"{len(failed)} of {count(len(gates), 'check')} failed: {listing(failed)}.")
    elif gates:
        lines.append(f"{count(len(gates), 'check')} passed, and none failed.")
    return lines


def outcome_of(check: CheckResult) -> str:
    words = ("not yet met", "met") if check.stretch else ("failed", "passed")
    return words[check.passed]


def span(measured: Estimate | CheckResult) -> str:
    return "" if measured.low is None else f"{figure(measured.low)} to {figure(measured.high)}"
