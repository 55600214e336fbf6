"""The corrected table, or only its corrections, as a file."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from modelblame.arrays import Ints
from modelblame.data.decisions.edits import Edits
from modelblame.data.files.parquet import write_parquet
from modelblame.data.files.table import Table
from modelblame.data.files.writers import csv_lines, json_lines, write_xlsx
from modelblame.pieces import scratch_file
from modelblame_service.domain.decisions import decided, repairs, reviews
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import LEARNED, TrainingData
from modelblame_service.problems import NotFound
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord, RepairRecord, ReviewRecord

_CORRECTIONS = ["training_id", "label", "new_label", "reviewer", "reviewed_at"]


class ExportQuery(BaseModel):
    format: Literal["csv", "parquet", "jsonl", "xlsx"] = "csv"
    spreadsheet: bool | None = Field(
        None,
        description="CSV only. True puts an apostrophe before text that a spreadsheet would run as "
        "a formula, and false keeps it as it is, for training. Required if there is such text.",
    )


def table(backend: Backend, registration: JobRecord, corrected: bool) -> pd.DataFrame:
    data = TrainingData.of(backend, registration)
    standing = decided.standing(backend, registration.model, data.signature)
    return data.read(data.edits(standing) if corrected else Edits())


def corrections(backend: Backend, registration: JobRecord) -> pd.DataFrame:
    """Each edit that the standing decisions make to this version's table, in the table's order.

    The columns after `reviewed_at` appear only once there is more than new labels to tell.
    """
    data, model = TrainingData.of(backend, registration), registration.model
    with backend.database.reading() as session:
        standing = decided.standing_in(session, model, data.signature)
        reviewed, groups = reviews.standing(session, model), repairs.own(session, model)
    edits = data.edits(standing)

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
        """The row's review if that made the edit, else the last repair that did."""
        last = np.zeros(len(data.targets), dtype=np.intp)
        for place, bound in enumerate(standing.repairs):
            if (
                bound.repair.removes
                if removal
                else bound.repair.relabel or data.label_column in bound.repair.scale
            ):
                last[bound.rows] = place
        return [
            reviewed[row]
            if row in reviewed and reviewed[row].remove == removal
            else groups[last[row]]
            for row in rows.tolist()
        ]

    changes = edits.corrections(data.targets)
    new_labels = [*map(data.signature.label, changes.targets)]
    parts = [lines(changes.rows, "relabel", authors(changes.rows, False), new_label=new_labels)]
    if edits.only_relabels:
        return parts[0].sort_index()[_CORRECTIONS]
    parts = [
        parts[0].astype({"new_label": object}),
        lines(edits.removed, "remove", authors(edits.removed, True)),
    ]
    for record, bound in zip(groups, standing.repairs, strict=True):
        rows = np.setdiff1d(bound.rows, edits.removed)
        for column, factor in bound.repair.scale.items():
            if column != data.label_column:
                parts.append(
                    lines(rows, "scale", [record] * len(rows), column=column, factor=factor)
                )
    found = pd.concat([part for part in parts if len(part)]).sort_index(kind="stable")
    return found.reindex(columns=[*_CORRECTIONS, "action", "column", "factor"])


def learned(backend: Backend, registration: JobRecord) -> pd.DataFrame:
    """The labels that a refit changed by itself, which are in its table but no one's reviews."""
    refit = models.ready(registration).refit
    if refit is None or refit.learning is None:
        raise NotFound(f"{registration.model.id} is not a refit that learned from reviews.", "id")
    return pd.read_parquet(backend.artifacts.path(registration.model.artifact(LEARNED)))


def stream(backend: Backend, frame: pd.DataFrame, how: ExportQuery) -> Iterator[bytes]:
    """A file's content, piece by piece. Whatever is refused is refused before the first piece."""
    if how.format == "csv":
        return csv_lines(frame, how.spreadsheet)
    if how.format == "jsonl":
        return json_lines(frame)
    with backend.workspace():
        file = scratch_file()
    try:
        if how.format == "xlsx":
            write_xlsx(frame, file)
        else:
            write_parquet(Table(frame), file)
    except BaseException:
        file.close()
        raise
    return _content(file)


def _content(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, 2**20), b"")
