"""A diagnosis: each cause's heading, remedy and proof."""

from datetime import UTC, datetime

from modelblame.contract.conditions import Bounds, Condition, Where
from modelblame.contract.diagnoses import Cause, DiagnosisResult, Fault
from modelblame.contract.repairs import Repair
from modelblame.data.tables.traffic import SERVED_AT
from modelblame.errors import InputError
from modelblame.reporting.verdicts import raised_the_loss
from modelblame.reporting.wording.fixes import describe_traffic
from modelblame.reporting.wording.outcomes import RETRAINED_PART, describe_gap, describe_judging
from modelblame.reporting.wording.values import count, describe_action, describe_where, percent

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
_LEAVE_THE_TABLE = "Leave the training table alone."
_RAISED_THE_LOSS = "Its repair raised the holdout's loss, so it is not offered."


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
    elif not cause.proven and proof.holdout is None:
        effect += ", but no holdout rows could judge it"
    # Labelled traffic judges a leak or a drift, if there is any.
    noun = "unseen row" if cause.fault in ("leak", "drift") else "holdout row"
    trial = f"retraining{RETRAINED_PART[proof.retrained]} with the repair"
    lines = [
        f"{verdict}: {'going back' if cause.side == 'settings' else trial} {effect}.",
        *describe_judging(proof, noun),
    ]
    return [*lines, _RAISED_THE_LOSS] if cause.repair and raised_the_loss(cause) else lines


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
    is_unlabelled = result.traffic is not None and not result.traffic.labelled
    if (
        is_unlabelled
        and not result.complaint
        and any(own.side == "serving" for own in result.causes)
    ):
        whole = "the change in predictions"
    return [f"Unexplained: {percent(result.unexplained)} of {whole}.", *lines]


def describe_diagnosis(result: DiagnosisResult) -> list[str]:
    first = describe_cause(result.causes[0]) if result.causes else []
    return [count_causes(result), *first, *describe_remainder(result), *describe_traffic(result)]
