"""CatBoost's trees and their leaves' values.

Ordered boosting and the bootstrap choose only the splits. The values that a model keeps are then
Newton steps over all its rows.
"""

import json
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Estimator, Features, Floats, Ints
from modelblame.errors import ModelError, Unsupported
from modelblame.influence.trees.source import EnsembleParameters, Topology, in_effect
from modelblame.model.fit_data import FitData
from modelblame.model.links import Link, Logit
from modelblame.pieces import scratch_folder

_DIFFERENTIABLE = {
    "RMSE": Link(),
    **dict.fromkeys(("Logloss", "CrossEntropy", "MultiClass"), Logit()),
}


class CatBoostTrees:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        sizes = estimator.get_tree_leaf_counts()
        if estimator.get_all_params().get("grow_policy", "SymmetricTree") == "SymmetricTree":
            trees = [_symmetric(int(size)) for size in sizes]
        else:
            trees = [_nested(tree) for tree in _exported(estimator)["trees"]]
        self.topology = Topology.from_children((left, right) for left, right, _ in trees)
        #: For each tree, the node of each of CatBoost's leaf numbers.
        self.nodes = [nodes for _, _, nodes in trees]

    def leaves(self, features: Features) -> Ints:
        numbers = self.estimator.calc_leaf_indexes(features).T
        return np.array([nodes[own] for nodes, own in zip(self.nodes, numbers, strict=True)])

    def parameters(self, data: FitData) -> EnsembleParameters:
        if not self.nodes:
            raise ModelError("The CatBoost model has no trees. Fit it first.")
        model, settings = self.estimator, self.estimator.get_all_params()
        loss, method = settings.get("loss_function"), settings.get("leaf_estimation_method")
        link, (scale, bias) = _DIFFERENTIABLE.get(loss), model.get_scale_and_bias()
        values = scale * self._values()
        lacks_a_class = 1 < values.shape[1] < data.task.n_classes
        if obstacle := in_effect(
            {
                "it does not record how it was trained": None in (loss, method),
                f"its loss is {loss}": link is None,
                "it keeps no score for a class without rows": lacks_a_class,
                # Under squared error a gradient step is a Newton step.
                f"its leaves are estimated by the {method} method": method != "Newton"
                and (loss, method) != ("RMSE", "Gradient"),
            }
        ):
            return EnsembleParameters(None, np.zeros(1), values[:, 0], obstacle[0])
        balance = settings.get("class_weights")
        balance = np.array(balance, dtype=np.float64) if balance else None
        weights, steps = data.weighted_by(balance), settings["leaf_estimation_iterations"]
        encodes_labels = bool(
            model.get_text_feature_indices()
            or model.get_embedding_feature_indices()
            or _counts_labels(model, data.features, settings)
        )
        return EnsembleParameters(
            link,
            np.zeros(values.shape[1]) + bias,
            values if values.shape[1] > 1 else values[:, 0],
            rate=scale * settings["learning_rate"],
            l2=settings["l2_leaf_reg"] * weights.mean(),
            newton_steps=steps,
            class_weights=balance,
            omits=in_effect(
                {
                    "what the labels taught CatBoost about categories or text": encodes_labels,
                    f"the exact path of each leaf's {steps} Newton steps": steps > 1,
                    "the shrinking of earlier trees": settings.get("model_shrink_rate"),
                    "Langevin noise": settings.get("langevin"),
                    "monotonic constraints": settings.get("monotone_constraints"),
                    "a scale set after training": scale != 1,
                }
            ),
            # CatBoost does not start from the mean when it is given a baseline.
            complete=bool(settings.get("boost_from_average")),
            encodes_labels=encodes_labels,
        )

    def _values(self) -> Floats:
        """(nodes, scores)."""
        starts = self.topology.starts
        leaves = np.concatenate([own + at for own, at in zip(self.nodes, starts, strict=False)])
        by_leaf = self.estimator.get_leaf_values().reshape(len(leaves), -1)
        values = np.zeros((starts[-1], by_leaf.shape[1]))
        values[leaves] = by_leaf
        return values


def _counts_labels(model: Estimator, features: Features, settings: dict[str, Any]) -> bool:
    """Whether a column has too many categories to be one-hot encoded, and so gets statistics."""
    places = model.get_cat_feature_indices()
    return bool(places) and bool(
        pd.DataFrame(features).iloc[:, places].nunique().max() > settings.get("one_hot_max_size", 2)
    )


def _symmetric(leaves: int) -> tuple[Ints, Ints, Ints]:
    """A full binary tree. Bit d of a leaf's number is its turn at depth d."""
    nodes = np.arange(2 * leaves - 1)
    left = np.where(nodes < leaves - 1, 2 * nodes + 1, -1)
    reached = np.zeros(leaves, dtype=np.int64)
    for depth in range(leaves.bit_length() - 1):
        reached = 2 * reached + 1 + ((np.arange(leaves) >> depth) & 1)
    return left, left + 1, reached


def _exported(estimator: Estimator) -> Any:
    from catboost import CatBoostError

    with scratch_folder() as folder:
        path = folder / "model.json"
        try:
            estimator.save_model(str(path), format="json")
        except CatBoostError:
            raise Unsupported("CatBoost cannot export its trees") from None
        return json.loads(path.read_text())


def _nested(root: dict[str, Any]) -> tuple[Ints, Ints, Ints]:
    """Number the nodes depth first, which is the order of CatBoost's leaves."""
    children: list[list[int]] = []

    def visit(node: dict[str, Any]) -> int:
        number = len(children)
        children.append([-1, -1])
        if "left" in node:
            children[number] = [visit(node["left"]), visit(node["right"])]
        return number

    visit(root)
    left, right = np.array(children).T
    return left, right, np.flatnonzero(left < 0)
