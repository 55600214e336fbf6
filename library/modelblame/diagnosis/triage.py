"""Give each bug one reading, from the votes of the training rows near it."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import hypergeom

from modelblame.arrays import Floats, Ints, Mask
from modelblame.contract.results import Reading, Triage
from modelblame.data.facets import Facet
from modelblame.doubt.neighbours import Neighbourhoods, NeighbourIndex
from modelblame.errors import show
from modelblame.ranking.query import Query

# Near rows lean to the prediction from the first share, and are of one mind from the second.
_LEANING, _FIRM = 0.65, 0.8
# The closest rows are few, so fewer of them need agree.
_CLOSEST_AGREE = 0.6
# The table's trend bears a prediction out if it gives the bug's label less than this.
_BORNE_OUT = 0.4
_DOUBTED = 0.6
_SIGNIFICANCE = 0.005
_ROWS_NAMED = 5


@dataclass(frozen=True)
class Votes:
    """For one bug. A value votes for whichever of the label and the prediction is nearer to it."""

    near: int
    for_label: int
    for_prediction: int
    #: The share of the closest rows, by features alone, that side with the prediction.
    closest: float
    #: Of those for the prediction, how many the rest of the data doubts.
    doubted: int
    #: From 0 to 1: how far the whole table's trend sides with the label against the prediction.
    trend: float
    #: A value, of a column that is not a feature, that sets those for the prediction apart.
    source: str | None


def triage(query: Query, neighbours: NeighbourIndex, facets: list[Facet]) -> list[Triage]:
    """One reading for each bug, in the bugs' order."""
    training = query.training
    found = neighbours.around(query.features[0], query.predictions.outputs, query.beliefs)
    named = np.reshape(training.ids_of(found.rows[:, :_ROWS_NAMED].ravel()), (len(found.rows), -1))
    readings = []
    for votes, novelties, remoteness, wrong, near_ids in zip(
        _votes(query, found, facets),
        neighbours.coverage.novelties(query.bugs),
        found.remoteness,
        query.wrong,
        named.tolist(),
        strict=True,
    ):
        if not novelties and remoteness > 1:
            novelties = ["it is farther from the training rows than nearly any of them is"]
        reading, evidence = _outside(novelties) if novelties else _read(votes, wrong)
        counts = votes.near, votes.for_label, votes.for_prediction
        readings.append(Triage(reading, evidence, *counts, near_ids))
    return readings


def _votes(query: Query, found: Neighbourhoods, facets: list[Facet]) -> list[Votes]:
    rows = found.rows
    wanted, given = query.bugs.targets[:, None], query.predictions.decided[:, None]
    for_label, for_prediction = _sides(query, rows)
    if query.objective.is_classifier:
        ours, theirs = (np.take_along_axis(found.trend, side, 1)[:, 0] for side in (wanted, given))
    else:
        theirs, ours = (np.abs(found.trend - side)[:, 0] for side in (wanted, given))
    counts = (m.sum(axis=1).tolist() for m in (for_label, for_prediction))
    closest = _sides(query, found.closest)[1].mean(axis=1).tolist()
    doubted = (for_prediction & (_doubts(query, rows) >= _DOUBTED)).sum(axis=1).tolist()
    trends = (ours / np.maximum(ours + theirs, 1e-300)).tolist()
    sources = _sources(facets, rows, for_prediction)
    each = zip(*counts, closest, doubted, trends, sources, strict=True)
    return [Votes(rows.shape[1], *own) for own in each]


def _sides(query: Query, rows: Ints) -> tuple[Mask, Mask]:
    """Which of each bug's rows side with its label, and which with its prediction."""
    labels = query.training.targets[rows]
    wanted, given = query.bugs.targets[:, None], query.predictions.decided[:, None]
    if query.objective.is_classifier:
        return labels == wanted, labels == given
    nearer, right = np.abs(labels - wanted) < np.abs(labels - given), ~query.wrong[:, None]
    close = np.abs(labels - given) <= query.objective.tolerance
    return np.where(right, close, nearer), np.where(right, close, ~nearer)


def _sources(facets: list[Facet], rows: Ints, voted: Mask) -> list[str | None]:
    """Like inputs should get like labels, whichever batch or person they came from."""
    others = [facet for facet in facets if not facet.is_feature and facet.values is not None]
    sources: list[str | None] = [None] * len(rows)
    for facet in others:
        codes = facet.codes[rows]
        alike = codes[:, :, None] == codes[:, None, :]
        backers = (alike & voted[:, None, :]).sum(axis=2) * (codes > 0)
        best = np.arange(len(rows)), backers.argmax(axis=1)
        sizes = rows.shape[1], voted.sum(axis=1), alike[best].sum(axis=1)
        chances = hypergeom.sf(backers[best] - 1, *sizes) * len(others)
        for bug in np.flatnonzero(chances < _SIGNIFICANCE):
            value = facet.describe(int(codes[best][bug]))[0]
            sources[bug] = f"{facet.column} is {show(value, 40)}"
    return sources


def _doubts(query: Query, rows: Ints) -> Floats:
    """A review settles a row's doubt, one way or the other."""
    targets = query.training.targets
    doubts = query.beliefs.doubt(rows.ravel(), targets).reshape(rows.shape)
    doubts[np.isin(rows, query.edits.settled)] = 0
    doubts[np.isin(rows, query.corrections.rows)] = 1
    return doubts


def _outside(novelties: list[str]) -> tuple[Reading, str]:
    return "outside_data", f"It lies outside the training data: {'; '.join(novelties[:3])}."


def _read(votes: Votes, wrong: bool) -> tuple[Reading, str]:
    backing = f"{votes.for_prediction} of {votes.near} near rows side with the prediction"
    share = votes.for_prediction / votes.near
    if wrong and votes.source and votes.for_label:
        return "wrong_labels", f"{backing}, and mostly those whose {votes.source}."
    # Near a clean boundary the trend is in two minds, and must not overrule a unanimous vote.
    if wrong and share >= _LEANING and votes.trend > (_BORNE_OUT if share < 1 else 0.5):
        return "wrong_labels", f"{backing}, but the trend of the whole table does not."
    if share >= _FIRM and votes.closest >= _CLOSEST_AGREE:
        return "supported", f"{backing}{', as does the trend of the whole table' * bool(wrong)}."
    if wrong and 0 < votes.for_prediction <= min(2 * votes.doubted, votes.for_label):
        return (
            "wrong_labels",
            f"{backing}, and the rest of the data doubts {votes.doubted} of them.",
        )
    if share >= _FIRM:
        return "undecided", f"{backing}, but only {votes.closest:.0%} of the very closest do."
    return "undecided", f"{backing}, and {votes.for_label} with the bug's label."
