import numpy as np
import pytest

from modelblame.diagnosis.search import sample
from tests.support.feeds import FAULTY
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
def test_a_cause_names_the_changed_rows_that_are_at_fault(fault, where, kind):
    old, new, planted = weeks(fault)
    [cause] = diagnosis(old, new).causes
    assert (cause.fault, cause.rows, cause.proven) == (kind, len(planted), True)
    assert kind == "scaled" or cause.where == where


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
