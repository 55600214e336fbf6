"""A row's doubt does not lean on its own label."""

import numpy as np
import pandas as pd
import pytest
from category_encoders import TargetEncoder as PlainTargetEncoder
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

from modelblame import Debugger
from modelblame.adapters.inspection import family_of, submodels_of
from modelblame.adapters.scikit_learn.cross_fitting import label_free_features
from modelblame.model.fit_data import FitData
from tests.support.tasks import task_with
from tests.support.zoo import draw

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("settings", [{}, {"C": 0.1, "class_weight": {0: 3}}])
def test_softmax_beliefs_are_those_of_real_leave_one_out_refits(settings):
    X, y = draw("multi", 150)
    X, model = X.to_numpy(), LogisticRegression(solver="newton-cholesky", tol=1e-9, **settings)
    data = FitData(X, y, np.ones(len(y)), task_with(3))
    ours = family_of(clone(model).fit(X, y), data)[0].out_of_sample(data)[:15]
    real = np.vstack(
        [
            clone(model).fit(np.delete(X, row, 0), np.delete(y, row)).predict_proba(X[[row]])
            for row in range(15)
        ]
    )
    fitted = clone(model).fit(X, y).predict_proba(X[:15])
    assert np.abs(ours - real).max() < 0.1 * np.abs(fitted - real).max()


class HandWritten(TransformerMixin, BaseEstimator):
    """An encoder whose tags do not say that it reads the labels."""

    def fit(self, X, y=None):
        self.means_ = pd.Series(np.asarray(y)).groupby(X["shop"].to_numpy()).mean()
        return self

    def transform(self, X):
        return X["shop"].map(self.means_).fillna(0.5).to_frame()


def shops():
    """Most shops have one or two rows, so a shop's mean label gives the row's own away."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": rng.integers(600, size=500).astype(str), "a": rng.normal(size=500)})
    flipped = rng.random(500) < 0.1
    return X, ((X.a > 0) ^ flipped).to_numpy().astype(int), flipped


def encoding(encoder):
    steps = make_column_transformer((encoder, ["shop"]), remainder="passthrough")
    return make_pipeline(steps, StandardScaler(), LogisticRegression())


@pytest.mark.parametrize("encoder", [TargetEncoder(), PlainTargetEncoder(), HandWritten()], ids=str)
def test_flipped_labels_are_doubted_behind_an_encoder(encoder):
    X, y, flipped = shops()
    debugger = Debugger(encoding(encoder).fit(X, y), X, y)
    doubts = debugger._index.beliefs.doubt(np.arange(len(y)), y)
    assert roc_auc_score(flipped, doubts) > 0.9
    assert debugger.table_check != "mismatch"


def test_a_rows_cross_fitted_features_do_not_move_with_its_label():
    X, y, _ = shops()
    (submodel,) = submodels_of(encoding(TargetEncoder()).fit(X, y))
    before, after = (
        label_free_features(submodel, X, labels) for labels in (y, y ^ (np.arange(len(y)) == 7))
    )
    assert before.shape == (len(y), 2)
    assert (before[7] == after[7]).all()
    assert (before != after).any()


@pytest.mark.slow
def test_features_chosen_by_the_labels_do_not_vouch_for_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 1500)), rng.integers(2, size=100)
    model = make_pipeline(SelectKBest(k=20), LogisticRegression()).fit(X, y)
    assert roc_auc_score(y, Debugger(model, X, y)._index.beliefs.outputs[:, 1]) < 0.7
