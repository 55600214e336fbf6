"""Which models are rankers, and what their training needs to know of the queries."""

from dataclasses import replace
from typing import Any

import numpy as np

from modelblame.adapters import adapter_of
from modelblame.adapters.protocols import Ranks
from modelblame.arrays import Estimator
from modelblame.errors import ModelError
from modelblame.model.fit_data import FitData
from modelblame.model.lineage import is_a, name_of
from modelblame.model.tasks.ranking import OBJECTIVES, Ranking

_REMEDY = "Train an LGBMRanker or an XGBRanker with one of its library's own ranking objectives."


def ranking_of(final: Estimator) -> Ranking | None:
    """A final estimator's task if it is a ranker. Raises `ModelError` for one we cannot judge."""
    task, objective = Ranking.of(final), getattr(final, "objective", None)
    if is_a(final, "catboost.CatBoostRanker"):
        raise ModelError(f"A CatBoostRanker is not supported. {_REMEDY}")
    if task is None:
        if isinstance(objective, str) and objective in OBJECTIVES:
            raise ModelError(
                f"This {name_of(final)} has the ranking objective {objective!r}, but was trained "
                f"without queries. {_REMEDY}"
            )
        return None
    adapter = adapter_of(final)
    assert isinstance(adapter, Ranks)
    if (objective := adapter.ranking_objective(final)) not in OBJECTIVES:
        raise ModelError(
            f"This {name_of(final)} has the objective {objective!r}, which is not supported for "
            f"a ranker. {_REMEDY}"
        )
    return replace(task, grade_gains=adapter.grade_gains(final))


def query_arguments(final: Estimator, data: FitData) -> dict[str, Any]:
    """What a ranker's `fit` takes beside rows that stand query by query."""
    weights = data.query_weights() if weighs_queries(final) else data.weights
    weighted = {} if np.all(weights == 1) else {"sample_weight": weights}
    return {"group": data.query_sizes(), **weighted}


def weighs_queries(final: Estimator) -> bool:
    """Whether it is a ranker that takes one weight for each query, and none for a row."""
    adapter = adapter_of(final)
    return isinstance(adapter, Ranks) and adapter.weighs_queries and Ranking.of(final) is not None
