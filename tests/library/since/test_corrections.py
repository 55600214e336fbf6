import pandas as pd
import pytest

from modelblame.fixing import ASK_FOR_A_DIAGNOSIS
from tests.support.feeds import FAULTY
from tests.support.weeks import OTHER, debugger, holdout, weeks


def spoilt(table, fault, feeds):
    table, rows = table.copy(), table.feed.isin(feeds)
    if fault == "unit":
        table.loc[rows, "weight"] *= 10
    else:
        table.loc[rows, "label"] = table.label.map(OTHER)
    return table


@pytest.mark.parametrize("fault", ["unit", "labels"])
@pytest.mark.parametrize("feeds", [[FAULTY], [FAULTY, "A", "B", "C"]])
@pytest.mark.slow_except("feeds0-unit", "feeds1-labels")
def test_a_correction_is_not_blamed_though_the_holdout_has_the_old_fault(fault, feeds):
    (old, new, _), held = weeks(None), spoilt(holdout(), fault, feeds)
    mended = set(map(str, new.index[new.feed.isin(feeds) & (new.week == 1)]))
    old, new = debugger(spoilt(old, fault, feeds), held=held), debugger(new, held=held)
    fix, diagnosis = new.fix(since=old), new.diagnose(since=old, max_refits=0)
    assert fix.bugs
    assert not mended & {row.training_id for row in fix.ranking}
    assert ASK_FOR_A_DIAGNOSIS not in (fix.advice or "")
    assert [cause for cause in diagnosis.causes if cause.side == "training"] == []
    for result in (fix, diagnosis):
        assert any(said.startswith(f"{len(mended)} changed rows now") for said in result.warnings)


def test_a_fault_is_found_beside_a_correction():
    old, new, _ = weeks(None)
    old, new = spoilt(old, "labels", ["A"]), spoilt(new, "labels", [FAULTY])
    old, new = debugger(old), debugger(new)
    fix, causes = new.fix(since=old, include_rows=True), new.diagnose(since=old).causes
    assert {row.row["feed"] for row in fix.ranking[:20]} == {FAULTY}
    assert {cause.where["feed"] for cause in causes} == {FAULTY}


def test_a_feed_that_is_right_from_now_on_is_no_cause():
    feeds = [FAULTY, "A", "B", "C"]
    old, new, _ = weeks(None)
    new = pd.concat([spoilt(new[new.week == 1], "labels", feeds), new[new.week == 2]])
    held = spoilt(holdout(), "labels", feeds)
    old, new = debugger(spoilt(old, "labels", feeds), held=held), debugger(new, held=held)
    assert new.diagnose(since=old, max_refits=0).causes == []
