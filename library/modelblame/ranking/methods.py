"""The methods, each with the part of the index that it reads."""

from collections.abc import Callable

from modelblame.contract.options import Method
from modelblame.index.parts import Index
from modelblame.influence.whole_model import Influence
from modelblame.ranking import analytic_classes, analytic_values, heuristic
from modelblame.ranking.euclidean import Euclidean
from modelblame.ranking.jaccard import Jaccard
from modelblame.ranking.query import Proposal, Query


def _analytic(query: Query, influence: Influence) -> Proposal:
    if query.objective.is_classifier:
        return analytic_classes.propose(query, influence)
    return analytic_values.propose(query, influence)


METHODS: dict[Method, Callable[[Query, Index], Proposal]] = {
    "analytic": lambda query, index: _analytic(query, index.influence),
    "weighted_jaccard": lambda query, index: heuristic.propose(
        query, Jaccard(query, index.influence, weighted=True)
    ),
    "jaccard": lambda query, index: heuristic.propose(
        query, Jaccard(query, index.influence, weighted=False)
    ),
    "euclidean": lambda query, index: heuristic.propose(
        query, Euclidean(query, index.neighbours.space)
    ),
}
