"""What a LightGBM ranker records of how it weighed grades and pairs."""

from modelblame.adapters.lightgbm.booster import booster_of, settings_in
from modelblame.adapters.lightgbm.trees import LightGBMTrees
from modelblame.arrays import Estimator
from modelblame.errors import Unsupported
from modelblame.influence.lambdamart import LambdaMart, PairRules
from modelblame.model.fit_data import FitData
from modelblame.model.tasks.ranking import exponential_gains


def settings_of(ranker: Estimator) -> dict[str, str]:
    return settings_in(booster_of(ranker).model_to_string(num_iteration=1))


def grade_gains(ranker: Estimator) -> tuple[float, ...]:
    listed = settings_of(ranker).get("label_gain")
    return tuple(map(float, listed.split(","))) if listed else exponential_gains(31)


def derivative(ranker: Estimator, data: FitData) -> LambdaMart:
    trees = LightGBMTrees(ranker)
    settings = trees.settings
    if settings["objective"] != "lambdarank":
        raise Unsupported(f"its objective is {settings['objective']}")
    normalised = settings.get("lambdarank_norm", "1") == "1"
    rules = PairRules(
        depth=int(settings.get("lambdarank_truncation_level", 30)),
        by_ndcg=True,
        by_score=normalised,
        by_total=normalised,
        sigmoid=float(settings.get("sigmoid", 1)),
    )
    return LambdaMart(trees, data, trees.parameters(data), rules)
