"""The heuristic model similarities (HMS) of Cadamuro et al. 2016: blame rows like the bugs.

Bugs are pooled by what they want (a class, or a higher or lower value). A row scores its similarity
to the bugs that a change would serve, less that to the bugs which it would harm.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from modelblame.arrays import Array, Floats, Ints, Mask, largest, top
from modelblame.data.decisions.edits import Relabelling
from modelblame.ranking import grades, scoring
from modelblame.ranking.evidence import weighed
from modelblame.ranking.nearness import NEIGHBOURHOOD, nearness
from modelblame.ranking.query import Assessment, Proposal, Query


class Similarity(Protocol):
    #: True when far rows already count for nothing.
    local: bool

    def pooled(self, weights: Floats) -> Floats:
        """(columns, n): the rows' similarity to the bugs, under (bugs, columns) weights."""

    def between(self, rows: Ints) -> Floats:
        """(rows, bugs), on any scale. It only decides which bugs a row is said to help."""


def propose(query: Query, similarity: Similarity) -> Proposal:
    """Score the rows by a similarity, and change the best of them up to the budget."""
    if query.task.ranks:
        return _propose_grades(query, similarity)
    rank = _rank_classes if query.task.is_classifier else _rank_values
    scores, decide = rank(query, similarity)

    def assess(rows: Ints) -> Assessment:
        suggested, _, served = decide(rows)
        helps = scoring.notable((similarity.between(rows) + 1e-300) * served)
        return Assessment(suggested, None, helps)

    rows = top(scores, query.candidates)
    changes = Relabelling(rows, decide(rows)[1])
    changes = changes[changes.targets != query.training.targets[rows]]
    return Proposal(scores, changes[: query.options.budget], assess)


def _propose_grades(query: Query, similarity: Similarity) -> Proposal:
    """A row's slope is its similarity to bugs that should rise, less that to those to fall."""
    pulls = grades.pulls(query, query.predictions.outputs)
    groups = np.column_stack([pulls > 0, pulls < 0])
    weights = groups * (np.abs(pulls) / (np.abs(pulls).mean() or 1))[:, None]
    up, down = _localised(query, similarity, similarity.pooled(weights), groups)

    def assess(changes: Relabelling) -> Assessment:
        served = np.outer(changes.targets - query.training.targets[changes.rows], pulls) > 0
        helps = scoring.notable((similarity.between(changes.rows) + 1e-300) * served)
        return Assessment(changes.targets, None, helps)

    return grades.propose(query, up - down, grades.aims_of(query, lambda: up - down), assess)


#: For the ranked rows: suggested labels, new labels, and the (rows, bugs) that they would serve.
_Decide = Callable[[Ints], tuple[Array, Array, Mask]]


def _rank_classes(query: Query, similarity: Similarity) -> tuple[Floats, _Decide]:
    """(n,) scores, with similarity to a class's bugs standing in for the gain of that class."""
    wanted = query.wanted
    groups = wanted[:, None] == np.arange(query.task.n_classes)
    values = _localised(query, similarity, similarity.pooled(groups * 1.0), groups)
    gains = scoring.relative_to_own(values, query.training.targets)

    def decide(rows: Ints) -> tuple[Array, Array, Mask]:
        suggested = scoring.suggest_classes(query, gains, rows)
        return suggested, suggested, (suggested[:, None] == wanted) & (not query.explaining)

    return scoring.score_classes(query, gains), decide


def _rank_values(query: Query, similarity: Similarity) -> tuple[Floats, _Decide]:
    """(n,) scores: similarity to the bugs that want more, less that to those that want less."""
    wanted = query.wanted
    labels, believed = query.training.targets, query.beliefs.outputs[:, 0]
    residuals = wanted - query.predictions.decided
    pulls = query.pulls(query.predictions.outputs)
    sizes = np.abs(pulls) if pulls.any() else np.ones(len(pulls))
    groups = np.column_stack([residuals >= 0, residuals < 0])
    weights = groups * (sizes / sizes.mean())[:, None]
    if query.by_gain:
        up, down, up_sum, down_sum = similarity.pooled(
            np.hstack([weights, weights * wanted[:, None]])
        )
        # A row helps by taking the label of the bugs that it is like, if that is the right way.
        aims = np.where(up > down, up_sum, down_sum) / np.maximum(np.maximum(up, down), 1e-300)
        if query.options.bounded:
            aims = np.clip(aims, labels.min(), labels.max())
        room = np.sign(up - down) * (aims - labels) > 1e-12 * np.abs(labels)
        scores = np.abs(up - down) * room
    else:
        up, down = _localised(query, similarity, similarity.pooled(weights), groups)
        aims, scores = believed, weighed(query, query.expected((up - down) * (believed - labels)))

    def decide(rows: Ints) -> tuple[Array, Array, Mask]:
        served = (aims[rows] - labels[rows])[:, None] * residuals > 0
        return believed[rows], aims[rows], served

    return query.eligible(scores), decide


def _localised(query: Query, similarity: Similarity, pooled: Floats, groups: Mask) -> Floats:
    """Confine a similarity, in place, to the bugs' neighbourhood before doubt multiplies it.

    Every row shares a tree's root with every bug. Left in, that common ground would hand each
    ranking to the same few most doubtful rows.
    """
    if query.by_gain or similarity.local:
        return pooled
    for own, bugs in zip(pooled, groups.sum(axis=0), strict=True):
        if bugs:
            near = largest(
                own if query.suspicion is None else query.eligible(own),
                NEIGHBOURHOOD * min(bugs, 8),
            )
            near = near[np.argsort(-own[near])]
            confined = nearness(-own[near], bugs)
            own.fill(0)
            own[near] = confined
    return pooled
