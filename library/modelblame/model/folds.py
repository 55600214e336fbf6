"""The folds by which a row is predicted from other rows."""

import numpy as np
from sklearn.model_selection import GroupKFold, KFold

from modelblame.arrays import Ints

_FOLDS = 5


def folds_of(rows: int, queries: Ints | None = None) -> list[tuple[Ints, Ints]]:
    """Each fold's fitting and judged rows. A ranker's queries stay whole, if it has two or more."""
    if queries is not None and (count := len(np.unique(queries))) > 1:
        return list(GroupKFold(min(_FOLDS, count)).split(queries, groups=queries))
    return list(KFold(min(_FOLDS, rows), shuffle=True, random_state=0).split(np.arange(rows)))
