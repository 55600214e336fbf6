"""scikit-learn, and any estimator of no known library, since those follow its conventions."""

from collections.abc import Callable

from sklearn.base import clone

from modelblame.adapters.protocols import NO_DERIVATIVE, NO_VIEWS, LossReader, Reader, Template
from modelblame.adapters.scikit_learn import forest, linear, margins, naive_bayes, perceptron
from modelblame.adapters.scikit_learn.combined import COMBINATIONS
from modelblame.adapters.scikit_learn.histogram import HistogramTrees
from modelblame.adapters.scikit_learn.kernel import GaussianProcess, KernelRidge
from modelblame.adapters.scikit_learn.losses import loss_of
from modelblame.adapters.scikit_learn.outputs import SPLITTERS, Splitter
from modelblame.adapters.scikit_learn.templates import SETTLERS
from modelblame.adapters.scikit_learn.trees import ScikitBoostedTrees, ScikitTrees
from modelblame.adapters.scikit_learn.wrappers import WRAPPERS
from modelblame.arrays import Estimator
from modelblame.errors import Unsupported
from modelblame.influence.boosting import Boosting
from modelblame.influence.family import Family
from modelblame.influence.log_boosting import boosting_of
from modelblame.influence.neighbours import Neighbours
from modelblame.influence.trees.source import TreeSource
from modelblame.model.fit_data import FitData
from modelblame.model.lineage import lookup
from modelblame.model.submodel import Submodel
from modelblame.model.tasks.regression import Regression

#: For each class of estimator, what reads its derivative.
FAMILIES: dict[str, Callable[[Estimator, FitData], Family]] = {
    "sklearn.LinearRegression": linear.least_squares,
    "sklearn.Ridge": linear.least_squares,
    "sklearn.RidgeCV": linear.least_squares,
    "sklearn.ElasticNet": linear.elastic_net,
    "sklearn.LinearModelCV": linear.elastic_net,
    "sklearn.LogisticRegression": linear.logistic,
    "sklearn._GeneralizedLinearRegressor": linear.tweedie,
    "sklearn.SGDClassifier": margins.stochastic,
    "sklearn.SGDRegressor": margins.stochastic,
    "sklearn.QuantileRegressor": margins.quantile,
    "sklearn.HuberRegressor": margins.huber,
    "sklearn.LinearSVC": margins.support_vectors,
    "sklearn.LinearSVR": margins.support_vectors,
    "sklearn.RidgeClassifier": margins.ridge_classifier,
    "sklearn.RidgeClassifierCV": margins.ridge_classifier,
    "sklearn.MultinomialNB": naive_bayes.multinomial,
    "sklearn.ComplementNB": naive_bayes.complement,
    "sklearn.BernoulliNB": naive_bayes.bernoulli,
    "sklearn.GaussianNB": naive_bayes.gaussian,
    "sklearn.BaseMultilayerPerceptron": perceptron.perceptron,
    "modelblame.Head": perceptron.head,
    "sklearn.GaussianProcessRegressor": GaussianProcess,
    "sklearn.KernelRidge": KernelRidge,
    "sklearn.KNeighborsClassifier": Neighbours,
    "sklearn.KNeighborsRegressor": Neighbours,
    "sklearn.BaseDecisionTree": forest.forest,
    "sklearn.BaseForest": forest.forest,
    "sklearn.BaseGradientBoosting": lambda model, data: Boosting(ScikitBoostedTrees(model), data),
    "sklearn.BaseHistGradientBoosting": lambda model, data: boosting_of(
        HistogramTrees(model), data
    ),
}
_TREES: dict[str, Callable[[Estimator], TreeSource]] = {
    "sklearn.BaseDecisionTree": ScikitTrees,
    "sklearn.BaseForest": ScikitTrees,
    "sklearn.BaseGradientBoosting": ScikitBoostedTrees,
    "sklearn.BaseHistGradientBoosting": HistogramTrees,
}


class ScikitLearn:
    def unwrap(self, submodel: Submodel) -> list[Submodel] | None:
        opener = lookup(WRAPPERS, submodel.estimator)
        return None if opener is None else opener(submodel)

    def loss(self, estimator: Estimator, inner: LossReader) -> Regression:
        return loss_of(estimator, inner)

    def split(self, estimator: Estimator, inner: Splitter) -> list[Estimator]:
        if (split := lookup(SPLITTERS, estimator)) is None:
            raise Unsupported(NO_VIEWS)
        return split(estimator, inner)

    def differentiate(self, estimator: Estimator, data: FitData) -> Family:
        if (read := lookup(FAMILIES, estimator)) is None:
            raise Unsupported(NO_DERIVATIVE)
        return read(estimator, data)

    def combine(self, estimator: Estimator, data: FitData, inner: Reader) -> Family | None:
        read = lookup(COMBINATIONS, estimator)
        return None if read is None else read(estimator, data, inner)

    def trees(self, estimator: Estimator) -> TreeSource:
        if (read := lookup(_TREES, estimator)) is None:
            raise Unsupported("it has no trees")
        return read(estimator)

    def template(self, fitted: Estimator, inner: Template) -> Estimator:
        settle = lookup(SETTLERS, fitted)
        return clone(fitted) if settle is None else settle(fitted, inner)
