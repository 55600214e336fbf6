"""The second stage of a ranking: among the rows with most expected gain, which are really wrong?

Expected gain alone puts right labels first, wherever their leverage is large. So a shortlist is
sorted again by its doubt, and by what the bugs tell of where the wrong labels lie.
"""

import numpy as np

from modelblame.arrays import Floats, Ints, blocks, largest, spaced
from modelblame.ranking.nearness import nearness
from modelblame.ranking.query import Query
from modelblame.ranking.segments import density_ratio

_SHORTLIST, _BLOCK_ROWS = 5000, 8192
# The most that a class's odds count, as a power.
_ODDS_POWER = 1.5
# Doubt counts to the first of these powers that keeps this share of the first rows' expected gain.
_SHARES_OF_DOUBT, _KEPT, _FIRST_ROWS = (1, 2 / 3, 1 / 3), 0.92, 25
# A value's expected gain already grows with its error, so its doubt counts only beyond this.
_LEAST_DOUBT = 0.15
# A bug adds this much to the odds of its nearest row.
_NEAREST_ODDS = 30.0
_MOST_WITNESSES, _NEIGHBOURS = 24, 1000


def weighed(query: Query, expected: Floats, gains: Floats | None = None) -> Floats:
    """(n,) scores, in the place of expected gains. A classifier also gives (classes, n) `gains`.

    The best score stays as it was, so that those of a model's several outputs can be compared.
    A query that comes with its own suspicions, or without bugs, needs no second stage.
    """
    if (bugs := query.complaint.bugs) is None or query.suspicion is not None:
        return expected
    if not len(rows := np.sort(largest(expected, _SHORTLIST))):
        return expected
    best = expected[rows].max()
    if gains is None:
        doubts = _LEAST_DOUBT + query.beliefs.doubt(rows, query.training.targets)
    else:
        # The belief in the classes that would help, against that in the row's own.
        own = np.asarray(query.beliefs.smoothed)[query.training.targets[rows], rows]
        doubts = (expected[rows] / gains[:, rows].max(axis=0) / own) ** _ODDS_POWER
    odds = _near_the_bugs(query, rows)
    if (ratio := density_ratio(query.training, bugs, rows=rows)) is not None:
        odds *= ratio
    # The same rows tend to be near the bugs, in their segment and of large gain: hence the root.
    weights = _affordable(expected[rows], doubts ** (1 - _agreement(expected, best)), np.sqrt(odds))
    scores = expected[rows] * weights
    scale = best / scores.max()
    expected *= weights.min() * scale  # The other rows follow, in their order.
    expected[rows] = scores * scale
    return expected


def _affordable(expected: Floats, doubts: Floats, odds: Floats) -> Floats:
    """(rows,) weights, with as much of the doubts as costs the first rows little expected gain.

    A large table has many labels that are surely wrong, and that hardly matter to the bugs.
    """
    each = [doubts**power * odds for power in _SHARES_OF_DOUBT]
    gains = [expected[largest(expected * own, _FIRST_ROWS)].sum() for own in each]
    return next(own for own, gain in zip(each, gains, strict=True) if gain >= _KEPT * max(gains))


def _agreement(expected: Floats, best: float) -> float:
    """From 0 to 1: how far the rows that matter to the bugs all seem to err against them.

    Scattered noise errs both ways, and its wrong labels are the doubtful ones. A systematic fault
    errs one way, and its labels vouch for each other, so that doubt says little.
    """
    signed = total = 0.0
    for block in blocks(len(expected), _BLOCK_ROWS):
        own = expected[block] / best  # Its square must not underflow.
        signed += float(own @ np.abs(own))
        total += float(own @ own)
    return max(signed / total, 0.0)


def _near_the_bugs(query: Query, rows: Ints) -> Floats:
    """(rows,): odds from 1 up. A bug's label is trusted, so a near row that opposes it is suspect.

    `rows` is in rising order.
    """
    if (neighbours := query.neighbours) is None:
        return np.ones(len(rows))
    bugs = spaced(len(query.wanted), _MOST_WITNESSES)
    places, distances = neighbours.tree.nearest(query.points[bugs], _NEIGHBOURS)
    near, wanted = neighbours.tree.rows[places], query.wanted[bugs, None]
    labels = query.training.targets[near]
    if query.task.is_classifier:
        sides = np.where(labels == wanted, -1, 1)
    else:
        errors = wanted - query.predictions.decided[bugs, None]
        sides = np.sign(errors) * np.sign(query.beliefs.outputs[near, 0] - labels)
    votes = sides * np.array([nearness(own) for own in distances])
    listed = np.minimum(rows.searchsorted(near), len(rows) - 1)
    totals = np.bincount(listed.ravel(), (votes * (rows[listed] == near)).ravel(), len(rows))
    return np.asarray(1 + _NEAREST_ODDS * np.maximum(totals, 0))
