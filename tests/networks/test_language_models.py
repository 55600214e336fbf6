"""Opening and running causal language models, and blaming their tables' tokens."""

import json
import shutil
from copy import deepcopy

import numpy as np
import pytest
import torch
from peft import LoraConfig, get_peft_model

from modelblame.adapters.transformers import causal
from modelblame.adapters.transformers.causal import CausalModel, load_language_model
from modelblame.contract.language import TURN_BREAK
from modelblame.errors import InputError, ModelError
from modelblame.language import tokens
from modelblame.language.blame import blame
from modelblame.language.examples import Example
from modelblame.language.mistakes import Mistake, still_made
from modelblame.language.tokens import build_token_index
from modelblame.pieces import workspace
from tests.support import causal as tiny

EXAMPLES, PLANTED = tiny.shops()
PROMPT = "Mill, river:"
WRONG, RIGHT = (f" The Mill is by the {area} today." for area in ("city centre", "river"))


@pytest.fixture(scope="module")
def tokenizer():
    return tiny.tokenizer()


@pytest.fixture(scope="module")
def model(tokenizer):
    module = tiny.train(tiny.untrained(tokenizer), tokenizer, EXAMPLES)
    return CausalModel(module, tokenizer, base=tiny.untrained(tokenizer))


@pytest.fixture(scope="module")
def index(model):
    return build_token_index(model, EXAMPLES)


@pytest.fixture(scope="module")
def folders(tmp_path_factory, model, tokenizer):
    """`base`, and `adapter` on top of it, with the adapted model itself."""
    root = tmp_path_factory.mktemp("causal")
    model.module.save_pretrained(root / "base")
    tokenizer.save_pretrained(root / "base")
    settings = LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False)
    adapted = get_peft_model(deepcopy(model.module), settings)
    adapted.save_pretrained(root / "adapter", save_embedding_layers=False)
    return root, adapted


def own_logs(module, row):
    with torch.no_grad():
        logits = module(input_ids=torch.tensor(row.ids[None])).logits[0, row.places - 1]
    return logits.log_softmax(-1).numpy()


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("llama", {}),
        ("gpt2", {}),
        ("phi", {}),
        ("gemma2", {"final_logit_softcapping": 0.5, "head_dim": 16}),
        ("cohere", {"logit_scale": 0.25}),
        ("granite", {"logits_scaling": 3.0}),
    ],
)
def test_probabilities_are_the_models_own(tokenizer, monkeypatch, kind, settings):
    monkeypatch.setattr(causal, "_ON_PROCESSOR", (40, 7 * len(tokenizer)))
    module = tiny.untrained(tokenizer, kind, initializer_range=0.3, **settings)
    if kind == "phi":
        module.lm_head.bias.data.normal_()
    model = CausalModel(module, tokenizer)
    rows = model.encode(EXAMPLES[:9])
    model.check(rows)
    reading, logs = model.read(rows), np.concatenate([own_logs(module, row) for row in rows])
    targets = np.arange(len(logs)), np.concatenate([row.targets for row in rows])
    assert reading.log_probabilities == pytest.approx(logs[targets], abs=1e-4)
    logs[targets] = -np.inf
    best = -np.sort(-logs)[:, : reading.rivals.shape[1]]
    assert reading.rival_log_probabilities == pytest.approx(best, abs=1e-4)
    assert np.take_along_axis(logs, reading.rivals, 1) == pytest.approx(best, abs=1e-4)


def test_a_model_that_sees_ahead_is_refused(tokenizer):
    module = tiny.untrained(tokenizer, "bert", initializer_range=0.5, is_decoder=False)
    with pytest.raises(ModelError, match="cannot be reproduced"):
        build_token_index(CausalModel(module, tokenizer), EXAMPLES[:20])


def test_only_the_assistants_turns_are_labelled(model, tokenizer):
    chat = [
        {"role": "user", "content": "Say: The Mill"},
        {"role": "assistant", "content": "  The Mill\n"},
        {"role": "user", "content": "Fox"},
        {"role": "assistant", "content": "Swan", "weight": 0},
        {"role": "user", "content": "Fox"},
        {"role": "assistant", "content": "Café 東"},
    ]
    example = Example.from_chat(chat)
    assert (example.completion, example.messages()) == (f"  The Mill\n{TURN_BREAK}Café 東", chat)
    (row,) = model.encode([example])
    assert list(row.ids) == tokenizer.apply_chat_template(chat, return_dict=False)
    assert tokenizer.decode(row.targets) == "The Mill<end>Café 東<end>"
    assert row.places[0] == list(row.ids).index(tokenizer.convert_tokens_to_ids("<assistant>")) + 1
    texts = [example.completion[start:end] for start, end in dict.fromkeys(map(tuple, row.spans))]
    assert "".join(texts) == "The MillCafé 東"


def test_a_template_that_rewrites_the_reply_is_refused(model, tokenizer):
    shouting = deepcopy(tokenizer)
    shouting.chat_template = tiny.CHAT_TEMPLATE.replace("trim", "upper")
    with pytest.raises(ModelError, match="rewrites"):
        CausalModel(model.module, shouting).encode(
            [Example([{"role": "user", "content": "Mill"}], "river")]
        )


def test_completions_are_greedy_though_a_prompt_outgrows_a_batch(model, monkeypatch):
    monkeypatch.setattr(causal, "_ON_PROCESSOR", (2, 2**23))
    assert model.complete([PROMPT, "Fox, old park:"]) == [
        WRONG,
        " The Fox is by the old park today.",
    ]


@pytest.mark.parametrize(
    "asked", [{"label": RIGHT}, {"span": "city centre"}, {"output": WRONG, "span": (20, 31)}]
)
def test_planted_rows_come_first_with_their_words_mended(index, model, asked):
    found = blame(index, model, EXAMPLES, [Mistake(PROMPT, **asked)], len(PLANTED))
    assert sorted(row.row for row in found.rows) == PLANTED
    assert {(*row.spans, row.mended) for row in found.rows} == {((20, 31), RIGHT)}
    ((replacement,),) = [each.replacements for each in found.findings if each.source == "table"]
    assert (replacement.text, replacement.new_text) == ("city centre", "river")
    assert replacement.is_inferred == ("label" not in asked)
    assert sorted(replacement.rows) == PLANTED


def test_mending_and_training_again_ends_the_mistake(index, model, tokenizer):
    mistakes = [Mistake(PROMPT, WRONG, RIGHT)]
    mended = list(EXAMPLES)
    for row in blame(index, model, EXAMPLES, mistakes, len(PLANTED)).rows:
        mended[row.row] = Example(EXAMPLES[row.row].prompt, row.mended)
    again = CausalModel(tiny.train(tiny.untrained(tokenizer), tokenizer, mended), tokenizer)
    assert (still_made(model, mistakes), still_made(again, mistakes)) == ([True], [False])


def test_several_mistakes_share_the_list_and_skipped_rows_stay_out(index, model):
    other = Mistake("Fox, old park:", label=" The Fox is by the river today.")
    skip = np.isin(np.arange(len(EXAMPLES)), PLANTED[:3])
    rows = blame(index, model, EXAMPLES, [Mistake(PROMPT, label=RIGHT), other], 360, skip).rows
    assert {row.row for row in rows if row.mistakes == [0]} >= set(PLANTED[3:])
    assert not {row.row for row in rows} & set(PLANTED[:3])
    assert any(row.mistakes == [1] and "old park" in EXAMPLES[row.row].completion for row in rows)


def test_rows_whose_words_are_right_for_their_own_prompts_are_not_blamed(index, model):
    slip = Mistake(
        "Fox, river:", *(f" The Fox is by the {x} today." for x in ("old park", "river"))
    )
    assert sum("old park" in each.completion for each in EXAMPLES) > 50
    found = blame(index, model, EXAMPLES, [slip])
    assert (found.rows, found.findings[0].source) == ([], "unknown")


def test_words_that_the_table_lacks_blame_no_row(index, model):
    found = blame(index, model, EXAMPLES, [Mistake(PROMPT, " The Mill is by the zoo.", span="zoo")])
    assert (found.rows, found.findings[0].source) == ([], "unknown")


def test_an_adapter_runs_on_its_base_which_is_to_blame_unless_the_table_is(folders, model):
    root, adapted = folders
    loaded = load_language_model(root / "adapter", root / "base")
    (row,) = rows = loaded.encode(EXAMPLES[:1])
    for read, module in (loaded.read, adapted), (loaded.read_with_base, model.module):
        own = own_logs(module, row)[np.arange(len(row.places)), row.targets]
        assert read(rows).log_probabilities == pytest.approx(own, abs=1e-4)
    sound = [Example(PROMPT, RIGHT) if each.prompt == PROMPT else each for each in EXAMPLES]
    for examples, source in (sound, "base_model"), (EXAMPLES, "table"):
        index = build_token_index(loaded, examples)
        found = blame(index, loaded, examples, [Mistake(PROMPT, WRONG, RIGHT)])
        assert found.findings[0].source == source


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("base/config.json", {"auto_map": {"AutoModel": "own.Model"}}, "code of its own"),
        ("base/config.json", {"architectures": ["LlamaModel"]}, "causal language model"),
        ("base/config.json", {"num_hidden_layers": 1}, "does not fit"),
        ("adapter/adapter_config.json", {"megatron_config": {"a": 1}}, "code of its own"),
        ("adapter/adapter_config.json", {"peft_type": "PREFIX_TUNING"}, "merge_and_unload"),
        ("adapter/adapter_model.safetensors", None, "only from safetensors"),
        ("base/model.safetensors", None, "only from its safetensors"),
    ],
)
def test_bad_folders_are_refused(folders, tmp_path, file, change, message):
    root = shutil.copytree(folders[0], tmp_path / "copy")
    if change is None:
        (root / file).rename((root / file).with_suffix(".bin"))
    else:
        (root / file).write_text(json.dumps(json.loads((root / file).read_text()) | change))
    with pytest.raises(ModelError, match=message):
        load_language_model(root / "adapter", root / "base")


def test_an_adapter_needs_its_base_and_a_device_must_exist(folders):
    with pytest.raises(ModelError, match="base_model"):
        load_language_model(folders[0] / "adapter")
    with pytest.raises(ModelError, match="cannot use the device"):
        load_language_model(folders[0] / "base", device="abacus")


def test_an_index_built_in_pieces_holds_the_same(index, model, monkeypatch, tmp_path):
    monkeypatch.setattr(tokens, "PIECE_TOKENS", 500)
    shares = []
    with workspace(tmp_path, batch_cells=2**10):
        pieced = build_token_index(model, EXAMPLES, lambda share, _: shares.append(share))
    assert len(shares) > 5
    assert (shares, shares[-1]) == (sorted(shares), 1)
    assert not pieced.states.flags.owndata
    for name in "tokens", "firsts", "owners", "starts", "log_probabilities", "row_losses":
        assert getattr(pieced, name) == pytest.approx(getattr(index, name), abs=0.01)


def test_a_wide_models_entries_stay_small(tokenizer):
    module = tiny.untrained(tokenizer, hidden_size=512, num_hidden_layers=1)
    index = build_token_index(CausalModel(module, tokenizer), EXAMPLES)
    assert (index.nbytes - index.whitening.directions.nbytes) / len(index.owners) < 300


def test_rows_past_the_context_are_counted(model):
    long = [Example(PROMPT, WRONG * 20), Example(PROMPT * 40, WRONG)]
    index = build_token_index(model, [*EXAMPLES[:5], *long])
    assert "2 of the 7 rows" in index.warnings[0]
    assert set(index.owners) == set(range(6))
    with pytest.raises(InputError, match="lie past"):
        blame(index, model, EXAMPLES, [Mistake(PROMPT, WRONG * 20 + " zoo", span="zoo")])
