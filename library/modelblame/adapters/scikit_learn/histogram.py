"""scikit-learn's HistGradientBoosting."""

import copy
from typing import Any

import numpy as np
from joblib import cpu_count

from modelblame.adapters.scikit_learn.trees import kept_rows
from modelblame.arrays import Estimator, Features, Ints
from modelblame.influence.trees.source import EnsembleParameters, Topology, in_effect
from modelblame.model.fit_data import FitData, class_weights
from modelblame.model.links import Link, Log, Logit

_LINKS = {
    "IdentityLink": Link(),
    "LogLink": Log(),
    "LogitLink": Logit(),
    "MultinomialLogit": Logit(),
}


class HistogramTrees:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        trees = [tree for trees in estimator._predictors for tree in trees]
        self.values = np.concatenate([tree.nodes["value"] for tree in trees])
        self.topology = Topology.from_children(_children(tree.nodes) for tree in trees)
        # There is no apply(), so the model's own traversal runs on trees that predict node numbers.
        self.numbered = [_numbered(tree) for tree in trees]

    def leaves(self, features: Features) -> Ints:
        rows = self.estimator._preprocess_X(features, reset=False)
        known, places = self.estimator._bin_mapper.make_known_categories_bitsets()
        threads = cpu_count() if len(rows) > 5000 else 1
        return np.array([t.predict(rows, known, places, threads) for t in self.numbered], np.int32)

    def parameters(self, data: FitData) -> EnsembleParameters:
        model = self.estimator
        link = _LINKS.get(type(model._loss.link).__name__)
        start = np.ravel(model._baseline_prediction).astype(np.float64)
        if model.loss not in ("log_loss", "squared_error", "poisson", "gamma"):
            return EnsembleParameters(link, start, self.values, f"its loss is {model.loss}")
        held_out = model.do_early_stopping_ and model.validation_fraction is not None
        # A validation set passed to fit() leaves no trace but the number of rows in the first tree.
        held_out &= model._predictors[0][0].nodes["count"][0] < len(data.targets)
        return EnsembleParameters(
            link,
            start,
            self.values,
            rate=model.learning_rate,
            l2=model.l2_regularization,
            power=2.0 if model.loss == "gamma" else 1.0,
            class_weights=class_weights(model, data),
            in_bag=kept_rows(model, data, model._random_seed) if held_out else True,
            omits=in_effect({"monotonic constraints": model.monotonic_cst is not None}),
        )


def _children(nodes: Any) -> tuple[Ints, Ints]:
    leaf = nodes["is_leaf"].astype(bool)
    return np.where(leaf, -1, nodes["left"].astype(int)), nodes["right"].astype(int)


def _numbered(tree: Any) -> Any:
    twin = copy.copy(tree)
    twin.nodes = tree.nodes.copy()
    twin.nodes["value"] = np.arange(len(tree.nodes))
    return twin
