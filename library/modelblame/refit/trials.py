"""Retrain with some changes, and measure the bugs."""

from dataclasses import dataclass

from modelblame.arrays import Floats, Mask
from modelblame.index import Progress
from modelblame.model.deployed import Model
from modelblame.model.objective import Predictions
from modelblame.question import Changes, Question
from modelblame.refit.retrainer import Retrainer


@dataclass(frozen=True)
class Trial:
    changes: Changes
    model: Model
    predictions: Predictions
    losses: Floats
    wrong: Mask

    @property
    def loss(self) -> float:
        return float(self.losses.sum())

    @property
    def solved(self) -> bool:
        return not self.wrong.any()


class Laboratory:
    """Runs one question's trials. Corrections that reviewers made are part of every one."""

    def __init__(self, question: Question, retrainer: Retrainer, planned: int, progress: Progress):
        self.question, self.retrainer = question, retrainer
        self.targets = question.corrections.applied_to(question.index.training.targets)
        self.refits, self._planned, self._progress = 0, planned, progress
        self._inputs = question.bugs.inputs()
        progress(0.05, "checking that a refit reproduces the model")
        model = retrainer.fit(self.targets) if len(question.corrections) else retrainer.unchanged
        self.before = self._measure(question.corrections[:0], model)

    def run(self, changes: Changes, stage: str, seed: int | None = None) -> Trial:
        if not len(changes) and seed is None:
            return self.before
        self._progress(0.1 + 0.9 * self.refits / self._planned, stage)
        self.refits += 1
        return self._measure(changes, self.retrainer.fit(changes.applied_to(self.targets), seed))

    def _measure(self, changes: Changes, model: Model) -> Trial:
        predictions, wanted = model.predict(self._inputs), self.question.bugs.targets
        losses = model.objective.losses(predictions.outputs, wanted)
        return Trial(
            changes, model, predictions, losses, model.objective.wrong(predictions.decided, wanted)
        )
