"""What the reviews and repairs that stand do to a table.

The result depends only on which decisions stand, and on the order of the repairs:

- A review outranks every repair. Its row keeps the label that it gives, and is not removed.
- A cell is changed by one repair at most: the first that covers it. A weight is a cell too.
  Only a completion may be edited by several, in order, if each replaces other words.
- Repeated rows are removed last, so one copy stays whatever else has been removed.

Each repair keeps all the rows that it covers, so undoing one hands its rows to the next.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from modelblame.arrays import Ints
from modelblame.contract.repairs import Repair
from modelblame.data.decisions.edits import Edits, Relabelling, Rewrite
from modelblame.data.decisions.repairs import (
    ALREADY_DONE,
    BoundRepair,
    bind_repair,
    covering,
    spelt_for,
)
from modelblame.data.decisions.trainable import TrainingLimits
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import InputError

_NO_ROWS = np.empty(0, np.intp)


@dataclass(frozen=True)
class Effect:
    """The part of its rows that is left to one repair by the other decisions."""

    removed: Ints
    #: By column, the rows that it writes. A review's label still replaces the one written here.
    written: Mapping[str, Ints]

    @property
    def rows(self) -> Ints:
        return np.unique(np.concatenate([self.removed, *self.written.values()]))


@dataclass(frozen=True)
class Decisions:
    """The reviews that stand, and the repairs that stand in the order that they were made."""

    reviews: Edits = field(default_factory=Edits)
    repairs: tuple[BoundRepair, ...] = ()
    #: Repairs that the table already holds, because it is a refit's.
    made: tuple[BoundRepair, ...] = ()
    limits: TrainingLimits = field(default_factory=TrainingLimits)

    @property
    def removed(self) -> Ints:
        """The rows that a review or a repair leaves out."""
        return np.unique(np.concatenate([self.reviews.removed, *self._removals.values()]))

    def effects(self, label_column: str) -> list[Effect]:
        """One for each of `repairs`."""
        taken: dict[str, list[tuple[BoundRepair, Ints]]] = {}

        def closed_to(bound: BoundRepair, column: str) -> Ints:
            others = taken.setdefault(column, [])
            closed = (rows for other, rows in others if not bound.action.can_follow(other.action))
            return np.concatenate([_NO_ROWS, *closed])

        def write(bound: BoundRepair) -> dict[str, Ints]:
            earlier = {own: closed_to(bound, own) for own in bound.action.writes(label_column)}
            rows, written = _without(bound.rows, bound.removes) if earlier else _NO_ROWS, {}
            if bound.action.writes_together:
                rows = _without(rows, np.concatenate(list(earlier.values())))
            for column, others in earlier.items():
                written[column] = _without(rows, others)
                taken[column].append((bound, np.append(written[column], bound.removes)))
            return written

        for bound in self.made:
            write(bound)
        return [
            Effect(self._removals.get(place, _NO_ROWS), write(bound))
            for place, bound in enumerate(self.repairs)
        ]

    def edits_to(self, columns: Columns) -> Edits:
        """This reads only the dataset's labels and ids."""
        labels, rewrites, label_column = Edits().labels, [], columns.label_column
        for bound, effect in zip(self.repairs, self.effects(label_column), strict=True):
            for column, rows in effect.written.items():
                if column == label_column and len(rows):
                    new = bound.new_targets(
                        _relabelled(columns, labels[np.isin(labels.rows, rows)]), rows
                    )
                    labels = labels[~np.isin(labels.rows, rows)]
                    labels += Relabelling(rows, new)[new != columns.dataset.targets[rows]]
                elif len(rows):
                    reads = bound.rewrites(label_column)
                    rewrites.append(Rewrite(rows, column, bound.action, reads))
        return Edits(labels, self.removed, tuple(rewrites)).then(self.reviews)

    def with_repair(self, repair: Repair, columns: Columns) -> "Decisions":
        """Raises `InputError` for one that changes nothing, or leaves no table to train on."""
        more = self.adding(repair, columns)
        more.require_trainable(self, columns, "where")
        return more

    def adding(self, repair: Repair, columns: Columns) -> "Decisions":
        """As `with_repair`, for a caller that checks the table once all its decisions are made."""
        bound = bind_repair(repair, columns, (*self.made, *self.repairs))
        more, reviewed = replace(self, repairs=(*self.repairs, bound)), self.reviews.labels.rows
        effect = more.effects(columns.label_column)[-1]
        changed = [
            _without(rows, reviewed) if column == columns.label_column else rows
            for column, rows in effect.written.items()
        ]
        if any(map(len, changed or [effect.removed])):
            return more
        if len(reviewed):
            replace(self, reviews=Edits()).adding(repair, columns)  # Raises any other reason.
            raise InputError(
                "Every row that this would change has a review, which outranks a repair. "
                "Review those rows again, or undo their reviews.",
                "where",
            )
        raise InputError(ALREADY_DONE, "where")

    def require_trainable(self, before: "Decisions", columns: Columns, field: str | None) -> None:
        """Raise `InputError` if the step from `before` to these leaves no table to train on.

        What was already wrong does not count, so that it can be put right one step at a time.
        """
        if found := self.breaches(columns):
            known = before.breaches(columns)
            for reason in (reason for key, reason in found.items() if key not in known):
                raise InputError(f"That would {reason}.", field)

    def breaches(self, columns: Columns) -> Mapping[Hashable, str]:
        """Why the model could not be trained with these decisions. See `TrainingLimits`."""
        edits = self.edits_to(columns)
        return self.limits.breaches(edits, columns.dataset.targets, columns.signature)

    @cached_property
    def _removals(self) -> dict[int, Ints]:
        """By its place in `repairs`, the rows that each removing repair leaves out."""
        reviewed, found = self.reviews.labels.rows, dict[int, Ints]()
        removing = [(place, own) for place, own in enumerate(self.repairs) if len(own.removes)]
        for place, bound in sorted(removing, key=lambda own: own[1].action.keeps_one_copy):
            gone = np.concatenate([_NO_ROWS, *found.values()])
            rows = _without(bound.removes, np.append(reviewed, gone))
            if not bound.action.removes:  # It lacks a label for them, but an earlier one may not.
                labelled = (
                    own.rows for own in (*self.made, *self.repairs[:place]) if len(own.targets)
                )
                rows = _without(rows, np.concatenate([_NO_ROWS, *labelled]))
            found[place] = _without(rows, _last_copies(bound, rows, gone, self.reviews.removed))
        return found


def apply_to_all(repair: Repair, columns: Columns) -> Dataset:
    """The dataset with a repair's action made on all of its rows, whatever its condition says.

    The table keeps its index. Raises `InputError` if the action does not suit the table, but not
    for a result that is unchanged or could not be trained on.
    """
    repair = spelt_for(repair, columns)
    bound = covering(repair, columns, repair.action.applies_to(columns))
    return Decisions(repairs=(bound,)).edits_to(columns).apply(columns.dataset)


def _relabelled(columns: Columns, labels: Relabelling) -> Columns:
    if not len(labels):
        return columns
    targets = labels.applied_to(columns.dataset.targets)
    return replace(columns, dataset=replace(columns.dataset, targets=targets))


def _last_copies(bound: BoundRepair, rows: Ints, *gone: Ints) -> Ints:
    """Of the `rows` that are about to go, the first of each group that would have no copy left."""
    members, groups = bound.copies[:, ~np.isin(bound.copies[0], np.concatenate(gone))]
    doomed = ~np.isin(groups, groups[~np.isin(members, rows)])
    return np.asarray(members[doomed][np.unique(groups[doomed], return_index=True)[1]])


def _without(rows: Ints, others: Ints) -> Ints:
    return rows[~np.isin(rows, others)]
