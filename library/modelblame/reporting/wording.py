"""Results in plain sentences, for the command line and for people who read a callback."""

from collections import Counter
from datetime import UTC, datetime
from functools import singledispatch
from typing import Any

from modelblame.contract.complaints import Expectation, Gap
from modelblame.contract.conditions import Bounds, Condition, Where
from modelblame.contract.diagnoses import Cause, CauseVerification, DiagnosisResult, Fault
from modelblame.contract.evaluations import CheckResult, Estimate, EvaluationResult
from modelblame.contract.figures import figure
from modelblame.contract.repairs import Repair, actions_in
from modelblame.contract.resources import Holdout, Job, ModelResult, StoredRepair, TransferResult
from modelblame.contract.results import (
    ComparisonResult,
    FixResult,
    HoldoutOutcome,
    Pattern,
    Reading,
    RefitOutcome,
    Verification,
)
from modelblame.contract.versions import Carried, Diff
from modelblame.data.tables.excerpts import in_brief
from modelblame.data.tables.traffic import SERVED_AT
from modelblame.errors import InputError, describe_value, listing
from modelblame.reporting.verdicts import VERDICTS, raised_the_loss, verdict_on

_PART = {"whole": "", "last_layer": " the last layer"}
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


FAULTS: dict[Fault, str] = {
    "labels": "Wrong labels",
    "shifted": "Shifted labels",
    "immature": "Labels that had not arrived",
    "missing": "Missing rows",
    "scaled": "A wrong unit",
    "offset": "An offset",
    "swapped": "Swapped columns",
    "leak": "A leak",
    "drift": "Drift",
    "uncovered": "Values new to the model",
    "settings": "A change",
    "recoded": "Other codes",
    "stuck": "A stuck value",
    "duplicates": "Duplicates",
    "words": "Wrong words",
}
_EXPECTATIONS: dict[Expectation, str] = {
    "complaint": "is expected",
    "earlier_version": "is the earlier version's",
    "earlier_predictions": "was served before",
    "earlier_traffic": "is that of the earlier traffic",
    "training_rows": "is that of the training rows",
}
_LEAVE_THE_TABLE = "Leave the training table alone."
_RAISED_THE_LOSS = "Its repair raised the holdout's loss, so it is not offered."
_MOST_SETTINGS = 20
_BOUNDS = {
    "min": "is at least",
    "max": "is at most",
    "above": "is above",
    "below": "is below",
    "contains": "contains",
    "other_than": "is none of",
}


def cell(value: Any) -> str:
    """A value from a table, as a person could type it again."""
    if isinstance(value, float):
        return f"{value:.2f}".removesuffix(".00") if 1e5 <= abs(value) < 1e15 else f"{value:.7g}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S} UTC"
    return "" if value is None else in_brief(value) or str(value)


def describe_label(value: Any) -> str:
    """A label or a prediction. One of several outputs names them, as in `wind 3, rain 0.5`."""
    if isinstance(value, dict):
        return ", ".join(f"{name} {cell(own)}" for name, own in value.items() if own is not None)
    return cell(value)


def percent(share: float) -> str:
    """A share that is not quite none, or not quite all, is not rounded to look so."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}\N{HORIZONTAL ELLIPSIS}"


@singledispatch
def describe(result: Any) -> list[str]:
    """What any job's result comes to."""
    raise NotImplementedError(type(result))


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


def describe_gap(gap: Gap) -> str:
    """The end of a sentence, after a verb such as `takes`."""
    moved = f"the mean from {figure(gap.mean_before)} to {figure(gap.mean_after)}"
    if gap.closed is None:
        return moved
    effect = f"closes {percent(gap.closed)} of" if gap.closed > 0 else "closes none of"
    return f"{moved}, which {effect} the gap to {figure(gap.expected)}"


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


def describe_bugs_after(proof: Verification) -> str:
    if proof.gap is not None:
        return f"takes {describe_gap(proof.gap)}"
    bugs = count(len(proof.bugs), "bug")
    if proof.bugs_right in (None, proof.bugs_fixed):
        return f"fixes {proof.bugs_fixed:,} of {bugs}"
    return f"leaves {proof.bugs_right:,} of {bugs} right ({proof.bugs_fixed:,} by this fix)"


def describe_verification(proof: Verification) -> list[str]:
    effect = describe_bugs_after(proof)
    if proof.gap is None:
        effect += (
            f" and takes the loss from {figure(proof.loss_before)} to {figure(proof.loss_after)}"
        )
    lines = [f"Retraining{_PART[proof.retrained]} with it {effect}."]
    if proof.control_losses:
        outcome = "beats" if proof.beats_controls else "does not beat"
        controls = count(len(proof.control_losses), "control")
        best = figure(min(proof.control_losses))
        lines.append(f"That {outcome} its {controls}, whose best loss is {best}.")
    if proof.holdout is not None:
        lines.append(describe_holdout(proof.holdout))
    if checks := proof.checks:
        before, after = sum(c.passed_before for c in checks), sum(c.passed_after for c in checks)
        lines.append(f"Of {count(len(checks), 'check')}, {before} passed before and {after} after.")
    return lines


def describe_holdout(holdout: HoldoutOutcome, noun: str = "holdout row") -> str:
    judged = count(holdout.rows, noun)
    if holdout.outputs > 1:
        judged = f"the {holdout.rows * holdout.outputs:,} predictions for {judged}"
    before, after = (own.get("ndcg") for own in (holdout.metrics_before, holdout.metrics_after))
    if before is not None and after is not None:
        return (
            f"On the queries of {judged}, NDCG went from {before:.4f} to {after:.4f}, and the mean "
            f"loss from {figure(holdout.loss_before)} to {figure(holdout.loss_after)}."
        )
    return (
        f"Of {judged}, {holdout.newly_right:,} became right and "
        f"{holdout.newly_wrong:,} wrong; their mean loss went from "
        f"{figure(holdout.loss_before)} to {figure(holdout.loss_after)}."
    )


def describe_where(where: Where) -> str:
    return " and ".join(describe_condition(*item) for item in where.items()) or "any row"


def describe_condition(column: str, condition: Condition) -> str:
    if not isinstance(condition, Bounds):
        values = condition if isinstance(condition, list) else [condition]
        return f"{column} is {' or '.join(map(describe_value, values))}"
    parts = condition.model_dump()
    if {"min", "max"} == set(parts):
        return (
            f"{column} is from {describe_value(condition.min)} to {describe_value(condition.max)}"
        )
    each = (
        (name, own)
        for name, value in parts.items()
        for own in (value if name == "contains" and isinstance(value, list) else [value])
    )
    said = (f"{_BOUNDS[name]} {describe_value(value)}" for name, value in each)
    return f"{column} {' and '.join(said)}"


def describe_action(repair: Repair | StoredRepair) -> str:
    found = actions_in(repair)
    return found[0].describe() if found else "an action that only a newer release knows"


def name_cause(cause: Cause) -> str:
    """Its heading, without its condition. Only a proven cause is stated as a fact."""
    found = FAULTS[cause.fault]
    if cause.fault == "settings":
        found += f" of {cause.column or 'settings'}"
    elif cause.fault == "leak":  # It is about a whole column, and no group of rows.
        found += f" through {cause.column}"
    else:
        is_served = cause.side == "serving" or cause.in_traffic
        found += f" in {count(cause.rows, 'served row' if is_served else 'row')}"
    if cause.in_traffic and (period := _describe_period(cause.where.get(SERVED_AT))):
        found += f" {period}"
    return found if cause.proven else f"Lead: possibly {found[0].lower()}{found[1:]}"


def segment_of(cause: Cause) -> Where:
    """Its condition, without the time that its heading tells."""
    is_dated = cause.in_traffic and _describe_period(cause.where.get(SERVED_AT))
    return {name: own for name, own in cause.where.items() if not (is_dated and name == SERVED_AT)}


def _describe_period(times: Condition) -> str | None:
    """As in `since Tuesday 2025-03-18 06:00 UTC`."""
    if not isinstance(times, Bounds):
        return None
    start, end = _moment(times.min or times.above), _moment(times.max or times.below)
    if start and end:
        return f"from {start} to {end}"
    return f"since {start}" if start else f"until {end}" if end else None


def _moment(bound: object) -> str | None:
    """None unless it is a time with a zone."""
    try:
        moment = datetime.fromisoformat(str(bound))
    except ValueError:
        return None
    return f"{moment.astimezone(UTC):%A %Y-%m-%d %H:%M} UTC" if moment.tzinfo else None


def describe_correction(cause: Cause) -> str:
    """What to do about a cause, besides any repair. It is empty if the repair is all."""
    where = f" where {describe_where(segment)}" if (segment := segment_of(cause)) else ""
    column, leave = cause.column, ""
    if cause.side == "settings":
        advice = f"set {column} back" if column else "go back to the earlier version's settings"
        leave = _LEAVE_THE_TABLE
    elif cause.fault == "leak":
        advice = f"train without {column}, or serve its real values if they are known by then"
    elif cause.fault == "uncovered":
        like = where or f" with such values of {column}"
        advice = f"collect labelled rows{like}, and train on them too"
    elif cause.fault == "drift":
        like = where if cause.in_traffic else ""
        advice = f"collect labelled rows from after the change{like}, and train on them"
    elif cause.correction is None:
        return "" if cause.repair else _LEAVE_THE_TABLE
    else:
        # No action on the served rows can bring stuck values back.
        is_lost = cause.fault == "stuck"
        change = (
            f"send the real values of {column}" if is_lost else describe_action(cause.correction)
        )
        advice, leave = f"change upstream: {change}{where}", _LEAVE_THE_TABLE
    said = f"{advice[0].upper()}{advice[1:]}" if cause.proven else f"If it holds, {advice}"
    return f"{said}. {leave}".rstrip()


def describe_repair(cause: Cause) -> str:
    """Its action, and its rows where those are not the cause's own, as for a drift."""
    assert cause.repair is not None
    action, where = describe_action(cause.repair), cause.repair.where
    if cause.side == "training" or not where:
        return action
    return f"for the training rows where {describe_where(where)}, {action}"


def describe_proof(cause: Cause) -> list[str]:
    """What came of trying its repair, its correction or the earlier setting."""
    verdict = "Proven" if cause.proven else "Not proven"
    if (proof := cause.verification) is None:
        if cause.proven and cause.fault == "stuck":
            return [
                f"{verdict}: the same value, put into sound rows, raises their loss about as much."
            ]
        if cause.side == "serving":
            return [f"{verdict}: no labelled rows have shown that the correction helps."]
        return [f"{verdict}: {'it was not tried' if cause.repair else 'it has no repair to try'}."]
    moved = None if proof.gap is None else f"takes {describe_gap(proof.gap)}"
    if cause.side == "serving":
        effect = moved or f"fixes {count(proof.bugs_fixed, 'wrong prediction')}"
        return [f"{verdict}: correcting the served rows {effect}, with no retraining."]
    effect = moved or f"helps {count(len(cause.helps), 'bug')} and fixes {proof.bugs_fixed:,}"
    if not (moved or cause.helps or proof.bugs_fixed) and cause.proven and proof.holdout:
        effect = "makes the model better"  # There may have been no bugs to help.
    # Labelled traffic judges a leak or a drift, if there is any.
    noun = "unseen row" if cause.fault in ("leak", "drift") else "holdout row"
    trial = f"retraining{_PART[proof.retrained]} with the repair"
    lines = [
        f"{verdict}: {'going back' if cause.side == 'settings' else trial} {effect}.",
        *_describe_judging(proof, noun),
    ]
    return [*lines, _RAISED_THE_LOSS] if cause.repair and raised_the_loss(cause) else lines


def _describe_judging(
    judged: CauseVerification | RefitOutcome, noun: str = "holdout row"
) -> list[str]:
    lines = [] if judged.holdout is None else [describe_holdout(judged.holdout, noun)]
    fates = {"mended": judged.holdout_rows_mended, "left out": judged.holdout_rows_left_out}
    if said := " and ".join(f"{rows:,} {fate}" for fate, rows in fates.items() if rows):
        lines.append(f"Holdout rows that have a repaired fault too: {said}.")
    return lines


def describe_cause(cause: Cause) -> list[str]:
    """Its group, its evidence, what to do, and its proof."""
    where = f" where {describe_where(segment)}" if (segment := segment_of(cause)) else ""
    remedy = describe_correction(cause)
    if cause.repair is not None:
        kind = "Repair" if cause.proven else "Possible repair"
        remedy = f"{kind}: {describe_repair(cause)}. {remedy}".rstrip()
    return [f"{name_cause(cause)}{where}.", cause.evidence, remedy, *describe_proof(cause)]


def name_examples(cause: Cause) -> str:
    """What kind of rows its `examples` are."""
    if cause.in_traffic:
        return "served rows"
    is_served = cause.side == "serving" or cause.fault == "leak"
    return "bugs or holdout rows" if is_served else "rows"


def name_sides(cause: Cause) -> tuple[str, str, str]:
    """For its contrast: the group, the group after its action, and what it is compared with."""
    if cause.side == "settings":
        return "This version", "Set back", "Earlier version"
    if cause.contrast.rest_is_earlier:
        return "After the change", "Corrected", "Before"
    if cause.in_traffic:
        return "Served rows", "Corrected", "Usual rows"
    if cause.side == "serving":
        return "Served rows", "Corrected", "Training rows"
    return "These rows", "Repaired", "The other rows"


def repair_to_accept(cause: Cause) -> Repair:
    """Its repair, or a refusal that says why there is none to accept."""
    if cause.repair is None:
        raise InputError(f"That cause has no repair to accept. {describe_correction(cause)}")
    if raised_the_loss(cause):
        raise InputError(f"That cause is only a lead. {_RAISED_THE_LOSS}")
    return cause.repair


def count_causes(result: DiagnosisResult) -> str:
    if not result.causes:
        rows = "rows" if result.diff is None else "changed rows"
        none = f"No group of {rows} is at fault. A fix may still find single wrong labels."
        return result.advice or none
    proven = sum(cause.proven for cause in result.causes)
    leads = len(result.causes) - proven
    if not proven:
        return f"Found {count(leads, 'lead')}, and no proven cause."
    others = f" and {count(leads, 'lead')}" if leads else ""
    return f"Found {count(proven, 'proven cause')}{others}."


def describe_remainder(result: DiagnosisResult) -> list[str]:
    """What its causes leave unexplained, and its advice. With no cause, that is the headline."""
    if not result.causes:
        return []
    lines = [result.advice] if result.advice else []
    if result.unexplained is None:
        return lines
    whole = "the excess loss" if result.complaint is None else "the gap"
    return [f"Unexplained: {percent(result.unexplained)} of {whole}.", *lines]


@describe.register
def describe_diagnosis(result: DiagnosisResult) -> list[str]:
    first = describe_cause(result.causes[0]) if result.causes else []
    return [count_causes(result), *first, *describe_remainder(result), *describe_traffic(result)]


def describe_carried(carried: Carried) -> list[str]:
    fates = {
        "applied": carried.applied,
        "already made in the table": carried.already_made,
        "stale": carried.stale,
        "absent": carried.absent,
    }
    said = ", ".join(f"{rows:,} {fate}" for fate, rows in fates.items() if rows)
    lines = [f"Earlier decisions at registration, by row: {said}."] if said else []
    if carried.left_alone:
        rows = count(carried.left_alone, "other row")
        lines.append(
            f"At registration, {rows} met a carried repair's condition and were left alone. "
            "Repeat the repair to change those too."
        )
    return lines


def describe_refit(refit: RefitOutcome) -> list[str]:
    retrained = f"Retrained{_PART[refit.retrained]} with"
    line = f"{retrained} {count(refit.corrections, 'correction')}"
    others = [
        (refit.removed, "removed"),
        (refit.scaled, "scaled"),
        (refit.rewritten, "rewritten"),
        (refit.weighted, "weighted"),
    ]
    if said := [f"{count(rows, 'row')} {how}" for rows, how in others if rows]:
        line = (
            f"{line} and {' and '.join(said)}"
            if refit.corrections
            else f"{retrained} {' and '.join(said)}"
        )
    if were_open := len(refit.bugs) + refit.bugs_omitted - refit.bugs_newly_wrong:
        line += f", which fixed {refit.bugs_fixed:,} of {count(were_open, 'open bug')}"
    if refit.bugs_newly_wrong:
        line += f"; {count(refit.bugs_newly_wrong, 'fixed bug')} came back"
    lines = [f"{line}."] if refit.learning is None else [f"{line}.", refit.learning.reason]
    return [*lines, *_describe_judging(refit), VERDICTS[verdict_on(refit.holdout)]]


@describe.register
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
def describe_model(model: ModelResult) -> list[str]:
    facts = f"{model.estimator} on {count(model.rows, 'row')}; table check: {model.table_check}."
    return [facts, *(describe_refit(model.refit) if model.refit else ())]


@describe.register
def _fresh_holdout(holdout: Holdout) -> list[str]:
    return [f"The version is now judged on these {count(holdout.rows, 'row')}."]


@describe.register
def _transfer(transfer: TransferResult) -> list[str]:
    return [transfer.summary]


@describe.register
def describe_comparison(comparison: ComparisonResult) -> list[str]:
    best = max(comparison.curves, key=lambda point: point.mean_loss_drop)
    return [
        f"The largest mean drop in loss, {figure(best.mean_loss_drop)}, came from {best.method} "
        f"with {count(best.budget, 'change')}."
    ]


@describe.register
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


def wrong_query(group_column: str, tolerance: float | None) -> str:
    """What a bug is for a ranker."""
    how = f"has an NDCG under {1 - tolerance:g}" if tolerance else "is in the wrong order"
    return f"a query (a value of {group_column}) that {how}"


def tolerance(absolute: float, relative: float | None, loss: float | None = None) -> str:
    """The error that a regression may make, as in `10% of the label`."""
    if loss:
        own = f"a loss of {tolerance(loss, None)}"
        return f"{own} and {tolerance(absolute, relative)}" if absolute or relative else own
    amount = f"{float(f'{absolute:.4g}'):,.12g}"
    if not relative:
        return amount
    share = f"{100 * relative:.3g}% of the label"
    return f"{share} or {amount}, whichever is more" if absolute else share


def describe_diff(diff: Diff, since: str | None) -> str:
    opening = f"Since {since or 'the earlier version'}"
    if not diff.rows:
        return f"{opening}, no training row has changed."
    return (
        f"{opening}, rows added: {diff.added:,}; removed: {diff.removed:,}; "
        f"relabelled: {diff.relabelled:,}; edited: {diff.edited:,}."
    )


def describe_settings(diff: Diff) -> list[str]:
    lines = [
        f"{name}: from {_setting(change.before)} to {_setting(change.after)}"
        for name, change in diff.settings.items()
    ]
    hidden = len(lines) - _MOST_SETTINGS
    return lines[:_MOST_SETTINGS] + [f"and {hidden:,} more settings"] * (hidden > 0)


def describe_new_bugs(result: FixResult) -> list[str]:
    if not result.bugs or result.bugs[0].new is None:
        return []
    new = sum(bool(bug.new) for bug in result.bugs)
    return [f"New bugs, which that version got right: {new:,} of {len(result.bugs):,}."]


def _setting(value: Any) -> str:
    text = "unset" if value is None else str(value)
    return text if len(text) <= 200 else f"{text[:197]}..."
