"""Features that do not hold a row's own label, although a step of the pipeline learned from it."""

import copy
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from modelblame.adapters.scikit_learn.wrappers import (
    encodes_labels,
    learns_from_labels,
    transformers_in,
)
from modelblame.arrays import Array, Estimator, Features, Ints, take
from modelblame.model.folds import folds_of
from modelblame.model.lineage import is_a
from modelblame.model.submodel import Submodel


def label_free_features(
    submodel: Submodel, inputs: Features, targets: Array, queries: Ints | None = None
) -> Features:
    """The rows after as many of the steps as can be taken without each row's own label.

    Encoders are cross-fitted (Chernozhukov et al. 2018): each fold is encoded by what the other
    folds teach. Selectors and projections would give each fold other columns, so the features
    stop short of them, as they do of an encoder that cannot be fitted again.
    """
    plain = tuple(takewhile(lambda step: not _is_supervised(step), submodel.steps))
    inputs = replace(submodel, steps=plain).transform(inputs)
    steps = tuple(takewhile(_can_cross_fit, submodel.steps[len(plain) :]))
    if not steps:
        return inputs
    folds = folds_of(len(targets), queries)
    try:
        pieces = []
        for fitting, held in folds:
            refitted = _refitted_in_turn(steps, take(inputs, fitting), targets[fitting])
            pieces.append(replace(submodel, steps=refitted).transform(take(inputs, held)))
        stacked = _stacked(pieces)
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001 - the features before these steps hold no label either.
        return inputs
    return take(stacked, np.argsort(np.concatenate([held for _, held in folds])))


def _is_supervised(step: Estimator) -> bool:
    return any(map(learns_from_labels, transformers_in(step)))


def _can_cross_fit(step: Estimator) -> bool:
    return all(map(encodes_labels, filter(learns_from_labels, transformers_in(step))))


def _refitted_in_turn(
    steps: tuple[Estimator, ...], inputs: Features, targets: Array
) -> tuple[Estimator, ...]:
    refitted = []
    for place, step in enumerate(steps):
        refitted.append(_refitted(step, inputs, targets))
        if transformers_in(step) and any(map(_is_supervised, steps[place + 1 :])):
            inputs = refitted[-1].transform(inputs)
    return tuple(refitted)


def _refitted(step: Estimator, inputs: Features, targets: Array) -> Estimator:
    """A copy in which only the transformers that learn from labels have been fitted again."""
    if not _is_supervised(step):
        return step
    twin = copy.copy(step)
    if is_a(step, "sklearn.ColumnTransformer"):
        twin.transformers_ = [
            (name, _refitted(inner, _safe_indexing(inputs, columns, axis=1), targets), columns)
            for name, inner, columns in step.transformers_
        ]
    elif is_a(step, "sklearn.FeatureUnion"):
        twin.transformer_list = [
            (name, _refitted(inner, inputs, targets)) for name, inner in step.transformer_list
        ]
    elif is_a(step, "sklearn.Pipeline"):
        names, steps = zip(*step.steps, strict=True)
        twin.steps = list(zip(names, _refitted_in_turn(steps, inputs, targets), strict=True))
    else:
        twin = clone(step, safe=False)
        twin.fit(inputs, pd.Series(targets, inputs.index) if hasattr(inputs, "iloc") else targets)
    return twin


def _stacked(pieces: list[Features]) -> Features:
    if sparse.issparse(pieces[0]):
        return sparse.vstack(pieces, format="csr")
    return pd.concat(pieces) if hasattr(pieces[0], "iloc") else np.concatenate(pieces)
