"""One case for every family and every way that people wrap one. The contract suite runs all."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.model_selection import TunedThresholdClassifierCV as Tuned
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor

from modelblame import Debugger

ROWS = 400
SMALL = {"n_estimators": 12, "random_state": 0}
LGBM = {**SMALL, "num_leaves": 8, "n_jobs": 1, "verbose": -1}
XGB = {**SMALL, "max_depth": 3, "n_jobs": 1}
HIST = {"max_iter": 12, "max_leaf_nodes": 8, "random_state": 0}
CAT = {"iterations": 12, "depth": 3, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
TIGHT = {"tol": 1e-10, "max_iter": 20_000}


@dataclass(frozen=True)
class Case:
    make: Callable
    task: str  # value, count, binary or multi
    #: How the derivative is checked: by a real refit, on a refit of the leaves, or not at all.
    oracle: str | None = "refit"
    best: str = "analytic"
    check: str = "verified"
    weighted: bool = False
    wide: bool = False
    unwrap: Callable = field(default=lambda model: model)


def logistic(**settings):
    return lambda: linear_model.LogisticRegression(**{**TIGHT, **settings})


def both(name, make, tasks=("binary", "multi"), **settings):
    return {f"{name}-{task}": Case(make, task, **settings) for task in tasks}


def native(model):
    """A booster as its own file gives it back, without the settings that the file drops."""
    if hasattr(model, "booster_"):
        return type(model.booster_)(model_str=model.booster_.model_to_string())
    return type(model.get_booster())(model_file=model.get_booster().save_raw("ubj"))


LOOSE = {"oracle": None, "check": "unverifiable"}
JACCARD = {**LOOSE, "best": "weighted_jaccard"}
EUCLIDEAN = {**LOOSE, "best": "euclidean"}
CASES = {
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
    **both(
        "gb", lambda: ensemble.GradientBoostingClassifier(**SMALL), oracle="leaves", weighted=True
    ),
    "gb-value": Case(lambda: ensemble.GradientBoostingRegressor(**SMALL), "value", "leaves"),
    "gb-stopped": Case(
        lambda: ensemble.GradientBoostingClassifier(**SMALL, n_iter_no_change=3), "binary", None
    ),
    "gb-subsampled": Case(
        lambda: ensemble.GradientBoostingClassifier(**SMALL, subsample=0.7), "binary", **LOOSE
    ),
    "gb-huber": Case(
        lambda: ensemble.GradientBoostingRegressor(**SMALL, loss="huber"), "value", **JACCARD
    ),
    **both("hist", lambda: ensemble.HistGradientBoostingClassifier(**HIST), oracle="leaves"),
    "hist-value": Case(
        lambda: ensemble.HistGradientBoostingRegressor(**HIST, l2_regularization=5),
        "value",
        "leaves",
        weighted=True,
    ),
    "hist-stopped": Case(
        lambda: ensemble.HistGradientBoostingClassifier(
            **HIST, early_stopping=True, class_weight="balanced"
        ),
        "multi",
        None,
    ),
    "hist-poisson": Case(
        lambda: ensemble.HistGradientBoostingRegressor(**HIST, loss="poisson"), "count", **JACCARD
    ),
    **both(
        "lightgbm", lambda: LGBMClassifier(**LGBM, reg_lambda=2), oracle="leaves", weighted=True
    ),
    "lightgbm-value": Case(lambda: LGBMRegressor(**LGBM), "value", "leaves"),
    "lightgbm-sparse": Case(lambda: LGBMRegressor(**LGBM, reg_alpha=1), "value", None, wide=True),
    "lightgbm-balanced": Case(
        lambda: LGBMClassifier(**LGBM, class_weight="balanced"), "multi", None
    ),
    "lightgbm-unbalance": Case(lambda: LGBMClassifier(**LGBM, is_unbalance=True), "binary", None),
    **both("lightgbm-native", lambda: LGBMClassifier(**LGBM), oracle=None, unwrap=native),
    "lightgbm-bagged": Case(
        lambda: LGBMClassifier(**LGBM, subsample=0.7, subsample_freq=1), "binary", **LOOSE
    ),
    "lightgbm-dart": Case(
        lambda: LGBMClassifier(**LGBM, boosting_type="dart"), "binary", **JACCARD
    ),
    "lightgbm-linear": Case(lambda: LGBMRegressor(**LGBM, linear_tree=True), "value", **JACCARD),
    **both("xgboost", lambda: XGBClassifier(**XGB), oracle="leaves", weighted=True),
    "xgboost-value": Case(lambda: XGBRegressor(**XGB), "value", "leaves"),
    "xgboost-sparse": Case(
        lambda: XGBClassifier(**XGB, scale_pos_weight=3), "binary", None, wide=True
    ),
    "xgboost-pruned": Case(
        lambda: XGBRegressor(**XGB, tree_method="exact", gamma=20, reg_alpha=1), "value", None
    ),
    **both(
        "xgboost-native",
        lambda: XGBClassifier(**XGB, learning_rate=0.07, reg_lambda=4),
        oracle=None,
        unwrap=native,
    ),
    "xgboost-dart": Case(lambda: XGBClassifier(**XGB, booster="dart"), "binary", **JACCARD),
    "xgboost-poisson": Case(
        lambda: XGBRegressor(**XGB, objective="count:poisson"), "count", **JACCARD
    ),
    **both("catboost", lambda: CatBoostClassifier(**CAT), **JACCARD),
    "catboost-depthwise": Case(
        lambda: CatBoostRegressor(**CAT, grow_policy="Depthwise"), "value", **JACCARD
    ),
    **both("svm", svm.SVC, **EUCLIDEAN),
    "svr": Case(svm.SVR, "value", **EUCLIDEAN),
    "naive-bayes": Case(GaussianNB, "multi", **EUCLIDEAN),
    "hard-vote": Case(
        lambda: ensemble.VotingClassifier([("a", GaussianNB()), ("b", logistic()())]),
        "binary",
        **EUCLIDEAN,
    ),
}


@dataclass
class Fitted:
    case: Case
    model: object
    X: object
    y: np.ndarray
    weights: np.ndarray | None
    bugs: object
    labels: np.ndarray
    debugger: Debugger

    def refit(self, y):
        return fit(self.case, self.X, y, self.weights)


def fit(case, X, y, weights):
    return case.make().fit(X, y, **({} if weights is None else {"sample_weight": weights}))


def draw(task, rows, wide=False, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5))
    signal = X @ [1.5, -1, 0.7, 0, 0.3] + 0.5 * X[:, 0] * X[:, 1] + rng.normal(size=rows)
    y = {
        "value": signal * 3 + 10,
        "count": np.exp(signal / 4),
        "binary": (signal > 0.7).astype(int),
        "multi": np.digitize(signal + X[:, 3], [-1, 1.3]),
    }[task]
    if wide:
        words = sparse.random(rows, 1700, 0.01, random_state=seed, format="csr")
        return sparse.hstack([sparse.csr_matrix(X), words], format="csr"), y
    return pd.DataFrame(X, columns=list("abcde")), y


@cache
def fitted(name):
    """The case's model and debugger, with five inputs that it gets wrong."""
    case = CASES[name]
    X, y = draw(case.task, ROWS, case.wide)
    weights = np.random.default_rng(1).uniform(0.5, 2, ROWS) if case.weighted else None
    model = fit(case, X, y, weights)
    fresh, truth = draw(case.task, 200, case.wide, seed=2)
    errors = np.abs(np.ravel(model.predict(fresh)) - truth)
    worst = np.argsort(-errors if case.task in ("value", "count") else errors == 0, kind="stable")[
        :5
    ]
    debugger = Debugger(case.unwrap(model), X, y, sample_weight=weights)
    bugs = fresh[worst] if case.wide else fresh.iloc[worst]
    return Fitted(case, model, X, y, weights, bugs, truth[worst], debugger)


def cases(condition=lambda case: True):
    chosen = [name for name, case in CASES.items() if condition(case)]
    return pytest.mark.parametrize(
        "name", [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in chosen]
    )
