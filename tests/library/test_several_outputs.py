"""Models with several outputs or several labels, through `Debugger`."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import (
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import (
    Lasso,
    LinearRegression,
    LogisticRegression,
    MultiTaskLasso,
    Ridge,
    RidgeClassifier,
    RidgeCV,
)
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import (
    ClassifierChain,
    MultiOutputClassifier,
    MultiOutputRegressor,
    RegressorChain,
)
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor

from modelblame import Debugger, FixResult, InputError, ModelError
from modelblame.adapters.outputs import views_of
from tests.support.outputs import NAMES, planted

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
SMALL = {"hidden_layer_sizes": (8,), "solver": "lbfgs", "max_iter": 40, "random_state": 0}
VALUES = {
    "least-squares": LinearRegression(),
    "ridge": make_pipeline(StandardScaler(), Ridge([1.0, 30.0, 3.0])),
    "ridge-cv": RidgeCV(),
    "lasso": Lasso(0.01),
    "search": GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=2),
    "forest": RandomForestRegressor(10, min_samples_leaf=5, random_state=0),
    "neighbours": KNeighborsRegressor(15),
    "perceptron": MLPRegressor(**SMALL),
    "xgboost": XGBRegressor(n_estimators=15, max_depth=3),
    "wrapper": MultiOutputRegressor(Ridge()),
    "chain": RegressorChain(Ridge(), order=[2, 0, 1]),
}
LABELS = {
    "ridge": RidgeClassifier(),
    "tree": DecisionTreeClassifier(min_samples_leaf=10, random_state=0),
    "forest": RandomForestClassifier(10, min_samples_leaf=5, random_state=0),
    "neighbours": KNeighborsClassifier(15),
    "perceptron": MLPClassifier(**SMALL),
    "xgboost": XGBClassifier(n_estimators=15, max_depth=3),
    "wrapper": MultiOutputClassifier(LogisticRegression()),
    "one-vs-rest": make_pipeline(StandardScaler(), OneVsRestClassifier(LogisticRegression())),
    "chain": ClassifierChain(LogisticRegression(), order=[2, 0, 1]),
}
MODELS = {
    **{f"values-{name}": (model, False) for name, model in VALUES.items()},
    **{f"labels-{name}": (model, True) for name, model in LABELS.items()},
}
every_model = pytest.mark.parametrize(("model", "labels"), MODELS.values(), ids=MODELS)


@pytest.fixture(scope="module")
def case():
    data = planted(labels=False)
    return data, Ridge().fit(data.X, data.y)


@pytest.fixture
def debugger(case):
    data, model = case
    return Debugger(model, data.X, data.y, holdout=(data.X_held, data.y_held))


@every_model
def test_each_view_predicts_its_output(model, labels):
    data = planted(labels)
    fitted = clone(model).fit(data.X, data.y)
    views = views_of(fitted, NAMES)
    ours = np.column_stack([view.predict(data.X_held) for view in views.values()])
    np.testing.assert_allclose(ours, fitted.predict(data.X_held), rtol=1e-5, atol=1e-5)


@pytest.mark.slow_except("values-ridge")
@every_model
def test_the_spoilt_output_is_blamed_and_a_refit_mends_it(model, labels):
    data = planted(labels)
    fitted = clone(model).fit(data.X, data.y)
    debugger = Debugger(fitted, data.X, data.y)
    clean = clone(model).fit(data.X, data.true).predict(data.X_held)
    before, after = (abs(own[:, 1] - data.y_held.b) for own in (fitted.predict(data.X_held), clean))
    harm = (before - after)[data.X_held.z > 0]
    bugs = harm[harm > 0].nlargest(12).index  # The errors that the spoilt labels cause.
    X_bugs, y_bugs = data.X_held.loc[bugs], data.y_held.loc[bugs, ["b"]]
    result = debugger.fix(X_bugs, y_bugs, budget=15)
    rows = [int(row.training_id) for row in result.ranking]
    assert (result.method, {row.output for row in result.ranking}) == ("analytic", {"b"})
    assert debugger.table_check != "mismatch"
    assert data.spoilt[rows].mean() > 2 * data.spoilt.mean()

    truth = {row: {"b": data.true["b"][row]} for row in np.flatnonzero(data.spoilt)}
    refitted = debugger.refit(reviews=truth)
    if not isinstance(model, GridSearchCV | RidgeCV):  # Their choice is held fixed.
        np.testing.assert_allclose(refitted.predict(data.X_held), clean, rtol=1e-5, atol=1e-5)
    assert debugger.judge(refitted, X_bugs, y_bugs).bugs_fixed > 0


@pytest.mark.slow_except("ridge")
@pytest.mark.parametrize("name", ["least-squares", "ridge", "neighbours", "wrapper"])
def test_estimates_equal_a_real_refit_of_the_whole_model(name):
    data, model = planted(labels=False), VALUES[name]
    debugger = Debugger(clone(model).fit(data.X, data.y), data.X, data.y, tolerance=0)
    result = debugger.fix(data.X_bugs, data.y_bugs[["a", "b"]], verify="refit", controls=2)
    changed = data.y.copy()
    for change in result.fix.changes:
        changed.loc[int(change.training_id), change.output] = change.new_label
    errors = clone(model).fit(data.X, changed).predict(data.X_bugs) - data.y_bugs
    loss = (errors[["a", "b"]] ** 2).sum().sum()
    assert {change.output for change in result.fix.changes} == {"a", "b"}
    assert len(result.fix.changes) <= 25
    assert result.fix.loss_after == pytest.approx(loss)
    assert result.verification.loss_after == pytest.approx(loss)
    assert FixResult.from_json(result.to_json()) == result


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "alone", "labels"),
    [
        (VALUES["xgboost"], VALUES["xgboost"], False),
        (VALUES["lasso"], VALUES["lasso"], False),
        (LABELS["xgboost"], LABELS["xgboost"], True),
        (LABELS["ridge"], LABELS["ridge"], True),
        (LABELS["neighbours"], LABELS["neighbours"], True),
        (OneVsRestClassifier(LogisticRegression()), LogisticRegression(), True),
    ],
)
def test_an_independent_output_has_the_gains_of_a_model_of_its_own(model, alone, labels):
    data = planted(labels)
    X, y, bugs = data.X, data.y, data.X_bugs
    whole = Debugger(clone(model).fit(X, y), X, y).fix(bugs, data.y_bugs[["b"]], rank_by="gain")
    wrong = [int(bug.id) for bug in whole.bugs]
    single = Debugger(clone(alone).fit(X, y.b), X, y.b)
    expected = single.fix(bugs.iloc[wrong], data.y_bugs.b.iloc[wrong], rank_by="gain")
    assert len(expected.ranking) > 5
    gains = [[row.gain for row in own.ranking] for own in (whole, expected)]
    np.testing.assert_allclose(*gains, rtol=1e-3)


@pytest.mark.slow
def test_each_output_is_judged_by_the_loss_that_it_was_trained_with():
    data = planted(labels=False)
    inner = GradientBoostingRegressor(loss="quantile", alpha=0.9, n_estimators=10, random_state=0)
    model = MultiOutputRegressor(inner).fit(data.X, data.y)
    predicted = model.predict(data.X_bugs[:1])[0]
    label = {"a": predicted[0] + 10, "c": predicted[2] - 10}
    result = Debugger(model, data.X, data.y, tolerance=1).fix(data.X_bugs[:1], label)
    assert result.bugs[0].loss == pytest.approx(0.9 * 10 + 0.1 * 10)


def test_an_outputs_unit_does_not_change_the_ranking(case, debugger):
    data, scale = case[0], [1000, 1, 1]
    scaled = Debugger(Ridge().fit(data.X, data.y * scale), data.X, data.y * scale)
    wanted = data.y_bugs + np.array([2, 0, 0])
    one, other = debugger.fix(data.X_bugs, wanted), scaled.fix(data.X_bugs, wanted * scale)
    columns = ["training_id", "output"]
    assert {"a", "b"} <= set(one.to_frame()["output"])
    assert one.to_frame()[columns].equals(other.to_frame()[columns])


def test_a_bugs_label_may_leave_outputs_out(case, debugger):
    X, y = case[0].X_bugs[:2], case[0].y_bugs[:2]
    forms = [{"b": value} for value in y["b"]], y.assign(a=None, c=np.nan), y[["b"]]
    first, *others = (debugger.fix(X, form) for form in forms)
    assert [bug.label for bug in first.bugs] == forms[0]
    assert others == [first, first]
    for label, said in (
        ([1.0, 2.0], "map one or more of the outputs"),
        ([{"b": 1}, {"d": 1}], "name one of the outputs"),
        ([{"b": 1}, {"a": "high"}], r"bugs\[1\].label.a is"),
        (np.ones((2, 2)), "needs a value, or None, for each"),
    ):
        with pytest.raises(InputError, match=said):
            debugger.fix(X, label)


def test_a_review_changes_one_output_through_undo_carry_and_refit(case, debugger):
    data, model = case
    debugger.record(reviews={3: {"a": 1.5}}, removals=[5])
    debugger.record(reviews={3: {"b": 2.5}, 4: {"c": 0.5}})
    expected = data.y.copy()
    expected.loc[3, ["a", "b"]], expected.loc[4, "c"] = [1.5, 2.5], 0.5
    expected = expected.drop(5)
    pd.testing.assert_frame_equal(debugger.corrected()[NAMES], expected)
    np.testing.assert_allclose(debugger.refit().coef_, Ridge().fit(data.X.drop(5), expected).coef_)

    held = debugger.judge(debugger.refit()).holdout
    assert (held.rows, held.outputs) == (300, 3)
    errors = model.predict(data.X_held) - data.y_held
    assert held.loss_before == pytest.approx((errors**2).mean().sum())

    handover = Debugger(model, data.X, data.y).carry(debugger)
    assert (handover.decisions, handover.counts.applied) == (debugger.decisions, 4)
    for reviews in ({5: {"a": 1}}, {6: {"a": 1}, 7: {"c": "high"}}, {6: 1.0}):
        with pytest.raises(InputError):
            debugger.record(reviews=reviews)
    debugger.undo()
    assert debugger.decisions == {"reviews": {"3": {"a": 1.5}}, "removals": ["5"], "repairs": []}


@pytest.mark.slow
def test_outputs_with_their_own_named_classes_and_sparse_arrays():
    data = planted(labels=False)
    size = pd.cut(data.y.a, [-9, -1, 1, 9], labels=["low", "mid", "high"]).astype(str)
    y = pd.DataFrame({"size": size, "sign": np.where(data.y.c > 0, "up", "down")})
    for model in (LABELS["forest"], LABELS["neighbours"], LABELS["wrapper"]):
        debugger = Debugger(clone(model).fit(data.X, y), data.X, y)
        lowest = data.X.loc[[data.y.a.idxmin()]]
        [bug] = debugger.fix(lowest, {"size": "high"}).bugs
        assert bug.prediction == {"size": "low"}
        changed = y.copy()
        changed.loc[:40, "size"] = "high"
        refitted = debugger.refit(reviews={row: {"size": "high"} for row in range(41)})
        assert (refitted.predict(data.X) == clone(model).fit(data.X, changed).predict(data.X)).all()

    data = planted(labels=True)
    X, y = sparse.csr_matrix(data.X), sparse.csr_matrix(data.y)
    debugger = Debugger(OneVsRestClassifier(LogisticRegression()).fit(X, y), X, y)
    result = debugger.fix(sparse.csr_matrix(data.X_bugs), data.y_bugs.to_numpy(), verify="refit")
    assert result.ranking[0].output == "1"
    assert result.verification.loss_after < result.verification.loss_before
    corrected = debugger.corrected(reviews={0: {"2": 1 - y[0, 2]}}, removals=[1])
    assert corrected["2"].tolist() == [1 - y[0, 2], *data.y.c[2:]]


def test_own_training_gets_a_frame_of_labels(case):
    data, model = case
    debugger = Debugger(model, data.X, data.y, retrain=lambda X, y, weights: Ridge().fit(X, y))
    changed = data.y.copy()
    changed.loc[0, "c"] = 9
    refitted = debugger.refit(reviews={0: {"c": 9}})
    np.testing.assert_allclose(refitted.coef_, Ridge().fit(data.X, changed).coef_)


def test_what_cannot_work_is_refused_by_name(case, debugger):
    data, model = case
    vector_leaves = XGBRegressor(n_estimators=2, multi_strategy="multi_output_tree")
    for other in (PLSRegression(), MultiTaskLasso(), vector_leaves):
        with pytest.raises(ModelError, match=f"{type(other).__name__}.*MultiOutputRegressor"):
            Debugger(other.fit(data.X, data.y), data.X, data.y)
    with pytest.raises(InputError, match="has 3 outputs"):
        Debugger(model, data.X, data.y[["a", "b"]])
    with pytest.raises(ModelError, match="a column of labels for each"):
        Debugger(model, data.X, data.y["a"])
    for call in (debugger.diagnose, debugger.compare, lambda: debugger.fix(since=debugger)):
        with pytest.raises(InputError, match="several outputs"):
            call()
