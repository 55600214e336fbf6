"""A prompt with its completion, or a chat with its assistant's turns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from modelblame.contract.language import TURN_BREAK
from modelblame.errors import InputError

Message: TypeAlias = Mapping[str, Any]
#: A text, or the messages of a chat.
Prompt: TypeAlias = str | Sequence[Message]


@dataclass(frozen=True)
class Example:
    """What the model reads, and what it is to write.

    In a chat, an assistant's message that has neither `content` nor `tool_calls` is a blank, and
    the completion's turns fill the blanks in order. A chat without blanks gets one at its end.
    """

    prompt: Prompt
    completion: str

    @classmethod
    def from_chat(cls, messages: Sequence[Message]) -> "Example":
        """Take out the assistant's texts, but for those of `weight` 0. `messages()` undoes it."""
        turns = [message["content"] for message in messages if _is_reply(message)]
        if not turns:
            raise InputError("The chat has no text by the assistant to learn from.", "messages")
        blanked = [
            {key: value for key, value in message.items() if key != "content"}
            if _is_reply(message)
            else message
            for message in messages
        ]
        return cls(blanked, TURN_BREAK.join(turns))

    def turns(self) -> list[str]:
        """The completion's text for each blank. A plain prompt has one."""
        blanks = 1 if isinstance(self.prompt, str) else sum(map(_is_blank, self.prompt))
        if blanks <= 1:
            return [self.completion]
        if len(turns := self.completion.split(TURN_BREAK)) != blanks:
            raise InputError(
                f"The assistant speaks {blanks} times in this chat, but the completion has "
                f"{len(turns)} turns. Part them with {TURN_BREAK!r}.",
                "label",
            )
        return turns

    def messages(self, turns: Sequence[str] | None = None) -> list[Message]:
        """The whole chat, with the completion's turns or with these in their place."""
        chat: list[Message] = (
            [{"role": "user", "content": self.prompt}]
            if isinstance(self.prompt, str)
            else list(self.prompt)
        )
        if not any(map(_is_blank, chat)):
            chat.append({"role": "assistant"})
        texts = iter(self.turns() if turns is None else turns)
        return [{**each, "content": next(texts)} if _is_blank(each) else each for each in chat]


def _is_reply(message: Message) -> bool:
    is_text = isinstance(message.get("content"), str) and not message.get("tool_calls")
    return message.get("role") == "assistant" and is_text and message.get("weight") != 0


def _is_blank(message: Message) -> bool:
    is_empty = message.get("content") is None and not message.get("tool_calls")
    return message.get("role") == "assistant" and is_empty
