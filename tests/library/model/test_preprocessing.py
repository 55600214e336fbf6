"""A question runs the user's preprocessing once, and the answers are the whole model's own."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC

from modelblame import Debugger
from modelblame.adapters.inspection import submodels_of
from modelblame.model.deployed import Model
from modelblame.model.tasks.classification import Binary
from modelblame.model.tasks.squared_error import SquaredError
from tests.support.zoo import draw

CALLS = []


def doubled(rows):
    CALLS.append(len(rows))
    return 2 * np.asarray(rows) + 1


def behind(final):
    return make_pipeline(FunctionTransformer(doubled), "passthrough", final)


class Contrary(Pipeline):
    def predict_proba(self, X):
        return super().predict_proba(-X)


def in_place():
    return make_pipeline(StandardScaler(copy=False), LogisticRegression())


def patched(X, y):
    model = behind(LogisticRegression()).fit(X, y)
    model.predict = lambda rows: Pipeline.predict(model, -rows)
    return model


ONCE = {
    "pipeline": behind(LogisticRegression()).fit,
    "scores": behind(LinearSVC()).fit,
    "nested": behind(in_place()).fit,
    "search": GridSearchCV(behind(LogisticRegression()), {}, cv=2).fit,
    "threshold": FixedThresholdClassifier(behind(LogisticRegression()), threshold=0.8).fit,
    "frozen": lambda X, y: FrozenEstimator(behind(LogisticRegression()).fit(X, y)),
    "changes its input": behind(CalibratedClassifierCV(in_place(), ensemble=False, cv=2)).fit,
}
WHOLE = {"subclass": Contrary(behind(LogisticRegression()).steps).fit, "patched": patched}


@pytest.mark.parametrize("name", [*ONCE, *WHOLE])
def test_the_answers_are_the_whole_models(name):
    X, y = draw("binary", 80)
    fitted = (ONCE | WHOLE)[name](X := np.asarray(X), y)
    CALLS.clear()
    submodels = submodels_of(fitted)
    predictions, features = Model(fitted, Binary(2)).predict_with_features(X, submodels)
    assert len(CALLS) == (1 if name in ONCE else 3)
    np.testing.assert_array_equal(fitted.classes_[predictions.decided], fitted.predict(X))
    if hasattr(fitted, "predict_proba"):
        np.testing.assert_array_equal(predictions.outputs, fitted.predict_proba(X))
    np.testing.assert_array_equal(features[0], submodels[0].transform(X))


def test_a_transformed_target_keeps_its_scale():
    X, y = draw("value", 80)
    fitted = TransformedTargetRegressor(behind(Ridge()), transformer=StandardScaler()).fit(X, y)
    CALLS.clear()
    predictions, _ = Model(fitted, SquaredError()).predict_with_features(X, submodels_of(fitted))
    assert len(CALLS) == 1
    np.testing.assert_array_equal(predictions.decided, fitted.predict(X))


def test_a_fix_runs_the_steps_once():
    X, y = draw("binary", 80)
    debugger = Debugger(behind(LogisticRegression()).fit(X, y), X, y)
    CALLS.clear()
    assert debugger.fix(X[:3], y[:3]).ranking
    assert CALLS == [3]
