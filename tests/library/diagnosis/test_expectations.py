"""The scores and the model of the columns, against SciPy and plain regressions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

from modelblame.diagnosis.expectations.columns import ColumnModel
from modelblame.diagnosis.expectations.layout import Layout
from modelblame.diagnosis.expectations.scores import NormalScores
from tests.library.diagnosis.parcels import FEATURES, TRAIN


def rankits(values):
    return stats.norm.ppf((stats.rankdata(values) - 0.5) / len(values))


def test_normal_scores_are_rankits_with_ties_at_their_mean_rank():
    values = np.random.default_rng(0).lognormal(2, 1, 500).round()
    scores = NormalScores(np.append(values, [np.nan, np.inf]))
    assert scores(values) == pytest.approx(rankits(values))
    assert scores.inverse(scores(values)) == pytest.approx(values)


def test_scores_go_on_growing_past_the_known_values_and_a_gap_stays_one():
    scores = NormalScores(np.arange(100.0))
    assert (np.diff(scores(np.array([-500, -5, 0, 99, 105, 500]))) > 0).all()
    assert np.isnan(scores(np.array([np.nan]))).all()


def test_one_precision_matrix_gives_each_columns_regression_on_the_others():
    layout = Layout(FEATURES, FEATURES, ["source"], None, 0, None, "label")
    model = ColumnModel(layout, TRAIN)
    scores = TRAIN[FEATURES].apply(rankits)
    design = scores.clip(-3, 3).join(pd.get_dummies(TRAIN.source, dtype=float))

    def regressed(names):
        others = design.drop(columns=names)
        return LinearRegression().fit(others, design[names]).predict(others)

    for place, name in enumerate(FEATURES):
        expected = regressed([name])[:, 0]
        assert model.expected(TRAIN)[:, place] == pytest.approx(expected, abs=0.02)
        assert model.spreads[place] == pytest.approx((design[name] - expected).std(), rel=0.01)
    levels = list(model.levels["source"])
    assert model.chances(TRAIN, "source") == pytest.approx(regressed(levels), abs=0.01)
