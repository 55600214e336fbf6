"""A cause names the rows that are faulty, and no others."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression

from modelblame import Debugger
from modelblame.diagnosis.sentences import NEEDS_REFIT
from tests.library.diagnosis.parcels import (
    FEATURES,
    FEED_IN_POUNDS,
    HOLDOUT,
    POUNDS,
    TRAIN,
    debugger_of,
    diagnosed,
    fitted,
    in_pounds,
    named,
    parcels,
    spoiled,
)


@pytest.mark.slow
def test_swapped_classes_in_one_feed_on_some_days_are_relabelled():
    clean, query = parcels(2000, 0, 3), "source == 'A' and '2026-01-10' <= day <= '2026-01-19'"
    train = spoiled(clean, query, "label", lambda label: 2 - label)
    debugger = debugger_of(train, parcels(600, 1, 3))
    [cause] = diagnosed(debugger).causes
    assert cause.repair.model_dump()["where"] == {
        "source": "A",
        "day": {"min": "2026-01-10", "max": "2026-01-19"},
    }
    assert debugger.corrected(repairs=[cause.repair]).label.tolist() == clean.label.tolist()


@pytest.mark.slow
def test_of_many_classes_only_the_swapped_ones_are_named():
    def rows(seed):
        table = parcels(2400, seed)
        return table.assign(label=np.digitize(table.age, np.linspace(1, 10, 7)[1:-1]))

    swapped = spoiled(
        rows(0), "source == 'D' and label in (1, 4)", "label", lambda label: 5 - label
    )
    [cause] = diagnosed(debugger_of(swapped, rows(1))).causes
    assert cause.where == {"source": "D", "label": [1, 4]}
    assert cause.rows == (swapped.label != rows(0).label).sum()


def test_duplicates_are_named_and_one_of_each_is_kept():
    debugger = debugger_of(pd.concat([TRAIN, *[TRAIN[TRAIN.source == "F"]] * 2]), HOLDOUT)
    [cause] = diagnosed(debugger).causes
    assert (cause.where, cause.fault) == ({"source": "F"}, "duplicates")
    assert len(debugger.corrected(repairs=[cause.repair])) == len(TRAIN)


def test_labels_shuffled_within_a_features_value_are_found():
    train = parcels(3000, 0, 2).assign(age=lambda rows: rows.age // 1)
    holdout = parcels(1500, 1, 2).assign(age=lambda rows: rows.age // 1)
    group = train.age == 5
    train.loc[group, "label"] = train.label[group].to_numpy()[::-1]
    assert [cause.where for cause in diagnosed(debugger_of(train, holdout)).causes] == [{"age": 5}]


def test_labels_scaled_beyond_a_features_value_show_against_the_holdout_and_are_scaled_back():
    debugger = debugger_of(spoiled(TRAIN, "age > 9", "label", lambda label: label * 10), HOLDOUT)
    [cause] = diagnosed(debugger).causes
    assert cause.repair.model_dump()["where"] == {"age": {"min": pytest.approx(9, abs=0.05)}}
    repaired = debugger.corrected(repairs=[cause.repair])
    assert len(repaired) == len(TRAIN)
    assert np.isclose(repaired.label, TRAIN.label).mean() > 0.995


def test_a_range_of_a_feature_is_named_to_its_edge():
    debugger = debugger_of(spoiled(TRAIN, "age > 9", "label", lambda label: label * 10), HOLDOUT)
    [cause] = diagnosed(debugger).causes
    assert debugger.refit(repairs=[cause.repair]).coef_ == pytest.approx(
        fitted(TRAIN).coef_, abs=0.1
    )


def test_two_sources_each_get_their_own_fault():
    train = spoiled(POUNDS, "source == 'E'", "age", lambda age: age * 12)
    debugger = debugger_of(train, HOLDOUT)
    result = diagnosed(debugger)
    assert sorted(named(result), key=str) == [
        ({"source": "E"}, "scaled", "age", True),
        FEED_IN_POUNDS,
    ]
    repaired = debugger.refit(repairs=[cause.repair for cause in result.causes])
    assert repaired.coef_ == pytest.approx(fitted(TRAIN).coef_, abs=0.01)


def test_a_third_of_the_table_may_be_faulty():
    train = in_pounds(TRAIN.assign(source=np.resize(list("DEF"), len(TRAIN))))
    assert named(diagnosed(debugger_of(train, HOLDOUT))) == [FEED_IN_POUNDS]


def test_a_source_that_is_partly_honest_keeps_its_right_labels():
    clean = parcels(1500, 0, 2)
    train = spoiled(clean, "source == 'D' and index % 3 == 0", "label", lambda label: 1 - label)
    debugger = debugger_of(train, parcels(600, 1, 2))
    [cause] = diagnosed(debugger).causes
    assert (cause.where, cause.fault, cause.proven) == ({"source": "D"}, "labels", True)
    assert cause.repair.reviews
    repaired = debugger.corrected(repairs=[cause.repair])
    assert (repaired.label != clean.label).sum() < (train.label != clean.label).sum() / 3


def test_a_repaired_fault_is_not_found_again_and_the_advice_is_to_refit():
    repair = {"where": {"source": "F"}, "scale": {"weight": 1 / 2.20462}}
    result = diagnosed(debugger_of(POUNDS, HOLDOUT), repairs=[repair])
    assert (result.causes, result.advice) == ([], NEEDS_REFIT)


def test_a_sparse_matrix_says_why_nothing_can_be_named():
    X = sparse.csr_matrix(TRAIN[FEATURES])
    debugger = Debugger(LinearRegression().fit(X, TRAIN.label), X, TRAIN.label)
    result = debugger.diagnose(X[:3], [0, 0, 0])
    assert result.causes == []
    assert any("no named columns" in warning for warning in result.warnings)
