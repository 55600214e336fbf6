"""The rows that a search for causes reads: training rows, then rows whose labels are trusted."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Features, Floats, Ints, Mask, Matrix
from modelblame.contract.signature import Signature
from modelblame.data.cells.values import workable
from modelblame.data.cells.vectors import width_of
from modelblame.data.decisions.repairs import example_hashes
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.schema import Schema

_MOST_ROWS, _MOST_TRUSTED_ROWS = 40_000, 15_000
# Fewer rows are read of a wide table.
_MOST_CELLS = 3_000_000
_FEWEST_UNCHANGED = 100


@dataclass(frozen=True)
class Sample:
    table: pd.DataFrame
    targets: Array
    schema: Schema
    signature: Signature
    #: True for the rows of the holdout, or for bugs that stand in for one.
    held: Mask
    #: The training ids of the other rows.
    ids: list[str]
    #: True for a training row whose features and label another training row has too.
    repeated: Mask
    #: Gives a table's (rows, columns) coordinates, as the model's final estimator sees them.
    place: Callable[[pd.DataFrame], Matrix]
    #: Each row's kind of change since an earlier version, with 0 for none and for held rows.
    changes: Ints | None = None
    #: (rows, columns) coordinates that stand in for `place`'s, where those hold the rows' labels.
    label_free_points: Matrix | None = None

    @classmethod
    def draw(
        cls,
        training: Dataset,
        trusted: Dataset | None,
        schema: Schema,
        signature: Signature,
        embed: Callable[[Features], Matrix],
        changes: Ints | None = None,
    ) -> "Sample":
        """`embed` takes rows as the model does."""
        random = np.random.default_rng(0)
        most = int(np.clip(_MOST_CELLS // width_of(training.table), 5000, _MOST_ROWS))
        rows = random.permutation(np.flatnonzero(training.sample_weights()))
        rows = np.sort(rows[:most] if changes is None else _balanced(rows, changes[rows], most))
        repeated = pd.Series(example_hashes(training, signature)).duplicated(keep=False)
        tables, targets = [training.table.iloc[rows]], [training.targets[rows]]
        if trusted is not None:
            others = random.permutation(len(trusted))[: min(most, _MOST_TRUSTED_ROWS)]
            tables.append(trusted.table[list(schema.dtypes)].iloc[others])
            targets.append(trusted.targets[others])
        own = [name for name in training.table.columns if name not in schema.dtypes]
        table = schema.conform(
            pd.concat([t[list(schema.dtypes)] for t in tables], ignore_index=True), "holdout_data"
        )
        # A trusted row has no provenance here: it copies a training row's, and no scan reads that.
        table[own] = training.table[own].iloc[np.resize(rows, len(table))].reset_index(drop=True)
        held = np.arange(len(table)) >= len(rows)
        return cls(
            table,
            np.concatenate(targets),
            schema,
            signature,
            held,
            training.ids_of(rows),
            np.pad(repeated.to_numpy()[rows], (0, held.sum())),
            lambda frame: embed(schema.present(frame)),
            None if changes is None else np.pad(changes[rows], (0, held.sum())),
        )

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def n_classes(self) -> int:
        return len(self.signature.classes or ())

    @cached_property
    def unchanged(self) -> Mask | None:
        """The training rows that an earlier version had too, if they are enough to judge by."""
        rows = None if self.changes is None else (self.changes == 0) & ~self.held
        return rows if rows is not None and rows.sum() >= _FEWEST_UNCHANGED else None

    @property
    def ordinary(self) -> Mask:
        """The rows that show what to expect."""
        return ~self.held if self.unchanged is None else self.unchanged

    @cached_property
    def points(self) -> Matrix:
        return self.place(self.table) if self.label_free_points is None else self.label_free_points

    @cached_property
    def features(self) -> list[str]:
        """The columns that the model uses."""
        return [feature.name for feature in self.schema.features if feature.required]

    def cells(self, column: str) -> pd.Series:
        """A column in a type that pandas can count and sort."""
        return workable(self.table[column])

    def numbers(self, column: str) -> Floats:
        """(rows,), with NaN for a gap."""
        return np.asarray(self.cells(column).to_numpy(np.float64, na_value=np.nan))


def _balanced(rows: Ints, changes: Ints, most: int) -> Ints:
    """Of shuffled rows, as many changed ones as unchanged, however few of the table they are.

    Each kind of change has its turn, so that many rows of one kind do not hide another's few.
    """
    same, turns = rows[changes == 0], pd.Series(changes).groupby(changes).cumcount().to_numpy()
    changed = rows[changes > 0][np.argsort(turns[changes > 0], kind="stable")]
    changed = changed[: min(most // 2, len(same)) if len(same) >= _FEWEST_UNCHANGED else most]
    return np.concatenate([changed, same[: most - len(changed)]])
