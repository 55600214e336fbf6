"""What an edit did to a row's features, whatever its label."""

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Ints, spaced
from modelblame.since.versions import Versions

_BINS, _COUNTED_ROWS = 12, 50_000


def edits_of(versions: Versions, rows: Ints) -> tuple[Ints, Floats]:
    """(rows,) twice: a code for the set of features that were edited, and the log of how much
    commoner their old values are in the earlier table than their new ones.
    """
    codes, logs = np.zeros(len(rows), np.intp), np.zeros(len(rows))
    edited, pairing = np.flatnonzero(versions.difference.edited[rows]), versions.pairing
    earlier = versions.difference.earlier[rows[edited]]
    for name in pairing.features if len(edited) else ():
        differs = pairing.differs(name, earlier, rows[edited])
        codes[edited] = pd.factorize(2 * codes[edited] + differs)[0] + 1
        old, new = pairing.old.dataset.table[name], pairing.new.dataset.table[pairing.names[name]]
        if differs.any() and {old.dtype.kind, new.dtype.kind} <= set("iuf"):
            pair = old.iloc[earlier[differs]], new.iloc[rows[edited[differs]]]
            before, after = _log_shares(old.iloc[spaced(len(old), _COUNTED_ROWS)], *pair)
            logs[edited[differs]] += before - after
    return codes, logs


def _log_shares(known: pd.Series, *sides: pd.Series) -> list[Floats]:
    """By a histogram of the known amounts, with a bin beyond each end and one for gaps."""
    usual, *others = (own.to_numpy(np.float64, na_value=np.nan) for own in (known, *sides))
    finite = usual[np.isfinite(usual)]
    low, high = np.quantile(finite, [0.005, 0.995]) if len(finite) else (0, 0)
    edges = np.append(np.linspace(low, np.nextafter(high, np.inf), _BINS + 1), np.inf)
    counts = np.bincount(np.digitize(usual, edges), minlength=len(edges) + 1) + 1
    return [np.log(counts[np.digitize(values, edges)]) for values in others]
