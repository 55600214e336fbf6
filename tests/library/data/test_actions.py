"""What every row of ACTIONS must do, against the same change in plain pandas."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from modelblame.contract import actions
from modelblame.contract.actions import ACTIONS, WEIGHTS, Action
from modelblame.contract.options import parse
from modelblame.contract.repairs import Repair, actions_in
from modelblame.contract.resources import StoredRepair
from modelblame.contract.signature import Feature, Signature
from modelblame.data.decisions.edits import Edits, Rewrite
from modelblame.data.decisions.standing import Decisions, apply_to_all
from modelblame.data.ledger import Ledger
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.data.versions.handover import hand_over
from modelblame.errors import InputError
from modelblame.reporting.wording import describe_action

SIGNATURE = Signature([Feature("kg", "number"), Feature("size", "number")], ["a", "b", "c"])
_distinct = pd.DataFrame(
    {
        "kg": np.arange(12) * 1.5 + 1,
        "size": np.arange(12) + 20.0,
        "feed": np.resize(list("FA"), 12),
        "label": np.resize(list("abc"), 12),
        "weight": 1.0,
    }
)
TABLE = pd.concat([_distinct, _distinct[:4]]).set_axis([f"p{n}" for n in range(16)])
WHERE, MET = {"feed": "F"}, TABLE.feed == "F"


@dataclass
class Case:
    fields: dict[str, Any]
    sentence: str
    command_line: dict[str, Any]
    #: The table once the action is made on the rows of a mask.
    by_hand: Callable[[pd.DataFrame, pd.Series], pd.DataFrame]
    refused: list[dict[str, Any]]
    #: Whether it is made on a table whose labels are completions.
    language: bool = False


CASES = {
    actions.Remove: Case(
        {"remove": True},
        "remove them",
        {"remove": True},
        lambda table, met: table[~met],
        [{"remove": False}, {"remove": "yes"}],
    ),
    actions.Scale: Case(
        {"scale": {"kg": 0.5}},
        "multiply kg by 0.5",
        {"scale": [("kg", 0.5)]},
        lambda table, met: table.assign(kg=table.kg.mask(met, table.kg / 2)),
        [{"scale": own} for own in ({"kg": 0}, {"feed": 2}, {"lb": 2}, {"kg": 2, "KG": 3})],
    ),
    actions.Relabel: Case(
        {"relabel": [{"label": "a", "new_label": "b"}]},
        "relabel a as b",
        {"relabel": [("a", "b")]},
        lambda table, met: table.assign(label=table.label.mask(met & (table.label == "a"), "b")),
        [{"relabel": [{"label": "a", "new_label": new}]} for new in "az"],
    ),
    actions.Deduplicate: Case(
        {"deduplicate": True},
        "remove the repeats",
        {"deduplicate": True},
        lambda table, met: table[~(met & table.duplicated())],
        [{"deduplicate": 1}],
    ),
    actions.Swap: Case(
        {"swap": ["kg", "size"]},
        "swap kg and size",
        {"swap": [("kg", "size")]},
        lambda table, met: table.assign(
            kg=table.kg.mask(met, table["size"]), size=table["size"].where(~met, table.kg)
        ),
        [{"swap": ["kg", *others]} for others in ([], ["KG"], ["feed"], ["label"], ["size"] * 2)],
    ),
    actions.Recode: Case(
        {"recode": {"size": [{"value": 20, "new_value": 22}, {"value": 22, "new_value": 20}]}},
        "recode 20 as 22, 22 as 20 in size",
        {"recode": [("size", 20, 22), ("size", 22, 20)]},
        lambda table, met: table.assign(
            size=table["size"].mask(met, table["size"].replace({20: 22, 22: 20}))
        ),
        [
            {"recode": {"size": [{"value": old, "new_value": new} for old, new in changes]}}
            for changes in ([], [(20, "20")], [(20, "x")], [(99, 1)], [(20, 1), (20.0, 2)])
        ],
    ),
    actions.Fill: Case(
        {"fill": {"kg": None}},
        "empty kg",
        {"fill": [("kg", "null")]},
        lambda table, met: table.assign(kg=table.kg.mask(met)),
        [{"fill": own} for own in ({"kg": "x"}, {"kg": 1e200}, {"label": "a"}, {"feed": "F"})],
    ),
    actions.Weight: Case(
        {"weight": 9.5},
        "multiply their weight by 9.5",
        {"weight": [9.5]},
        lambda table, met: table.assign(weight=table.weight.mask(met, table.weight * 9.5)),
        [{"weight": own} for own in (0, 1, -2, "2", 1e300)],
    ),
    actions.ShiftLabels: Case(
        {"shift_labels": 1},
        "give each the label of the group's row before it",
        {"shift_labels": [1]},
        lambda table, met: table.assign(
            label=table.label.mask(met, table.label[met].shift(1))
        ).dropna(),
        [{"shift_labels": own} for own in (0, 1.5, True, 8, -8)],
    ),
    actions.Reviews: Case(
        {"reviews": [{"training_id": "p4", "label": "c"}, {"training_id": "p6", "label": "b"}]},
        "give 2 of them new labels",
        {"reviews": [("p4", "c"), ("p6", "b")]},
        lambda table, met: table.assign(
            label=pd.Series({"p4": "c", "p6": "b"}).reindex(table.index).fillna(table.label)
        ),
        [
            {"reviews": [{"training_id": row, "label": label} for row, label in given]}
            for given in ([("p1", "a")], [("p99", "a")], [("p4", "z")], [("p4", "a"), ("p4", "c")])
        ],
    ),
    actions.Replace: Case(
        {"replace": [{"text": "a", "new_text": "b"}]},
        "replace 'a' with 'b'",
        {"replace": [("a", "b")]},
        lambda table, met: table.assign(label=table.label.mask(met & (table.label == "a"), "b")),
        [
            {"replace": [{"text": old, "new_text": new} for old, new in changes]}
            for changes in ([], [("a", "a")], [("A", "b")], [(" ", "b")], [("a", "b"), ("a", "c")])
        ],
        language=True,
    ),
}


@pytest.fixture(params=ACTIONS, ids=lambda kind: kind.__name__)
def kind(request):
    return request.param


@pytest.fixture
def case(kind, monkeypatch):
    assert kind in CASES, f"{kind.__name__} needs a case in CASES"
    if CASES[kind].language:
        monkeypatch.setitem(globals(), "SIGNATURE", replace(SIGNATURE, classes=None, language=True))
    return CASES[kind]


@pytest.fixture
def repair(case):
    return Repair(where=WHERE, **case.fields)


def version(table, by_id=True):
    codes = table.label.map("abc".index).to_numpy(np.int32)
    if SIGNATURE.language:
        codes = table.label.to_numpy(object)
    ids = pd.Series(table.index, dtype="string") if by_id else None
    weights = None if (table.weight == 1).all() else table.weight.to_numpy()
    dataset = Dataset(table.drop(columns=["label", "weight"]), None, codes, ids, weights)
    return Columns(dataset, SIGNATURE, id_column="id" if by_id else None)


def assert_holds(dataset, expected):
    labels = pd.array([SIGNATURE.label(code) for code in dataset.targets], TABLE.label.dtype)
    assert_frame_equal(
        dataset.table.assign(label=labels, weight=dataset.sample_weights()), expected
    )


def corrected(ledger):
    return ledger.decisions.edits_to(ledger.columns).apply(ledger.columns.dataset)


def carried_to(table, repair, by_id):
    old, new = version(TABLE, by_id), version(table, by_id)
    if not by_id:  # A row's id is then its position.
        repair = Repair.model_validate_json(repair.model_dump_json().replace('_id":"p', '_id":"'))
    found = hand_over(old, Decisions().with_repair(repair, old), new)
    return found.counts, corrected(Ledger(new).with_entry(**found.decisions))


def test_bad_arguments_are_refused(case):
    assert case.refused
    for fields in case.refused:
        with pytest.raises(InputError):
            Decisions().with_repair(parse(Repair, {"where": WHERE, **fields}), version(TABLE))


def test_it_cannot_be_given_with_another_action(kind, case):
    for other in CASES.keys() - {kind}:
        with pytest.raises(InputError, match="exactly one"):
            parse(Repair, {"where": WHERE, **case.fields, **CASES[other].fields})


def test_it_edits_the_rows_that_meet_the_condition_once_and_can_be_undone(case, repair):
    ledger = Ledger(version(TABLE.copy())).with_entry(None, (), [repair])
    assert not case.by_hand(TABLE, MET).equals(TABLE)
    assert_holds(corrected(ledger), case.by_hand(TABLE, MET))
    with pytest.raises(InputError, match="already"):
        ledger.with_entry(None, (), [repair])
    assert_holds(corrected(ledger.earlier), TABLE)


def test_it_can_be_made_on_all_rows(case, repair):
    assert_holds(apply_to_all(repair, version(TABLE)), case.by_hand(TABLE, MET | True))


def test_it_describes_itself_and_survives_json(kind, case, repair):
    assert type(repair.action) is kind
    assert repair.model_dump(mode="json") == {"where": WHERE, **case.fields}
    assert Repair.model_validate_json(repair.model_dump_json()) == repair
    assert pickle.loads(pickle.dumps(repair)) == repair
    record = {"id": "r", "model_id": "m:1", "rows": 1, "reviewer": "me", "created_at": 0}
    stored = StoredRepair(**record, undone_at=None, undone_by=None, **repair.model_dump())
    assert stored.model_dump().keys() >= actions.ACTION_FIELDS.keys()
    stored = StoredRepair.model_validate_json(stored.model_dump_json())
    assert actions_in(stored) == [repair.action]
    assert describe_action(stored) == describe_action(repair) == case.sentence


def test_its_flags_give_its_fields(kind, case):
    assert kind.flags.keys() == kind.model_fields.keys()
    assert {n: kind.flags[n].read(given) for n, given in case.command_line.items()} == case.fields


@pytest.mark.parametrize("by_id", [True, False])
def test_it_carries_over_to_a_table_that_lacks_it(case, repair, by_id):
    counts, dataset = carried_to(TABLE, repair, by_id)
    assert counts.applied > counts.already_made == counts.stale == 0
    assert_holds(dataset, case.by_hand(TABLE, MET))


@pytest.mark.parametrize("by_id", [True, False])
def test_it_is_not_made_again_on_a_table_that_has_it(case, repair, by_id):
    counts, dataset = carried_to(later := case.by_hand(TABLE, MET), repair, by_id)
    assert counts.already_made > counts.applied == counts.stale == 0
    assert_holds(dataset, later)


def test_it_leaves_alone_rows_that_have_changed_since(repair):
    later = TABLE.assign(**{name: TABLE[name] + 1000 for name in ("kg", "size")})
    counts, dataset = carried_to(later, repair, by_id=True)
    assert counts.stale > counts.applied == 0
    assert_holds(dataset, later)


class Put(Action):
    value: Any

    def new_cells(self, column, old):
        return pd.Series([self.value] * len(old))


@pytest.mark.parametrize(
    ("cells", "value", "expected"),
    [
        (pd.Series([1, 2]), None, pd.Series([np.nan, 2])),
        (pd.Series([1, 2]), np.nan, pd.Series([np.nan, 2])),
        (pd.Series([1, 2**60 + 1]), 7, pd.Series([7, 2**60 + 1])),
        (pd.Series([1, 2], dtype="Int8"), None, pd.Series([None, 2], dtype="Int8")),
        (pd.Series([1, 2]), "x", pd.Series(["x", 2])),
        (pd.Series([True, True]), False, pd.Series([False, True])),
        (pd.Series(["a", "b"], dtype="string"), None, pd.Series([None, "b"], dtype="string")),
        (pd.Series(["a", "a"], dtype="category"), "z", pd.Series(["z", "a"], dtype="category")),
    ],
)
def test_edits_hold_cells_of_any_type(cells, value, expected):
    edits = Edits(rewrites=(Rewrite(np.array([0]), "x", Put(value=value), ["x"]),))
    assert_series_equal(edits.rewrite(cells.to_frame("x")).x, expected, check_names=False)


def test_edits_hold_weights():
    edits = Edits(rewrites=(Rewrite(np.array([1]), WEIGHTS, Put(value=9.5), [WEIGHTS]),))
    edited = replace(edits, removed=np.array([0])).apply(version(TABLE).dataset)
    assert edited.weights.tolist() == [9.5] + [1] * 14
    assert_holds(edited, TABLE[1:].assign(weight=edited.weights))


def after(*repairs, table=TABLE, reviews=None):
    repairs = [{"where": WHERE, **fields} for fields in repairs]
    return corrected(Ledger(version(table)).with_entry(reviews, (), repairs))


def test_an_amount_is_added_after_the_factor():
    fields = {"scale": {"kg": 1.8}, "add": {"KG": 32, "size": -1}}
    kg, size = TABLE.kg.mask(MET, TABLE.kg * 1.8 + 32), TABLE["size"] - MET
    assert_holds(after(fields), TABLE.assign(kg=kg, size=size))
    said = "multiply kg by 1.8 and add 32 to KG and subtract 1 from size"
    assert describe_action(Repair(where=WHERE, **fields)) == said


def test_a_swap_leaves_both_cells_of_a_row_in_which_one_is_repaired():
    first = {"where": {"kg": 1}, "add": {"kg": 1}}
    rest = MET & (TABLE.kg != 1)
    expected = CASES[actions.Swap].by_hand(TABLE, rest)
    expected.loc[TABLE.kg == 1, "kg"] = 2
    assert_holds(after(first, {"swap": ["kg", "size"]}), expected)


@pytest.mark.parametrize(
    ("cells", "change", "expected"),
    [
        (pd.Series(["N", "n", None], dtype="category"), ("n", "north"), ["N", "north", None]),
        (pd.Series([0.1, 0.2, None], dtype="float32"), ("0.1", "3"), [3, np.float32(0.2), None]),
        (pd.Series([True, False, None], dtype="boolean"), ("true", 0), [False, False, None]),
        (pd.Series([1, 2**60 + 1, None], dtype="Int64"), (1, 2), [2, 2**60 + 1, None]),
        (pd.Series(["1", "2", None]), (1, 2), ["2", "2", None]),
    ],
)
def test_recoded_values_take_their_column_s_type(cells, change, expected):
    recode = {"x": [{"value": change[0], "new_value": change[1]}]}
    found = after({"where": {}, "recode": recode}, table=TABLE[:3].assign(x=cells.array)).table.x
    assert found.dtype.name == cells.dtype.name
    assert found.astype(object).where(found.notna(), None).tolist() == expected


def test_a_person_s_review_outranks_a_repair_s_labels_and_keeps_the_edge_row():
    listed = after(CASES[actions.Reviews].fields, reviews={"p4": "a"})
    assert_holds(
        listed,
        TABLE.assign(
            label=TABLE.label.mask(TABLE.index == "p4", "a").mask(TABLE.index == "p6", "b")
        ),
    )
    assert len(after({"shift_labels": 1}, reviews={"p0": "b"})) == len(TABLE)


def test_a_weight_is_not_carried_to_a_table_that_has_the_missing_rows_back():
    filtered, repair = TABLE.drop(TABLE.index[MET][2:]), Repair(where=WHERE, weight=4.0)
    old = version(filtered)
    found = hand_over(old, Decisions().with_repair(repair, old), version(TABLE))
    assert (found.counts.applied, found.counts.already_made) == (0, 2)


def test_the_edge_row_of_a_shift_that_was_made_upstream_is_not_counted_as_absent():
    repair = Repair(where=WHERE, shift_labels=1)
    counts, _ = carried_to(CASES[actions.ShiftLabels].by_hand(TABLE, MET), repair, by_id=True)
    assert (counts.already_made, counts.absent, counts.left_alone) == (MET.sum(), 0, 0)
