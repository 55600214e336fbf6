from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeClassifier

from modelblame import Debugger, InputError
from modelblame.fixing import ASK_FOR_A_DIAGNOSIS
from modelblame.retraining import verification
from tests.support.feeds import FAULTY, FEATURES
from tests.support.weeks import debugger, fitted, holdout, weeks


@cache
def scene(fault):
    old, new, planted = weeks(fault)
    return debugger(old), debugger(new), planted


def ids(rows):
    return {row.training_id for row in rows}


@pytest.mark.parametrize("fault", ["added", "relabelled", "edited"])
def test_the_planted_rows_are_blamed_for_the_new_bugs(fault):
    old, new, planted = scene(fault)
    result, held = new.fix(since=old), holdout()
    counts = dict.fromkeys(("relabelled", "edited"), 0) | {fault: len(planted), "added": 500}
    assert vars(result.diff) == counts | {"removed": 50, "settings": {}}
    assert len(ids(result.ranking) & planted) >= 23
    assert {row.change for row in result.ranking if row.training_id in planted} == {fault}
    was, now = (fitted(t).predict(held[FEATURES]) == held.label for t in weeks(fault)[:2])
    assert {bug.id for bug in result.bugs} == {f"holdout:{n}" for n in held.index[was & ~now]}
    assert ("features" in result.advice) == (fault == "edited")
    [feed] = [pattern for pattern in result.patterns if pattern.value == FAULTY]
    table = weeks(fault)[1]
    changed = table[(table.week == 2) | table.index.astype(str).isin(planted)]
    assert feed.table_share == pytest.approx((changed.feed == FAULTY).mean())


@pytest.mark.parametrize(
    "options", [{"method": "euclidean"}, {"rank_by": "gain"}, {"verify": "search", "max_refits": 4}]
)
def test_every_method_and_control_keeps_to_the_changed_rows(options, monkeypatch):
    old, new, _ = scene("added")
    controls, draw = [], verification._control
    monkeypatch.setattr(
        verification, "_control", lambda *given: controls.append(draw(*given)) or controls[-1]
    )
    result = new.fix(since=old, controls=2, **options)
    assert result.fix.changes
    assert min(map(int, ids(result.ranking) | ids(result.fix.changes))) >= 1100
    if result.verification:
        assert all((weeks("added")[1].week.iloc[own.rows] == 2).all() for own in controls)
        assert len(controls) == 2
        assert result.verification.holdout.rows == 800 - len(result.bugs)


def test_named_bugs_are_told_apart_by_whether_they_are_new():
    (old, new, _), held = scene("added"), holdout()
    was, now = (fitted(t).predict(held[FEATURES]) == held.label for t in weeks("added")[:2])
    bugs = pd.concat([held[was & ~now][:1], held[~was & ~now][:1]])
    result = new.fix(bugs[FEATURES], bugs.label, ids=["fresh", "stale"], since=old)
    assert [bug.new for bug in result.bugs] == [True, False]
    assert any("also got 'stale' wrong" in warning for warning in result.warnings)


def test_with_the_same_table_no_row_is_blamed():
    table, (old, *_) = weeks(None)[0].sample(frac=1, random_state=1), scene("added")
    result = debugger(table, LogisticRegression(C=0.002), threshold=0.6).fix(since=old)
    assert result.bugs
    assert (result.ranking, result.fix.changes, result.diff.rows) == ([], [], 0)
    assert "only settings differ" in result.advice
    changed = {name: (c.before, c.after) for name, c in result.diff.settings.items()}
    assert changed["estimator.logisticregression.C"] == (1, 0.002)
    assert changed["threshold"] == (None, 0.6)
    again = debugger(table)
    assert again.fix(since=old).advice.startswith("No bug is new")
    harmless = debugger(table, LogisticRegression(max_iter=500))
    for result in (harmless.fix(since=old), harmless.diagnose(since=old)):
        assert not result.bugs
        assert "only settings differ" in result.advice
    assert "row order" in again.fix(table[FEATURES][:1], ["late"], since=old).advice


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_dropped_segment_is_blamed_and_churn_is_not(with_ids):
    old, new, _ = weeks(None)
    new = new[(new.distance < 600) | (new.label == "on time")]
    tree, named = DecisionTreeClassifier(max_depth=5, random_state=0), {"ids": None}
    old, new = (debugger(t, tree, **({} if with_ids else named)) for t in (old, new))
    result = new.fix(since=old)
    removed = [row for row in result.ranking if row.change == "removed"]
    assert sum(row.row["distance"] >= 600 and row.label == "late" for row in removed) >= 20
    assert all(row.training_id.startswith("removed:") for row in removed)
    assert "supported" not in {bug.triage.reading for bug in result.bugs}
    assert not ids(removed) & ids(result.fix.changes)
    with pytest.raises(InputError, match="No training row"):
        new.corrected(removals=[removed[0].training_id])


def test_an_edited_row_ranks_even_if_no_label_would_help():
    old = weeks(None)[0]
    moved = (old.distance >= 600) & (old.label == "late")
    new = old.assign(distance=old.distance.mask(moved, -1000.0))
    tree = DecisionTreeClassifier(max_depth=5, random_state=0)
    ranking = debugger(new, tree).fix(since=debugger(old, tree)).ranking[:25]
    assert len(ranking) == 25
    assert ids(ranking) <= set(map(str, old.index[moved]))
    assert {(row.change, row.suggested_label) for row in ranking} == {("edited", "late")}


def test_sparse_matrices_are_compared_too():
    (old, new, planted), held = weeks("added"), holdout()

    def of(table):
        X, rows = (sparse.csr_matrix(own[FEATURES] / 10) for own in (table, held))
        model = LogisticRegression().fit(X, table.label)
        return Debugger(model, X, table.label, ids=table.index, holdout=(rows, held.label))

    result = of(new).fix(since=of(old))
    assert (result.diff.added, result.diff.removed, result.diff.edited) == (500, 50, 0)
    assert len(ids(result.ranking) & planted) >= 23


def test_a_fault_cannot_widen_the_tolerance_that_it_is_judged_by():
    old, new, planted = weeks("added")
    old, new, held = (t.assign(label=t.weight + t.distance / 9) for t in (old, new, holdout()))
    for table in (old, new, held):
        table["label"] += np.random.default_rng(0).normal(0, 1, len(table))
    new.loc[new.index.astype(str).isin(planted), "label"] *= 10
    old, new = (debugger(table, Ridge(), held) for table in (old, new))
    result = new.fix(since=old, verify="refit", controls=0)
    assert len(result.bugs) > 400
    assert ids(result.ranking) <= planted
    assert result.diff.settings == {}
    assert not any("already gets" in warning for warning in result.warnings)
    with pytest.raises(InputError, match="same task"):
        new.fix(since=scene("added")[0])


def test_a_version_that_cannot_take_the_new_rows_is_not_their_judge():
    (old, *_), table, held = scene("added"), weeks("added")[1], holdout()
    X, kept = table[["weight", "distance"]], held[["weight", "distance"]]
    model = LogisticRegression().fit(X, table.label)
    new = Debugger(model, X, table.label, ids=X.index, holdout=(kept, held.label))
    with pytest.raises(InputError, match="cannot take the holdout"):
        new.fix(since=old)
    wrong = model.predict(kept) != held.label
    result = new.fix(kept[wrong], held.label[wrong], since=old)
    assert {row.change for row in result.ranking} == {"added"}
    assert result.diff.settings["features"].after == ["weight", "distance"]
    assert any("this one judges their labels" in warning for warning in result.warnings)


def test_a_new_class_is_not_doubted_for_being_new():
    old, new, planted = weeks("added")
    new.loc[(new.week == 2) & (new.distance > 800), "label"] = "abroad"
    held = holdout().query("distance < 750")
    result = debugger(new, held=held).fix(since=debugger(old, held=held))
    assert result.diff.settings["classes"].after == ["abroad", "late", "on time"]
    assert len(ids(result.ranking) & planted) >= 20


def test_since_must_be_another_debugger():
    new = scene("added")[1]
    for since in (new, "tickets:1"):
        with pytest.raises(InputError, match="another version"):
            new.fix(since=since)


def test_a_version_with_other_classes_is_refused():
    (old, *_), table, held = scene("added"), weeks("added")[1], holdout()
    table, held = (own.replace({"label": {"late": "delayed"}}) for own in (table, held))
    with pytest.raises(InputError, match="share at least two"):
        debugger(table, held=held).fix(since=old)


def test_a_holdout_row_that_the_earlier_version_memorised_is_no_new_bug():
    old, new, _ = weeks("added")
    moved, tree = old[50:350], DecisionTreeClassifier(random_state=0)
    held = pd.concat([moved, holdout()], ignore_index=True)
    result = debugger(new.drop(moved.index), tree, held).fix(since=debugger(old, tree))
    assert min(int(bug.id.removeprefix("holdout:")) for bug in result.bugs) >= len(moved)
    missed = (fitted(new.drop(moved.index), tree).predict(moved[FEATURES]) != moved.label).sum()
    assert any(f"trained on {missed} of the holdout rows" in said for said in result.warnings)


@pytest.mark.parametrize("fault", ["added", None])
def test_only_a_faulty_group_earns_the_advice_to_diagnose(fault):
    (old, new, _), held = scene(fault), holdout()
    bugs = held[fitted(weeks(fault)[1]).predict(held[FEATURES]) != held.label][:5]
    for since in (old, None):
        result = new.fix(bugs[FEATURES], bugs.label, since=since)
        assert (ASK_FOR_A_DIAGNOSIS in (result.advice or "")) == (fault is not None)
