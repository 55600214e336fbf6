"""`analytic` for classifiers: first-order gains, and the fewest changes that correct the bugs."""

from functools import partial
from itertools import compress

import numpy as np

from modelblame.arrays import Floats, Ints, Mask, top
from modelblame.data.decisions.edits import Relabelling
from modelblame.influence.family import reconcile
from modelblame.influence.whole_model import Influence
from modelblame.model.tasks.classification import rival_classes
from modelblame.ranking import scoring
from modelblame.ranking.linearisation import Linearisation
from modelblame.ranking.query import Assessment, Proposal, Query


def propose(query: Query, influence: Influence) -> Proposal:
    """Score each row by its first-order gain, then choose the changes greedily."""
    linearised = Linearisation(query, influence)
    if len(query.corrections):  # They move the point of departure.
        linearised.margins += linearised.shift(query.corrections, _cotangents(linearised))
    gradient = _Gradient(linearised)
    scores = scoring.score_classes(query, gradient.gains)

    def suggestions(rows: Ints) -> Relabelling:
        return Relabelling(rows, scoring.suggest_classes(query, gradient.gains, rows))

    def assess(rows: Ints) -> Assessment:
        effects = gradient.effects(suggested := suggestions(rows))
        helps = scoring.notable(-(effects * gradient.cotangents).sum(axis=(2, 3)))
        return Assessment(suggested.targets, linearised.loss() - linearised.loss(effects), helps)

    def estimate_outputs(changes: Relabelling) -> Floats:
        return linearised.outputs(gradient.effects(changes).sum(axis=0))

    pool = suggestions(top(scores, query.candidates))
    chosen = _fewest_changes(linearised, gradient.effects(pool), query.options.budget)
    return Proposal(scores, pool[chosen], assess, estimate_outputs)


class _Gradient:
    """`cotangents` is the loss's derivative by the margins; `gains` its (classes, n) drops."""

    def __init__(self, linearised: Linearisation) -> None:
        self.linearised = linearised
        self.cotangents = _cotangents(linearised)
        self.gains = _gains(linearised, self.cotangents)
        self._known: dict[tuple[int, int], Floats] = {}

    def effects(self, changes: Relabelling) -> Floats:
        """(changes, bugs, submodels, K): the shift of the margins under each change alone."""
        keys = list(zip(changes.rows.tolist(), changes.targets.tolist(), strict=True))
        unknown = np.array([key not in self._known for key in keys], dtype=bool)
        if len(new := changes[unknown]):
            estimate = partial(self.linearised.effects, new)
            found = reconcile(estimate, self.cotangents, -self.gains[new.targets, new.rows])
            self._known |= zip(compress(keys, unknown), found, strict=True)
        return np.array([self._known[key] for key in keys]).reshape(-1, *self.cotangents.shape)


def gains_of(query: Query, influence: Influence) -> Floats:
    """(classes, n): the estimated drop in the bugs' loss if a row takes a class."""
    return _Gradient(Linearisation(query, influence)).gains


def _cotangents(linearised: Linearisation) -> Floats:
    """(bugs, submodels, K): the gradient of the complaint's loss by the margins."""
    influence, query = linearised.influence, linearised.query
    outputs = linearised.outputs()
    if query.explaining:  # A sure prediction has no loss left to differentiate.
        return -_margin_directions(linearised, outputs)
    each = [
        query.complaint.cotangents(query.task, member.link, linearised.margins[:, place], outputs)
        for place, member in enumerate(influence.members)
    ]
    return np.stack(each, axis=1) / len(each)


def _gains(linearised: Linearisation, cotangents: Floats) -> Floats:
    """(classes, n): the first-order drop in loss if a row takes a class, from one `vjp`."""
    influence, targets = linearised.influence, linearised.targets
    each = (
        scoring.relative_to_own(
            member.vjp(linearised.prepared[place], -cotangents[:, place], targets).T,
            targets[member.rows],
        )
        for place, member in enumerate(influence.members)
    )
    if len(influence.members) == 1 and isinstance(influence.first.rows, slice):
        return next(each)
    gains = np.zeros((influence.task.n_classes, len(targets)))
    for member, drops in zip(influence.members, each, strict=True):
        gains[:, member.rows] += drops
    return gains


def _margin_directions(linearised: Linearisation, outputs: Floats) -> Floats:
    """(bugs, submodels, K): the direction that takes each bug's class past its nearest rival."""
    task, targets = linearised.query.task, linearised.query.wanted
    rivals = rival_classes(outputs, targets)
    leads = task.encode(targets) - task.encode(rivals)
    return np.broadcast_to(leads[:, None], linearised.margins.shape)


def _fewest_changes(linearised: Linearisation, effects: Floats, budget: int) -> Ints:
    """Places in `effects`, by forward selection and then backward elimination.

    Take the change that does most for the bugs still wrong, then drop any that is not needed.
    """

    def still_wrong(shift: Floats) -> Mask:
        return linearised.query.unmet_by(linearised.outputs(shift))

    chosen: list[int] = []
    shift = np.zeros_like(linearised.margins)
    flat = effects.reshape(len(effects), shift.size)
    while len(chosen) < min(budget, len(effects)) and (wrong := still_wrong(shift)).any():
        directions = _margin_directions(linearised, linearised.outputs(shift))
        progress = flat @ (directions * wrong[:, None, None]).ravel()
        progress[chosen] = 0
        best = next(
            (row for row in top(progress, 5) if _improves(linearised, shift, effects[row])), None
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


def _improves(linearised: Linearisation, shift: Floats, effect: Floats) -> bool:
    """False when a change would cost the other bugs more than it gives to those it is for."""
    return bool(linearised.loss(shift + effect) <= linearised.loss(shift) + 1e-12)
