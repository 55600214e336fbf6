"""What an XGBoost ranker records of how it weighed grades and pairs."""

from dataclasses import replace

from modelblame.adapters.xgboost.booster import booster_of, learner_of
from modelblame.adapters.xgboost.trees import XGBoostTrees
from modelblame.arrays import Estimator
from modelblame.errors import Unsupported
from modelblame.influence.lambdamart import LambdaMart, PairRules
from modelblame.model.fit_data import FitData
from modelblame.model.tasks.ranking import exponential_gains

# What XGBoost records for a number of pairs that was not set, and what it then takes.
_UNSET, _DEFAULT_DEPTH = 2**32 - 1, 32


def objective_of(ranker: Estimator) -> str:
    return str(learner_of(booster_of(ranker))["objective"]["name"])


def _settings(ranker: Estimator) -> dict[str, str]:
    return dict(learner_of(booster_of(ranker))["objective"].get("lambdarank_param", {}))


def grade_gains(ranker: Estimator) -> tuple[float, ...]:
    """Only `rank:ndcg` trains on gains. The other objectives take grades of any size."""
    by_ndcg = objective_of(ranker) == "rank:ndcg"
    return (
        exponential_gains(32) if by_ndcg and _settings(ranker).get("ndcg_exp_gain") != "0" else ()
    )


def derivative(ranker: Estimator, data: FitData) -> LambdaMart:
    objective, settings = objective_of(ranker), _settings(ranker)
    if objective == "rank:map":
        raise Unsupported(f"its objective is {objective}")
    if settings.get("lambdarank_pair_method") != "topk" or settings["lambdarank_unbiased"] == "1":
        raise Unsupported("it draws its pairs at random, or corrects for position bias")
    depth = int(settings["lambdarank_num_pair_per_sample"])
    rules = PairRules(
        depth=_DEFAULT_DEPTH if depth == _UNSET else depth,
        by_ndcg=objective == "rank:ndcg",
        by_score=settings.get("lambdarank_score_normalization", "1") == "1",
        by_total=settings.get("lambdarank_normalization", "1") == "1",
    )
    # XGBoost scales the queries' weights to a mean of 1.
    data = replace(data, weights=data.weights / data.query_weights().mean())
    trees = XGBoostTrees(ranker)
    return LambdaMart(trees, data, replace(trees.parameters(data), hessian_scale=2.0), rules)
