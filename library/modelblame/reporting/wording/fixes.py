"""A fix: its question, its method, its rows' patterns and its changes."""

from collections import Counter

from modelblame.contract.complaints import Expectation
from modelblame.contract.diagnoses import DiagnosisResult
from modelblame.contract.figures import figure
from modelblame.contract.results import (
    FixResult,
    Pattern,
    Reading,
)
from modelblame.reporting.wording.outcomes import describe_gap, describe_verification
from modelblame.reporting.wording.values import cell, count, describe_where

#: For each reading of triage: its name, and what to do about it.
READINGS: dict[Reading, tuple[str, str]] = {
    "wrong_labels": ("labels near it look wrong", "Review the blamed rows."),
    "outside_data": ("outside the training data", "Collect data like it."),
    "undecided": (
        "the data near it does not decide",
        "If the blamed rows are right, add a feature.",
    ),
    "supported": ("the data supports the prediction", "Check the reported label."),
    "base_model": ("the base model already said it", "Add rows that show the right completion."),
}
_EXPECTATIONS: dict[Expectation, str] = {
    "complaint": "is expected",
    "earlier_version": "is the earlier version's",
    "earlier_predictions": "was served before",
    "earlier_traffic": "is that of the earlier traffic",
    "training_rows": "is that of the training rows",
}


def name_pattern(pattern: Pattern) -> str:
    if pattern.low is not None:
        return f"{pattern.column} from {cell(pattern.low)} to {cell(pattern.high)}"
    what = "empty" if pattern.value is None else f"= {cell(pattern.value)[:60]}"
    return f"{pattern.column} {what}"


def describe_pattern(pattern: Pattern, among: str = "the table") -> str:
    shares = f"{pattern.share:.0%} of them, {pattern.table_share:.0%} of {among}"
    return f"{name_pattern(pattern)} ({shares})"


def name_complaint(result: FixResult) -> str:
    """What a fix is for, as in `3 bugs`."""
    if result.complaint is None:
        return count(len(result.bugs), "bug")
    return f"the mean of {count(result.complaint.rows, 'served row')}"


def describe_traffic(result: FixResult | DiagnosisResult) -> list[str]:
    """The served rows that it is about, and the complaint about their mean."""
    if (used := result.traffic) is None:
        return []
    line = f"Traffic: {count(used.rows, 'row')}"
    if used.first_served_at is not None:
        line += f" from {cell(used.first_served_at)} to {cell(used.last_served_at)}"
    if segment := {name: own for name, own in used.where.items() if name != "served_at"}:
        line += f" where {describe_where(segment)}"
    sample = f" of a sample of {used.sampled:,}" if used.sampled < used.rows else ""
    lines = [f"{line}; {used.labelled:,}{sample} labelled."]
    if (said := result.complaint) is not None:
        what = "prediction" if said.label is None else f"probability of {cell(said.label)}"
        expected = f"{figure(said.expected)} {_EXPECTATIONS[said.expected_from]}"
        lines.append(f"Their mean {what} is {figure(said.mean)}; {expected}.")
    return lines


def describe_method(result: FixResult) -> list[str]:
    rows = count(len(result.ranking), "training row")
    how = f"{result.method} ({result.exactness.replace('_', ' ')}), by {result.rank_by}"
    if result.method == "tokens":
        return [f"Ranked {rows} for {name_complaint(result)}, by the words that taught it."]
    lines = [f"Ranked {rows} for {name_complaint(result)} with {how}."]
    if result.omits:
        lines.append(f"The estimates leave out {'; '.join(result.omits)}.")
    return lines


def describe_fix(result: FixResult) -> str:
    fix = result.fix
    changing = f"Changing {count(len(fix.changes), 'label')}"
    if result.method == "tokens":
        mending = f"Mending {count(len(fix.changes), 'completion')} is proposed."
        return mending if fix.changes else "No mended completion is proposed."
    if not fix.changes:
        return "No label change is proposed."
    if fix.loss_after is None:
        return f"{changing} is proposed; a heuristic gives no estimate of the effect."
    if fix.gap is not None:
        return f"{changing} is estimated to take {describe_gap(fix.gap)}."
    return (
        f"{changing} is estimated to correct {fix.bugs_fixed} of {count(len(result.bugs), 'bug')} "
        f"and to take the loss from {figure(fix.loss_before)} to {figure(fix.loss_after)}."
    )


def findings(result: FixResult) -> list[str]:
    if not result.bugs and result.complaint is None:
        return [result.advice or ""]
    lines = [*describe_method(result), *describe_traffic(result)]
    if readings := Counter(bug.triage.reading for bug in result.bugs).most_common():
        causes = "; ".join(f"{READINGS[name][0]} ({number:,})" for name, number in readings)
        lines.append(f"Triage: {causes}.")
    if result.patterns:
        among = "the table" if result.diff is None else "the changed rows"
        shared = (describe_pattern(pattern, among) for pattern in result.patterns[:3])
        lines.append(f"In common: {'; '.join(shared)}.")
    if result.advice:
        lines.append(result.advice)
    proof = [] if result.verification is None else describe_verification(result.verification)
    return [*lines, describe_fix(result), *proof]


def describe_new_bugs(result: FixResult) -> list[str]:
    if not result.bugs or result.bugs[0].new is None:
        return []
    new = sum(bool(bug.new) for bug in result.bugs)
    return [f"New bugs, which that version got right: {new:,} of {len(result.bugs):,}."]
