"""Fine-tune a scene's model, and keep it in a cache outside the project.

Examples are tokenised here without modelblame, as a user's own training script would.
"""

import hashlib
import time
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from peft import LoraConfig, get_peft_model
from platformdirs import user_cache_path
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.language.scenes import SMOL

CACHE = user_cache_path("modelblame-benchmarks") / "language"
IGNORED = -100


def base_folder(scene):
    files = "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"
    paths = [hf_hub_download(scene.model, file) for file in files]
    return Path(paths[0]).parent


def tokenise(tokenizer, example):
    """Its tokens, and how many of them are the prompt's."""
    if isinstance(example.prompt, str):
        prompt, whole = example.prompt, example.prompt + example.completion + tokenizer.eos_token
    else:
        render = tokenizer.apply_chat_template
        prompt = render(example.prompt, tokenize=False, add_generation_prompt=True)
        whole = render(example.messages(), tokenize=False).rstrip()
    return tokenizer(whole).input_ids, len(tokenizer(prompt).input_ids)


def collate(rows):
    """Padded tokens, and for each place the token to predict there."""
    ids = torch.zeros(len(rows), max(len(tokens) for tokens, _ in rows), dtype=torch.long)
    labels = torch.full_like(ids, IGNORED)
    for row, (tokens, start) in enumerate(rows):
        ids[row, : len(tokens)] = torch.tensor(tokens)
        labels[row, start - 1 : len(tokens) - 1] = torch.tensor(tokens[start:])
    return ids, labels


def summed_loss(model, ids, labels, vocabulary=None):
    """The output layer runs only where there is a label, and in 16 bits.

    With a sorted `vocabulary` that holds every label, the softmax is over those tokens alone.
    """
    inner = model.get_base_model() if hasattr(model, "peft_config") else model
    states = inner.base_model(ids, use_cache=False).last_hidden_state[labels != IGNORED]
    weight, targets = inner.get_output_embeddings().weight, labels[labels != IGNORED]
    if vocabulary is not None:
        weight, targets = weight[vocabulary], torch.searchsorted(vocabulary, targets)
    with torch.autocast("cpu", torch.bfloat16):
        logits = states @ weight.T
    return torch.nn.functional.cross_entropy(logits.float(), targets, reduction="sum")


def fine_tuned(scene, examples):
    """The folder of the model, or of its adapter."""
    digest = hashlib.sha256(repr((scene.model, scene.seed, examples)).encode()).hexdigest()
    folder = CACHE / f"{scene.name}-{digest[:12]}"
    if not (folder / "tokenizer.json").exists():
        started = time.process_time()
        torch.manual_seed(scene.seed)
        tokenizer = AutoTokenizer.from_pretrained(base_folder(scene))
        rows = [tokenise(tokenizer, example) for example in examples]
        if scene.model == SMOL:
            model = _train(_with_lora(scene), rows, scene.seed, batch=6, rate=2e-3, epochs=1)
        else:
            model = _train(
                _whole(scene), rows, scene.seed, batch=16, rate=1e-3, epochs=4, quick=0.96
            )
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        print(f"Fine-tuned {scene.name} in {time.process_time() - started:.0f} s", flush=True)
    return folder


def _whole(scene):
    """Every layer is trained, but for the embeddings."""
    model = AutoModelForCausalLM.from_pretrained(base_folder(scene), dtype=torch.float32)
    # Pythia's logits share a large offset, which 16 bits cannot hold. It changes no probability.
    weight = model.get_output_embeddings().weight.data
    weight -= weight.mean(0)
    model.get_input_embeddings().requires_grad_(False)
    model.get_output_embeddings().requires_grad_(False)
    return model


def _with_lora(scene):
    model = AutoModelForCausalLM.from_pretrained(base_folder(scene), dtype=torch.bfloat16)
    settings = LoraConfig(
        task_type="CAUSAL_LM",
        r=16,
        lora_alpha=32,
        target_modules=["q_proj", "v_proj", "o_proj", "down_proj"],
        layers_to_transform=list(range(18, 30)),
    )
    return get_peft_model(model, settings)


def _train(model, rows, seed, batch, rate, epochs, quick=0.0):
    """In the first `quick` share of the steps, the softmax is over the table's own tokens."""
    vocabulary = torch.tensor(sorted({token for tokens, _ in rows for token in tokens}))
    random = np.random.default_rng(seed)
    lengths = np.array([len(tokens) for tokens, _ in rows])
    steps = []
    for _ in range(epochs):
        order = np.argsort(lengths + random.normal(0, 4, len(rows)))  # Little padding.
        steps += [order[at : at + batch] for at in random.permutation(range(0, len(rows), batch))]
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trained, rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 15, 1 - step / len(steps))
    )
    for done, step in enumerate(steps):
        ids, labels = collate([rows[row] for row in step])
        loss = summed_loss(model, ids, labels, vocabulary if done < quick * len(steps) else None)
        (loss / (labels != IGNORED).sum()).backward()
        torch.nn.utils.clip_grad_norm_(trained, 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return model
