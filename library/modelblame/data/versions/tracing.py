"""Follow the rows that were decided on into a later table, and tell what has become of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Ints, Mask
from modelblame.contract.actions import WEIGHTS
from modelblame.contract.conditions import Where
from modelblame.contract.repairs import Repair
from modelblame.contract.spelling import match_columns
from modelblame.data.comparing.equality import equal
from modelblame.data.decisions.edits import Relabelling
from modelblame.data.decisions.repairs import BoundRepair
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.conditions import Columns
from modelblame.data.versions.matching import Pairing
from modelblame.data.versions.twins import Claim
from modelblame.errors import InputError


class Fate(IntEnum):
    APPLIED = 0
    ALREADY_MADE = 1
    STALE = 2
    ABSENT = 3


@dataclass(frozen=True)
class Traced:
    """For each of some rows: its position in the later table, or -1, and its `Fate`."""

    places: Ints
    fates: Ints


@dataclass(frozen=True)
class _Step:
    """What one repair does to one column. The masks are over the traced rows."""

    bound: BoundRepair
    #: What it makes of the old table's values, and of the later table's.
    of_old: pd.Series
    of_later: pd.Series
    #: The rows that it covers, or has spared.
    touches: Mask


@dataclass(frozen=True)
class _Column:
    #: The traced rows whose value is the one that was judged, before or after its repair.
    known: Mask
    #: For each repair of the column, the rows in which the later table lacks it.
    needs: dict[int, Mask]


class Trace:
    """`decisions` are all that stand on the pairing's old table, carried further or not.

    `former` holds other labels that its reviewed rows have had. A row with one is still as judged.
    """

    def __init__(self, pairing: Pairing, decisions: Decisions, former: Relabelling) -> None:
        self.pairing, self.decisions, self._former = pairing, decisions, former
        self._repairs = (*decisions.made, *decisions.repairs)
        #: The repairs that write each column other than the label's.
        self._writers: dict[str, list[BoundRepair]] = {}
        for bound in self._repairs:
            for name in bound.rewrites(pairing.old.label_column):
                self._writers.setdefault(name, []).append(bound)
        claims = np.zeros(len(pairing.old.dataset), np.int8)
        claims[decisions.reviews.labels.rows] = Claim.LABEL
        for bound in self._repairs:
            claims[bound.rows] = claims[bound.spared] = Claim.REPAIR
        claims[decisions.removed] = Claim.REMOVAL
        effects = decisions.effects(pairing.old.label_column)
        self._changed = {id(b): own.rows for b, own in zip(decisions.repairs, effects, strict=True)}
        #: (old rows,): positions in the later table, or -1.
        self.places = np.full(len(pairing.old.dataset), -1)
        if pairing.comparable:
            self.places = pairing.match(claims, others=bool(self._repairs))
        if pairing.comparable and not pairing.by_id:
            self._find_rewritten_rows()
        self._rows = np.flatnonzero((claims > Claim.NONE) & (self.places >= 0))
        self._later = self.places[self._rows]
        self._columns: dict[str, _Column] = {}

    def of_reviews(self, rows: Ints) -> Traced:
        reviews, pairing = self.decisions.reviews, self.pairing
        if not len(self._rows):
            return self._traced(rows, np.isin(rows, reviews.removed), *np.zeros((2, 0), bool))
        decided = pairing.recoded(reviews.labels.applied_to(pairing.old.dataset.targets))
        possible = decided[self._rows] >= 0 if pairing.old.signature.classes else True
        corrected = reviews.labels[~self._seen(reviews.labels)]
        return self._traced(
            rows,
            np.isin(rows, reviews.removed),
            self._same_features & self._label.known & possible,
            ~self._has_label(corrected),
        )

    def of_repair(self, bound: BoundRepair) -> Traced:
        """The fate of each row that a repair covers."""
        known, needed = self._meets(bound.repair), np.ones(len(self._rows), dtype=bool)
        if len(self._rows) and bound.action.judges_whole_row:
            known &= self._same_features & self._label.known
        changed = bound.action.writes(self.pairing.old.label_column)
        if len(self._rows) and changed:
            columns = [self._column(name) for name in changed]
            needs = np.array([column.needs[id(bound)] for column in columns])
            # A repair of several columns is made whole or not at all.
            needed &= needs.all(axis=0)
            known &= np.all([column.known for column in columns], axis=0)
            known &= (needed | ~needs.any(axis=0)) & ~self._maybe_made(bound, needed)
        needed &= not self._has_the_missing_rows(bound)
        return self._traced(bound.rows, np.isin(bound.rows, bound.removes), known, needed)

    def where_now(self, repair: Repair) -> Where:
        """A repair's condition, with the later table's name for the labels."""
        old, new = self.pairing.old.label_column, self.pairing.new.label_column
        label = match_columns([old], repair.where).get(old)
        return {new if name == label else name: own for name, own in repair.where.items()}

    def changed_by(self, bound: BoundRepair) -> Ints:
        """The old table's rows that a repair changes, of all that it covers."""
        return self._changed.get(id(bound), bound.rows)

    def fate_of_the_lost(self, removes: bool) -> Fate:
        """That of a decision on a row which the later table lacks."""
        if not self.pairing.comparable:
            return Fate.STALE
        return Fate.ALREADY_MADE if removes else Fate.ABSENT

    def _traced(self, rows: Ints, removes: Mask | bool, known: Mask, needed: Mask) -> Traced:
        places = self.places[rows]
        lost = np.where(removes, self.fate_of_the_lost(True), self.fate_of_the_lost(False))
        fates = np.broadcast_to(lost, places.shape).copy()
        each = np.where(known, np.where(needed, Fate.APPLIED, Fate.ALREADY_MADE), Fate.STALE)
        fates[places >= 0] = each[np.searchsorted(self._rows, rows[places >= 0])]
        return Traced(places, fates)

    def _find_rewritten_rows(self) -> None:
        """Without ids, a row that was repaired upstream is known by its other features."""
        pairing = self.pairing
        names = [name for name in self._writers if name in pairing.features]
        for ignored in [*([name] for name in names), names] if names else []:
            groups = [bound for name in ignored for bound in self._writers[name]]
            rows = np.unique(np.concatenate([r for b in groups for r in (b.rows, b.spared)]))
            free = np.any([self._later_meet(b.repair) for b in groups], axis=0)
            free[self.places[self.places >= 0]] = False
            rows, later = rows[self.places[rows] < 0], np.flatnonzero(free)
            old, new = pairing.numbers(ignored[0], rows, later)  # Twins pair in order of size.
            others = [name for name in pairing.features if name not in ignored]
            pairing.pair_up(self.places, rows[np.argsort(old)], later[np.argsort(new)], others)

    def _has_the_missing_rows(self, bound: BoundRepair) -> bool:
        """Whether a weighted group has grown, against the rest, by the root of its factor."""
        if (factor := bound.action.rows_per_row) <= 1:
            return False
        old, new = self.pairing.old, self.pairing.new
        try:
            before, after = old.meet(bound.repair.where), new.meet(self.where_now(bound.repair))
        except InputError:
            return False
        return bool(after.sum() * (~before).sum() > factor**0.5 * before.sum() * (~after).sum())

    def _maybe_made(self, bound: BoundRepair, needed: Mask) -> Mask:
        """Without ids, a value that was repaired upstream can equal a twin's old one."""
        own = np.isin(self._rows, bound.rows)
        if self.pairing.by_id or bound.action.judges_whole_row or needed[own].mean() > 0.5:
            return np.zeros(len(own), dtype=bool)
        written = bound.rewrites(self.pairing.old.label_column)
        others = [name for name in self.pairing.features if name not in written]
        keys = self.pairing.keys(others, self._rows, self._later)[0]
        return np.asarray(own & needed & np.isin(keys, keys[own & ~needed]))

    def _meets(self, repair: Repair) -> Mask:
        met = self._later_meet(repair)[self._later]
        for name in self._traced_columns(repair).values() if len(self._rows) else ():
            met &= self._column(name).known
        return np.asarray(met)

    def _later_meet(self, repair: Repair) -> Mask:
        """(new rows,): by the condition's columns that only describe a row, such as its source."""
        new, traced = self.pairing.new, self._traced_columns(repair)
        met = np.ones(len(new.dataset), dtype=bool)
        for name in match_columns(set(repair.where) - set(traced), new.own):
            try:
                met &= new.meet({name: repair.where[name]})
            except InputError:  # The column now holds another kind of value.
                met[:] = False
        return met

    def _traced_columns(self, repair: Repair) -> dict[str, str]:
        names = {*self.pairing.features, *self._writers, self.pairing.old.label_column}
        return match_columns(repair.where, names)

    @cached_property
    def _same_features(self) -> Mask:
        plain = [name for name in self.pairing.features if name not in self._writers]
        same = ~self.pairing.differ(plain, self._rows, self._later)
        for name in self._writers.keys() & self.pairing.features:
            same &= self._column(name).known
        return np.asarray(same)

    @cached_property
    def _label(self) -> _Column:
        old, pairing = self.pairing.old, self.pairing
        targets = old.dataset.targets.astype(self._later_targets.dtype)
        targets[self._rows] = self._later_targets
        tables = old, replace(old, dataset=replace(old.dataset, targets=targets))
        steps = [
            self._step(b, *(pd.Series(b.new_targets(own, self._rows)) for own in tables))
            for b in self._repairs
            if old.label_column in b.action.writes(old.label_column)
        ]
        same = ~pairing.relabelled(self._rows, self._later)
        sides = pd.Series(old.dataset.targets[self._rows]), pd.Series(self._later_targets)
        found = self._before_or_after(*sides, same, steps)
        decided = self.decisions.reviews.labels + self._former
        if old.signature.language:  # Several repairs may have edited one completion in turn.
            decided += self.decisions.edits_to(old).labels
        return _Column(found.known | self._has_label(decided), found.needs)

    @cached_property
    def _later_targets(self) -> Array:
        """As the old version codes them."""
        backward = Pairing(self.pairing.new, self.pairing.old)
        return backward.recoded(self.pairing.new.dataset.targets[self._later])

    def _has_label(self, labels: Relabelling) -> Mask:
        """The traced rows that the later table gives one of these labels."""
        labels = labels[np.isin(labels.rows, self._rows)]
        places, found = np.searchsorted(self._rows, labels.rows), np.zeros(len(self._rows), bool)
        found[places[equal(labels.targets, self._later_targets[places])]] = True
        return found

    def _seen(self, decided: Relabelling) -> Mask:
        """Which of these labels confirm the one that their row has always had."""
        targets, former = self.pairing.old.dataset.targets, self._former
        others = former.rows[former.targets != targets[former.rows]]
        return np.asarray(
            (decided.targets == targets[decided.rows]) & ~np.isin(decided.rows, others)
        )

    def _column(self, name: str) -> _Column:
        if name == self.pairing.old.label_column:
            return self._label
        if name not in self._columns:
            self._columns[name] = self._compare(name)
        return self._columns[name]

    def _compare(self, name: str) -> _Column:
        writers, names = self._writers.get(name, []), self.pairing.names
        if name == WEIGHTS:
            same = equal(*(own[WEIGHTS] for own in self._rewritten_cells))
        elif name in names:
            same = ~self.pairing.differs(name, self._rows, self._later)
        else:
            nowhere = np.zeros(len(self._rows), dtype=bool)
            return _Column(nowhere, {id(bound): nowhere for bound in writers})
        if not writers:
            return _Column(same, {})
        sides = self._rewritten_cells
        steps = [self._step(b, *(b.action.new_cells(name, own) for own in sides)) for b in writers]
        return self._before_or_after(sides[0][name], sides[1][name], same, steps)

    @cached_property
    def _rewritten_cells(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The traced rows of the columns that repairs write, in both tables, by their old names."""
        pairing, names = self.pairing, list(self._writers)
        later = _cells(pairing.new, [pairing.names.get(n, n) for n in names], self._later)
        return _cells(pairing.old, names, self._rows), later.set_axis(names, axis=1)

    def _step(self, bound: BoundRepair, of_old: pd.Series, of_later: pd.Series) -> _Step:
        touches = np.isin(self._rows, np.append(bound.rows, bound.spared))
        return _Step(bound, of_old, of_later, touches)

    def _before_or_after(
        self, old: pd.Series, new: pd.Series, same: Mask, steps: Sequence[_Step]
    ) -> _Column:
        """Find whether each new value is the one from before its repair, or from after it.

        A value that is neither is unknown, however close it comes.
        """
        holds_repair = self._holds_repair(steps)
        moved = np.zeros_like(same)
        for step in steps:
            undone, made = _holds(old, step.of_later), _holds(new, step.of_old)
            moved |= step.touches & ~same & np.where(holds_repair, undone, made)
        known, unrepaired, needs = same | moved, np.where(holds_repair, moved, same), {}
        for step in steps:
            # A value that the repair leaves as it is, such as a scaled zero, follows the others.
            idle = _holds(old, step.of_old) & same
            telling = known & step.touches & ~idle
            follows = unrepaired[telling].any() or not telling.any()
            needs[id(step.bound)] = step.touches & unrepaired & (~idle | follows)
        return _Column(known, needs)

    def _holds_repair(self, steps: Sequence[_Step]) -> Mask:
        """The traced rows whose value in the old table is past its repair: a refit's, or spared."""
        spared, pending, made = np.zeros((3, len(self._rows)), dtype=bool)
        for step in steps:
            spared |= np.isin(self._rows, step.bound.spared)
            own = made if any(step.bound is other for other in self.decisions.made) else pending
            own |= np.isin(self._rows, step.bound.rows)
        return np.asarray(made | spared & ~pending)


def _cells(table: Columns, names: list[str], rows: Ints) -> pd.DataFrame:
    """Some rows of these columns, which may include `WEIGHTS`. One that it lacks has gaps."""
    frame = table.dataset.table if table.own else pd.DataFrame(index=range(len(table.dataset)))
    cells = frame.reindex(columns=names).iloc[rows].reset_index(drop=True)
    if WEIGHTS in names:
        cells[WEIGHTS] = table.dataset.sample_weights()[rows]
    return pd.DataFrame(cells)


def _holds(cells: pd.Series, values: pd.Series) -> Mask:
    """Which cells equal an action's values. Amounts may have been stored as text."""
    return equal(values, pd.to_numeric(cells, "coerce") if values.dtype.kind == "f" else cells)
