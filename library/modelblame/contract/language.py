"""Labels that are text: a language model's completions, and what a bug says of one."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from modelblame.errors import InputError, show

#: Stands between the assistant's turns in the label of a chat that has several.
TURN_BREAK = "\n\N{SYMBOL FOR RECORD SEPARATOR}\n"
#: The start and the end of some characters of a text, as in `text[start:end]`.
Span: TypeAlias = tuple[int, int]

# A letter or a digit of a script that puts spaces between its words, unlike Thai or Chinese.
_LETTER = r"[^\W_\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\U0003ffff]"


def as_words(text: str) -> str:
    """A pattern that finds `text`, but not inside a longer word: `high` is not in `highly`."""
    before = f"(?<!{_LETTER})" if re.match(_LETTER, text[:1]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, text[-1:]) else ""
    return f"{before}{re.escape(text)}{after}"


def find_words(words: str, text: str) -> Span | None:
    """Where a text first has these words."""
    found = re.search(as_words(words), text) if words in text else None
    return None if found is None else found.span()


def split_at(text: str, spans: Iterable[Span]) -> list[tuple[str, bool]]:
    """A text in pieces, each with whether it is one of the spans. Those must not overlap."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        pieces += [(text[done:start], False), (text[start:end], True)]
        done = end
    return [*pieces, (text[done:], False)]


def is_text(value: Any) -> bool:
    """False for half of a surrogate pair too, which JSON can spell and no tokenizer takes."""
    return isinstance(value, str) and not re.search("[\ud800-\udfff]", value)


def are_messages(value: Any) -> bool:
    """Whether a value is a chat. A turn that only calls a tool has no content."""
    return (
        isinstance(value, list)
        and bool(value)
        and all(
            isinstance(turn, Mapping)
            and is_text(turn.get("role"))
            and (
                is_text(turn.get("content")) or (turn.get("tool_calls") and not turn.get("content"))
            )
            for turn in value
        )
    )


def text_of(prompt: Any) -> str:
    """A prompt as plain text. A chat gives a line for each turn that says something."""
    if prompt is None or isinstance(prompt, str):
        return prompt or ""
    return "\n".join(turn["content"] for turn in prompt if turn.get("content"))


@dataclass(frozen=True)
class WrongCompletion:
    """What is wrong with a completion. It has a `label`, a `span` or both."""

    #: The right completion.
    label: str | None = None
    #: What the model said. None stands for its greedy completion.
    output: str | None = None
    #: The wrong words in that.
    span: str | None = None

    def check(self, field: str) -> None:
        for name, value in vars(self).items():
            if value is not None and not is_text(value):
                place = f"{field}.{name}"
                raise InputError(f"{place} is {show(value)}; send a string.", place)
        if self.label is None and self.span is None:
            raise InputError(
                f"{field} does not say what is wrong. Give the right completion as its label, or "
                "the wrong words as its span.",
                f"{field}.label",
            )
        if self.label is not None and self.label.strip() == (self.output or "\0").strip():
            raise InputError(
                f"{field} has the same output and label. The output is what the model said, and "
                "the label what it should have said.",
                f"{field}.label",
            )
        if self.span is None:
            return
        if not self.span.strip():
            raise InputError(f"{field}.span is empty; send the wrong words.", f"{field}.span")
        if self.output is not None and find_words(self.span.strip(), self.output) is None:
            raise InputError(
                f"{field}.span is {show(self.span)}, which its output lacks. Copy whole words "
                "from the output, in the same letter case.",
                f"{field}.span",
                self.span,
            )


def not_for_language(what: str, field: str | None = None) -> InputError:
    """The refusal of something that a language model does not have."""
    return InputError(
        f"{what} is not available for a language model. Report its wrong completions as bugs, ask "
        "for a fix or a diagnosis, and train on the corrected table.",
        field,
    )
