"""Labelled rows that are bound to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Features, Floats, Ints
from modelblame.data.cells import vectors
from modelblame.data.cells.values import plain
from modelblame.data.comparing.equality import combined, keys
from modelblame.data.tables.excerpts import excerpt
from modelblame.data.tables.identity import find_rows, row_keys
from modelblame.data.tables.queries import first_queries, number_queries, query_name
from modelblame.data.tables.schema import Schema
from modelblame.pieces import mapped, width_of


@dataclass(frozen=True)
class Dataset:
    """Labelled rows: the training set, a holdout, or bugs."""

    #: Features, and the other columns that are only shown. A sparse matrix stays as it is.
    table: Any
    #: None when `table` is a sparse matrix.
    schema: Schema | None
    #: Class codes, or values.
    targets: Array
    #: None: a row's id is its position.
    ids: pd.Series | None = None
    weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def width(self) -> float:
        """How many numbers a row of the table holds."""
        return width_of(self.table) if self.schema is None else vectors.width_of(self.table)

    @cached_property
    def queries(self) -> Ints | None:
        """(n,): for a ranker, each row's query as a number from 0."""
        if self.schema is None or self.schema.group_column is None:
            return None
        return number_queries(self.table[self.schema.group_column])

    def query_names(self, rows: Ints | slice = slice(None)) -> Array:
        """For a ranker: these rows' queries, as text."""
        assert self.schema is not None
        return np.array([*map(query_name, self.table[self.schema.group_column].iloc[rows])], object)

    def whole_queries(self, rows: Ints) -> Ints:
        """These rows, or for a ranker every row of their queries, in the table's order."""
        if self.queries is None:
            return rows
        return np.flatnonzero(np.isin(self.queries, self.queries[rows]))

    def first_of(self, rows: Ints, most: int) -> Ints:
        """At most so many of these rows. For a ranker, as many of their queries as fit whole."""
        if self.queries is None:
            return rows[:most]
        return rows[first_queries(self.queries[rows], most)]

    def inputs(self, rows: Ints | slice = slice(None)) -> Features:
        return (
            self.table[rows] if self.schema is None else self.schema.present(self.table.iloc[rows])
        )

    def sample_weights(self) -> Floats:
        """(n,), with ones if the rows have no weights."""
        return mapped(np.ones(len(self))) if self.weights is None else self.weights

    def subset(self, rows: Ints) -> "Dataset":
        table = self.table.iloc[rows] if isinstance(self.table, pd.DataFrame) else self.table[rows]
        weights = None if self.weights is None else self.weights[rows]
        ids = pd.Series(rows) if self.ids is None else self.ids.iloc[rows].reset_index(drop=True)
        return Dataset(table, self.schema, self.targets[rows], ids, weights)

    def ids_of(self, rows: Ints | None = None) -> list[str]:
        rows = np.arange(len(self)) if rows is None else rows
        return list(map(str, rows if self.ids is None else self.ids.iloc[rows]))

    def find(self, training_ids: Sequence[str], field: str) -> list[int]:
        """The positions of the rows with these ids. An unknown one is an error on `field`."""
        return find_rows(self.ids, len(self), training_ids, field)

    def content_keys(self, *others: "Dataset") -> list[Array]:
        """For these rows and then each of the `others`, keys that are equal for equal features.

        The others must have this one's schema. Keys from two calls cannot be compared.
        """
        names = [] if self.schema is None else [f.name for f in self.schema.features if f.required]
        return row_keys([rows.table for rows in (self, *others)], names)

    def example_keys(self, *others: "Dataset") -> list[Array]:
        """Like `content_keys`, but the labels must be equal too."""
        labels = keys(*(pd.Series(rows.targets) for rows in (self, *others)))
        return list(map(combined, self.content_keys(*others), labels))

    def contents(self, rows: Ints) -> list[dict[str, Any]]:
        """For a result, which leaves out vectors and images that would make it large."""
        if self.schema is not None:
            return excerpt(self.table.iloc[rows])
        cells = (zip(row.indices, row.data, strict=True) for row in self.table[rows])
        return [{f"x{column}": plain(value) for column, value in row} for row in cells]
