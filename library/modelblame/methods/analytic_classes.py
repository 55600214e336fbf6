"""`analytic` for classifiers: first-order gains, and the fewest changes that correct the bugs."""

import numpy as np

from modelblame.arrays import Floats, Ints, Mask, top
from modelblame.methods import scoring
from modelblame.methods.influence import Influence, reconcile
from modelblame.model.links import encode
from modelblame.question import Proposal, Question


def propose(question: Question) -> Proposal:
    influence, options = Influence(question), question.options
    seeds, gains = _gains(influence)
    if len(question.corrections[0]):
        influence.scores = influence.scores + _effects(
            influence, seeds, gains, *question.corrections
        ).sum(axis=0)
        seeds, gains = _gains(influence)
    scores = scoring.score_classes(question, gains)
    rows = top(scores, max(options.ranked, options.budget * question.by_gain))
    suggested = scoring.suggest_classes(question, gains, rows)
    effects = _effects(influence, seeds, gains, rows, suggested)
    chosen = _fewest_changes(influence, effects, options.budget)
    listed = np.union1d(np.arange(min(options.ranked, len(rows))), chosen)
    return Proposal(
        rows[listed],
        scores[rows[listed]],
        suggested[listed],
        influence.loss() - influence.loss(effects[listed]) if len(listed) else np.empty(0),
        scoring.notable(-(effects[listed] * seeds).sum(axis=(2, 3))),
        rows[chosen],
        suggested[chosen],
        influence.outputs(effects[chosen].sum(axis=0)),
    )


def _gains(influence: Influence) -> tuple[Floats, Floats]:
    """The loss's derivative by the scores, and the (classes, n) drop in loss for every change."""
    view, targets = influence.view, influence.targets
    wanted = encode(influence.question.bugs.targets, view.n_classes)
    seeds = view.first.link.seeds(
        influence.scores.reshape(-1, wanted.shape[1]), np.repeat(wanted, len(view.members), axis=0)
    )
    seeds = seeds.reshape(influence.scores.shape) / len(view.members)
    if influence.question.explaining:  # A sure prediction has no loss left to differentiate.
        seeds = -_leads(influence, influence.outputs())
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
        gains[:, member.rows] += scoring.relative_to_own(values, own)
    return seeds, gains


def _effects(
    influence: Influence, seeds: Floats, gains: Floats, rows: Ints, labels: Ints
) -> Floats:
    return reconcile(influence.effects(rows, labels), seeds, -gains[labels, rows])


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
