"""Boosted models with unusual objectives, idle classes, lost settings or many trees."""

from dataclasses import replace
from functools import partial

import lightgbm
import numpy as np
import pytest
import xgboost
from catboost import CatBoostClassifier
from scipy.special import expit, softmax

from modelblame import Debugger, ModelError
from modelblame.adapters.inspection import as_estimator, family_of
from modelblame.adapters.training import assumed_settings, native_trainer, train
from modelblame.adapters.xgboost.training import template
from modelblame.influence.whole_model import ESTIMATED_SPLIT
from modelblame.model.fit_data import FitData
from tests.support import oracles
from tests.support.changes import applied
from tests.support.tasks import task_with
from tests.support.zoo import draw, fitted
from tests.support.zoo.boosting import native, reloaded
from tests.support.zoo.case import CAT, LGBM, XGB

pytestmark = pytest.mark.filterwarnings("ignore")
X, Y = draw("binary", 300)
FRESH, TRUTH = draw("binary", 100, seed=2)


def logistic(labels, scores):
    return expit(scores) - labels, expit(scores) * expit(-scores)


def lightgbm_of_three(y):
    settings = {"objective": "multiclass", "num_class": 3, "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(X, y), 10)
    return booster, booster.predict(FRESH)


def xgboost_of_three(y):
    settings = {"objective": "multi:softprob", "num_class": 3, "nthread": 1, "subsample": 0.9}
    booster = xgboost.train(settings, xgboost.DMatrix(X, y), 10)
    return booster, booster.predict(xgboost.DMatrix(FRESH))


def estimator(kind, **settings):
    def fit(y):
        outputs = (model := kind(**settings).fit(X, y)).predict_proba(FRESH)
        return model, outputs if outputs.ndim == 2 else softmax(np.outer(outputs, [0, 1]), axis=1)

    return fit


UNUSUAL = {
    "lightgbm, an idle class": lightgbm_of_three,
    "xgboost, an idle class": xgboost_of_three,
    "catboost, an idle class": estimator(
        CatBoostClassifier, **CAT, loss_function="MultiClass", classes_count=3
    ),
    "xgboost, softmax of two": estimator(
        xgboost.XGBClassifier, **XGB, objective="multi:softprob", num_class=2
    ),
    "catboost, softmax of two": estimator(CatBoostClassifier, **CAT, loss_function="MultiClass"),
    "custom": estimator(lightgbm.LGBMClassifier, **LGBM, objective=logistic),
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_it_is_ranked_and_refitted_as_the_model_predicts(name):
    model, outputs = UNUSUAL[name](Y)
    wrong = np.flatnonzero(outputs.argmax(axis=1) != TRUTH)[:3]
    debugger = Debugger(model, X, Y, holdout=(FRESH, TRUTH))
    result = debugger.fix(FRESH.iloc[wrong], TRUTH[wrong], verify="refit", controls=1)
    assert (result.method == "analytic") == (name not in ("custom", "catboost, an idle class"))
    assert [bug.prediction for bug in result.bugs] == list(1 - TRUTH[wrong])
    assert result.fix.loss_before == pytest.approx(oracles.loss(outputs[wrong], TRUTH[wrong]))
    assert all(row.score > 0 and 0 <= row.doubt <= 1 for row in result.ranking)
    assert {change.new_label for change in result.fix.changes} <= {0, 1}

    proof, after = result.verification, UNUSUAL[name](applied(result, Y))[1]
    assert proof.reproduced
    assert proof.loss_after == pytest.approx(oracles.loss(after[wrong], TRUTH[wrong]), rel=1e-5)
    assert proof.holdout.metrics_before["accuracy"] == np.mean(outputs.argmax(axis=1) == TRUTH)


@pytest.mark.slow
def test_a_model_with_an_idle_class_is_evaluated():
    model, outputs = lightgbm_of_three(Y)
    loss = Debugger(model, X, Y, holdout=(FRESH, TRUTH)).evaluate().metrics["log_loss"]
    assert loss.value == pytest.approx(oracles.loss(outputs, TRUTH) / len(TRUTH))


def test_a_bug_may_be_of_the_class_that_has_no_rows():
    debugger = Debugger(lightgbm_of_three(2 * Y)[0], X, 2 * Y)
    assert debugger.table_check == "verified"
    for method in debugger.methods:
        result = debugger.fix(FRESH[:1], [1], method=method)
        assert all(0 < row.score < 1e3 for row in result.ranking)


def test_an_estimator_that_scores_more_classes_than_it_names_is_refused():
    model = lightgbm.LGBMClassifier(**LGBM, objective="multiclass", num_class=3).fit(X, Y)
    with pytest.raises(ModelError, match="scores 3 classes but names only 2"):
        Debugger(model, X, Y)


def test_a_regressor_with_a_classifiers_objective_is_refitted_as_a_regressor():
    model = lightgbm.LGBMRegressor(**LGBM, objective="cross_entropy").fit(X, Y)
    result = Debugger(model, X, Y).fix(FRESH[:2], 1.0 - TRUTH[:2], verify="refit", controls=0)
    assert result.method == "weighted_jaccard"
    assert result.verification.reproduced


@pytest.mark.parametrize("unwrap", [native, reloaded])
@pytest.mark.parametrize(
    "settings",
    [
        {"learning_rate": 0.05},
        {"learning_rate": 0.02, "reg_lambda": 12.5, "reg_alpha": 3, "base_score": 2},
        {"learning_rate": 0.7, "reg_lambda": 0, "max_depth": 1},
        {"learning_rate": 0.1, "objective": "count:poisson"},
    ],
)
def test_lost_settings_are_read_from_the_trees(settings, unwrap):
    rows, y = draw("count", 300)
    make = lambda: xgboost.XGBRegressor(**XGB | settings)  # noqa: E731
    lost = as_estimator(unwrap(make().fit(rows, y)))
    other = FitData(rows, np.where(np.arange(300) < 9, 3, y), np.ones(300), task_with(0))
    refit = (native_trainer(lost, lambda: replace(other, targets=y)) or partial(train, lost))(
        other, None
    )
    assert refit.predict(rows) == pytest.approx(make().fit(rows, other.targets).predict(rows))


def test_a_reloaded_model_has_the_derivative_of_the_original():
    own = fitted("xgboost-reloaded")
    original = Debugger(own.model, own.X, own.y)
    ours, theirs = (each.fix(own.bugs, own.labels).ranking for each in (own.debugger, original))
    assert [row.score for row in ours] == pytest.approx([row.score for row in theirs])


def test_a_refit_names_the_settings_that_it_assumed():
    own = fitted("xgboost-reloaded")
    result = own.debugger.fix(own.bugs, own.labels, verify="refit", controls=0)
    (warning,) = (text for text in result.warnings if "refits assume" in text)
    assert "subsample=1" in warning
    assert "learning_rate" not in warning
    assert not assumed_settings(own.model)
    assert not assumed_settings(xgboost.XGBRegressor(n_estimators=2).fit(X, Y))


def test_a_rate_that_the_trees_do_not_show_is_not_assumed():
    model = reloaded(xgboost.XGBRegressor(**XGB, gamma=1e9, base_score=9).fit(X, Y))
    assert (
        "lost its learning rate"
        in family_of(model, FitData(X, 1.0 * Y, np.ones(300), task_with(0)))[1]
    )


@pytest.mark.parametrize("name", ["lightgbm-large", "catboost-multi"])
def test_the_estimated_split_among_bugs_follows_the_exact_one(name):
    own = fitted(name)
    family = own.debugger._index.influence.first.family
    prepared = family.prepare(own.bugs)
    rows = np.array(
        [int(row.training_id) for row in own.debugger.fix(own.bugs, own.labels).ranking]
    )
    tangents = np.eye(3)[(own.y[rows] + 1) % 3] - np.eye(3)[own.y[rows]]
    exact = np.hstack([family.jvp(prepared[:, [bug]], rows, tangents) for bug in range(5)])
    estimate = family._direct_effects(prepared, rows, tangents)
    assert np.corrcoef(exact.ravel(), estimate.ravel())[0, 1] > 0.9


def test_omits_says_when_the_split_was_estimated():
    own = fitted("lightgbm-large")
    assert ESTIMATED_SPLIT in own.debugger.fix(own.bugs, own.labels).omits
    assert ESTIMATED_SPLIT not in own.debugger.fix(own.bugs[:1], own.labels[:1]).omits
    for name, estimated in [("logistic-wide-multi", True), ("logistic-multi", False)]:
        own = fitted(name)
        assert (ESTIMATED_SPLIT in own.debugger.fix(own.bugs, own.labels).omits) == estimated


def test_catboosts_ten_newton_steps_are_ranked_much_as_their_finite_differences_are():
    own = fitted("catboost-ten-steps")
    model = CatBoostClassifier(**CAT | {"iterations": 40}, leaf_estimation_iterations=10)
    own = replace(own, model=model.set_params(learning_rate=0.05).fit(own.X, own.y))
    labels = oracles.soft(own)
    replayed = oracles.catboost_leaves(own, labels)
    assert replayed == pytest.approx(own.model.predict_proba(own.bugs), abs=1e-3)
    result = Debugger(own.model, own.X, own.y).fix(own.bugs, own.labels, rank_by="gain")
    assert any("10 Newton steps" in text for text in result.omits)
    rows, slopes = result.ranking[:24:3], []
    for row in rows:
        nudged, place = labels.copy(), int(row.training_id)
        nudged[place] += 1e-5 * (1 - 2 * labels[place])
        after = oracles.loss(oracles.catboost_leaves(own, nudged), own.labels)
        slopes.append((oracles.loss(replayed, own.labels) - after) / 1e-5)
    scores = np.array([row.score for row in rows])
    assert np.corrcoef(scores, slopes)[0, 1] > 0.9
    assert np.abs(np.log(scores / slopes)).max() < np.log(2.5)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(24))
def test_drawn_settings_are_recovered(seed):
    random = np.random.default_rng(seed)
    settings = {
        "learning_rate": round(random.uniform(0.01, 0.5), 3),
        "reg_lambda": random.choice([0, 0.3, 1, 4.5, 60]),
        "reg_alpha": random.choice([0, 0, 0.05, 1, 6]),
    }
    task = ("value", "binary", "multi")[seed % 3]
    kind = xgboost.XGBRegressor if task == "value" else xgboost.XGBClassifier
    others = {"max_depth": random.integers(1, 8), "subsample": random.choice([0.6, 1])}
    model = kind(**XGB | settings | others).fit(*draw(task, random.choice([300, 20_000])))
    recovered = template(reloaded(model)).get_params()
    assert {name: recovered[name] for name in settings} == pytest.approx(settings, rel=0.01)
