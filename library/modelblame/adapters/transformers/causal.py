"""Run a causal language model, and catch what reaches its output layer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np

from modelblame.adapters.transformers.folders import is_language_folder, load_causal_folder
from modelblame.adapters.transformers.tokenising import Tokeniser
from modelblame.arrays import Array, blocks
from modelblame.errors import InputError, ModelError, cause, show
from modelblame.language.examples import Example, Prompt
from modelblame.language.model import RIVALS, Encoded, Reading

__all__ = ["CausalModel", "is_language_folder", "load_language_model"]

#: The tokens of a batch and the logits that are held at once, on a processor and on a GPU.
_ON_PROCESSOR, _ON_GPU = (2048, 2**23), (8192, 2**27)
#: By the bytes of a weight, how far a token's log probability may be off on average.
_TOLERANCES = {2: 0.15, 4: 0.005}
_CHECKED_ROWS = 4
#: These ways to start an adapter take its weights out of the base's, which is then another model.
_CHANGE_THE_BASE = ("pissa", "olora", "corda", "loftq", "lora_ga")


def load_language_model(
    path: Path, base: Path | None = None, device: str | None = None
) -> "CausalModel":
    """A model's folder, or a PEFT adapter's. Without a `device`, a GPU is used if there is one."""
    module, tokenizer, base_module = load_causal_folder(path, base)
    import torch

    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    for each in filter(None, (module, base_module)):
        _move(each, device)
        if each.device.type == "cpu" and each.dtype == torch.float16:
            each.float()  # Processors are slow in float16.
    return CausalModel(module, tokenizer, base_module)


class CausalModel:
    """A `LanguageModel`. Logits come from the module's own `forward`, so whatever it does after
    its output layer, such as a soft cap or a scaling, is kept.
    """

    def __init__(
        self, module: Any, tokenizer: Any, base: Any = None, device: str | None = None
    ) -> None:
        """The modules are used where they are. With another `device`, copies are used there."""
        if getattr(module.config, "is_encoder_decoder", False) or _head(module) is None:
            raise ModelError("The model is not a causal language model with an output layer.")
        if any(each.is_prompt_learning for each in getattr(module, "peft_config", {}).values()):
            raise ModelError("An adapter that adds tokens to the prompt is not supported.")
        if base is not None and _vocabulary(base) != _vocabulary(module):
            raise ModelError("base_model has another vocabulary than the model.", "base_model")
        if device not in (None, str(module.device), module.device.type):
            module, base = (each and _move(deepcopy(each), str(device)) for each in (module, base))
        self.module, self.base = module, base
        context = getattr(module.config.get_text_config(), "max_position_embeddings", None)
        self._tokeniser = Tokeniser(tokenizer, context if context and context > 0 else None)

    def encode(self, examples: Sequence[Example]) -> list[Encoded]:
        encoded, size = self._tokeniser.encode(examples), _vocabulary(self.module)
        if any(each.ids.max(initial=0) >= size for each in encoded):
            raise ModelError("The tokenizer has tokens that the model lacks. Save the model's own.")
        return encoded

    def spellings(self, token: int) -> list[int]:
        return self._tokeniser.spellings(token)

    def read(self, encoded: Sequence[Encoded]) -> Reading:
        return _read(self.module, encoded)

    def read_with_base(self, encoded: Sequence[Encoded]) -> Reading | None:
        if hasattr(self.module, "peft_config"):
            starts = (getattr(c, "init_lora_weights", "") for c in self.module.peft_config.values())
            if any(str(start).lower().startswith(_CHANGE_THE_BASE) for start in starts):
                return None
            with self.module.disable_adapter():
                return _read(self.module, encoded)
        return None if self.base is None else _read(self.base, encoded)

    def check(self, encoded: Sequence[Encoded]) -> None:
        """Against a plain call of the module on a few rows, each alone and cut short.

        A model that looks at later tokens gives other probabilities once they are cut off.
        """
        import torch

        rows = sorted((each for each in encoded if len(each.places)), key=lambda e: len(e.ids))
        rows, gaps = rows[:_CHECKED_ROWS], []
        ends = np.cumsum([len(row.places) for row in rows])
        for row, ours in zip(rows, np.split(self.read(rows).log_probabilities, ends), strict=False):
            places = row.places[: len(row.places) // 2 + 1]
            ids = torch.as_tensor(row.ids[None, : places[-1]], device=self.module.device)
            with _running(self.module):
                logits = self.module(input_ids=ids, use_cache=False).logits[0, places - 1]
            own = logits.float().log_softmax(-1).cpu().numpy()
            gaps.append(ours[: len(own)] - own[np.arange(len(own)), row.ids[places]])
        gap = np.abs(np.concatenate(gaps)).mean()
        if not gap <= _TOLERANCES[min(self.module.dtype.itemsize, 4)]:
            raise ModelError(
                f"The model's token probabilities cannot be reproduced: their logarithms are off "
                f"by {gap:.3g} on average. It must predict each token from the earlier ones alone, "
                "through its output layer. If it is in 16 bits, try it in float32."
            )

    def complete(self, prompts: Sequence[Prompt], most_tokens: int = 256) -> list[str]:
        rows = [self._tokeniser.prompt(prompt) for prompt in prompts]
        # Prompts of one length need no padding, which not every architecture can ignore.
        texts, lengths = [""] * len(rows), np.array([len(row) for row in rows])
        for length in map(int, np.unique(lengths)):
            alike = np.flatnonzero(lengths == length)
            room = min(most_tokens, (self._tokeniser.context or length + most_tokens) - length)
            for block in blocks(len(alike), min(32, _limits(self.module)[0] // length + 1)):
                written = self._write([rows[at] for at in alike[block]], room)
                for at, ids in zip(alike[block], written, strict=True):
                    texts[at] = self._tokeniser.continuation(rows[at], ids)
        return texts

    def _write(self, rows: list[list[int]], most_tokens: int) -> list[list[int]]:
        """Greedy tokens up to an end token, whatever penalties the model's own settings have."""
        import torch

        stops = getattr(self.module.generation_config, "eos_token_id", None)
        ends = {self._tokeniser.tokenizer.eos_token_id}
        ends |= set(stops) if isinstance(stops, list) else {stops} - {None}
        ids = torch.tensor(rows, device=self.module.device)
        with _running(self.module):
            written = self.module.generate(
                input_ids=ids,
                attention_mask=torch.ones_like(ids),
                max_new_tokens=most_tokens,
                do_sample=False,
                num_beams=1,
                repetition_penalty=1.0,
                no_repeat_ngram_size=0,
                eos_token_id=sorted(ends),
                pad_token_id=min(ends),
            )[:, ids.shape[1] :].tolist()
        return [row[: next((n for n, t in enumerate(row) if t in ends), None)] for row in written]


def _read(module: Any, encoded: Sequence[Encoded]) -> Reading:
    """Rows of like length share a batch."""
    firsts = np.cumsum([0, *(len(each.places) for each in encoded)])
    labelled = (row for row, each in enumerate(encoded) if len(each.places))
    waiting = sorted(labelled, key=lambda row: -encoded[row].places[-1])
    if not waiting:
        raise InputError("No completion begins within the tokens that the model reads.", "prompt")
    found: list[Array] = []
    with _running(module):
        while waiting:
            count = max(_limits(module)[0] // int(encoded[waiting[0]].places[-1]), 1)
            batch, waiting = waiting[:count], waiting[count:]
            arrays = _read_batch(module, [encoded[row] for row in batch])
            found = found or [np.empty((firsts[-1], *a.shape[1:]), a.dtype) for a in arrays]
            places = np.concatenate([np.arange(firsts[row], firsts[row + 1]) for row in batch])
            for whole, part in zip(found, arrays, strict=True):
                whole[places] = part
    if not np.isfinite(found[0]).all() or np.isnan(found[1]).any():
        raise ModelError("The model gives numbers that are not finite. Try it in float32.")
    return Reading(*found)


def _read_batch(module: Any, rows: list[Encoded]) -> list[Array]:
    """The fields of a `Reading`. Padding follows each row, where a causal model cannot see it.

    The output layer is given only the labelled states, a block at a time. After the first block,
    the module is called on one token, and the layer is given the next block in its place.
    """
    import torch

    ids = np.zeros((len(rows), max(row.places[-1] for row in rows)), np.int64)
    wanted = np.zeros(ids.shape, bool)
    for at, row in enumerate(rows):
        ids[at, : row.places[-1]] = row.ids[: row.places[-1]]
        wanted[at, row.places - 1] = True
    inputs, mask, targets = (
        torch.as_tensor(array, device=module.device)
        for array in (ids, wanted, np.concatenate([row.targets for row in rows]))
    )
    first, *later = blocks(len(targets), _limits(module)[1] // _vocabulary(module))
    caught: list[Any] = []

    def catch(states: Any) -> Any:
        caught.append(states[mask])
        return caught[0][first]

    parts = [_ranked(_logits(module, inputs, catch), targets[first])]
    for block in later:
        logits = _logits(module, inputs[:1, :1], lambda _: caught[0][block])  # noqa: B023
        parts.append(_ranked(logits, targets[block]))
    tensors = caught[0].float(), *map(torch.cat, zip(*parts, strict=True))
    return [tensor.cpu().numpy() for tensor in tensors]


def _logits(module: Any, ids: Any, swap: Callable[[Any], Any]) -> Any:
    """Call the module. `swap` gives the (tokens, hidden size) that its output layer gets."""
    given = []

    def hook(_: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        given.append(swap(arguments[0]))
        return given[-1][None], *arguments[1:]

    handle = _head(module).register_forward_pre_hook(hook)
    try:
        logits = module(input_ids=ids, use_cache=False).logits
    finally:
        handle.remove()
    if len(given) != 1 or logits.shape[:-1] != (1, len(given[0])):
        raise ModelError("The model's logits do not come from one call of its output layer.")
    return logits[0]


def _ranked(logits: Any, targets: Any) -> tuple[Any, Any, Any]:
    """The targets' log probabilities, their rivals, and the rivals' log probabilities."""
    logs = logits.float().log_softmax(-1)
    own = logs.gather(1, targets[:, None])[:, 0]
    best = logs.scatter_(1, targets[:, None], -np.inf).topk(min(RIVALS, logs.shape[1] - 1))
    return own, best.indices.int(), best.values


@contextmanager
def _running(module: Any) -> Iterator[None]:
    """Without gradients or dropout. A module that was being trained is left so."""
    import torch

    training = [each for each in module.modules() if each.training]
    for each in training:
        each.training = False
    try:
        with torch.no_grad():
            yield
    except torch.OutOfMemoryError as error:
        raise ModelError(
            f"The device has too little memory ({cause(error)}). Use another, or 'cpu'.", "device"
        ) from error
    finally:
        for each in training:
            each.training = True


def _move(module: Any, device: str) -> Any:
    try:
        return module.to(device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ModelError(
            f"PyTorch cannot use the device {show(device)} ({cause(error)}).", "device"
        ) from error


def _limits(module: Any) -> tuple[int, int]:
    return _ON_PROCESSOR if module.device.type == "cpu" else _ON_GPU


def _head(module: Any) -> Any:
    return module.get_output_embeddings()


def _vocabulary(module: Any) -> int:
    return int(module.config.get_text_config().vocab_size)
