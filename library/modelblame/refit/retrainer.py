"""Train the model again on other labels, and know whether doing so reproduces it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from modelblame.arrays import Array, Estimator, Features, spaced
from modelblame.errors import ModelError, cause
from modelblame.index import Index
from modelblame.model.deployed import Model
from modelblame.model.lineage import is_a
from modelblame.model.native import NativeXGBoost
from modelblame.model.wrappers import Chain
from modelblame.refit.boosters import BinnedLightGBM, train_xgboost
from modelblame.refit.templates import fit_arguments, seeded, template
from modelblame.sample import Sample

_CHECKED_ROWS = 2000
NOT_REPRODUCED = (
    "A refit on unchanged labels does not reproduce this model. It may have no seed, or have been "
    "trained on other data or with arguments to fit that it does not record."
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
    def __init__(self, index: Index) -> None:
        self.index, self._part = index, index.view.first.part

    @cached_property
    def baseline(self) -> Baseline:
        return self.find_baseline()

    @property
    def unchanged(self) -> Model:
        """The model to measure a refit against."""
        return self.baseline.stand_in or self.index.model

    def fit(self, targets: Array, seed: int | None = None) -> Model:
        """A model to predict with. `seed` replaces the model's own."""
        return self._attempt(targets, seed, self.baseline.shortcut)

    def fit_whole(self, targets: Array) -> Estimator:
        """A model to keep: of the same kind as the original, with nothing borrowed from it."""
        return self._attempt(targets, None, shortcut=False).fitted

    def find_baseline(self) -> Baseline:
        part, training = self._part, self.index.training
        wrapped = part.calibration or part.threshold or part.target_transformer
        saves_work = part.steps or is_a(part.estimator, "lightgbm.LGBMModel")
        if saves_work and not wrapped and part.replayable and not part.supervised:
            try:
                if self._reproduces(self._attempt(training.targets, None, shortcut=True)):
                    return Baseline(True, None)
            except CannotRetrain:
                pass  # The whole model may still train, and will name the cause if not.
        refit = self._attempt(training.targets, None, shortcut=False)
        return Baseline(False, None if self._reproduces(refit) else refit)

    def _reproduces(self, refit: Model) -> bool:
        training = self.index.training
        inputs = training.inputs(spaced(len(training), _CHECKED_ROWS))
        ours, theirs = (
            m.predict(inputs, "training_data").outputs for m in (refit, self.index.model)
        )
        scale = 1.0 if self.index.view.n_classes else training.targets.std()
        return bool(np.abs(ours - theirs).max() <= 1e-6 * scale + 1e-9 * np.abs(theirs).max())

    def _attempt(self, targets: Array, seed: int | None, shortcut: bool) -> Model:
        model, classes = self.index.model, self.index.view.n_classes
        if classes and len(np.unique(targets)) < classes:
            raise CannotRetrain("The changes would leave one of the classes with no rows.")
        try:
            fitted = self._final(targets, seed) if shortcut else self._whole(targets, seed)
        except MemoryError:
            raise
        except Exception as error:
            raise CannotRetrain(f"The model cannot be retrained ({cause(error)}).") from error
        return replace(model, fitted=fitted)

    def _final(self, targets: Array, seed: int | None) -> Estimator:
        estimator = self._part.estimator
        if is_a(estimator, "lightgbm.LGBMModel"):
            return Chain(self._part.steps, self._binned.fit(targets, seed))
        return Chain(self._part.steps, self._train(estimator, self._features, targets, seed))

    def _whole(self, targets: Array, seed: int | None) -> Estimator:
        fitted, training = self.index.model.fitted, self.index.training
        if is_a(fitted, "modelblame.NativeLightGBM"):
            return self._binned.fit(targets, seed)
        if isinstance(fitted, NativeXGBoost):
            weights = np.ones(len(targets)) if training.weights is None else training.weights
            sample = Sample(self._features, targets, weights, self.index.view.n_classes)
            return train_xgboost(fitted, sample, seed)
        return self._train(fitted, training.inputs(), targets, seed)

    def _train(self, fitted: Estimator, inputs: Features, targets: Array, seed: int | None) -> Any:
        labels = np.asarray(fitted.classes_)[targets] if self.index.view.n_classes else targets
        # Without a seed, two refits would differ by more than their labels.
        unfitted = seeded(template(fitted), seed or 0, only_unseeded=seed is None)
        unfitted.fit(inputs, labels, **fit_arguments(fitted, self.index.training.weights))
        return unfitted

    @cached_property
    def _features(self) -> Features:
        return self._part.transform(self.index.training.inputs())

    @cached_property
    def _binned(self) -> BinnedLightGBM:
        return BinnedLightGBM(self._part.estimator, self._features, self.index.training.weights)
