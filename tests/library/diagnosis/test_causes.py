import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression

from modelblame import Debugger
from modelblame.diagnosis.search.axes import axes_of, members
from modelblame.diagnosis.search.scan import Scan, against_the_rest
from modelblame.diagnosis.search.signals import Signals
from modelblame.errors import InputError

FEATURES = ["weight", "height", "age"]


def parcels(rows, seed, classes=0):
    """Source B honestly sends the heavier ones."""
    random = np.random.default_rng(seed)
    height, age = random.uniform(20, 60, rows), random.uniform(1, 10, rows)
    weight = height / 4 * random.lognormal(0, 0.15, rows)
    price = 3 * weight + 2 * age + random.normal(0, 2, rows)
    source = random.choice(list("ADEF"), rows, p=[0.4, 0.3, 0.18, 0.12])
    source[(weight > 12) & (random.random(rows) < 0.4)] = "B"
    day = pd.Timestamp("2026-01-01") + pd.to_timedelta(random.integers(0, 30, rows), "D")
    label = np.digitize(price, {2: [41], 3: [35, 47]}[classes]) if classes else price
    columns = {"weight": weight, "height": height, "age": age, "source": source, "day": day}
    return pd.DataFrame({**columns, "label": label})


def fitted(rows):
    model = LinearRegression() if rows.label.dtype.kind == "f" else LogisticRegression(max_iter=300)
    return model.fit(rows[FEATURES], rows.label)


def debugger_of(train, holdout=None):
    held = None if holdout is None else (holdout.drop(columns="label"), holdout.label)
    return Debugger(fitted(train), train.drop(columns="label"), train.label, holdout=held)


def spoiled(rows, query, column, change):
    return rows.assign(**{column: rows[column].mask(rows.eval(query), change(rows[column]))})


TRAIN, HOLDOUT = parcels(1500, 0), parcels(600, 1)
POUNDS = spoiled(TRAIN, "source == 'F'", "weight", lambda weight: weight * 2.20462)


def test_a_feed_in_other_units_is_named_and_its_repair_gives_back_the_clean_model():
    debugger = debugger_of(POUNDS, HOLDOUT)
    result = debugger.diagnose()
    [cause] = result.causes
    assert (cause.where, cause.fault, cause.column) == ({"source": "F"}, "scaled", "weight")
    assert cause.repair.scale == {"weight": pytest.approx(0.4536, abs=1e-4)}
    assert cause.rows == (TRAIN.source == "F").sum()
    assert set(TRAIN.source[[*map(int, cause.examples)]]) == {"F"}
    assert cause.proven
    assert result.refits <= 8

    clean, judges = fitted(TRAIN), HOLDOUT[HOLDOUT.source != "F"]
    assert debugger.refit(repairs=[cause.repair]).coef_ == pytest.approx(clean.coef_, abs=1e-3)
    before, after = (
        np.mean((model.predict(judges[FEATURES]) - judges.label) ** 2)
        for model in (fitted(POUNDS), clean)
    )
    measured = cause.verification.holdout
    assert measured.loss_after / measured.loss_before == pytest.approx(after / before, rel=1e-3)
    assert debugger.diagnose(repairs=[cause.repair]).causes == []


@pytest.mark.parametrize(
    ("column", "change", "fault", "action"),
    [
        ("label", lambda label: label * 100, "scaled", {"scale": {"label": 0.01}}),
        ("label", lambda label: label + 20, "labels", {"remove": True}),
        ("label", lambda label: label.to_numpy()[::-1], "labels", {"remove": True}),
        ("weight", lambda weight: 0.0, "stuck", {"remove": True}),
    ],
    ids=["cents", "shifted", "shuffled", "default"],
)
def test_each_fault_gets_its_own_name_and_repair(column, change, fault, action):
    [cause] = (
        debugger_of(spoiled(TRAIN, "source == 'F'", column, change), HOLDOUT).diagnose().causes
    )
    assert (cause.fault, cause.proven) == (fault, True)
    assert cause.repair.model_dump() == {"where": {"source": "F"}, **action}


def test_swapped_classes_in_one_feed_on_some_days_are_relabelled():
    clean, query = parcels(2000, 0, 3), "source == 'A' and '2026-01-10' <= day <= '2026-01-19'"
    train = spoiled(clean, query, "label", lambda label: 2 - label)
    debugger = debugger_of(train, parcels(600, 1, 3))
    [cause] = debugger.diagnose().causes
    assert cause.repair.model_dump()["where"] == {
        "source": "A",
        "day": {"min": "2026-01-10", "max": "2026-01-19"},
    }
    assert debugger.corrected(repairs=[cause.repair]).label.tolist() == clean.label.tolist()


def test_of_many_classes_only_the_swapped_ones_are_named():
    def rows(seed):
        table = parcels(2400, seed)
        return table.assign(label=np.digitize(table.age, np.linspace(1, 10, 7)[1:-1]))

    swapped = spoiled(
        rows(0), "source == 'D' and label in (1, 4)", "label", lambda label: 5 - label
    )
    [cause] = debugger_of(swapped, rows(1)).diagnose().causes
    assert cause.where == {"source": "D", "label": [1, 4]}
    assert cause.rows == (swapped.label != rows(0).label).sum()


def test_duplicates_are_named_and_one_of_each_is_kept():
    debugger = debugger_of(pd.concat([TRAIN, *[TRAIN[TRAIN.source == "F"]] * 2]), HOLDOUT)
    [cause] = debugger.diagnose().causes
    assert (cause.where, cause.fault) == ({"source": "F"}, "duplicates")
    assert len(debugger.corrected(repairs=[cause.repair])) == len(TRAIN)


def test_a_fault_that_follows_a_feature_shows_against_the_holdout():
    debugger = debugger_of(spoiled(TRAIN, "age > 9", "label", lambda label: label * 10), HOLDOUT)
    [cause] = debugger.diagnose().causes
    assert cause.repair.model_dump()["where"] == {"age": {"min": pytest.approx(9, abs=0.05)}}
    assert debugger.refit(repairs=[cause.repair]).coef_ == pytest.approx(
        fitted(TRAIN).coef_, abs=0.1
    )


@pytest.mark.xfail(reason="The rows are removed, where scaling would restore them.", strict=True)
def test_labels_scaled_beyond_a_features_value_are_scaled_back():
    debugger = debugger_of(spoiled(TRAIN, "age > 9", "label", lambda label: label * 10), HOLDOUT)
    repaired = debugger.corrected(repairs=[debugger.diagnose().causes[0].repair])
    assert len(repaired) == len(TRAIN)
    assert np.isclose(repaired.label, TRAIN.label).mean() > 0.995


def test_labels_shuffled_within_a_features_value_are_found():
    train = parcels(3000, 0, 2).assign(age=lambda rows: rows.age // 1)
    holdout = parcels(1500, 1, 2).assign(age=lambda rows: rows.age // 1)
    group = train.age == 5
    train.loc[group, "label"] = train.label[group].to_numpy()[::-1]
    assert [cause.where for cause in debugger_of(train, holdout).diagnose().causes] == [{"age": 5}]


def test_a_small_cause_is_proven_beside_a_huge_one():
    train = spoiled(POUNDS, "source == 'E'", "label", lambda label: label * 1000)
    result = debugger_of(train, HOLDOUT).diagnose()
    found = [(cause.where, cause.column, cause.proven) for cause in result.causes]
    assert found == [({"source": "E"}, "label", True), ({"source": "F"}, "weight", True)]
    assert result.refits <= 8


def test_a_holdout_from_the_same_feed_does_not_vote_for_the_fault():
    holdout = spoiled(HOLDOUT, "source == 'F'", "weight", lambda weight: weight * 2.20462)
    [cause] = debugger_of(POUNDS, holdout).diagnose().causes
    assert (cause.where, cause.proven) == ({"source": "F"}, True)


@pytest.mark.parametrize("classes", [0, 2])
def test_honest_sources_and_a_column_that_records_the_outcome_are_no_cause(classes):
    train = parcels(1500, 2, classes).assign(invoiced=parcels(1500, 2).label.round())
    assert debugger_of(train, parcels(600, 3, classes)).diagnose().causes == []


def test_a_source_of_honestly_small_values_is_not_scaled_up():
    train = parcels(4000, 4, 2)
    train.loc[(train.age < 4) & (train.index % 3 == 0), "source"] = "C"
    assert debugger_of(train, parcels(600, 5, 2)).diagnose().causes == []


def test_without_a_holdout_causes_are_unproven_and_bugs_are_needed():
    debugger = debugger_of(POUNDS)
    result = debugger.diagnose(HOLDOUT[FEATURES][:20], HOLDOUT.label[:20])
    assert [(cause.where, cause.proven) for cause in result.causes] == [({"source": "F"}, False)]
    assert any("no holdout" in warning for warning in result.warnings)
    with pytest.raises(InputError, match="holdout"):
        debugger.diagnose()


def test_the_limit_on_refits_holds_and_is_reported():
    result = debugger_of(POUNDS, HOLDOUT).diagnose(max_refits=2)
    assert result.refits <= 2
    assert [cause.proven for cause in result.causes] == [False]
    assert any("max_refits" in warning for warning in result.warnings)


def test_a_sparse_matrix_says_why_nothing_can_be_named():
    X = sparse.csr_matrix(TRAIN[FEATURES])
    debugger = Debugger(LinearRegression().fit(X, TRAIN.label), X, TRAIN.label)
    result = debugger.diagnose(X[:3], [0, 0, 0])
    assert result.causes == []
    assert any("no named columns" in warning for warning in result.warnings)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 2**16), st.integers(10, 160), st.integers(8, 30))
def test_the_scan_finds_a_range_exactly_and_scores_it_as_a_z_test(seed, start, width):
    random = np.random.default_rng(seed)
    cells = pd.Series(random.permutation(np.arange(2000) % 200), name="batch")
    planted = cells.between(start, start + width).to_numpy()
    values = random.normal(0, 0.3, 2000) + 3 * planted
    signals = Signals(["label"], [None], values[:, None], np.ones((2000, 1)))
    found = Scan(signals, np.zeros(2000, bool), against_the_rest, axes_of(cells), [], []).best()
    assert (members(found.group, 2000) == planted).all()
    difference = values[planted].mean() - values[~planted].mean()
    assert found.score == pytest.approx(difference**2 / (1 / planted.sum() + 1 / (~planted).sum()))
