"""What a diagnosis says of a cause, and of the loss that has none."""

from modelblame.contract.diagnoses import Side
from modelblame.diagnosis.search.suspects import Findings
from modelblame.reporting.wording import describe_where, percent

_PLACES: dict[Side, str] = {
    "training": "in the training table",
    "serving": "in serving",
    "world": "in the world",
    "settings": "in the training's settings",
}
NEEDS_REFIT = (
    "The model was trained before the reviews and repairs that now stand, so it still has the "
    "faults that they mend. Refit it."
)


def evidence(side: Side, mechanism: str, explains: float, proven: bool) -> str:
    share = f"{percent(explains)} of the excess loss"
    if proven:
        return f"{_PLACES[side].capitalize()}, {mechanism}; that explains {share}."
    return f"A lead, not proven: {_PLACES[side]}, {mechanism}; that would explain {share}."


def advice(findings: Findings, has_causes: bool, awaits_refit: bool) -> str | None:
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
    if not (said or has_causes):
        said.append("No known fault explains the loss. A fix ranks the single rows that add to it.")
    return " ".join(said) or None
