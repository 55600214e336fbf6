"""A model of each row's true label, fitted to the rows that people reviewed.

Its inputs are the given label, the belief, the verdicts on the nearest reviewed rows and, for
classes, the labels of the rows around. Rankings choose rows by much the same inputs, so a ranked
sample biases it little (Rubin 1976). Its prior trusts the given label, unless the rows around agree
on another. ActiveLab (Goh and Mueller 2023) is the nearest published method.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import euclidean_distances

from modelblame.arrays import Floats, Ints, Matrix, blocks, spaced
from modelblame.data.decisions.edits import Relabelling
from modelblame.doubt.beliefs import Beliefs
from modelblame.doubt.kernel_ridge import from_other_rows

_NEIGHBOURS, _MOST_VOTERS = 60, 500
_BLOCK_ROWS, _MOST_FITTED_ROWS = 10_000, 10_000
_LEAST_BELIEF = 1e-3
# The prior means and standard deviations of the weights of the label, the belief, the votes and the
# labels around.
_MEANS, _DEVIATIONS = np.array([2.0, 0.5, 2.0, 6.0]), np.array([1.0, 0.5, 4.0, 3.0])
_CLASS_DEVIATION, _CONFUSION_DEVIATION = 1.0, 0.5
# As many imagined reviews as this confirm a value.
_CONFIRMATIONS = 5.0


def class_chances(points: Matrix, beliefs: Beliefs, given: Ints, reviewed: Relabelling) -> Floats:
    """(n, classes): the probability of each true class, by a conditional logit (McFadden 1974).

    Class k scores `w . (k is given, log belief in k, votes for k, share of k around)`, plus
    `bias[k] + confusion[given, k]`. The belief may be the deployed model's, and then repeats that
    model's mistakes. The share around does not, and it counts the reviews' corrections.

    The parameters are the mode of their posterior, under independent normal priors.
    """
    n_classes = beliefs.outputs.shape[1]
    one_hot, rows = np.eye(n_classes), reviewed.rows
    truth, labelled = one_hot[reviewed.targets], one_hot[given[rows]]
    votes = _votes(points, rows, truth - beliefs.outputs[rows])
    fitted = np.union1d(
        spaced(len(given), _MOST_FITTED_ROWS), rows[spaced(len(rows), _MOST_FITTED_ROWS)]
    )
    around = from_other_rows(points, fitted, one_hot[reviewed.applied_to(given)[fitted]])

    def inputs(own: Ints | slice) -> Floats:
        believed = np.log(np.maximum(beliefs.outputs[own], _LEAST_BELIEF))
        return np.stack([one_hot[given[own]], believed, votes[own], around[own]], axis=-1)

    def scores(point: Floats, terms: Floats, labels: Ints) -> Floats:
        weights, bias, confusion = np.split(point, [len(_MEANS), len(_MEANS) + n_classes])
        pairs = _CLASS_DEVIATION * bias + _CONFUSION_DEVIATION * confusion.reshape(n_classes, -1)
        return np.asarray(terms @ (_MEANS + _DEVIATIONS * weights) + pairs[labels])

    sample = inputs(rows)

    def cost(point: Floats) -> tuple[float, Floats]:
        """The negative log posterior and its gradient. `point` is in prior standard deviations."""
        logs = log_softmax(scores(point, sample, given[rows]), axis=1)
        errors = np.exp(logs) - truth
        slopes = [
            _DEVIATIONS * np.einsum("ik,ikt->t", errors, sample),
            _CLASS_DEVIATION * errors.sum(axis=0),
            _CONFUSION_DEVIATION * (labelled.T @ errors).ravel(),
        ]
        return float(point @ point / 2 - (logs * truth).sum()), point + np.concatenate(slopes)

    start = np.zeros(len(_MEANS) + n_classes + n_classes**2)
    mode = minimize(cost, start, jac=True, method="L-BFGS-B").x
    parts = (scores(mode, inputs(own), given[own]) for own in blocks(len(given), _BLOCK_ROWS))
    return np.vstack([softmax(part, axis=1) for part in parts])


def expected_values(
    points: Matrix, beliefs: Beliefs, given: Floats, reviewed: Relabelling
) -> Floats:
    """(n,): each true value, by a ridge regression of the reviews' corrections.

    The inputs are a constant, the label, its distance from the belief, that distance times the
    doubt, and the neighbours' corrections.
    """
    rows, corrections = reviewed.rows, reviewed.targets - given[reviewed.rows]
    distance = beliefs.outputs[:, 0] - given
    doubt = beliefs.doubt(np.arange(len(given)), given)
    votes = _votes(points, rows, corrections[:, None] - corrections.mean())[:, 0]
    terms = np.column_stack(
        [np.ones(len(given)), given - given.mean(), distance, doubt * distance, votes]
    )
    terms /= np.maximum(np.sqrt(np.mean(terms**2, axis=0)), 1e-100)
    ridge = Ridge(_CONFIRMATIONS, fit_intercept=False).fit(terms[rows], corrections)
    return np.asarray(given + ridge.predict(terms))


def _votes(points: Matrix, rows: Ints, verdicts: Floats) -> Floats:
    """(n, K): the (rows, K) verdicts of each point's nearest `rows`, never its own.

    They are summed under an Epanechnikov kernel that reaches to the next nearest, and whose
    weights add up to 1 on average.
    """
    chosen = spaced(len(rows), _MOST_VOTERS)
    voters, reach = rows[chosen], min(_NEIGHBOURS, len(chosen) - 2)
    votes, mass = np.empty((points.shape[0], verdicts.shape[1])), 0.0
    for own in blocks(len(votes), _BLOCK_ROWS):
        squares = euclidean_distances(points[own], points[voters], squared=True)
        inside = np.flatnonzero((own.start <= voters) & (voters < own.stop))
        squares[voters[inside] - own.start, inside] = np.inf
        limits = np.partition(squares, reach, axis=1)[:, [reach]]
        weights = np.maximum(1 - squares / np.maximum(limits, 1e-100), 0)
        votes[own] = weights @ verdicts[chosen]
        mass += weights.sum()
    return votes / max(mass / len(votes), 1e-100)
