"""Edits to a dataset: what reviewers decided, or what a fix proposes. The dataset never changes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from modelblame.arrays import Array, Ints
from modelblame.contract.options import Label
from modelblame.contract.signature import Signature
from modelblame.data.dataset import Dataset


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
class Edits:
    """Everything that has been decided about a dataset's rows."""

    #: A label for each row that was decided on. One that is the row's own confirms it.
    labels: Relabelling = Relabelling(np.empty(0, np.intp), np.empty(0, np.int32))

    @classmethod
    def from_reviews(cls, labels: Mapping[int, Label], signature: Signature) -> "Edits":
        """`labels` holds, by position, the user's own labels."""
        targets = [signature.check_label(label, "reviews") for label in labels.values()]
        kind = np.float64 if signature.classes is None else np.int32
        return cls(Relabelling(np.fromiter(labels, np.intp), np.array(targets, kind)))

    @property
    def settled(self) -> Ints:
        """The rows that need no other look."""
        return self.labels.rows

    def corrections(self, targets: Array) -> Relabelling:
        """The decided labels that differ from a dataset's own `targets`."""
        return self.labels[self.labels.targets != targets[self.labels.rows]]

    def then(self, changes: Relabelling) -> "Edits":
        """These edits, followed by `changes`."""
        return Edits(self.labels[~np.isin(self.labels.rows, changes.rows)] + changes)

    def apply(self, dataset: Dataset) -> Dataset:
        """The edited dataset. It shares with the original whatever the edits leave alone."""
        return replace(dataset, targets=self.labels.applied_to(dataset.targets))
