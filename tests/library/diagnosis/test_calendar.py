"""Columns that the day decides differ between weeks for honest reasons, but can be spoilt too."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from modelblame import Debugger
from tests.library.diagnosis.parcels import diagnosed

FEATURES = ["hour", "month", "weekday", "weekend", "price", "other_price"]
LAST_WEEK = "served_at >= '2026-07-01'"


def rides(first, last, seed):
    """Two prices move together, as those of two markets do."""
    random, times = np.random.default_rng(seed), pd.date_range(first, last, freq="h")[:-1]
    price = random.normal(50, 10, len(times))
    rows = pd.DataFrame({"served_at": times, "hour": times.hour, "month": times.month})
    rows = rows.assign(weekday=times.day_of_week, price=price)
    rows["weekend"] = (rows.weekday > 4).astype(int)
    rows["other_price"] = price + random.normal(0, 1, len(rows))
    signal = rows.hour + 15 * rows.weekend + rows.price / 4 + rows.other_price / 4
    return rows.assign(label=signal + random.normal(0, 2, len(rows)))


SERVED = rides("2026-06-17", "2026-07-08", 1)


@pytest.fixture(scope="module")
def debugger():
    rows = rides("2025-03-01", "2026-06-01", 0).iloc[::5]
    model = LinearRegression().fit(rows[FEATURES], rows.label)
    return Debugger(model, rows.drop(columns="label"), rows.label)


def causes(debugger, rows, labelled):
    X = rows.drop(columns="label")
    return diagnosed(debugger, traffic=(X, rows.label) if labelled else X).causes


@pytest.mark.parametrize("labelled", [True, False], ids=["labelled", "unlabelled"])
def test_a_new_month_is_no_fault(debugger, labelled):
    assert causes(debugger, SERVED, labelled) == []


@pytest.mark.parametrize("labelled", [True, False], ids=["labelled", "unlabelled"])
def test_an_hour_that_holds_the_month_is_swapped_and_not_stuck(debugger, labelled):
    rows, last = SERVED.copy(), SERVED.eval(LAST_WEEK)
    rows.loc[last, ["hour", "month"]] = rows.loc[last, ["month", "hour"]].to_numpy()
    [cause] = causes(debugger, rows, labelled)
    assert (cause.fault, sorted(cause.correction.swap)) == ("swapped", ["hour", "month"])
    assert cause.rows == last.sum()


@pytest.mark.parametrize("labelled", [True, False], ids=["labelled", "unlabelled"])
def test_an_inverted_weekend_is_recoded(debugger, labelled):
    rows = SERVED.assign(weekend=SERVED.weekend ^ SERVED.eval(LAST_WEEK))
    [cause] = causes(debugger, rows, labelled)
    assert (cause.fault, cause.column, cause.proven) == ("recoded", "weekend", labelled)


@pytest.mark.parametrize("labelled", [True, False], ids=["labelled", "unlabelled"])
def test_prices_that_parted_for_two_days_are_no_fault(debugger, labelled):
    rise = 8 * SERVED.eval("'2026-06-23' <= served_at < '2026-06-25'")
    rows = SERVED.assign(other_price=SERVED.other_price + rise, label=SERVED.label + rise / 4)
    assert causes(debugger, rows, labelled) == []
