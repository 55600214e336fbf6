"""The corrected table, or only its corrections, as a file."""

import re
from tempfile import TemporaryFile
from typing import IO, Any, Literal

import pandas as pd
from pydantic import BaseModel, Field

from modelblame.data.edits import Edits
from modelblame_service.domain import reviews
from modelblame_service.domain.training_data import TrainingData
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord

_FORMULA = re.compile(r"[\t\r]|\s*[=@+-].", re.DOTALL)
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


class ExportQuery(BaseModel):
    format: Literal["csv", "parquet"] = "csv"
    spreadsheet: bool = Field(
        True, description="CSV: put an apostrophe before text that would run as a formula."
    )


def table(backend: Backend, registration: JobRecord, corrected: bool) -> pd.DataFrame:
    data = TrainingData.of(backend, registration)
    edits = reviews.edits(backend, registration.model, data.signature) if corrected else Edits()
    return data.read(edits)


def corrections(backend: Backend, registration: JobRecord) -> pd.DataFrame:
    """The rows whose standing label differs from this version's table, in the table's order."""
    with backend.database.reading() as session:
        standing = reviews.standing(session, registration.model)
    rows = sorted(standing)
    registered = TrainingData.of(backend, registration).labels(rows)
    return pd.DataFrame(
        [
            (review.training_id, label, review.label, review.reviewer, review.created_at)
            for review, label in zip(map(standing.__getitem__, rows), registered, strict=True)
            if review.label != label
        ],
        columns=["training_id", "label", "new_label", "reviewer", "reviewed_at"],
    )


def as_file(frame: pd.DataFrame, how: ExportQuery) -> IO[bytes]:
    file = TemporaryFile()  # noqa: SIM115 - the response closes it
    if how.format == "parquet":
        frame.to_parquet(file, index=False)
    else:
        # With CRLF, a lone carriage return in a cell is quoted too, and cannot start a row.
        (_inert(frame) if how.spreadsheet else frame).to_csv(
            file, index=False, lineterminator="\r\n"
        )
    file.seek(0)
    return file


def _inert(frame: pd.DataFrame) -> pd.DataFrame:
    texts = [name for name in frame.columns if frame[name].dtype.kind in "OU"]
    escaped = frame.copy(deep=False)
    for name in texts:
        escaped[name] = frame[name].astype(object).map(_as_text)
    return escaped.rename(columns=_as_text)


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell
