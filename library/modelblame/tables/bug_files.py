"""Bugs from a table or a file, as the records that the HTTP API takes."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from modelblame.errors import InputError, listing, show
from modelblame.signature import Signature
from modelblame.spelling import match_columns
from modelblame.tables.cells import hints_from, records, typed
from modelblame.tables.files import read_table


def read_bugs(
    path: Path, signature: Signature, label_column: str, id_column: str | None
) -> list[dict[str, Any]]:
    """A table with a column for each feature and the label, or JSON in the API's own form."""
    if (nested := _nested(path)) is not None:
        return nested
    id_column = id_column or _default_id(signature)
    raw = read_table(path, label_column, path.name)
    frame = typed(raw, hints_from(signature, label_column, id_column), path.name)
    return bugs_in(frame, signature, label_column, id_column)


def bugs_in(
    frame: pd.DataFrame, signature: Signature, label_column: str, id_column: str | None
) -> list[dict[str, Any]]:
    id_column = id_column or _default_id(signature)
    found = match_columns([label_column, id_column or label_column], map(str, frame.columns))
    if label_column not in found:
        raise InputError(
            f"The bugs have no column {show(label_column)} for their correct labels. "
            f"They have {listing(frame.columns, 30)}.",
            "bugs",
        )
    is_feature = any(feature.name == id_column for feature in signature.features)
    bugs = []
    for row in records(frame):
        bug = {"label": row.pop(found[label_column]), "features": row}
        if id_column in found:
            name = row[found[id_column]] if is_feature else row.pop(found[id_column])
            bug["id"] = None if name is None else str(name)
        bugs.append(bug)
    return bugs


def _default_id(signature: Signature) -> str | None:
    return None if match_columns(["id"], (f.name for f in signature.features)) else "id"


def _nested(path: Path) -> list[dict[str, Any]] | None:
    content = path.read_bytes()
    lines = [line for line in content.splitlines() if line.strip()]
    for whole in (content, b"[" + b",".join(lines) + b"]"):
        try:
            parsed = json.loads(whole)
        except (ValueError, RecursionError):
            continue
        bugs = parsed.get("bugs", [parsed]) if isinstance(parsed, dict) else parsed
        first = bugs[0] if isinstance(bugs, list) and bugs else None
        return bugs if isinstance(first, dict) and isinstance(first.get("features"), dict) else None
    return None
