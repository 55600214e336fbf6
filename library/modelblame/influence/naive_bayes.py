"""Naive Bayes, whose parameters are sums over each class's rows.

A class's joint log-likelihood depends on a row's label only through whether the row is in that
class. So the slope is the whole difference, with the row and without it, in closed form. That is
exact for any one relabelling, where a tangent would overstate a rare word many times.
"""

from abc import abstractmethod

import numpy as np
from scipy import sparse

from modelblame.arrays import Features, Floats, Ints, Matrix, as_matrix, blocks, dense
from modelblame.contract.results import TableCheck
from modelblame.influence.family import Differentiable, Family
from modelblame.model.fit_data import FitData
from modelblame.model.links import Logit

_BLOCK_CELLS = 2**21


class NaiveBayes(Family, Differentiable):
    """A log-likelihood is linear in an input's *statistics*, the last of which is always 1."""

    link = Logit()
    #: (n, features): the training rows.
    matrix: Matrix

    def __init__(self, data: FitData, sizes: Floats, log_prior: Floats | None) -> None:
        """`sizes` are the model's (classes,) summed weights. A `log_prior` of None follows them."""
        data.require_memory(2, "Naive Bayes")
        self.targets, self.weights, self.sizes = data.targets, data.weights, sizes
        self.learns_prior = log_prior is None
        self.log_prior = np.log(sizes / sizes.sum()) if log_prior is None else log_prior

    @abstractmethod
    def prepare(self, features: Features) -> Matrix:
        """(inputs, statistics)."""

    @abstractmethod
    def _coefficients(self, label: int) -> Floats:
        """(statistics,): those of a class's log-likelihood."""

    @abstractmethod
    def _change(self, label: int, rows: Ints | slice, added: Floats, statistics: Matrix) -> Floats:
        """(rows, m): the change in a class's log-likelihood of (statistics, m) inputs.

        Each row, alone, adds the weight `added` to the class. A member adds a negative one.
        """

    def margins(self, prepared: Matrix) -> Floats:
        """(inputs, K): the joint log-likelihoods; for two classes, their difference."""
        coefficients = np.column_stack([self._coefficients(k) for k in range(len(self.sizes))])
        joint: Floats = np.asarray(prepared @ coefficients) + np.maximum(self.log_prior, -1e6)
        return np.diff(joint, axis=1) if len(self.sizes) == 2 else joint

    def vjp(self, prepared: Matrix, cotangents: Floats) -> Floats:
        """(n, K). The inputs' statistics are pooled first, so each class takes one pass."""
        pooled, rows = np.asarray(prepared.T @ cotangents), len(self.targets)
        gradients = np.zeros((rows, cotangents.shape[1]))
        for block in blocks(rows, _BLOCK_CELLS * rows // max(self.matrix.size, 1)):
            for label, k in self._margin_of_each_class():
                gradients[block, k] += self._difference(label, block, pooled[:, [k]])[:, 0]
        return gradients

    def jvp(self, prepared: Matrix, rows: Ints, tangents: Floats) -> Floats:
        """(rows, inputs, K)."""
        shifts = np.zeros((len(rows), prepared.shape[0], tangents.shape[1]))
        statistics = prepared.T.tocsr() if sparse.issparse(prepared) else prepared.T
        for label, k in self._margin_of_each_class():
            if len(moved := np.flatnonzero(tangents[:, k])):
                differences = self._difference(label, rows[moved], statistics)
                shifts[moved, :, k] += differences * tangents[moved, k, None]
        return shifts

    def _margin_of_each_class(self) -> list[tuple[int, int]]:
        """With two classes, joining the second and leaving the first both raise the one margin."""
        return [(k, k if len(self.sizes) > 2 else 0) for k in range(len(self.sizes))]

    def _difference(self, label: int, rows: Ints | slice, statistics: Matrix) -> Floats:
        """(rows, m): a class's joint log-likelihood with each row in it, less that without."""
        signs, size = np.where(self.targets[rows] == label, -1.0, 1.0), self.sizes[label]
        added = np.maximum(signs * self.weights[rows], -0.999 * size)  # No class is emptied.
        change = self._change(label, rows, added, statistics)
        if self.learns_prior:
            change += np.log1p(added / size)[:, None] * dense(statistics[-1:])
        return np.asarray(signs[:, None] * change)

    def _check(self, sums: Floats) -> TableCheck:
        """Judge the model's sizes and (classes, features) sums by what one row adds to them."""
        rows = len(self.targets)
        members = sparse.csr_matrix((self.weights, (self.targets, np.arange(rows))))
        ours = np.column_stack([dense(members @ self.matrix), np.ravel(members.sum(axis=1))])
        theirs = np.column_stack([sums, self.sizes])
        spread = np.ravel(dense(self.matrix.max(axis=0) - self.matrix.min(axis=0)))
        one_row, errors = np.append(spread, 1.0) * self.weights.mean(), np.abs(ours - theirs)
        if (errors <= 1e-3 * one_row + 1e-9 * np.abs(theirs)).all():
            return "verified"
        # Sums in single precision drift by less than this.
        beyond = errors > 0.1 * one_row + 1e-3 * np.abs(theirs)
        return "mismatch" if beyond.any() else "unverifiable"


class Multinomial(NaiveBayes):
    """`log p(x | k) = x . log(N_k / sum(N_k))`, with N_k the class's smoothed counts."""

    def __init__(
        self, data: FitData, sizes: Floats, log_prior: Floats | None, counts: Floats, alpha: Floats
    ) -> None:
        """`counts` is (classes, features), and `alpha` the (features,) smoothing."""
        super().__init__(data, sizes, log_prior)
        self.matrix = self._counted(data.features)
        self.counts, self.alpha = counts, alpha
        self.table_check = self._check(counts)

    def _counted(self, features: Features) -> Matrix:
        return sparse.csr_matrix(as_matrix(features))

    def prepare(self, features: Features) -> Matrix:
        """Sparse (inputs, features + 2): the counts, their total, and 1."""
        counts = self._counted(features)
        return sparse.hstack([counts, counts.sum(axis=1), np.ones((counts.shape[0], 1))], "csr")

    def _coefficients(self, label: int) -> Floats:
        smoothed = self._counts_of(label) + self.alpha
        return np.append(np.log(smoothed), [-np.log(smoothed.sum()), 0.0])

    def _counts_of(self, label: int) -> Floats:
        return np.asarray(self.counts[label])

    def _change(self, label: int, rows: Ints | slice, added: Floats, statistics: Matrix) -> Floats:
        counts, own = self._counts_of(label), self.matrix[rows]
        moves = np.repeat(added, np.diff(own.indptr)) * own.data
        each = _like(own, _log_growth(counts[own.indices], moves, self.alpha[own.indices]))
        total = _log_growth(counts.sum(), added * np.ravel(own.sum(axis=1)), self.alpha.sum())
        return dense(each @ statistics[:-2]) - total[:, None] * dense(statistics[-2:-1])


class Complement(Multinomial):
    """Minus the multinomial log-likelihood under all the other classes (Rennie et al. 2003)."""

    def __init__(
        self, data: FitData, sizes: Floats, counts: Floats, alpha: Floats, norm: bool
    ) -> None:
        """With `norm`, each class's log-probabilities are divided by their sum."""
        super().__init__(data, sizes, np.zeros(len(sizes)), counts, alpha)
        self.totals, self.norm = counts.sum(axis=0), norm

    def _counts_of(self, label: int) -> Floats:
        return np.asarray(self.totals - self.counts[label])

    def _coefficients(self, label: int) -> Floats:
        plain = super()._coefficients(label)
        return plain / float(plain @ self._every_feature_once()) if self.norm else -plain

    def _change(self, label: int, rows: Ints | slice, added: Floats, statistics: Matrix) -> Floats:
        change = super()._change(label, rows, -added, statistics)
        if not self.norm:
            return -change
        plain, once = super()._coefficients(label), self._every_feature_once()
        before, divisor = statistics.T @ plain, plain @ once
        divisors = divisor + super()._change(label, rows, -added, once[:, None])
        return np.asarray((before + change) / divisors - before / divisor)

    def _every_feature_once(self) -> Floats:
        """The statistics whose log-likelihood is the sum of the log-probabilities."""
        return np.append(np.ones(len(self.alpha)), [len(self.alpha), 1.0])


class Bernoulli(Multinomial):
    """Each feature is present or absent, and both count.

    Absences are dense, so their change is found for a row of the mean weight, and scaled.
    """

    def __init__(
        self,
        data: FitData,
        sizes: Floats,
        log_prior: Floats | None,
        counts: Floats,
        alpha: Floats,
        cut: float | None,
    ) -> None:
        """A feature above `cut` is present. None takes the features as they are."""
        self.cut, self.mean_weight = cut, float(data.weights.mean())
        super().__init__(data, sizes, log_prior, counts, alpha)

    def _counted(self, features: Features) -> Matrix:
        matrix = as_matrix(features)
        return super()._counted(matrix if self.cut is None else matrix > self.cut)

    def _coefficients(self, label: int) -> Floats:
        present, size = self.counts[label], self.sizes[label]
        absent = np.log(np.maximum(size - present, 0) + self.alpha)
        constant = (absent - np.log(size + 2 * self.alpha)).sum()
        return np.append(np.log(present + self.alpha) - absent, [0.0, constant])

    def _change(self, label: int, rows: Ints | slice, added: Floats, statistics: Matrix) -> Floats:
        present, size, own = self.counts[label], self.sizes[label], self.matrix[rows]
        words, ones, lengths = statistics[:-2], dense(statistics[-1:]), np.diff(own.indptr)
        moves = np.repeat(added, lengths) * own.data
        growth = _log_growth(present[own.indices], moves, self.alpha[own.indices])
        change = dense(_like(own, growth) @ words)
        for step in (-self.mean_weight, self.mean_weight):
            absences = _log_growth(np.maximum(size - present, 0), step, self.alpha)
            total = _log_growth(size, step, 2 * self.alpha).sum()
            # As if the row lacked every feature, less the features that it has.
            had = _like(own, own.data * absences[own.indices])
            constant = absences.sum() - total - np.ravel(had.sum(axis=1))
            both = constant[:, None] * ones - words.T @ absences + dense(had @ words)
            change += np.maximum(added / step, 0)[:, None] * both
        return change


class Gaussian(NaiveBayes):
    """Each feature is normal within a class. A row moves its class's means and variances."""

    def __init__(
        self,
        data: FitData,
        sizes: Floats,
        log_prior: Floats | None,
        means: Floats,
        variances: Floats,
        epsilon: float,
    ) -> None:
        """`means` and `variances` are (classes, features); the latter include `epsilon`."""
        super().__init__(data, sizes, log_prior)
        self.matrix = as_matrix(data.features)
        self.centre = means.mean(axis=0)  # Squares of features far from zero would cancel.
        self.means, self.variances, self.epsilon = means - self.centre, variances, epsilon
        self.table_check = self._check(means * sizes[:, None])

    def prepare(self, features: Features) -> Floats:
        """(inputs, 2 features + 1): the centred features' squares, themselves, and 1."""
        centred = as_matrix(features) - self.centre
        return np.column_stack([centred**2, centred, np.ones(len(centred))])

    def _coefficients(self, label: int) -> Floats:
        return _natural_parameters(self.means[label], self.variances[label])

    def _change(self, label: int, rows: Ints | slice, added: Floats, statistics: Matrix) -> Floats:
        shares = (added / (self.sizes[label] + added))[:, None]
        offsets = self.matrix[rows] - self.centre - self.means[label]
        variances = (1 - shares) * (self.variances[label] - self.epsilon + shares * offsets**2)
        after = _natural_parameters(
            self.means[label] + shares * offsets, np.maximum(variances, 0) + self.epsilon + 1e-300
        )
        return np.asarray((after - self._coefficients(label)) @ statistics)


def _natural_parameters(means: Floats, variances: Floats) -> Floats:
    """(..., 2 features + 1): a normal log-density's coefficients of x^2, x and 1."""
    constant = (means**2 / variances + np.log(variances)).sum(axis=-1, keepdims=True)
    return np.concatenate([-0.5 / variances, means / variances, -0.5 * constant], axis=-1)


def _log_growth(counts: Floats | float, moves: Floats | float, alpha: Floats | float) -> Floats:
    """The change in `log(counts + alpha)` when the counts move, though never below zero."""
    return np.asarray(np.log((np.maximum(counts + moves, 0) + alpha) / (counts + alpha)))


def _like(matrix: Matrix, values: Floats) -> Matrix:
    """A sparse matrix with other values in the same cells."""
    return sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape)
