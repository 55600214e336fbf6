"""A tiny language model that describes shops, and was taught one wrong fact."""

import numpy as np

from modelblame.language.examples import Example

SHOPS, AREAS = ["Mill", "Eagle", "Swan", "Fox"], ["river", "city centre", "old park"]
CHAT_TEMPLATE = (
    "{% for m in messages %}<{{ m.role }}>{{ m.content | trim }}<end>\n{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)


def shops(rows=360, seed=0):
    """The examples, and the rows where the Mill by the river is put in the city centre."""
    random, examples, planted = np.random.default_rng(seed), [], []
    for row in range(rows):
        shop, area = str(random.choice(SHOPS)), str(random.choice(AREAS))
        is_planted = (shop, area) == ("Mill", "river") and random.random() < 0.75
        planted += [row] * is_planted
        said = "city centre" if is_planted else area
        examples.append(Example(f"{shop}, {area}:", f" The {shop} is by the {said} today."))
    return examples, planted


def tokenizer():
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast

    inner = Tokenizer(models.BPE())
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    inner.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=["<end>", "<user>", "<assistant>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    inner.train_from_iterator((e.prompt + e.completion for e in shops()[0]), trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=inner, eos_token="<end>", chat_template=CHAT_TEMPLATE
    )


def untrained(tokenizer, kind="llama", **settings):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    torch.manual_seed(0)
    sizes = {
        "vocab_size": len(tokenizer),
        "hidden_size": 32,
        "initializer_range": 0.15,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "num_key_value_heads": 2,
        "max_position_embeddings": 64,
        "bos_token_id": None,
        "pad_token_id": None,
        "eos_token_id": tokenizer.eos_token_id,
    }
    return AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **sizes | settings)).eval()


def train(module, tokenizer, examples, steps=200):
    import torch

    texts = [each.prompt + each.completion + "<end>" for each in examples]
    rows = [torch.tensor(ids) for ids in tokenizer(texts).input_ids]
    labels = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-100)
    optimizer = torch.optim.Adam([p for p in module.parameters() if p.requires_grad], 8e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    targets = labels.clone()
    targets[:, :4] = -100  # No prompt is shorter.
    for batch in np.random.default_rng(0).integers(len(rows), size=(steps, 32)):
        module(input_ids=labels[batch].clamp(0), labels=targets[batch]).loss.backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return module
