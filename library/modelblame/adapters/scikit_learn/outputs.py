"""Take an estimator with several outputs apart, into one estimator for each that predicts alike."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import LabelBinarizer

from modelblame.arrays import Estimator, Features
from modelblame.errors import Unsupported

#: Takes apart an estimator inside a wrapper, whatever its library.
Splitter: TypeAlias = Callable[[Estimator], list[Estimator]]
ONE_OUTPUT = "it has only one"


class EarlierOutputs(BaseEstimator):  # type: ignore[misc]
    """A step that adds to the features what the earlier links of a chain predict."""

    def __init__(self, links: Sequence[Estimator], method: str) -> None:
        self.links, self.method = links, method

    def fit(self, X: Features, y: Any = None) -> Self:
        return self

    def transform(self, X: Features) -> Features:
        rows = X if sparse.issparse(X) else np.asarray(X, dtype=np.float64)
        for link in self.links:
            answers = np.asarray(getattr(link, self.method)(rows), dtype=np.float64)
            column = answers.reshape(len(answers), -1)[:, -1:]
            is_sparse = sparse.issparse(rows)
            rows = sparse.hstack([rows, column], "csr") if is_sparse else np.hstack([rows, column])
        return rows


def altered(estimator: Estimator, **attributes: Any) -> Estimator:
    """A shallow copy with other attributes."""
    other = copy.copy(estimator)
    vars(other).update(attributes)
    return other


def _pipeline(fitted: Estimator, split: Splitter) -> list[Estimator]:
    *steps, (name, final) = fitted.steps
    return [altered(fitted, steps=[*steps, (name, own)]) for own in split(final)]


def _one_vs_rest(fitted: Estimator, split: Splitter) -> list[Estimator]:
    if not fitted.multilabel_:
        raise Unsupported(ONE_OUTPUT)
    if not all(hasattr(own, "classes_") for own in fitted.estimators_):
        raise Unsupported("one of its labels is the same in every training row")
    return list(fitted.estimators_)


def _chain(fitted: Estimator, split: Splitter) -> list[Estimator]:
    links, method = fitted.estimators_, getattr(fitted, "chain_method_", "predict")
    inputs = {name: value for name, value in vars(fitted).items() if name.endswith("_in_")}
    views = [
        Pipeline([("chain", altered(EarlierOutputs(links[:n], method), **inputs)), ("link", link)])
        for n, link in enumerate(links)
    ]
    return [views[place] for place in np.argsort(fitted.order_)]


def _two_classes(fitted: Estimator) -> dict[str, Any]:
    """What makes a classifier of several labels one of a single label. Empty for a regressor."""
    if (binarizer := getattr(fitted, "_label_binarizer", None)) is None:
        return {}
    if binarizer.y_type_ != "multilabel-indicator":
        raise Unsupported(ONE_OUTPUT)
    single = LabelBinarizer(neg_label=binarizer.neg_label).fit([0, 1])
    return {"_label_binarizer": single, "classes_": single.classes_}


def _linear(fitted: Estimator, split: Splitter) -> list[Estimator]:
    if fitted.coef_.ndim < 2:
        raise Unsupported(ONE_OUTPUT)
    classes, count = _two_classes(fitted), len(fitted.coef_)
    names = ("intercept_", "alpha", "alpha_", "dual_gap_", "n_iter_")
    # Each of these is either one number, or one for each output.
    held = vars(fitted)
    each = {name: held[name] for name in names if np.size(held.get(name, 0)) == count > 1}
    return [
        altered(
            fitted,
            coef_=fitted.coef_[[place] if classes else place],
            **{name: values[place] for name, values in each.items()},
            **classes,
        )
        for place in range(count)
    ]


def _shared_penalty(fitted: Estimator, split: Splitter) -> list[Estimator]:
    raise Unsupported("its penalty ties its outputs together")


def _perceptron(fitted: Estimator, split: Splitter) -> list[Estimator]:
    (*weights, last), (*biases, bias) = fitted.coefs_, fitted.intercepts_
    return [
        altered(
            fitted,
            coefs_=[*weights, last[:, [place]]],
            intercepts_=[*biases, bias[[place]]],
            n_outputs_=1,
            **_two_classes(fitted),
        )
        for place in range(fitted.n_outputs_)
    ]


def _classes(fitted: Estimator, place: int) -> dict[str, Any]:
    names = ("classes_", "n_classes_")
    return {name: getattr(fitted, name)[place] for name in names if hasattr(fitted, name)}


def _neighbours(fitted: Estimator, split: Splitter) -> list[Estimator]:
    if fitted._y.ndim < 2:
        raise Unsupported(ONE_OUTPUT)
    return [
        altered(fitted, _y=labels.copy(), outputs_2d_=False, **_classes(fitted, place))
        for place, labels in enumerate(fitted._y.T)
    ]


def _tree(fitted: Estimator, split: Splitter) -> list[Estimator]:
    if fitted.n_outputs_ < 2:
        raise Unsupported(ONE_OUTPUT)
    kind, (features, widths, _), state = fitted.tree_.__reduce__()
    views = []
    for place, width in enumerate(widths):
        tree = kind(features, widths[[place]], 1)
        values = np.ascontiguousarray(state["values"][:, [place], :width])
        tree.__setstate__(state | {"values": values})
        views.append(altered(fitted, tree_=tree, n_outputs_=1, **_classes(fitted, place)))
    return views


def _forest(fitted: Estimator, split: Splitter) -> list[Estimator]:
    by_output = zip(*map(split, fitted.estimators_), strict=True)
    return [
        altered(fitted, estimators_=list(trees), n_outputs_=1, **_classes(fitted, place))
        for place, trees in enumerate(by_output)
    ]


SPLITTERS: dict[str, Callable[[Estimator, Splitter], list[Estimator]]] = {
    "sklearn.Pipeline": _pipeline,
    "sklearn.BaseSearchCV": lambda fitted, split: split(fitted.best_estimator_),
    "sklearn.FrozenEstimator": lambda fitted, split: split(fitted.estimator),
    "sklearn._MultiOutputEstimator": lambda fitted, split: list(fitted.estimators_),
    "sklearn.OneVsRestClassifier": _one_vs_rest,
    "sklearn._BaseChain": _chain,
    "sklearn.LinearRegression": _linear,
    "sklearn._BaseRidge": _linear,
    "sklearn._BaseRidgeCV": _linear,
    "sklearn.ElasticNet": _linear,
    "sklearn.MultiTaskElasticNet": _shared_penalty,
    "sklearn.BaseMultilayerPerceptron": _perceptron,
    "sklearn.KNeighborsClassifier": _neighbours,
    "sklearn.KNeighborsRegressor": _neighbours,
    "sklearn.BaseDecisionTree": _tree,
    "sklearn.BaseForest": _forest,
}
