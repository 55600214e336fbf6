"""A model's stored table, with or without its corrections. The stored file never changes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
import pyarrow.parquet
from pydantic import TypeAdapter
from sqlalchemy import select

from modelblame.arrays import Array, Floats, Ints
from modelblame.contract.actions import WEIGHT_COLUMN
from modelblame.contract.options import Label
from modelblame.contract.rasters import content_of, starts_as_image
from modelblame.contract.signature import Signature
from modelblame.contract.spelling import match_columns
from modelblame.data.cells.images import images_in
from modelblame.data.cells.images.packs import Pack
from modelblame.data.cells.large import without_rows
from modelblame.data.cells.values import plain
from modelblame.data.decisions.edits import Edits
from modelblame.data.decisions.standing import Decisions
from modelblame.data.files.parquet import from_arrow, image_columns, read_parquet, take_rows
from modelblame.data.files.table import Table
from modelblame.data.tables.columns import as_numbers, check_labels
from modelblame.data.tables.completions import (
    COMPLETION,
    bind_completions,
    completions_of,
    with_completions,
)
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.identity import check_ids, find_rows
from modelblame.errors import show
from modelblame_service.domain.versions import models
from modelblame_service.problems import NotFound
from modelblame_service.store.artifacts import Artifacts
from modelblame_service.store.backend import Backend
from modelblame_service.store.database import Database
from modelblame_service.store.tables import JobRecord, ModelRecord

TRAINING = "training.parquet"
HOLDOUT = "holdout.parquet"
#: Of a refit that learned from reviews: the labels that it changed by itself.
LEARNED = "learned.parquet"
#: Of a deleted version: the rows that its decisions are about.
DECIDED = "decided.parquet"
#: The fields of a registration that each name one column.
ROLES = ("label_column", "id_column", "weight_column")


@dataclass(frozen=True)
class TrainingData:
    """Of a model with several outputs, read the labels through `parts`."""

    backend: Backend
    name: str
    signature: Signature
    label_column: str
    id_column: str | None
    weight_column: str | None
    #: Without an id column: the rows' ids, if they are not their positions.
    row_ids: pd.Series | None
    #: The columns of all of the model's outputs, if it has several.
    label_columns: Sequence[str] = ()

    @classmethod
    def of(cls, backend: Backend, registration: JobRecord) -> "TrainingData":
        model, signature = registration.model, models.ready(registration).signature
        label, id_column, weight = (model.fields[role] for role in ROLES)
        ids = inherited_ids(backend, model)
        roles = label or model.outputs[0], id_column, weight
        return cls(backend, model.artifact(TRAINING), signature, *roles, ids, model.outputs)

    @classmethod
    def of_deleted(cls, backend: Backend, model: ModelRecord) -> "TrainingData":
        """Only the rows that were kept. The model must come with `kept_rows` and `row_ids`."""
        signature = TypeAdapter(Signature).validate_python(model.kept_signature)
        label, id_column, weight = (model.fields[role] for role in ROLES)
        ids = _as_ids(model.row_ids[model.kept_rows] if len(model.row_ids) else model.kept_rows)
        roles = label or model.outputs[0], id_column, weight
        return cls(backend, model.artifact(DECIDED), signature, *roles, ids, model.outputs)

    @cached_property
    def parts(self) -> list["TrainingData"]:
        """The table as each output has it. With one output, that is this table."""
        each = self.signature.outputs or ()
        return [replace(self, signature=own, label_column=str(own.output)) for own in each] or [
            self
        ]

    def part(self, output: str | None, field: str = "output") -> "TrainingData":
        return self.parts[self.signature.parts.index(self.signature.part(output, field))]

    @property
    def artifacts(self) -> Artifacts:
        return self.backend.artifacts

    @property
    def path(self) -> Path:
        """Ask at each use: a remote table's cached copy is dropped when another needs the room."""
        return self.artifacts.path(self.name)

    def find(self, training_ids: Sequence[str], field: str) -> list[int]:
        ids, labels = self._keys()
        return find_rows(ids, len(labels), training_ids, field)

    def labels(self, rows: Sequence[int]) -> list[Label]:
        """As registered."""
        if self.signature.language:
            return list(self.targets[list(rows)])
        cells = self._keys()[1].iloc[list(rows)]
        return [self.signature.spelt(plain(cell), "label") for cell in cells]

    @cached_property
    def targets(self) -> Array:
        """(n,) class codes, values or completions, as registered."""
        classes = self.signature.classes
        with self.backend.workspace():
            if self.signature.language:
                return _completions(self.path, self.id_column, self.label_column)
            return _targets(self.path, self.id_column, self.label_column, tuple(classes or ()))

    @cached_property
    def labels_and_ids(self) -> Columns:
        """Enough to turn decisions into edits, without reading the other columns."""
        dataset = Dataset(pd.DataFrame(), None, self.targets, self._keys()[0])
        return Columns(dataset, self.signature, label_column=self.label_name)

    @property
    def label_name(self) -> str:
        return name_of_labels(self.label_column, self.signature)

    @cached_property
    def columns(self) -> Columns:
        """What a repair may name. This reads the whole table, into a mapped file if it is large."""
        ids = None if self.id_column is None else self._keys()[0]
        roles = {self.label_column, *self.label_columns, self.id_column, self.weight_column}
        hidden = roles - {feature.name for feature in self.signature.features}
        whole = self.whole().frame
        table = whole.drop(columns=list(hidden), errors="ignore")
        if self.signature.is_chat:
            table = self.chats(table, whole[self.label_column]).table
        return Columns(
            Dataset(table, None, self.targets, ids, self._weights(whole)),
            self.signature,
            label_column=self.label_name,
            id_column=self.id_column,
        )

    def chats(self, rows: pd.DataFrame, labels: pd.Series) -> Dataset:
        """Some stored chats, with the assistant's turns moved into their labels."""
        return bind_completions(rows, labels, [own.name for own in self.signature.features])[1]

    def take(self, rows: Sequence[int], columns: list[str] | None = None) -> pd.DataFrame:
        """A few rows as registered, without holding the whole table."""
        taken = take_rows(self.path, rows, columns)
        return from_arrow(taken, store=self.artifacts).frame

    def image(self, training_id: str, column: str | None) -> bytes:
        """The file in one cell, as registered. Default: in the first column of images."""
        [row] = self.find([training_id], "training_id")
        schema = pyarrow.parquet.read_schema(self.path)
        names = (
            image_columns(schema)
            if column is None
            else match_columns([column], schema.names).values()
        )
        for _, cells in self.take([row], list(names)[:1]).items():
            if (images := images_in(cells)) is not None:
                if not images.isna()[0]:
                    place, pack = images.places[0], cast(Pack, images.sources[0])
                    return self.artifacts.read(pack.name, int(place["start"]), int(place["size"]))
            elif starts_as_image(cells.iloc[0]):
                with suppress(ValueError):
                    return content_of(cells.iloc[0])
        raise NotFound(f"The row {show(training_id)} has no such image.", "column", column)

    def ids_of(self, rows: Ints) -> list[str]:
        ids = self._keys()[0]
        return list(map(str, rows if ids is None else ids.iloc[rows]))

    def edits(self, decisions: Decisions) -> Edits:
        return decisions.edits_to(self.labels_and_ids)

    def edited(self, *each: Edits) -> Table:
        """The whole table, with the edits of each of `parts` made. They differ only in labels."""
        whole = self.whole()
        table = whole.frame
        for part, edits in zip(self.parts, each, strict=True):
            classes, targets = part.signature.classes, edits.labels.applied_to(part.targets)
            column = part.label_column
            if self.signature.language:
                table[column] = with_completions(table[column], targets)
                continue
            labels = targets if classes is None else pd.Series(classes).array.take(targets)
            table[column] = _like(table[column], pd.Series(labels, copy=False))
        if edits.reweights:
            weights = self._weights(table)
            name = column_for_weights(self.weight_column, self.signature)
            table[name] = edits.reweight(np.ones(len(table)) if weights is None else weights)
        with self.backend.workspace():
            return replace(whole, frame=without_rows(edits.rewrite(table), edits.removed))

    def _weights(self, table: pd.DataFrame) -> Floats | None:
        return as_numbers(table[self.weight_column]) if self.weight_column else None

    def _keys(self) -> tuple[pd.Series | None, pd.Series]:
        with self.backend.workspace():
            ids, labels = _ids_and_labels(self.path, self.id_column, self.label_column)
        return self.row_ids if ids is None else ids, labels

    def whole(self) -> Table:
        with self.backend.workspace():
            return read_parquet(self.path, self.artifacts)


def name_of_labels(label_column: str, signature: Signature) -> str:
    """What a condition calls the labels. A column of whole chats stands for the prompts there."""
    is_whole_chat = signature.is_chat and label_column == signature.features[0].name
    return COMPLETION if is_whole_chat else label_column


def column_for_weights(weight_column: str | None, signature: Signature) -> str:
    """Where a corrected table has its new weights. They never overwrite a feature."""
    features = {feature.name for feature in signature.features if feature.required}
    return weight_column if weight_column and weight_column not in features else WEIGHT_COLUMN


def inherited_ids(backend: Backend, model: ModelRecord) -> pd.Series | None:
    """Of a refit without an id column that lacks some rows: the ids that its rows had before."""
    if model.parent is None or model.fields["id_column"] is not None:
        return None
    return _row_ids(backend.database, model.key)


@lru_cache(maxsize=2)
def _row_ids(database: Database, model_key: int) -> pd.Series | None:
    with database.reading() as session:
        numbers = session.scalars(select(ModelRecord.row_ids).filter_by(key=model_key)).one()
    return _as_ids(numbers) if len(numbers) else None


def _as_ids(numbers: Ints) -> pd.Series:
    return pd.Series(numbers).astype("string[pyarrow]")


def _like(stored: pd.Series, labels: pd.Series) -> pd.Series:
    """Keep the column's type if that changes no label. Labels read from a CSV were only text."""
    if stored.dtype == "category":
        same = labels.isin(stored.cat.categories).all()
    else:
        numeric = {stored.dtype.kind, labels.dtype.kind} <= set("biuf")
        same = numeric and (labels.to_numpy().astype(stored.to_numpy().dtype) == labels).all()
    return labels.astype(stored.dtype) if same else labels


@lru_cache(maxsize=2)
def _ids_and_labels(
    path: Path, id_column: str | None, label_column: str
) -> tuple[pd.Series | None, pd.Series]:
    table = read_parquet(path, columns=list({label_column, id_column or label_column})).frame
    return None if id_column is None else check_ids(table[id_column]), table[label_column]


@lru_cache(maxsize=2)
def _targets(
    path: Path, id_column: str | None, label_column: str, classes: tuple[Label, ...]
) -> Array:
    labels = _ids_and_labels(path, id_column, label_column)[1]
    return check_labels(labels, list(classes) or None, None, "label_column")


@lru_cache(maxsize=2)
def _completions(path: Path, id_column: str | None, label_column: str) -> Array:
    return completions_of(_ids_and_labels(path, id_column, label_column)[1])
