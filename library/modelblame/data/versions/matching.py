"""Which rows of two versions' tables are the same rows, and what has changed in them.

Rows are matched by id if both versions have the same id column, and otherwise by their features.
Only the features that both tables hold are compared.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Floats, Ints, Mask
from modelblame.contract.spelling import column_key, find_value, match_columns
from modelblame.contract.versions import RowChange
from modelblame.data.comparing.equality import combined, equal, keys
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.identity import match_ids, row_keys
from modelblame.data.versions.twins import pair_twins


@dataclass(frozen=True)
class Difference:
    """A table against an earlier one. The masks are over its own rows, and do not overlap."""

    #: (n,): each row's position in the earlier table, or -1 if it was added.
    earlier: Ints
    relabelled: Mask
    edited: Mask
    #: Positions in the earlier table.
    removed: Ints

    @property
    def added(self) -> Mask:
        return self.earlier < 0

    @cached_property
    def changed(self) -> Mask:
        return self.added | self.relabelled | self.edited

    def change_of(self, row: int) -> RowChange | None:
        if self.earlier[row] < 0:
            return "added"
        return "edited" if self.edited[row] else "relabelled" if self.relabelled[row] else None


@dataclass(frozen=True)
class Pairing:
    """Two versions' tables, side by side."""

    old: Columns
    new: Columns

    @cached_property
    def names(self) -> dict[str, str]:
        """The columns that both have: the new table's name for each of the old one's."""
        return match_columns(self.old.own, self.new.own)

    @cached_property
    def features(self) -> list[str]:
        """Those of them that either model uses."""
        old, new = _used(self.old), _used(self.new)
        return [name for name, later in self.names.items() if name in old or later in new]

    @property
    def lost_features(self) -> list[str]:
        return [name for name in _used(self.old) if name not in self.names]

    @property
    def by_id(self) -> bool:
        old, new = self.old, self.new
        same = column_key(old.id_column or "") == column_key(new.id_column or "")
        return same and old.dataset.ids is not None and new.dataset.ids is not None

    @property
    def comparable(self) -> bool:
        """False if they share no feature, or if their labels are of different kinds."""
        same_task = self.old.signature.target_type is self.new.signature.target_type
        return same_task and bool(self.features or self._sparse)

    def recoded(self, targets: Array) -> Array:
        """The old version's targets as the new one codes them: -1 for a class that it lacks."""
        old, new = self.old.signature.classes, self.new.signature.classes
        if old is None or new is None:
            return targets
        codes = (find_value(label, new) for label in old)
        return np.array([-1 if code is None else code for code in codes], np.int32)[targets]

    def match(self, claims: Ints | None = None, others: bool = True) -> Ints:
        """(old rows,): each one's position in the new table, or -1.

        Of rows with the same features and no ids, those that also agree in their label and other
        columns are paired first, each kind in order. `claims` has a `Claim` for each old row. With
        ids, or if the `others` are not wanted, only the rows that have one are sure to be found.
        """
        old, new = self.old.dataset, self.new.dataset
        places, rows = np.full(len(old), -1), np.arange(len(old))
        if self.by_id:
            rows = rows if claims is None else np.flatnonzero(claims)
            places[rows] = match_ids(old.ids, rows, new.ids)
        else:
            sides: tuple[Ints, Ints] = rows, np.arange(len(new))
            if claims is not None and not others:
                sides = self._with_twins(*sides, claims > 0)
            self.pair_up(places, *sides, self.features, claims)
        return places

    def _with_twins(self, rows: Ints, later: Ints, chosen: Mask) -> tuple[Ints, Ints]:
        """On each side, those that have the features of a chosen old row."""
        old, new = (pd.Series(own) for own in self.keys(self.features, rows, later))
        return rows[old.isin(old[chosen])], later[new.isin(old[chosen])]

    def pair_up(
        self, places: Ints, rows: Ints, later: Ints, features: list[str], claims: Ints | None = None
    ) -> None:
        """Fill in `places` for these old `rows`, from the `later` ones with equal `features`."""
        content = self.keys(features, rows, later)
        if self.lost_features:  # Rows that only a lost column told apart cannot be paired.
            alone = [~pd.Series(own).duplicated(keep=False).to_numpy() for own in content]
            rows, later = rows[alone[0]], later[alone[1]]
            content = content[0][alone[0]], content[1][alone[1]]
        codes, distinct = pd.factorize(np.concatenate(content))
        groups = codes[: len(rows)], codes[len(rows) :]
        sizes = [np.bincount(own, minlength=len(distinct)) for own in groups]
        single, shared = sizes[0] * sizes[1] == 1, sizes[0] * sizes[1] > 1
        partners = np.empty(len(distinct), np.intp)
        partners[groups[1]] = later
        places[rows[single[groups[0]]]] = partners[groups[0][single[groups[0]]]]
        twins = shared[groups[0]], shared[groups[1]]
        if shared.any():
            content = content[0][twins[0]], content[1][twins[1]]
            rows, later = rows[twins[0]], later[twins[1]]
            own = np.zeros(len(rows), np.int8) if claims is None else claims[rows]
            found = pair_twins(self._ever_looser(rows, later, content), own)
            places[rows[found >= 0]] = later[found[found >= 0]]

    def differs(self, name: str, rows: Ints, later: Ints) -> Mask:
        """For pairs of rows: whether they differ in one of the old table's columns."""
        return ~equal(*self._cells(name, rows, later))

    def differ(self, names: Iterable[str], rows: Ints, later: Ints) -> Mask:
        """For pairs of rows: whether they differ in any of these columns."""
        if self._sparse:
            return np.asarray(np.not_equal(*self.keys(names, rows, later)))
        found = np.zeros(len(rows), dtype=bool)
        for name in names:
            found |= self.differs(name, rows, later)
        return found

    def numbers(self, name: str, rows: Ints, later: Ints) -> tuple[Floats, Floats]:
        """One of the old table's columns on both sides, with NaN for what is not a number."""
        old, new = (pd.to_numeric(own, "coerce") for own in self._cells(name, rows, later))
        return old.to_numpy(float, na_value=np.nan), new.to_numpy(float, na_value=np.nan)

    def relabelled(self, rows: Ints, later: Ints) -> Mask:
        """For pairs of rows: whether their labels differ."""
        return ~equal(*self._labels(rows, later))

    def difference(self) -> Difference:
        """A row whose weight has changed counts as edited. Without ids, no other row does."""
        old, new, places = self.old.dataset, self.new.dataset, self.match()
        rows = np.flatnonzero(places >= 0)
        later, earlier = places[rows], np.full(len(new), -1)
        earlier[later] = rows
        edited, relabelled = np.zeros((2, len(new)), dtype=bool)
        if self.by_id:
            edited[later] = self.differ(self.features, rows, later)
        if old.weights is not None or new.weights is not None:
            edited[later] |= ~equal(old.sample_weights()[rows], new.sample_weights()[later])
        relabelled[later] = self.relabelled(rows, later)
        return Difference(earlier, relabelled & ~edited, edited, np.flatnonzero(places < 0))

    def _ever_looser(
        self, rows: Ints, later: Ints, content: tuple[Array, Array]
    ) -> list[tuple[Array, Array]]:
        """Keys that tell twins apart: by other columns and labels, by one of these, by neither."""
        labels, levels = keys(*self._labels(rows, later)), [content]
        if others := [name for name in self.names if name not in self.features]:
            levels.insert(0, _joined(content, self.keys(others, rows, later)))
        return [own for key in levels for own in (_joined(key, labels), key)]

    @property
    def _sparse(self) -> bool:
        return not (self.old.own or self.new.own)

    def keys(self, names: Iterable[str], rows: Ints, later: Ints) -> tuple[Array, Array]:
        """For each side's rows, one key of these columns, to join or group rows by."""
        if self._sparse:
            old, new = row_keys([self.old.dataset.table[rows], self.new.dataset.table[later]], [])
            return old, new
        found = np.zeros(len(rows), np.uint64), np.zeros(len(later), np.uint64)
        for name in names:
            found = _joined(found, keys(*self._cells(name, rows, later)))
        return found

    def _cells(self, name: str, rows: Ints, later: Ints) -> tuple[pd.Series, pd.Series]:
        old, new = self.old.dataset.table[name], self.new.dataset.table[self.names[name]]
        return pd.Series(old.array[rows]), pd.Series(new.array[later])

    def _labels(self, rows: Ints, later: Ints) -> tuple[pd.Series, pd.Series]:
        old, new = self.recoded(self.old.dataset.targets[rows]), self.new.dataset.targets[later]
        return pd.Series(old), pd.Series(new)


def _used(table: Columns) -> list[str]:
    return [feature.name for feature in table.signature.features if feature.required]


def _joined(one: Sequence[Array], other: Sequence[Array]) -> tuple[Array, Array]:
    return combined(one[0], other[0]), combined(one[1], other[1])
