"""Turn estimates of the true labels into labels to train on, in variants from cautious to bold.

The best guess for each row makes a poor training set: the likeliest class starves the small
classes, and expected values huddle around their mean. The bolder variants undo that.
"""

import numpy as np

from modelblame.arrays import Floats, Ints, spaced, top
from modelblame.data.decisions.edits import Relabelling
from modelblame.doubt.beliefs import class_factors

# The cautious variants: a class must be this much likelier than the given one, and a value's
# correction among this share of the largest.
_SURE_MARGIN, _SURE_SHARE = 0.5, 0.1
_SHARPNESS, _SCALINGS, _ALIGNED_ROWS = 8, 200, 20_000
_SLOPES = (1 / 3, 1.0)


def pseudo_classes(chances: Floats, given: Ints, sizes: Ints) -> list[Ints]:
    """Three (rows,) labellings, from (rows, classes) probabilities.

    The first makes only sure changes. The second gives each class its expected share of the rows,
    and the third a share in proportion to the square root of that. `sizes` counts each class in the
    whole table, of which these rows are a part. No class is emptied, and an empty one gains no row.
    """
    present, rows = np.flatnonzero(sizes), np.arange(len(given))
    own, chances = chances[rows, given], chances[:, present]
    shares = np.maximum(chances.mean(axis=0), 1e-12)
    sure = chances.max(axis=1) - own > _SURE_MARGIN
    variants = [np.where(sure, present[chances.argmax(axis=1)], given)]
    variants += [present[_aligned(chances, aim / aim.sum())] for aim in (shares, np.sqrt(shares))]
    for code in present:
        if len(members := np.flatnonzero(given == code)) == sizes[code]:
            for labels in variants:
                labels[members[own[members].argmax()]] = code
    return [labels.astype(given.dtype) for labels in variants]


def pseudo_values(expected: Floats, given: Floats, reviewed: Relabelling) -> list[Floats]:
    """Three (n,) labellings from (n,) expected values, all within the range of the labels seen.

    The first makes only the largest corrections, and the second all of them. The third inverts
    the reviews' regression of expected on true values, so that the labels follow the true values
    with a slope of 1.
    """
    largest, cautious = top(np.abs(expected - given), round(_SURE_SHARE * len(given))), given.copy()
    cautious[largest] = expected[largest]
    guessed, truth = expected[reviewed.rows], reviewed.targets
    slope = np.clip(np.cov(guessed, truth)[0, 1] / max(truth.var(ddof=1), 1e-100), *_SLOPES)
    stretched = truth.mean() + (expected - guessed.mean()) / slope
    seen = np.append(given, reviewed.targets)
    return [np.clip(values, seen.min(), seen.max()) for values in (cautious, expected, stretched)]


def _aligned(chances: Floats, shares: Floats) -> Ints:
    """(rows,): the likeliest assignment that gives the classes about these shares of the rows.

    It is an optimal transport, found by Sinkhorn's scaling (Asano et al. 2020).
    """
    kernel = np.maximum(chances, 1e-12) ** _SHARPNESS
    factors = class_factors(kernel[spaced(len(kernel), _ALIGNED_ROWS)], shares, _SCALINGS)
    return np.asarray((kernel * factors).argmax(axis=1))
