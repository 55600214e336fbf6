"""Model families. To add one: write its module, add its row here, and list it in the docs."""

from modelblame.arrays import Estimator
from modelblame.errors import Unsupported
from modelblame.families.base import Family
from modelblame.families.boosting import Boosting, Ensemble
from modelblame.families.forest import Forest
from modelblame.families.glm import Logistic, Tweedie
from modelblame.families.kernel import GaussianProcess, KernelRidge
from modelblame.families.least_squares import ElasticNet, LeastSquares
from modelblame.families.neighbours import Neighbours
from modelblame.families.perceptron import Perceptron
from modelblame.model.lineage import lookup, name_of
from modelblame.sample import Sample

#: For each class of estimator, the families to try, best first.
FAMILIES: dict[str, list[type[Family]]] = {
    "sklearn.LinearRegression": [LeastSquares],
    "sklearn.Ridge": [LeastSquares],
    "sklearn.RidgeCV": [LeastSquares],
    "sklearn.ElasticNet": [ElasticNet],
    "sklearn.LinearModelCV": [ElasticNet],
    "sklearn.LogisticRegression": [Logistic],
    "sklearn._GeneralizedLinearRegressor": [Tweedie],
    "sklearn.BaseMultilayerPerceptron": [Perceptron],
    "sklearn.GaussianProcessRegressor": [GaussianProcess],
    "sklearn.KernelRidge": [KernelRidge],
    "sklearn.KNeighborsClassifier": [Neighbours],
    "sklearn.KNeighborsRegressor": [Neighbours],
    "sklearn.BaseDecisionTree": [Forest, Ensemble],
    "sklearn.BaseForest": [Forest, Ensemble],
    "sklearn.BaseGradientBoosting": [Boosting, Ensemble],
    "sklearn.BaseHistGradientBoosting": [Boosting, Ensemble],
    "lightgbm.LGBMModel": [Boosting, Ensemble],
    "modelblame.NativeLightGBM": [Boosting, Ensemble],
    "xgboost.XGBModel": [Boosting, Ensemble],
    "modelblame.NativeXGBoost": [Boosting, Ensemble],
    "catboost.CatBoost": [Ensemble],
}


def family_of(estimator: Estimator, sample: Sample) -> tuple[Family, str | None]:
    """The best family for an estimator and, if that has no derivative, the reason."""
    reasons = []
    for kind in [*(lookup(FAMILIES, estimator) or []), Family]:
        try:
            family = kind(estimator, sample)
            break
        except Unsupported as reason:
            reasons.append(str(reason))
    if family.differentiable:
        return family, None
    why = reasons[0] if reasons else "no derivative is known for it"
    return family, f"{name_of(estimator)} has no analytic method: {why}."
