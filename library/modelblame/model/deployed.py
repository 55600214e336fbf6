"""The model as it is deployed. Its own methods give every prediction that a result reports."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from modelblame.arrays import Estimator, Features, Floats, blocks, count_rows, take
from modelblame.errors import InputError, ModelblameError, cause
from modelblame.model.failures import locate_failure
from modelblame.model.preprocessing import Preprocessing
from modelblame.model.submodel import Submodel
from modelblame.model.tasks import Predictions, Task

T = TypeVar("T")


@dataclass(frozen=True)
class Model:
    fitted: Estimator
    task: Task
    #: True when the caller gave a threshold, which then overrides the model's `predict`.
    thresholded: bool = False
    #: The features in order, to name the one that the model fails on.
    feature_names: tuple[str, ...] = ()

    def predict(self, inputs: Features, field: str = "bugs") -> Predictions:
        """The model's own outputs and decisions. Its failure is an `InputError` on `field`."""
        pieces = self.guarded(
            lambda rows: [self._predict(take(rows, b)) for b in blocks(count_rows(rows), 100_000)],
            inputs,
            field,
        )
        return _checked(pieces, field)

    def predict_with_features(
        self, inputs: Features, submodels: list[Submodel], field: str = "bugs"
    ) -> tuple[Predictions, list[Features]]:
        """As `predict`, with the inputs as each of the model's `submodels` finally sees them."""
        preprocessing = Preprocessing.of(self.fitted)

        def run(rows: Features) -> tuple[Predictions, Features]:
            ready = preprocessing.run(rows)
            return self.task.predict(preprocessing.rest, ready, self.thresholded), ready

        (predictions, ready), done = self.guarded(run, inputs, field), len(preprocessing.steps)
        return _checked([predictions], field), [
            replace(submodel, steps=submodel.steps[done:]).transform(ready)
            for submodel in submodels
        ]

    def guarded(self, run: Callable[[Features], T], inputs: Features, field: str) -> T:
        """Run a part of the model. Its failure is an `InputError` that names the row."""
        try:
            return run(inputs)
        except (MemoryError, ModelblameError):
            raise
        except Exception as error:
            where = locate_failure(self.outputs, inputs, self.feature_names)
            raise InputError(
                f"The model itself cannot predict {field} ({cause(error)}). "
                + (where or "Check them for gaps and for categories that it does not accept."),
                field,
            ) from error

    def outputs(self, inputs: Features) -> Floats:
        """(rows, classes or 1), with nothing checked: this raises whatever the model raises."""
        return self._predict(inputs).outputs

    def _predict(self, inputs: Features) -> Predictions:
        preprocessing = Preprocessing.of(self.fitted)
        return self.task.predict(preprocessing.rest, preprocessing.run(inputs), self.thresholded)


def _checked(pieces: list[Predictions], field: str) -> Predictions:
    """The pieces as one, if all outputs are finite."""
    outputs = np.concatenate([piece.outputs for piece in pieces])
    if not np.isfinite(outputs).all():
        raise InputError(f"The model's predictions for {field} are not all finite.", field)
    return Predictions(outputs, np.concatenate([piece.decided for piece in pieces]))
