"""How near a row is to a bug, by its rank among the bug's neighbours."""

import numpy as np

from modelblame.arrays import Floats

# Nearness falls to a quarter at this rank, and to zero past NEIGHBOURHOOD.
_NEAR = 50
NEIGHBOURHOOD = 4096


def nearness(distances: Floats, bugs: int = 1) -> Floats:
    """(rows,): `1 / (1 + rank / c)^2`, which means the same in any number of dimensions.

    `distances` is in rising order, and ties share a rank.
    """
    starts = np.arange(len(distances)) * (np.diff(distances, prepend=0) != 0)
    return np.asarray(1 / (1 + np.maximum.accumulate(starts) / (_NEAR * bugs)) ** 2)
