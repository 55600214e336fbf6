"""Fine-tune again by the user's own function, and measure what became of the bugs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from modelblame.arrays import Floats, Mask, blocks
from modelblame.contract.results import BugOutcome, HoldoutOutcome
from modelblame.contract.signature import Signature
from modelblame.data.decisions.edits import Edits
from modelblame.data.tables.dataset import Dataset
from modelblame.index.language import Examples
from modelblame.language.examples import Example
from modelblame.language.mistakes import Mistake, repeats
from modelblame.language.model import LanguageModel

NO_RETRAIN = (
    "A language model is trained only by your own code. Pass retrain= to Debugger, or train on the "
    "corrected table and register the result, which says which bugs are gone."
)
# A bug's loss is at most minus the logarithm of this.
_LEAST_CHANCE = 1e-6
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Completed:
    """How one model does on some bugs."""

    model: LanguageModel
    outputs: list[str]
    losses: Floats
    #: Whether each output still has its bug's wrong words.
    unmet: Mask

    @classmethod
    def of(cls, model: LanguageModel, mistakes: Sequence[Mistake]) -> "Completed":
        outputs = model.complete([own.prompt for own in mistakes])
        unmet = np.array([*map(repeats, mistakes, outputs)], dtype=bool)
        return cls(model, outputs, bug_losses(model, mistakes), unmet)

    @property
    def loss(self) -> float:
        return float(self.losses.sum())


class FineTuner:
    def __init__(self, train: Callable[[Edits], LanguageModel], training: Dataset) -> None:
        self._train, self._training, self.fits = train, training, 0
        self._baseline: tuple[Dataset, LanguageModel] | None = None

    def fit(self, edits: Edits) -> LanguageModel:
        self.fits += 1
        return self._train(edits)

    def has_baseline(self, edits: Edits) -> bool:
        if self._baseline is None:
            return False
        old, new = self._baseline[0], edits.apply(self._training)
        same = np.array_equal(old.targets, new.targets) and old.table.equals(new.table)
        return same and np.array_equal(old.sample_weights(), new.sample_weights())

    def baseline(self, edits: Edits) -> LanguageModel:
        """A model trained with only the standing decisions. The latest one is kept.

        Training again may end a mistake by luck, so a change is judged against this one.
        """
        if self._baseline is None or not self.has_baseline(edits):
            self._baseline = edits.apply(self._training), self.fit(edits)
        return self._baseline[1]


def bug_losses(model: LanguageModel, mistakes: Sequence[Mistake]) -> Floats:
    """Minus the log probability that the model avoids the wrong words, at their place."""
    if not mistakes:
        return np.empty(0)
    encoded = model.encode([Example(own.prompt, own.output or "") for own in mistakes])
    ends = np.cumsum([len(own.places) for own in encoded])
    each = np.split(model.read(encoded).log_probabilities.astype(np.float64), ends[:-1])
    losses = np.zeros(len(mistakes))
    for place, (mistake, tokens, logs) in enumerate(zip(mistakes, encoded, each, strict=True)):
        firsts, lasts = tokens.spans.T
        for start, end in (slip.span for slip in mistake.slips()):
            # An empty span is an early stop, whose wrong token is the end token.
            wrong = (firsts < end) & (lasts > start) if start < end else firsts >= start
            losses[place] -= np.log(max(-np.expm1(logs[wrong].sum()), _LEAST_CHANCE))
    return losses


def bug_outcomes(ids: Sequence[str], before: Completed, after: Completed) -> list[BugOutcome]:
    return [
        BugOutcome(
            name,
            before.outputs[place],
            after.outputs[place],
            float(before.losses[place]),
            float(after.losses[place]),
            bool(before.unmet[place] and not after.unmet[place]),
        )
        for place, name in enumerate(ids)
    ]


def holdout_outcome(
    holdout: Dataset, signature: Signature, before: LanguageModel, after: LanguageModel
) -> HoldoutOutcome:
    """A row's loss is the mean of its tokens'. It is right if each of them is the likeliest."""
    examples = Examples(holdout, signature)
    (old, was_right), (new, is_right) = _scored(before, examples), _scored(after, examples)
    drops = old - new
    spread = max(drops.std(), 1e-6 * abs(drops.mean()), 1e-300)
    return HoldoutOutcome(
        rows=len(holdout),
        loss_before=float(old.mean()),
        loss_after=float(new.mean()),
        newly_wrong=int(np.count_nonzero(was_right & ~is_right)),
        newly_right=int(np.count_nonzero(is_right & ~was_right)),
        metrics_before={"log_loss": float(old.mean())},
        metrics_after={"log_loss": float(new.mean())},
        loss_z=float(drops.mean() * np.sqrt(len(drops) - 1) / spread),
    )


def _scored(model: LanguageModel, examples: Examples) -> tuple[Floats, Mask]:
    losses, right = np.zeros(len(examples)), np.zeros(len(examples), dtype=bool)
    for block in blocks(len(examples), _ROWS_AT_ONCE):
        encoded = model.encode(examples[block])
        reading, counts = model.read(encoded), np.array([len(own.places) for own in encoded])
        logs, owners = reading.log_probabilities, np.repeat(np.arange(len(counts)), counts)
        beaten = reading.rival_log_probabilities[:, 0] > logs
        losses[block] = -np.bincount(owners, logs, len(counts)) / counts.clip(1)
        right[block] = np.bincount(owners, beaten, len(counts)) == 0
    return losses, right
