"""Gather the decisions of earlier versions into those that stand on a new table."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from modelblame.arrays import Ints, Mask
from modelblame.contract.repairs import Repair
from modelblame.contract.spelling import match_columns
from modelblame.contract.versions import Carried
from modelblame.data.conditions import Columns
from modelblame.data.decisions import Decisions
from modelblame.data.edits import Edits, Relabelling
from modelblame.data.repairs import BoundRepair, bind_repair, repeats_among, spelt_for
from modelblame.data.versions.matching import Pairing
from modelblame.data.versions.tracing import Fate, Trace
from modelblame.errors import InputError, listing


@dataclass(frozen=True)
class Source:
    """An earlier version. A key orders a decision among all of its kind, the oldest first."""

    name: str
    table: Columns
    decisions: Decisions
    #: By key, the rows of the reviews to carry from it.
    reviews: Mapping[int, int]
    #: By key, every repair in `decisions`.
    repairs: Mapping[int, BoundRepair]
    #: Other labels that its reviewed rows have had, such as those that a refit replaced.
    former: Relabelling = field(default_factory=lambda: Edits().labels)


@dataclass(frozen=True)
class Carriage:
    #: By key, in the order made: each review's row in the new table, and each repair's rows.
    reviews: dict[int, int]
    repairs: dict[int, BoundRepair]
    counts: Carried
    warnings: list[str]


def carry(sources: Iterable[Source], table: Columns) -> Carriage:
    """The sources come newest first, and only one need be in memory at a time."""
    reviews: list[tuple[int, int, int]] = []
    groups: dict[int, _Group] = {}
    warnings: list[str] = []
    for source in sources:
        trace = Trace(Pairing(source.table, table), source.decisions)
        traced = trace.of_reviews(np.fromiter(source.reviews.values(), np.intp), source.former)
        reviews += zip(source.reviews, traced.places.tolist(), traced.fates.tolist(), strict=True)
        for key, bound in source.repairs.items():
            if key not in groups:
                groups[key] = _Group(bound.repair, trace.pairing)
            groups[key].follow(bound, trace, set(source.repairs))
        warnings += _how_matched(source.name, trace.pairing)

    # Of the reviews of one row, only the latest counts.
    latest = sorted({r[1] if r[1] >= 0 else -1 - r[0]: r for r in sorted(reviews)}.values())
    standing = {key: row for key, row, fate in latest if row >= 0 and fate != Fate.STALE}
    repairs = _settled(groups, table)
    counts = np.bincount([fate for _, _, fate in latest], minlength=len(Fate))
    counts += sum(group.counts() for group in groups.values())
    applied, already_made, stale, absent = counts.tolist()
    left_alone = _left_alone(list(repairs.values()), table)
    carried = Carried(applied, already_made, stale, absent, left_alone)
    return Carriage(standing, repairs, carried, warnings[:1] + _advice(carried))


class _Group:
    """One repair's rows in the new table. The newest source that has a row decides its fate."""

    def __init__(self, repair: Repair, pairing: Pairing) -> None:
        #: None if the new table lacks a column or a class that it changes.
        self.repair = _respelt(repair, pairing)
        self.fates = np.full(len(pairing.new.dataset), Fate.ABSENT, np.int8)
        #: The keys of the repairs that stood where this one was made.
        self.beside: set[int] = set()
        self._told = np.zeros(len(self.fates), dtype=bool)
        self._size, self._fate_of_the_lost = 0, Fate.ABSENT

    def follow(self, bound: BoundRepair, trace: Trace, beside: set[int]) -> None:
        traced, spared = trace.of_repair(bound), trace.places[bound.spared]
        spared = spared[spared >= 0]
        news = (traced.places >= 0) & ~self._told[traced.places]
        self.fates[traced.places[news]] = traced.fates[news] if self.repair else Fate.STALE
        self.fates[spared[self.fates[spared] == Fate.ABSENT]] = Fate.STALE
        # An older source may know what a spared row was like when it was judged.
        others = np.delete(trace.places, bound.spared)
        self._told[others[others >= 0]] = True
        self._size = max(self._size, len(bound.rows) + len(bound.spared))
        self._fate_of_the_lost, self.beside = trace.fate_of_the_lost(bound.repair.removes), beside

    @property
    def applied(self) -> Mask:
        return np.asarray(self.fates == Fate.APPLIED)

    def counts(self) -> Ints:
        counts = np.bincount(self.fates[self.fates != Fate.ABSENT], minlength=len(Fate))
        counts[self._fate_of_the_lost] += max(self._size - counts.sum(), 0)
        return counts


def _settled(groups: Mapping[int, _Group], table: Columns) -> dict[int, BoundRepair]:
    """Two repairs of one cell both apply only if the later was made in view of the earlier."""
    usable = [(key, own, own.repair) for key, own in sorted(groups.items()) if own.repair]
    for place, (key, group, repair) in enumerate(usable):
        for _, later, other in usable[place + 1 :]:
            if key not in later.beside and _changed(repair, table) & _changed(other, table):
                group.fates[group.applied & (later.fates != Fate.ABSENT)] = Fate.STALE
        if repair.deduplicate:  # Upstream may have kept the other copy.
            repeats = repeats_among(table, group.applied, Edits().removed)
            group.fates[group.applied & ~repeats] = Fate.ALREADY_MADE
    return {
        key: BoundRepair(
            repair,
            np.flatnonzero(group.applied),
            np.flatnonzero(~group.applied & (group.fates != Fate.ABSENT)),
        )
        for key, group, repair in usable
    }


def _changed(repair: Repair, table: Columns) -> set[str]:
    return {table.label_column} if repair.relabel else set(repair.scale)


def _respelt(repair: Repair, pairing: Pairing) -> Repair | None:
    old, new = pairing.old.label_column, pairing.new.label_column
    label = match_columns([old], repair.where).get(old)
    where = {new if name == label else name: own for name, own in repair.where.items()}
    scale = {new if name == old else name: factor for name, factor in repair.scale.items()}
    try:
        return spelt_for(repair.model_copy(update={"where": where, "scale": scale}), pairing.new)
    except InputError:
        return None


def _left_alone(repairs: list[BoundRepair], table: Columns) -> int:
    """The rows that posting these repairs again would touch."""
    rows = np.zeros(len(table.dataset), dtype=bool)
    for bound in repairs:
        with suppress(InputError):
            rows[bind_repair(bound.repair, table, repairs, ()).rows] = True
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
