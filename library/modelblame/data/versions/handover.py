"""What one Debugger's decisions come to on another's table, in the form that its methods take."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from modelblame.contract.versions import Carried
from modelblame.data.decisions.edits import Edits
from modelblame.data.decisions.repairs import BoundRepair
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.conditions import Columns
from modelblame.data.versions.carrying import Source, carry
from modelblame.errors import InputError, listing


@dataclass(frozen=True, repr=False)
class CarriedRepair:
    """A repair that is kept to those rows of one table for which it was decided."""

    bound: BoundRepair
    table: Columns

    def __repr__(self) -> str:
        return f"<carried repair of {len(self.bound.rows):,} rows: {self.bound.action.describe()}>"

    def on(self, table: Columns) -> BoundRepair:
        if table is not self.table:
            raise InputError("That repair was carried to another Debugger's rows.", "repairs")
        return self.bound


@dataclass(frozen=True)
class Handover:
    counts: Carried
    #: The keyword arguments `reviews`, `removals` and `repairs`.
    decisions: dict[str, Any]
    warnings: list[str]


def hand_over(old: Columns, decisions: Decisions, new: Columns) -> Handover:
    labels, removed = decisions.reviews.labels, decisions.reviews.removed
    rows = np.concatenate([labels.rows, removed]).tolist()
    source = Source(
        "the earlier version",
        old,
        decisions,
        dict(enumerate(rows)),
        dict(enumerate(decisions.repairs)),
    )
    found = carry([source], new)
    places = np.fromiter(found.reviews.values(), np.intp)
    ids = dict(zip(found.reviews, new.dataset.ids_of(places), strict=True))
    settled = labels.applied_to(old.dataset.targets)
    carried = {
        "reviews": {
            own: old.signature.label(settled[rows[key]])
            for key, own in ids.items()
            if key < len(labels.rows)
        },
        "removals": [own for key, own in ids.items() if key >= len(labels.rows)],
        "repairs": [CarriedRepair(bound, new) for bound in found.repairs.values()],
    }
    return Handover(found.counts, carried, found.warnings)


def hand_over_outputs(
    old: Mapping[str, tuple[Columns, Decisions]], new: Mapping[str, Columns]
) -> Handover:
    """By output. Removals are in every output's decisions, and are followed through the first."""
    each = dict[str, Handover]()
    for name in (name for name in new if name in old):
        columns, decisions = old[name]
        if each:
            decisions = replace(decisions, reviews=Edits(decisions.reviews.labels))
        each[name] = hand_over(columns, decisions, new[name])
    warnings = list(dict.fromkeys(text for own in each.values() for text in own.warnings))
    if lost := [name for name in old if name not in new]:
        warnings.append(f"This version lacks the outputs {listing(lost)}, and so their reviews.")
    counts = sum((own.counts for own in each.values()), Carried())
    return Handover(counts, merged_arguments({n: o.decisions for n, o in each.items()}), warnings)


def merged_arguments(by_output: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The keyword arguments of `record` for a whole model, from those for each of its outputs."""
    reviews: dict[str, dict[str, Any]] = {}
    for name, own in by_output.items():
        for row, label in own["reviews"].items():
            reviews.setdefault(row, {})[name] = label
    removals: list[str] = next((own["removals"] for own in by_output.values()), [])
    return {"reviews": reviews, "removals": removals, "repairs": []}
