"""The rows that a search for causes reads: training rows, then rows whose labels are trusted."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Features, Floats, Mask, Matrix
from modelblame.contract.signature import Signature
from modelblame.data.dataset import Dataset
from modelblame.data.repairs import example_hashes
from modelblame.data.schema import Schema

_MOST_ROWS, _MOST_TRUSTED_ROWS = 40_000, 15_000
# Fewer rows are read of a wide table.
_MOST_CELLS = 3_000_000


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

    @classmethod
    def draw(
        cls,
        training: Dataset,
        trusted: Dataset | None,
        schema: Schema,
        signature: Signature,
        embed: Callable[[Features], Matrix],
    ) -> "Sample":
        """`embed` takes rows as the model does."""
        random = np.random.default_rng(0)
        most = int(np.clip(_MOST_CELLS // training.table.shape[1], 5000, _MOST_ROWS))
        rows = np.sort(random.permutation(np.flatnonzero(training.sample_weights()))[:most])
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
        )

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def n_classes(self) -> int:
        return len(self.signature.classes or ())

    @cached_property
    def points(self) -> Matrix:
        return self.place(self.table)

    @cached_property
    def features(self) -> list[str]:
        """The columns that the model uses."""
        return [feature.name for feature in self.schema.features if feature.required]

    def numbers(self, column: str) -> Floats:
        """(rows,), with NaN for a gap."""
        return np.asarray(self.table[column].to_numpy(np.float64, na_value=np.nan))
