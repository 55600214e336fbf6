"""The list of every edit that a version's decisions make, with who made it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Ints
from modelblame_service.domain.decisions import decided, repairs, reviews
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord, RepairRecord, ReviewRecord

_COLUMNS = ["training_id", "label", "new_label", "reviewer", "reviewed_at"]


def corrections(backend: Backend, registration: JobRecord) -> pd.DataFrame:
    """Each edit that the standing decisions make to this version's table, in the table's order.

    The columns after `reviewed_at` appear only once there is more than new labels to tell.
    """
    data, model = TrainingData.of(backend, registration), registration.model
    with backend.database.reading() as session:
        standing = decided.standing_in(session, model, data.signature)
        reviewed, groups = reviews.standing(session, model), repairs.own(session, model)
    edits, effects = data.edits(standing), standing.effects(data.label_column)

    def lines(
        rows: Ints, action: str, authors: Sequence[ReviewRecord | RepairRecord], **more: Any
    ) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "training_id": data.ids_of(rows),
                "label": [*map(data.signature.label, data.targets[rows])],
                "reviewer": [author.reviewer for author in authors],
                "reviewed_at": [author.created_at for author in authors],
                "action": action,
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
    parts = [lines(changes.rows, "relabel", authors(changes.rows, False), new_label=new_labels)]
    if edits.only_relabels:
        return parts[0].sort_index()[_COLUMNS]
    parts = [
        parts[0].astype({"new_label": object}),
        lines(edits.removed, "remove", authors(edits.removed, True)),
    ]
    for record, bound, effect in zip(groups, standing.repairs, effects, strict=True):
        for column, written in effect.written.items():
            if column != data.label_column:
                rows, factor = np.setdiff1d(written, edits.removed), bound.repair.scale[column]
                parts.append(
                    lines(rows, "scale", [record] * len(rows), column=column, factor=factor)
                )
    found = pd.concat([part for part in parts if len(part)]).sort_index(kind="stable")
    return found.reindex(columns=[*_COLUMNS, "action", "column", "factor"])
