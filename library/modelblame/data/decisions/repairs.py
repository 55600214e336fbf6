"""One repair on one table: which rows it covers, what it makes of them, and when it is refused."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Floats, Ints, Mask
from modelblame.contract.actions import Action
from modelblame.contract.repairs import Repair
from modelblame.contract.signature import Feature, Signature
from modelblame.data.comparing.equality import combined, keys
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.identity import row_keys
from modelblame.errors import InputError, listing

ALREADY_DONE = (
    "An earlier repair has already done this to all of these rows, or has changed the same column "
    "in them. To change them in another way, undo that repair first."
)


@dataclass(frozen=True)
class BoundRepair:
    """A repair in a table's own spelling, with the rows that it covers.

    These are found once. Which of them it changes depends on the other `Decisions`.
    """

    repair: Repair
    rows: Ints
    #: Rows that it covered in an earlier version, and that have changed since. It leaves them be.
    spared: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    #: (2, m), if it keeps one copy: its rows and all their copies, above a number for each group.
    copies: Ints = field(default_factory=lambda: np.empty((2, 0), np.intp))
    #: One for each of `rows`, if its action has `given_targets`. Otherwise empty.
    targets: Floats = field(default_factory=lambda: np.empty(0))

    @cached_property
    def action(self) -> Action:
        return self.repair.action

    @property
    def removes(self) -> Ints:
        """The rows that it would leave out, but for the other decisions."""
        return (
            self.rows if self.action.removes else self.rows[np.flatnonzero(np.isnan(self.targets))]
        )

    def new_targets(self, columns: Columns, rows: Ints) -> Array:
        """The labels that it gives these rows. Where it has none to give, a row keeps its own."""
        if not len(self.targets):
            return self.action.new_targets(columns, rows)
        targets, given = np.array(columns.dataset.targets), ~np.isnan(self.targets)
        targets[self.rows[given]] = self.targets[given]
        return np.asarray(targets[rows])

    def rewrites(self, label_column: str) -> list[str]:
        """The columns that it writes, but for the label's."""
        return [name for name in self.action.writes(label_column) if name != label_column]


def bind_repair(repair: Repair, columns: Columns, earlier: Sequence[BoundRepair]) -> BoundRepair:
    """Find the rows that a repair covers, given the `earlier` repairs that stand.

    Raises `InputError` if it covers no row, or names what the table lacks.
    """
    repair, met = spelt_for(repair, columns), columns.meet(repair.where)
    if not met.any():
        raise InputError(
            "No training row meets where. Check its values and their spelling.", "where"
        )
    suited = repair.action.applies_to(columns)
    if repair.action.names_rows and len(strays := np.flatnonzero(suited & ~met)):
        named = listing(columns.dataset.ids_of(strays))
        raise InputError(f"The repair names rows that do not meet where: {named}.", "where")
    for other in earlier:
        if _would_repeat(repair, other.repair, columns.label_column):
            met[other.spared] = False
    if not met.any():
        raise InputError(ALREADY_DONE, "where")
    bound = covering(repair, columns, met & suited)
    if not len(bound.rows) or (len(bound.targets) and np.isnan(bound.targets).all()):
        raise InputError(f"None of the rows that meet where {bound.action.requirement}.", "where")
    return bound


def covering(repair: Repair, columns: Columns, rows: Mask) -> BoundRepair:
    """The repair on these rows. One that keeps one copy covers only those that have a copy."""
    if not repair.action.keeps_one_copy:
        bound = BoundRepair(repair, np.flatnonzero(rows))
        targets = repair.action.given_targets(columns, bound.rows)
        return bound if targets is None else replace(bound, targets=targets)
    groups = pd.factorize(example_hashes(columns.dataset, columns.signature))[0]
    covered = np.flatnonzero(rows & (np.bincount(groups)[groups] > 1))
    members = np.flatnonzero(np.isin(groups, groups[covered]))
    return BoundRepair(repair, covered, copies=np.stack([members, groups[members]]))


def example_hashes(dataset: Dataset, signature: Signature) -> Array:
    """(n,): equal for rows with the same features and the same label."""
    [content] = row_keys([dataset.table], [own.name for own in signature.features if own.required])
    return combined(content, keys(pd.Series(dataset.targets))[0])


def _would_repeat(repair: Repair, earlier: Repair, label_column: str) -> bool:
    """Whether a repair must also leave alone the rows that an earlier one has spared.

    Their values may have been put right upstream. A removal with another condition has a reason
    of its own, which may still hold for a row that has changed.
    """
    if repair.action.can_follow(earlier.action):
        return False
    if set(repair.action.writes(label_column)) & set(earlier.action.writes(label_column)):
        return True
    return (repair.action, repair.where) == (earlier.action, earlier.where)


def spelt_for(repair: Repair, columns: Columns) -> Repair:
    """With the dataset's own names and labels, so that equal actions compare equal."""
    if columns.signature.language and not repair.action.suits_language:
        name = next(name for name in repair.action.flags if getattr(repair, name))
        raise InputError(
            f"{name} does not apply to a language model. Use replace, or review the rows.", name
        )
    action = repair.action.spelt_for(columns).normalised()
    written = action.writes(columns.label_column)
    if any(Feature(name, "messages") in columns.signature.features for name in written):
        raise InputError("A repair cannot write whole chats. Use replace for the replies.", "body")
    return repair.model_copy(update=dict(action))
