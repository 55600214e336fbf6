"""Train the model again on an edited dataset, provided that doing so reproduces it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from modelblame.adapters.embedders import as_shipped
from modelblame.adapters.inspection import as_estimator, influence_of, is_function, submodels_of
from modelblame.adapters.networks import Network
from modelblame.adapters.protocols import Trainer
from modelblame.adapters.training import assumed_settings, lacks_seed, native_trainer, train
from modelblame.arrays import Estimator, Features
from modelblame.contract.figures import figure
from modelblame.contract.results import Retrained
from modelblame.data.decisions.edits import Edits
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.queries import lie_together
from modelblame.errors import InputError, ModelError, cause
from modelblame.index.parts import Fetch, build_now
from modelblame.model.deployed import Model
from modelblame.model.fit_data import FitData
from modelblame.model.function import Function
from modelblame.model.native import NativeBooster
from modelblame.model.submodel import Chain
from modelblame.model.tasks import Task
from modelblame.model.tasks.classification import own_classes
from modelblame.retraining.reproduction import MOST_LUCKY_REFITS, Probe

# Far from the small numbers that people choose as seeds.
_FIRST_LUCKY_SEED = 2_000_003
NOT_REPRODUCED = "A refit on unchanged labels does not reproduce this model exactly."
_WITHIN_NOISE = (
    "Refits differ from this model within the noise of retraining: about as much as they differ "
    "from each other under another seed and order of rows. For exact refits, seed the training "
    "and register the rows in the order that it saw them."
)
_UNEXPLAINED = (
    "The model cannot be refitted: the unchanged table gives another model, and not only through "
    "luck. Register the same rows, in the order and with the labels and weights that it was "
    "trained with, or export the corrected table and train on that yourself."
)
_OWN_TRAINING_DIFFERS = (
    "On the unchanged table, retrain gives another model than this one. Results describe the "
    "models that retrain gives."
)
_NO_TRAINING = (
    "A function cannot be trained again. Give the Debugger your training as retrain, or take the "
    "corrected table and train on that yourself."
)
LAST_LAYER_ONLY = (
    "Only the network's last layer is retrained. Training all of it on the corrected table can "
    "have a larger effect, or another."
)


class CannotRetrain(ModelError):
    """The model cannot be trained again from what was registered."""


@dataclass(frozen=True)
class Baseline:
    """What a refit on unchanged labels showed. It is found once for each model."""

    #: True when refitting only the final estimator, on features transformed once, reproduces it.
    shortcut: bool = False
    #: That refit, if it differs from the model by the noise of retraining.
    stand_in: Model | None = None
    #: Why the model cannot be refitted, if it differs by more.
    refusal: str | None = None
    #: True when the model has a seed, or is a `mismatch` for the table. Something unknown differs,
    #: so a refit may serve to measure a change against `stand_in`, but not to replace the model.
    unexplained: bool = False

    @property
    def reproduced(self) -> bool:
        return self.stand_in is None and self.refusal is None

    def accepted(self) -> "Baseline":
        """Itself, unless it holds a refusal, which is raised."""
        if self.refusal is not None:
            raise CannotRetrain(self.refusal)
        return self


class Retrainer:
    """Every way to train raises `CannotRetrain` unless an unchanged refit gives the model back."""

    def __init__(
        self,
        model: Model,
        training: Dataset,
        fetch: Fetch = build_now,
        own_training: Callable[[Dataset], Any] | None = None,
    ) -> None:
        """`training` is what `model` was trained on. `fetch` may keep the baseline.

        `own_training` is the user's, and replaces ours.
        """
        self.model, self.training, self._fetch = model, training, fetch
        self._own_training = own_training
        #: How many models have been trained, apart from those that find the baseline.
        self.fits = 0
        self._submodel = submodels_of(model.fitted)[0]

    @property
    def retrained(self) -> Retrained:
        is_network = isinstance(self.model.fitted, Network)
        return "last_layer" if is_network and self._own_training is None else "whole"

    @property
    def baseline(self) -> Baseline:
        """Of the quickest way to train on other labels."""
        return self._quickest_baseline.accepted()

    @property
    def unchanged(self) -> Model:
        """The model to measure a refit against."""
        return replace(self.baseline.stand_in or self.model, task=self.model.task)

    def judging_by(self, task: Task) -> "Retrainer":
        """One whose models have another tolerance."""
        if task == self.model.task:
            return self
        other = copy(self)
        other.model = replace(self.model, task=task)
        return other

    def with_edits(self, edits: Edits) -> Model:
        """The model that these edits train, or `unchanged` if they change nothing."""
        changed = edits.change(self.training)
        return self.fit(edits.apply(self.training)) if changed else self.unchanged

    @property
    def warnings(self) -> list[str]:
        """What any result that rests on a refit should say of it."""
        if self.retrained == "last_layer":
            return [LAST_LAYER_ONLY]
        if not self.baseline.reproduced:
            return [_OWN_TRAINING_DIFFERS if self._own_training else _WITHIN_NOISE]
        if self._own_training or not (assumed := assumed_settings(self._submodel.estimator)):
            return []
        return [
            "The model's file does not keep its training settings, so refits assume "
            f"{', '.join(assumed)}. On the unchanged table, these reproduce the model."
        ]

    def fit(self, dataset: Dataset, seed: int | None = None) -> Model:
        """A model to predict with. `seed` replaces the model's own."""
        same_rows = dataset.table is self.training.table
        return self._checked_fit(dataset, seed, shortcut=same_rows and self.baseline.shortcut)

    def fit_with(self, parameters: Mapping[str, Any]) -> Model:
        """A model of the unchanged table, with these parameters in place of the model's own."""
        if self._own_training is not None:
            raise CannotRetrain("The settings of retrain cannot be changed from outside.")
        self._whole_baseline.accepted()
        self.fits += 1
        data = self._fit_data(self.training, self.training.inputs())
        return self._guarded(lambda: train(self.model.fitted, data, None, parameters))

    def fit_whole(self, dataset: Dataset) -> Any:
        """A model to keep, of the same kind as the original."""
        if self._own_training is not None:
            return self._own_training(dataset)
        self.require_replaceable()
        return as_shipped(self._checked_fit(dataset, None, shortcut=False).fitted)

    def require_replaceable(self) -> None:
        """Raises `CannotRetrain` unless a refit may take the model's place."""
        if self._own_training is None and self._whole_baseline.accepted().unexplained:
            raise CannotRetrain(_UNEXPLAINED)

    def adopt(self, trained: Any) -> Model:
        """A model that was trained elsewhere, to set beside this one."""
        try:
            return replace(self.model, fitted=self._like_the_model(trained))
        except (ValueError, TypeError) as error:
            raise ModelError(f"That is no refit of this model ({cause(error)}).") from error

    def _checked_fit(self, dataset: Dataset, seed: int | None, shortcut: bool) -> Model:
        task = self.model.task
        if task.is_classifier and len(np.setdiff1d(self.training.targets, dataset.targets)):
            raise CannotRetrain("The changes would leave one of the classes with no rows.")
        if not shortcut:  # That the shortcut reproduces the model says nothing of this way.
            self._whole_baseline.accepted()
        self.fits += 1
        return self._attempt(dataset, seed, shortcut)

    @cached_property
    def _quickest_baseline(self) -> Baseline:
        return cast(Baseline, self._fetch("baseline", self._find_quickest_baseline))

    @cached_property
    def _whole_baseline(self) -> Baseline:
        return cast(Baseline, self._fetch("baseline@whole", self._find_whole_baseline))

    def _find_quickest_baseline(self) -> Baseline:
        submodel = self._submodel
        wrapped = submodel.calibration or submodel.threshold or submodel.target_transformer
        one_way = self._own_training or isinstance(self.model.fitted, NativeBooster | Network)
        saves_work = not one_way and (submodel.steps or self._native_trainer)
        if saves_work and not wrapped and submodel.replayable and not submodel.supervised:
            with suppress(InputError):  # The whole model may still train, or will name the cause.
                refit = self._attempt(self.training, None, shortcut=True)
                if Probe(self.model, self.training).is_exact(refit):
                    return Baseline(shortcut=True)
        return self._whole_baseline

    def _find_whole_baseline(self) -> Baseline:
        if self.retrained == "last_layer":
            return Baseline()  # A head's refit is made to leave it where it is.
        if isinstance(self.model.fitted, Function) and self._own_training is None:
            return Baseline(refusal=_NO_TRAINING)
        refit = self._attempt(self.training, None, shortcut=False)
        probe = Probe(self.model, self.training)
        try:
            if probe.is_exact(refit):
                return Baseline()
            # The user's own training is what they asked to be judged by, and we cannot reseed it.
            if self._own_training or probe.is_close(refit):
                return Baseline(stand_in=refit)
            if probe.is_within_noise(self._lucky_refits(refit)):
                explained = self._is_random(refit) and not self._is_mismatch()
                return Baseline(stand_in=refit, unexplained=not explained)
        except CannotRetrain:
            raise
        except InputError as error:
            raise CannotRetrain(f"The model cannot be retrained ({cause(error)}).") from error
        return Baseline(refusal=self._refusal(probe.distance(refit)))

    def _is_random(self, refit: Model) -> bool:
        """Whether the model's own training would give another model every time."""
        if lacks_seed(self.model.fitted):
            return True
        if (queries := self.training.queries) is not None and not lie_together(queries):
            return True  # Its training sorted the rows by query, and may have broken ties anyhow.
        again = self._attempt(self.training, None, shortcut=False)
        return not Probe(refit, self.training).is_exact(again)

    def _is_mismatch(self) -> bool:
        """A forest's noise can hide that a tenth of its rows are missing, but its leaves cannot."""
        raw = self._fit_data(self.training, self.training.inputs())
        return influence_of(self.model.fitted, lambda own: own.sees(raw)).table_check == "mismatch"

    def _lucky_refits(self, first: Model) -> Iterator[Model]:
        """`first`, and then refits that each have another seed and another order of rows."""
        yield first
        for seed in range(_FIRST_LUCKY_SEED, _FIRST_LUCKY_SEED + MOST_LUCKY_REFITS):
            order = np.random.default_rng(seed).permutation(len(self.training))
            yield self._attempt(self.training.subset(order), seed, shortcut=False)

    def _refusal(self, distance: float) -> str:
        outputs = "probabilities" if self.model.task.is_classifier else "predictions"
        found = (
            f"The model cannot be refitted: trained again on the unchanged table, its {outputs} "
            f"move by {figure(distance, 2)} (root mean square), more than the noise of retraining."
        )
        if assumed := assumed_settings(self._submodel.estimator):
            return (
                f"{found} Its file does not keep its training settings, and the refit assumed "
                f"{', '.join(assumed)}. Register the fitted estimator, saved with joblib."
            )
        return (
            f"{found} It was trained on other rows, labels or weights, or in a way that it does "
            "not record, such as a callback or a starting model. Register the table and weights "
            "that it was trained on, or export the corrected table and train on that yourself. "
            "A Debugger also takes your training as retrain."
        )

    def _attempt(self, dataset: Dataset, seed: int | None, shortcut: bool) -> Model:
        return self._guarded(partial(self._final if shortcut else self._whole, dataset, seed))

    def _guarded(self, training: Callable[[], Estimator]) -> Model:
        try:
            fitted = training()
        except MemoryError:
            raise
        except Exception as error:
            raise CannotRetrain(f"The model cannot be retrained ({cause(error)}).") from error
        return replace(self.model, fitted=fitted)

    def _final(self, dataset: Dataset, seed: int | None) -> Estimator:
        trainer = self._native_trainer or partial(train, self._submodel.estimator)
        return Chain(self._submodel.steps, trainer(self._after_steps(dataset), seed))

    def _whole(self, dataset: Dataset, seed: int | None) -> Estimator:
        fitted = self.model.fitted
        if self._own_training is not None:
            return self._like_the_model(self._own_training(dataset))
        if isinstance(fitted, Network):
            return fitted.with_head(fitted.head.refitted(self._after_steps(dataset)))
        if isinstance(fitted, NativeBooster) and self._native_trainer is not None:
            return self._native_trainer(self._after_steps(dataset), seed)
        return train(fitted, self._fit_data(dataset, dataset.inputs()), seed)

    def _like_the_model(self, trained: Any) -> Estimator:
        fitted = self.model.fitted
        other: Estimator
        if isinstance(fitted, Network):
            other = fitted.sibling(trained, self.training.inputs(slice(2)))
        elif isinstance(fitted, Function) and is_function(trained):
            other = fitted.like(trained)
        else:
            other = as_estimator(trained)
        ours, theirs = own_classes(fitted), own_classes(other)
        if ours != theirs and theirs != list(range(len(ours or ()))):
            raise ValueError(f"retrain gave a model of the classes {theirs}, and not {ours}")
        return other

    def _fit_data(self, dataset: Dataset, features: Features) -> FitData:
        weights = dataset.sample_weights()
        return FitData(features, dataset.targets, weights, self.model.task, dataset.queries)

    def _after_steps(self, dataset: Dataset) -> FitData:
        """The dataset as the final estimator takes it. The training table is transformed once."""
        if dataset.table is self.training.table:
            return self._fit_data(dataset, self._features)
        return self._fit_data(dataset, self._submodel.transform(dataset.inputs()))

    @cached_property
    def _features(self) -> Features:
        return self._submodel.transform(self.training.inputs())

    @cached_property
    def _native_trainer(self) -> Trainer | None:
        return native_trainer(self._submodel.estimator, lambda: self._after_steps(self.training))
