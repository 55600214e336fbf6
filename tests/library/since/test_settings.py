"""The same table, trained another way."""

import pytest
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBRegressor

from modelblame import Debugger
from modelblame.reporting import wording
from tests.support.feeds import FEATURES
from tests.support.weeks import debugger, fitted, holdout, weeks

TABLE, C = weeks(None)[0], "estimator.logisticregression.C"
HARMLESS = {"max_iter": 500, "tol": 1e-5, "intercept_scaling": 2}


@pytest.fixture(scope="module")
def old():
    return debugger(TABLE)


def loss_of(final):
    return log_loss(holdout().label, fitted(TABLE, final).predict_proba(holdout()[FEATURES]))


def test_of_several_changed_settings_the_harmful_one_is_named(old):
    worse = LogisticRegression(C=0.001, **HARMLESS)
    result = debugger(TABLE, worse).diagnose(since=old)
    [cause] = result.causes
    assert (cause.side, cause.fault, cause.column) == ("settings", "settings", C)
    assert (cause.proven, cause.repair, cause.correction) == (True, None, None)
    assert "from 1.0 to 0.001" in cause.evidence
    assert cause.explains == pytest.approx(1 - result.unexplained) == pytest.approx(1, abs=0.02)
    outcome = cause.verification.holdout
    assert outcome.loss_before == pytest.approx(loss_of(worse))
    assert outcome.loss_after == pytest.approx(loss_of(LogisticRegression(**HARMLESS)))
    assert cause.verification.bugs_fixed >= 0.9 * result.bugs > 0
    assert cause.evidence in wording.describe(result)


@pytest.mark.parametrize(
    ("most", "column", "proven"), [(0, None, False), (2, C, False), (5, C, True)]
)
def test_the_search_keeps_within_max_refits(old, most, column, proven):
    new = debugger(TABLE, LogisticRegression(C=0.001, **HARMLESS))
    result = new.diagnose(since=old, max_refits=most)
    assert [(cause.column, cause.proven) for cause in result.causes] == [(column, proven)]
    assert result.refits <= most


def test_a_threshold_is_judged_by_the_errors(old):
    new = debugger(TABLE, LogisticRegression(max_iter=500), threshold=0.97)
    [cause] = new.diagnose(since=old).causes
    assert (cause.column, cause.proven) == ("threshold", True)
    assert "error rate rose" in cause.evidence


def test_another_kind_of_model_is_a_setting(old):
    [cause] = debugger(TABLE, DecisionTreeClassifier(random_state=0)).diagnose(since=old).causes
    assert (cause.side, cause.proven) == ("settings", True)
    assert "decisiontreeclassifier" in cause.evidence


def test_a_better_model_and_another_seed_have_no_cause(old):
    assert old.diagnose(since=debugger(TABLE, LogisticRegression(C=0.001))).causes == []
    one, other = (debugger(TABLE, RandomForestClassifier(2, random_state=n)) for n in (0, 1))
    assert one.diagnose(since=other).causes == other.diagnose(since=one).causes == []


@pytest.mark.slow
def test_a_setting_is_found_among_honest_new_rows_and_is_not_blamed_for_faulty_ones(old):
    honest = debugger(weeks(None)[1], LogisticRegression(C=0.001)).diagnose(since=old)
    assert [(cause.column, cause.proven) for cause in honest.causes] == [(C, True)]
    faulty = debugger(weeks("added")[1], LogisticRegression(C=0.5)).diagnose(since=old)
    assert [cause.fault for cause in faulty.causes] == ["labels"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", [LGBMRegressor, XGBRegressor])
def test_a_boosters_parameter_is_set_back(kind):
    def version(**settings):
        model = kind(n_estimators=30, n_jobs=1, **settings).fit(TABLE[inputs], TABLE.weight)
        return Debugger(model, TABLE[inputs], TABLE.weight, holdout=(held[inputs], held.weight))

    inputs, held = ["volume", "distance"], holdout()
    new = version(learning_rate=0.005, reg_alpha=0.01, max_depth=5)
    [cause] = new.diagnose(since=version()).causes
    assert (cause.column, cause.proven) == ("estimator.learning_rate", True)
