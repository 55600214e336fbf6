"""The task of a model, with the loss that it was trained to lower."""

import numpy as np

from modelblame.adapters import adapter_of
from modelblame.adapters.inspection import submodels_of
from modelblame.adapters.networks import Network
from modelblame.adapters.protocols import NamesLoss
from modelblame.adapters.rankers import ranking_of
from modelblame.arrays import Array, Estimator
from modelblame.errors import InputError, ModelError, Unsupported
from modelblame.model.lineage import name_of, reading
from modelblame.model.submodel import Submodel
from modelblame.model.tasks import Task, task_of
from modelblame.model.tasks.absolute_error import AbsoluteError
from modelblame.model.tasks.deviance import Tweedie
from modelblame.model.tasks.losses import loss_named, parse_loss
from modelblame.model.tasks.quantile import Quantile
from modelblame.model.tasks.regression import Regression
from modelblame.model.tasks.squared_error import SquaredError


def own_task(fitted: Estimator, labels: Array, stated: str | None = None) -> Task:
    """`stated` is the caller's `loss`, which takes the place of whatever the model records."""
    task = ranking_of(submodels_of(fitted)[0].estimator) or task_of(fitted)
    if type(task) is SquaredError:
        return regression_task(fitted, labels) if stated is None else parse_loss(stated)
    if stated is not None:
        raise InputError("loss applies only to a model that predicts one value.", "loss", stated)
    return task


def regression_task(fitted: Estimator, labels: Array) -> Regression:
    """Raises `ModelError` for an unknown objective. A model that names none has squared error."""
    submodel = submodels_of(fitted)[0]
    estimator, adapter = submodel.estimator, adapter_of(submodel.estimator)
    if not isinstance(adapter, NamesLoss):
        return SquaredError()
    with reading(estimator):
        try:
            if isinstance(fitted, Network):
                return fitted.encoder.loss()
            fitted_labels = submodel.rescale("transform", labels)
            task = adapter.loss(estimator, lambda part: regression_task(part, fitted_labels))
            return _untransformed(task, submodel, fitted_labels)
        except Unsupported as objective:
            raise ModelError(
                f"The {name_of(estimator).removeprefix('Native')} was trained with {objective}, "
                "which modelblame does not know, so it cannot tell which predictions are wrong. If "
                "they are values on the labels' scale, give the loss to judge them by, such as "
                'loss="squared_error" or loss="quantile:0.9". Otherwise train it with a built-in '
                "regression objective."
            ) from None


def _untransformed(task: Regression, submodel: Submodel, fitted_labels: Array) -> Regression:
    """The task on the labels' own scale. A quantile of log prices is that quantile of prices."""
    if submodel.target_transformer is None or isinstance(task, SquaredError | AbsoluteError):
        return task
    step = 1e-3 * (fitted_labels.std() or 1)
    around = np.median(fitted_labels) + np.array([-step, step])
    slope = float(np.diff(submodel.rescale("inverse_transform", around))[0] / (2 * step))
    if isinstance(task, Quantile):
        return task if slope > 0 else loss_named(task.loss, 1 - task.loss_parameter)
    if task.parameter is not None and task.parameter.is_amount:
        return loss_named(task.loss, task.loss_parameter * abs(slope))
    labels = submodel.rescale("inverse_transform", fitted_labels)
    if isinstance(task, Tweedie) and np.allclose(labels, slope * fitted_labels, rtol=1e-4):
        return task
    raise Unsupported(f"the {task.loss} loss on transformed labels")
