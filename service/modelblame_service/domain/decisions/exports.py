"""The corrected table, or only its corrections, as a file."""

from collections.abc import Iterator
from functools import partial
from typing import IO, Literal

import pandas as pd
from pydantic import BaseModel, Field

from modelblame.data.decisions.edits import Edits
from modelblame.data.files.parquet import write_parquet
from modelblame.data.files.table import Table
from modelblame.data.files.writers import csv_lines, json_lines, write_xlsx
from modelblame.pieces import scratch_file
from modelblame_service.domain.decisions import decided
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import LEARNED, TrainingData
from modelblame_service.problems import NotFound
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord, ModelRecord


class ExportQuery(BaseModel):
    format: Literal["csv", "parquet", "jsonl", "xlsx"] | None = Field(
        None, description="Default: CSV. A language model's table keeps the format that it came in."
    )
    spreadsheet: bool | None = Field(
        None,
        description="CSV only. True puts an apostrophe before text that a spreadsheet would run as "
        "a formula, and false keeps it as it is, for training. Required if there is such text.",
    )


def format_of(model: ModelRecord) -> str:
    """The format that its table is exported in, unless another is asked for."""
    return str(model.fields.get("table_format", "csv"))


def table(backend: Backend, registration: JobRecord, corrected: bool) -> pd.DataFrame:
    data = TrainingData.of(backend, registration)
    with backend.database.reading() as session:
        standing = [
            decided.standing_in(session, registration.model, p.signature) for p in data.parts
        ]
    each = zip(data.parts, standing, strict=True)
    return data.edited(*(part.edits(own) if corrected else Edits() for part, own in each)).frame


def learned(backend: Backend, registration: JobRecord) -> pd.DataFrame:
    """The labels that a refit changed by itself, which are in its table but no one's reviews."""
    refit = models.ready(registration).refit
    if refit is None or refit.learning is None:
        raise NotFound(f"{registration.model.id} is not a refit that learned from reviews.", "id")
    return pd.read_parquet(backend.artifacts.path(registration.model.artifact(LEARNED)))


def stream(
    backend: Backend, frame: pd.DataFrame, how: ExportQuery, like: ModelRecord | None = None
) -> tuple[str, Iterator[bytes]]:
    """A file's format, and its content piece by piece. Any refusal comes before the first piece.

    A training table is written `like` the one that its model was registered with.
    """
    kind = how.format or (format_of(like) if like else "csv")
    if kind == "csv":
        return kind, csv_lines(frame, how.spreadsheet)
    if kind == "jsonl":
        return kind, json_lines(frame, like.fields.get("optional_keys", ()) if like else ())
    with backend.workspace():
        file = scratch_file()
    try:
        if kind == "xlsx":
            write_xlsx(frame, file)
        else:
            write_parquet(Table(frame), file)
    except BaseException:
        file.close()
        raise
    return kind, _content(file)


def _content(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, 2**20), b"")
