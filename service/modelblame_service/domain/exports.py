"""The corrected table, or only its corrections, as a file."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from modelblame.arrays import Ints
from modelblame.data import vectors
from modelblame.data.edits import Edits
from modelblame.data.images import images_in
from modelblame.data.images.columns import assigned
from modelblame.data.parquet import write_parquet
from modelblame.data.table import Table
from modelblame.data.values import is_compound, plain, records, slices
from modelblame.pieces import scratch_file
from modelblame_service.domain import decided, models, repairs, reviews
from modelblame_service.domain.training_data import LEARNED, TrainingData
from modelblame_service.problems import NotFound
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord, RepairRecord, ReviewRecord

_CORRECTIONS = ["training_id", "label", "new_label", "reviewer", "reviewed_at"]
_FORMULA = re.compile(r"[\t\r]|\s*[=@+-].", re.DOTALL)
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


class ExportQuery(BaseModel):
    format: Literal["csv", "parquet", "jsonl"] = "csv"
    spreadsheet: bool = Field(
        True, description="CSV: put an apostrophe before text that would run as a formula."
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
    """A file's content, a slice of rows at a time. Parquet passes through the disk first."""
    if how.format != "parquet":
        return (_as_lines(frame.iloc[rows], how, not rows.start) for rows in slices(frame))
    with backend.workspace():
        file = scratch_file()
    if any(map(is_compound, frame.dtypes)):
        write_parquet(Table(frame), file)
    else:
        frame.to_parquet(file, index=False)
    return _content(file)


def _content(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, 2**20), b"")


def _as_lines(part: pd.DataFrame, how: ExportQuery, first: bool) -> bytes:
    if how.format == "jsonl":
        return "".join(f"{json.dumps(row)}\n" for row in records(part)).encode()
    part = _inert(_spelt(part)) if how.spreadsheet else _spelt(part)
    # With CRLF, a lone carriage return in a cell is quoted too, and cannot start a row.
    return str(part.to_csv(header=first, index=False, lineterminator="\r\n")).encode()


def _spelt(frame: pd.DataFrame) -> pd.DataFrame:
    """With vectors as JSON arrays, and images in base64."""
    columns = {
        str(name): vectors.to_json(cells) if images_in(cells) is None else [*map(plain, cells)]
        for name, cells in frame.items()
        if is_compound(cells.dtype)
    }
    return assigned(frame, columns)


def _inert(frame: pd.DataFrame) -> pd.DataFrame:
    texts = [name for name in frame.columns if frame[name].dtype.kind in "OU"]
    escaped = frame.copy(deep=False)
    for name in texts:
        escaped[name] = frame[name].astype(object).map(_as_text)
    return escaped.rename(columns=_as_text)


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell
