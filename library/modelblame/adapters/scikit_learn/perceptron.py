"""The last layer of MLPClassifier and MLPRegressor, and of other libraries' networks."""

from functools import partial

import numpy as np
from sklearn.neural_network._base import ACTIVATIONS
from sklearn.preprocessing import StandardScaler

from modelblame.arrays import Estimator, Features, Matrix, as_matrix, take
from modelblame.influence.linear import LastLayer, LinearFit
from modelblame.model.fit_data import FitData
from modelblame.model.head import Head
from modelblame.model.links import Link, Log, Logit
from modelblame.pieces import batches, mapped

# Training stops short of the optimum, so it never exploited the directions that the data barely
# constrain. Their inverse curvature would swamp the ranking unless damped.
_DAMPING = 1e-3
_OMITS = ("the hidden layers, which are held fixed", "that training stops early")


def perceptron(model: Estimator, data: FitData) -> LastLayer:
    """The output layer, with a damping term added to its penalty."""
    links = {"identity": Link(), "exp": Log(), "logistic": Logit(), "softmax": Logit()}
    basis, spread = partial(_last_hidden_layer, model), 0.0
    if len(model.coefs_) > 1:
        scaler, widest = StandardScaler(), max(len(weights) for weights in model.coefs_)
        for batch in batches(len(data.targets), widest):
            scaler.partial_fit(basis(take(data.features, batch)))
        spread = float(scaler.var_.mean())
    fit = LinearFit(
        np.asarray(model.coefs_[-1], dtype=np.float64),
        np.asarray(model.intercepts_[-1], dtype=np.float64),
        link=links[model.out_activation_],
        l2=model.alpha + _DAMPING * spread * data.weights.sum(),
        omits=_OMITS,
    )
    return LastLayer(fit, data, basis)


def head(model: Head, data: FitData) -> LastLayer:
    layer = model.layer
    fit = LinearFit(
        layer.coef,
        layer.intercept,
        link=model.link,
        l2=model.damping,
        constant=float(layer.has_intercept),
        embedded=True,
        omits=_OMITS,
    )
    family = LastLayer(fit, data, as_matrix)
    slopes = model.label_slopes(model.start.margins(family.design.matrix), data)
    family.label_weights = mapped(family.label_weights * slopes)
    return family


def _last_hidden_layer(model: Estimator, features: Features) -> Matrix:
    """(rows, units): the forward pass, short of the output layer."""
    layer = as_matrix(features)
    for weights, bias in zip(model.coefs_[:-1], model.intercepts_[:-1], strict=True):
        layer = np.asarray(layer @ weights + bias)
        ACTIVATIONS[model.activation](layer)
    return layer
