"""A final estimator inside a shipped model, with whatever wraps it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy import sparse
from sklearn.model_selection import check_cv

from modelblame.arrays import Array, Estimator, Features, Ints
from modelblame.data.tables.frames import output_in_pandas
from modelblame.model.fit_data import FitData


@dataclass(frozen=True)
class Submodel:
    """A final estimator, and everything that stands between it and the outside.

    A model has one submodel, except that cross-validated calibration has one for each fold.
    """

    estimator: Estimator
    steps: tuple[Estimator, ...] = ()
    #: The calibrated classifier that turns this estimator's response into probabilities.
    calibration: Any = None
    #: The splitter that chose this submodel's rows, and which of its folds they are.
    fold: tuple[Any, int] | None = None
    target_transformer: Any = None
    #: The probability from which a wrapper predicts its positive class (None: the second).
    threshold: tuple[float, Any] | None = None
    #: How labels shaped the model other than through the final estimator's fit.
    omits: tuple[str, ...] = ()
    #: False when `steps` cannot give back the very rows that the estimator was trained on.
    replayable: bool = True
    #: True when one of the `steps` learned from the labels.
    supervised: bool = False
    #: True when the estimator is a subclass that predicts in its own way.
    altered: bool = False

    def transform(self, inputs: Features) -> Features:
        """Raw inputs as the final estimator sees them, with any frame as a pandas one."""
        for step in self.steps:
            inputs = step.transform(inputs)
        if sparse.issparse(inputs):
            return inputs.tocsr()
        inputs = output_in_pandas(inputs)
        return inputs if hasattr(inputs, "iloc") or isinstance(inputs, list) else np.asarray(inputs)

    def rescale(self, direction: Literal["transform", "inverse_transform"], values: Array) -> Array:
        """Labels to the scale that the estimator was fitted on, or back. Any shape is kept."""
        if self.target_transformer is None or not values.size:
            return values
        with np.errstate(all="ignore"):
            moved = getattr(self.target_transformer, direction)(values.reshape(-1, 1))
        return np.asarray(moved, dtype=np.float64).reshape(values.shape)

    def sees(self, data: FitData) -> FitData:
        """Raw rows and labels as the final estimator sees them."""
        targets = self.rescale("transform", data.targets)
        return replace(data, features=self.transform(data.features), targets=targets)

    def trained_rows(self, labels: Array) -> Ints | slice:
        """The positions of the rows that the estimator was fitted on."""
        if self.fold is None:
            return slice(None)
        splitter, number = self.fold
        folds = list(check_cv(splitter, labels, classifier=True).split(labels, labels))
        return np.asarray(folds[number][0])

    def omitting(self, what: str) -> "Submodel":
        return replace(self, omits=(*self.omits, what))


class Chain:
    """Fitted steps before a newly fitted estimator. Unlike a Pipeline, it takes any estimator."""

    def __init__(self, steps: tuple[Estimator, ...], final: Estimator) -> None:
        self.submodel = Submodel(final, steps)

    def __getattr__(self, name: str) -> Any:
        if name not in ("classes_", "predict", "predict_proba", "decision_function"):
            raise AttributeError(name)
        found = getattr(self.submodel.estimator, name)
        return (lambda inputs: found(self.submodel.transform(inputs))) if callable(found) else found
