"""A subclass is taken for its parent only as far as it proves to behave like it."""

import numpy as np
import pytest
from imblearn import pipeline as imbalanced
from imblearn.ensemble import BalancedRandomForestClassifier, RUSBoostClassifier
from imblearn.under_sampling import RandomUnderSampler
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from modelblame import Debugger, ModelError
from modelblame.adapters.training import train
from modelblame.model.fit_data import FitData
from tests.support.tasks import task_with
from tests.support.zoo import draw

pytestmark = pytest.mark.filterwarnings("ignore")


class Logged(LogisticRegression):
    def fit(self, X, y):
        return super().fit(X, y)


class Halving(LogisticRegression):
    def fit(self, X, y):
        return super().fit(X[::2], y[::2])


class Squaring(RandomForestClassifier):
    def fit(self, X, y):
        return super().fit(X**2, y)

    def predict_proba(self, X):
        return super().predict_proba(X**2)


class HalvingPipeline(Pipeline):
    def fit(self, X, y):
        return super().fit(X[::2], y[::2])


def resampled(final):
    return imbalanced.make_pipeline(RandomUnderSampler(random_state=0), final)


@pytest.mark.parametrize(
    ("model", "method", "check", "words"),
    [
        (Logged(), "analytic", "verified", ""),
        (Halving(), "euclidean", "unverifiable", "it has its own fit"),
        (Squaring(5), "euclidean", "unverifiable", "Squaring has no analytic method"),
        (BalancedRandomForestClassifier(5), "weighted_jaccard", "unverifiable", "its own fit"),
        (
            BalancedRandomForestClassifier(5, bootstrap=True),
            "weighted_jaccard",
            "unverifiable",
            "no analytic method",
        ),
        (RUSBoostClassifier(n_estimators=3), "euclidean", "unverifiable", "no analytic method"),
        (imbalanced.make_pipeline(StandardScaler(), Logged()), "analytic", "verified", ""),
        (resampled(RandomForestClassifier(5)), "analytic", "unverifiable", "resampling by"),
        (HalvingPipeline([("a", LogisticRegression())]), "analytic", "unverifiable", "own fit"),
        (
            VotingClassifier([("a", Logged()), ("b", SVC(probability=True))], voting="soft"),
            "euclidean",
            "unverifiable",
            "inside it, SVC has no analytic method",
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_it_gets_the_method_that_it_can_prove_and_the_reason(model, method, check, words):
    X, y = draw("binary", 200)
    debugger = Debugger(model.fit(X, y), X, y)
    result = debugger.fix(X[:2], 1 - model.predict(X[:2]))
    assert (result.method, debugger.table_check) == (method, check)
    assert words in " ".join([*result.warnings, *result.omits])


def test_one_that_predicts_in_its_own_way_is_not_called_exact():
    class Capped(Ridge):
        def predict(self, X):
            return np.minimum(super().predict(X), 1000)

    X, y = draw("value", 100)
    result = Debugger(Capped().fit(X, y), X, y).fix(X[:1], [50])
    assert result.exactness == "first_order"
    assert result.omits == ["what Capped does in its own predict"]


def test_a_wrapper_whose_steps_cannot_be_replayed_is_refused_by_name():
    class Decoding(Pipeline):
        def fit(self, X, y):
            return super().fit(X.assign(a=X.a == "yes"), y)

        def predict(self, X):
            return super().predict(X.assign(a=X.a == "yes"))

    X, y = draw("value", 100)
    X["a"] = np.where(X.a > 0, "yes", "no")
    model = Decoding([("a", StandardScaler()), ("b", Ridge())]).fit(X, y)
    with pytest.raises(ModelError, match="cannot read this"):
        Debugger(model, X, y)


@pytest.mark.parametrize("task", ["binary", "multi"])
def test_a_default_cross_validated_logistic_regression_is_reproduced(task):
    X, y = draw(task, 150)
    model = LogisticRegressionCV().fit(X, y)
    for _ in range(2):  # And so is its refit, registered in its turn.
        result = Debugger(model, X, y).fix(X[:1], [int(y[0] == 0)], verify="refit", controls=0)
        assert result.verification.reproduced
        y = np.roll(y, 1)
        model = train(model, FitData(X, y, np.ones(len(y)), task_with(y.max() + 1)), None)


def test_it_is_refitted_although_its_steps_now_give_other_columns():
    X, y = draw("binary", 150)
    X = X[["a"]].round()
    model = make_pipeline(OneHotEncoder(), LogisticRegressionCV(Cs=2, cv=2)).fit(X, y)
    kept = FitData(X, y, np.ones(len(y)), task_with(2)).subset(np.flatnonzero(X.a != 0))
    assert train(model, kept, None)[-1].n_features_in_ == X.a.nunique() - 1
