import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import PowerTransformer, StandardScaler

from modelblame import Debugger, InputError
from modelblame.model.tasks.squared_error import SquaredError

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(300, 1))
PRICES = np.exp(8 + 2 * X[:, 0] + 0.2 * RANDOM.normal(size=300))
CHEAP = [[-2.0]]


def already_right(model, factor, **fields):
    label = model.fit(X, PRICES).predict(CHEAP) / factor
    warnings = Debugger(model, X, PRICES, **fields).fix(CHEAP, label).warnings
    return next((line for line in warnings if "already gets" in line), None)


def logged():
    return TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)


def test_an_error_is_a_bug_when_it_passes_both_tolerances():
    task = SquaredError(tolerance=2, relative_tolerance=0.1)
    assert list(task.tolerances(np.array([0, 5, -1000]))) == [2, 2, 100]


@pytest.mark.parametrize(
    "model",
    [
        logged(),
        TransformedTargetRegressor(Ridge(), func=np.log1p, inverse_func=np.expm1),
        TransformedTargetRegressor(Ridge(), transformer=PowerTransformer()),
    ],
)
def test_a_log_target_is_judged_by_its_share(model):
    assert already_right(model, 2) is None
    assert "% of the label" in already_right(model, 1.1)


def test_a_target_that_is_only_scaled_keeps_the_rmse():
    model = TransformedTargetRegressor(Ridge(), transformer=StandardScaler())
    assert "%" not in already_right(model, 1.01)


def test_a_stated_tolerance_stands_alone():
    assert "tolerance of 1,000)" in already_right(logged(), 2, tolerance=1000)
    assert already_right(logged(), 1.1, relative_tolerance=0.05) is None


def test_a_classifier_has_no_relative_tolerance():
    labels = PRICES > 3000
    with pytest.raises(InputError, match="relative_tolerance applies only to regression"):
        Debugger(LogisticRegression().fit(X, labels), X, labels, relative_tolerance=0.1)
