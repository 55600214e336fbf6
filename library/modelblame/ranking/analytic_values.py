"""`analytic` for regression: the ranking by `|r' A|` and the optimal fix of Cadamuro et al. 2016.

The solver works on the scale that the final estimator was fitted on, where margins are linear in
the labels. A log link or a target transform is bridged by its secant from prediction to label.

Under a loss other than squared error, the same solver runs on weighted bugs, and the weights are
found again from its answer: iteratively reweighted least squares.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from modelblame.arrays import Floats, Ints, top
from modelblame.data.decisions.edits import Relabelling
from modelblame.influence.family import reconcile
from modelblame.influence.whole_model import Influence
from modelblame.model.links import Log
from modelblame.model.tasks.squared_error import SquaredError
from modelblame.ranking import scoring
from modelblame.ranking.evidence import weighed
from modelblame.ranking.linearisation import Linearisation
from modelblame.ranking.optimum.selection import Problem, optimal_fix, optimal_fix_among
from modelblame.ranking.query import Assessment, Proposal, Query

# The weights are found again this often, or until the loss moves by less than this share.
_REWEIGHTINGS, _SETTLED = 30, 1e-4
#: Gives the rows to change, and how far.
_Solver = Callable[[Problem], tuple[Ints, Floats]]


def propose(query: Query, influence: Influence) -> Proposal:
    """Score each row by `2 r' A`, alone or times the step to its belief, and solve for the fix."""
    gradient = _Gradient(Linearisation(query, influence))
    linearised = gradient.linearised
    believed = query.beliefs.outputs[:, 0]
    if query.by_gain:
        scores = query.eligible(np.abs(gradient.slopes))
        rounds = 30 if influence.exact else 1
        slopes = query.eligible(gradient.slopes / 2)
        rows, moves = _fix(query, gradient, lambda problem: optimal_fix(problem, slopes, rounds))
    else:
        scores = np.subtract(influence.to_fitted(believed), gradient.fitted, dtype=float)
        if not query.task.predicts_mean:  # A wild label pulls such a model no more than a near one.
            scores *= query.beliefs.doubt(np.arange(len(scores)), query.training.targets)
        scores = weighed(query, query.expected(np.multiply(scores, gradient.slopes, out=scores)))
        pool = top(scores, query.candidates)
        rows, moves = _fix(query, gradient, lambda problem: optimal_fix_among(problem, pool))
    changes = Relabelling(rows, _new_labels(query, influence, gradient.fitted[rows] + moves))

    def assess(rows: Ints) -> Assessment:
        to_belief = influence.to_fitted(believed[rows]) - gradient.fitted[rows]
        alone = (gradient.unit_effects(rows) * to_belief[:, None])[:, :, None, None]
        benefits = query.losses(linearised.outputs()) - query.losses(linearised.outputs(alone))
        return Assessment(believed[rows], benefits.sum(axis=1), scoring.notable(benefits))

    return Proposal(
        scores,
        changes[np.argsort(-np.abs(moves * gradient.slopes[rows]), kind="stable")],
        assess,
        lambda changes: linearised.outputs(gradient.shift(changes)),
    )


class _Gradient:
    """The paper's A and r, with A never formed: only its products, and its columns on request."""

    def __init__(self, linearised: Linearisation) -> None:
        self.linearised, self.influence = linearised, linearised.influence
        self.family, self.prepared = self.influence.first.derivative, linearised.prepared[0]
        self.fitted = self.influence.to_fitted(linearised.targets)
        self._measure()
        if len(corrections := linearised.query.corrections):  # They move the point of departure.
            along = (self._cotangents * self.secants)[:, None, None]
            linearised.margins += linearised.shift(corrections, along)
            self._measure()
        #: The drop in loss for each unit that a row's label rises.
        self.slopes = self.vjp(2 * self._cotangents)
        self._known: dict[int, Floats] = {}

    def _measure(self) -> None:
        query, outputs = self.linearised.query, self.linearised.outputs()
        self.residuals = query.wanted - outputs[:, 0]
        self.secants = self._secants()
        pulls = query.pulls(outputs)
        # A perfect prediction has no loss to lower, yet the rows that it rests on explain it.
        self._cotangents = pulls if pulls.any() else np.ones(len(pulls))

    def _secants(self) -> Floats:
        """(bugs,): the slope of output against margin, between each prediction and its label."""
        linearised, link = self.linearised, self.influence.first.link
        margins = linearised.margins[:, 0, 0]
        if type(link) is not Log and self.influence.first.submodel.target_transformer is None:
            return np.ones(len(margins))
        step = 1e-6 * (1 + np.abs(linearised.margins))
        tangents = (linearised.outputs(step) - linearised.outputs(-step))[:, 0] / (
            2 * step[:, 0, 0]
        )
        with np.errstate(all="ignore"):
            needed = link.inverse(self.influence.to_fitted(linearised.query.wanted)) - margins
            secants = self.residuals / needed
        return np.where(np.isfinite(needed) & (np.abs(needed) > 1e-6), secants, tangents)

    def vjp(self, residuals: Floats) -> Floats:
        """(n,): `A' r`, for (bugs,) residuals."""
        return self.family.vjp(self.prepared, (residuals * self.secants)[:, None])[:, 0]

    def unit_effects(self, rows: Ints) -> Floats:
        """(rows, bugs): the change in each margin for each unit that a row's label rises."""
        if len(new := np.array([row for row in rows if row not in self._known], dtype=np.intp)):
            jvp = partial(self.family.jvp, self.prepared, new, np.ones((len(new), 1)))
            along = (self._cotangents * self.secants)[:, None]
            effects = jvp() if self.family.exact else reconcile(jvp, along, self.slopes[new] / 2)
            self._known |= zip(new.tolist(), effects[:, :, 0], strict=True)
        return np.array([self._known[row] for row in rows]).reshape(len(rows), len(self.residuals))

    def shift(self, changes: Relabelling) -> Floats:
        """(bugs, 1, 1): `A d`, the shift of the margins under all the changes together."""
        moves = self.influence.to_fitted(changes.targets) - self.fitted[changes.rows]
        return np.asarray(moves @ self.unit_effects(changes.rows))[:, None, None]


def _fix(query: Query, gradient: _Gradient, solve: _Solver) -> tuple[Ints, Floats]:
    """The rows and moves with the lowest estimated loss of the complaint's own kind."""
    residuals = gradient.residuals
    if isinstance(query.task, SquaredError) or query.complaint.bugs is None or not residuals.any():
        return solve(_problem(query, gradient, np.ones(len(residuals))))
    options, least, tried = query.options, 1e-3 * np.abs(residuals).mean(), []
    for _ in range(_REWEIGHTINGS):
        # With these weights, squared error has the loss's own slope at the present residuals.
        residuals = np.copysign(np.maximum(np.abs(residuals), least), residuals)
        weights = np.abs(query.pulls((query.wanted - residuals)[:, None]) / residuals)
        if not weights.any():
            break
        rows, moves = solve(_problem(query, gradient, np.sqrt(weights)))
        residuals = gradient.residuals - moves @ gradient.unit_effects(rows) * gradient.secants
        loss = query.losses((query.wanted - residuals)[:, None]).sum()
        size = np.linalg.norm(moves, 1 if options.norm == "l1" else 2) if len(rows) else 0
        tried.append((loss + (options.penalty or 0) * size, rows, moves))
        if len(tried) > 1 and abs(tried[-1][0] - tried[-2][0]) <= _SETTLED * tried[-2][0]:
            break
    if not tried:  # Every bug lies where its loss is flat.
        return np.empty(0, np.intp), np.empty(0)
    return min(tried, key=lambda each: each[0])[1:]


def _problem(query: Query, gradient: _Gradient, roots: Floats) -> Problem:
    """`roots` are the (bugs,) square roots of the bugs' weights."""
    scales = gradient.secants * roots
    options, fitted, complaint = query.options, gradient.fitted, query.complaint
    lowest, highest = (fitted.min(), fitted.max()) if options.bounded else (-np.inf, np.inf)
    if isinstance(gradient.influence.first.link, Log):  # It cannot train on a negative label.
        lowest = fitted.min()
    return Problem(
        residuals=complaint.pooled(gradient.residuals * roots),
        columns=lambda rows: complaint.pooled((gradient.unit_effects(rows) * scales).T),
        correlations=lambda residuals: query.eligible(
            gradient.vjp(complaint.unpooled(residuals) * roots)
        ),
        labels=fitted,
        lowest=lowest,
        highest=highest,
        options=options,
    )


def _new_labels(query: Query, influence: Influence, fitted: Floats) -> Floats:
    """(rows,) values on the fitted scale as labels, within bounds if the options say so."""
    labels, targets = influence.to_labels(fitted), query.training.targets
    # Rounding alone can put a label a hair past its bound.
    return np.clip(labels, targets.min(), targets.max()) if query.options.bounded else labels
