"""Edits to a dataset: what reviewers decided, or what a fix proposes. The dataset never changes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Floats, Ints
from modelblame.contract.actions import WEIGHTS, Action
from modelblame.contract.options import Label
from modelblame.contract.signature import Signature
from modelblame.data.comparing.equality import equal
from modelblame.data.tables.dataset import Dataset

_NO_ROWS = np.empty(0, np.intp)


@dataclass(frozen=True)
class Relabelling:
    """Rows and their new targets, the most important first."""

    rows: Ints
    targets: Array

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Any) -> "Relabelling":
        return Relabelling(self.rows[which], self.targets[which])

    def __add__(self, other: "Relabelling") -> "Relabelling":
        return Relabelling(np.append(self.rows, other.rows), np.append(self.targets, other.targets))

    def applied_to(self, targets: Array) -> Array:
        changed = targets.copy()
        changed[self.rows] = self.targets
        return changed


@dataclass(frozen=True)
class Rewrite:
    """New values for some rows of one column, or of `WEIGHTS`.

    An action gives them when they are needed, so edits can be made without reading the table.
    """

    rows: Ints
    column: str
    action: Action
    #: The columns from which the action computes the values.
    reads: list[str]

    def values(self, table: pd.DataFrame) -> pd.Series:
        return self.action.new_cells(self.column, table[self.reads].iloc[self.rows])


@dataclass(frozen=True)
class Edits:
    """Everything that has been decided about a dataset's rows, by their positions in it."""

    #: A label for each row that was decided on. One that is the row's own confirms it.
    labels: Relabelling = Relabelling(_NO_ROWS, np.empty(0, np.int32))
    removed: Ints = field(default_factory=lambda: _NO_ROWS)
    rewrites: tuple[Rewrite, ...] = ()

    @classmethod
    def from_reviews(cls, labels: Mapping[int, Label | None], signature: Signature) -> "Edits":
        """`labels` holds, by position, the user's own labels. None removes the row."""
        kept = {row: label for row, label in labels.items() if label is not None}
        targets = signature.check_labels(kept.values(), "reviews")
        return cls(
            Relabelling(np.fromiter(kept, np.intp), np.array(targets, signature.target_type)),
            np.array([row for row in labels if row not in kept], np.intp),
        )

    @cached_property
    def settled(self) -> Ints:
        """The rows that need no other look. A new weight says nothing of a row's content."""
        rewritten = (own.rows for own in self.rewrites if own.column != WEIGHTS)
        return np.unique(np.concatenate([self.labels.rows, self.removed, *rewritten]))

    @property
    def only_relabels(self) -> bool:
        return not (len(self.removed) or self.rewrites)

    @property
    def reweights(self) -> bool:
        return any(own.column == WEIGHTS for own in self.rewrites)

    def corrections(self, targets: Array) -> Relabelling:
        """The decided labels that differ from a dataset's own `targets`, on rows that stay."""
        differs = self.labels.targets != targets[self.labels.rows]
        return self.labels[differs & ~np.isin(self.labels.rows, self.removed)]

    def change(self, dataset: Dataset) -> bool:
        """Whether they do more than confirm labels."""
        return not self.only_relabels or bool(len(self.corrections(dataset.targets)))

    def then(self, later: "Edits") -> "Edits":
        """These edits and then others, whose labels outrank these. A removal always stands."""
        return Edits(
            self.labels[~np.isin(self.labels.rows, later.labels.rows)] + later.labels,
            np.union1d(self.removed, later.removed),
            self.rewrites + later.rewrites,
        )

    def kept(self, rows: int) -> Ints:
        """The positions that are not removed, of a dataset with this many rows."""
        return np.delete(np.arange(rows), self.removed)

    def positions_after(self, rows: Ints) -> Ints:
        """Where these rows stand once the removals are made: -1 for one that is gone."""
        gone = np.isin(rows, self.removed) | (rows < 0)
        return np.where(gone, -1, rows - np.searchsorted(np.sort(self.removed), rows))

    def rewrite(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with its new values. A column keeps its type if that can hold them."""
        changed = {}
        for column in dict.fromkeys(own.column for own in self.rewrites if own.column != WEIGHTS):
            changed[column] = _rewritten(table, column, self.rewrites)
        return table.assign(**changed) if changed else table

    def reweight(self, weights: Floats) -> Floats:
        """(n,): the rows' new weights."""
        return np.asarray(_rewritten(pd.DataFrame({WEIGHTS: weights}), WEIGHTS, self.rewrites))

    def apply(self, dataset: Dataset) -> Dataset:
        """The edited dataset. It shares with the original whatever the edits leave alone."""
        targets = self.labels.applied_to(dataset.targets)
        edited = replace(dataset, table=self.rewrite(dataset.table), targets=targets)
        if self.reweights:
            edited = replace(edited, weights=self.reweight(dataset.sample_weights()))
        return edited.subset(self.kept(len(dataset))) if len(self.removed) else edited


def _rewritten(table: pd.DataFrame, column: str, rewrites: Sequence[Rewrite]) -> pd.Series:
    cells = table[column]
    parts = [(own.rows, own.values(table)) for own in rewrites if own.column == column]
    numeric = cells.dtype.kind in "iuf" and all(values.dtype.kind == "f" for _, values in parts)
    merged = np.array(cells.to_numpy(np.float64, na_value=np.nan) if numeric else cells.astype("O"))
    for rows, values in parts:
        merged[rows] = values.astype(merged.dtype).to_numpy()
    new = pd.Series(merged, table.index, merged.dtype)
    return new.astype((_type_for_numbers if numeric else _type_for)(new, cells.dtype))


def _type_for(values: pd.Series, dtype: Any) -> Any:
    """A column's own type if it can hold these objects, else one that can."""
    if isinstance(dtype, pd.CategoricalDtype):
        added = pd.Index(values.dropna().unique().tolist()).difference(dtype.categories, sort=False)
        return pd.CategoricalDtype([*dtype.categories, *added], dtype.ordered)
    with suppress(TypeError, ValueError, OverflowError):
        if equal(values.astype(dtype), values).all():
            return dtype
    return values.where(values.notna(), np.nan).infer_objects().dtype


def _type_for_numbers(values: pd.Series, dtype: Any) -> Any:
    """A column's own type if it can hold these floats, else the float type of the same family."""
    if dtype.kind == "f":
        return dtype
    limits = np.iinfo(f"{dtype.kind}{dtype.itemsize}")
    known = values if isinstance(dtype, np.dtype) else values.dropna()  # NumPy's hold no gaps.
    if ((known % 1 == 0) & (known >= limits.min) & (known < limits.max + 1.0)).all():
        return dtype
    if isinstance(dtype, pd.ArrowDtype):
        return "float64[pyarrow]"
    return np.float64 if isinstance(dtype, np.dtype) else pd.Float64Dtype()
