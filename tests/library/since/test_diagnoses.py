import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from modelblame import Debugger
from modelblame.diagnosis.search import sample
from tests.support.datasets import tabular
from tests.support.feeds import FAULTY, FEATURES, parcels
from tests.support.weeks import OTHER, debugger, weeks


def diagnosis(old, new, **options):
    return debugger(new).diagnose(since=debugger(old), **options)


@pytest.mark.parametrize(
    ("fault", "where", "kind"),
    [
        ("added", {"feed": FAULTY, "week": 2}, "labels"),
        ("all added", {"week": 2}, "labels"),
        ("edited", {"feed": FAULTY, "week": 1}, "scaled"),
    ],
)
@pytest.mark.slow_except("added-where0-labels", "edited-where2-scaled")
def test_a_cause_names_the_changed_rows_that_are_at_fault(fault, where, kind):
    old, new, planted = weeks(fault)
    [cause] = diagnosis(old, new).causes
    assert (cause.fault, cause.rows, cause.proven) == (kind, len(planted), True)
    assert kind == "scaled" or cause.where == where


def test_a_unit_that_takes_new_rows_out_of_the_usual_range_is_named():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"weight": random.uniform(5, 10, 1800), "feed": list("ABCF") * 450})
    X["week"] = np.repeat([1, 2, 3], [1000, 400, 400])
    y = 3 * X.weight + random.normal(0, 0.3, len(X))
    X.loc[(X.feed == "F") & (X.week == 2), "weight"] /= 0.45359237

    def trained_on(rows):
        model = LinearRegression().fit(X[["weight"]][:rows], y[:rows])
        return Debugger(model, X[:rows], y[:rows], holdout=(X[1400:], y[1400:]))

    [cause] = trained_on(1400).diagnose(since=trained_on(1000), max_refits=0).causes
    assert (cause.fault, cause.rows) == ("scaled", 100)


def test_a_fault_that_the_earlier_version_had_is_not_reported():
    old, new, _ = weeks("added")
    old, new = (t.assign(label=t.label.mask(t.feed == "A", t.label.map(OTHER))) for t in (old, new))
    assert [c.where["feed"] for c in diagnosis(old, new, max_refits=0).causes] == [FAULTY]


def test_honest_changes_have_no_cause():
    old, new, _ = weeks(None)
    assert diagnosis(old, new, max_refits=0).causes == []


def test_a_condition_that_meets_unchanged_rows_says_so_and_spoils_none():
    old, new = (table.drop(columns="week") for table in weeks("added")[:2])
    [cause] = diagnosis(old, new, max_refits=0).causes
    unchanged = ((new.feed == FAULTY) & (new.index < 1100)).sum()
    assert f"also meets {unchanged} unchanged rows" in cause.evidence
    assert cause.repair.remove


def test_changed_rows_that_no_column_names_get_a_warning():
    result = diagnosis(*(t.drop(columns="week") for t in weeks("all added")[:2]), max_refits=0)
    assert result.causes == []
    assert any("no column tells them" in warning for warning in result.warnings)


def test_a_few_changed_rows_of_a_large_table_are_all_sampled():
    changes = np.repeat([0, 1, 2], [90_000, 9_970, 30])
    rows = sample._balanced(np.arange(100_000), changes, 1000)
    assert np.bincount(changes[rows]).tolist() == [500, 470, 30]


def by_day(rows, days, seed):
    dates = pd.Timestamp("2026-01-05") + pd.to_timedelta(np.arange(rows) * days // rows, "D")
    return parcels(rows, seed).assign(date=dates, dow=dates.day_of_week)


def dated_causes(table, first_new_day):
    held, features = by_day(600, 28, seed=1), [*FEATURES, "dow"]
    old, new = (
        Debugger(
            tabular(LogisticRegression()).fit(own[features], own.label),
            own.drop(columns="label"),
            own.label,
            ids=own.index,
            holdout=(held, held.label),
        )
        for own in (table[table.date < first_new_day], table)
    )
    return new.diagnose(held[features][:40], held.label[:40], since=old, max_refits=0).causes


@pytest.mark.parametrize("fault", ["offset", "shifted", "immature"])
@pytest.mark.slow_except("offset")
def test_a_fault_that_arrives_with_a_new_week_is_named(fault):
    table = by_day(1750, 35, seed=0)
    planted = table.date >= "2026-02-02"
    if fault == "offset":
        planted &= table.feed.isin(["A", "B"])
        table.loc[planted, "distance"] += 1000
    elif fault == "shifted":
        table.loc[planted, "label"] = np.roll(table.label[planted], 1)
    else:
        planted = table.date >= "2026-02-05"
        table.loc[planted, "label"] = "on time"
    causes = dated_causes(table, "2026-02-02")
    assert {cause.fault for cause in causes} == {fault}
    assert sum(cause.rows for cause in causes) == pytest.approx(planted.sum(), rel=0.1)


def test_an_honest_new_monday_has_no_cause():
    assert dated_causes(by_day(2900, 29, seed=0), "2026-02-02") == []
