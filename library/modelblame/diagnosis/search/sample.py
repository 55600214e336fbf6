"""The rows that a search for causes reads: training rows, and then rows to hold them against."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Ints, Mask, Matrix
from modelblame.contract.conditions import Bounds, Where
from modelblame.data.cells.values import workable
from modelblame.data.cells.vectors import width_of
from modelblame.data.decisions.repairs import example_hashes
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.chance import generator
from modelblame.diagnosis.expectations.layout import Layout
from modelblame.diagnosis.search.axes import Axis, axes_of
from modelblame.diagnosis.search.clock import Clock
from modelblame.errors import InputError

_MOST_ROWS, _MOST_WITNESSES = 40_000, 10_000
# Fewer rows are read of a wide table.
_MOST_CELLS = 3_000_000
_FEWEST_UNCHANGED = 100


@dataclass(frozen=True)
class Sample:
    #: Its table is indexed from 0. Only the training rows have columns beyond the features.
    rows: Dataset
    layout: Layout
    #: The whole training table, and where the sample's training rows are in it.
    whole: Columns
    places: Ints
    #: Which rows are from the holdout, and which are bugs.
    holdout: Mask
    bugs: Mask
    #: The holdout's rows, with any columns that they have beyond the features.
    held: Columns | None
    #: For every row of `whole`, its kind of change since an earlier version, with 0 for none.
    changes: Ints | None = None

    @classmethod
    def draw(
        cls,
        training: Columns,
        holdout: Dataset | None,
        bugs: Dataset | None,
        embed: Callable[[Dataset], Matrix],
        changes: Ints | None = None,
    ) -> "Sample":
        """`embed` gives rows' coordinates, as the model's final estimator sees them."""
        random, whole = generator(), training.dataset
        assert whole.schema is not None
        most = int(np.clip(_MOST_CELLS // width_of(whole.table), 5000, _MOST_ROWS))
        places = random.permutation(np.flatnonzero(whole.sample_weights()))
        places = places[:most] if changes is None else _balanced(places, changes[places], most)
        parts = [whole.subset(places := np.sort(places))]
        for own in (holdout, bugs):
            kept = np.sort(random.permutation(len(own or ()))[: min(most, _MOST_WITNESSES)])
            parts.append(whole.subset(kept) if own is None else own.subset(kept))
        features = list(whole.schema.dtypes)
        table = pd.concat([own.table[features] for own in parts if len(own)], ignore_index=True)
        table = whole.schema.conform(table, "holdout_data")
        # The other rows copy a training row's provenance, so that its types stay. No scan reads it.
        others = [name for name in whole.table.columns if name not in features]
        copied = whole.table[others].iloc[np.resize(places, len(table))]
        table[others] = copied.reset_index(drop=True)
        table = pd.DataFrame({name: workable(cells) for name, cells in table.items()}, copy=False)
        origin = np.repeat([0, 1, 2], [*map(len, parts)])
        ids = pd.Series([name for own in parts for name in own.ids_of()], dtype=object)
        rows = Dataset(table, whole.schema, np.concatenate([own.targets for own in parts]), ids)
        return cls(
            rows,
            Layout.of(
                table,
                training.signature,
                training.label_column,
                lambda edited: embed(for_the_model(replace(rows, table=edited))),
            ),
            training,
            places,
            origin == 1,
            origin == 2,
            None if holdout is None else replace(training, dataset=parts[1]),
            changes,
        )

    def meets(self, where: Where) -> Mask:
        """(rows,): the holdout's rows that meet a condition. None do if they lack its columns."""
        met = np.zeros(len(self), dtype=bool)
        if self.held is not None:
            with suppress(InputError):
                met[self.holdout] = self.held.meet(where)
        return met

    @cached_property
    def later(self) -> Mask:
        """The holdout's rows that are newer than every training row."""
        if self.clock is None:
            return self.holdout & False
        axis = self.clock.axis
        return self.meets({axis.column: Bounds(above=axis.spelt(axis.values[-1]))})

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Mask | Ints) -> Dataset:
        return self.rows.subset(np.arange(len(self))[rows])

    @cached_property
    def training(self) -> Mask:
        return np.asarray(np.arange(len(self)) < len(self.places))

    def drawn(self, values: Array) -> Array:
        """(rows,): from a value for each row of the whole table. The other rows get 0."""
        return np.pad(values[self.places], (0, len(self) - len(self.places)))

    @cached_property
    def repeated(self) -> Mask:
        """True for a training row whose features and label another training row has too."""
        hashes = example_hashes(self.whole.dataset, self.whole.signature)
        return self.drawn(pd.Series(hashes).duplicated(keep=False).to_numpy())

    @cached_property
    def kinds_of_change(self) -> Ints:
        """(rows,): 0 for a row that an earlier version had too, and for any but training rows."""
        return np.zeros(len(self), np.intp) if self.changes is None else self.drawn(self.changes)

    @cached_property
    def ordinary(self) -> Mask:
        """The training rows that show what to expect: the unchanged ones, if they are enough."""
        unchanged = self.training & (self.kinds_of_change == 0)
        return unchanged if unchanged.sum() >= _FEWEST_UNCHANGED else self.training

    @cached_property
    def features(self) -> list[str]:
        """The columns that the model uses."""
        return [feature.name for feature in self.layout.signature.features if feature.required]

    @cached_property
    def axes(self) -> list[Axis]:
        return [axis for name in self.rows.table for axis in axes_of(self.rows.table[name])]

    @cached_property
    def clock(self) -> Clock | None:
        return Clock.of(self.axes, self.training, self.rows.table, self.layout)


def for_the_model(rows: Dataset) -> Dataset:
    """Some of a sample's rows, with their features back in the types that the model takes."""
    assert rows.schema is not None
    features = rows.table[list(rows.schema.dtypes)].reset_index(drop=True)
    return replace(rows, table=rows.schema.conform(features, "training_data"))


def _balanced(rows: Ints, changes: Ints, most: int) -> Ints:
    """Of shuffled rows, as many changed ones as unchanged, however few of the table they are.

    Each kind of change has its turn, so that many rows of one kind do not hide another's few.
    """
    same, turns = rows[changes == 0], pd.Series(changes).groupby(changes).cumcount().to_numpy()
    changed = rows[changes > 0][np.argsort(turns[changes > 0], kind="stable")]
    changed = changed[: min(most // 2, len(same)) if len(same) >= _FEWEST_UNCHANGED else most]
    return np.concatenate([changed, same[: most - len(changed)]])
