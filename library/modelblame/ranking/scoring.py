"""From gains to scores and suggested labels. Every method shares these rules."""

import numpy as np

from modelblame.arrays import Floats, Ints, Mask, blocks
from modelblame.complaints import Mean
from modelblame.doubt.class_noise import rarity
from modelblame.ranking.evidence import weighed
from modelblame.ranking.query import Query
from modelblame.ranking.segments import density_ratio

# A row helps a bug if it does at least this share of what it does for the bug that it helps most.
_NOTABLE = 0.1
# A label helps if it gains at least this share of what the row's most helpful label gains.
_WORTH_SUGGESTING = 0.25
# Within a rare class's segment, a gain counts half at this share of the median gain.
_SATURATION = 1e-4
# For a mean, a gain counts half at this share of a typical one, and this much outside the segment.
_MEAN_SATURATION, _OUTSIDE = 0.3, 0.25
# Temporaries of this many rows stay in the processor's cache.
_BLOCK_ROWS = 8192


def relative_to_own(values: Floats, targets: Ints) -> Floats:
    """(classes, n): each row's value for a class, less that for the class it has.

    (classes, n) values are changed in place. (1, n) ones are the second's, where the first's are 0.
    """
    relative = np.empty((2, len(targets))) if len(values) == 1 else values
    for block in blocks(len(targets), _BLOCK_ROWS):
        if len(relative) == 2:
            lead = values[-1, block] - (values[0, block] if len(values) == 2 else 0)
            first, second = relative[:, block]
            np.multiply(lead, -targets[block].astype(float), out=first)
            np.add(lead, first, out=second)
        else:
            relative[:, block] -= values[targets[block], np.arange(block.start, block.stop)]
    return relative


def score_classes(query: Query, gains: Floats) -> Floats:
    """`gains` is (classes, n): the drop in the bugs' loss if a row takes a class."""
    if query.explaining:
        return query.eligible(-gains.min(axis=0))
    if query.by_gain:
        return query.eligible(gains.max(axis=0))
    chances = np.asarray(query.beliefs.smoothed)
    scores = np.einsum("kn,kn->n", _tempered(query, gains), chances)
    if (bugs := query.complaint.bugs) is None:
        return query.expected(scores)
    rare = np.flatnonzero(rarity(np.asarray(query.beliefs.prior)))
    # A network's posterior has already counted the labels and the bugs.
    settled = query.beliefs.smoothed is query.beliefs.posterior
    for code in np.intersect1d(rare, bugs.targets):
        if (ratio := density_ratio(query.training, bugs, code)) is not None:
            # Taking this label from a row can only serve bugs of other classes, so such a row's
            # score shrinks to their share of the bugs.
            scores[query.training.targets == code] *= np.mean(bugs.targets != code)
            scores += _toward_segment(np.maximum(gains[code], 0), chances[code], ratio)
            settled = True
    return query.expected(scores) if settled else weighed(query, query.expected(scores), gains)


def _tempered(query: Query, gains: Floats) -> Floats:
    """(classes, n) gains as the ranking weighs them by doubt. For bugs, that is as they are.

    Every row of a segment moves its mean, and those that move it most are no likelier to be wrong.
    So there a gain saturates, and doubt decides among the segment's rows.
    """
    if not isinstance(complaint := query.complaint, Mean):
        return gains
    weights = 1.0 if complaint.segment is None else np.where(complaint.segment, 1.0, _OUTSIDE)
    return np.asarray(weights * saturated(gains))


def _toward_segment(gains: Floats, chances: Floats, ratio: Floats) -> Floats:
    """(n,): what to add to a rare class's expected gains, once the bugs have shown their segment.

    The rows that gain most are those least like the class, so a gain soon saturates, and belief
    decides. The best score stays as it was, so that other classes' bugs keep their share.
    """
    expected = gains * chances
    if not expected.any():
        return expected
    focused = gains / (gains + _SATURATION * np.median(gains[gains > 0])) * chances * ratio
    return np.asarray(focused * (expected.max() / focused.max()) - expected)


def suggest_classes(query: Query, gains: Floats, rows: Ints) -> Ints:
    """The likeliest true label among those that would help; the row's own if none would."""
    own = gains[:, rows].T
    helpful = (own > 0) & (own >= _WORTH_SUGGESTING * own.max(axis=1, keepdims=True))
    chances = query.beliefs.outputs[rows] + 1e-9 * own / np.abs(own).max(initial=1e-300)
    likeliest = np.where(helpful, chances, -1.0).argmax(axis=1)
    helps = helpful.any(axis=1) & (not query.explaining)
    return np.where(helps, likeliest, query.training.targets[rows])


def notable(benefits: Floats) -> Mask:
    """(rows, bugs): which of a row's benefits are worth naming."""
    return np.asarray((benefits > 0) & (benefits >= _NOTABLE * benefits.max(axis=1, keepdims=True)))


def saturated(gains: Floats) -> Floats:
    """Gains of any shape, each counting half where it is three tenths of a typical one."""
    if not (sizes := np.abs(gains)).any():
        return gains
    # The mean of the gains, each weighed by its size, so that the many idle rows do not count.
    typical = np.vdot(sizes, sizes) / sizes.sum()
    return np.asarray(gains / (1 + sizes / (_MEAN_SATURATION * typical)))
