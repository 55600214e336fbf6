"""What a check asks of a model, in a sentence."""

from modelblame.contract.checks import (
    Check,
    ExamplesCheck,
    GapCheck,
    InvariantCheck,
    SliceCheck,
)
from modelblame.reporting.wording import cell, count, describe_condition, describe_where

_MOVES = {"same": "stay the same", "different": "change", "increase": "not fall"}


def requirement(check: Check, default_metric: str) -> str:
    rows = f"Where {describe_where(check.where)}" if check.where else "On all rows"
    if isinstance(check, SliceCheck):
        limits = (("at least", check.min), ("at most", check.max))
        said = " and ".join(f"{word} {cell(own)}" for word, own in limits if own is not None)
        return f"{rows}, {check.metric or default_metric} must be {said}."
    if isinstance(check, GapCheck):
        metric, most = check.metric or default_metric, cell(check.max)
        return f"{rows}, {metric} may differ by at most {most} between the groups of {check.by}."
    but = f", but for {count(check.max_failures, 'row')}" if check.max_failures else ""
    if isinstance(check, ExamplesCheck):
        return f"{rows}{' of its examples' if check.examples else ''}, all must be right{but}."
    if isinstance(check, InvariantCheck):
        move = _MOVES.get(check.expect, "not rise")
        return f"{rows}, the prediction must {move} when {_changes(check)}{but}."
    return f"{rows}, {describe_condition('the prediction', check.prediction)}{but}."  # type: ignore[arg-type]


def _changes(check: InvariantCheck) -> str:
    return " and ".join(
        [
            *(f"{name} is set to {cell(value) or 'empty'}" for name, value in check.set.items()),
            *(f"words in {name} are replaced" for name in check.replace),
            *(f"{cell(amount)} is added to {name}" for name, amount in check.add.items()),
            *(f"{name} gets noise of {cell(size)}" for name, size in check.noise.items()),
        ]
    )
