"""Examples as tokens, with the place of each labelled token in its completion."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from modelblame.contract.language import TURN_BREAK
from modelblame.errors import InputError, ModelError, cause
from modelblame.language.examples import Example, Message, Prompt
from modelblame.language.model import Encoded

#: Stands for a turn while a chat is rendered, to show where the template puts it.
_MARK = "\ue000{}\ue001"
#: Where a turn starts and ends in the rendered text, and where it starts in the completion.
_Turn = tuple[int, int, int]


class Tokeniser:
    def __init__(self, tokenizer: Any, context: int | None) -> None:
        """`context` is the most tokens that the model reads."""
        if not getattr(tokenizer, "is_fast", False):
            raise ModelError(
                "The tokenizer cannot say where its tokens lie in a text. Save one that has a "
                "tokenizer.json."
            )
        if tokenizer.eos_token_id is None:
            raise ModelError("The tokenizer has no end token. Set its eos_token, and save it.")
        self.tokenizer, self.context = tokenizer, context

    def encode(self, examples: Sequence[Example]) -> list[Encoded]:
        return [self._encode(example) for example in examples]

    def prompt(self, prompt: Prompt) -> list[int]:
        """What the model reads before it writes."""
        if isinstance(prompt, str):
            ids = self._tokens(prompt, is_chat=False)[0]
        else:
            before = Example(prompt, "").messages([_MARK.format(0)] * (len(prompt) + 1))
            first = next(at for at, m in enumerate(before) if m.get("content") == _MARK.format(0))
            ids = self._tokens(self._render(before[:first], is_open=True), is_chat=True)[0]
        if not ids:
            raise InputError("The prompt is empty, so the model has nothing to continue.", "prompt")
        if self.context and len(ids) >= self.context:
            raise InputError(
                f"The prompt has {len(ids):,} tokens, and the model reads {self.context:,}.",
                "prompt",
            )
        return ids

    def continuation(self, prompt: list[int], written: list[int]) -> str:
        """Decoded after the prompt's end, since some tokenizers drop a text's first space."""
        start, whole = (self.decode(prompt[-4:] + more) for more in ([], written))
        return whole[len(start) :] if whole.startswith(start) else self.decode(written)

    def decode(self, ids: list[int]) -> str:
        return str(self.tokenizer.decode(ids, clean_up_tokenization_spaces=False))

    def spellings(self, token: int) -> list[int]:
        word = self.decode([token]).strip()
        cases = {word, word.lower(), word.capitalize()} if word else set()
        texts = [space + case for case in cases for space in ("", " ")]
        found = (self.tokenizer.encode(text, add_special_tokens=False) for text in texts)
        others = {ids[0] for ids in found if len(ids) == 1} - {self.tokenizer.unk_token_id}
        return sorted({token} | others)

    def _encode(self, example: Example) -> Encoded:
        if isinstance(example.prompt, str):
            text = example.prompt + example.completion
            turns = [(len(example.prompt), len(text), 0)]
            ids, offsets = self._tokens(text, is_chat=False)
            if not text.endswith(self.tokenizer.eos_token):
                ids.append(self.tokenizer.eos_token_id)
                offsets.append((len(text), len(text) + 1))
        else:
            text, turns = self._chat(example)
            ids, offsets = self._tokens(text, is_chat=True)
        starts, ends = np.array(offsets[: self.context]).reshape(-1, 2).T
        places, spans = [np.zeros(0, int)], [np.zeros((0, 2), int)]
        for start, end, shift in turns:
            inside = np.flatnonzero((ends > start) & (starts < end))
            own = np.concatenate([inside, np.flatnonzero((starts >= end) & (ends > end))[:1]])
            places.append(own := own[own > 0])  # Nothing predicts the first token.
            spans.append(np.c_[starts[own], ends[own]].clip(start, end) - start + shift)
        kept = np.array(ids[: self.context], np.int64)
        return Encoded(kept, np.concatenate(places), np.concatenate(spans), len(kept) < len(ids))

    def _tokens(self, text: str, is_chat: bool) -> tuple[list[int], list[tuple[int, int]]]:
        """A chat's template writes its own special tokens."""
        found = self.tokenizer(
            text, add_special_tokens=not is_chat, return_offsets_mapping=True, verbose=False
        )
        ids, offsets = list(found["input_ids"]), list(found["offset_mapping"])
        if len(ids) > 1 and ids[-1] == self.tokenizer.eos_token_id and offsets[-1] == (0, 0):
            return ids[:-1], offsets[:-1]  # The tokenizer ended the text by itself.
        return ids, offsets

    def _chat(self, example: Example) -> tuple[str, list[_Turn]]:
        """Finds each turn by the template's own text around it, so a quoted reply is no match."""
        turns = example.turns()
        text = self._render(example.messages())
        marked = self._render(example.messages([_MARK.format(n) for n in range(len(turns))]))
        pieces = re.split(_MARK.format(r"(\d+)"), marked)
        shifts = np.cumsum([0, *(len(turn) + len(TURN_BREAK) for turn in turns)])
        found, at = [], 0
        for before, number in zip(pieces[::2], map(int, pieces[1::2]), strict=False):
            at += len(before) if text.startswith(before, at) else 0
            turn = turns[number]
            shown = turn if text.startswith(turn, at) else turn.strip()
            if (at := text.find(shown, at)) < 0:
                break
            found.append((at, at + len(shown), int(shifts[number]) + turn.find(shown)))
            at += len(shown)
        if at < 0 or not found:
            raise ModelError(
                "The chat template rewrites the assistant's text, so its tokens cannot be traced. "
                "Render the chats yourself, and send them as prompts and completions."
            )
        return text, found

    def _render(self, messages: Sequence[Message], is_open: bool = False) -> str:
        if not self.tokenizer.chat_template:
            raise ModelError(
                "The table holds chats, but the tokenizer has no chat template. Save the one that "
                "the model was trained with."
            )
        render = self.tokenizer.apply_chat_template
        try:
            return str(render(list(messages), tokenize=False, add_generation_prompt=is_open))
        except Exception as error:
            raise InputError(
                f"The chat template refuses these messages ({cause(error)}).", "messages"
            ) from error
