"""No right table is a `mismatch`, and no table with wrong labels or missing rows is `verified`."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn import ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.base import clone, is_classifier
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from modelblame.adapters.inspection import family_of
from modelblame.model.fit_data import FitData
from tests.support.tasks import task_with
from tests.support.zoo import draw

pytestmark = pytest.mark.filterwarnings("ignore")
Logistic = linear_model.LogisticRegression
Forest = partial(ensemble.RandomForestClassifier, 5)
#: Models that record enough to verify their own table.
PROVABLE = [
    Logistic(class_weight="balanced"),
    linear_model.Ridge(),
    linear_model.Lasso(0.05),
    linear_model.RidgeClassifier(class_weight="balanced"),
    linear_model.SGDClassifier(random_state=1),
    svm.LinearSVC(class_weight="balanced"),
    naive_bayes.GaussianNB(),
    naive_bayes.BernoulliNB(),
    Forest(bootstrap=False, class_weight="balanced", max_depth=4),
    Forest(bootstrap=False, class_weight="balanced_subsample", max_depth=4),
    ensemble.ExtraTreesClassifier(5),
    tree.DecisionTreeClassifier(class_weight="balanced", max_depth=5),
    neighbors.KNeighborsClassifier(weights="distance"),
    GaussianProcessRegressor(optimizer=None),
    KernelRidge(kernel="rbf"),
]
OTHERS = [
    Logistic(),
    Logistic(C=1e4, tol=1e-2),
    Logistic(C=1e-3, max_iter=5),
    Logistic(solver="newton-cholesky"),
    Logistic(solver="sag", max_iter=30),
    Logistic(solver="saga", penalty="l1", C=0.1, max_iter=30),
    OneVsRestClassifier(Logistic(solver="liblinear")),
    linear_model.LogisticRegressionCV(Cs=2, cv=2),
    linear_model.LinearRegression(),
    linear_model.Ridge(solver="lsqr"),
    linear_model.RidgeCV(),
    linear_model.RidgeClassifierCV(),
    linear_model.ElasticNet(0.01, selection="random"),
    linear_model.PoissonRegressor(),
    linear_model.GammaRegressor(),
    linear_model.SGDClassifier("log_loss", max_iter=10),
    linear_model.SGDRegressor("huber", max_iter=10, random_state=0),
    svm.LinearSVC(dual=True, max_iter=100),
    svm.LinearSVC(loss="hinge", max_iter=100),
    svm.LinearSVC(penalty="l1", max_iter=100),
    naive_bayes.MultinomialNB(),
    naive_bayes.ComplementNB(),
    Forest(class_weight="balanced", max_samples=0.5),
    Forest(class_weight="balanced_subsample"),
    ensemble.RandomForestRegressor(3, criterion="poisson", min_samples_leaf=5),
    tree.DecisionTreeRegressor(),
    neighbors.KNeighborsRegressor(1),
    KernelRidge(alpha=1e-3, kernel="poly"),
    ensemble.VotingClassifier([("a", Logistic()), ("b", Forest())], voting="soft"),
]
FORMS = {
    "plain": lambda X: X,
    "single precision": lambda X: X.astype(np.float32),
    "unscaled": lambda X: X * [1, 1e3, 1e-2, 30, 1] + [0, 5e3, 0, 0, 2000],
    "sparse": lambda X: sparse.csr_matrix(X * (np.abs(X) > 0.3)),
}


def verdicts(model, rows=500, task="binary", form="plain", weighted=False):
    """On the right table, with 50 wrong labels, and with a tenth missing."""
    rng = np.random.default_rng(rows)
    X, y = draw(task if is_classifier(model) else "count", rows)
    X = FORMS[form](
        np.abs(X).to_numpy() if get_tags(model).input_tags.positive_only else X.to_numpy()
    )
    weighted &= has_fit_parameter(model, "sample_weight")
    weights = rng.uniform(0.2, 2, rows) * (1 + (y > 0)) if weighted else np.ones(rows)
    model = clone(model).fit(X, y, **({"sample_weight": weights} if weighted else {}))
    classes = len(getattr(model, "classes_", []))
    wrong, flipped = y.copy(), rng.choice(rows, 50, replace=False)
    wrong[flipped] = (y[flipped] + 1) % classes if classes else rng.choice(y, 50)
    table = FitData(X, y, weights, task_with(classes))
    tables = [
        table,
        FitData(X, wrong, weights, task_with(classes)),
        table.subset(np.sort(rng.permutation(rows)[rows // 10 :])),
    ]
    found = [family_of(model, each) for each in tables]
    reasons = ["not positive definite", *["its training diverged"] * (form == "unscaled")]
    assert found[0][1] is None or any(reason in found[0][1] for reason in reasons)
    return [family.table_check for family, _ in found]


@pytest.mark.parametrize("model", PROVABLE, ids=str)
def test_only_the_right_table_is_verified(model):
    right, *wrong = verdicts(model, 300, weighted=True)
    assert right == "verified"
    assert "verified" not in wrong


@pytest.mark.parametrize("task", ["binary", "multi"])
def test_a_few_faults_in_a_long_table_are_past_the_solvers_stopping_rule(task):
    assert verdicts(Logistic(), 20_000, task) == ["verified", "mismatch", "mismatch"]


def test_a_row_that_a_tree_draws_hundreds_of_times_is_no_mismatch():
    X, y = draw("binary", 3000)
    y[np.flatnonzero(y)[3:]] = 0
    model = Forest(class_weight="balanced", max_depth=2, random_state=0).fit(X, y)
    assert (
        family_of(model, FitData(X, y, np.ones(len(y)), task_with(2)))[0].table_check != "mismatch"
    )


@pytest.mark.parametrize(
    "model",
    [neighbors.KNeighborsRegressor(), GaussianProcessRegressor(optimizer=None), KernelRidge()],
    ids=str,
)
def test_a_model_that_keeps_its_rows_knows_them_in_any_order(model):
    X, y = draw("value", 200)
    X = X.round().to_numpy()  # With ties, which the order of the rows breaks.
    model, weights = clone(model).fit(X, y), np.ones(len(y))
    assert (
        family_of(model, FitData(X[::-1], y[::-1], weights, task_with(0)))[0].table_check
        == "verified"
    )
    data = FitData(X[::-1], y, weights, task_with(0))
    assert family_of(model, data)[0].table_check == "mismatch"


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("model", PROVABLE + OTHERS, ids=str)
def test_no_verdict_is_wrong_over_ordinary_settings(model, form):
    if form == "sparse" and not get_tags(model).input_tags.sparse:
        pytest.skip("It takes no sparse features.")
    for rows, task, weighted in [(400, "multi", False), (600, "binary", True)]:
        right, *wrong = verdicts(model, rows, task, form, weighted)
        assert right != "mismatch"
        assert "verified" not in wrong
