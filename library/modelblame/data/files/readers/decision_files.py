"""Reviewers' decisions, from a file."""

from pathlib import Path
from typing import Any

from modelblame.contract.actions import ACTION_FIELDS
from modelblame.contract.signature import Signature
from modelblame.contract.spelling import match_columns
from modelblame.data.cells.values import records
from modelblame.data.files.readers.cells import Hint, hints_from, typed
from modelblame.data.files.readers.formats import read_table
from modelblame.errors import InputError, listing, show

_COLUMNS = ("training_id", "new_label", "label", "action", "output")
#: The lines of a list of corrections that do more than set a label.
_NOT_REVIEWS = [name for name in ACTION_FIELDS if name != "relabel"]


def read_decisions(path: Path, signature: Signature) -> dict[str, Any]:
    """Labels by training id. A row whose label is empty has not been decided.

    For a model with several outputs, the column `output` says which one a line is about, and each
    row's labels are a mapping.
    """
    raw = read_table(path, "training_id", path.name)
    found = match_columns(_COLUMNS, raw.frame.columns)
    if not (label := found.get("new_label") or found.get("label")) or "training_id" not in found:
        raise InputError(
            f"{path.name} needs the columns training_id and new_label (or label). "
            f"It has {listing(raw.frame.columns, 30)}."
        )
    labels: dict[str, Any] = {}
    hints = hints_from(signature, label, "training_id")
    if signature.outputs:
        of_classes = signature.parts[0].classes is not None
        hints |= {"output": Hint("text"), label: Hint("text") if of_classes else Hint()}
    for row in records(typed(raw, hints, path.name).frame):
        name, decided = str(row[found["training_id"]]), row[label]
        if row[found["training_id"]] is None and decided is not None:
            raise InputError(f"{path.name} has the label {show(decided)} with no training_id.")
        if (action := row.get(found.get("action", ""))) in _NOT_REVIEWS:
            raise InputError(
                f"{path.name} asks to {action} the row {show(name)}, but a file of reviews only "
                "sets labels. Take such lines out, and use remove-rows or repair for them."
            )
        if decided is None:
            continue
        holder, key = labels, name
        if signature.outputs:
            part = signature.part(row.get(found.get("output", "")), f"The output of the row {name}")
            holder, key = labels.setdefault(name, {}), str(part.output)
        if holder.setdefault(key, decided) != decided:
            raise InputError(f"{path.name} gives the row {show(name)} two labels. Keep one.")
    return labels
