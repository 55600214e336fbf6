"""Rows whose earlier form held a prediction in place, and that were since removed or edited.

It is the usual ranking with the versions' parts exchanged: on the earlier index, which rows would
lead to today's wrong prediction if they said what the new model believes of them?
"""

from dataclasses import replace

import numpy as np
from scipy import stats

from modelblame.adapters.inspection import submodels_of
from modelblame.arrays import Floats, Ints, Mask
from modelblame.complaints import Bugs
from modelblame.contract.results import RankedRow
from modelblame.data.tables.dataset import Dataset
from modelblame.fixing import ranked_rows
from modelblame.ranking.query import Query
from modelblame.since.judging import beliefs_with, opinion
from modelblame.since.versions import OTHER_ROWS, Versions

REMOVED = "removed:"
# The chance that rows which went at random seem to explain any bug.
_SIGNIFICANCE = 0.01


def lost_rows(versions: Versions, query: Query) -> list[RankedRow]:
    """Removed rows, and edited ones under their present ids. Raises `InputError` if unknown."""
    old, new, difference = versions.old, versions.new, versions.difference
    edited = np.flatnonzero(difference.edited)
    suspicion, present = np.zeros(len(old.index.training)), np.full(len(old.index.training), -1)
    suspicion[difference.removed] = 1
    suspicion[difference.earlier[edited]] = query.expected(np.ones(len(query.training)))[edited]
    present[difference.earlier[edited]] = edited
    if not suspicion.any():
        return []
    rows = query.complaint.rows
    bugs = old.take(replace(rows, targets=query.wanted), new)
    decided = old.take(replace(rows, targets=query.predictions.decided), new).targets
    usable = query.unmet & ~versions.was_unmet(query.complaint)
    if query.task.is_classifier:
        usable &= decided >= 0  # The earlier version has the predicted class.
    removed = (suspicion > 0) & (present < 0)
    found = []
    for gone in (removed, (suspicion > 0) & (present >= 0)):
        if gone.any() and usable.any():
            chosen = np.flatnonzero(usable)
            chosen = chosen[_bereft(versions, bugs.subset(chosen), decided[chosen], gone)]
            if len(chosen):
                toward = replace(bugs, targets=decided).subset(chosen)
                found += _ranked(versions, query, toward, suspicion * gone, present)
    return found


def _bereft(versions: Versions, bugs: Dataset, decided: Floats, gone: Mask) -> Mask:
    """(bugs,): those that have lost far more of the near rows on their side than churn explains."""
    index = versions.old.index
    features = submodels_of(index.model.fitted)[0].transform(bugs.inputs())
    outputs = index.model.predict(bugs.inputs(), OTHER_ROWS).outputs
    near = index.neighbours.around(
        index.neighbours.points_of(features), outputs, index.beliefs
    ).rows
    labels, wanted = index.training.targets[near], bugs.targets[:, None]
    siding = (
        labels == wanted
        if index.model.task.is_classifier
        else np.abs(labels - wanted) < np.abs(labels - decided[:, None])
    )
    lost, all_ = (gone[near] & siding).sum(axis=1), siding.sum(axis=1)
    chances = stats.binom.sf(lost - 1, all_, gone.mean())
    return np.asarray((chances < _SIGNIFICANCE / len(bugs)) & (2 * lost >= all_))


def _ranked(
    versions: Versions, query: Query, bugs: Dataset, suspicion: Floats, present: Ints
) -> list[RankedRow]:
    old, rows, options = versions.old, np.flatnonzero(suspicion), query.options
    method = versions.new.index.influence.methods[0] if options.method == "auto" else options.method
    shared = method if method in old.index.influence.methods else "auto"
    asked = replace(
        Query.of(old.index, Bugs(bugs), options.model_copy(update={"method": shared})),
        beliefs=beliefs_with(old, rows, opinion(versions.new, old, rows)),
        suspicion=suspicion,
    )
    ranking = ranked_rows(old.index, asked)
    places = np.array(old.index.training.find([row.training_id for row in ranking], "since"), int)
    doubts = old.index.beliefs.doubt(places, old.index.training.targets)
    return [
        _removed(row, float(doubt)) if now < 0 else _edited(row, now, versions, query)
        for row, now, doubt in zip(ranking, present[places], doubts, strict=True)
    ]


def _removed(row: RankedRow, doubt: float) -> RankedRow:
    named = replace(row, training_id=REMOVED + row.training_id, change="removed")
    return replace(named, gain=None, doubt=doubt, suggested_label=row.label)


def _edited(row: RankedRow, now: int, versions: Versions, query: Query) -> RankedRow:
    training, place = query.training, np.array([now])
    label = versions.new.index.signature.label(training.targets[now])
    return RankedRow(
        training_id=training.ids_of(place)[0],
        score=row.score,
        gain=None,
        doubt=float(query.beliefs.doubt(place, training.targets)[0]),
        label=label,
        suggested_label=label,
        helps=row.helps,
        row=training.contents(place)[0] if query.options.include_rows else None,
        change="edited",
    )
