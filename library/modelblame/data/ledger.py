"""One person's decisions on a table, in the order that they were recorded."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from modelblame.contract.options import Label, parse
from modelblame.contract.repairs import Repair
from modelblame.data.conditions import Columns
from modelblame.data.decisions import Decisions
from modelblame.data.edits import Edits
from modelblame.data.frames import as_labels
from modelblame.data.repairs import require_trainable
from modelblame.data.versions.handover import CarriedRepair

Reviews: TypeAlias = Mapping[Any, Label] | None
Removals: TypeAlias = Iterable[Any]
Repairs: TypeAlias = Iterable[Repair | CarriedRepair | Mapping[str, Any]]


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
        """Raises `InputError` for an unknown row or label, and for a repair that cannot be made."""
        training, signature = self.columns.dataset, self.columns.signature
        settled = {**self.settled, **self._settle({} if reviews is None else reviews, removals)}
        decisions = replace(self.decisions, reviews=Edits.from_reviews(settled, signature))
        if len(decisions.reviews.removed):
            edits = decisions.edits_to(self.columns)
            require_trainable(edits, training.targets, signature, "removals")
        given = list(self.repairs)
        for own in [repairs] if isinstance(repairs, Repair | Mapping) else repairs:
            if not isinstance(own, CarriedRepair):
                given.append(repair := parse(Repair, own))
                decisions = decisions.with_repair(repair, self.columns)
                continue
            bound = own.on(self.columns)
            alike = (other.rows for other in decisions.repairs if other.repair == bound.repair)
            if not any(np.array_equal(rows, bound.rows) for rows in alike):
                given.append(own)
                decisions = replace(decisions, repairs=(*decisions.repairs, bound))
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
        gone = [removals] if isinstance(removals, str) else removals
        return labels | dict.fromkeys(training.find(list(map(str, gone)), "removals"))
