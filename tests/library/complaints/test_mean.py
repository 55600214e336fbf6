"""Fixes and diagnoses of traffic, checked against the model's own answers."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

from modelblame import Debugger, DiagnosisResult, FixResult, InputError
from modelblame.reporting import wording
from tests.support.changes import positions
from tests.support.zoo import cases, draw
from tests.support.zoo import fitted as in_the_zoo

JFK = {"origin": "JFK"}


def flights(size, seed):
    """Rows, their delays, and whether they were late."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "origin": random.choice(["JFK", "EWR", "LGA"], size),
            "wind": random.normal(size=size),
            "miles": random.uniform(100, 900, size),
        }
    )
    margins = 4 * X["wind"].to_numpy() + (X["miles"].to_numpy() - 500) / 200 - 3
    return X, margins + random.normal(0, 0.3, size), (random.random(size) < expit(margins)) * 1


def fitted(estimator, X, y):
    columns = make_column_transformer((OneHotEncoder(), ["origin"]), remainder="passthrough")
    return make_pipeline(columns, clone(estimator)).fit(X, y)


X, DELAYS, LATE = flights(1200, 0)
SERVED, _, SERVED_LATE = flights(2400, 1)
AT_JFK = SERVED[SERVED["origin"] == "JFK"]
PLANTED = (X["origin"] == "JFK").to_numpy() & (LATE == 0) & (np.arange(len(X)) % 5 == 0)
SPOILT = np.where(PLANTED, 1, LATE)
LINEAR = LogisticRegression(solver="newton-cholesky")


def mean_of(model, rows=AT_JFK):
    return model.predict_proba(rows)[:, 1].mean()


@pytest.fixture(scope="module")
def model():
    return fitted(LINEAR, X, SPOILT)


@pytest.fixture(scope="module")
def debugger(model):
    return Debugger(model, X, SPOILT)


@pytest.fixture(scope="module")
def complaint():
    return {"where": JFK, "expected": mean_of(fitted(LINEAR, X, LATE))}


def changed(result, labels):
    labels = labels.copy()
    for change in result.fix.changes:
        labels[int(change.training_id)] = change.new_label
    return labels


def test_a_verification_says_how_much_of_the_gap_a_real_refit_closes(debugger, model, complaint):
    result = debugger.fix(traffic=SERVED, complaint=complaint, verify="refit", budget=40)
    before, after = mean_of(model), mean_of(fitted(LINEAR, X, changed(result, SPOILT)))
    gap, said, expected = result.verification.gap, result.complaint, complaint["expected"]
    assert PLANTED[positions(result, 40)].mean() > 0.85
    assert (said.rows, said.label, said.expected_from) == (len(AT_JFK), 1, "complaint")
    assert (said.mean, said.expected) == pytest.approx((before, expected))
    assert (gap.mean_before, gap.mean_after) == pytest.approx((before, after))
    assert gap.closed == pytest.approx((before - after) / (before - expected))
    assert gap.closed > 0.5
    assert result.verification.beats_controls
    assert result.fix.gap.mean_before == pytest.approx(before)  # Though it ranks for a sample.
    assert result.fix.gap.mean_after == pytest.approx(after, abs=0.02)
    assert f"closes {gap.closed:.0%} of the gap" in " ".join(wording.findings(result))
    assert FixResult.from_json(result.to_json()) == result
    assert result.bugs == result.verification.bugs == []
    assert not any(row.helps for row in result.ranking)
    assert (result.traffic.rows, result.traffic.compared) == (len(AT_JFK), 2400 - len(AT_JFK))


def test_every_method_and_a_search_lower_the_mean(complaint):
    trees = LGBMClassifier(n_estimators=20, num_leaves=6, n_jobs=1, verbose=-1)
    debugger = Debugger(fitted(trees, X, SPOILT), X, SPOILT)
    assert len(debugger.methods) == 4
    for method in debugger.methods:
        result = debugger.fix(traffic=SERVED, complaint=complaint, method=method)
        assert PLANTED[positions(result, 25)].mean() > 0.7, method
    found = debugger.fix(traffic=SERVED, complaint=complaint, verify="search", max_refits=3)
    after = mean_of(fitted(trees, X, changed(found, SPOILT)))
    assert found.verification.gap.mean_after == pytest.approx(after)
    assert found.verification.gap.closed > 0.2


def test_a_calibrated_model_is_moved_the_way_that_its_own_mean_must_go():
    model = fitted(CalibratedClassifierCV(LinearSVC(), cv=2), X, SPOILT)
    debugger = Debugger(model, X, SPOILT)
    for step, label in ((-0.02, 0), (0.02, 1)):
        complaint = {"where": JFK, "expected": mean_of(model) + step}
        changes = debugger.fix(traffic=SERVED, complaint=complaint).fix.changes
        assert {change.new_label for change in changes} == {label}


def test_one_of_several_classes_must_be_named():
    true = np.array(["early", "punctual", "late"])[np.digitize(DELAYS, [-5, -1])]
    planted = PLANTED & (true == "early")
    y = np.where(planted, "late", true)
    debugger = Debugger(model := fitted(LINEAR, X, y), X, y)
    with pytest.raises(InputError, match="class is missing"):
        debugger.fix(traffic=SERVED, complaint={"expected": 0.2})
    result = debugger.fix(traffic=SERVED, complaint={"where": JFK, "expected": 0, "class": "LATE"})
    assert (result.complaint.label, result.complaint.mean) == (
        "late",
        pytest.approx(mean_of(model)),
    )
    assert planted[positions(result, 15)].all()


@pytest.mark.parametrize("options", [{}, {"rank_by": "gain"}, {"norm": "l2"}])
def test_the_fix_for_a_mean_of_values_brings_it_to_the_expected_one(options):
    y = DELAYS + 5 * PLANTED
    model = fitted(Ridge(), X, y)
    complaint = {"where": JFK, "expected": model.predict(AT_JFK).mean() - 0.2}
    result = Debugger(model, X, y).fix(traffic=SERVED, complaint=complaint, **options)
    after = fitted(Ridge(), X, changed(result, y)).predict(AT_JFK).mean()
    assert after == pytest.approx(complaint["expected"], abs=0.01)
    assert result.fix.gap.mean_after == pytest.approx(after, abs=0.01)
    assert "rank_by" in options or PLANTED[positions(result, 25)].all()


def test_left_out_the_expected_mean_is_the_one_before_the_change(debugger, model):
    served = SERVED.assign(served_at=np.repeat(["2024-05-01", "2024-05-08"], 1200))
    earlier = served[:1200].query("origin == 'JFK'")
    asked = {"where": JFK | {"served_at": {"min": "2024-05-08"}}}
    logged = served.assign(probability=np.where(served["origin"] == "JFK", 0.125, 0.5))
    older = Debugger(fitted(LINEAR, X, LATE), X, LATE)
    later = served[1200:].query("origin == 'JFK'")
    for traffic, extra, source, expected in [
        (served, {}, "earlier_traffic", mean_of(model, earlier)),
        (logged, {}, "earlier_predictions", 0.125),
        (served[1200:], {}, "training_rows", mean_of(model, X.query("origin == 'JFK'"))),
        (served, {"since": older}, "earlier_version", mean_of(fitted(LINEAR, X, LATE), later)),
    ]:
        result = debugger.fix(traffic=traffic, complaint=asked, **extra)
        said = result.complaint
        assert (said.expected_from, said.expected) == (source, pytest.approx(expected))
        assert said.mean == pytest.approx(mean_of(model, later))
        by_chance = any("chance alone" in warning for warning in result.warnings)
        assert by_chance == (source in ("earlier_traffic", "training_rows"))
    assert PLANTED[positions(result, 25)].all()


def test_rows_that_the_model_cannot_take_are_left_out_with_a_warning(debugger, model):
    served = SERVED.copy()
    served.loc[:9, "wind"], served.loc[5:19, "origin"] = np.nan, "ORD"
    result = debugger.fix(traffic=served, complaint={"expected": 0.1})
    assert result.complaint.mean == pytest.approx(mean_of(model, SERVED[20:]))
    assert any("cannot take 20 of 2,400" in warning for warning in result.warnings)
    with pytest.raises(InputError, match="cannot predict traffic"):
        debugger.fix(traffic=served[:20], complaint={"expected": 0.1})


def test_without_a_complaint_the_wrong_rows_are_the_bugs(debugger, model):
    rows, labels = SERVED[:200], pd.Series(SERVED_LATE[:200]).where(np.arange(200) % 2 == 0)
    wrong = np.flatnonzero(labels.notna() & (model.predict(rows) != labels))
    result = debugger.fix(traffic=(rows, labels))
    assert sorted(int(bug.id) for bug in result.bugs) == wrong.tolist()
    same = debugger.fix(rows.iloc[wrong], SERVED_LATE[wrong])
    assert positions(result, 25).tolist() == positions(same, 25).tolist()
    assert (result.traffic.rows, result.traffic.labelled) == (200, 100)


def test_a_cause_explains_the_share_of_the_gap_that_its_repair_closes():
    feed = np.where(np.arange(len(X)) % 6 == 0, "new", "old")
    y, (held, delays, _) = DELAYS + 6 * (feed == "new"), flights(300, 2)
    model, expected = fitted(Ridge(), X, y), fitted(Ridge(), X, DELAYS).predict(SERVED).mean()
    debugger = Debugger(model, X.assign(feed=feed), y, holdout=(held, delays))
    result = debugger.diagnose(traffic=SERVED, complaint={"expected": expected})
    cause = result.causes[0]
    gap, after = cause.verification.gap, debugger.refit(repairs=[cause.repair]).predict(SERVED)
    assert (cause.where, cause.helps, result.bugs) == ({"feed": "new"}, [], 0)
    assert gap.mean_after == pytest.approx(after.mean())
    assert cause.explains == gap.closed > 0.9
    assert result.unexplained == pytest.approx(1 - gap.closed)
    assert "of the gap to" in " ".join(wording.describe_cause(cause))
    assert DiagnosisResult.from_json(result.to_json()).complaint == result.complaint


def test_a_serving_fault_closes_its_gap_without_labels_or_a_changed_row():
    model = fitted(Ridge(), X, DELAYS)
    in_km = SERVED.assign(miles=SERVED["miles"] * 1.609344)
    complaint = {"expected": model.predict(SERVED).mean()}
    debugger, earlier = Debugger(model, X, DELAYS), Debugger(model, X, DELAYS)
    [cause] = debugger.diagnose(traffic=in_km, complaint=complaint).causes
    assert (cause.side, cause.column, cause.proven) == ("serving", "miles", False)
    assert cause.verification.gap.mean_before == pytest.approx(model.predict(in_km).mean())
    assert cause.explains == cause.verification.gap.closed > 0.9
    assert debugger.diagnose(traffic=in_km, since=earlier).causes[0].column == "miles"


@pytest.mark.slow
@cases()
def test_every_kind_of_model_ranks_for_a_mean_by_each_of_its_methods(name):
    zoo = in_the_zoo(name)
    served, is_value = draw(zoo.case.task, 60, zoo.case.wide, seed=3)[0], zoo.y.dtype.kind == "f"
    complaint = {"expected": zoo.y.min()} if is_value else {"expected": 0, "class": 1}
    for method in zoo.debugger.methods:
        changes = zoo.debugger.fix(traffic=served, complaint=complaint, method=method).fix.changes
        lowered = [own.new_label < own.label if is_value else own.label == 1 for own in changes]
        assert np.mean(lowered) > 0.6, method


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"complaint": {}}, "give them as traffic"),
        ({"traffic": SERVED}, "has a label"),
        ({"traffic": SERVED, "X": X[:1], "y": [1]}, "place of bugs"),
        ({"traffic": SERVED, "complaint": {"expected": 20}}, "from 0 to 1"),
        ({"traffic": SERVED, "complaint": {"expected": "0.2"}}, "complaint.expected"),
        ({"traffic": SERVED, "complaint": {"class": "late"}}, "not a class"),
        ({"traffic": SERVED, "complaint": {"mean": 0.2}}, "not a known field"),
        ({"traffic": SERVED, "complaint": {"where": {"origin": "ORD"}}}, "No row"),
        ({"traffic": SERVED, "complaint": {"where": {"gate": 1}}}, "the traffic lacks"),
        ({"traffic": X.assign(miles=5000), "complaint": {"where": {"miles": 5000}}}, "to expect"),
    ],
)
def test_what_cannot_be_answered_is_refused(debugger, asked, said):
    with pytest.raises(InputError, match=said):
        debugger.fix(**asked)
