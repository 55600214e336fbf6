"""Prove a repair by retraining with it, judged on the holdout."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modelblame.arrays import Floats, Mask
from modelblame.complaints import Complaint
from modelblame.contract.diagnoses import CauseVerification
from modelblame.contract.progress import Progress
from modelblame.data.decisions.edits import Edits
from modelblame.data.tables.dataset import Dataset
from modelblame.model.deployed import Model
from modelblame.retraining.outcomes import holdout_outcome, on_holdout
from modelblame.retraining.retrainer import CannotRetrain, Retrainer
from modelblame.retraining.verification import beats

# The paired z of the holdout's losses that proves a repair, or refutes it.
_CLEAR = 2.0
_FEWEST_HOLDOUT_ROWS = 20
_NOISE_REFITS = 2
# A repair helps a bug if it removes this share of the bug's loss.
_HELPS = 0.05
# Far from the small numbers that people choose as seeds.
_FIRST_SEED = 2_000_003


class OutOfRefits(CannotRetrain):
    """The caller's limit on trainings has been reached."""


@dataclass(frozen=True)
class Outcome:
    """One refit beside the model without the repair."""

    model: Model
    verification: CauseVerification
    helps: list[str]
    #: The (rows,) losses of the holdout rows that judged it, and their paired z. None without any.
    losses: Floats | None = None
    z: float = 0.0
    proven: bool = False

    @property
    def refuted(self) -> bool:
        return self.z < -_CLEAR

    def clearly_beats(self, other: "Outcome") -> bool:
        return (
            self.losses is not None
            and other.losses is not None
            and paired_z(other.losses, self.losses) > _CLEAR
        )


class Proof:
    """`edits` are those that already stand, which every refit has too."""

    def __init__(
        self,
        retrainer: Retrainer,
        edits: Edits,
        complaint: Complaint | None,
        holdout: Dataset | None,
        max_refits: int,
        progress: Progress,
    ) -> None:
        self.retrainer, self.edits = retrainer, edits
        self.complaint, self.holdout = complaint, holdout
        #: Why the noise of retraining could not be measured, if it could not.
        self.shortfall: str | None = None
        self._first, self._most, self._progress = retrainer.fits, max_refits, progress

    @property
    def refits(self) -> int:
        return self.retrainer.fits - self._first

    @property
    def left(self) -> int:
        return self._most - self.refits

    def of(self, edits: Edits, judges: Mask | None, base: Outcome | None = None) -> Outcome:
        """Retrain with `edits`, beside the model with only those that stand, or beside `base`.

        `judges` marks the holdout rows that count.
        """
        before = self._before if base is None else base.model
        after = self._fit(edits)
        fixed, helps = self._on_bugs(before, after)
        retrained = self.retrainer.retrained
        if self.holdout is None or judges is None or judges.sum() < _FEWEST_HOLDOUT_ROWS:
            return Outcome(after, CauseVerification(fixed, None, retrained=retrained), helps)
        holdout = self.holdout.subset(np.flatnonzero(judges))
        old, new = (on_holdout(model, holdout).losses for model in (before, after))
        z = paired_z(old, new)
        proven = bool(helps) and z > _CLEAR and self._beats_noise(holdout, old, new)
        outcome = holdout_outcome(holdout, before, after)
        verification = CauseVerification(fixed, outcome, int((~judges).sum()), retrained)
        return Outcome(after, verification, helps, new, z, proven)

    @cached_property
    def _before(self) -> Model:
        self._reserve(1 + int(self.edits.change(self.retrainer.training)))
        return self.retrainer.with_edits(self.edits)

    @cached_property
    def _noise(self) -> list[Model]:
        """Refits that differ only by luck: another seed, and one row fewer."""
        self._reserve(_NOISE_REFITS)
        training = self.retrainer.training
        targets = self.edits.labels.applied_to(training.targets)
        kept = self.edits.kept(len(training))
        commonest = (
            kept[targets[kept] == np.sort(targets[kept])[len(kept) // 2]]
            if self.retrainer.model.task.is_classifier
            else kept
        )
        rows = np.random.default_rng(0).choice(commonest, (_NOISE_REFITS, 1))
        return [
            self._fit(self.edits.then(Edits(removed=row)), _FIRST_SEED + number)
            for number, row in enumerate(rows)
        ]

    def _beats_noise(self, holdout: Dataset, old: Floats, new: Floats) -> bool:
        """The noise is taken as a share of the loss, so that it serves for any `base`."""
        try:
            models = self._before, *self._noise
        except OutOfRefits as reason:
            self.shortfall = str(reason)
            return False
        luck = np.array([on_holdout(own, holdout).losses.mean() for own in models])
        return beats(new.mean(), list(luck * old.mean() / luck[0]), tries=1)

    def _on_bugs(self, before: Model, after: Model) -> tuple[int, list[str]]:
        if (complaint := self.complaint) is None:
            return 0, []
        old, new = complaint.measure(before), complaint.measure(after)
        fixed = old.unmet & ~new.unmet
        helped = fixed | (new.losses < (1 - _HELPS) * old.losses)
        return int(fixed.sum()), complaint.rows.ids_of(np.flatnonzero(helped))

    def _fit(self, edits: Edits, seed: int | None = None) -> Model:
        self._reserve(1)
        self._progress(0.3 + 0.7 * self.refits / self._most, f"proving: refit {self.refits + 1}")
        return self.retrainer.fit(edits.apply(self.retrainer.training), seed)

    def _reserve(self, refits: int) -> None:
        if refits > self.left:
            raise OutOfRefits(f"The limit of {self._most} refits was reached; raise max_refits.")


def paired_z(old: Floats, new: Floats) -> float:
    """The mean drop of (rows,) losses, in standard errors."""
    drops = old - new
    return float(drops.mean() / max(drops.std() / np.sqrt(len(drops)), 1e-300))
