"""A model's stored table, with or without its corrections. The stored file never changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pandas as pd

from modelblame.contract.options import Label
from modelblame.contract.signature import Signature
from modelblame.data.columns import check_labels
from modelblame.data.edits import Edits
from modelblame.data.identity import check_ids, find_rows
from modelblame.data.parquet import read_parquet
from modelblame.data.table import Table
from modelblame.data.values import plain
from modelblame_service.domain import models
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord

TRAINING = "training.parquet"
HOLDOUT = "holdout.parquet"


@dataclass(frozen=True)
class TrainingData:
    path: Path
    signature: Signature
    label_column: str
    id_column: str | None

    @classmethod
    def of(cls, backend: Backend, registration: JobRecord) -> "TrainingData":
        model, signature = registration.model, models.ready(registration).signature
        path = backend.artifacts.path(model.artifact(TRAINING))
        return cls(path, signature, model.fields["label_column"], model.fields["id_column"])

    def find(self, training_ids: Sequence[str], field: str) -> list[int]:
        ids, labels = _ids_and_labels(self.path, self.id_column, self.label_column)
        return find_rows(ids, len(labels), training_ids, field)

    def labels(self, rows: Sequence[int]) -> list[Label]:
        """As registered."""
        cells = _ids_and_labels(self.path, self.id_column, self.label_column)[1].iloc[list(rows)]
        return [self.signature.spelt(plain(cell), "label") for cell in cells]

    def read(self, edits: Edits) -> pd.DataFrame:
        return self.edited(edits).frame

    def edited(self, edits: Edits) -> Table:
        """The whole table, with the edits made."""
        whole, classes = read_parquet(self.path), self.signature.classes
        table = whole.frame
        stored = table[self.label_column]
        targets = edits.labels.applied_to(check_labels(stored, classes, None, "label_column"))
        labels = pd.Series(targets) if classes is None else pd.Series(classes).take(targets)
        table[self.label_column] = _like(stored, labels.reset_index(drop=True))
        return whole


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
    table = pd.read_parquet(path, columns=list({label_column, id_column or label_column}))
    return None if id_column is None else check_ids(table[id_column]), table[label_column]
