"""For a ranker: from each row's slope to its score, its suggested grade and a fix.

A ranker trains only on grades, so every new label is one that the table already has.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from modelblame.arrays import Floats, Ints, top
from modelblame.data.decisions.edits import Relabelling
from modelblame.influence.family import reconcile
from modelblame.influence.whole_model import Influence
from modelblame.model.links import Link
from modelblame.ranking import scoring
from modelblame.ranking.linearisation import Linearisation
from modelblame.ranking.query import Assessment, Proposal, Query


def analytic(query: Query, influence: Influence) -> Proposal:
    """The slopes are the derivative of the bugs' pairwise loss by each row's grade."""
    linearised, family = Linearisation(query, influence), influence.first.derivative
    prepared, grades = linearised.prepared[0], query.training.targets

    def measure() -> tuple[Floats, Floats]:
        """(bugs, 1) pulls on the scores, and (n,) slopes."""
        along = pulls(query, linearised.outputs())[:, None]
        return along, family.vjp(prepared, along)[:, 0]

    def effects(changes: Relabelling) -> Floats:
        """(changes, bugs, 1, 1): how each change alone shifts the scores."""
        moves = changes.targets - grades[changes.rows]
        estimate = partial(family.jvp, prepared, changes.rows, moves[:, None])
        if not len(changes):
            return np.zeros((0, *linearised.margins.shape))
        return reconcile(estimate, along, slopes[changes.rows] * moves)[..., None]

    along, slopes = measure()
    if len(query.corrections):  # They move the point of departure.
        linearised.margins += effects(query.corrections).sum(axis=0)
        along, slopes = measure()

    def assess(changes: Relabelling) -> Assessment:
        now = query.losses(linearised.outputs())
        benefits = now - query.losses(linearised.outputs(effects(changes)))
        return Assessment(changes.targets, benefits.sum(axis=1), scoring.notable(benefits))

    return replace(
        propose(query, slopes, assess),
        estimate_outputs=lambda changes: linearised.outputs(effects(changes).sum(axis=0)),
    )


def pulls(query: Query, outputs: Floats) -> Floats:
    """(bugs,): the drop in loss for each unit that a bug's score rises."""
    return 0.0 - query.complaint.cotangents(query.task, Link(), outputs, outputs)[:, 0]


def propose(query: Query, slopes: Floats, assess: Callable[[Relabelling], Assessment]) -> Proposal:
    """`slopes` is (n,): the drop in the bugs' loss for each unit that a row's grade rises."""
    grades, believed = query.training.targets, query.beliefs.outputs[:, 0]
    known = np.unique(grades)
    if query.by_gain:
        aims = np.where(slopes > 0, known[-1], known[0])
        scores = query.eligible(slopes * (aims - grades))
    else:
        aims, scores = believed, query.expected(slopes * (believed - grades))

    def toward(rows: Ints, aims: Floats) -> Relabelling:
        """The known grade that is nearest to each row's aim, and at least one step that way."""
        own, wanted = np.searchsorted(known, grades[rows]), aims[rows]
        nearest = np.searchsorted((known[1:] + known[:-1]) / 2, wanted)
        step = np.sign(wanted - grades[rows]).astype(int)
        places = np.where(nearest == own, own + step, nearest)
        return Relabelling(rows, known[np.clip(places, 0, len(known) - 1)])

    changes = toward(top(scores, query.options.budget), aims)
    return Proposal(scores, changes, lambda rows: assess(toward(rows, aims)))
