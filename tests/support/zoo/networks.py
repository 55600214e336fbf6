"""Networks, with the weights of a scikit-learn perceptron. Only the first needs no PyTorch."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier, MLPRegressor

from modelblame.adapters.networks import Network
from modelblame.model.head import Head, Layer
from modelblame.model.tasks.squared_error import SquaredError
from tests.support.zoo.case import Case


class HiddenLayer:
    def __init__(self, model):
        self.coef, self.intercept = model.coefs_[0], model.intercepts_[0]

    def transform(self, rows):
        return np.maximum(np.asarray(rows) @ self.coef + self.intercept, 0)

    def with_early_states(self, inputs):
        return SimpleNamespace(transform=self.transform, width=0)

    def check(self, inputs, predict, task):
        """Like a bare module, it has no other way to predict."""

    def loss(self):
        return SquaredError()


def in_numpy(model):
    layer = Layer(model.coefs_[1], model.intercepts_[1])
    return Network((), HiddenLayer(model), Head(layer, getattr(model, "classes_", None)))


def in_pytorch(model):
    torch = pytest.importorskip("torch")
    first, last = (torch.nn.Linear(*coef.shape) for coef in model.coefs_)
    for layer, coef, bias in zip((first, last), model.coefs_, model.intercepts_, strict=True):
        layer.weight.data, layer.bias.data = torch.tensor(coef.T), torch.tensor(bias)
    return torch.nn.Sequential(first, torch.nn.ReLU(), torch.nn.Dropout(), last)


def perceptron(task):
    kind = MLPRegressor if task == "value" else MLPClassifier
    return lambda: kind(hidden_layer_sizes=(8,), solver="lbfgs", alpha=3, random_state=0)


NETWORKS = {
    f"{name}-{task}": Case(perceptron(task), task, "last-layer", check="unverifiable", unwrap=built)
    for name, built in [("network", in_numpy), ("pytorch", in_pytorch)]
    for task in ("value", "binary", "multi")
}
