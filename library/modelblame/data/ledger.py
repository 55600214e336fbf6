"""One person's decisions on a table, in the order that they were recorded."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import Any, TypeAlias

import numpy as np

from modelblame.contract.options import Label, parse
from modelblame.contract.repairs import NO_REPAIR, Repair
from modelblame.contract.signature import Signature
from modelblame.data.cells.values import plain
from modelblame.data.comparing.equality import equal
from modelblame.data.decisions.edits import Edits
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.frames import as_labels
from modelblame.data.versions.handover import CarriedRepair
from modelblame.errors import InputError, listing

Reviews: TypeAlias = Mapping[Any, Any] | None
Removals: TypeAlias = Iterable[Any]
Repairs: TypeAlias = Iterable[Repair | CarriedRepair | Mapping[str, Any]]


def with_label_column(training: Dataset, signature: Signature) -> Columns:
    """Name the labels, which came apart from the table, so that they hide none of its columns.

    They are `label`, `target`, `target_2` and so on: the first name that is free, or whose column
    holds the labels themselves.
    """
    columns, features = Columns(training, signature), {own.name for own in signature.features}

    def is_free(name: str) -> bool:
        if name not in columns.own:
            return True
        labels = columns.labels(training.targets).infer_objects()
        return name not in features and bool(equal(training.table[name], labels).all())

    names = chain(["label", "target"], (f"target_{number}" for number in count(2)))
    return replace(columns, label_column=next(filter(is_free, names)))


@dataclass(frozen=True)
class Ledger:
    columns: Columns
    #: By position, a reviewed row's label, or None if it is removed.
    settled: Mapping[int, Label | None] = field(default_factory=dict)
    #: As they were given.
    repairs: tuple[Repair | CarriedRepair, ...] = ()
    decisions: Decisions = field(default_factory=Decisions)
    #: The ledger before its last entry.
    earlier: "Ledger | None" = None

    def with_entry(self, reviews: Reviews, removals: Removals, repairs: Repairs) -> "Ledger":
        """Raises `InputError` for an unknown row or label, for a repair that cannot be made, and
        for decisions that together leave no table to train on.
        """
        columns, decisions = self.columns, self.decisions
        settled = {**self.settled, **self._settle({} if reviews is None else reviews, removals)}
        given = list(self.repairs)
        for own in [repairs] if isinstance(repairs, Repair | Mapping | None) else repairs:
            if own is None:
                raise InputError(NO_REPAIR, "repairs")
            if not isinstance(own, CarriedRepair):
                given.append(repair := parse(Repair, own))
                decisions = decisions.adding(repair, self.columns)
                continue
            bound = own.on(self.columns)
            alike = (other.rows for other in decisions.repairs if other.repair == bound.repair)
            if not any(np.array_equal(rows, bound.rows) for rows in alike):
                given.append(own)
                decisions = replace(decisions, repairs=(*decisions.repairs, bound))
        decisions = replace(decisions, reviews=Edits.from_reviews(settled, columns.signature))
        if settled or given:
            decisions.require_trainable(self.decisions, columns, None)
        return Ledger(self.columns, settled, tuple(given), decisions, self)

    def as_arguments(self) -> dict[str, Any]:
        ids = self.columns.dataset.ids_of(np.fromiter(self.settled, np.intp))
        labels = dict(zip(ids, self.settled.values(), strict=True))
        return {
            "reviews": {own: label for own, label in labels.items() if label is not None},
            "removals": [own for own, label in labels.items() if label is None],
            "repairs": list(self.repairs),
        }

    def _settle(self, reviews: Mapping[Any, Label], removals: Removals) -> dict[int, Label | None]:
        training, signature, reviews = self.columns.dataset, self.columns.signature, dict(reviews)
        rows = training.find(list(map(str, reviews)), "reviews")
        codes = signature.check_labels(as_labels(list(reviews.values())), "reviews")
        labels: dict[int, Label | None] = dict(zip(rows, map(signature.label, codes), strict=True))
        named = [removals] if isinstance(removals, str) else removals
        gone = training.find(list(map(str, named)), "removals")
        if both := sorted(labels.keys() & gone):
            raise InputError(
                f"{listing(training.ids_of(np.array(both)))} cannot be in both reviews and "
                "removals. Give a row a label, or remove it.",
                "removals",
            )
        return labels | dict.fromkeys(gone)


def with_entries(
    ledgers: Mapping[str, Ledger], signature: Signature, reviews: Reviews, removals: Removals
) -> dict[str, Ledger]:
    """An entry in each output's ledger. A review maps outputs to labels; a removal is in all."""
    labels = {
        str(row): signature.by_output(plain(label), f"reviews[{row!r}]")
        for row, label in dict({} if reviews is None else reviews).items()
    }
    gone = [removals] if isinstance(removals, str) else list(removals)
    removed = next(iter(ledgers.values())).as_arguments()["removals"]
    if both := sorted(labels.keys() & set(removed)):
        raise InputError(f"{listing(both)} cannot be reviewed: undo the removal first.", "reviews")
    return {
        name: ledger.with_entry(
            {r: own[name] for r, own in labels.items() if name in own}, gone, ()
        )
        for name, ledger in ledgers.items()
    }
