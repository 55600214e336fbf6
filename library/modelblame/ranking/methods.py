"""The methods, each with the part of the index that it reads."""

from collections.abc import Callable

from modelblame.contract.options import Method
from modelblame.index.parts import Index
from modelblame.ranking import analytic_classes, analytic_values, grades, heuristic
from modelblame.ranking.euclidean import Euclidean
from modelblame.ranking.jaccard import Jaccard
from modelblame.ranking.query import Proposal, Query
from modelblame.ranking.witnesses import with_bugs_as_witnesses


def _analytic(query: Query, index: Index) -> Proposal:
    if query.task.ranks:
        return grades.analytic(query, index.influence)
    if not query.task.is_classifier:
        return analytic_values.propose(query, index.influence)
    labelled = query.complaint.bugs is not None
    if labelled and query.beliefs.posterior is not None and not query.by_gain:
        query = with_bugs_as_witnesses(query, index.neighbours)
    return analytic_classes.propose(query, index.influence)


METHODS: dict[Method, Callable[[Query, Index], Proposal]] = {
    "analytic": _analytic,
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
