"""The action that edits the words of completions."""

import re
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from modelblame.arrays import Array, Ints, Mask
from modelblame.contract.actions.base import Action, Flag, Table
from modelblame.contract.language import TURN_BREAK, as_words, is_text
from modelblame.contract.options import Options
from modelblame.errors import InputError, show


class TextChange(Options):
    text: str = Field(min_length=1, description="Whole words, in their own letter case.")
    new_text: str = Field(description="Empty to delete them.")


class Replace(Action):
    replace: list[TextChange] = Field(
        [],
        max_length=1000,
        description="A language model's: edits to the completions. All are made at once, wherever "
        "their words stand.",
    )

    flags: ClassVar = {
        "replace": Flag(
            "Replace words in the completions.",
            {"TEXT": str, "NEW_TEXT": str},
            lambda given: [{"text": old, "new_text": new} for old, new in given],
        )
    }
    requirement = "has a text of replace in its completion, as whole words in the same letter case"

    def describe(self) -> str:
        return "replace " + ", ".join(
            f"{show(own.text, 60)} with {show(own.new_text, 60)}" for own in self.replace
        )

    def check(self) -> None:
        if len({own.text for own in self.replace}) < len(self.replace):
            raise ValueError("Name each text in replace only once")
        for own in self.replace:
            if own.text == own.new_text:
                raise ValueError("replace gives a text itself as its new_text")
            if not own.text.strip() or not is_text(own.text + own.new_text):
                raise ValueError("Each text in replace must hold a word or a sign")
            if TURN_BREAK.strip() in own.text + own.new_text:
                raise ValueError("replace cannot join or split the turns of a chat")

    def spelt_for(self, table: Table) -> Self:
        if not table.signature.language:
            raise InputError(
                "replace edits a language model's completions. For this model, use relabel or "
                "recode.",
                "replace",
            )
        return self

    def normalised(self) -> Self:
        return self.model_copy(update={"replace": sorted(self.replace, key=lambda own: own.text)})

    def applies_to(self, table: Table) -> Mask:
        mend = self.mender()
        return np.array([mend(text) != text for text in table.dataset.targets], dtype=bool)

    def writes(self, label_column: str) -> list[str]:
        return [label_column]

    def can_follow(self, earlier: Action) -> bool:
        """Two faults in one completion are mended by two repairs."""
        texts = {own.text for own in self.replace}
        return isinstance(earlier, Replace) and texts.isdisjoint(c.text for c in earlier.replace)

    def new_targets(self, table: Table, rows: Ints) -> Array:
        return np.array([*map(self.mender(), table.dataset.targets[rows])], dtype=object)

    def mender(self) -> Callable[[str], str]:
        """A function that edits one completion. Where two texts start together, the longer wins."""
        new = {own.text: own.new_text for own in self.replace}
        pattern = re.compile("|".join(map(as_words, sorted(new, key=len, reverse=True))))

        def mend(completion: str) -> str:
            turns = completion.split(TURN_BREAK)
            return TURN_BREAK.join(pattern.sub(lambda found: new[found[0]], own) for own in turns)

        return mend
