"""Prove a repair by retraining with it, judged on the holdout."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Ints
from modelblame.complaints import Complaint
from modelblame.contract.complaints import Gap
from modelblame.contract.diagnoses import CauseVerification
from modelblame.contract.progress import Progress
from modelblame.data.decisions.edits import Edits
from modelblame.diagnosis.chance import generator
from modelblame.diagnosis.proof.judges import Judges
from modelblame.errors import InputError
from modelblame.model.deployed import Model
from modelblame.retraining.outcomes import holdout_outcome, on_holdout
from modelblame.retraining.retrainer import CannotRetrain, Retrainer
from modelblame.retraining.verification import beats

#: The paired z of the holdout's losses that proves a repair, or refutes it.
CLEAR = 2.0
_FEWEST_JUDGES, _FEWEST_DAYS = 20, 5
_NOISE_REFITS = 2
_NO_HOLDOUT = "there is no holdout to judge it on"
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
    #: The paired z of the holdout's losses. None if too few of its rows can judge.
    z: float | None = None
    #: Why the repair is not proven, if it is not.
    doubt: str | None = None

    @property
    def refuted(self) -> bool:
        return self.z is not None and self.z < -CLEAR


class Proof:
    """`edits` are those that already stand, which every refit has too."""

    def __init__(
        self,
        retrainer: Retrainer,
        edits: Edits,
        complaint: Complaint | None,
        max_refits: int,
        progress: Progress,
    ) -> None:
        self.retrainer, self.edits, self.complaint = retrainer, edits, complaint
        self._first, self._most, self._progress = retrainer.fits, max_refits, progress

    @property
    def refits(self) -> int:
        return self.retrainer.fits - self._first

    @property
    def left(self) -> int:
        """The refits that remain, once the noise of retraining has been measured."""
        return self._most - self.refits - _NOISE_REFITS * ("_noise" not in vars(self))

    def of(
        self, edits: Edits, judges: Judges | None, days: Ints | None, base: Outcome | None = None
    ) -> Outcome:
        """Retrain with `edits`, beside the model with only those that stand, or beside `base`.

        `days` has the day of each of the `judges`, if they have a time.
        """
        before = self._before if base is None else base.model
        after = self._fit(edits)
        fixed, helps = helped(self.complaint, before, after)
        retrained, gap = self.retrainer.retrained, gap_closed(self.complaint, before, after)
        verification = CauseVerification(fixed, None, retrained=retrained, gap=gap)
        if judges is None or len(judges.rows) < _FEWEST_JUDGES:
            doubt: str | None = "too few holdout rows are free of it" if judges else _NO_HOLDOUT
            return Outcome(after, verification, helps, doubt=doubt)
        try:
            old, new = (losses_of(model, judges) for model in (before, after))
        except InputError as error:
            raise CannotRetrain(
                "the refit cannot predict the holdout, which may hold a category that the repair "
                "takes out of the table"
            ) from error
        z, rest = paired_z(old, new, days), ~judges.faulty[judges.places]
        doubt = None
        if z <= CLEAR:
            doubt = "its repair did not improve the holdout by more than noise does"
        elif (
            rest.sum() > 1
            and paired_z(old[rest], new[rest], None if days is None else days[rest]) < -CLEAR
        ):
            doubt = "its repair harms the rows outside the group"
        else:
            doubt = self._doubt_from_noise(judges, old, new)
        outcome = holdout_outcome(judges.rows, before, after)
        verification = CauseVerification(
            fixed, outcome, judges.left_out, retrained, judges.mended, gap
        )
        return Outcome(after, verification, helps, z, doubt)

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
        rows = generator().choice(commonest, (_NOISE_REFITS, 1))
        return [
            self._fit(self.edits.then(Edits(removed=row)), _FIRST_SEED + number)
            for number, row in enumerate(rows)
        ]

    def _doubt_from_noise(self, judges: Judges, old: Floats, new: Floats) -> str | None:
        """The noise is taken as a share of the loss, so that it serves for any `base`."""
        try:
            models = self._before, *self._noise
            luck = np.array([losses_of(own, judges).mean() for own in models])
        except InputError as reason:
            return str(reason)
        if beats(new.mean(), list(luck * old.mean() / luck[0]), tries=1):
            return None
        return "its repair did not improve the holdout by more than another seed does"

    def _fit(self, edits: Edits, seed: int | None = None) -> Model:
        self._reserve(1)
        self._progress(0.3 + 0.7 * self.refits / self._most, f"proving: refit {self.refits + 1}")
        return self.retrainer.fit(edits.apply(self.retrainer.training), seed)

    def _reserve(self, refits: int) -> None:
        if self.refits + refits > self._most:
            raise OutOfRefits(f"the limit of {self._most} refits was reached; raise max_refits")


def helped(complaint: Complaint | None, before: Model, after: Model) -> tuple[int, list[str]]:
    """How many bugs are put right, and the ids of those whose loss falls."""
    if complaint is None or complaint.bugs is None:
        return 0, []
    try:
        old, new = complaint.measure(before), complaint.measure(after)
    except InputError:  # They may hold a category that the repair has taken out of the table.
        return 0, []
    fixed = old.unmet & ~new.unmet
    better = fixed | (new.losses < (1 - _HELPS) * old.losses)
    return int(fixed.sum()), complaint.rows.ids_of(np.flatnonzero(better))


def gap_closed(complaint: Complaint | None, before: Model, after: Model) -> Gap | None:
    """How the mean moved, if the complaint is about one and both models can take its rows."""
    if complaint is not None and complaint.bugs is None:
        with suppress(InputError):
            old, new = (complaint.measure(own).predictions.outputs for own in (before, after))
            return complaint.gap(old, new)
    return None


def losses_of(model: Model, judges: Judges) -> Floats:
    """(judges,): each one's loss, times its weight."""
    weights = judges.rows.sample_weights()
    return np.asarray(on_holdout(model, judges.rows).losses * weights / weights.mean())


def paired_z(old: Floats, new: Floats, days: Ints | None = None) -> float:
    """The mean drop of (rows,) losses, in standard errors. Rows of one day share their luck.

    A few huge drops would hide in their own variance, so the largest are capped first.
    """
    drops = old - new
    drops = drops.clip(max=max(np.quantile(drops, 0.99), -drops.min()))
    error = drops.std() / np.sqrt(len(drops))
    if days is not None and len(np.unique(days)) >= _FEWEST_DAYS:
        sums = pd.Series(drops - drops.mean()).groupby(days).sum()
        error = max(error, np.sqrt((sums**2).sum()) / len(drops))
    return float(drops.mean() / max(error, 1e-300))
