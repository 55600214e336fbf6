"""A row in our batches gets what the model's own pipeline gives for it alone."""

import numpy as np
import pandas as pd
import pytest

from modelblame import Debugger, InputError, ModelError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
WORDS = ["[CLS]", "[PAD]", "[UNK]", "[SEP]", "[MASK]", *"abcdefgh"]
RANDOM = np.random.default_rng(0)
TEXTS = [" ".join(RANDOM.choice(WORDS[5:], RANDOM.integers(1, 14))) for _ in range(40)]
LABELS = [0, 1] * 20
SIZES = {
    "bert": {"intermediate_size": 16, "max_position_embeddings": 20},
    "xlnet": {"d_inner": 16, "d_head": 8},
}


def pipeline(family="bert", tokenizer=None, config=None, kind=None, **settings):
    """Its weights are large and random, so that every token moves its scores."""
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        family,
        **{"vocab_size": len(WORDS), "pad_token_id": 1, "initializer_range": 0.5},
        **{"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2},
        **SIZES.get(family, SIZES["bert"]) | (config or {}),
    )
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    words = transformers.BertTokenizer(vocab={w: n for n, w in enumerate(WORDS)}, **tokenizer or {})
    return transformers.pipeline(
        "text-classification", model, tokenizer=words, pipeline_class=kind, device="cpu", **settings
    )


def scores(pipe, texts=TEXTS, **settings):
    """Of the last label, for each text alone."""
    found = (pipe(text, top_k=None, **settings) for text in texts)
    return [max(own, key=lambda each: each["label"])["score"] for own in found]


def chances(debugger, texts=TEXTS):
    return [np.exp(-bug.loss) for bug in debugger.fix(texts, [1] * len(texts)).bugs]


@pytest.mark.parametrize(
    "given",
    [
        {"family": "xlnet", "tokenizer": {"padding_side": "left"}},
        {"family": "convbert"},
        {"truncation": True, "max_length": 6},
        {"padding": "max_length", "max_length": 18, "tokenizer": {"padding_side": "left"}},
        {"add_special_tokens": False},
        {"tokenizer": {"model_max_length": 6}},
        {"config": {"num_labels": 1}},
    ],
    ids=lambda given: given.get("family") or " ".join(given),
)
def test_a_pipeline_is_judged_and_refitted_as_it_predicts(given):
    debugger = Debugger(own := pipeline(**given), TEXTS, LABELS)
    assert chances(debugger) == pytest.approx(scores(own), abs=1e-4)
    assert scores(debugger.refit()) == pytest.approx(scores(own), abs=1e-4)


def test_a_pipeline_keeps_its_settings_in_the_folder_that_is_uploaded(tmp_path):
    from modelblame.data.files.pipelines import save_pipeline

    save_pipeline(own := pipeline(truncation=True, max_length=6), tmp_path)
    assert chances(Debugger(tmp_path, TEXTS, LABELS)) == pytest.approx(scores(own), abs=1e-4)


def test_a_regressor_of_zeros_and_ones_stays_a_regressor():
    own = pipeline(config={"num_labels": 1, "problem_type": "regression"})
    bugs = Debugger(own, TEXTS, LABELS).fix(TEXTS, LABELS).bugs
    assert [bug.prediction for bug in bugs] == pytest.approx(scores(own), abs=1e-4)


@pytest.mark.parametrize(("family", "room"), [("roberta", 18), ("bert", 20)])
@pytest.mark.parametrize("tokenizer", [{"model_max_length": 512}, {}], ids=["limit", "none"])
def test_a_long_text_is_cut_to_the_positions_that_the_model_has(family, room, tokenizer):
    own, texts = pipeline(family, tokenizer), [" ".join(TEXTS), *TEXTS[1:]]
    expected = scores(own, texts, truncation=True, max_length=room)
    assert chances(Debugger(own, texts, LABELS), texts) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("classes", [["ham", "spam"], ["HAM", "SPAM"], ["ham", "junk"]])
def test_classes_that_contradict_the_config_are_refused(classes):
    own = pipeline(config={"id2label": {0: "spam", 1: "ham"}})
    with pytest.raises(InputError, match="own order of classes is 'spam', 'ham'"):
        Debugger(own, TEXTS, classes * 20, classes=classes)
    Debugger(own, TEXTS, classes * 20, classes=classes[::-1])


def test_numbers_that_the_config_names_are_not_read_as_places():
    own = pipeline(config={"id2label": {0: "1", 1: "2", 2: "3"}})
    bugs = Debugger(own, TEXTS, [1, 2] * 20).fix(TEXTS, [1] * 40).bugs
    assert [str(bug.prediction) for bug in bugs] == [found["label"] for found in own(TEXTS)]


def test_a_pipeline_that_scores_in_its_own_way_is_refused():
    class Tempered(transformers.TextClassificationPipeline):
        def postprocess(self, outputs, **settings):
            return super().postprocess({"logits": outputs["logits"] / 5}, **settings)

    with pytest.raises(ModelError, match=r"pipeline gives .* for row 0"):
        Debugger(pipeline(kind=Tempered), TEXTS, LABELS)


def test_shares_under_a_sigmoid_are_not_taken_for_raw_values():
    with pytest.raises(ModelError, match='problem_type="regression"'):
        Debugger(pipeline(config={"num_labels": 1}), TEXTS, [0.2, 0.9] * 20)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"function_to_apply": "sigmoid"}, "several labels"),
        ({"config": {"problem_type": "regression"}}, "several values"),
    ],
)
def test_several_outputs_that_are_no_classes_are_refused(given, reason):
    with pytest.raises(ModelError, match=reason):
        Debugger(pipeline(**given), TEXTS, LABELS)


PAIRS = pd.DataFrame({"answer": TEXTS[::-1], "source": "web", "question": TEXTS})
IN_ORDER = ["question", "answer"]


def as_pairs(table):
    return [{"text": first, "text_pair": second} for first, second in table[IN_ORDER].to_numpy()]


@pytest.mark.parametrize(
    ("given", "cut"),
    [
        ({}, {"truncation": True, "max_length": 20}),
        ({"truncation": True, "max_length": 9}, {}),
        ({"truncation": "only_second"}, {"max_length": 20}),
        ({"family": "xlnet"}, {}),
    ],
    ids=["too long", "max_length", "only_second", "xlnet"],
)
def test_a_pair_is_judged_and_refitted_as_its_pipeline_predicts_it(given, cut):
    table = PAIRS.assign(answer=PAIRS.answer.mask(PAIRS.index == 3, ""))
    debugger = Debugger(own := pipeline(**given), table, LABELS, feature_columns=IN_ORDER)
    expected = scores(own, as_pairs(table), **cut)
    assert chances(debugger, table) == pytest.approx(expected, abs=1e-4)
    refit = debugger.refit(reviews={0: 1, 2: 1})
    after = scores(refit, as_pairs(table), **cut)
    assert after != pytest.approx(expected, abs=1e-3)
    again = Debugger(refit, table, LABELS, feature_columns=IN_ORDER)
    assert chances(again, table) == pytest.approx(after, abs=1e-4)


@pytest.mark.parametrize("chosen", [None, [*IN_ORDER, "source"]])
def test_two_columns_are_a_pair_only_if_they_are_named(chosen):
    table = PAIRS if chosen else PAIRS[["question", "source"]]
    with pytest.raises(InputError, match="or the first and the second of a pair"):
        Debugger(pipeline(), table, LABELS, feature_columns=chosen)


def test_half_a_pair_is_refused_with_its_row_and_column():
    gappy = PAIRS.assign(answer=PAIRS.answer.mask(PAIRS.index == 7))
    with pytest.raises(InputError, match=r"Row 7 .* has a gap .* 'answer'"):
        Debugger(pipeline(), gappy, LABELS, feature_columns=IN_ORDER)
    debugger = Debugger(pipeline(), PAIRS, LABELS, feature_columns=IN_ORDER)
    with pytest.raises(InputError, match=r"Row 7 .* has a gap .* 'answer'"):
        debugger.fix(gappy, LABELS)


def test_a_pipeline_that_scores_pairs_in_its_own_way_is_refused():
    class Symmetric(transformers.TextClassificationPipeline):
        def __call__(self, pair, **settings):
            return super().__call__(dict(zip(pair, sorted(pair.values()), strict=True)), **settings)

    with pytest.raises(ModelError, match="The model's pipeline gives"):
        Debugger(pipeline(kind=Symmetric), PAIRS, LABELS, feature_columns=IN_ORDER)
