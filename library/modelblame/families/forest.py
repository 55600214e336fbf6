"""Decision trees, random forests and extra trees, with their splits held fixed.

A leaf predicts the weighted mean of its rows' labels, so those weights are the derivative.
"""

import numpy as np

from modelblame.arrays import Array, Estimator, Features, Floats, Ints
from modelblame.errors import Unsupported
from modelblame.families.base import Family, compare
from modelblame.model.links import Link, Share
from modelblame.sample import Sample, class_counts, class_weights
from modelblame.trees.index import TreeIndex
from modelblame.trees.scikit import ScikitTrees

_FEWEST_TREES_FOR_OUT_OF_BAG = 30


class Forest(Family):
    differentiable = True
    votes_locally = True
    trees: TreeIndex

    def __init__(self, estimator: Estimator, sample: Sample) -> None:
        super().__init__(estimator, sample)
        if estimator.criterion == "absolute_error":
            raise Unsupported("its leaves hold medians")
        self.link = Share() if sample.n_classes else Link()
        self.omits = ("the trees' splits, which are held fixed",)
        source = ScikitTrees(estimator)
        self.trees = TreeIndex(source, sample.features)
        self.values = source.means(sample.n_classes)
        self.draws = _draws(estimator, len(sample.targets))
        self.weights = _weights(estimator, sample)
        totals = self.trees.totals(self.weights[:, None], self.draws)[:, 0]
        #: A unit of weight's share in the forest's prediction, by leaf.
        self.shares = np.divide(
            1 / len(self.trees), totals, np.zeros_like(totals), where=totals > 0
        )
        self._check(sample)

    def _check(self, sample: Sample) -> None:
        model = self.estimator
        balancing = getattr(model, "class_weight", None)
        if balancing is not None:
            self.omits += ("that a relabelled row would take its new class's weight",)
        if model.monotonic_cst is not None:
            self.omits += ("monotonic constraints",)
        elif balancing != "balanced_subsample":
            sums = self.trees.totals(self.weights[:, None] * sample.encoded, self.draws)
            ours = sums * self.shares[:, None] * len(self.trees)
            leaves = self.trees.shape.is_leaf
            self.table_check = compare(ours[leaves], self.values[leaves], sample.encoded)

    def probe(self, features: Features) -> Ints:
        return self.trees.nodes_of(features)

    def scores(self, probe: Ints) -> Floats:
        return np.asarray(self.values[probe].mean(axis=0))

    def pull(self, probe: Ints, seeds: Floats) -> Floats:
        table = np.zeros_like(self.values)
        np.add.at(table, probe, seeds * self.shares[probe][:, :, None])
        return self.trees.look_up(table, self.draws) * self.weights[:, None]

    def push(self, probe: Ints, rows: Ints, moves: Floats) -> Floats:
        nodes = self.trees.nodes_of_rows(rows)
        shares = self.shares[nodes] * (1 if self.draws is None else self.draws[:, rows])
        weights = self.trees.shared(nodes, probe, shares) * self.weights[rows, None]
        return weights[:, :, None] * moves[:, None, :]

    def held_out(self, sample: Sample) -> Floats | None:
        """Out-of-bag predictions: for each row, the trees that never drew it."""
        if self.draws is None or len(self.trees) < _FEWEST_TREES_FOR_OUT_OF_BAG:
            return None
        absent = (self.draws == 0).view(np.uint8)
        # One imagined vote for the mean keeps a row that every tree drew from dividing by zero.
        votes = self.trees.look_up(self.values, absent) + sample.encoded.mean(axis=0)
        return np.asarray(votes / (absent.sum(axis=0)[:, None] + 1))


def _draws(model: Estimator, rows: int) -> Array | None:
    """(trees, n): how often each tree's bootstrap sample drew each row."""
    if not getattr(model, "bootstrap", False):
        return None
    draws = np.empty((len(model.estimators_), rows), dtype=np.uint8)
    for tree, drawn in enumerate(model._get_estimators_indices()):
        draws[tree] = np.minimum(np.bincount(drawn, minlength=rows)[:rows], 255)
    return draws


def _weights(model: Estimator, sample: Sample) -> Floats:
    setting = getattr(model, "class_weight", None)
    # From scikit-learn 1.9 a forest spends the weights on drawing its samples.
    drawn_by_weight = getattr(model, "bootstrap", False) and hasattr(model, "_sample_weight")
    if drawn_by_weight and setting != "balanced_subsample":
        return np.ones(len(sample.targets))
    balance = class_weights(setting, model, class_counts(sample)) if setting else None
    return sample.weighted_by(balance) / (
        np.maximum(sample.weights, 1e-300) if drawn_by_weight else 1
    )
