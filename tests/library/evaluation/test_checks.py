"""Each kind of check, against a count made with pandas and the model itself."""

from functools import cache

import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from modelblame import Debugger, InputError
from tests.support.tickets import FEATURES, ticket_bugs, ticket_model, tickets
from tests.support.zoo import draw

TRAIN, TEST = tickets(), tickets(400, seed=2)
TRAIN, TEST = TRAIN.assign(day="2024-03-01"), TEST.assign(day=["2024-02-28", "2024-03-02"] * 200)
RIGHT = ticket_model().predict(TEST[FEATURES]) == TEST.label


@cache
def debugger():
    X, unseen = (table.drop(columns="label") for table in (TRAIN, TEST))
    return Debugger(ticket_model(), X, TRAIN.label, holdout=(unseen, TEST.label))


def run(kind, on=None, **fields):
    return (on or debugger()).evaluate(checks=[{"name": "c", "kind": kind, **fields}]).checks[0]


def predict(rows):
    return ticket_model().predict(rows[FEATURES])


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ({"team": "ops"}, "team == 'ops'"),
        ({"Team": ["OPS", "NA"], "urgent": "true"}, "team != 'web' and urgent"),
        ({"hours": None}, "hours.isna()"),
        ({"hours": {"min": 3, "below": 8}}, "3 <= hours < 8"),
        ({"text": {"contains": "Printer"}}, "text.str.contains('printer')"),
        (
            {"source": {"other_than": ["email"]}, "label": "late"},
            "source == 'phone' & label == 'late'",
        ),
        ({"day": {"above": "2024-03-01"}}, "day == '2024-03-02'"),
    ],
)
def test_a_slice_measures_the_rows_that_meet_its_condition(where, query):
    found, right = run("slice", where=where, min=0.8), RIGHT[TEST.eval(query)]
    assert (found.rows, found.failures) == (len(right), (~right).sum())
    assert (found.value, found.passed) == (pytest.approx(right.mean()), right.mean() >= 0.8)


@pytest.mark.parametrize("where", [{"team": "team == 'ops'"}, {"text": {"contains": ".*"}}])
def test_a_condition_is_data_and_one_that_matches_nothing_fails(where):
    found = run("slice", where=where, min=0)
    assert (found.passed, found.value, found.rows) == (False, None, 0)


def test_a_stretch_goal_never_fails_the_evaluation():
    goal = {"name": "goal", "kind": "slice", "min": 1}
    assert not debugger().evaluate(checks=[goal]).passed
    result = debugger().evaluate(checks=[goal | {"stretch": True}])
    assert (result.passed, result.checks[0].passed) == (True, False)


def test_a_bound_inside_the_interval_is_inconclusive():
    assert "too small" in run("slice", min=RIGHT.mean() - 0.01).note
    assert run("slice", min=0.5).note is None


def test_a_gap_is_between_the_best_and_the_worst_group():
    found, shares = run("gap", by="team", max=0.001), RIGHT.groupby(TEST.team).mean().sort_values()
    assert found.value == pytest.approx(shares.max() - shares.min())
    assert ([group.group for group in found.groups], found.passed) == (list(shares.index), False)


def test_examples_must_be_right():
    bugs = ticket_bugs()
    assert run("examples", examples=bugs).failing_ids == [bug["id"] for bug in bugs]
    assert run("examples", examples=bugs, max_failures=3).passed
    assert run("examples", where={"team": "web"}).value == (~RIGHT[TEST.team == "web"]).sum()


def test_an_invariant_counts_the_rows_that_violate_it():
    moved = (predict(TEST) != predict(TEST.assign(team="ops"))).sum()
    assert run("invariant", set={"team": "Ops"}).value == moved > 0
    for expect, violations in (("increase", 0), ("decrease", TEST.hours.count())):
        assert run("invariant", add={"hours": 1}, expect=expect, label="late").value == violations
    assert run("invariant", noise={"hours": 1e-9}).passed
    assert not run("invariant", noise={"hours": 3}).passed


def test_replacing_text_can_swap_two_words():
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(TRAIN.text, TRAIN.label)
    on = Debugger(model, TRAIN[["text"]], TRAIN.label, holdout=(TEST[["text"]], TEST.label))
    swap = {"waiting": "done", "done": "waiting"}
    swapped = [" ".join(swap.get(word, word) for word in text.split()) for text in TEST.text]
    moved = (model.predict(TEST.text) != model.predict(swapped)).sum()
    assert run("invariant", on, replace={"text": swap}).value == moved > 0
    assert not run("invariant", on, replace={"text": {"absent": "x"}}).passed


def test_a_rule_holds_on_holdout_rows_or_on_generated_ones():
    rule = {"where": {"hours": {"min": 6}}, "prediction": "late"}
    assert run("rule", **rule).value == (predict(TEST.query("hours >= 6")) != "late").sum() > 0
    made = run("rule", where={"hours": {"min": 13}}, prediction="late", generate=2000)
    assert (made.rows, made.passed) == (2000, True)
    assert not run("rule", **rule, generate=2000).passed


@pytest.mark.parametrize(
    ("kind", "fields", "field"),
    [
        ("slice", {"where": {"colour": 1}, "min": 0}, "checks[0].where"),
        ("slice", {"where": {"team": {"min": 1}}, "min": 0}, "checks[0].where.team"),
        ("slice", {"metric": "r2", "min": 0}, "checks[0].metric"),
        ("slice", {"minimum": 0}, "checks[0].minimum"),
        ("invariant", {"set": {"source": "email"}}, "checks[0].set"),
        ("invariant", {"set": {"hours": "many"}}, "checks[0].set.hours"),
        ("invariant", {"add": {"team": 1}}, "checks[0].add"),
        ("rule", {"prediction": "early"}, "checks[0].prediction"),
    ],
)
def test_a_wrong_check_is_refused_by_field(kind, fields, field):
    with pytest.raises(InputError) as refusal:
        run(kind, **fields)
    assert refusal.value.field == field


def test_a_holdout_that_is_not_independent_is_a_warning():
    repeats = len(TEST.merge(TRAIN[FEATURES].drop_duplicates()))
    said = " ".join(debugger().evaluate(group_column="ticket", time_column="day").warnings)
    assert f"{repeats} of 400 holdout rows repeat" in said
    assert "300 of 400 holdout rows share their ticket" in said
    assert "200 of 400 holdout rows come earlier in day" in said


def test_a_column_of_dates_or_of_lists():
    X = TRAIN[FEATURES].assign(day=pd.Timestamp("2024-03-01"), tags=[["a"]] * len(TRAIN))
    on = Debugger(
        ticket_model(), X, TRAIN.label, holdout=(X.assign(hours=X.hours + 0.001), TRAIN.label)
    )
    assert run("slice", on, where={"day": "2024-03-01"}, min=0).rows == len(X)
    with pytest.raises(InputError, match="holds lists"):
        run("gap", on, by="tags", max=1)


def test_a_sparse_holdout_has_only_its_labels_to_name():
    X, y = draw("binary", 100, wide=True)
    on = Debugger(LogisticRegression().fit(X, y), X, y, holdout=(X * 1.01, y))
    assert run("gap", on, by="label", max=1, min_rows=10).rows == 100
    with pytest.raises(InputError, match="sparse matrix"):
        run("examples", on, examples=[{"features": {}, "label": 1}])
