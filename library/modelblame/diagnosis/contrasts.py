"""A group beside the other rows, before and after its repair, as a histogram to draw."""

from itertools import pairwise

import numpy as np
import pandas as pd

from modelblame.arrays import Floats
from modelblame.contract.diagnoses import Contrast
from modelblame.contract.figures import figure
from modelblame.data.cells.values import plain
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.explanation import Explanation
from modelblame.reporting.wording import cell

_BINS, _DRAWN_ROWS = 12, 1000
_LEAST_SHARE = 0.02


def of(case: Case, explanation: Explanation) -> Contrast:
    """The faulty column, or else how well the labels fit."""
    sides = [case.rows, case.peers, *filter(None, [_after(case, explanation)])]
    name = explanation.columns[0] if explanation.columns else None
    if explanation.fault == "duplicates" and explanation.shows is not None:
        cells = [pd.Series(np.where(explanation.shows(own), "repeated", "unique")) for own in sides]
        return by_value("Whether another row is the same", [*cells, pd.Series(["unique"])])
    if name is None and explanation.fault in ("missing", "immature") and case.fit.has_classes:
        labels = [pd.Series(map(case.layout.signature.label, own.targets)) for own in sides]
        return by_value(case.layout.label_column, labels)
    if name is None:
        fits = [case.reference.fit_of(own) for own in sides]
        if case.fit.has_classes:
            title = "Probability of the label, given the features"
            return by_amount(title, [np.exp(-fit.misfit) for fit in fits])
        title = "The label's error, in standard deviations"
        return by_amount(title, [fit.residuals[:, 0] for fit in fits])
    is_constant = explanation.mended is None and not explanation.last_resort
    if is_constant or name in case.layout.codes:
        return by_value(name, [own.table[name] for own in sides])
    return by_amount(name, [case.values(name, own) for own in sides])


def _after(case: Case, explanation: Explanation) -> Dataset | None:
    """The rows as the gentlest repair leaves them. A weight is shown by repeating them."""
    if not explanation.repairs:
        return None
    repair, rows = explanation.repairs[0], case.rows
    if repair.reviews:
        return case.mended(repair)
    if repair.weight:
        label = repair.where[case.layout.label_column]
        heavy = np.array([case.layout.signature.label(own) == label for own in rows.targets])
        running = np.cumsum(np.where(heavy, repair.weight, 1))
        return rows.subset(np.searchsorted(running, np.linspace(0, running[-1], _DRAWN_ROWS)))
    return explanation.mended


def by_amount(title: str, sides: list[Floats]) -> Contrast:
    """The bins span all sides, and grow in proportion where amounts cover a wide range."""
    sides = [values[np.isfinite(values)] for values in sides]
    ends = np.concatenate([np.quantile(side, [0.02, 0.98]) for side in sides if len(side)])
    low, high = ends.min(), ends.max()
    edges = (np.geomspace if 0 < 30 * low < high > 1 else np.linspace)(low, high, _BINS + 1)
    shares = [
        (np.bincount(np.digitize(side, edges[1:-1]), minlength=_BINS) / max(len(side), 1)).tolist()
        for side in sides
    ]
    names = [figure(float(f"{edge:.3g}")) for edge in edges]
    return Contrast(title, [f"{a} to {b}" for a, b in pairwise(names)], *shares)


def by_value(title: str, sides: list[pd.Series]) -> Contrast:
    """The commonest values, the group's first, and then all others together."""
    cells = pd.concat([side.astype(object) for side in sides])
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    each = np.split(codes, np.cumsum([*map(len, sides)])[:-1])
    shares = np.array([np.bincount(own, minlength=len(values)) / len(own) for own in each])
    shown = np.argsort(-shares[0] - shares[1] / 2, kind="stable")[: _BINS // 2]
    shown = shown[shares.max(axis=0)[shown] >= _LEAST_SHARE]
    names = [cell(plain(values[code])) or "empty" for code in shown]
    if len(shown) == len(values):
        return Contrast(title, names, *shares[:, shown].tolist())
    others = np.maximum(1 - shares[:, shown].sum(axis=1), 0)
    return Contrast(
        title, [*names, "others"], *np.column_stack([shares[:, shown], others]).tolist()
    )
