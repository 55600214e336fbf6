"""Find by retraining the fewest changes that correct the bugs, else the least loss in the budget.

No one method wins on trees, because changed labels also change the splits. So the search tries each
list of candidates, ranks again on the best refit if none corrects the bugs, and spends the refits
that are left on dropping changes.
"""

from dataclasses import replace

import numpy as np

from modelblame.data.decisions.edits import Edits, Relabelling
from modelblame.errors import ModelError
from modelblame.index.parts import Index
from modelblame.ranking.analytic_classes import gains_of
from modelblame.ranking.query import Query
from modelblame.retraining import candidates
from modelblame.retraining.retrainer import CannotRetrain
from modelblame.retraining.trials import Trial, Trials

_MOST_RERANKINGS = 3


class Search:
    def __init__(self, trials: Trials, index: Index) -> None:
        self.trials, self.query, self.index = trials, trials.query, index
        self.budget = self.query.options.budget
        self.best = trials.before
        self._tried: set[frozenset[tuple[int, float]]] = set()

    @property
    def left(self) -> int:
        return self.query.options.max_refits - len(self._tried)

    def run(self, first: Relabelling) -> Trial:
        """`first` is the fix of the ranking itself, which is preferred when it does as well."""
        if self.best.met:
            return self.best
        self._explore(first)
        for _ in range(_MOST_RERANKINGS):
            if self.best.met or not self.left or not self._try(self._reranked()):
                break
        if self.best.met:
            self._shrink()
        if self._tried and len(self.trials.failures) == len(self._tried):
            raise self.trials.failures[0]
        return self.best

    def _explore(self, first: Relabelling) -> None:
        query = self.query
        found = [
            candidates.by_method(query, self.index, m, self.budget)
            for m in self.index.influence.methods
        ]
        leading, *others = (changes for changes, _ in found)
        rare = candidates.by_rare_values(query, self.index.facets, found[0][1], self.budget)
        if len(first) < self.budget or not len(leading):  # Else it does not expect to succeed.
            self._try(first)
        for changes in (leading, *rare, *others):
            # Once something works, another list must do it with half as many to be worth a refit.
            self._try(changes[: len(self.best.changes) // 2] if self.best.met else changes)

    def _try(self, changes: Relabelling) -> bool:
        """True if the changes became the best."""
        key = frozenset(zip(changes.rows.tolist(), changes.targets.tolist(), strict=True))
        if not key or key in self._tried or not self.left:
            return False
        self._tried.add(key)
        try:
            trial = self.trials.run(changes, f"searching: refit {len(self._tried)}")
        except CannotRetrain as failure:  # These changes may be the cause, and others may train.
            self.trials.failures.append(failure)
            return False
        if better := _standing(trial) < _standing(self.best):
            self.best = trial
        return better

    def _reranked(self) -> Relabelling:
        """Index the best refit, whose splits are new, and trade the weaker changes for new ones."""
        held, nothing = self.best.changes, self.best.changes[:0]
        edits = self.query.edits.then(Edits(held))
        if not edits.only_relabels:  # The refit's rows are no longer the index's.
            return nothing
        try:
            index = self.index.refitted(self.best.model, edits.apply(self.query.training))
            method = index.influence.methods[0]
        except ModelError:
            return nothing
        query = Query.of(index, self.query.whole, self.query.options, edits)
        query = replace(query, beliefs=self.query.beliefs, suspicion=self.query.suspicion)
        query = replace(query, neighbours=None)  # The refit may have features of its own.
        if method == "analytic" and query.task.is_classifier:
            undoing = gains_of(query, index.influence)[self.trials.targets[held.rows], held.rows]
            held = held[np.argsort(undoing, kind="stable")]
        kept = held[: self.budget - max(self.budget // 3, 1)]
        fresh, _ = candidates.by_method(query, index, method, self.budget - len(kept))
        return kept + fresh if len(fresh) else nothing

    def _shrink(self) -> None:
        """Bisect on how many of the leading changes are needed, then try dropping single ones."""
        too_few = 0
        while self.left and len(self.best.changes) - too_few > 1:
            size = (len(self.best.changes) + too_few) // 2
            if not self._try(self.best.changes[:size]):
                too_few = size
        for row in self.best.changes.rows[-2::-1]:
            self._try(self.best.changes[self.best.changes.rows != row])


def _standing(trial: Trial) -> tuple[bool, int, float]:
    return not trial.met, len(trial.changes) * trial.met, trial.loss
