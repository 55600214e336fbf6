"""Every library's trees in one neutral form, and the index of the training rows' leaves."""

from collections.abc import Callable

from modelblame.arrays import Estimator
from modelblame.model.lineage import lookup
from modelblame.trees.catboost import CatBoostTrees
from modelblame.trees.histogram import HistogramTrees
from modelblame.trees.lightgbm import LightGBMTrees
from modelblame.trees.scikit import ScikitBoostedTrees, ScikitTrees
from modelblame.trees.source import TreeSource
from modelblame.trees.xgboost import XGBoostTrees

_SOURCES: dict[str, Callable[[Estimator], TreeSource]] = {
    "sklearn.BaseGradientBoosting": ScikitBoostedTrees,
    "sklearn.BaseHistGradientBoosting": HistogramTrees,
    "lightgbm.LGBMModel": LightGBMTrees,
    "modelblame.NativeLightGBM": LightGBMTrees,
    "xgboost.XGBModel": XGBoostTrees,
    "modelblame.NativeXGBoost": XGBoostTrees,
    "catboost.CatBoost": CatBoostTrees,
}


def source_for(estimator: Estimator) -> TreeSource:
    return (lookup(_SOURCES, estimator) or ScikitTrees)(estimator)
