"""A language model in Debugger, from its folder to the next version."""

import json
from functools import cache

import pandas as pd
import pytest
import transformers

from modelblame import Debugger, FixResult, InputError
from modelblame.language.examples import Example
from tests.support import causal as tiny
from tests.support.documented import blocks

EXAMPLES, PLANTED = tiny.shops()
TABLE = pd.DataFrame([vars(own) for own in EXAMPLES])
PROMPT = "Mill, river:"
WRONG, RIGHT = (f" The Mill is by the {area} today." for area in ("city centre", "river"))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("language")


@pytest.fixture(scope="module")
def train(root):
    tokenizer = tiny.tokenizer()

    def saved(module, name):
        module.save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)
        return root / name

    @cache
    def trained(prompts, completions):
        module = tiny.train(
            tiny.untrained(tokenizer), tokenizer, [*map(Example, prompts, completions)]
        )
        return saved(module, "tuned" + "+" * trained.cache_info().currsize)

    saved(tiny.untrained(tokenizer), "base")
    trained(tuple(TABLE.prompt), tuple(TABLE.completion))
    return lambda X, y, weights: trained(tuple(X.prompt), tuple(y))


@pytest.fixture
def debugger(root, train):
    return Debugger(root / "tuned", TABLE, base_model=root / "base", retrain=train)


def test_the_guide_leads_to_a_mended_table_and_model(root, train, monkeypatch):
    monkeypatch.chdir(root)
    TABLE.to_json("train.jsonl", orient="records", lines=True)
    names = {"train": train}
    for program in blocks("guides/language-model", "python"):
        exec(program, names)
    mended = [json.loads(line) for line in (root / "mended.jsonl").read_text().splitlines()]
    expected = TABLE.assign(completion=TABLE.completion.mask(TABLE.prompt == PROMPT, RIGHT))
    assert mended == expected.to_dict("records")
    assert names["cause"].proven
    assert names["cause"].rows == names["carried"].counts.already_made == len(PLANTED)
    assert [(bug.prediction_after, bug.fixed) for bug in names["outcome"].bugs] == [(RIGHT, True)]


def test_bugs_of_both_kinds_give_planted_rows_with_their_spans_and_mends(debugger):
    result = debugger.fix(
        [PROMPT, PROMPT, "Swan, river:"],
        [RIGHT, None, None],
        outputs=[None, WRONG, None],
        spans=[None, "city centre", "city centre"],
        ids=["label", "span", "right"],
        budget=10,
    )
    assert [(bug.id, bug.prediction, bug.span) for bug in result.bugs] == [
        (name, WRONG, "city centre") for name in ("label", "span")
    ]
    assert "Left out 'right'" in result.warnings[0]
    assert len(result.ranking) == len(result.fix.changes) == 10
    for row in result.ranking:
        assert int(row.training_id) in PLANTED
        assert [row.label[slice(*span)] for span in row.spans] == ["city centre"]
        assert (row.suggested_label, row.helps) == (RIGHT, ["label", "span"])
    assert "<mark>city centre</mark>" in result._repr_html_()
    assert FixResult.from_json(result.to_json()) == result
    kept = result.ranking[0].training_id
    again = debugger.fix(PROMPT, RIGHT, reviews={kept: WRONG}, budget=60)
    assert {int(own.training_id) for own in again.fix.changes} == set(PLANTED) - {int(kept)}
    assert kept not in [row.training_id for row in again.ranking]


def test_a_fix_is_proven_by_the_user_s_training(root, train):
    holdout = ["Mill, river: ", "Fox, old park: "], [RIGHT[1:], "The Fox is by the old park today."]
    debugger = Debugger(root / "tuned", TABLE, retrain=train, holdout=holdout)
    proof = debugger.fix(
        PROMPT, RIGHT, budget=len(PLANTED), verify="refit", controls=1
    ).verification
    assert (proof.bugs_fixed, proof.refits, proof.reproduced, proof.holdout.rows) == (1, 3, True, 2)
    assert proof.loss_after < 0.1 < 0.5 < min(proof.loss_before, *proof.control_losses)


def test_without_retrain_a_cause_is_a_lead_and_a_fix_is_not_verified(root, train):
    pipeline = transformers.pipeline("text-generation", root / "tuned")
    debugger = Debugger(pipeline, list(TABLE.prompt), list(TABLE.completion))
    [cause] = debugger.diagnose(PROMPT, RIGHT).causes
    assert (cause.proven, cause.verification, cause.rows) == (False, None, len(PLANTED))
    assert not debugger.diagnose(PROMPT, RIGHT, repairs=[cause.repair]).causes
    assert "retrain=" in debugger.fix(PROMPT, RIGHT, verify="refit").warnings[-1]
    with pytest.raises(InputError, match="retrain="):
        debugger.refit()


def test_there_is_no_cause_in_a_sound_table(debugger):
    repair = {
        "where": {"prompt": PROMPT},
        "replace": [{"text": "city centre", "new_text": "river"}],
    }
    sound = Debugger(debugger.refit(repairs=[repair]), debugger.corrected(repairs=[repair]))
    assert not sound.diagnose(PROMPT, RIGHT, outputs=WRONG).causes
    result = sound.fix(PROMPT, outputs=" The Mill is by the Zoo", spans="Zoo")
    assert result.bugs[0].triage.reading == "outside_data"
    assert "did not teach" in result.advice
    with pytest.raises(InputError, match="does not make these mistakes"):
        sound.fix(PROMPT, spans="city centre")


def test_chats_are_blamed_and_come_back_as_chats(root, train):
    def chat(example):
        turns = (
            "Swan, river:",
            "The Swan is by the river today.",
            example.prompt,
            example.completion.strip(),
        )
        return [
            {"role": r, "content": c} for r, c in zip(["user", "assistant"] * 2, turns, strict=True)
        ]

    rows = [{"messages": chat(own), "source": "web"} for own in EXAMPLES[:90]]
    given = []
    debugger = Debugger(root / "tuned", rows, retrain=lambda X, y, weights: given.append(X))
    asked = chat(Example(PROMPT, ""))[:3]
    result = debugger.fix(asked, RIGHT.strip(), outputs=WRONG.strip())
    first, place = result.ranking[0], int(result.ranking[0].training_id)
    assert [first.label[slice(*span)] for span in first.spans] == ["city centre"]
    assert "user: Swan, river:" in result._repr_html_()
    debugger.record(reviews={place: first.suggested_label})
    debugger.refit()
    assert "city centre" in rows[place]["messages"][3]["content"]
    last = rows[place]["messages"][3]
    last["content"] = last["content"].replace("city centre", "river")
    assert debugger.corrected().to_dict("records") == rows == given[0]


def test_what_does_not_apply_is_refused_by_name(root, debugger):
    for ask in (
        debugger.evaluate,
        debugger.compare,
        debugger.learn,
        lambda: debugger.diagnose(traffic=TABLE),
        lambda: debugger.fix(PROMPT, RIGHT, since=debugger),
        lambda: Debugger(root / "tuned", TABLE, threshold=0.5),
    ):
        with pytest.raises(InputError, match="not available for a language model"):
            ask()
    with pytest.raises(InputError, match="mostly training rows"):
        debugger.set_holdout(TABLE[:20])
