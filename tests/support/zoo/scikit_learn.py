"""scikit-learn's other models, and its wrappers."""

import numpy as np
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.model_selection import TunedThresholdClassifierCV as Tuned
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, ComplementNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from tests.support.zoo.case import EUCLIDEAN, JACCARD, LOOSE, SMALL, TIGHT, Case, both


def logistic(**settings):
    return lambda: linear_model.LogisticRegression(**{**TIGHT, **settings})


DESCENT = {"alpha": 0.1, "max_iter": 150, "tol": None, "average": 4000, "random_state": 0}


def descent(loss, **settings):
    return lambda: linear_model.SGDClassifier(loss, **{**DESCENT, **settings})


def counting(model):
    """Behind a step that leaves no feature negative."""
    return lambda: make_pipeline(FunctionTransformer(np.abs, accept_sparse=True), clone(model))


def soft_vote():
    scaled = make_pipeline(StandardScaler(), logistic(class_weight={0: 2})())
    voters = [("a", scaled), ("b", "drop"), ("c", GaussianNB())]
    return ensemble.VotingClassifier(voters, voting="soft", weights=[2, 5, 1])


SCIKIT_LEARN = {
    "ols": Case(linear_model.LinearRegression, "value"),
    "ols-weighted": Case(linear_model.LinearRegression, "value", weighted=True),
    "ols-origin": Case(lambda: linear_model.LinearRegression(fit_intercept=False), "value"),
    "ols-positive": Case(lambda: linear_model.LinearRegression(positive=True), "value"),
    "ols-wide": Case(lambda: linear_model.LinearRegression(tol=1e-12), "value", wide=True),
    "ridge": Case(lambda: linear_model.Ridge(20), "value", weighted=True),
    "ridge-wide": Case(lambda: linear_model.Ridge(**TIGHT), "value", wide=True),
    "ridge-cv": Case(lambda: linear_model.RidgeCV([5.0]), "value"),
    "lasso": Case(lambda: linear_model.Lasso(0.1, **TIGHT), "value", weighted=True),
    "lasso-cv": Case(lambda: linear_model.LassoCV(alphas=[0.1], **TIGHT), "value"),
    "elastic-net": Case(lambda: linear_model.ElasticNet(0.2, **TIGHT), "value"),
    "poisson": Case(
        lambda: linear_model.PoissonRegressor(alpha=0.1, **TIGHT), "count", weighted=True
    ),
    "gamma": Case(lambda: linear_model.GammaRegressor(alpha=0.1, **TIGHT), "count"),
    "tweedie": Case(lambda: linear_model.TweedieRegressor(power=1.5, **TIGHT), "count"),
    "tweedie-normal": Case(lambda: linear_model.TweedieRegressor(**TIGHT), "value"),
    # test_own_loss.py checks these two against refits.
    "quantile": Case(
        lambda: linear_model.QuantileRegressor(quantile=0.8, alpha=0), "value", **LOOSE
    ),
    "huber": Case(linear_model.HuberRegressor, "value", **LOOSE),
    "gp": Case(
        lambda: GaussianProcessRegressor(RBF(3) + WhiteKernel(), optimizer=None, normalize_y=True),
        "value",
    ),
    "kernel-ridge": Case(lambda: KernelRidge(kernel="rbf"), "value", weighted=True),
    "log-target": Case(
        lambda: TransformedTargetRegressor(linear_model.Ridge(), func=np.log, inverse_func=np.exp),
        "count",
    ),
    **both("logistic", logistic(), weighted=True),
    **both("logistic-wide", logistic(C=0.3), wide=True),
    **both("logistic-balanced", logistic(class_weight="balanced", C=0.1)),
    **both("logistic-l1", logistic(l1_ratio=1, solver="saga", C=0.2, tol=1e-7, random_state=0)),
    "logistic-unpenalised": Case(logistic(C=np.inf), "multi"),
    "logistic-liblinear": Case(logistic(solver="liblinear", C=0.05), "binary"),
    "logistic-cv": Case(
        lambda: linear_model.LogisticRegressionCV(
            Cs=[0.5], l1_ratios=[0], scoring="accuracy", use_legacy_attributes=False, **TIGHT
        ),
        "multi",
    ),
    "search": Case(
        lambda: GridSearchCV(
            make_pipeline(StandardScaler(), logistic()()), {"logisticregression__C": [0.1]}
        ),
        "binary",
    ),
    "threshold": Case(lambda: FixedThresholdClassifier(logistic()(), threshold=0.3), "binary"),
    "tuned-threshold": Case(lambda: Tuned(logistic()(), random_state=0), "binary"),
    **both("calibrated", lambda: CalibratedClassifierCV(logistic()(), cv=3), oracle=None),
    "calibrated-forest": Case(
        lambda: CalibratedClassifierCV(
            ensemble.RandomForestClassifier(**SMALL), method="isotonic", cv=2
        ),
        "binary",
        oracle=None,
    ),
    "sgd-hinge": Case(descent("hinge"), "binary", slack=0.6),
    "sgd-log": Case(descent("log_loss", class_weight={0: 2, 2: 0.5}), "multi", weighted=True),
    "sgd-huber": Case(descent("modified_huber", alpha=3), "multi"),
    "sgd-wide": Case(descent("log_loss", class_weight={1: 2}), "binary", wide=True, slack=0.5),
    "sgd-value": Case(
        lambda: linear_model.SGDRegressor(**{**DESCENT, "alpha": 0.3}), "value", slack=0.1
    ),
    "linear-svc": Case(lambda: svm.LinearSVC(class_weight={0: 2}, C=0.03, **TIGHT), "multi"),
    "linear-svc-wide": Case(lambda: svm.LinearSVC(C=0.01, **TIGHT), "binary", wide=True),
    "linear-svc-hinge": Case(
        lambda: svm.LinearSVC(loss="hinge", C=0.05, random_state=0), "binary", "refit-together"
    ),
    "linear-svr": Case(
        lambda: svm.LinearSVR(loss="squared_epsilon_insensitive", **TIGHT), "value", weighted=True
    ),
    "ridge-classifier": Case(
        lambda: linear_model.RidgeClassifier(class_weight={0: 2}), "multi", weighted=True
    ),
    "ridge-classifier-cv": Case(lambda: linear_model.RidgeClassifierCV([5.0]), "binary"),
    "gaussian-bayes": Case(GaussianNB, "multi", weighted=True, slack=1e-6),
    "bernoulli-bayes": Case(BernoulliNB, "binary", wide=True, slack=1e-6),
    "multinomial-bayes": Case(counting(MultinomialNB(alpha=0.1)), "multi", slack=1e-6),
    "complement-bayes": Case(counting(ComplementNB()), "binary", wide=True, slack=1e-6),
    "one-vs-rest": Case(lambda: OneVsRestClassifier(logistic(class_weight={1: 2})()), "multi"),
    "soft-vote": Case(soft_vote, "multi"),
    "mean-vote": Case(
        lambda: ensemble.VotingRegressor(
            [("a", linear_model.Ridge()), ("b", neighbors.KNeighborsRegressor())], weights=[1, 3]
        ),
        "value",
    ),
    **both("knn", lambda: neighbors.KNeighborsClassifier(9)),
    "knn-value": Case(lambda: neighbors.KNeighborsRegressor(weights="distance"), "value"),
    **both(
        "mlp",
        lambda: neural_network.MLPClassifier((8,), solver="lbfgs", alpha=3, random_state=0),
        oracle="last-layer",
        check="unverifiable",
    ),
    "mlp-value": Case(
        lambda: neural_network.MLPRegressor(
            hidden_layer_sizes=(8,), solver="lbfgs", alpha=3, random_state=0
        ),
        "value",
        oracle="last-layer",
        check="unverifiable",
    ),
    **both(
        "tree", lambda: tree.DecisionTreeClassifier(max_depth=4, random_state=0), oracle="means"
    ),
    "tree-value": Case(
        lambda: tree.DecisionTreeRegressor(max_depth=4, random_state=0),
        "value",
        "means",
        weighted=True,
    ),
    **both("forest", lambda: ensemble.RandomForestClassifier(40, random_state=0), oracle="means"),
    "forest-weighted": Case(
        lambda: ensemble.RandomForestClassifier(**SMALL, max_depth=5, class_weight="balanced"),
        "binary",
        "means",
        weighted=True,
    ),
    "forest-value": Case(lambda: ensemble.RandomForestRegressor(**SMALL), "value", "means"),
    "extra-trees": Case(
        lambda: ensemble.ExtraTreesClassifier(**SMALL, min_samples_leaf=3), "multi", "means"
    ),
    "forest-median": Case(
        lambda: ensemble.RandomForestRegressor(**SMALL, criterion="absolute_error", max_depth=3),
        "value",
        **JACCARD,
    ),
    **both("svm", svm.SVC, **EUCLIDEAN),
    "svr": Case(svm.SVR, "value", **EUCLIDEAN),
    "discriminant": Case(QuadraticDiscriminantAnalysis, "multi", **EUCLIDEAN),
    "hard-vote": Case(
        lambda: ensemble.VotingClassifier([("a", GaussianNB()), ("b", logistic()())]),
        "binary",
        **EUCLIDEAN,
    ),
}
