"""What is honest, or is spoilt in a way that no fault names, gets no proven cause."""

import numpy as np
import pytest

from tests.library.diagnosis.parcels import (
    FEED,
    HOLDOUT,
    TRAIN,
    debugger_of,
    diagnosed,
    named,
    parcels,
    spoiled,
)


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.slow_except("2")
def test_honest_sources_and_a_column_that_records_the_outcome_are_no_cause(classes):
    train = parcels(1500, 2, classes).assign(invoiced=parcels(1500, 2).label.round())
    assert diagnosed(debugger_of(train, parcels(600, 3, classes))).causes == []


def test_a_source_of_honestly_small_values_is_not_scaled_up():
    train = parcels(4000, 4, 2)
    train.loc[(train.age < 4) & (train.index % 3 == 0), "source"] = "C"
    assert diagnosed(debugger_of(train, parcels(600, 5, 2))).causes == []


def test_a_season_is_no_cause():
    def in_season(rows):
        wave = np.sin(rows.day.dt.day / 30 * 2 * np.pi)
        return rows.assign(age=rows.age + 3 * wave, label=rows.label + 8 * wave)

    assert diagnosed(debugger_of(in_season(TRAIN), in_season(HOLDOUT))).causes == []


@pytest.mark.parametrize(
    "change", [lambda own: own.clip(upper=9), lambda own: own.round(-1)], ids=["clipped", "rounded"]
)
@pytest.mark.slow_except("clipped")
def test_a_column_that_lost_its_detail_gets_no_false_story(change):
    result = diagnosed(debugger_of(spoiled(TRAIN, FEED, "weight", change), HOLDOUT))
    assert [found for found in named(result) if found[-1]] == []


def test_a_new_rule_in_the_newest_rows_is_told_and_not_removed():
    def changed(rows):
        return spoiled(rows, "day >= '2026-01-24'", "label", lambda label: label + 3 * rows.age)

    later = HOLDOUT.assign(day=HOLDOUT.day + np.timedelta64(30, "D"))
    result = diagnosed(debugger_of(changed(TRAIN), changed(later)))
    assert result.causes == []
    assert "2026-01-24" in result.advice
