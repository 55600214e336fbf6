"""Verification, checked by retraining with nothing but the returned changes."""

import zlib

import lightgbm
import numpy as np
import pytest
import xgboost
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import GridSearchCV

from modelblame import Debugger, InputError
from modelblame.retraining.verification import FALSE_ALARM_RATE, beats
from tests.support import oracles
from tests.support.changes import applied
from tests.support.zoo import cases, draw, fitted
from tests.support.zoo.case import LGBM

pytestmark = pytest.mark.filterwarnings("ignore")


def errors(model, task="binary", count=1):
    X, y = draw(task, 300, seed=5)
    wrong = np.flatnonzero(model.predict(X) != y)[:count]
    return X.iloc[wrong], y[wrong]


def debugged(model, task="binary", rows=400):
    X, y = draw(task, rows)
    return Debugger(model.fit(X, y), X, y, holdout=draw(task, 300, seed=3)), X, y


@cases(lambda case: case.oracle != "last-layer")  # Those are in test_last_layer.py.
@pytest.mark.slow
def test_an_independent_refit_gets_the_reported_verification(name):
    own = fitted(name)
    result = own.debugger.fix(own.bugs, own.labels, verify="refit", controls=1, budget=6)
    proof = result.verification
    assert proof.reproduced
    assert proof.loss_before == pytest.approx(result.fix.loss_before, rel=1e-5)

    model = own.refit(applied(result, own.y))
    if len(getattr(model, "classes_", ())) and name != "tuned-threshold":
        assert proof.bugs_fixed == np.sum(np.ravel(model.predict(own.bugs)) == own.labels)
    if hasattr(model, "predict_proba") or not len(getattr(model, "classes_", ())):
        loss = oracles.loss(oracles.outputs_of(model, own.bugs), own.labels, own.model)
        assert proof.loss_after == pytest.approx(loss, rel=1e-4, abs=1e-8)


def test_the_holdout_is_measured_before_and_after():
    debugger, X, y = debugged(model := lightgbm.LGBMClassifier(**LGBM))
    result = debugger.fix(*errors(model, count=3), verify="refit")
    rows, truth = draw("binary", 300, seed=3)
    refit = clone(model).fit(X, applied(result, y))
    was, now = model.predict(rows) == truth, refit.predict(rows) == truth
    holdout = result.verification.holdout
    assert (holdout.newly_wrong, holdout.newly_right) == (sum(was & ~now), sum(now & ~was))
    assert holdout.loss_after == pytest.approx(log_loss(truth, refit.predict_proba(rows)))
    assert holdout.metrics_before["accuracy"] == accuracy_score(truth, model.predict(rows))
    assert len(result.verification.control_losses) == 5


def test_controls_make_the_same_class_changes_to_other_rows():
    seen = []

    class Watched(LogisticRegression):
        def fit(self, X, y):
            seen.append(np.array(y))
            return super().fit(X, y)

    debugger, _, y = debugged(model := Watched(), "multi")
    result = debugger.fix(*errors(model, "multi", 4), verify="refit", controls=3)
    wanted = sorted((change.label, change.new_label) for change in result.fix.changes)
    own = applied(result, y) != y
    for labels in seen[-3:]:
        moved = labels != y
        assert sorted(zip(y[moved], labels[moved], strict=True)) == wanted
        assert not (moved & own).any()
    assert result.verification.beats_controls


def test_it_says_so_when_the_fix_does_not_beat_its_controls():
    class Stubborn(LogisticRegression):
        def fit(self, X, y):
            return super().fit(X, draw("binary", 400)[1])

    debugger, _, _ = debugged(model := Stubborn())
    result = debugger.fix(*errors(model), verify="refit")
    assert result.verification.beats_controls is False
    assert any("does not beat its controls" in warning for warning in result.warnings)


def test_an_unseeded_model_is_measured_against_its_unchanged_refit():
    debugger, X, y = debugged(model := RandomForestClassifier(15))
    bugs, labels = errors(model, count=3)
    result = debugger.fix(bugs, labels, verify="refit", controls=0)
    stand_in = RandomForestClassifier(15, random_state=0).fit(X, y)
    assert not result.verification.reproduced
    assert result.verification.loss_before == oracles.loss(stand_in.predict_proba(bugs), labels)
    assert any("does not reproduce" in warning for warning in result.warnings)


def test_a_model_that_cannot_be_retrained_still_gets_its_ranking():
    class Handmade:
        classes_ = np.array([0, 1])

        def predict(self, rows):
            return (np.asarray(rows)[:, 0] > 0).astype(int)

    result = Debugger(Handmade(), *draw("binary", 400)).fix(*errors(Handmade()), verify="search")
    assert result.ranking
    assert result.verification is None
    assert any("cannot be retrained" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("search", "settled"),
    [
        (
            GridSearchCV(LogisticRegression(), {"C": [0.01, 0.1, 1, 10]}),
            lambda found: clone(found.best_estimator_),
        ),
        (RidgeCV(np.logspace(-2, 2, 30)), lambda found: RidgeCV([found.alpha_])),
    ],
)
def test_a_refit_searches_for_no_new_hyperparameters(search, settled):
    task = "value" if isinstance(search, RidgeCV) else "binary"
    debugger, X, y = debugged(search, task)
    bugs, labels = errors(search, task, 4)
    result = debugger.fix(bugs, labels, verify="refit", controls=0, rank_by="gain")
    refit = settled(search).fit(X, applied(result, y))
    loss = oracles.loss(oracles.outputs_of(refit, bugs), labels)
    assert result.verification.loss_after == pytest.approx(loss, abs=1e-8)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_a_model_that_stopped_early_is_retrained_to_the_same_length(library):
    (X, y), watched = draw("binary", 400), [draw("binary", 100, seed=9)]
    if library == "lightgbm":
        model = lightgbm.LGBMClassifier(**LGBM | {"n_estimators": 200})
        model.fit(X, y, eval_set=watched, callbacks=[lightgbm.early_stopping(3, verbose=False)])
    else:
        model = xgboost.XGBClassifier(early_stopping_rounds=3, n_jobs=1)
        model.fit(X, y, eval_set=watched, verbose=False)
    debugger = Debugger(model, X, y)
    assert debugger.table_check == "verified"
    assert debugger.fix(*errors(model), verify="refit", controls=0).verification.reproduced


@pytest.mark.parametrize("bug", range(4))
@pytest.mark.slow_except("0")
def test_the_search_returns_few_changes_that_really_correct_the_bug(bug):
    debugger, X, y = debugged(model := lightgbm.LGBMClassifier(**LGBM))
    bugs, labels = (each[bug : bug + 1] for each in errors(model, count=4))
    result = debugger.fix(bugs, labels, verify="search", budget=40, limit=5, controls=2)
    assert clone(model).fit(X, applied(result, y)).predict(bugs) == labels
    assert result.verification.bugs_fixed == 1
    assert len(result.fix.changes) < 40
    assert result.verification.refits <= 12 + 2 + 1
    assert {c.training_id for c in result.fix.changes} <= {r.training_id for r in result.ranking}
    assert result.verification.holds_under_fresh_seed is None


def test_a_search_that_cannot_succeed_returns_the_least_loss_and_says_so():
    debugger, _, _ = debugged(model := LogisticRegression())
    bugs, labels = errors(model, count=20)
    found = debugger.fix(bugs, labels, verify="search", budget=2, max_refits=4, controls=0)
    plain = debugger.fix(bugs, labels, verify="refit", budget=2, controls=0)
    assert found.verification.loss_after <= plain.verification.loss_after
    assert found.verification.refits <= 4 + 1
    assert any("found no changes" in warning for warning in found.warnings)


def test_random_training_is_tried_under_a_fresh_seed():
    model = HistGradientBoostingClassifier(max_iter=10, early_stopping=True, random_state=0)
    debugger, _, _ = debugged(model)
    result = debugger.fix(*errors(model), verify="search", controls=0)
    assert result.verification.holds_under_fresh_seed in (True, False)


def test_a_comparison_averages_real_refits():
    X, y = draw("binary", 400)
    model = lightgbm.LGBMClassifier(**LGBM).fit(X, y)
    rows, truth = draw("binary", 40, seed=3)
    debugger = Debugger(model, X, y, holdout=(rows, truth))
    curves = debugger.compare(methods=["jaccard"], budgets=[10], trials=40).curves
    assert [point.bug_kind for point in curves] == ["false_negative", "false_positive"]

    drops = []
    for bug in np.flatnonzero((model.predict(rows) == 0) & (truth == 1)):
        result = debugger.fix(rows.iloc[[bug]], [1], method="jaccard", rank_by="gain", budget=10)
        refit = clone(model).fit(X, applied(result, y))
        drops.append(result.fix.loss_before + np.log(refit.predict_proba(rows)[bug, 1]))
    assert curves[0].trials == len(drops)
    assert curves[0].mean_loss_drop == pytest.approx(np.mean(drops))
    assert curves[0].standard_error == pytest.approx(np.std(drops, ddof=1) / len(drops) ** 0.5)


def test_other_models_have_one_kind_of_bug_and_a_comparison_needs_a_holdout():
    debugger, X, y = debugged(model := LogisticRegression(), "multi")
    assert {point.bug_kind for point in debugger.compare(budgets=[5], trials=2).curves} == {"all"}
    with pytest.raises(InputError, match="needs a holdout"):
        Debugger(model, X, y).compare()


class Reseeded(ClassifierMixin, BaseEstimator):
    """Its labels do nothing but seed the noise in its one coefficient."""

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        self.slope_ = np.random.default_rng(zlib.crc32(np.asarray(y, "i8").tobytes())).normal(
            1, 0.3
        )
        return self

    def predict_proba(self, X):
        chances = expit(self.slope_ * np.asarray(X)[:, 0])
        return np.column_stack([1 - chances, chances])

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


@pytest.mark.parametrize("verify", ["refit", "search"])
@pytest.mark.parametrize("trials", [20, pytest.param(200, marks=pytest.mark.slow)])
def test_noise_beats_its_controls_no_more_often_than_is_stated(verify, trials):
    X, y = draw("binary", 400)
    debugger = Debugger(model := Reseeded().fit(X, y), X, y)
    rows, truth = draw("binary", 1500, seed=5)
    proofs = [
        debugger.fix(rows.iloc[[bug]], truth[[bug]], verify=verify, seed=int(bug)).verification
        for bug in np.flatnonzero(model.predict(rows) != truth)[:trials]
    ]
    alarms = sum(proof.beats_controls for proof in proofs)
    assert binomtest(alarms, trials, proofs[0].false_alarm_rate, "greater").pvalue > 0.05


@pytest.mark.parametrize("tries", [1, 12])
def test_the_best_of_several_draws_beats_draws_like_it_at_most_at_the_stated_rate(tries):
    draws = np.random.default_rng(0).normal(size=(2000, 6 + tries))
    rate = np.mean([beats(own[6:].min(), list(own[:6]), tries) for own in draws])
    assert 0.01 < rate < FALSE_ALARM_RATE + 0.01


def test_a_search_names_a_crash_in_training():
    class Brittle(LogisticRegression):
        def fit(self, X, y):
            if (y != draw("binary", 400)[1]).any():
                raise RuntimeError("out of licences")
            return super().fit(X, y)

    debugger, _, _ = debugged(model := Brittle())
    said = " ".join(debugger.fix(*errors(model), verify="search", controls=0).warnings)
    assert "out of licences" in said
    assert "found no changes" not in said


def test_a_fresh_seed_is_judged_against_its_own_unchanged_refit():
    class Lucky(LogisticRegression):
        """Under any other seed it ignores its labels, and has no bug to begin with."""

        def fit(self, X, y):
            lucky = self.random_state != 0
            super().fit(X, draw("binary", 400)[1] if lucky else y)
            self.intercept_ += 50 * lucky
            return self

    debugger, _, _ = debugged(model := Lucky(random_state=0))
    bugs, labels = errors(model, count=20)
    proof = debugger.fix(bugs[labels == 1][:1], [1], verify="search", controls=0).verification
    assert proof.holds_under_fresh_seed is False
