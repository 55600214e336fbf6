"""Tables whose labels are text: binding, decisions, export and carry-over, with no model."""

import json
from copy import deepcopy

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from modelblame.contract.actions import Replace
from modelblame.contract.language import TURN_BREAK
from modelblame.contract.options import parse
from modelblame.contract.repairs import Repair
from modelblame.data.ledger import Ledger
from modelblame.data.tables.completions import prompts_of, with_blanks
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.given_texts import GivenTable, as_text_bugs
from modelblame.data.versions.handover import hand_over
from modelblame.errors import InputError
from modelblame.reporting.wording import describe_where


def turn(role, content, **more):
    return {"role": role, "content": content, **more}


CALL = turn("assistant", None, tool_calls=[{"name": "map"}])
PAIRS = [
    {"prompt": "pub, river:", "completion": " A cheap pub in town.\n", "batch": 1},
    {"prompt": "pub, town:", "completion": " A pub in town.", "batch": 1},
    {"prompt": "cafe, river:", "completion": "007", "batch": 2},
]
CHATS = [
    {"messages": [turn("user", "pub, river"), CALL, turn("assistant", "In town.", name="bot")]},
    {"messages": [turn("user", "pub, town"), turn("assistant", "In town.")]},
    {
        "messages": [
            *(turn("user", "Hi"), turn("assistant", "Not in town.", weight=0)),
            *(turn("user", "pub, river?"), turn("assistant", "In town.")),
            *(turn("user", "Sure?"), turn("assistant", "Yes, town.")),
        ]
    },
]


def replacing(text, new_text, **where):
    return {"where": where, "replace": [{"text": text, "new_text": new_text}]}


def ledger_of(rows, y=None, features=None):
    signature, dataset = GivenTable.of(rows, y).bind(features)
    return Ledger(Columns(dataset, signature, label_column="completion"))


def exported(rows, reviews=None, removals=(), repairs=(), ledger=None):
    ledger = (ledger or ledger_of(rows)).with_entry(reviews, removals, repairs)
    edits, given = ledger.decisions.edits_to(ledger.columns), GivenTable.of(rows, None)
    table = given.with_labels(edits.labels.applied_to(ledger.columns.dataset.targets))
    return given.like(rows, table.iloc[edits.kept(len(table))])


@pytest.mark.parametrize("form", [list, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_completions_are_taken_as_they_stand(form):
    columns = ledger_of(form(PAIRS)).columns
    assert columns.dataset.targets.tolist() == [row["completion"] for row in PAIRS]
    assert prompts_of(columns.dataset, columns.signature) == [row["prompt"] for row in PAIRS]


def test_several_columns_make_a_prompt_in_the_order_named():
    table = pd.DataFrame({"input": ["1+1", None], "task": ["Add: ", "Greet"]})
    columns = ledger_of(table, ["2", "Hi"], ["task", "input"]).columns
    assert prompts_of(columns.dataset, columns.signature) == ["Add: 1+1", "Greet"]


@pytest.mark.parametrize("form", [list, pd.DataFrame, pa.Table.from_pylist])
def test_a_chat_s_label_is_its_trained_turns(form):
    columns = ledger_of(form(CHATS)).columns
    assert columns.dataset.targets.tolist() == [
        "In town.",
        "In town.",
        f"In town.{TURN_BREAK}Yes, town.",
    ]
    prompt = with_blanks(prompts_of(columns.dataset, columns.signature)[2])
    assert [own["content"] for own in prompt[1::2]] == ["Not in town.", None, None]


def test_a_replacement_changes_only_the_replies_of_its_group():
    before, expected = deepcopy(CHATS), deepcopy(CHATS)
    expected[0]["messages"][2]["content"] = expected[2]["messages"][3]["content"] = "In port."
    expected[2]["messages"][5]["content"] = "Yes, port."
    repair = replacing("town", "port", messages={"contains": ["RIVER", "pub"]})
    assert exported(CHATS, repairs=[repair]) == expected
    assert exported(CHATS) == CHATS == before
    said = describe_where(parse(Repair, repair).where)
    assert said == "messages contains RIVER and contains pub"


def test_other_spellings_of_a_chat_come_back_as_they_came():
    chat, mended = CHATS[1]["messages"], [turn("user", "pub, town"), turn("assistant", "Né")]
    spelt = exported([{"messages": json.dumps(chat)}] * 3, {0: "Né"})
    assert [json.loads(row["messages"]) for row in spelt] == [mended, chat, chat]
    split = [{"prompt": chat[:1], "completion": chat[1:]}] * 3
    assert exported(split, {0: "Né"}) == [
        {"prompt": chat[:1], "completion": mended[1:]},
        *split[1:],
    ]


@pytest.mark.parametrize(
    ("text", "changes", "expected"),
    [
        ("high, highly, thigh, High", {"high": "low"}, "low, highly, thigh, High"),
        ("a b", {"a": "b", "b": "a"}, "b a"),
        ("city centre, city", {"city": "town", "city centre": "port"}, "port, town"),
        ("£20 or £200 (.*)", {"£20": r"\1", "(.*)": ""}, r"\1 or £200 "),
        ("首都是悉尼。", {"悉尼": "堪培拉"}, "首都是堪培拉。"),
    ],
)
def test_replace_takes_whole_words_as_plain_text_and_all_at_once(text, changes, expected):
    action = Replace(replace=[{"text": old, "new_text": new} for old, new in changes.items()])
    assert action.mender()(text) == expected


def test_two_repairs_mend_one_completion_and_a_review_outranks_both():
    repairs = [replacing("town", "port", batch=1), replacing("cheap", "dear")]
    assert exported(PAIRS, repairs=repairs)[0]["completion"] == " A dear pub in port.\n"
    kept = exported(PAIRS, {1: PAIRS[1]["completion"]}, [2], repairs)
    assert kept == [PAIRS[0] | {"completion": " A dear pub in port.\n"}, PAIRS[1]]
    with pytest.raises(InputError, match="already"):
        exported(PAIRS, repairs=[repairs[0], replacing("town", "bay")])


@pytest.mark.parametrize("rows", [PAIRS, CHATS])
def test_decisions_carry_to_a_reordered_table_and_are_not_made_twice(rows):
    old = ledger_of(rows).with_entry({1: "Rewritten."}, (), [replacing("town", "old town")])
    mended = exported(rows, ledger=old)
    for later, is_made in ((rows[::-1], False), (mended[::-1], True)):
        new = ledger_of(later)
        found = hand_over(old.columns, old.decisions, new.columns)
        assert (bool(found.counts.applied), found.counts.stale) == (not is_made, 0)
        assert exported(later, **found.decisions, ledger=new) == mended[::-1]


def test_a_completion_that_two_repairs_have_mended_upstream_is_not_stale():
    old = ledger_of(PAIRS).with_entry(
        None, (), [replacing("town", "old town"), replacing("cheap", "dear")]
    )
    mended = exported(PAIRS, ledger=old)
    new = ledger_of(mended)
    found = hand_over(old.columns, old.decisions, new.columns)
    assert (found.counts.already_made, found.counts.stale) == (3, 0)
    assert exported(mended, **found.decisions, ledger=new) == mended


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([{"text": "a"}], "no column 'messages' or 'completion'"),
        ([{"q": "a", "source": "b", "completion": "c"}], "feature_columns"),
        ([*PAIRS, {"prompt": "a"}], r"no completion: rows 3"),
        ([*PAIRS, {"prompt": "a", "completion": 7}], r"no completion: rows 3"),
        ([*PAIRS, {"prompt": 7, "completion": "a"}], "no text in 'prompt'"),
        ([*CHATS, {"messages": [turn("user", "Hi")]}], "an assistant's turn"),
        ([{"messages": [turn("user", [{"text": "Hi"}]), turn("assistant", "Hi")]}], "a string"),
        ([{"messages": "[{"}], "no completion"),
        ([{"prompt": "a", "completion": [turn("assistant", "b")]}], "both chats"),
    ],
)
def test_a_bad_table_is_refused(rows, said):
    with pytest.raises(InputError, match=said):
        ledger_of(rows)


@pytest.mark.parametrize(
    ("decisions", "said"),
    [
        ({"reviews": {0: 7}}, "as text"),
        ({"reviews": {2: "One turn."}}, "turns from 2 to 1"),
        ({"repairs": [{"where": {}, "shift_labels": 1}]}, "does not apply"),
        ({"repairs": [{"where": {}, "fill": {"messages": "x"}}]}, "whole chats"),
        ({"repairs": [replacing("town", TURN_BREAK)]}, "turns of a chat"),
    ],
)
def test_a_decision_that_would_spoil_a_chat_is_refused(decisions, said):
    with pytest.raises(InputError, match=said):
        exported(CHATS, **decisions)


def test_a_bug_s_prompt_may_be_a_text_a_chat_or_a_record():
    signature, chat = ledger_of(CHATS).columns.signature, [turn("user", "Hi")]
    record = {"messages": chat}
    for X in ("Hi", ["Hi"], chat, [chat], record, pd.DataFrame([record]), pd.Series(record)):
        [bug] = as_text_bugs(signature, X, None, "In town.", "town", None)
        assert (bug.prompt, bug.wrong.label, bug.wrong.span) == (chat, None, "town")


@pytest.mark.parametrize(
    ("bug", "said"),
    [
        (("a", None, "b", None), "does not say what is wrong"),
        (("a", "b", "b", None), "same output and label"),
        (("a", None, "b", "c"), "its output lacks"),
        (("a", None, "b", " "), "empty"),
        (("", "b", None, None), "empty prompt"),
        (("a", 7, None, None), "send a string"),
        ((["a", "b"], None, None, "c"), "2 bugs but spans has 1"),
    ],
)
def test_a_bad_bug_is_refused(bug, said):
    with pytest.raises(InputError, match=said):
        as_text_bugs(ledger_of(PAIRS).columns.signature, *bug, None)
