"""For a ranker: from each row's slope to its score, its suggested grade and a fix.

A ranker trains only on grades, so every new label is one that the table already has.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from modelblame.arrays import Floats, top
from modelblame.data.decisions.edits import Relabelling
from modelblame.influence.family import reconcile
from modelblame.influence.lambdamart import LambdaMart
from modelblame.influence.whole_model import Influence
from modelblame.model.links import Link
from modelblame.ranking import scoring
from modelblame.ranking.linearisation import Linearisation
from modelblame.ranking.query import Assessment, Proposal, Query


def analytic(query: Query, influence: Influence) -> Proposal:
    """A row's slope is that of the bugs' pairwise loss, from its grade to the one it would get."""
    linearised, family = Linearisation(query, influence), cast(LambdaMart, influence.first.family)
    prepared, grades = linearised.prepared[0], query.training.targets

    def effects(changes: Relabelling) -> Floats:
        """(changes, bugs, 1, 1): how each change alone shifts the scores."""
        if not len(changes):
            return np.zeros((0, *linearised.margins.shape))
        moves = changes.targets - grades[changes.rows]
        estimate = partial(family.jvp, prepared, changes.rows, moves[:, None])
        return reconcile(estimate, along, slopes[changes.rows] * moves)[..., None]

    along = pulls(query, linearised.outputs())[:, None]
    if len(query.corrections):  # They move the point of departure.
        slopes = family.secants(prepared, along, query.corrections.applied_to(grades))
        linearised.margins += effects(query.corrections).sum(axis=0)
        along = pulls(query, linearised.outputs())[:, None]
    aims = aims_of(query, lambda: family.vjp(prepared, along)[:, 0])
    slopes = family.secants(prepared, along, aims)

    def assess(changes: Relabelling) -> Assessment:
        now = query.losses(linearised.outputs())
        benefits = now - query.losses(linearised.outputs(effects(changes)))
        return Assessment(changes.targets, benefits.sum(axis=1), scoring.notable(benefits))

    return replace(
        propose(query, slopes, aims, assess),
        estimate_outputs=lambda changes: linearised.outputs(effects(changes).sum(axis=0)),
    )


def pulls(query: Query, outputs: Floats) -> Floats:
    """(bugs,): the drop in loss for each unit that a bug's score rises."""
    return 0.0 - query.complaint.cotangents(query.task, Link(), outputs, outputs)[:, 0]


def aims_of(query: Query, slopes: Callable[[], Floats]) -> Floats:
    """(n,): the grade that each row would get. `slopes` says which way would help.

    By gain, that is the highest or the lowest. Otherwise it is the grade nearest to the row's
    belief, and at least one step toward that.
    """
    grades, believed = query.training.targets, query.beliefs.outputs[:, 0]
    known, own = np.unique(grades, return_inverse=True)
    if query.by_gain:
        return np.asarray(np.where(slopes() > 0, known[-1], known[0]))
    nearest = np.searchsorted((known[1:] + known[:-1]) / 2, believed)
    places = np.where(nearest == own, own + np.sign(believed - grades).astype(int), nearest)
    return np.asarray(known[np.clip(places, 0, len(known) - 1)])


def propose(
    query: Query, slopes: Floats, aims: Floats, assess: Callable[[Relabelling], Assessment]
) -> Proposal:
    """`slopes` is (n,): the drop in the bugs' loss for each unit that a row's grade rises.

    A grade is seldom just what its row is believed to deserve, so the gain of the move to its
    belief counts only as far as the grade is in doubt, in that row and in rows like it. The gain
    saturates, since the few rows that move the bugs most are no likelier to be wrong.
    """
    grades = query.training.targets
    if query.by_gain:
        scores = query.eligible(slopes * (aims - grades))
    else:
        doubts = query.beliefs.doubt(np.arange(len(grades)), grades)
        if query.beliefs.wrong_nearby is not None:
            doubts = doubts * query.beliefs.wrong_nearby
        gains = slopes * (query.beliefs.outputs[:, 0] - grades)
        scores = query.expected(scoring.saturated(gains) * doubts)
    rows = top(scores, query.options.budget)
    return Proposal(
        scores, Relabelling(rows, aims[rows]), lambda own: assess(Relabelling(own, aims[own]))
    )
