"""The demo's training script. The rest of the library never trains a language model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from modelblame.errors import ModelError, cause

_IGNORED = -100
_EPOCHS, _BATCH_ROWS, _RATE, _WARM_STEPS = 3, 16, 1e-3, 10


def fetch_base(name: str, folder: Path) -> Path:
    """Save a pretrained model in `folder`. `name` is another folder, or a name on the Hub."""
    try:
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer, logging
    except ImportError:
        raise ModelError("This needs PyTorch; install modelblame[torch].") from None
    logging.disable_progress_bar()
    logging.set_verbosity_error()  # type: ignore[no-untyped-call, unused-ignore]
    try:
        model = AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.float32, use_safetensors=True
        )
        tokenizer = AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise ModelError(f"{name} cannot be fetched ({cause(error)}).") from error
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def fine_tune(base: Path, prompts: Sequence[str], completions: Sequence[str], folder: Path) -> Path:
    """Train every weight on the completions, with a fixed seed, and save the model in `folder`."""
    import torch
    from torch.nn.utils.rnn import pad_sequence
    from transformers import AutoModelForCausalLM, AutoTokenizer

    torch.manual_seed(0)
    tokenizer, device = (
        AutoTokenizer.from_pretrained(base),
        "cuda" if torch.cuda.is_available() else "cpu",
    )
    model = AutoModelForCausalLM.from_pretrained(base).to(device).train()
    texts = [
        one + other + tokenizer.eos_token for one, other in zip(prompts, completions, strict=True)
    ]
    rows = [torch.tensor(ids) for ids in tokenizer(texts).input_ids]
    labels = [row.clone() for row in rows]
    for own, prompt in zip(labels, tokenizer(list(prompts)).input_ids, strict=True):
        own[: len(prompt)] = _IGNORED
    random, parts = np.random.default_rng(0), -(-len(rows) // _BATCH_ROWS)
    steps = [
        b for _ in range(_EPOCHS) for b in np.array_split(random.permutation(len(rows)), parts)
    ]
    optimizer = torch.optim.AdamW(model.parameters(), _RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / _WARM_STEPS, 1 - step / len(steps))
    )
    for batch in steps:
        ids = pad_sequence([rows[row] for row in batch], True).to(device)
        wanted = pad_sequence([labels[row][1:] for row in batch], True, _IGNORED).to(device)
        # The output layer is most of a small model's work, so it runs only where there is a label.
        states = model.base_model(ids[:, :-1], use_cache=False).last_hidden_state
        logits = model.get_output_embeddings()(states[wanted != _IGNORED])
        torch.nn.functional.cross_entropy(logits, wanted[wanted != _IGNORED]).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
