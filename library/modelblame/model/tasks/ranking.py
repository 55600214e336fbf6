"""The order of each query's rows, judged by a pairwise loss and by NDCG."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from modelblame.arrays import Array, Estimator, Features, Floats, Ints, Mask, blocks
from modelblame.errors import InputError
from modelblame.model.lineage import is_a
from modelblame.model.links import Link
from modelblame.model.native import NativeBooster
from modelblame.model.tasks.task import Predictions, Task

#: LightGBM's and XGBoost's.
OBJECTIVES = ("lambdarank", "rank_xendcg", "rank:ndcg", "rank:pairwise", "rank:map")
_PAIRS_AT_ONCE = 2**18
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Ranking(Task):
    """The one output is a score, and targets are grades. Only the order within a query counts.

    A query's loss is the mean logistic loss of its pairs, as in RankNet (Burges et al. 2005), each
    weighed by the difference of its two gains. Every row of the query has that loss, and all of
    them are wrong when its NDCG is more than `tolerance` short of 1.
    """

    name = "ranking"
    is_classifier = predicts_mean = False
    ranks = True
    settings = ("tolerance",)
    loss_name = "pairwise_loss"
    metrics = ("ndcg", "pairwise_loss")
    linear_link = mean_link = Link()

    #: What each grade from 0 up is worth in NDCG. Empty: a grade is worth itself.
    grade_gains: tuple[float, ...] = ()
    #: (rows,): the query of each row that is being judged. See `within`.
    queries: Ints | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, fitted: Estimator) -> Self | None:
        native = isinstance(fitted, NativeBooster) and fitted.objective in OBJECTIVES
        return cls() if native or is_a(fitted, "lightgbm.LGBMRanker", "xgboost.XGBRanker") else None

    def within(self, queries: Ints | None) -> Self:
        return replace(self, queries=queries)

    def at(self, rows: Ints) -> Self:
        return self.within(self.numbered()[rows])

    def predict(self, fitted: Estimator, inputs: Features, thresholded: bool) -> Predictions:
        scores = np.asarray(fitted.predict(inputs), dtype=np.float64).reshape(-1, 1)
        return Predictions(scores, scores[:, 0])

    def decide(self, outputs: Floats) -> Array:
        return outputs[..., 0]

    def best_constant(self, targets: Array) -> Floats:
        """Every constant ties all the rows."""
        return np.zeros(1)

    def gains(self, grades: Array) -> Floats:
        """What grades are worth in NDCG, in the grades' shape."""
        if not self.grade_gains:
            return np.asarray(grades, dtype=np.float64)
        return np.asarray(np.interp(grades, np.arange(len(self.grade_gains)), self.grade_gains))

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        losses = np.zeros(outputs.shape[:-1])
        for rows, higher, weights in self._pairs(targets):
            leads = _leads(outputs[..., 0], higher, rows)
            total = (weights * np.logaddexp(0, -leads)).sum(axis=(-2, -1))
            losses[..., rows] += total[..., None]
        return losses

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        """Of the summed loss, since a row's score is in the loss of every row of its query."""
        slopes = np.zeros(outputs.shape[:-1])
        for rows, higher, weights in self._pairs(targets):
            leads = _leads(outputs[..., 0], higher, rows)
            pulls = len(rows) * weights * expit(-leads)
            slopes[..., higher] -= pulls.sum(axis=-1)
            slopes[..., rows] += pulls.sum(axis=-2)
        return slopes[..., None]

    def wrong(self, decided: Array, targets: Array) -> Mask:
        each = [self.ndcg(scores, targets) for scores in decided.reshape(-1, len(targets))]
        short = 1 - np.array(each)[:, self.numbered()]
        return np.asarray(short > self.tolerance + _ROUNDING).reshape(decided.shape)

    def ndcg(self, scores: Floats, targets: Array) -> Floats:
        """(queries,), from (rows,) scores. NaN for a query whose rows are all worth nothing.

        Rows with equal scores fall at random, and so share their places' discounts.
        """
        queries, gains = self.numbered(), self.gains(targets)
        order, ideal = np.lexsort((-scores, queries)), np.lexsort((-gains, queries))
        own = queries[order]
        discounts = 1 / np.log2(2 + np.arange(len(own)) - np.searchsorted(own, own))
        ties = np.cumsum(np.append(0, (np.diff(own) != 0) | (np.diff(scores[order]) != 0)))
        shared = (np.bincount(ties, discounts) / np.bincount(ties))[ties]
        reached = np.bincount(own, shared * gains[order])
        best = np.bincount(own, discounts * gains[ideal])
        return np.asarray(np.divide(reached, best, np.full(len(best), np.nan), where=best > 0))

    def places(self, values: Floats) -> tuple[Ints, Ints]:
        """(rows,) twice: each row's first and last place in its query, counted from 1.

        The highest value comes first. The two places differ where rows tie.
        """
        grouped = pd.Series(-values).groupby(self.numbered())
        return grouped.rank("min").to_numpy(int), grouped.rank("max").to_numpy(int)

    def numbered(self) -> Ints:
        """(rows,): the queries, numbered from 0 with none left out."""
        if self.queries is None:
            raise InputError("This judges rows one by one, and a ranker is judged by its queries.")
        return np.asarray(np.unique(self.queries, return_inverse=True)[1])

    def _pairs(self, targets: Array) -> Iterator[tuple[Ints, Ints, Floats]]:
        """A query's rows, some of them, and the (some, rows) weights of the pairs that those lead.

        A query's weights add up to 1. One whose rows all have the same gain has no pairs.
        """
        queries, gains = self.numbered(), self.gains(targets)
        order = np.lexsort((gains, queries))
        for rows in np.split(order, np.flatnonzero(np.diff(queries[order])) + 1):
            own = gains[rows]
            if len(rows) and own[0] < own[-1]:
                total = own @ (2 * np.arange(len(rows)) - len(rows) + 1)
                for block in blocks(len(rows), max(_PAIRS_AT_ONCE // len(rows), 1)):
                    yield rows, rows[block], np.maximum(own[block, None] - own, 0) / total


def _leads(scores: Floats, some: Ints, rows: Ints) -> Floats:
    """(..., some, rows): by how much each of some rows is scored over each of the others."""
    return np.asarray(scores.take(some, -1)[..., None] - scores.take(rows, -1)[..., None, :])


def exponential_gains(grades: int) -> tuple[float, ...]:
    """`2 ** grade - 1` for the first so many grades, which is the libraries' default."""
    return tuple(2.0**grade - 1 for grade in range(grades))
