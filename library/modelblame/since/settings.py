"""Find the changed setting that has made a model worse, by setting it back and training again."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from modelblame.adapters.training import earlier_parameters, is_seed
from modelblame.arrays import Floats, Ints, Mask
from modelblame.complaints import Bugs, Complaint, Measurement
from modelblame.contract.diagnoses import Cause, CauseVerification, Contrast
from modelblame.contract.figures import figure
from modelblame.contract.options import TOLERANCES
from modelblame.contract.progress import Progress
from modelblame.contract.results import HoldoutOutcome
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.chance import generator
from modelblame.diagnosis.proof.refits import CLEAR, paired_z
from modelblame.errors import InputError
from modelblame.evaluation.metrics import headline_metrics
from modelblame.model.deployed import Model
from modelblame.reporting.wording import describe_settings, percent
from modelblame.retraining.retrainer import Retrainer
from modelblame.retraining.verification import beats
from modelblame.since.versions import OTHER_ROWS, Versions

_NOISE_REFITS, _FIRST_SEED = 2, 2_000_003
_FEWEST_JUDGES, _MOST_NAMED, _BINS = 20, 4, 8
#: The share of the excess loss that setting something back must remove.
_MOST = 0.5
#: Two models that differ only by rounding can differ consistently, and so pass any test of noise.
_LEAST_RISE = 0.01


@dataclass(frozen=True)
class Finding:
    cause: Cause
    #: Why it is not proven, if it is not.
    doubt: str | None


@dataclass(frozen=True)
class _Trial:
    """This version with some settings as they were. With no `model`, it is the earlier version."""

    names: list[str]
    model: Model | None
    on_judges: Measurement


def changed_settings_of(versions: Versions) -> list[str]:
    """Those that may be a cause. Another seed is only other luck."""
    changed = versions.diff.settings
    names = [name for name in changed if name not in TOLERANCES and not is_seed(name)]
    if "threshold" in changed:
        names = [name for name in names if name != "positive_label"]
    if "features" in changed:  # A pipeline's lists of columns follow from that.
        names = [name for name in names if not name.endswith(" (columns)")]
    for order in [name for name in names if name.endswith(" (order)")]:
        # A step that came or went is part of the change in the list of steps.
        steps, parent = changed[order], order.rpartition(".")[0]
        if isinstance(steps.before, list) and isinstance(steps.after, list):
            moved = {f"{parent}.{step}" for step in {*steps.before} ^ {*steps.after}}
            names = [name for name in names if name.removesuffix(" (columns)") not in moved]
    return [] if "classes" in changed else names


def blame_settings(
    versions: Versions,
    retrainer: Retrainer,
    holdout: Dataset | None,
    days: Ints | None,
    complaint: Complaint | None,
    max_refits: int,
    progress: Progress,
) -> Finding | None:
    """None unless this version is clearly worse, and its settings can be the reason.

    `days` has the day of each holdout row, if they have a time. Without a holdout the bugs judge,
    but they were chosen for being wrong, so they prove nothing.
    """
    judges = holdout or (complaint.bugs if complaint else None)
    if judges is None or not (names := changed_settings_of(versions)):
        return None
    with suppress(InputError):  # One of the versions cannot take the rows.
        search = _Search(versions, retrainer, judges, days, max_refits, progress)
        if search.is_worse() and (trial := search.culprit(names)):
            doubt = search.doubt(trial) if holdout else "there is no holdout to judge it on"
            return Finding(search.cause(trial, complaint, bool(holdout), not doubt), doubt)
    return None


class _Search:
    def __init__(
        self,
        versions: Versions,
        retrainer: Retrainer,
        judges: Dataset,
        days: Ints | None,
        max_refits: int,
        progress: Progress,
    ) -> None:
        self.versions, self.retrainer, self.judges, self.days = versions, retrainer, judges, days
        self.model, self.progress = versions.new.index.model, progress
        self.max_refits, self.last_fit = max_refits, retrainer.fits + max_refits
        self.now = self._measure(Bugs(judges), self.model)
        self.before = self._measure(Bugs(judges), None)
        self.all = np.ones(len(judges), dtype=bool)
        #: The rows that choose among the settings, and those that then prove the choice.
        self.finders = self.provers = self.all
        # A threshold changes which rows are wrong, and not their loss.
        self.counts_errors = False
        if "threshold" in versions.diff.settings and not self.is_worse():
            self.counts_errors = True

    def is_worse(self) -> bool:
        now, before = (self._losses(own).mean() for own in (self.now, self.before))
        return now > before * (1 + _LEAST_RISE) and self._z(self.before, self.all) > CLEAR

    def culprit(self, names: list[str]) -> _Trial | None:
        """The fewest settings that were found to remove most of the excess loss."""
        same_table = not self.versions.diff.rows
        if same_table and len(names) == 1:  # The earlier version is that very trial.
            return _Trial(names, None, self.before)
        if len(names) > 1:
            self.finders = generator().permutation(len(self.judges)) % 2 == 0
            self.provers = ~self.finders
        tried = self._one_by_one([name for name in names if self._can_set(name)])
        best = tried[0] if tried else None
        for other in tried[1:]:  # Some settings do harm only together.
            if best is None or self._share(best, self.finders) > _MOST:
                break
            best = self._try([*best.names, *other.names])
        if best is not None and self._share(best, self.finders) > _MOST:
            return best
        cleared = {own.names[0] for own in tried if self._share(own, self.finders) < 1 - _MOST}
        suspects = [name for name in names if name not in cleared]
        return _Trial(suspects or names, None, self.before) if same_table else None

    def doubt(self, trial: _Trial) -> str | None:
        if trial.model is None and len(changed_settings_of(self.versions)) > 1:
            return "no refit within max_refits could tell the changed settings apart"
        if self.provers.sum() < _FEWEST_JUDGES:
            return "the holdout has too few rows to judge it on"
        if self._z(trial.on_judges, self.provers) <= CLEAR:
            return "going back did not improve the holdout by more than noise does"
        if self._share(trial, self.provers) <= _MOST:
            return "going back leaves most of the excess loss"
        if trial.names == ["threshold"] and self.max_refits:
            return None  # No training is involved, and so none of its luck.
        if self.retrainer.retrained != "whole":
            return "a network cannot be retrained here, to see what another seed does"
        if self._refits_left < _NOISE_REFITS:
            return f"the limit of {self.max_refits} refits was reached; raise max_refits"
        try:
            luck = [self.now, *map(self._with_other_luck, range(_NOISE_REFITS))]
        except InputError as reason:
            return str(reason)
        loss, *others = (self._losses(own)[self.provers].mean() for own in (trial.on_judges, *luck))
        if beats(loss, others, tries=1):
            return None
        return "going back did not improve the holdout by more than another seed does"

    def cause(
        self, trial: _Trial, complaint: Complaint | None, on_holdout: bool, proven: bool
    ) -> Cause:
        explains = float(np.clip(self._share(trial, self.provers), 0, 1))
        verification = CauseVerification(0, self._outcome(trial) if on_holdout else None)
        helps: list[str] = []
        if complaint is not None:
            with suppress(InputError):
                old, new = (self._measure(complaint, own) for own in (self.model, trial.model))
                fixed = old.unmet & ~new.unmet
                gap = complaint.gap(old.predictions.outputs, new.predictions.outputs)
                verification = replace(verification, gap=gap)
                if complaint.bugs is not None:
                    verification = replace(verification, bugs_fixed=int(fixed.sum()))
                    helps = complaint.rows.ids_of(np.flatnonzero(fixed | (new.losses < old.losses)))
        is_known = trial.model is not None or len(trial.names) == 1
        return Cause(
            where={},
            rows=len(self.retrainer.training),
            fault="settings",
            column=trial.names[0] if is_known else None,
            evidence=self._evidence(trial.names, explains, proven),
            examples=[],
            helps=helps,
            repair=None,
            proven=proven,
            verification=verification,
            contrast=self._contrast(trial),
            side="settings",
            explains=explains,
        )

    @property
    def _refits_left(self) -> int:
        return self.last_fit - self.retrainer.fits

    @property
    def _spare_refits(self) -> int:
        """Those that the proof will not need. If it cannot be had anyway, all that are left."""
        return self._refits_left - _NOISE_REFITS * (self.max_refits > _NOISE_REFITS)

    def _one_by_one(self, names: list[str]) -> list[_Trial]:
        """Trials of single settings, best first. If there are too many, halves are tried first."""
        while len(names) > max(self._spare_refits, 1):
            first, second = names[: len(names) // 2], names[len(names) // 2 :]
            if self._spare_refits < 2 or (half := self._try(first)) is None:
                break
            names = first if self._share(half, self.finders) > _MOST else second
        tried = [trial for name in names if (trial := self._try([name]))]
        return sorted(tried, key=lambda trial: -self._share(trial, self.finders))

    def _can_set(self, name: str) -> bool:
        return name == "threshold" or self._parameters([name]) is not None

    def _parameters(self, names: Sequence[str]) -> dict[str, object] | None:
        return earlier_parameters(self.versions.old.index.model.fitted, self.model.fitted, names)

    def _try(self, names: list[str]) -> _Trial | None:
        """None if no refit is left, or if the model cannot be trained that way."""
        model, earlier = self.model, self.versions.old.index.model
        try:
            if of_training := [name for name in names if name != "threshold"]:
                if self._spare_refits < 1:
                    return None
                self._report()
                model = self.retrainer.fit_with(self._parameters(of_training) or {})
            if "threshold" in names:
                model = replace(model, task=earlier.task, thresholded=earlier.thresholded)
            return _Trial(names, model, self._measure(Bugs(self.judges), model))
        except InputError:
            return None

    def _with_other_luck(self, number: int) -> Measurement:
        """This version, trained with another seed and another order of rows."""
        self._report()
        training, seed = self.retrainer.training, _FIRST_SEED + number
        shuffled = training.subset(np.random.default_rng(seed).permutation(len(training)))
        return self._measure(Bugs(self.judges), self.retrainer.fit(shuffled, seed))

    def _report(self) -> None:
        done = self.max_refits - self._refits_left
        self.progress(0.3 + 0.7 * done / self.max_refits, f"trying settings: refit {done + 1}")

    def _measure(self, complaint: Complaint, model: Model | None) -> Measurement:
        if model is None:
            old, new = self.versions.old, self.versions.new
            model, complaint = (
                old.index.model,
                replace(complaint, rows=old.take(complaint.rows, new)),
            )
        return complaint.measure(model, OTHER_ROWS)

    def _losses(self, found: Measurement) -> Floats:
        return found.unmet.astype(float) if self.counts_errors else found.losses

    def _z(self, better: Measurement, rows: Mask) -> float:
        days = None if self.days is None else self.days[rows]
        return paired_z(self._losses(self.now)[rows], self._losses(better)[rows], days)

    def _share(self, trial: _Trial, rows: Mask) -> float:
        """How much of the distance to the earlier version's loss the trial covers."""
        found = self.now, self.before, trial.on_judges
        now, before, after = (self._losses(own)[rows].sum() for own in found)
        return float((now - after) / (now - before)) if now > before else 0.0

    def _evidence(self, names: list[str], explains: float, proven: bool) -> str:
        diff = self.versions.diff
        named = replace(diff, settings={name: diff.settings[name] for name in names[:_MOST_NAMED]})
        said = [line.replace(": from ", " went from ", 1) for line in describe_settings(named)]
        said += [f"{len(names) - len(said):,} more changed"] * (len(names) > len(said))
        before, now = (figure(self._losses(own).mean()) for own in (self.before, self.now))
        measure = "error rate" if self.counts_errors else "mean loss"
        found = f"{' and '.join(said)}. The {measure} rose from {before} to {now}"
        if proven:
            return f"In the settings, {found}; going back removes {percent(explains)} of that rise."
        return f"A lead, not proven: in the settings, {found}."

    def _outcome(self, trial: _Trial) -> HoldoutOutcome:
        old, new, task, targets = self.now, trial.on_judges, self.model.task, self.judges.targets
        return HoldoutOutcome(
            rows=len(self.judges),
            loss_before=float(old.losses.mean()),
            loss_after=float(new.losses.mean()),
            newly_wrong=int(np.count_nonzero(new.unmet & ~old.unmet)),
            newly_right=int(np.count_nonzero(old.unmet & ~new.unmet)),
            metrics_before=headline_metrics(task, old.predictions, targets),
            metrics_after=headline_metrics(task, new.predictions, targets),
        )

    def _contrast(self, trial: _Trial) -> Contrast:
        found = [self._losses(own) for own in (self.now, self.before, trial.on_judges)]
        if self.counts_errors:
            title, edges, bins = "Predictions", np.array([0.5]), ["right", "wrong"]
        else:
            edges = np.unique(np.quantile(found[:2], np.arange(1, _BINS) / _BINS))
            bins = [*(f"up to {figure(edge)}" for edge in edges), f"over {figure(edges[-1])}"]
            title = "Each row's loss"
        now, before, after = (
            (np.bincount(edges.searchsorted(own), minlength=len(bins)) / len(own)).tolist()
            for own in found
        )
        return Contrast(title, bins, now, before, None if trial.model is None else after)
