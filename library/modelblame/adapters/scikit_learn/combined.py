"""OneVsRestClassifier, VotingClassifier and VotingRegressor, around models of any library."""

from collections.abc import Callable
from typing import cast

import numpy as np

from modelblame.adapters.protocols import Reader
from modelblame.arrays import Estimator
from modelblame.errors import Unsupported
from modelblame.influence.combined import Mean, Nested, SideBySide, against_the_rest
from modelblame.influence.family import Family
from modelblame.influence.linear import Linear
from modelblame.influence.margin_losses import Margins
from modelblame.model.fit_data import FitData
from modelblame.model.links import ClassLink, Logit, Normalised


def _one_vs_rest(model: Estimator, data: FitData, inner: Reader) -> SideBySide:
    parts = [
        Nested(inner(binary, own), own.targets, raw=True)
        for binary, own in zip(model.estimators_, against_the_rest(data), strict=True)
    ]
    link = cast(ClassLink, parts[0].link)
    if len(parts) > 1:
        link = Normalised(link, unclaimed=0.0) if hasattr(model, "predict_proba") else Logit()
    first = parts[0].influence.first
    linear = type(first.family) in (Linear, Margins) and not first.submodel.steps
    return Margins(parts, link) if linear else SideBySide(parts, link)


def _voting(model: Estimator, data: FitData, inner: Reader) -> Mean:
    if getattr(model, "voting", "soft") == "hard":
        raise Unsupported("it counts hard votes")
    parts = [Nested(inner(voter, data), data.targets) for voter in model.estimators_]
    weights = np.ones(len(parts)) if model.weights is None else model._weights_not_none
    return Mean(parts, np.asarray(weights, dtype=float), data.task.mean_link)


#: For each estimator that joins whole models, what reads its derivative.
COMBINATIONS: dict[str, Callable[[Estimator, FitData, Reader], Family]] = {
    "sklearn.OneVsRestClassifier": _one_vs_rest,
    "sklearn._BaseVoting": _voting,
}
