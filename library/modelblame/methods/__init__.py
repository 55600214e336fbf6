"""Methods. To add one: write its module, add its row here, and list it in the docs."""

from collections.abc import Callable
from functools import partial

from modelblame.methods import analytic_classes, analytic_values, euclidean, heuristic, jaccard
from modelblame.options import Method
from modelblame.question import Proposal, Question


def _analytic(question: Question) -> Proposal:
    if question.index.view.n_classes:
        return analytic_classes.propose(question)
    return analytic_values.propose(question)


METHODS: dict[Method, Callable[[Question], Proposal]] = {
    "analytic": _analytic,
    "weighted_jaccard": partial(heuristic.propose, partial(jaccard.Jaccard, weighted=True)),
    "jaccard": partial(heuristic.propose, partial(jaccard.Jaccard, weighted=False)),
    "euclidean": partial(heuristic.propose, euclidean.Euclidean),
}
