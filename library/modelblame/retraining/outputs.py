"""Retrain one output's view. Outputs may shape each other, so the whole model is trained."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from modelblame.adapters.inspection import as_estimator
from modelblame.adapters.outputs import views_of
from modelblame.adapters.training import train
from modelblame.arrays import Array, Estimator
from modelblame.data.decisions.edits import Edits
from modelblame.data.tables.dataset import Dataset
from modelblame.index.parts import Index
from modelblame.model.deployed import Model
from modelblame.model.fit_data import FitData
from modelblame.model.native import NativeBooster
from modelblame.retraining.retrainer import Baseline, CannotRetrain, Retrainer


@dataclass(frozen=True)
class WholeModel:
    """A model with several outputs. Its mappings are by their names, in the model's order."""

    #: Gives the fitted model, which only training needs.
    fitted: Callable[[], Any]
    indexes: Mapping[str, Index]
    #: What has been decided. A removal is in every output's edits.
    edits: Mapping[str, Edits]
    #: The user's own training, which takes the rows and a frame of their labels.
    own_training: Callable[[Dataset, pd.DataFrame], Any] | None = None

    def train(self, output: str, dataset: Dataset, seed: int | None, decided: bool) -> Any:
        """`dataset` has one output's labels. The others' are as `decided`, or else as given."""
        training = self.indexes[output].training
        rows: Any = slice(None)
        if dataset.table is not training.table:
            rows = training.find(dataset.ids_of(), "reviews")
        targets = {
            name: (self.edits[name] if decided else Edits()).labels.applied_to(
                index.training.targets
            )[rows]
            for name, index in self.indexes.items()
        } | {output: dataset.targets}
        if self.own_training is not None:
            labels = {n: _labels(self.indexes[n].signature.classes, t) for n, t in targets.items()}
            return self.own_training(dataset, pd.DataFrame(labels))
        if isinstance(fitted := as_estimator(self.fitted()), NativeBooster):
            raise ValueError("it is a booster with several outputs; register its estimator")
        columns = [
            _labels(getattr(self.indexes[name].model.fitted, "classes_", None), own)
            for name, own in targets.items()
        ]
        task = self.indexes[output].model.task
        data = FitData(dataset.inputs(), dataset.targets, dataset.sample_weights(), task)
        return train(fitted, data, seed, labels=np.column_stack(columns))


def _labels(classes: Any, targets: Array) -> Array:
    return targets if classes is None else np.asarray(classes)[targets]


class OutputRetrainer(Retrainer):
    """Its refits include the decisions on the other outputs."""

    def __init__(self, whole: WholeModel, output: str) -> None:
        self._whole_model, self._output, index = whole, output, whole.indexes[output]
        super().__init__(index.model, index.training, index.fetch)
        if whole.own_training is not None:
            self._own_training = lambda dataset: whole.train(output, dataset, None, decided=True)

    def with_edits(self, edits: Edits) -> Model:
        whole = self._whole_model
        changed = (own.change(whole.indexes[name].training) for name, own in whole.edits.items())
        return self.fit(edits.apply(self.training)) if any(changed) else super().with_edits(edits)

    def fit(self, dataset: Dataset, seed: int | None = None) -> Model:
        return self.adopt(self._train(dataset, seed))

    def fit_whole(self, dataset: Dataset) -> Any:
        """The model with all of its outputs."""
        self.require_replaceable()
        return self._train(dataset, None)

    def adopt(self, trained: Any) -> Model:
        return replace(self.model, fitted=self._view(trained))

    def _train(self, dataset: Dataset, seed: int | None) -> Any:
        if self.model.task.is_classifier and len(set(dataset.targets)) < self.model.task.n_classes:
            raise CannotRetrain(f"The changes would leave a class of {self._output} with no rows.")
        self._whole_baseline.accepted()
        self.fits += 1
        whole = self._whole_model
        return self._guarded(lambda: whole.train(self._output, dataset, seed, decided=True)).fitted

    def _find_quickest_baseline(self) -> Baseline:
        return self._whole_baseline

    def _whole(self, dataset: Dataset, seed: int | None) -> Estimator:
        """Only the refits that find the baseline come here."""
        return self._view(self._whole_model.train(self._output, dataset, seed, decided=False))

    def _view(self, trained: Any) -> Estimator:
        return views_of(trained, list(self._whole_model.indexes))[self._output]
