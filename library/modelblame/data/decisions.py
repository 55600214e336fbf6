"""All that people have decided about a dataset."""

from dataclasses import dataclass, field, replace

import numpy as np

from modelblame.arrays import Array, Ints
from modelblame.contract.repairs import Repair
from modelblame.contract.signature import Signature
from modelblame.data.conditions import Columns
from modelblame.data.edits import Edits
from modelblame.data.repairs import BoundRepair, bind_repair, repair_edits, require_trainable


@dataclass(frozen=True)
class Decisions:
    """Repairs in the order that they were made, and the reviews that stand."""

    reviews: Edits = field(default_factory=Edits)
    repairs: tuple[BoundRepair, ...] = ()
    #: Repairs that the dataset already holds, because it was made from an earlier one.
    made: tuple[BoundRepair, ...] = ()

    @property
    def removed(self) -> Ints:
        """The rows that a review or a repair leaves out."""
        groups = (b.rows for b in self.repairs if b.repair.removes)
        return np.unique(np.concatenate([self.reviews.removed, *groups]))

    def edits(self, targets: Array, signature: Signature, label_column: str) -> Edits:
        """For a dataset with these (n,) targets. A review's label outranks a repair's."""
        return repair_edits(self.repairs, targets, signature, label_column).then(self.reviews)

    def edits_to(self, columns: Columns) -> Edits:
        return self.edits(columns.dataset.targets, columns.signature, columns.label_column)

    def with_repair(self, repair: Repair, columns: Columns) -> "Decisions":
        """Raises `InputError` for one that touches no row, or leaves a class or the table empty."""
        more = replace(
            self, repairs=(*self.repairs, bind_repair(repair, columns, self.repairs, self.made))
        )
        require_trainable(
            more.edits_to(columns), columns.dataset.targets, columns.signature, "where"
        )
        return more
