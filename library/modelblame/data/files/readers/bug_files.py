"""Bugs from a table or a file, as the records that the HTTP API takes."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from modelblame.contract.language import are_messages, text_of
from modelblame.contract.signature import Signature
from modelblame.contract.spelling import match_columns
from modelblame.data.cells.values import records
from modelblame.data.files.readers.cells import hints_from, text_hints, typed
from modelblame.data.files.readers.encodings import in_utf8
from modelblame.data.files.readers.formats import read_table
from modelblame.data.files.readers.json_files import json_lines, json_opening
from modelblame.errors import InputError, listing, show

#: Where a language model's bugs may have their right completions.
_LABELS = ("label", "completion")


@dataclass(frozen=True)
class Columns:
    """The columns that are not features. Only logged predictions have the last."""

    label: str
    id: str | None = None
    prediction: str | None = None

    def for_model(self, signature: Signature) -> "Columns":
        """A column called `id` names the bugs, unless it is a feature."""
        taken = match_columns(["id"], (feature.name for feature in signature.features))
        return self if self.id or taken else replace(self, id="id")


def read_bugs(path: Path, signature: Signature, columns: Columns) -> list[dict[str, Any]]:
    """A table with a column for each feature and the label, or JSON in the API's own form."""
    if path.is_file() and (nested := _nested(path)) is not None:
        return nested
    if signature.language:
        prompts = [feature.name for feature in signature.features]
        texts = [*prompts, columns.label, columns.prediction or "output", *_LABELS, "span"]
        hints = text_hints(texts, columns.for_model(signature).id)
        frame = typed(read_table(path, prompts[0], path.name), hints, path.name).frame
        return _wrong_completions(frame, signature, columns)
    hints = hints_from(signature, columns.label, columns.for_model(signature).id)
    if columns.prediction and not signature.outputs:
        hints[columns.prediction] = hints[columns.label]
    # A column that the file must have. Any of several outputs may be left out.
    required = (feature.name for feature in signature.features if feature.required)
    landmark = next(required) if signature.outputs else columns.label
    frame = typed(read_table(path, landmark, path.name), hints, path.name).frame
    return bugs_in(frame, signature, columns)


def bugs_in(frame: pd.DataFrame, signature: Signature, columns: Columns) -> list[dict[str, Any]]:
    """Of several outputs, each has its labels in the column of its name, where there is one."""
    if signature.language:
        return _wrong_completions(frame, signature, columns)
    roles = {role: name for role, name in asdict(columns.for_model(signature)).items() if name}
    outputs = match_columns(signature.output_names, map(str, frame.columns))
    if signature.outputs:
        del roles["label"]
        if not outputs:
            raise InputError(
                f"The rows have no column for any of the outputs {listing(signature.output_names)}."
                f" They have {listing(frame.columns, 30)}.",
                "bugs",
            )
    found = match_columns(roles.values(), map(str, frame.columns))
    for role, name in roles.items():
        if role != "id" and name not in found:
            raise InputError(
                f"The rows have no column {show(name)} for their {role}s. "
                f"They have {listing(frame.columns, 30)}.",
                "bugs",
            )
    given = {role: found[name] for role, name in roles.items() if name in found}
    features = match_columns((f.name for f in signature.features), given.values()).values()
    bugs = []
    for row in records(frame):
        bug = {
            role: row[name] if name in features else row.pop(name) for role, name in given.items()
        }
        if outputs:
            bug["label"] = {output: row.pop(name) for output, name in outputs.items()}
        if bug.get("id") is not None:
            bug["id"] = str(bug["id"])
        bugs.append({**bug, "features": row})
    return bugs


def _wrong_completions(
    frame: pd.DataFrame, signature: Signature, columns: Columns
) -> list[dict[str, Any]]:
    """A language model's bugs. Besides the prompt, rows have `output`, and a label or a `span`."""
    names = [str(name) for name in frame.columns]
    prompts = list(match_columns((own.name for own in signature.features), names).values())
    choices = {
        "id": [columns.for_model(signature).id or "id"],
        "label": [columns.label, *_LABELS],
        "prediction" if columns.prediction else "output": [columns.prediction or "output"],
        "span": ["span"],
    }
    given: dict[str, str] = {}
    for role, wanted in reversed(choices.items()):  # A table's completions may be named `output`.
        found = match_columns(wanted, (n for n in names if n not in (*prompts, *given.values())))
        if name := next((found[own] for own in wanted if own in found), None):
            given[role] = name
    if not given.keys() & {"label", "span"}:
        raise InputError(
            "The rows need a column 'label' with the right completions, or 'span' with the wrong "
            f"words. They have {listing(names, 30)}.",
            "bugs",
        )
    bugs = []
    for row in records(frame):
        bug = {
            role: own for role, name in given.items() if (own := row.pop(name)) not in ("", None)
        }
        if "id" in bug:
            bug["id"] = str(bug["id"])
        if are_messages(bug.get("label")):
            bug["label"] = text_of(bug["label"])
        if signature.is_chat:
            row |= {name: _as_chat(row[name]) for name in prompts}
        bugs.append({**bug, "features": row})
    return bugs


def _as_chat(cell: Any) -> Any:
    """A CSV file spells a chat in JSON. Any other text is a user's message."""
    with suppress(ValueError, TypeError, RecursionError):
        return chat if are_messages(chat := json.loads(cell)) else cell
    return cell


def _nested(path: Path) -> list[dict[str, Any]] | None:
    """The bugs of a file in the API's own form. None for any other, also if it is unreadable."""
    try:
        with in_utf8(path, path.name) as (plain, _):
            lines = list(filter(str.strip, json_lines(plain))) if json_opening(plain) else []
    except (OSError, ValueError):
        return None
    for whole in ("".join(lines), f"[{','.join(lines)}]"):
        try:
            parsed = json.loads(whole)
        except (ValueError, RecursionError):
            continue
        bugs = parsed
        if isinstance(parsed, dict):
            bugs = parsed.get("bugs") or parsed.get("predictions") or [parsed]
        first = bugs[0] if isinstance(bugs, list) and bugs else None
        return bugs if isinstance(first, dict) and isinstance(first.get("features"), dict) else None
    return None
