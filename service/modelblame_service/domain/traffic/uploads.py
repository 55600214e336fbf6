"""Read a file of traffic in batches. A cell that its column's type cannot hold stays as text."""

import hashlib
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from modelblame.arrays import blocks
from modelblame.contract.options import Options
from modelblame.contract.resources import ModelResult
from modelblame.contract.spelling import match_columns
from modelblame.data.cells.values import as_objects, records
from modelblame.data.files.parquet import open_part
from modelblame.data.files.readers.cells import Hint, as_number, typed
from modelblame.data.files.readers.formats import RawTable, read_table
from modelblame.data.files.readers.limits import batch_rows
from modelblame.errors import InputError, cause, listing, show
from modelblame_service.domain.traffic import batches, columns
from modelblame_service.domain.traffic.batches import Batch
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.given import Given
from modelblame_service.settings import Settings
from modelblame_service.store.sources import Source, table_limits

_BATCH_BYTES, _BATCH_ROWS = 2**26, 200_000


class ColumnNames(Options):
    """What a file calls the columns that are not features, if not by these same words."""

    id_column: models.Column | None = None
    served_at_column: models.Column | None = None
    label_column: models.Column | None = None
    prediction_column: models.Column | None = None
    probability_column: models.Column | None = None


def copy(given: Given, path: Path, settings: Settings) -> str:
    """Save the upload, or the table that the URI names. Returns a digest of it."""
    if "data" in given.files:
        with path.open("wb") as file:
            shutil.copyfileobj(given.files["data"], file, 2**20)
    else:
        source = Source(settings.data_sources, given.uris["data"], "data_uri")
        source.copy_table(path, settings)
    with path.open("rb") as copied:
        return hashlib.file_digest(copied, "sha256").hexdigest()


@dataclass(frozen=True)
class Reader:
    model: ModelResult
    #: The fields of the model's registration, which name its label and id columns.
    registered: Mapping[str, Any]
    names: ColumnNames
    settings: Settings

    def batches(self, path: Path) -> Iterator[Batch]:
        with path.open("rb") as file:
            is_parquet = file.read(4) == b"PAR1"
        if is_parquet and not any(own.is_compound for own in self.model.features):
            tables = self._parquet(path)
        else:
            raw = self._whole(path)
            if self._is_nested(raw.frame):
                yield from batches.from_records(
                    records(raw.frame), "data", self.model, self.settings
                )
                return
            tables = self._typed(raw)
        start = 0
        for table in tables:
            yield self._batch(table, start)
            start += len(table)

    def _parquet(self, path: Path) -> Iterator[Any]:
        """Memory follows the batch, however large the file is."""
        try:
            file, held, size = open_part(path), list[Any](), 0
            limits = table_limits(self.settings)
            limits.enforce_footers("data", [file.metadata])
            if len(set(names := file.schema_arrow.names)) < len(names):
                raise InputError("data has two columns of the same name. Rename one.", "data")
            kept = [name for name in names if not name.startswith("__index_level_")]
            for part in file.iter_batches(min(batch_rows(path), _BATCH_ROWS), columns=kept):
                limits.enforce("data", unpacked_bytes=(size := size + part.nbytes))
                held.append(part)
                if len(held) * part.nbytes >= _BATCH_BYTES:
                    yield _stored_types(held)
                    held = []
            if held:
                yield _stored_types(held)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"data is damaged ({cause(error)}). Save it again.", "data") from error

    def _whole(self, path: Path) -> RawTable:
        """A header is found by a column that it holds, and traffic may lack any one of them."""
        features = [own.name for own in self.model.features if own.required]
        *others, last = [
            *self._choices("id"),
            *self._choices("prediction"),
            *features[-1:],
            *features[:1],
        ]
        for landmark in others:
            try:
                return read_table(path, landmark, "data", table_limits(self.settings))
            except InputError as error:
                if error.value != landmark:
                    raise
        return read_table(path, last, "data", table_limits(self.settings))

    def _is_nested(self, frame: pd.DataFrame) -> bool:
        """Whether the rows are in the API's own form."""
        cells = frame["features"].dropna() if "features" in frame else []
        return len(cells) > 0 and all(isinstance(cell, dict) for cell in cells)

    def _typed(self, raw: RawTable) -> Iterator[Any]:
        # Without the model's categories, nothing is respelt: a misspelling may be the fault.
        hints = {
            own.name: replace(Hint.of_feature(own), words=frozenset())
            for own in self.model.features
        }
        kind = Hint() if self.model.classes is None else Hint("text")
        wanted = {"label": kind, "prediction": kind, "probability": Hint("number")}
        for role, name in self._roles(list(map(str, raw.frame.columns))).items():
            hints.setdefault(name, wanted.get(role, Hint("text")))
        for rows in blocks(len(raw.frame), _BATCH_ROWS):
            frame = _leniently_typed(replace(raw, frame=raw.frame.iloc[rows]), hints)
            yield pa.table({str(name): columns.of_series(cells) for name, cells in frame.items()})

    def _choices(self, role: str) -> list[str]:
        if named := getattr(self.names, f"{role}_column"):
            return [named]
        is_feature = match_columns([role], (own.name for own in self.model.features))
        return [
            name
            for name in (self.registered.get(f"{role}_column"), not is_feature and role)
            if name
        ]

    def _roles(self, names: list[str]) -> dict[str, str]:
        """By role, the column that has it."""
        roles = {}
        for role in batches.ROLES:
            found = match_columns(choices := self._choices(role), names)
            if present := [found[choice] for choice in choices if choice in found]:
                roles[role] = present[0]
            elif named := getattr(self.names, f"{role}_column"):
                raise InputError(
                    f"data has no column {show(named)}. It has {listing(names, 30)}.",
                    f"{role}_column",
                    named,
                )
        return roles

    def _batch(self, table: Any, start: int) -> Batch:
        names = table.column_names
        roles = self._roles(names)
        features = match_columns((own.name for own in self.model.features), names).values()
        others = [name for name in names if name in features or name not in roles.values()]
        stored = batches.stored_names(others, self.model)
        inputs = {
            own: table[name].combine_chunks() for own, name in zip(stored, others, strict=True)
        }
        is_served = set(features) - {roles.get("id")} or roles.keys() & {
            "prediction",
            "probability",
        }
        return Batch(
            len(table),
            {role: table[name].combine_chunks() for role, name in roles.items()},
            inputs if is_served else None,
            lambda row: f"data[{start + row}]",
        )


def _stored_types(parts: list[Any]) -> Any:
    table = pa.Table.from_batches(parts)
    return pa.table({name: columns.of_arrow(table[name]) for name in table.column_names})


def _leniently_typed(raw: RawTable, hints: Mapping[str, Hint]) -> pd.DataFrame:
    """As for any table, but a column that would be refused is read cell by cell."""
    with suppress(InputError):
        return typed(raw, hints, "data").frame
    parts = []
    for name, cells in raw.frame.items():
        try:
            parts.append(typed(replace(raw, frame=raw.frame[[name]]), hints, "data").frame)
        except InputError:
            parts.append(as_objects(map(as_number, cells), cells).to_frame())
    return pd.concat(parts, axis=1)
