"""Metrics of the order that the model puts each group's rows in. Tied rows fall at random."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn import config_context
from sklearn.metrics import average_precision_score, ndcg_score

from modelblame.arrays import Floats, Ints
from modelblame.contract.evaluations import Estimate
from modelblame.evaluation.intervals import bootstrap
from modelblame.evaluation.scored import Scored
from modelblame.model.tasks.ranking import Ranking

_FEW_GROUPS = 30


def precision_at_k(relevance: Floats, scores: Floats, k: int) -> float:
    """The expected share of relevant rows in the top k. Both arrays are (rows,)."""
    k = min(k, len(scores))
    ahead, last = rankdata(-scores, "min") - 1, rankdata(-scores, "max")
    chances = np.clip((k - ahead) / (last - ahead), 0, 1)
    return float(chances @ (relevance > 0) / k)


def reciprocal_rank(relevance: Floats, scores: Floats) -> float:
    """The expected `1 / rank` of the first relevant row. Both arrays are (rows,)."""
    best = scores[relevance > 0].max()
    tied = relevance[scores == best] > 0
    # At each place in the tie, the chance of a relevant row if none has come before.
    hits = tied.sum() / np.arange(len(tied), tied.sum() - 1, -1)
    firsts = hits * np.cumprod(np.append(1, 1 - hits[:-1]))
    return float(firsts @ (1 / ((scores > best).sum() + np.arange(1, len(hits) + 1))))


def _ndcg(relevance: Floats, scores: Floats, k: int | None = None) -> float:
    """Normalised discounted cumulative gain (Jarvelin and Kekalainen 2002)."""
    return 1.0 if len(scores) == 1 else float(ndcg_score(relevance[None], scores[None], k=k))


def ranking_estimates(
    scored: Scored, groups: pd.Series, k: int, seed: int
) -> tuple[dict[str, Estimate], list[str]]:
    """Means over the groups that have a relevant row. Also returns warnings."""
    task, targets, outputs = scored.model.task, scored.examples.targets, scored.predictions.outputs
    if task.width > 2 or targets.min() < 0:
        return {}, ["Ranking metrics need two classes, or labels from 0 up."]
    relevance = (targets == task.positive) * 1.0 if task.is_classifier else targets
    if isinstance(task, Ranking):
        relevance = task.gains(targets)
    scores = outputs[:, task.positive if task.is_classifier else 0]
    members: list[Ints] = list(groups.groupby(groups, observed=True, sort=False).indices.values())
    if not (useful := [rows for rows in members if relevance[rows].any()]):
        return {}, ["No group has a relevant row, so there are no ranking metrics."]
    measures: dict[str, Callable[[Floats, Floats], float]] = {
        "precision_at_k": partial(precision_at_k, k=k),
        "mean_average_precision": lambda r, s: float(average_precision_score(r > 0, s)),
        "mean_reciprocal_rank": reciprocal_rank,
        "ndcg": _ndcg,
        "ndcg_at_k": partial(_ndcg, k=k),
    }
    with config_context(assume_finite=True, skip_parameter_validation=True):
        found = {
            name: _mean(
                np.array([measure(relevance[rows], scores[rows]) for rows in useful]),
                [measure(relevance[rows], np.zeros(len(rows))) for rows in useful],
                seed,
            )
            for name, measure in measures.items()
        }
    warnings = []
    if ungrouped := int(groups.isna().sum()):
        warnings.append(f"Ranking metrics leave out the rows with no group ({ungrouped:,}).")
    if empty := len(members) - len(useful):
        warnings.append(f"Ranking metrics leave out the groups with no relevant row ({empty:,}).")
    if len(useful) < _FEW_GROUPS:
        warnings.append(f"A sample of {len(useful)} groups is too small to judge a ranking by.")
    return found, warnings


def _mean(values: Floats, baselines: list[float], seed: int) -> Estimate:
    """The mean of (groups,) values, with a bootstrap interval over the groups."""
    low, high = bootstrap(lambda rows: float(values[rows].mean()), len(values), seed)
    return Estimate(float(values.mean()), low, high, float(np.mean(baselines)))
