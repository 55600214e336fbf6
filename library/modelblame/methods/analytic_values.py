"""`analytic` for regression: the paper's ranking by `|r' A|`, and its optimal fix.

The solver works on the scale that the final estimator was fitted on, where scores are linear in
the labels. A log link or a target transform is bridged by its secant from prediction to label.
"""

import numpy as np

from modelblame.arrays import Floats, Ints, top
from modelblame.methods import scoring
from modelblame.methods.influence import Influence, reconcile
from modelblame.model.links import Log
from modelblame.optimum.selection import Problem, optimal_fix, optimal_fix_among
from modelblame.question import Assessment, Changes, Proposal, Question


def propose(question: Question) -> Proposal:
    index, linear = question.index, _Linearised(Influence(question))
    influence = linear.influence
    if len(question.corrections):
        linear.advance(linear.shift(question.corrections))
    believed = index.beliefs.outputs[:, 0]
    if question.by_gain:
        scores = question.eligible(np.abs(linear.slopes))
        rounds = 30 if index.view.exact else 1
        slopes = question.eligible(linear.slopes / 2)
        rows, moves = optimal_fix(_problem(question, linear), slopes, rounds)
    else:
        scores = question.eligible(linear.slopes * (index.view.to_fitted(believed) - linear.fitted))
        rows, moves = optimal_fix_among(
            _problem(question, linear), top(scores, question.candidates)
        )
    changes = Changes(rows, _new_labels(question, linear.fitted[rows] + moves))

    def assess(rows: Ints) -> Assessment:
        to_belief = index.view.to_fitted(believed[rows]) - linear.fitted[rows]
        alone = (linear.unit_effects(rows) * to_belief[:, None])[:, :, None, None]
        losses = index.model.objective.losses(influence.outputs(alone), question.bugs.targets)
        benefits = linear.residuals**2 - losses
        return Assessment(believed[rows], benefits.sum(axis=1), scoring.notable(benefits))

    return Proposal(
        scores,
        changes[np.argsort(-np.abs(moves * linear.slopes[rows]), kind="stable")],
        assess,
        lambda changes: influence.outputs(linear.shift(changes)),
    )


class _Linearised:
    """The paper's A and r, with A never formed: only its products, and its columns on request."""

    def __init__(self, influence: Influence) -> None:
        self.influence, self.view = influence, influence.view
        self.family, self.probe = self.view.first.family, influence.probes[0]
        self.fitted = self.view.to_fitted(influence.targets)
        self.advance(np.zeros_like(influence.scores))

    def advance(self, shift: Floats) -> None:
        """Take the shifted scores as the new point of departure."""
        influence = self.influence
        influence.scores = influence.scores + shift
        self.residuals = influence.question.bugs.targets - influence.outputs()[:, 0]
        self.secants = self._secants()
        # A perfect prediction has no loss to lower, yet the rows that it rests on explain it.
        self._seeds = self.residuals if self.residuals.any() else np.ones(len(self.residuals))
        #: The drop in loss for each unit that a row's label rises.
        self.slopes = 2 * self.pull(self._seeds)
        self._known: dict[int, Floats] = {}

    def _secants(self) -> Floats:
        influence, link = self.influence, self.view.first.link
        scores = influence.scores[:, 0, 0]
        if type(link) is not Log and self.view.first.part.target_transformer is None:
            return np.ones(len(scores))
        step = 1e-6 * (1 + np.abs(influence.scores))
        tangents = (influence.outputs(step) - influence.outputs(-step))[:, 0] / (2 * step[:, 0, 0])
        with np.errstate(all="ignore"):
            needed = link.inverse(self.view.to_fitted(influence.question.bugs.targets)) - scores
            secants = self.residuals / needed
        return np.where(np.isfinite(needed) & (np.abs(needed) > 1e-6), secants, tangents)

    def pull(self, residuals: Floats) -> Floats:
        return self.family.pull(self.probe, (residuals * self.secants)[:, None])[:, 0]

    def unit_effects(self, rows: Ints) -> Floats:
        """(rows, bugs): the change in each score for each unit that a row's label rises."""
        if len(new := np.array([row for row in rows if row not in self._known], dtype=np.intp)):
            effects = self.family.push(self.probe, new, np.ones((len(new), 1)))[:, :, 0]
            if not self.family.exact:
                effects = reconcile(effects, self._seeds * self.secants, self.slopes[new] / 2)
            self._known |= zip(new.tolist(), effects, strict=True)
        return np.array([self._known[row] for row in rows]).reshape(len(rows), len(self.residuals))

    def shift(self, changes: Changes) -> Floats:
        moves = self.view.to_fitted(changes.targets) - self.fitted[changes.rows]
        return np.asarray(moves @ self.unit_effects(changes.rows))[:, None, None]


def _problem(question: Question, linear: _Linearised) -> Problem:
    options, fitted = question.options, linear.fitted
    lowest, highest = (fitted.min(), fitted.max()) if options.bounded else (-np.inf, np.inf)
    if isinstance(linear.view.first.link, Log):  # Such a model cannot train on a negative label.
        lowest = fitted.min()
    return Problem(
        residuals=linear.residuals,
        columns=lambda rows: (linear.unit_effects(rows) * linear.secants).T,
        correlations=lambda residuals: question.eligible(linear.pull(residuals)),
        labels=fitted,
        lowest=lowest,
        highest=highest,
        options=options,
    )


def _new_labels(question: Question, fitted: Floats) -> Floats:
    labels, targets = question.index.view.to_labels(fitted), question.index.training.targets
    # Rounding alone can put a label a hair past its bound.
    return np.clip(labels, targets.min(), targets.max()) if question.options.bounded else labels
