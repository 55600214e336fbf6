"""A bug's category that the model does not know is passed on as it is, and reported."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from modelblame import Debugger

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"town": np.resize(["Malmö", "Lund", "Oslo"], 90), "size": RANDOM.normal(size=90)})
Y = ((X.town == "Malmö") + RANDOM.normal(size=90) / 2 > 0.5).astype(int)
FULL_WIDTH = "".join(chr(ord(letter) + 0xFEE0) for letter in "Lund")


@pytest.fixture(scope="module", params=["listed"])
def model(request):
    encoder = OneHotEncoder(handle_unknown="ignore")
    if request.param == "unlisted":  # A step before the encoder hides its categories.
        encoder = make_pipeline(FunctionTransformer(), encoder)
    columns = make_column_transformer((encoder, ["town"]), remainder="passthrough")
    fitted = make_pipeline(columns, LogisticRegression()).fit(X, Y)
    return fitted, Debugger(fitted, X, Y)


@pytest.mark.parametrize(
    ("town", "hint"),
    [
        ("Malmö.", "Malmö"),
        ("malmö ", "Malmö"),
        (FULL_WIDTH, "Lund"),
        ("Lu\u200bnd", "Lund"),
        (unicodedata.normalize("NFD", "Malmö"), "another Unicode form"),
    ],
)
def test_a_near_miss_is_named_and_the_loss_is_the_models_own(model, town, hint):
    fitted, debugger = model
    bug = pd.DataFrame({"town": [town], "size": [0.0]})
    result = debugger.fix(bug, [1])
    [warning] = [text for text in result.warnings if "not trained on" in text]
    assert hint in warning.partition("it knows")[2]
    assert result.bugs[0].loss == pytest.approx(-np.log(fitted.predict_proba(bug)[0, 1]))


def test_known_categories_pass_without_a_word(model):
    assert not [text for text in model[1].fix(X[:3], 1 - Y[:3]).warnings if "not trained" in text]
