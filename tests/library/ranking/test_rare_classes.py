"""Fraud: under 2% positives, most of which one shop failed to label."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from modelblame.debugger import Debugger
from tests.support.changes import positions
from tests.support.datasets import tabular


def payments(rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("abc"))
    X["shop"] = random.choice(list("pqrs"), rows)
    return X, random.random(rows) < expit(-6.5 + 2.5 * X.a - X.b).to_numpy() * 0.6


@pytest.mark.parametrize("weight", [None, "balanced"])
@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        RandomForestClassifier(30, min_samples_leaf=5, random_state=0),
        LGBMClassifier(n_estimators=30, num_leaves=8, n_jobs=1, verbose=-1),
    ],
    ids=["linear", "forest", "boosted"],
)
@pytest.mark.slow_except("linear-None", "forest-balanced", "boosted-balanced")
def test_the_ranking_nearly_matches_a_sort_that_is_told_the_shop(estimator, weight):
    (X, truth), (rows, labels) = payments(12_000, 0), payments(12_000, 1)
    planted = truth & (X.shop == "q").to_numpy() & (np.arange(len(X)) % 5 > 0)
    y, threshold = truth & ~planted, None if weight else 0.2
    model = tabular(clone(estimator).set_params(class_weight=weight)).fit(X, y)
    missed = labels & (rows.shop == "q") & (model.predict_proba(rows)[:, 1] < (threshold or 0.5))
    bugs = rows[missed] if missed.sum() > 8 else rows[labels & (rows.shop == "q")]
    result = Debugger(model, X, y, threshold=threshold).fix(bugs, [True] * len(bugs), limit=100)
    told = np.argsort(-model.predict_proba(X)[:, 1] * ((X.shop == "q").to_numpy() & ~y))[:100]
    assert planted[positions(result, 100)].sum() >= 0.85 * planted[told].sum() > 10
    assert np.mean([bug.triage.reading == "supported" for bug in result.bugs]) <= 0.2
