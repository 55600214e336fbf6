"""Decision trees, random forests and extra trees: which rows each tree drew, with what weight."""

import numpy as np

from modelblame.adapters.scikit_learn.trees import ScikitTrees
from modelblame.arrays import Array, Estimator, Floats
from modelblame.errors import Unsupported
from modelblame.influence.forest import Forest
from modelblame.influence.trees.leaf_index import TreeIndex
from modelblame.model.fit_data import FitData, class_counts, class_weights
from modelblame.model.links import Link, Share


def forest(model: Estimator, data: FitData) -> Forest:
    if model.criterion == "absolute_error":
        raise Unsupported("its leaves hold medians")
    source, balancing = ScikitTrees(model), getattr(model, "class_weight", None)
    family = Forest(
        TreeIndex(source, data.features),
        source.means(data.n_classes),
        _weights(model, data),
        _draws(model, len(data.targets)),
        Share() if data.is_classifier else Link(),
    )
    if balancing is not None:
        family.omits += ("that a relabelled row would take its new class's weight",)
    if model.monotonic_cst is not None:
        family.omits += ("monotonic constraints",)
    elif balancing != "balanced_subsample":
        family.table_check = family.check_leaves(data.encoded)
    return family


def _draws(model: Estimator, rows: int) -> Array | None:
    """(trees, n): how often each tree's bootstrap sample drew each row."""
    if not getattr(model, "bootstrap", False):
        return None
    draws = np.empty((len(model.estimators_), rows), dtype=np.uint8)
    for tree, drawn in enumerate(model._get_estimators_indices()):
        draws[tree] = np.minimum(np.bincount(drawn, minlength=rows)[:rows], 255)
    return draws


def _weights(model: Estimator, data: FitData) -> Floats:
    """(n,): each row's weight in its leaves' means, before the bootstrap."""
    setting = getattr(model, "class_weight", None)
    # From scikit-learn 1.9 a forest spends the weights on drawing its samples.
    drawn_by_weight = getattr(model, "bootstrap", False) and hasattr(model, "_sample_weight")
    if drawn_by_weight and setting != "balanced_subsample":
        return np.ones(len(data.targets))
    balance = class_weights(setting, model, class_counts(data)) if setting else None
    return data.weighted_by(balance) / (np.maximum(data.weights, 1e-300) if drawn_by_weight else 1)
