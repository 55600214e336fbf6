"""Pass a whole training table through a pipeline's steps, a batch at a time if they allow it."""

from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from modelblame.arrays import Features, Ints, dense, spaced
from modelblame.data.cells.large import joined_frame
from modelblame.pieces import batches, joined, require_memory, size_of, width_of

_MEASURED_ROWS = 8
#: Gives some of the table's rows, after the steps.
Transform = Callable[[Ints | slice], Features]


def transform_rows(
    transform: Transform, rows: int, width: float, probed: Callable[[], Ints]
) -> Features:
    """Every row. `width` is a row's before the steps, and `probed` gives a few to try them on.

    Steps that treat a row otherwise in other company, as by filling gaps with the median of what
    they are given, get the whole table, as they did in training.
    """
    sample = transform(first := spaced(rows, _MEASURED_ROWS))
    if len(each := batches(rows, max(width, width_of(sample)))) > 1:
        if _treats_rows_alone(transform, probed()):
            return _joined(map(transform, each), rows)
        size = size_of(sample) / len(first) * rows
        require_memory(size, "A step whose output for a row depends on the other rows")
    return transform(slice(None))


def _treats_rows_alone(transform: Transform, probed: Ints) -> bool:
    together = transform(probed)
    if not (sparse.issparse(together) or isinstance(together, np.ndarray | pd.DataFrame)):
        return False
    groups = [own for own in np.split(probed, [2, 8, len(probed) // 2 + 8]) if len(own)]
    try:
        apart = _joined(map(transform, groups), len(probed))
        if sparse.issparse(together):
            used = np.union1d(apart.indices, together.indices)
            apart, together = dense(apart[:, used]), dense(together[:, used])
        apart, together = (pd.DataFrame(own).reset_index(drop=True) for own in (apart, together))
        if not np.array_equal(apart.to_numpy(), together.to_numpy()):
            # Products in single precision round differently for another number of rows.
            pd.testing.assert_frame_equal(apart, together, rtol=1e-5, atol=1e-6)
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001 - the user's steps may raise anything
        return False
    return True


def _joined(pieces: Iterable[Features], rows: int) -> Features:
    first = next(pieces := iter(pieces))
    pieces = chain([first], pieces)
    return joined_frame(pieces) if isinstance(first, pd.DataFrame) else joined(pieces, rows)
