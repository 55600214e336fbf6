"""CatBoost, read from its own JSON export. Only the trees' shapes are used."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from modelblame.arrays import Estimator, Features, Ints
from modelblame.errors import ModelError, Unsupported
from modelblame.influence.trees.source import EnsembleParameters, Topology
from modelblame.model.fit_data import FitData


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
        return EnsembleParameters(None, np.zeros(1), np.zeros(len(self.topology.parents)))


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

    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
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
