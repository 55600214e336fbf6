"""What a diagnosis says of a cause, and of the loss that has none."""

from modelblame.contract.diagnoses import Cause, Side
from modelblame.data.tables.traffic import Traffic
from modelblame.diagnosis.search.suspects import Findings, Suspect
from modelblame.reporting.wording import FAULTS, describe_where, percent

_PLACES: dict[Side, str] = {
    "training": "in the training table",
    "serving": "in serving",
    "world": "in the world",
    "settings": "in the training's settings",
}
#: What a cause explains a share of. Served rows without labels have no loss.
EXCESS_LOSS, CHANGE = "the excess loss", "the change in predictions"
TRAINING_LOSS = "the training table's own excess loss"
NEEDS_REFIT = (
    "The model was trained before the reviews and repairs that now stand, so it still has the "
    "faults that they mend. Refit it. If you have, ask about that version by its number."
)


def evidence(suspect: Suspect, explains: float, proven: bool, whole: str) -> str:
    place, mechanism = _PLACES[suspect.side], suspect.mechanism
    share = f"{percent(explains)} of {whole}"
    if proven:
        return f"{place.capitalize()}, {mechanism}; that explains {share}."
    return f"A lead, not proven: {place}, {mechanism}; that would explain {share}."


def of_a_gap(cause: Cause, share: float | None) -> str:
    """Its evidence, with the share of a complaint's gap in place of that of the loss."""
    story, found, _ = cause.evidence.rpartition("; that ")
    if not found:
        return cause.evidence
    verb = "explains" if cause.proven else "would explain"
    return f"{story}." if share is None else f"{story}; that {verb} {percent(share)} of the gap."


def doubt(suspect: Suspect, reason: str) -> str:
    """It names its cause, as a result may have several leads."""
    where = f" where {describe_where(suspect.where)}" if suspect.where else ""
    lead = f"The lead “{FAULTS[suspect.fault]}”{where}"
    return f"{lead} is not proven: {reason[0].lower()}{reason[1:].rstrip('.')}."


def advice(
    findings: Findings, has_causes: bool, awaits_refit: bool, traffic: Traffic | None
) -> str | None:
    said = [NEEDS_REFIT] if awaits_refit else []
    said += [
        f"The labels follow another rule where {describe_where(where)}. Either the world changed "
        "or those labels are wrong. The table cannot tell which, so nothing is removed."
        for where, _ in findings.other_rule[:1]
    ]
    said += [
        f"The loss is far too high where {describe_where(where)}, but no known fault explains it."
        for where, _ in sorted(findings.unexplained, key=lambda own: -own[1])[:1]
    ]
    said += [
        f"The loss is far too high in the traffic{' where ' * bool(where)}"
        f"{describe_where(where) * bool(where)}, but no known fault explains it."
        for where, _ in sorted(findings.unexplained_traffic, key=lambda own: -own[1])[:1]
    ]
    if not (said or has_causes) and traffic is not None:
        unseen = "" if traffic.labelled.any() else " A new rule shows only once labels have come."
        said.append(f"No fault shows in this traffic or in the training table.{unseen}")
    elif not (said or has_causes):
        said.append("No known fault explains the loss. A fix ranks the single rows that add to it.")
    return " ".join(said) or None
