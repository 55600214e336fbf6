"""A model whose training diverged is not ranked as if it had found an optimum."""

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import SGDClassifier, SGDRegressor

from modelblame import Debugger, ModelError

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(200, 4))
Y = X[:, 0] + RANDOM.normal(size=200)
UNSCALED = 500 + 100 * X


@pytest.mark.parametrize(
    "model",
    [SGDRegressor(random_state=0), GradientBoostingRegressor(learning_rate=3, n_estimators=20)],
    ids=["sgd", "boosting"],
)
def test_a_regressor_that_diverged_is_refused(model):
    with pytest.raises(ModelError, match="diverged"):
        Debugger(model.fit(UNSCALED, Y), UNSCALED, Y)


@pytest.mark.parametrize("loss", ["hinge", "log_loss", "squared_hinge"])
def test_a_classifier_that_diverged_has_no_derivative_and_says_why(loss):
    model = SGDClassifier(loss, random_state=0).fit(UNSCALED, Y > 0)
    result = Debugger(model, UNSCALED, Y > 0).fix(UNSCALED[:2], ~model.predict(UNSCALED[:2]))
    assert result.method == "euclidean"
    assert any("diverged" in warning for warning in result.warnings)


@pytest.mark.parametrize("rows", [30, 200])
def test_the_jitter_of_default_steps_on_scaled_features_is_not_divergence(rows):
    for model, y in [(SGDClassifier(random_state=0), Y > 0), (SGDRegressor(random_state=0), Y)]:
        assert "analytic" in Debugger(model.fit(X[:rows], y[:rows]), X[:rows], y[:rows]).methods
