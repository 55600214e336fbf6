"""What the rest of the data says that each training row's label should be.

A belief is an out-of-sample prediction, as in confident learning (Northcutt et al. 2021).
"""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import normalize

from modelblame.arrays import Array, Estimator, Floats, Ints, Matrix, dense, spaced
from modelblame.doubt.class_noise import ClassNoise, rarity, smoothed
from modelblame.doubt.feature_space import FeatureSpace
from modelblame.doubt.grade_noise import MOST_GRADES, GradeNoise
from modelblame.doubt.label_noise import LabelNoise
from modelblame.model.folds import folds_of
from modelblame.model.tasks import Task
from modelblame.pieces import batches, by_rows, map_rows, mapped, width_of

_MOST_NARROW_COLUMNS = 300
_MOST_FITTED_ROWS = 20_000
_WORD_SMOOTHING = 0.3
# Embeddings are cut to this length, so a linear model is too stiff to learn one topic's labels.
_EMBEDDING_LENGTH = 0.5
# Such a model is unsure of everything, so its probabilities are raised to this power.
_SHARPENING = 4.0
# The odds that the given label has over any other, before a row's content is seen.
_TRUST = 300.0
# An early layer has learned fewer wrong labels, so it counts this many times as much as the last.
_FIRST_LAYER_SAY = 3.0


@dataclass(frozen=True)
class Beliefs:
    """`outputs` is (n, classes) probabilities or (n, 1) values, none from the row's own label."""

    outputs: Floats
    #: Regression: how labels scatter around their beliefs.
    noise: LabelNoise | None = None
    #: Classes: (classes, n) float32 probabilities that do not take the labels on trust.
    smoothed: Floats | None = None
    #: Classes: each one's share of the training labels.
    prior: Floats | None = None
    #: Classes: how often labels are wrong.
    class_noise: ClassNoise | None = None
    #: A network's classes: (classes, n) probabilities that also count the row's own label.
    posterior: Floats | None = None
    #: A ranker's grades: (n,) the share of the rows like each one that wrongly have its grade.
    wrong_nearby: Floats | None = None

    @classmethod
    def about(
        cls, outputs: Floats, targets: Array, task: Task, trend: Floats | None = None
    ) -> "Beliefs":
        """From (n, classes) or (n, 1) out-of-sample outputs, and a stiff model's (n, classes)."""
        if task.is_classifier:
            prior = _prior(targets, task)
            if rarity(prior).any():
                outputs = with_prior(outputs, outputs[spaced(len(outputs), 50_000)], prior)
            outputs = mapped(np.ascontiguousarray(outputs))
            return cls.of_classes(outputs, targets, prior, trend)
        values = np.clip(np.nan_to_num(outputs, nan=targets.mean()), targets.min(), targets.max())
        noise = GradeNoise if task.ranks and len(np.unique(targets)) <= MOST_GRADES else LabelNoise
        return cls(mapped(values), noise.fit(values[:, 0], targets))

    @classmethod
    def of_classes(
        cls, outputs: Floats, targets: Ints, prior: Floats, trend: Floats | None = None
    ) -> "Beliefs":
        """From (n, classes) probabilities that need no correction."""
        chances = smoothed(outputs, targets, prior, trend)
        noise = ClassNoise.fit(chances, targets, prior)
        return cls(outputs, smoothed=chances, prior=prior, class_noise=noise)

    @classmethod
    def from_features(
        cls,
        space: FeatureSpace,
        targets: Array,
        task: Task,
        queries: Ints | None = None,
        trend: Floats | None = None,
    ) -> "Beliefs":
        """By a model of our own, where the deployed one cannot predict its rows out of sample."""
        matrix = space.standardised()
        if queries is not None:
            beliefs = cls.about(_out_of_query(matrix, targets, task, queries), targets, task)
            if not (isinstance(beliefs.noise, GradeNoise) and _is_narrow(matrix)):
                return beliefs
            doubts = beliefs.doubt(np.arange(len(targets)), targets)
            return replace(beliefs, wrong_nearby=_wrong_nearby(matrix, targets, doubts, queries))
        return cls.about(_out_of_sample(matrix, targets, task), targets, task, trend)

    @classmethod
    def about_network(
        cls, layers: list[FeatureSpace], words: FeatureSpace | None, targets: Ints, task: Task
    ) -> "Beliefs":
        """A classifier's, from its rows' states in some layers, and their texts' words.

        Each layer gives an opinion, in which the words have an equal say. The first counts most.
        """
        opinions = [_out_of_fold(_shortened(layer), targets, task) for layer in layers]
        if words is not None:
            of_words = _out_of_sample(words.standardised(), targets, task)
            opinions = [(own + of_words) / 2 for own in opinions]
        says = [_FIRST_LAYER_SAY, *np.ones(len(layers) - 1)]
        beliefs = cls.about(np.average(opinions, axis=0, weights=says), targets, task)
        if rarity(prior := _prior(targets, task)).any():
            return beliefs  # Without its prior, nearly every row would seem to be of a rare class.
        # Posteriors are averaged, so a layer that vouches for every label cannot overrule another.
        each = [_posterior(own, prior, targets) for own in opinions]
        posterior = np.average(each, axis=0, weights=says)
        return replace(beliefs, posterior=mapped(np.ascontiguousarray(posterior)))

    def doubt(self, rows: Ints, targets: Array) -> Floats:
        """(rows,): the probability that each one's label is wrong."""
        if self.posterior is not None:
            return np.asarray(1 - self.posterior[targets[rows], rows]).clip(0)
        if self.noise is None:
            chances = np.asarray(self.smoothed)[:, rows]
            return cast(ClassNoise, self.class_noise).doubt(chances, targets[rows])
        return self.noise.doubt(self.outputs[rows, 0], targets[rows])


def with_prior(outputs: Floats, sample: Floats, prior: Floats) -> Floats:
    """(n, classes) probabilities, under the factors that give a `sample` of such the prior as mean.

    That undoes whatever tilted the model toward a rare class, be it class weights or resampling.
    """
    factors = class_factors(np.maximum(sample, 1e-12), prior, rounds=30)
    return np.asarray(map_rows(lambda p: normalize(np.maximum(p, 1e-12) * factors, "l1"), outputs))


def class_factors(sample: Floats, shares: Floats, rounds: int) -> Floats:
    """(classes,): the factors that give (rows, classes) positive chances these mean shares.

    They are found by iterative proportional fitting, also known as Sinkhorn's scaling.
    """
    factors = np.ones(len(shares))
    for _ in range(rounds):
        factors = shares * len(sample) / (sample.T @ (1 / (sample @ factors)))
    return factors


def _shortened(embeddings: FeatureSpace) -> Matrix:
    return map_rows(lambda own: _EMBEDDING_LENGTH * normalize(own), embeddings.standardised())


def _posterior(outputs: Floats, prior: Floats, targets: Ints) -> Floats:
    """(classes, n): a stiff model's (n, classes) probabilities, joined with the given labels."""
    odds = np.maximum(outputs / prior, 1e-12).T ** _SHARPENING
    odds[targets, np.arange(len(targets))] *= _TRUST
    return np.asarray(odds / odds.sum(axis=0))


def _is_narrow(matrix: Matrix) -> bool:
    return bool(matrix.shape[1] <= _MOST_NARROW_COLUMNS)


def _out_of_sample(matrix: Matrix, targets: Array, task: Task) -> Floats:
    """(n, classes) or (n, 1): each row predicted from the others, by a model of our own.

    A forest predicts narrow data out of bag, and a linear model wide data out of fold. On word
    counts naive Bayes has an equal say, since noisy labels sway it less.
    """
    if _is_narrow(matrix):
        return _out_of_bag(matrix, targets, task)
    matrix = map_rows(normalize, matrix)
    if not sparse.issparse(matrix):
        return _out_of_fold(matrix, targets, task)
    used = np.zeros(matrix.shape[1], dtype=bool)
    for batch in batches(matrix.nnz):
        used[matrix.indices[batch]] = True
    matrix = map_rows(lambda rows: rows[:, used], matrix)
    outputs = _out_of_fold(matrix, targets, task)
    if not task.is_classifier or matrix.data.min() < 0:
        return outputs
    prior = _prior(targets, task)
    evidence = _naive_bayes(matrix, targets, prior)
    for batch in batches(*outputs.shape):
        both = normalize(outputs[batch] / prior, "l1") + evidence[batch]
        outputs[batch] = normalize(both * prior, "l1")
    return outputs


def _naive_bayes(words: Matrix, targets: Array, prior: Floats) -> Floats:
    """(n, classes): leave-one-out multinomial naive Bayes, with every class weighted alike."""
    rows, width = len(targets), max(width_of(words), len(prior))
    counts = np.full((len(prior), words.shape[1]), _WORD_SMOOTHING)
    for batch in batches(rows, width):
        cells = words[batch].tocoo()
        labels = targets[batch][cells.row]
        np.add.at(counts, (labels, cells.col), cells.data / (prior[labels] * len(prior)))
    totals = counts.sum(axis=1)

    def chances(batch: slice) -> Floats:
        cells = words[batch].tocoo()
        labels, scores = targets[batch][cells.row], np.empty((cells.shape[0], len(prior)))
        for label, share in enumerate(prior):
            own = cells.data * (labels == label) / (share * len(prior))
            likelihoods = np.log((counts[label, cells.col] - own) / totals[label])
            scores[:, label] = np.bincount(cells.row, cells.data * likelihoods, len(scores))
        return np.asarray(softmax(scores, axis=1))

    return np.asarray(by_rows(chances, rows, width))


def _out_of_bag(matrix: Matrix, targets: Array, task: Task) -> Floats:
    """(n, classes) or (n, 1): a random forest's out-of-bag predictions (Breiman 2001)."""
    chosen = _at_most(np.arange(len(targets)))
    forest = (
        RandomForestClassifier() if task.is_classifier else RandomForestRegressor(max_features=0.5)
    )
    forest.set_params(n_estimators=60, min_samples_leaf=3, random_state=0)
    rows = dense(matrix[chosen]).astype(np.float32)
    forest.set_params(n_jobs=-1 if len(chosen) > 2000 else 1).fit(rows, targets[chosen])
    outputs = mapped(np.tile(_prior(targets, task), (len(targets), 1)))
    if len(chosen) < len(targets):
        for block in batches(*matrix.shape):
            outputs[block] = outputs_of(forest, dense(matrix[block]), task)
    # One imagined vote for the prior covers a row that every tree drew.
    totals, votes = np.tile(_prior(targets, task), (len(chosen), 1)), np.ones(len(chosen))
    for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        if (absent := np.bincount(drawn, minlength=len(chosen)) == 0).any():
            totals[absent] += outputs_of(tree, rows[absent], task, forest)
            votes += absent
    outputs[chosen] = totals / votes[:, None]
    return outputs


def _out_of_query(matrix: Matrix, grades: Array, task: Task, queries: Ints) -> Floats:
    """(n, 1): each row's grade as the other queries predict it, so no query vouches for itself.

    A grade may say how a row compares with its rivals, so the forest also sees how far each
    feature is from its mean in the query.
    """
    if not _is_narrow(matrix):
        return _out_of_fold(map_rows(normalize, matrix), grades, task, queries)
    outputs = mapped(np.tile(_prior(grades, task), (len(grades), 1)))
    forest = RandomForestRegressor(20, max_features=0.5, min_samples_leaf=5, random_state=0)
    shares = 1 / np.bincount(queries)[queries]
    means = sparse.csr_matrix((shares, (queries, np.arange(len(queries))))) @ matrix

    def beside_rivals(rows: Ints) -> Floats:
        own = dense(matrix[rows])
        return np.hstack([own, own - dense(means[queries[rows]])])

    for fitting, judged in folds_of(len(grades), queries):
        fitting = _at_most(fitting)
        forest.set_params(n_jobs=-1 if len(fitting) > 2000 else 1)
        forest.fit(beside_rivals(fitting), grades[fitting])
        for batch in batches(len(judged), width_of(matrix)):
            outputs[judged[batch]] = outputs_of(forest, beside_rivals(judged[batch]), task)
    return outputs


def _wrong_nearby(matrix: Matrix, grades: Array, doubts: Floats, queries: Ints) -> Floats:
    """(n,): how often like rows of other queries have a row's grade wrongly, by their doubts.

    Honest surprises are scattered, while a fault gives one grade to many rows of a segment. A
    tenth of the whole table's share is added, so that a lone wrong grade still counts.
    """
    known, codes = np.unique(grades, return_inverse=True)
    nearby = mapped(0.1 * (np.bincount(codes, doubts)[codes] + 1) / len(grades))
    forest = RandomForestRegressor(15, max_features=0.5, min_samples_leaf=40, random_state=0)
    for fitting, judged in folds_of(len(grades), queries) if len(known) > 1 else ():
        fitting = _at_most(fitting)
        wrong = np.eye(len(known))[codes[fitting]] * doubts[fitting, None]
        forest.set_params(n_jobs=-1 if len(fitting) > 2000 else 1)
        forest.fit(dense(matrix[fitting]), wrong)
        for batch in batches(len(judged), width_of(matrix)):
            rows = judged[batch]
            nearby[rows] += forest.predict(dense(matrix[rows]))[np.arange(len(rows)), codes[rows]]
    return np.asarray(nearby)


def _out_of_fold(matrix: Matrix, targets: Array, task: Task, queries: Ints | None = None) -> Floats:
    """(n, classes) or (n, 1): a linear model's predictions under five-fold cross-validation."""
    outputs = mapped(np.tile(_prior(targets, task), (len(targets), 1)))
    for fitting, judged in folds_of(len(targets), queries):
        fitting = _at_most(fitting)
        if np.ptp(targets[fitting]):
            model = LogisticRegression(max_iter=300) if task.is_classifier else Ridge()
            model.fit(matrix[fitting], targets[fitting])
            for batch in batches(len(judged), width_of(matrix)):
                outputs[judged[batch]] = outputs_of(model, matrix[judged[batch]], task)
    return outputs


def _at_most(rows: Ints) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_FITTED_ROWS])


def _prior(targets: Array, task: Task) -> Floats:
    """(classes,) shares, or the (1,) mean."""
    return _shares(targets, task.width) if task.is_classifier else np.array([targets.mean()])


def _shares(targets: Array, classes: int) -> Floats:
    """(classes,). A class without rows counts as having one."""
    counts = np.maximum(np.bincount(targets, minlength=classes), 1)
    return np.asarray(counts / counts.sum())


def outputs_of(model: Estimator, rows: Matrix, task: Task, owner: Estimator = None) -> Floats:
    """(rows, width) outputs of a model of our own, with zeros for a class that it never saw."""
    if not task.is_classifier:
        return np.asarray(model.predict(rows))[:, None]
    outputs = np.zeros((rows.shape[0], task.width))
    outputs[:, (model if owner is None else owner).classes_] = model.predict_proba(rows)
    return outputs
