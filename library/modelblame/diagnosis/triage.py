"""Give each bug one reading, from the votes of the training rows near it.

A reading other than `undecided` needs several signs at once, so that it is seldom wrong.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import hypergeom

from modelblame.arrays import Floats, Ints, Mask
from modelblame.contract.results import Reading, Triage
from modelblame.data.tables.facets import Facet
from modelblame.doubt.label_noise import LabelNoise
from modelblame.doubt.neighbours import Neighbourhoods, NeighbourIndex
from modelblame.doubt.trend import Trend
from modelblame.errors import show
from modelblame.ranking.query import Query

# Near rows lean to the prediction from the first share, and are of one mind from the second.
_LEANING, _UNANIMOUS = 0.72, 0.9
# The closest rows are few, so fewer of them need agree.
_CLOSEST_AGREE = 0.7
# Near labels defy the trend when this much more of them than it expects are of the predicted class,
# or when their median lies this many of its errors toward the predicted value.
_SHARE_AGAINST_TREND, _ERRORS_AGAINST_TREND = 0.4, 1.5
# The trend bears a prediction out if it gives the bug's label less than this.
_BORNE_OUT = 0.4
_CONFIDENT = 0.85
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
    #: The table's trend sides with the bug's label, and the near rows' labels defy it.
    against_trend: bool
    #: The trend and the model both side firmly with the prediction, even if its rival is rare.
    borne_out: bool
    #: A value, of a column that is not a feature, that sets those for the prediction apart.
    source: str | None


def triage(query: Query, neighbours: NeighbourIndex, facets: list[Facet]) -> list[Triage]:
    """One reading for each bug, in the bugs' order."""
    found = neighbours.around(query.points, query.predictions.outputs, query.beliefs)
    named = query.training.ids_of(found.rows[:, :_ROWS_NAMED].ravel())
    readings = []
    for votes, novelties, remoteness, wrong, near_ids in zip(
        _votes(query, found, neighbours.trend, facets),
        neighbours.coverage.novelties(query.complaint.rows),
        found.remoteness,
        query.unmet,
        np.reshape(named, (len(found.rows), -1)).tolist(),
        strict=True,
    ):
        if not novelties and remoteness > 1:
            novelties = ["it is farther from the training rows than nearly any of them is"]
        backing = _backing(votes, query.task.is_classifier, wrong)
        reading, evidence = _outside(novelties) if novelties else _read(votes, backing, wrong)
        counts = votes.near, votes.for_label, votes.for_prediction
        readings.append(Triage(reading, evidence, *counts, near_ids))
    return readings


def _votes(query: Query, found: Neighbourhoods, trend: Trend, facets: list[Facet]) -> list[Votes]:
    for_label, for_prediction = _sides(query, found.rows)
    if trend.noise is None:
        opinions = _on_classes(query, found, for_prediction)
    else:
        opinions = _on_values(query, found, trend.noise)
    each = zip(
        *(votes.sum(axis=1).tolist() for votes in (for_label, for_prediction)),
        _sides(query, found.closest)[1].mean(axis=1).tolist(),
        *(opinion.tolist() for opinion in opinions),
        _sources(facets, found.rows, for_prediction),
        strict=True,
    )
    return [Votes(found.rows.shape[1], *own) for own in each]


def _sides(query: Query, rows: Ints) -> tuple[Mask, Mask]:
    """Which of each bug's rows side with its label, and which with its prediction."""
    labels = query.training.targets[rows]
    wanted, given = query.wanted[:, None], query.predictions.decided[:, None]
    if query.task.is_classifier:
        return labels == wanted, labels == given
    to_label, to_prediction = np.abs(labels - wanted), np.abs(labels - given)
    right, close = ~query.unmet[:, None], ~query.task.wrong(given, labels)
    return np.where(right, close, to_label < to_prediction), np.where(
        right, close, to_prediction < to_label
    )


def _on_classes(query: Query, found: Neighbourhoods, for_prediction: Mask) -> tuple[Mask, Mask]:
    """(bugs,) twice: `against_trend` and `borne_out`, from odds of the label to the prediction."""
    bugs, wanted, given = (
        np.arange(len(query.complaint.rows)),
        query.wanted,
        query.predictions.decided,
    )

    def odds(chances: Floats) -> Floats:
        each = np.broadcast_to(chances, found.trend.shape)
        return np.asarray(each[bugs, wanted] / np.maximum(each[bugs, given], 1e-300))

    task, model = query.task, odds(query.predictions.outputs)
    if task.threshold is not None:  # At the threshold itself, the odds count as even.
        cut = np.where(np.arange(2) == task.positive, task.threshold, 1 - task.threshold)
        model /= odds(cut)
    excess = (for_prediction - found.near_trends[bugs, :, given]).mean(axis=1)
    trend, base_rate = odds(found.trend), np.minimum(odds(np.asarray(query.beliefs.prior)), 1)
    return (
        (trend > 1) & (excess > _SHARE_AGAINST_TREND),
        (trend < base_rate * _BORNE_OUT / (1 - _BORNE_OUT)) & (model < 1 / _CONFIDENT - 1),
    )


def _on_values(query: Query, found: Neighbourhoods, noise: LabelNoise) -> tuple[Mask, Mask]:
    """(bugs,) twice: `against_trend` and `borne_out`, from the trend's distance to each side."""
    wanted, given, near = query.wanted, query.predictions.decided, found.near_trends[:, :, 0]
    to_label, to_prediction = (np.abs(found.trend[:, 0] - side) for side in (wanted, given))
    errors = (query.training.targets[found.rows] - near) / noise.scale_at(near)
    excess = np.median(errors, axis=1) * np.sign(given - wanted)
    return (
        (to_label < to_prediction) & (excess > _ERRORS_AGAINST_TREND),
        to_prediction < _BORNE_OUT * (to_label + to_prediction),
    )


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


def _outside(novelties: list[str]) -> tuple[Reading, str]:
    return "outside_data", f"It lies outside the training data: {'; '.join(novelties[:3])}."


def _backing(votes: Votes, is_classifier: bool, wrong: bool) -> str:
    counted = f"{votes.for_prediction} of {votes.near} near rows have"
    if is_classifier:
        return f"{counted} the predicted label"
    how = (
        "nearer to the prediction than to the bug's"
        if wrong
        else "within the tolerance of the prediction"
    )
    return f"{counted} a label {how}"


def _read(votes: Votes, backing: str, wrong: bool) -> tuple[Reading, str]:
    share = votes.for_prediction / votes.near
    agreed = share >= _UNANIMOUS and votes.closest >= _CLOSEST_AGREE
    if not wrong:
        return "supported" if agreed else "undecided", f"{backing}."
    if votes.source and votes.for_label:
        return "wrong_labels", f"{backing}, far more often where {votes.source}."
    if share >= _LEANING and votes.against_trend:
        return "wrong_labels", f"{backing}, but the trend of the whole table sides with the bug."
    if agreed and votes.borne_out:
        return "supported", f"{backing}, and the trend of the whole table agrees with them."
    if agreed:
        return "undecided", f"{backing}, but the model or the table's trend leaves room for doubt."
    if share >= _UNANIMOUS:
        return "undecided", f"{backing}, but only {votes.closest:.0%} of the very closest do."
    return "undecided", f"{backing}, and {votes.for_label} side with the bug."
