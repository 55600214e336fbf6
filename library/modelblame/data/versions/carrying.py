"""Gather the decisions of earlier versions into those that stand on a new table."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from modelblame.arrays import Floats, Ints, Mask
from modelblame.contract.repairs import Repair
from modelblame.contract.versions import Carried
from modelblame.data.decisions.edits import Edits, Relabelling
from modelblame.data.decisions.repairs import BoundRepair, covering, spelt_for
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.conditions import Columns
from modelblame.data.versions.matching import Pairing
from modelblame.data.versions.tracing import Fate, Trace
from modelblame.errors import InputError, listing


@dataclass(frozen=True)
class Source:
    """An earlier version. A key orders a decision among all of its kind, the oldest first."""

    name: str
    table: Columns
    decisions: Decisions
    #: By key, the rows of the reviews to carry from it, with those that later ones replaced.
    reviews: Mapping[int, int]
    #: By key, the repairs to carry from it. Each is in `decisions`.
    repairs: Mapping[int, BoundRepair]
    #: Other labels that its reviewed rows have had, such as those that a refit replaced.
    former: Relabelling = field(default_factory=lambda: Edits().labels)


@dataclass(frozen=True)
class Carriage:
    #: By key, oldest first: each review's row in the new table. A row's last review stands.
    reviews: dict[int, int]
    #: By key, in the order in which they apply.
    repairs: dict[int, BoundRepair]
    counts: Carried
    warnings: list[str]


def carry(sources: Iterable[Source], table: Columns) -> Carriage:
    """The sources come newest first, and only one need be in memory at a time."""
    reviews: list[_Review] = []
    groups: dict[int, _Group] = {}
    warnings: list[str] = []
    for number, source in enumerate(sources):
        trace = Trace(Pairing(source.table, table), source.decisions, source.former)
        traced = trace.of_reviews(np.fromiter(source.reviews.values(), np.intp))
        found = zip(
            source.reviews.items(), traced.places.tolist(), traced.fates.tolist(), strict=True
        )
        reviews += (
            _Review(key, place if place >= 0 else (number, row), fate)
            for (key, row), place, fate in found
        )
        for key, bound in source.repairs.items():
            if key not in groups:
                groups[key] = _Group(bound.repair, trace, set(source.repairs))
            groups[key].follow(bound, trace, set(source.repairs))
        warnings += _how_matched(source.name, trace.pairing)

    # A row's earlier reviews come too, so that undoing its latest brings back the one before.
    reviews.sort()
    latest = {review.row: review.fate for review in reviews}
    standing = {
        key: row
        for key, row, fate in reviews
        if isinstance(row, int) and Fate.STALE not in (fate, latest[row])
    }
    repairs = _repairs(groups, table)
    counts = np.bincount(np.fromiter(latest.values(), np.intp), minlength=len(Fate))
    counts += sum(group.counts() for group in groups.values())
    applied, already_made, stale, absent = counts.tolist()
    left_alone = _left_alone(Decisions(repairs=tuple(repairs.values())), table)
    carried = Carried(applied, already_made, stale, absent, left_alone)
    return Carriage(standing, repairs, carried, warnings[:1] + _advice(carried))


class _Review(NamedTuple):
    key: int
    #: Its position in the new table. If that lacks it, its source's number and its position there.
    row: int | tuple[int, int]
    fate: int


class _Group:
    """One repair's rows in the new table. The newest source that has a row decides its fate."""

    def __init__(self, repair: Repair, trace: Trace, beside: set[int]) -> None:
        #: None if the new table lacks a column or a class that it changes.
        self.repair = _respelt(repair, trace)
        self.fates = np.full(len(trace.pairing.new.dataset), Fate.ABSENT, np.int8)
        #: (new rows,), for a repair that keeps its labels: see `BoundRepair.targets`.
        self.targets: Floats | None = None
        #: The keys of the repairs that stand on every version that has this one.
        self.beside = beside
        self._told = np.zeros(len(self.fates), dtype=bool)
        #: The rows that it changed, and that no other decision had taken from it.
        self._counted = np.zeros(len(self.fates), dtype=bool)
        self._size, self._fate_of_the_lost = 0, Fate.ABSENT
        #: How many of the rows that it removes are gone already.
        self._gone = 0

    def follow(self, bound: BoundRepair, trace: Trace, beside: set[int]) -> None:
        traced, spared = trace.of_repair(bound), trace.places[bound.spared]
        spared = spared[spared >= 0]
        news = (traced.places >= 0) & ~self._told[traced.places]
        self.fates[traced.places[news]] = traced.fates[news] if self.repair else Fate.STALE
        if len(bound.targets):
            self._take_targets(bound.targets[news], traced.places[news], trace.pairing)
        self.fates[spared[self.fates[spared] == Fate.ABSENT]] = Fate.STALE
        # An older source may know what a spared row was like when it was judged.
        others = np.delete(trace.places, bound.spared)
        self._told[others[others >= 0]] = True
        changed = trace.places[np.append(trace.changed_by(bound), bound.spared)]
        self._counted[changed[changed >= 0]] = True
        self._size = max(self._size, len(changed))
        self._fate_of_the_lost = trace.fate_of_the_lost(bound.action.removes)
        gone = (traced.places < 0) & (traced.fates == Fate.ALREADY_MADE)
        self._gone = max(self._gone, int(gone.sum()))
        self.beside &= beside

    def _take_targets(self, targets: Floats, places: Ints, pairing: Pairing) -> None:
        if self.targets is None:
            self.targets = np.full(len(self.fates), np.nan)
        places, given = places[~np.isnan(targets)], targets[~np.isnan(targets)]
        self.targets[places] = pairing.recoded(given.astype(pairing.old.dataset.targets.dtype))
        if pairing.new.signature.classes:  # The new model may lack one of them.
            self.fates[places[self.targets[places] < 0]] = Fate.STALE

    def bound_to(self, repair: Repair, table: Columns) -> BoundRepair:
        rows = np.flatnonzero(self.applied)
        if self.targets is not None:
            return BoundRepair(repair, rows, targets=self.targets[rows])
        return covering(repair, table, self.applied) if len(rows) else BoundRepair(repair, rows)

    @property
    def applied(self) -> Mask:
        return np.asarray(self.fates == Fate.APPLIED)

    def counts(self) -> Ints:
        fates = self.fates[self._counted & (self.fates != Fate.ABSENT)]
        counts = np.bincount(fates, minlength=len(Fate))
        lost = max(self._size - counts.sum(), 0)
        counts[Fate.ALREADY_MADE] += min(lost, self._gone)
        counts[self._fate_of_the_lost] += lost - min(lost, self._gone)
        return counts


def _repairs(groups: Mapping[int, _Group], table: Columns) -> dict[int, BoundRepair]:
    """The repairs on the new table, in the order in which they apply.

    That is the order in which they were made, with one exception. If two people repaired one column
    on different versions, unaware of each other, the later repair goes first and so gets the cell.
    """
    found: dict[int, BoundRepair] = {}
    order: list[int] = []
    for key, group in sorted(groups.items()):
        if group.repair is None:
            continue
        bound = group.bound_to(group.repair, table)
        others = np.setdiff1d(np.flatnonzero(group.applied), bound.rows, assume_unique=True)
        group.fates[others] = Fate.ALREADY_MADE  # Their copies have been removed upstream.
        spared = np.flatnonzero(~group.applied & (group.fates != Fate.ABSENT))
        found[key], columns = replace(bound, spared=spared), bound.action.writes(table.label_column)
        rivals = (
            place
            for place, other in enumerate(order)
            if other not in group.beside
            and set(columns) & set(found[other].action.writes(table.label_column))
        )
        order.insert(next(rivals, len(order)), key)
    return {key: found[key] for key in order}


def _respelt(repair: Repair, trace: Trace) -> Repair | None:
    pairing, where = trace.pairing, trace.where_now(repair)
    action = repair.action.with_label_column(pairing.old.label_column, pairing.new.label_column)
    try:
        return spelt_for(repair.model_copy(update={"where": where, **dict(action)}), pairing.new)
    except InputError:
        return None


def rows_left_alone(repair: Repair, standing: Decisions, table: Columns) -> Ints:
    """The rows that posting a carried repair again would change."""
    if not repair.action.names_rows:
        with suppress(InputError):
            return standing.adding(repair, table).effects(table.label_column)[-1].rows
    return np.empty(0, np.intp)


def _left_alone(carried: Decisions, table: Columns) -> int:
    rows = np.zeros(len(table.dataset), dtype=bool)
    for bound in carried.repairs:
        rows[rows_left_alone(bound.repair, carried, table)] = True
    return int(rows.sum())


def _how_matched(name: str, pairing: Pairing) -> list[str]:
    if not pairing.comparable:
        return [f"No decision carries from {name}, which has other features or another task."]
    notes = []
    if not pairing.by_id and any(t.dataset.ids is not None for t in (pairing.old, pairing.new)):
        notes.append(f"{name} has another id column, so its rows were matched by their features.")
    if lost := pairing.lost_features:
        notes.append(f"Rows were compared with those of {name} without {listing(lost)}.")
    return [" ".join(notes)] if notes else []


def _advice(carried: Carried) -> list[str]:
    if carried.stale > carried.applied + carried.already_made:
        return [
            "Most earlier decisions are stale: their rows have changed. If the ids do not name the "
            "same rows in every version, register without id_column."
        ]
    return []
