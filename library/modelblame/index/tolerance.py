"""The tolerance of a regressor that was registered without one."""

from dataclasses import replace

import numpy as np

from modelblame.arrays import Floats
from modelblame.data.tables.dataset import Dataset
from modelblame.influence.whole_model import Influence
from modelblame.model.deployed import Model
from modelblame.model.tasks import Task
from modelblame.model.tasks.quantile import Quantile
from modelblame.model.tasks.regression import Regression
from modelblame.model.tasks.squared_error import SquaredError
from modelblame.pieces import by_rows


def with_typical_error(
    task: Regression, model: Model, influence: Influence, training: Dataset
) -> Task:
    """The model's task, allowing the loss or, if that is squared, the error that it typically has.

    For a log target that is the share `1 - exp(-s)`, where `s` is the typical size of
    `log(prediction / label)`: the fall that an error of `s` makes, which is always under 100%.
    A label of 0 is then allowed as much as the smallest positive one.
    """
    if (outputs := influence.fitted_outputs()) is None:
        outputs = by_rows(
            lambda rows: model.predict(training.inputs(rows), "training_data").outputs,
            len(training),
            training.width,
        )
    predictions, labels = outputs[:, 0], training.targets
    positive = (predictions > 0) & (labels > 0)
    logged = labels.min() >= 0 and _fits_logarithms(influence, labels[positive])
    if isinstance(task, SquaredError) and not logged:
        return replace(task, tolerance=_root_mean_square(predictions - labels))
    if isinstance(task, Quantile) or not logged:
        return replace(task, loss_tolerance=task.typical_loss(task.losses(outputs, labels)))
    share = -np.expm1(-_root_mean_square(np.log(predictions[positive] / labels[positive])))
    floor = 0.0 if labels.all() else share * labels[labels > 0].min()
    return replace(task, tolerance=float(floor), relative_tolerance=float(share))


def _root_mean_square(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _fits_logarithms(influence: Influence, labels: Floats) -> bool:
    """Whether the estimator's targets follow the labels' logarithms better than the labels."""
    if influence.first.submodel.target_transformer is None or len(np.unique(labels)) < 3:
        return False
    plain, logged = np.abs(
        np.corrcoef([influence.to_fitted(labels), labels, np.log(labels)])[0, 1:]
    )
    return bool(logged > plain)
