"""Whether training on the unchanged table gives the user's model back.

An unseeded model cannot come back exactly, so it is set beside refits that differ only by luck,
each with another seed and another order of rows. If it lies about as near to them as they lie to
each other, it could have been one of them.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import sparse

from modelblame.adapters.embedders import embeds
from modelblame.adapters.networks import Network
from modelblame.arrays import Features, Floats, spaced
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import InputError
from modelblame.model.deployed import Model

#: The most refits that are trained to measure the noise of retraining. One usually settles it.
MOST_LUCKY_REFITS = 7
_CHECKED_ROWS = 2000
# The model may be this many times as far from its nearest refit as any two refits are apart.
_ALLOWANCE = 1.25
# A share of the outputs' scale.
_SOLVER_SLACK = 1e-3


class Probe:
    """Compares refits with a model, by their outputs on a sample of rows."""

    def __init__(self, model: Model, training: Dataset) -> None:
        self._model = model
        self._scale = 1.0 if model.task.is_classifier else float(training.targets.std())
        sample = training.subset(spaced(len(training), _CHECKED_ROWS))
        self._inputs = [sample.inputs()]
        # Fully grown trees all agree on their training rows, so other rows are needed too.
        if not embeds(model.fitted):
            with suppress(InputError):  # The model may refuse such a mixture of cells.
                model.predict(unseen := _mixed(sample))
                self._inputs.append(unseen)
        self._expected = self._outputs(model)

    def is_exact(self, refit: Model) -> bool:
        """Whether a refit predicts as the model does, but for rounding."""
        # A network's float32 rounds differently in each batch.
        share = 1e-4 if isinstance(self._model.fitted, Network) else 1e-6
        slack = share * self._scale + 1e-9 * np.abs(self._expected).max()
        return bool(np.abs(self._outputs(refit) - self._expected).max() <= slack)

    def distance(self, refit: Model) -> float:
        """The root mean square difference between a refit's outputs and the model's."""
        return _distance(self._outputs(refit), self._expected)

    def is_close(self, refit: Model) -> bool:
        """Whether a refit is as near to the model as one solver's answers are on two machines."""
        return self.distance(refit) <= _SOLVER_SLACK * self._scale

    def is_within_noise(self, refits: Iterable[Model]) -> bool:
        """Whether the model could be one of these refits. It takes only as many as it needs."""
        seen: list[Floats] = []
        for refit in refits:
            seen.append(self._outputs(refit))
            noise = max((_distance(*pair) for pair in combinations(seen, 2)), default=0.0)
            nearest = min(_distance(outputs, self._expected) for outputs in seen)
            if nearest <= _ALLOWANCE * noise:
                return True
            if len(seen) > 2 and noise <= 1e-6 * self._scale:
                break  # Luck plays no part in this training, so more refits would be the same.
        return False

    def _outputs(self, model: Model) -> Floats:
        return np.vstack([model.predict(rows, "training_data").outputs for rows in self._inputs])


def _distance(one: Floats, other: Floats) -> float:
    return float(np.sqrt(np.mean((one - other) ** 2)))


def _mixed(sample: Dataset) -> Features:
    """Rows that were not trained on: each takes every second column from another row."""
    table, others = sample.table, np.random.default_rng(0).permutation(len(sample))
    if sample.schema is None:
        odd = sparse.diags(np.arange(table.shape[1]) % 2, dtype=table.dtype)
        return sparse.csr_matrix(table - table @ odd + table[others] @ odd)
    mixed = table.copy(deep=False)
    for name in list(sample.schema.dtypes)[1::2]:
        mixed[name] = table[name].iloc[others].set_axis(table.index)
    return replace(sample, table=mixed).inputs()
