"""`analytic` for classifiers: first-order gains, and the fewest changes that correct the bugs."""

import numpy as np

from modelblame.arrays import Floats, Ints, Mask, top
from modelblame.methods import scoring
from modelblame.methods.influence import Influence, reconcile
from modelblame.model.links import encode
from modelblame.question import Assessment, Changes, Proposal, Question


def propose(question: Question) -> Proposal:
    linear = _Linearised(Influence(question))
    influence = linear.influence
    if len(question.corrections):
        linear.advance(linear.effects(question.corrections).sum(axis=0))
    scores = scoring.score_classes(question, linear.gains)

    def suggestions(rows: Ints) -> Changes:
        return Changes(rows, scoring.suggest_classes(question, linear.gains, rows))

    def assess(rows: Ints) -> Assessment:
        effects = linear.effects(suggested := suggestions(rows))
        helps = scoring.notable(-(effects * linear.seeds).sum(axis=(2, 3)))
        return Assessment(suggested.targets, influence.loss() - influence.loss(effects), helps)

    def foresee(changes: Changes) -> Floats:
        return influence.outputs(linear.effects(changes).sum(axis=0))

    pool = suggestions(top(scores, question.candidates))
    chosen = _fewest_changes(influence, linear.effects(pool), question.options.budget)
    return Proposal(scores, pool[chosen], assess, foresee)


class _Linearised:
    """`seeds` is the loss's derivative by the scores; `gains` its (classes, n) drops."""

    def __init__(self, influence: Influence) -> None:
        self.influence = influence
        self.advance(0.0)

    def advance(self, shift: Floats | float) -> None:
        """Take the shifted scores as the new point of departure."""
        self.influence.scores = self.influence.scores + shift
        self.seeds = _seeds(self.influence)
        self.gains = _gains(self.influence, self.seeds)
        self._known: dict[tuple[int, int], Floats] = {}

    def effects(self, changes: Changes) -> Floats:
        keys = list(zip(changes.rows.tolist(), changes.targets.tolist(), strict=True))
        if len(new := changes[np.array([key not in self._known for key in keys], dtype=bool)]):
            found = self.influence.effects(new.rows, new.targets)
            found = reconcile(found, self.seeds, -self.gains[new.targets, new.rows])
            self._known |= zip(
                zip(new.rows.tolist(), new.targets.tolist(), strict=True), found, strict=True
            )
        return np.array([self._known[key] for key in keys]).reshape(-1, *self.seeds.shape)


def gains_of(question: Question) -> Floats:
    """(classes, n): the estimated drop in the bugs' loss if a row takes a class."""
    return _Linearised(Influence(question)).gains


def _seeds(influence: Influence) -> Floats:
    view, question = influence.view, influence.question
    if question.explaining:  # A sure prediction has no loss left to differentiate.
        return -_leads(influence, influence.outputs())
    wanted = encode(question.bugs.targets, view.n_classes)
    each = [
        m.link.seeds(influence.scores[:, place], wanted) for place, m in enumerate(view.members)
    ]
    return np.stack(each, axis=1) / len(each)


def _gains(influence: Influence, seeds: Floats) -> Floats:
    view, targets = influence.view, influence.targets
    gains = np.zeros((view.n_classes, len(targets)))
    for place, member in enumerate(view.members):
        pulled = member.family.pull(influence.probes[place], -seeds[:, place])
        # With two classes the first is encoded as 0, and so pulls nothing.
        values = np.zeros((view.n_classes, len(pulled)))
        values[-pulled.shape[1] :] = pulled.T
        own = targets[member.rows]
        if (reweighting := member.family.reweighting) is not None:
            values -= (pulled * reweighting.means).sum(axis=1)
            weights = np.maximum(reweighting.class_weights, 1e-12)
            values *= weights[:, None] / weights[own]
        drops = scoring.relative_to_own(values, own)
        if len(view.members) == 1 and isinstance(member.rows, slice):
            return drops
        gains[:, member.rows] += drops
    return gains


def _leads(influence: Influence, outputs: Floats) -> Floats:
    """The direction in which each bug's scores take its own class past its nearest rival."""
    objective, targets = influence.question.index.model.objective, influence.question.bugs.targets
    rivals = objective.rivals(outputs, targets)
    leads = encode(targets, objective.n_classes) - encode(rivals, objective.n_classes)
    return np.broadcast_to(leads[:, None], influence.scores.shape)


def _fewest_changes(influence: Influence, effects: Floats, budget: int) -> Ints:
    """Take the change that does most for the bugs still wrong, then drop any that is not needed."""
    objective, targets = influence.question.index.model.objective, influence.question.bugs.targets

    def still_wrong(shift: Floats) -> Mask:
        return objective.wrong(objective.decide(influence.outputs(shift)), targets)

    chosen: list[int] = []
    shift, flat = (
        np.zeros_like(influence.scores),
        effects.reshape(len(effects), influence.scores.size),
    )
    while len(chosen) < min(budget, len(effects)) and (wrong := still_wrong(shift)).any():
        progress = (
            flat @ (_leads(influence, influence.outputs(shift)) * wrong[:, None, None]).ravel()
        )
        progress[chosen] = 0
        best = next(
            (row for row in top(progress, 5) if _improves(influence, shift, effects[row])), None
        )
        if best is None:
            break
        chosen.append(int(best))
        shift += effects[best]
    if not still_wrong(shift).any():
        for row in chosen[::-1]:
            if not still_wrong(shift - effects[row]).any():
                chosen.remove(row)
                shift -= effects[row]
    return np.array(sorted(chosen), dtype=np.intp)


def _improves(influence: Influence, shift: Floats, effect: Floats) -> bool:
    """False when a change would cost the other bugs more than it gives to those it is for."""
    return bool(influence.loss(shift + effect) <= influence.loss(shift) + 1e-12)
