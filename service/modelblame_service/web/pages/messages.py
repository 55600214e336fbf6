"""Put a message that was written for the API's callers into the page's words.

For example, "complaint.expected is 2" becomes "The expected mean is 2".
"""

import re
from typing import get_args

from modelblame.contract.options import Method, RankBy
from modelblame.model.tasks import TASKS
from modelblame_service.domain.versions.models import NO_HOLDOUT

#: Remedies that only a caller of the API can follow, and what a person does on the page instead.
REMEDIES = {
    NO_HOLDOUT: "This needs a holdout. An admin can add one on the version's page.",
    "; raise max_refits": "",
    "max_refits ran out": "The refits ran out",
    "within max_refits": "within the limit",
    "A fix with since ranks": "“Blame the changed rows” ranks",
    "Name another version as since.": "Choose another version.",
    "Report some, or send them as bugs.": "The version's page shows how to report some.",
    "Send some to POST /v1/predictions.": "The traffic's page shows how to send some.",
    "Raise the budget, or ask for a diagnosis": "Ask for a diagnosis",
    "Give labels or a complaint, or ask for a diagnosis.": "Diagnose it instead.",
    "Give complaint.expected.": "Fill in what the mean should be.",
    "Raise min_rows.": "Choose a column with fewer values.",
}
_FIELDS = {
    "holdout_data": "the holdout",
    "training_data": "the training table",
    "training_id": "row id",
    "complaint.expected": "the expected mean",
    "complaint.class": "the class",
    "traffic.where": "the segment",
    "where names": "the segment names",
    # A version is registered by a command, so these are named as its options.
    "label_column": "--label-column",
    "label_columns": "--label-column",
    "id_column": "--id-column",
    "weight_column": "--weight-column",
    "group_column": "--group-column",
    "feature_columns": "--feature-column",
    "positive_label": "--positive-label",
    "relative_tolerance": "--relative-tolerance",
    "loss_tolerance": "--loss-tolerance",
    "base_model": "--base-model",
}
_TERMS = {
    *(metric for task in TASKS.values() for metric in task().metrics),
    *get_args(Method),
    *get_args(RankBy),
}
_WORDS = _FIELDS | {term: term.replace("_", " ") for term in _TERMS}
#: The parts of a bug or a check that the page's forms call something else.
_PARTS = {
    "features": "input",
    "span": "wrong text",
    "where": "condition",
    "by": "column",
    "set": "change",
    "add": "change",
    "min": "lowest value",
    "max": "highest value",
    "max_failures": "number of rows that may fail",
}
_API_WORDS = re.compile(
    r"(?<!\w)(?:'[^']*'|\"[^\"]*\")(?!\w)"  # A quoted value is the user's own, and stays.
    r"|\b(?P<item>bug|check)s\[(?P<place>\d+)\](?:\.(?P<part>\w+)(?:\.(?P<column>\w+))?)?"
    rf"|(?<![\w.])(?P<word>{'|'.join(map(re.escape, sorted(_WORDS, reverse=True)))})\b"
)


def in_page_words(message: str) -> str:
    for said, instead in REMEDIES.items():
        message = message.replace(said, instead)
    return _API_WORDS.sub(_reworded, message)


def _reworded(found: re.Match[str]) -> str:
    if found["word"]:
        words = _WORDS[found["word"]]
    elif found["item"]:
        # The page's forms send one bug or one check, so the first needs no number.
        place = int(found["place"])
        words = f"{found['item']} {place + 1}" if place else f"the {found['item']}"
        if part := found["part"]:
            words += f"'s {_PARTS.get(part, part)}"
        if found["column"]:
            words += f" {found['column']}"
    else:
        return found[0]
    before = found.string[: found.start()]
    starts_sentence = not before or before.endswith(". ")
    return words[0].upper() + words[1:] if starts_sentence and words != found[0] else words
