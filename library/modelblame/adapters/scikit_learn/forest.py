"""Decision trees, random forests and extra trees: which rows each tree drew, with what weight."""

from dataclasses import replace

import numpy as np

from modelblame.adapters.scikit_learn.trees import ScikitTrees
from modelblame.arrays import Array, Estimator, Floats
from modelblame.errors import Unsupported
from modelblame.influence.forest import Forest
from modelblame.influence.trees.leaf_index import TreeIndex
from modelblame.model.fit_data import FitData, class_weights
from modelblame.pieces import allocate, mapped


def forest(model: Estimator, data: FitData) -> Forest:
    if model.criterion == "absolute_error":
        raise Unsupported("its leaves hold medians")
    source, balancing = ScikitTrees(model), getattr(model, "class_weight", None)
    weights, bagged = _weights(model, data), getattr(model, "bootstrap", False)
    if bagged:
        same_size = model._n_samples == len(weights)
    else:  # A tree leaves out the rows that weigh nothing.
        same_size = source.trees[0].n_node_samples[0] in (len(weights), np.count_nonzero(weights))
    # A sample of another table says nothing of which of these rows a tree drew.
    draws, units = _draws(model) if bagged and same_size else (None, np.ones(1))
    family = Forest(
        TreeIndex(source, data.features),
        source.means(data.task.width),
        mapped(weights * units),
        draws,
        data.task.mean_link,
    )
    if balancing is not None:
        family.omits += ("that a relabelled row would take its new class's weight",)
    if model.monotonic_cst is not None:
        family.omits += ("monotonic constraints",)
    means_are_known = model.monotonic_cst is None and (units == 1).all()
    if not same_size:
        family.table_check = "mismatch"
    elif means_are_known and not (bagged and balancing == "balanced_subsample"):
        family.table_check = family.check_leaves(data.encoded)
    if family.table_check == "mismatch" and getattr(model, "warm_start", False):
        family.table_check = "unverifiable"  # Its earlier trees may have seen other rows.
    return family


def _draws(model: Estimator) -> tuple[Array, Floats]:
    """(trees, n): how often each tree's bootstrap sample drew each row, in (n,) units.

    A unit is 1, except for a row so heavy that its count would not fit in a byte.
    """
    rows = model._n_samples
    units, draws = np.ones(rows), allocate((len(model.estimators_), rows), np.uint8)
    if (weights := getattr(model, "_sample_weight", None)) is not None:
        units = np.maximum(np.ceil(model._n_samples_bootstrap * weights / weights.sum() / 160), 1)
    for tree, drawn in enumerate(model._get_estimators_indices()):
        draws[tree] = np.minimum(np.rint(np.bincount(drawn, minlength=rows) / units), 255)
    return draws, units


def _weights(model: Estimator, data: FitData) -> Floats:
    """(n,): each row's weight in its leaves' means, before the bootstrap."""
    # From scikit-learn 1.9 a forest balances weights, not rows, and spends them on its draws.
    recent = hasattr(model, "_sample_weight")
    if recent and model.bootstrap:
        if getattr(model, "class_weight", None) != "balanced_subsample":
            return np.ones(len(data.targets))
        data = replace(data, weights=np.ones(len(data.targets)))
    return data.weighted_by(class_weights(model, data, recent))
