"""Matching two versions' rows, and carrying decisions between them."""

import io
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from modelblame import Debugger
from modelblame.contract.repairs import Repair
from modelblame.contract.signature import Feature, Signature
from modelblame.contract.versions import Carried
from modelblame.data.decisions.edits import Edits
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.data.versions.carrying import Source, carry
from modelblame.data.versions.matching import Pairing
from modelblame.errors import InputError

POUNDS = {"where": {"feed": "F"}, "scale": {"weight": 0.454}}
SWAP = {
    "where": {"feed": "F"},
    "relabel": [{"label": "a", "new_label": "b"}, {"label": "b", "new_label": "a"}],
}
IDS = pytest.mark.parametrize("key", ["id", None])


def parcels(rows=40):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"p{n}" for n in range(rows)],
            "weight": random.uniform(5, 50, rows).round(3),
            "size": np.arange(rows),
            "feed": np.resize(list("FABC"), rows),
            "label": np.resize(list("aab"), rows),
        }
    )


def version(frame, key="id", features=("weight", "size"), classes=("a", "b", "c")):
    frame = frame.reset_index(drop=True)
    signature = Signature([Feature(n, "any") for n in features], classes and list(classes))
    targets = np.array([signature.check_label(label, "label") for label in frame.label])
    table = frame.drop(columns=["id", "label"], errors="ignore")
    ids = frame[key].astype("string") if key else None
    return Columns(Dataset(table, None, targets, ids), signature, id_column=key)


def decide(table, reviews=None, repairs=()):
    decisions = Decisions(Edits.from_reviews(reviews or {}, table.signature))
    for repair in repairs:
        decisions = decisions.with_repair(Repair(**repair), table)
    return decisions


def carried(old, new, reviews=None, repairs=()):
    """The counts, and the decisions that stand on the new table."""
    decisions = decide(old, reviews, repairs)
    rows = dict(enumerate(reviews or {}))
    found = carry([Source("old", old, decisions, rows, dict(enumerate(decisions.repairs)))], new)
    labels = {row: reviews[rows[key]] for key, row in found.reviews.items()}
    edits = Edits.from_reviews(labels, new.signature)
    return found.counts, Decisions(edits, tuple(found.repairs.values()))


def corrected(table, decisions):
    dataset = decisions.edits_to(table).apply(table.dataset)
    return dataset.table.assign(label=table.labels(dataset.targets).to_numpy())


def test_the_difference_names_each_kind_of_change():
    old = parcels()
    new = pd.concat([old.drop([0, 1]), old[:3].assign(id=["x", "y", "z"], size=[97, 98, 99])])
    new = new.sample(frac=1, random_state=0).reset_index(drop=True)
    new.loc[new.id.isin(["p3", "p4"]), "label"] = "c"
    new.loc[new.id.isin(["p4", "p5"]), "weight"] += 1
    new["feed"] = "not a feature"
    found = Pairing(version(old), version(new)).difference()
    assert found.removed.tolist() == [0, 1]
    kinds = [set(new.id[rows]) for rows in (found.added, found.relabelled, found.edited)]
    assert kinds == [{"x", "y", "z"}, {"p3"}, {"p4", "p5"}]
    found = Pairing(version(old, None), version(new, None)).difference()
    assert found.removed.tolist() == [0, 1, 4, 5]
    assert set(new.id[found.added]) == {"x", "y", "z", "p4", "p5"}


@IDS
def test_a_trip_through_another_kind_of_file_changes_no_row(key):
    random = np.random.default_rng(1)
    old = parcels(300).assign(
        share=random.random(300) / 3,
        narrow=random.random(300).astype("float32"),
        count=pd.array([1, None, 2**40] * 100, "Int64"),
        flag=[True, False] * 150,
        kind=pd.Categorical(["x", None, "y"] * 100),
        code=pd.Categorical([1, 2] * 150),
        day=pd.date_range("2026-01-01", periods=300, tz="UTC"),
        tags=[["a", "b"], [], ["c"]] * 100,
    )
    new = pd.read_csv(io.StringIO(old.to_csv(index=False, float_format="%.15g")))
    new = new.assign(tags=old.tags.map(np.array)).rename(columns={"share": "Share"})[::-1]
    features = [name for name in old if name not in ("id", "label")]
    found = Pairing(version(old, key, features), version(new, key, ["size"])).difference()
    assert not found.changed.any()
    assert found.earlier.tolist() == list(range(300))[::-1]


@IDS
def test_a_review_carries_only_to_the_row_that_was_seen(key):
    old = parcels()
    new = old.drop([3, 6])[::-1].copy()
    new.loc[1, "label"] = "b"
    new.loc[4, "label"] = "c"
    new.loc[7, "weight"] = 1.0
    reviews = {0: "b", 1: "b", 2: "b", 3: "b", 4: "b", 5: None, 6: None, 7: "b"}
    counts, decisions = carried(version(old, key), table := version(new, key), reviews)
    assert counts == (Carried(3, 2, 2, 1) if key else Carried(3, 2, 1, 2))
    by_hand = new.drop(5).drop(columns="id")
    by_hand.loc[0, "label"] = "b"
    assert corrected(table, decisions).to_numpy().tolist() == by_hand.to_numpy().tolist()


@IDS
@pytest.mark.parametrize("mended", [0, 4, 10])
@pytest.mark.parametrize("digits", [1, 12])
def test_a_column_that_was_put_right_upstream_is_not_scaled_again(key, mended, digits):
    """A value that is only near the repaired one is not guessed to be it, so its row is stale."""
    old = parcels()
    new = pd.concat([old, old[:1].assign(id="new", size=99)], ignore_index=True)
    rows = new.index[new.feed == "F"]
    new.loc[rows[:mended], "weight"] = (new.weight * 0.454).round(digits)
    table = version(new, key)
    counts, decisions = carried(version(old, key), table, {0: "b"}, [POUNDS])
    if digits == 12 or not mended:
        assert counts == Carried(applied=11 - mended, already_made=mended, left_alone=1)
    else:
        assert counts == Carried(applied=10 - mended, stale=mended + 1, left_alone=1)
    again = decisions.with_repair(Repair(**POUNDS | {"scale": {"weight": 0.4536}}), table)
    assert again.effects("label")[-1].rows.tolist() == [40]
    kilograms = old.weight.where(old.feed != "F", old.weight * 0.454)
    assert np.allclose(corrected(table, again).weight, [*kilograms, kilograms[0]], rtol=0.02)


def test_without_ids_a_scaled_value_is_not_taken_for_a_twin_s_old_one():
    old = pd.DataFrame({"weight": [1, 2, 5, 7, 9], "size": 0, "feed": "F", "label": "a"})
    new = version(old.assign(weight=old.weight * 2), None)
    double = {"where": {"feed": "F"}, "scale": {"weight": 2}}
    counts, decisions = carried(version(old, None), new, repairs=[double])
    assert (counts.applied, counts.left_alone) == (0, 0)
    assert corrected(new, decisions).weight.tolist() == [2, 4, 10, 14, 18]


@IDS
def test_labels_that_were_swapped_back_upstream_are_not_swapped_again(key):
    old = parcels()
    right = corrected(version(old), decide(version(old), repairs=[SWAP])).label
    table = version(old.assign(label=old.label.where(old.index >= 20, right)), key)
    counts, decisions = carried(version(old, key), table, repairs=[SWAP])
    assert counts == Carried(applied=5, already_made=5)
    assert corrected(table, decisions).label.tolist() == right.tolist()
    with pytest.raises(InputError, match="already done"):
        decisions.with_repair(Repair(**SWAP), table)


def test_a_scaled_label_and_a_review_of_it_carry_in_a_regression():
    old = parcels().assign(label=np.arange(40.0) * 100)
    cents = {"where": {"feed": "F"}, "scale": {"label": 0.01}}
    new = version(old.assign(label=old.label.mask(old.feed == "F", old.label / 100)), classes=None)
    counts, decisions = carried(version(old, classes=None), new, {4: 5.5}, [cents])
    assert counts == Carried(applied=1, already_made=10)
    assert corrected(new, decisions).label[:9].tolist()[::4] == [0, 5.5, 8]


def test_a_removal_spares_rows_that_were_mended_or_left_the_group():
    old, new = parcels(), parcels().drop(0)
    new.loc[4, "weight"], new.loc[8, "feed"] = 3.0, "A"
    removal = {"where": {"feed": "F"}, "remove": True}
    counts, decisions = carried(version(old), table := version(new), repairs=[removal])
    assert counts == Carried(applied=7, already_made=1, stale=2)
    other = Repair(where={"weight": 3.0}, remove=True)
    assert decisions.with_repair(other, table).repairs[-1].rows.tolist() == [3]


def test_the_last_copy_of_a_repeated_row_is_never_removed():
    old = pd.concat([parcels(), parcels()[:2].assign(id=["again0", "again1"])])
    new = version(old[old.id != "p0"])
    counts, decisions = carried(version(old), new, repairs=[{"where": {}, "deduplicate": True}])
    assert counts == Carried(applied=1, already_made=1)
    assert new.dataset.ids_of(decisions.removed) == ["again1"]


@pytest.mark.parametrize(
    ("labels", "review", "expected"),
    [
        ("aaa", "b", "baa"),
        ("aab", "b", "aab"),
        ("aa", "b", "ba"),
        ("aaaa", "b", "baaa"),
        ("aaa", None, "aa"),
        ("aa", None, "aa"),
    ],
)
def test_a_decision_on_one_of_three_identical_rows_reaches_at_most_one(labels, review, expected):
    def twins(labels):
        return version(pd.DataFrame({"weight": 1, "size": 1, "label": list(labels)}), None)

    decisions = carried(twins("aaa"), twins(labels), {0: review})[1]
    assert "".join(corrected(twins(labels), decisions).label) == expected


def test_under_another_id_column_rows_are_matched_by_their_features():
    old = parcels()
    new = old[::-1].assign(serial=old.id.to_numpy())  # The same ids, on other rows.
    decisions = carried(version(old), version(new, "serial"), {0: "b"})[1]
    assert decisions.reviews.labels.rows.tolist() == [39]


def test_with_other_columns_only_the_shared_features_are_compared():
    old = parcels().assign(size=[0, 0, *range(2, 40)])
    new = old.drop(columns="weight").assign(colour="red")
    reviews, features = {0: "b", 3: "b"}, ["size", "colour"]
    counts, _ = carried(version(old), version(new, "id", features), reviews, [POUNDS])
    assert counts == Carried(applied=2, stale=10)
    counts, decisions = carried(version(old, None), version(new, None, features), reviews)
    assert (counts, decisions.reviews.labels.rows.tolist()) == (Carried(1, absent=1), [3])
    unrelated = version(new.drop(columns="size"), "id", ["colour"])
    assert carried(version(old), unrelated, reviews)[0] == Carried(stale=2)


def test_labels_carry_by_name_and_not_to_a_version_that_lacks_the_class():
    new = version(parcels(), classes=["b", "a"])
    counts, decisions = carried(version(parcels()), new, {0: "b", 1: "c"})
    assert counts == Carried(applied=1, stale=1)
    assert corrected(new, decisions).label[:2].tolist() == ["b", "a"]


def test_two_people_s_repairs_of_one_fault_on_two_versions_are_made_once():
    table, finer = version(parcels()), {**POUNDS, "scale": {"weight": 0.4536}}
    first, second = (decide(table, repairs=[own]) for own in (POUNDS, finer))
    sources = [
        Source("2", table, second, {}, {1: second.repairs[0]}),
        Source("1", table, first, {}, {0: first.repairs[0]}),
    ]
    both = Decisions(repairs=tuple(carry(sources, table).repairs.values()))
    assert corrected(table, both).equals(corrected(table, second))


ROWS = st.lists(st.tuples(st.integers(0, 2), st.sampled_from("ab")), min_size=1, max_size=12)


@given(ROWS, ROWS)
def test_without_ids_as_many_rows_are_paired_as_can_be(before, after):
    old, new = (
        version(pd.DataFrame(rows, columns=["size", "label"]), None, ["size"])
        for rows in (before, after)
    )
    found = Pairing(old, new).difference()
    paired = np.flatnonzero(~found.added)
    assert len(set(found.earlier[paired])) == len(paired)
    assert [before[found.earlier[row]][0] for row in paired] == [after[row][0] for row in paired]
    sizes = [Counter(size for size, _ in rows) for rows in (before, after)]
    assert len(paired) == (sizes[0] & sizes[1]).total()
    assert (~found.changed).sum() == (Counter(before) & Counter(after)).total()


def test_a_debugger_takes_over_another_s_decisions():
    def debugger(frame):
        model = LogisticRegression().fit(frame[["weight", "size"]], frame.label)
        return Debugger(model, frame[["weight", "size", "feed"]], frame.label, ids=frame.id)

    table = parcels()
    old, new = debugger(table[:30]), debugger(table[::-1].drop(index=2))
    carried = new.carry(old, reviews={"p1": "b", "p2": "a"}, removals=["p3"], repairs=[POUNDS])
    assert carried.counts == Carried(applied=10, absent=1, left_alone=2)

    by_hand = table.set_index("id").drop(["p2", "p3"])
    by_hand.loc["p1", "label"] = "b"
    by_hand.loc[(by_hand.feed == "F") & (by_hand["size"] < 30), "weight"] *= 0.454
    made = new.corrected(**carried.decisions).loc[by_hand.index]
    assert made.label.tolist() == by_hand.label.tolist()
    np.testing.assert_allclose(made.weight, by_hand.weight)
    assert debugger(table).carry(new, **carried.decisions).counts.applied == 10
    with pytest.raises(InputError, match="another Debugger"):
        old.corrected(repairs=carried.decisions["repairs"])
