"""What the rest of the data says that each training row's label should be."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.preprocessing import normalize

from modelblame.arrays import Array, Estimator, Floats, Ints, Matrix, blocks, dense
from modelblame.space import Space

_MOST_NARROW_COLUMNS = 300
_MOST_JUDGE_ROWS = 20_000
_NORMAL_MAD = 0.6745
_DISTRUST = 0.2
_WORD_SMOOTHING = 0.3


@dataclass(frozen=True)
class Beliefs:
    """`outputs` is (n, classes) probabilities or (n, 1) values, none from the row's own label."""

    outputs: Floats
    #: Regression: the typical distance of a label from its belief.
    scale: float | None = None
    #: Classes: (classes, n) probabilities for ranking, which do not take the labels on trust.
    cautious: Floats | None = None

    @classmethod
    def about(cls, outputs: Floats, targets: Array, n_classes: int) -> "Beliefs":
        if n_classes:
            return cls(np.ascontiguousarray(outputs), cautious=_cautious(outputs, targets))
        values = np.clip(np.nan_to_num(outputs, nan=targets.mean()), targets.min(), targets.max())
        errors = np.abs(values[:, 0] - targets)
        return cls(values, max(np.median(errors) / _NORMAL_MAD, errors.mean() / 2, 1e-300))

    def heeding(self, opinion: Floats, targets: Array) -> "Beliefs":
        """Give other (n, classes) probabilities an equal say in the ranking."""
        return replace(self, cautious=_cautious((self.outputs + opinion) / 2, targets))

    def doubt(self, rows: Ints, targets: Array) -> Floats:
        """For regression, how much less likely the label is than the belief, as a normal error."""
        if self.scale is None:
            return np.clip(1 - self.outputs[rows, targets[rows]], 0, 1)
        errors = np.minimum(np.abs(self.outputs[rows, 0] - targets[rows]), 40 * self.scale)
        return np.asarray(-np.expm1(-0.5 * (errors / self.scale) ** 2))


def _cautious(outputs: Floats, targets: Array) -> Floats:
    """Beliefs are learned from the labels, so they vouch for any mistake that is systematic.

    Labellers who overuse a class inflate its prior, so the prior is divided out. And a share of
    belief is spread evenly over the classes, so that no row with a large gain stays hidden.
    """
    even = np.ascontiguousarray(outputs.T) / _prior(targets, outputs.shape[1])[:, None]
    even *= (1 - _DISTRUST) / np.maximum(even.sum(axis=0), 1e-300)
    return even + _DISTRUST / len(even)


def judge(space: Space, targets: Array, n_classes: int) -> Floats:
    """Predict each row from the others with a model of our own, when the family cannot.

    A forest judges narrow data out of bag, and a linear model judges wide data out of fold.
    On word counts naive Bayes has an equal say, since noisy labels sway it less.
    """
    matrix = space.standardised()
    if matrix.shape[1] <= _MOST_NARROW_COLUMNS:
        return _out_of_bag(matrix, targets, n_classes)
    matrix = normalize(matrix)
    if not sparse.issparse(matrix):
        return _out_of_fold(matrix, targets, n_classes)
    matrix = matrix[:, np.unique(matrix.indices)]
    outputs = _out_of_fold(matrix, targets, n_classes)
    if not n_classes or matrix.data.min() < 0:
        return outputs
    prior = _prior(targets, n_classes)
    evidence = normalize(outputs / prior, "l1") + _naive_bayes(matrix, targets, prior)
    return np.asarray(normalize(evidence * prior, "l1"))


def _naive_bayes(words: Matrix, targets: Array, prior: Floats) -> Floats:
    """Leave-one-out probabilities, with every class given the same weight."""
    cells, scores = words.tocoo(), np.empty((len(targets), len(prior)))
    for label, share in enumerate(prior):
        own = cells.data * (targets[cells.row] == label) / (share * len(prior))
        counts = np.bincount(cells.col, own, words.shape[1]) + _WORD_SMOOTHING
        likelihoods = np.log((counts[cells.col] - own) / counts.sum())
        scores[:, label] = np.bincount(cells.row, cells.data * likelihoods, len(targets))
    return np.asarray(softmax(scores, axis=1))


def _out_of_bag(matrix: Matrix, targets: Array, n_classes: int) -> Floats:
    chosen = _at_most(np.arange(len(targets)))
    kind = RandomForestClassifier if n_classes else RandomForestRegressor
    forest = kind(60, min_samples_leaf=3, max_features="sqrt" if n_classes else 0.5, random_state=0)
    rows = dense(matrix[chosen]).astype(np.float32)
    forest.set_params(n_jobs=-1 if len(chosen) > 2000 else 1).fit(rows, targets[chosen])
    outputs = np.tile(_prior(targets, n_classes), (len(targets), 1))
    if len(chosen) < len(targets):
        for block in blocks(len(targets), 100_000):
            outputs[block] = _predict(forest, dense(matrix[block]), n_classes)
    # One imagined vote for the prior covers a row that every tree drew.
    totals, votes = np.tile(_prior(targets, n_classes), (len(chosen), 1)), np.ones(len(chosen))
    for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        if (absent := np.bincount(drawn, minlength=len(chosen)) == 0).any():
            totals[absent] += _predict(tree, rows[absent], n_classes, forest)
            votes += absent
    outputs[chosen] = totals / votes[:, None]
    return outputs


def _out_of_fold(matrix: Matrix, targets: Array, n_classes: int) -> Floats:
    outputs = np.tile(_prior(targets, n_classes), (len(targets), 1))
    for fitting, judged in KFold(min(5, len(targets)), shuffle=True, random_state=0).split(targets):
        fitting = _at_most(fitting)
        if np.ptp(targets[fitting]):
            model = LogisticRegression(max_iter=300) if n_classes else Ridge()
            model.fit(matrix[fitting], targets[fitting])
            outputs[judged] = _predict(model, matrix[judged], n_classes)
    return outputs


def _at_most(rows: Ints) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_JUDGE_ROWS])


def _prior(targets: Array, n_classes: int) -> Floats:
    if n_classes:
        return np.bincount(targets, minlength=n_classes) / len(targets)
    return np.array([targets.mean()])


def _predict(model: Estimator, rows: Matrix, n_classes: int, owner: Estimator = None) -> Floats:
    if not n_classes:
        return np.asarray(model.predict(rows))[:, None]
    outputs = np.zeros((rows.shape[0], n_classes))
    outputs[:, (model if owner is None else owner).classes_] = model.predict_proba(rows)
    return outputs
