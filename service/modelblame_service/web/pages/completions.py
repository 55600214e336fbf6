"""A language model's texts on the page: turns with their spans, and what a person typed."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from modelblame.contract.language import TURN_BREAK, Span, are_messages, find_words, split_at
from modelblame.contract.signature import Signature
from modelblame.contract.spelling import match_columns
from modelblame.data.tables.completions import with_blanks
from modelblame.reporting.wording import cell

#: Stretches of a text, each with whether it is marked.
Pieces = list[tuple[str, bool]]


@dataclass(frozen=True)
class Turn:
    #: A role in a chat, or else a column's name.
    name: str
    pieces: Pieces
    is_completion: bool = False


def turns_of(
    row: Mapping[str, Any] | None, completion: str, spans: Sequence[Span], signature: Signature
) -> list[Turn]:
    """A row in the order that the model read it. `row` is None if the fix left its cells out."""
    answers, turns = _answers(completion, spans, signature), []
    name = "assistant" if signature.is_chat else "completion"
    for column in match_columns((own.name for own in signature.features), row or {}).values():
        if not are_messages(prompt := (row or {})[column]):
            turns.append(Turn(column, [(cell(prompt), False)]))
            continue
        chat: Any = with_blanks(prompt)
        for turn in chat:
            if turn.get("content") is None and not turn.get("tool_calls") and answers:
                turns.append(Turn(name, answers.pop(0), True))
            else:
                turns.append(Turn(turn["role"], [(_said_in(turn), False)]))
    return [*turns, *(Turn(name, own, True) for own in answers)]


def _answers(completion: str, spans: Sequence[Span], signature: Signature) -> list[Pieces]:
    answers, start = [], 0
    for text in texts_of(completion, signature):
        end = start + len(text)
        own = [(a - start, min(b, end) - start) for a, b in spans if start <= a <= end]
        answers.append(split_at(text, own))
        start = end + len(TURN_BREAK)
    return answers


def texts_of(completion: str, signature: Signature) -> list[str]:
    """One for each of a chat's assistant turns."""
    return completion.split(TURN_BREAK) if signature.is_chat else [completion]


def _said_in(turn: Mapping[str, Any]) -> str:
    calls = turn.get("tool_calls") and json.dumps(turn["tool_calls"], ensure_ascii=False)
    return "\n".join(filter(None, [turn.get("content"), calls]))


def as_text(value: Any) -> str:
    """As `cell`, but a chat has a line for each turn that says something."""
    if not are_messages(value):
        return cell(value).replace(TURN_BREAK, "\n[next turn]\n")
    return "\n".join(f"{turn['role']}: {said}" for turn in value if (said := _said_in(turn)))


def with_words(text: Any, words: str | None) -> Pieces:
    """A bug's output, with its wrong words marked if it has them."""
    found = find_words(words.strip(), cell(text)) if words and words.strip() else None
    return split_at(cell(text), [found] if found else [])


def rewritten(typed: Sequence[str], completion: str, signature: Signature) -> str:
    """The completion that a person means by the text areas of its turns."""
    olds = texts_of(completion, signature)
    if len(typed) != len(olds):  # The review is refused, with the reason.
        return TURN_BREAK.join(map(with_plain_line_ends, typed))
    return TURN_BREAK.join(map(_like, typed, olds))


def with_plain_line_ends(typed: str) -> str:
    """A browser sends each line's end as CRLF."""
    return typed.replace("\r\n", "\n").replace("\r", "\n")


def _like(typed: str, old: str) -> str:
    """Keep what a text area hides: the line ends, and the space that joins it to the prompt."""
    if (text := with_plain_line_ends(typed)) == with_plain_line_ends(old):
        return old
    if old.startswith(" ") and text[:1].strip():
        text = f" {text}"
    return text.replace("\n", "\r\n") if "\r\n" in old else text
