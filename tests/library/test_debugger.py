"""A Debugger keeps one person's decisions, as the service keeps everyone's."""

import pandas as pd
import pytest
from sklearn.base import clone

from modelblame import Debugger, InputError, ModelError
from modelblame.reporting import progress_bar
from tests.support.tickets import FEATURES, ticket_errors, ticket_model, tickets

TABLE, HOLDOUT, BUGS = tickets(), tickets(200, seed=2), ticket_errors()
HALVE = {"where": {"team": "ops"}, "scale": {"hours": 0.5}}


def debugger(**options):
    return Debugger(ticket_model(), TABLE[FEATURES], TABLE.label, **options)


def test_recorded_decisions_count_as_if_given_to_every_call_until_undone():
    own, plain = debugger(), debugger()
    own.record(reviews={1: "late", 2: "late"}, removals=[3])
    own.record(reviews=pd.Series({2: "solved", 3: "late"}), repairs=HALVE)
    given = {"reviews": {1: "late", 2: "solved", 3: "late"}, "repairs": [HALVE]}
    assert own.fix(BUGS, BUGS.label) == plain.fix(BUGS, BUGS.label, **given)
    for same in (given, own.decisions):
        pd.testing.assert_frame_equal(own.corrected(), plain.corrected(**same))
    assert repr(own) == "<Debugger: 300 rows, 3 reviews, 1 repair>"

    own.undo()
    assert own.decisions == {
        "reviews": {"1": "late", "2": "late"},
        "removals": ["3"],
        "repairs": [],
    }
    own.undo()
    with pytest.raises(InputError, match="nothing to undo"):
        own.undo()


def test_a_refused_entry_keeps_nothing_and_a_repair_is_never_made_twice():
    old, new = debugger(), debugger()
    old.record(repairs=HALVE)
    with pytest.raises(InputError, match="already done"):
        old.record(reviews={1: "late"}, repairs=HALVE)
    assert old.decisions["reviews"] == {}
    for _ in range(2):
        new.record(**new.carry(old).decisions)
    assert new.corrected().hours.equals(TABLE.hours.mask(TABLE.team == "ops", TABLE.hours / 2))


def test_a_refit_is_judged_on_the_newest_holdout_and_on_the_bugs():
    own = debugger(holdout=(HOLDOUT[:50], HOLDOUT.label[:50]))
    own.set_holdout(HOLDOUT, HOLDOUT.label)
    own.record(reviews=dict.fromkeys(range(150), "late"))
    outcome = own.judge(own.refit(), BUGS, BUGS.label)

    by_hand = clone(ticket_model()).fit(
        TABLE[FEATURES], TABLE.label.mask(TABLE.index < 150, "late")
    )
    was, now = (m.predict(HOLDOUT[FEATURES]) == HOLDOUT.label for m in (ticket_model(), by_hand))
    assert outcome.holdout.newly_wrong == (was & ~now).sum()
    assert outcome.bugs_fixed == (by_hand.predict(BUGS[FEATURES]) == BUGS.label).sum()
    assert outcome.corrections == (TABLE.label[:150] != "late").sum()
    assert "is worse" in repr(outcome)
    with pytest.raises(ModelError, match="no refit of this model"):
        own.judge(clone(ticket_model()).fit(TABLE[FEATURES], TABLE.team))


def test_long_work_reports_its_progress_only_where_it_is_wanted(capsys, monkeypatch):
    monkeypatch.setattr(progress_bar, "_DELAY_SECONDS", 0.0)
    heard = []
    for wanted in (None, False, lambda share, stage: heard.append(stage)):
        debugger(progress=wanted).fix(BUGS, BUGS.label, verify="refit")
    assert (capsys.readouterr().err, heard[-1]) == ("", "control 5 of 5")
    debugger(progress=True).fix(BUGS, BUGS.label, verify="refit")
    assert "%|" in capsys.readouterr().err
