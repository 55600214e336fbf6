"""From served rows, with labels or without, to the side and the kind of what went wrong."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

from modelblame import Debugger
from modelblame.diagnosis.faults import FAULTS
from tests.library.diagnosis.parcels import (
    FEATURES,
    HOLDOUT,
    TRAIN,
    debugger_of,
    diagnosed,
    fitted,
    inputs,
    parcels,
    spoiled,
    with_service,
)
from tests.support.datasets import read

TUESDAY = "2026-02-17"
SINCE_TUESDAY = f"served_at >= '{TUESDAY}'"


def served(seed=5, rows=2100):
    """Three weeks from three shops. The Tuesday starts the last of them."""
    random, table = np.random.default_rng(seed), with_service(parcels(rows, seed))
    days = pd.to_timedelta(np.sort(random.integers(0, 21, rows)), "D")
    table = table.drop(columns=["day", "source"])
    return table.assign(
        shop=random.choice(list("xyz"), rows), served_at=pd.Timestamp("2026-02-03") + days
    )


@pytest.fixture(scope="module")
def debugger():
    return debugger_of(with_service(TRAIN), with_service(HOLDOUT))


def ask(debugger, rows, labelled=True, **options):
    X = rows.drop(columns="label")
    return diagnosed(debugger, traffic=(X, rows.label) if labelled else X, **options)


def swapped(rows, query):
    ages = spoiled(rows, query, "age", lambda _: rows.height).age
    return spoiled(rows, query, "height", lambda _: rows.age).assign(age=ages)


SERVING = {
    "scaled": lambda rows, query: spoiled(rows, query, "weight", lambda own: own * 2.20462),
    "offset": lambda rows, query: spoiled(rows, query, "age", lambda own: own + 20),
    "swapped": swapped,
    "recoded": lambda rows, query: spoiled(rows, query, "service", lambda own: own.str.upper()),
    "stuck": lambda rows, query: spoiled(rows, query, "weight", lambda _: 0.0),
}


def test_every_fault_of_served_rows_has_a_test():
    tested = {*SERVING, "leak", "drift", "uncovered"}
    assert tested == {fault for fault, kind in FAULTS.items() if kind.in_served}


@pytest.mark.parametrize("labelled", [True, False], ids=["labelled", "unlabelled"])
@pytest.mark.parametrize("fault", SERVING)
def test_a_serving_fault_is_dated_and_narrowed_to_its_segment(debugger, fault, labelled):
    query = f"{SINCE_TUESDAY} and shop == 'y'"
    result = ask(debugger, SERVING[fault](served(), query), labelled)
    [cause] = result.causes
    assert (cause.side, cause.fault, cause.proven) == ("serving", fault, labelled)
    assert (cause.repair, result.refits) == (None, 0)
    assert cause.where["shop"] == "y"
    assert (cause.where["served_at"].min[:10], cause.where["served_at"].max) == (TUESDAY, None)
    assert cause.rows == served().eval(query).sum()
    assert cause.explains > 0.7


def test_a_correction_gives_back_the_rows_as_they_should_have_been_served(debugger):
    [cause] = ask(debugger, SERVING["scaled"](served(), "shop != ''"), labelled=False).causes
    assert cause.correction.model_dump() == {
        "where": {},
        "scale": {"weight": pytest.approx(1 / 2.20462, rel=1e-4)},
    }
    assert "pounds for kilograms" in cause.evidence


def test_the_faulty_side_is_named_even_if_it_is_most_of_the_traffic(debugger):
    [cause] = ask(debugger, SERVING["scaled"](served(), "shop != 'x'"), labelled=False).causes
    assert sorted(cause.where["shop"]) == ["y", "z"]
    assert cause.correction.scale["weight"] < 1


@pytest.mark.parametrize("labelled", [True, False], ids=["labelled", "unlabelled"])
def test_honest_traffic_has_no_cause_though_its_parcels_grow(debugger, labelled):
    rows = served()
    taller = rows[~rows.eval(SINCE_TUESDAY) | (rows.height > 40)]
    result = ask(debugger, taller, labelled)
    assert (result.causes, result.unexplained) == ([], 1)


@pytest.mark.parametrize("labelled", [True, False], ids=["labelled", "unlabelled"])
def test_a_column_that_is_never_known_in_serving_is_a_leak(labelled):
    def leaking(rows):
        noise = np.random.default_rng(len(rows)).normal(0, 1, len(rows))
        return rows[FEATURES].assign(invoiced=rows.label + noise)

    model = type(fitted(TRAIN))().fit(leaking(TRAIN), TRAIN.label)
    debugger = Debugger(
        model, leaking(TRAIN), TRAIN.label, holdout=(leaking(HOLDOUT), HOLDOUT.label)
    )
    rows = parcels(600, 7)[[*FEATURES, "label"]].assign(invoiced=0.0)
    [cause] = ask(debugger, rows, labelled).causes
    assert (cause.side, cause.fault, cause.column, cause.proven) == (
        "training",
        "leak",
        "invoiced",
        True,
    )
    assert cause.repair.model_dump() == {"where": {}, "fill": {"invoiced": 0}}
    refit = debugger.refit(repairs=[cause.repair])
    assert refit.coef_[:3] == pytest.approx(fitted(TRAIN).coef_)


def dearer(rows, query):
    return spoiled(rows, query, "label", lambda label: label + 3 * rows.age - 5)


def test_a_new_rule_is_drift_and_changes_no_training_row(debugger):
    [cause] = ask(debugger, dearer(served(), SINCE_TUESDAY)).causes
    assert (cause.side, cause.fault, cause.repair, cause.proven) == ("world", "drift", None, False)
    assert cause.where["served_at"].min[:10] == TUESDAY


def test_two_faults_share_the_loss_as_the_model_suffers_it(debugger):
    rows = spoiled(served(), f"{SINCE_TUESDAY} and shop == 'y'", "weight", lambda _: -999.0)
    causes = ask(debugger, SERVING["offset"](rows, "shop == 'x'")).causes
    shares = {cause.fault: cause.explains for cause in causes}
    assert shares == {"stuck": pytest.approx(1, abs=0.05), "offset": pytest.approx(0, abs=0.01)}


def test_traffic_that_agrees_with_the_newest_training_rows_makes_the_old_ones_count_less():
    train, traffic = dearer(TRAIN, "day >= '2026-01-22'"), dearer(parcels(600, 7), "age > 0")
    debugger = debugger_of(train)
    [cause] = ask(debugger, traffic[[*FEATURES, "label"]]).causes
    assert (cause.side, cause.fault, cause.proven) == ("world", "drift", True)
    assert cause.repair.model_dump()["where"] == {"day": {"below": "2026-01-22"}}
    old, new = (
        np.mean((model.predict(inputs(traffic)) - traffic.label) ** 2)
        for model in (fitted(train), debugger.refit(repairs=[cause.repair]))
    )
    assert new < old / 3


def test_a_category_that_no_training_row_has_is_uncovered(debugger):
    rows = served()
    express = rows.eval(SINCE_TUESDAY) & (rows.index % 3 == 0)
    rows = rows.assign(
        service=rows.service.mask(express, "express"), label=rows.label + 30 * express
    )
    [cause] = ask(debugger, rows, labelled=False).causes
    assert (cause.side, cause.fault, cause.column) == ("world", "uncovered", "service")
    assert (cause.where, cause.repair, cause.correction) == ({"service": "express"}, None, None)
    assert set(rows.service[[*map(int, cause.examples)]]) == {"express"}


def test_a_faulty_training_feed_is_still_found_beside_honest_traffic():
    train = spoiled(with_service(TRAIN), "source == 'F'", "label", lambda label: label * 100)
    [cause] = ask(debugger_of(train), served()).causes
    assert (cause.side, cause.where, cause.proven) == ("training", {"source": "F"}, True)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["swapped", "stuck"])
def test_a_swap_with_a_column_that_hardly_varies_is_told_from_a_stuck_value(fault):
    """In one week the month is constant, and 2012's growth leaves a loss that no swap removes."""
    rows = read("bike_sharing")
    rows = rows.assign(source=np.random.default_rng(0).choice(list("ABF"), len(rows)))
    features = ["season", "month", "hour", "workingday", "temp", "humidity"]
    times = rows.meta_time
    train, live = rows[times < "2012-03-14"], rows[times.between("2012-03-29", "2012-04-19")]
    model = HistGradientBoostingRegressor(max_iter=50).fit(train[features], train.label)
    X = train[[*features, "source"]].assign(date=times)
    debugger = Debugger(model, X, train.label, feature_columns=features)
    live = live[[*features, "source", "label"]].assign(served_at=times)
    faulty = (live.source == "F") & (live.served_at >= "2012-04-12")
    if fault == "stuck":
        live.loc[faulty, "hour"] = -999
    else:
        live.loc[faulty, ["hour", "month"]] = live.loc[faulty, ["month", "hour"]].to_numpy()
    causes = [own for own in ask(debugger, live).causes if own.side == "serving"]
    assert [(own.fault, own.where["source"]) for own in causes] == [(fault, "F")]


def test_a_logged_score_is_not_taken_for_a_segment(debugger):
    rows = SERVING["scaled"](served(), query := f"{SINCE_TUESDAY} and shop == 'y'")
    scores = np.where(rows.eval(query), 1, np.random.default_rng(0).random(len(rows)))
    result = ask(debugger, rows.drop(columns="shop").assign(score=scores), labelled=False)
    assert [cause for cause in result.causes if "score" in cause.where] == []


def test_a_fault_of_the_table_keeps_its_own_share_beside_one_in_serving():
    table = with_service(TRAIN)
    table = spoiled(table, "source == 'F'", "label", lambda own: own + 3 * table.label.std())
    rows = SERVING["scaled"](served(), f"{SINCE_TUESDAY} and shop == 'y'")
    result = ask(debugger_of(table, with_service(HOLDOUT)), rows, labelled=False)
    [training] = (own for own in result.causes if own.side == "training")
    share = re.search(r"(\d+)% of the training table's own excess loss", training.evidence)
    assert int(share[1]) > 80
    assert "of the change in predictions." in str(result).splitlines()[1]
