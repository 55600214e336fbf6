"""A group beside the other rows, as a histogram that a page can draw."""

from itertools import pairwise

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Mask
from modelblame.contract.diagnoses import Contrast
from modelblame.data.cells.values import plain
from modelblame.reporting.wording import cell

_BINS = 12
_LEAST_SHARE = 0.02


def by_amount(title: str, values: Floats, inside: Mask, outside: Mask) -> Contrast:
    """The bins span both sides, and grow in proportion where amounts cover a wide range."""
    sides = [values[rows & np.isfinite(values)] for rows in (inside, outside)]
    ends = np.concatenate([np.quantile(side, [0.02, 0.98]) for side in sides if len(side)])
    low, high = ends.min(), ends.max()
    edges = (np.geomspace if 0 < 30 * low < high > 1 else np.linspace)(low, high, _BINS + 1)
    group, rest = (
        np.bincount(np.digitize(side, edges[1:-1]), minlength=_BINS) / max(len(side), 1)
        for side in sides
    )
    names = [f"{cell(float(f'{a:.3g}'))} to {cell(float(f'{b:.3g}'))}" for a, b in pairwise(edges)]
    return Contrast(title, names, group.tolist(), rest.tolist())


def by_value(title: str, cells: pd.Series, inside: Mask, outside: Mask) -> Contrast:
    """The commonest values, the group's first, and then all others together."""
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    group, rest = (
        np.bincount(codes[rows], minlength=len(values)) / rows.sum() for rows in (inside, outside)
    )
    shown = np.argsort(-group - rest / 2, kind="stable")[: _BINS // 2]
    shown = shown[np.maximum(group, rest)[shown] >= _LEAST_SHARE]
    names = [cell(plain(values[code])) or "empty" for code in shown]
    shares = [side[shown].tolist() for side in (group, rest)]
    if len(shown) < len(values):
        names, shares = [*names, "others"], [[*own, max(1 - sum(own), 0)] for own in shares]
    return Contrast(title, names, *shares)
