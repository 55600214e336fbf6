"""Retrain with some changes, and measure the complaint."""

from dataclasses import dataclass

from modelblame.complaints import Measurement
from modelblame.contract.progress import Progress
from modelblame.data.decisions.edits import Edits, Relabelling
from modelblame.model.deployed import Model
from modelblame.ranking.query import Query
from modelblame.retraining.retrainer import CannotRetrain, Retrainer


@dataclass(frozen=True)
class Trial(Measurement):
    """One refit, and how it does on the complaint."""

    changes: Relabelling
    model: Model


class Trials:
    """Runs one query's trials. The edits that people made are part of every one."""

    def __init__(self, query: Query, retrainer: Retrainer, planned: int, progress: Progress):
        self.query, self.retrainer = query, retrainer
        #: Every training row's target once the reviews and repairs are made.
        self.targets = query.edits.labels.applied_to(query.training.targets)
        self.refits, self._planned, self._progress = 0, planned, progress
        #: Why refits that a search could do without have failed.
        self.failures: list[CannotRetrain] = []
        progress(0.05, "checking that a refit reproduces the model")
        model = retrainer.with_edits(query.edits)
        self.before = self._measure(query.corrections[:0], model)

    def run(self, changes: Relabelling, stage: str, seed: int | None = None) -> Trial:
        """Retrain with the reviews and `changes`. A `seed` replaces the model's own."""
        if not len(changes) and seed is None:
            return self.before
        self._progress(0.1 + 0.9 * self.refits / self._planned, stage)
        self.refits += 1
        edits = self.query.edits.then(Edits(changes))
        return self._measure(changes, self.retrainer.fit(edits.apply(self.query.training), seed))

    def _measure(self, changes: Relabelling, model: Model) -> Trial:
        found = self.query.whole.measure(model)
        return Trial(found.predictions, found.losses, found.unmet, changes, model)
