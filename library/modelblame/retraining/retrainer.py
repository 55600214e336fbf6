"""Train the model again on an edited dataset, and know whether doing so reproduces it."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from modelblame.adapters.embedders import as_shipped
from modelblame.adapters.inspection import as_estimator, submodels_of
from modelblame.adapters.networks import Network
from modelblame.adapters.protocols import Trainer
from modelblame.adapters.training import assumed_settings, native_trainer, train
from modelblame.arrays import Estimator, Features, spaced
from modelblame.contract.results import Retrained
from modelblame.data.dataset import Dataset
from modelblame.data.edits import Edits
from modelblame.errors import ModelError, cause
from modelblame.index.parts import Fetch, build_now
from modelblame.model.deployed import Model, own_classes
from modelblame.model.fit_data import FitData
from modelblame.model.native import NativeBooster
from modelblame.model.objective import Objective
from modelblame.model.submodel import Chain

_CHECKED_ROWS = 2000
NOT_REPRODUCED = (
    "A refit on unchanged labels does not reproduce this model. It may have no seed, or have been "
    "trained on other data or with arguments to fit that it does not record."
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
    shortcut: bool
    #: That refit, if it differs from the model.
    stand_in: Model | None

    @property
    def reproduced(self) -> bool:
        return self.stand_in is None


class Retrainer:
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
        #: How many models have been trained.
        self.fits = 0
        self._submodel = submodels_of(model.fitted)[0]

    @property
    def retrained(self) -> Retrained:
        is_network = isinstance(self.model.fitted, Network)
        return "last_layer" if is_network and self._own_training is None else "whole"

    @cached_property
    def baseline(self) -> Baseline:
        return cast(Baseline, self._fetch("baseline", self._find_baseline))

    @property
    def unchanged(self) -> Model:
        """The model to measure a refit against."""
        return replace(self.baseline.stand_in or self.model, objective=self.model.objective)

    def judging_by(self, objective: Objective) -> "Retrainer":
        """One whose models have another tolerance."""
        if objective == self.model.objective:
            return self
        other = copy(self)
        other.model = replace(self.model, objective=objective)
        return other

    def with_edits(self, edits: Edits) -> Model:
        """The model that these edits train, or `unchanged` if they change nothing."""
        return (
            self.fit(edits.apply(self.training)) if edits.change(self.training) else self.unchanged
        )

    def cost_of(self, edits: Edits) -> int:
        """The most trainings that `with_edits` can take."""
        return int(edits.change(self.training)) + (0 if "baseline" in vars(self) else 2)

    @cached_property
    def warnings(self) -> list[str]:
        """What any result that rests on a refit should say of it."""
        if self.retrained == "last_layer":
            return [LAST_LAYER_ONLY]
        if self._own_training or not (assumed := assumed_settings(self._submodel.estimator)):
            return []
        return [
            "The model's file does not keep its training settings, so refits assume "
            f"{', '.join(assumed)}. To keep them, save the fitted estimator with joblib."
        ]

    def fit(self, dataset: Dataset, seed: int | None = None) -> Model:
        """A model to predict with. `seed` replaces the model's own."""
        same_rows = dataset.table is self.training.table
        return self._attempt(dataset, seed, shortcut=same_rows and self.baseline.shortcut)

    def fit_whole(self, dataset: Dataset) -> Any:
        """A model to keep, of the same kind as the original."""
        if self._own_training is not None:
            return self._own_training(dataset)
        return as_shipped(self._attempt(dataset, None, shortcut=False).fitted)

    def adopt(self, trained: Any) -> Model:
        """A model that was trained elsewhere, to set beside this one."""
        try:
            return replace(self.model, fitted=self._like_the_model(trained))
        except (ValueError, TypeError) as error:
            raise ModelError(f"That is no refit of this model ({cause(error)}).") from error

    def _find_baseline(self) -> Baseline:
        if self.retrained == "last_layer":
            return Baseline(False, None)  # A head's refit is made to leave it where it is.
        submodel = self._submodel
        wrapped = submodel.calibration or submodel.threshold or submodel.target_transformer
        native = isinstance(submodel.estimator, NativeBooster)
        saves_work = not (native or self._own_training) and (submodel.steps or self._native_trainer)
        if saves_work and not wrapped and submodel.replayable and not submodel.supervised:
            try:
                if self._reproduces(self._attempt(self.training, None, shortcut=True)):
                    return Baseline(True, None)
            except CannotRetrain:
                pass  # The whole model may still train, and will name the cause if not.
        refit = self._attempt(self.training, None, shortcut=False)
        return Baseline(False, None if self._reproduces(refit) else refit)

    def _reproduces(self, refit: Model) -> bool:
        """Whether a refit predicts a sample of the training rows as the model does, but for
        rounding.
        """
        inputs = self.training.inputs(spaced(len(self.training), _CHECKED_ROWS))
        ours, theirs = (m.predict(inputs, "training_data").outputs for m in (refit, self.model))
        scale = 1.0 if self.model.objective.is_classifier else self.training.targets.std()
        if isinstance(self.model.fitted, Network):
            scale *= 100  # Float32 rounds differently in each batch.
        return bool(np.abs(ours - theirs).max() <= 1e-6 * scale + 1e-9 * np.abs(theirs).max())

    def _attempt(self, dataset: Dataset, seed: int | None, shortcut: bool) -> Model:
        objective = self.model.objective
        if objective.is_classifier and len(np.setdiff1d(self.training.targets, dataset.targets)):
            raise CannotRetrain("The changes would leave one of the classes with no rows.")
        self.fits += 1
        try:
            fitted = self._final(dataset, seed) if shortcut else self._whole(dataset, seed)
        except MemoryError:
            raise
        except Exception as error:
            raise CannotRetrain(f"The model cannot be retrained ({cause(error)}).") from error
        return replace(self.model, fitted=fitted)

    def _final(self, dataset: Dataset, seed: int | None) -> Estimator:
        trainer = self._native_trainer or partial(train, self._submodel.estimator)
        return Chain(self._submodel.steps, trainer(self._fit_data(dataset, self._features), seed))

    def _whole(self, dataset: Dataset, seed: int | None) -> Estimator:
        fitted = self.model.fitted
        if self._own_training is not None:
            return self._like_the_model(self._own_training(dataset))
        if isinstance(fitted, Network):
            same_rows = dataset.table is self.training.table
            features = self._features if same_rows else self._submodel.transform(dataset.inputs())
            return fitted.with_head(fitted.head.refitted(self._fit_data(dataset, features)))
        if isinstance(self.model.fitted, NativeBooster) and self._native_trainer is not None:
            features = self._features if dataset.table is self.training.table else dataset.inputs()
            return self._native_trainer(self._fit_data(dataset, features), seed)
        return train(self.model.fitted, self._fit_data(dataset, dataset.inputs()), seed)

    def _like_the_model(self, trained: Any) -> Estimator:
        fitted = self.model.fitted
        if isinstance(fitted, Network):
            other = fitted.sibling(trained, self.training.inputs(slice(2)))
        else:
            other = as_estimator(trained)
        ours, theirs = own_classes(fitted), own_classes(other)
        if ours != theirs and theirs != list(range(len(ours or ()))):
            raise ValueError(f"retrain gave a model of the classes {theirs}, and not {ours}")
        return other

    def _fit_data(self, dataset: Dataset, features: Features) -> FitData:
        n_classes = self.model.objective.n_classes
        return FitData(features, dataset.targets, dataset.sample_weights(), n_classes)

    @cached_property
    def _features(self) -> Features:
        return self._submodel.transform(self.training.inputs())

    @cached_property
    def _native_trainer(self) -> Trainer | None:
        return native_trainer(self._submodel.estimator)
