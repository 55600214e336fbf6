"""A multi-layer perceptron, as a linear model on its last hidden layer."""

from dataclasses import replace

import numpy as np
from sklearn.neural_network._base import ACTIVATIONS

from modelblame.arrays import Features, Floats, Matrix, as_matrix
from modelblame.families.linear import Fitted, Linear
from modelblame.model.links import Link, Log, Logit
from modelblame.sample import Sample

# Training stops short of the optimum, so it never exploited the directions that the data barely
# constrain. Their inverse curvature would swamp the ranking unless damped.
_DAMPING = 1e-3


class Perceptron(Linear):
    def describe(self, sample: Sample) -> Fitted:
        model = self.estimator
        links = {"identity": Link(), "exp": Log(), "logistic": Logit(), "softmax": Logit()}
        fit = Fitted(
            np.asarray(model.coefs_[-1], dtype=np.float64),
            np.asarray(model.intercepts_[-1], dtype=np.float64),
            link=links[model.out_activation_],
            precision=0.0,
            converged=False,
            omits=("the hidden layers, which are held fixed", "that training stops early"),
        )
        hidden = self.basis(sample.features)
        spread = float(np.var(hidden, axis=0).mean()) if len(model.coefs_) > 1 else 0.0
        return replace(fit, l2=model.alpha + _DAMPING * spread * sample.weights.sum())

    def __init__(self, estimator: object, sample: Sample) -> None:
        super().__init__(estimator, sample)
        self.exact = False

    def basis(self, features: Features) -> Matrix:
        model, layer = self.estimator, as_matrix(features)
        for weights, bias in zip(model.coefs_[:-1], model.intercepts_[:-1], strict=True):
            layer = np.asarray(layer @ weights + bias)
            ACTIVATIONS[model.activation](layer)
        return layer

    def held_out(self, sample: Sample) -> Floats | None:
        return None  # The hidden layers have seen every label too.
