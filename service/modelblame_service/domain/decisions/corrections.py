"""The list of every edit that a version's decisions make, with who made it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Ints
from modelblame_service.domain.decisions import decided, reviews
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord, ModelRecord, RepairRecord, ReviewRecord

_COLUMNS = ["training_id", "label", "new_label", "reviewer", "reviewed_at"]


def corrections(backend: Backend, registration: JobRecord) -> pd.DataFrame:
    """Each edit that the standing decisions make to this version's table, in the table's order.

    The columns after `reviewed_at` appear only once there is more than new labels to tell. With
    several outputs, `output` says whose label a line is about, and a removal is listed once.
    """
    table, model = TrainingData.of(backend, registration), registration.model
    first, *others = (_of_output(backend, model, part) for part in table.parts)
    if not others:
        return first
    relabelled = [own[own["action"] == "relabel"] if "action" in own else own for own in others]
    named = zip(model.outputs, [first, *relabelled], strict=True)
    found = pd.concat([own.assign(output=name) for name, own in named]).sort_index(kind="stable")
    return found[["training_id", "output", *first.columns[1:]]]


def _of_output(backend: Backend, model: ModelRecord, data: TrainingData) -> pd.DataFrame:
    with backend.database.reading() as session:
        standing = decided.standing_in(session, model, data.signature)
        reviewed = reviews.standing(session, model, output=data.signature.output)
        groups = decided.pending_repairs(session, model)
    edits, effects = data.edits(standing), standing.effects(data.label_column)

    def lines(
        rows: Ints, authors: Sequence[ReviewRecord | RepairRecord], **more: Any
    ) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "training_id": data.ids_of(rows),
                "label": [*map(data.signature.label, data.targets[rows])],
                "reviewer": [author.reviewer for author in authors],
                "reviewed_at": [author.created_at for author in authors],
                **more,
            },
            index=rows,
        )

    def authors(rows: Ints, removal: bool) -> list[ReviewRecord | RepairRecord]:
        """The row's review if it has one, else the repair that made the edit."""
        places = np.zeros(len(data.targets), dtype=np.intp)
        for place, effect in enumerate(effects):
            if removal or data.label_column in effect.written:
                places[effect.removed if removal else effect.written[data.label_column]] = place
        return [reviewed.get(row) or groups[places[row]] for row in rows.tolist()]

    changes = edits.corrections(data.targets)
    new_labels = [*map(data.signature.label, changes.targets)]
    parts = [
        lines(changes.rows, authors(changes.rows, False), action="relabel", new_label=new_labels)
    ]
    if edits.only_relabels:
        return parts[0].sort_index()[_COLUMNS]
    parts = [
        parts[0].astype({"new_label": object}),
        lines(edits.removed, authors(edits.removed, True), action="remove"),
    ]
    for record, bound, effect in zip(groups, standing.repairs, effects, strict=True):
        for column in bound.rewrites(data.label_column):
            rows = np.setdiff1d(effect.written[column], edits.removed)
            details = {"column": column} | bound.action.details(column)
            parts.append(lines(rows, [record] * len(rows), **details))
    found = pd.concat([part for part in parts if len(part)]).sort_index(kind="stable")
    names = dict.fromkeys([*_COLUMNS, "action", "column", "factor", *found.columns])
    return found.reindex(columns=list(names))
