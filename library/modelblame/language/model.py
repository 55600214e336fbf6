"""What the index and a question need of a language model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from modelblame.arrays import Floats, Ints
from modelblame.language.examples import Example, Prompt

#: How many rivals of a token are kept.
RIVALS = 12


@dataclass(frozen=True)
class Encoded:
    """An example as tokens. The labelled ones are the completion's, and each turn's end token."""

    ids: Ints
    #: (labelled,): their places in `ids`.
    places: Ints
    #: (labelled, 2): their ranges in the completion. An end token's range is empty.
    spans: Ints
    #: Whether the example is longer than the model's context, and lost its end.
    is_cut: bool = False

    @property
    def targets(self) -> Ints:
        return self.ids[self.places]


@dataclass(frozen=True)
class Reading:
    """What the model thought just before each labelled token of some examples, in their order."""

    #: (tokens, hidden size): what reached the output layer.
    states: Floats
    #: (tokens,): the log probability of the token that came.
    log_probabilities: Floats
    #: (tokens, RIVALS): the likeliest other tokens, best first, and their log probabilities.
    rivals: Ints
    rival_log_probabilities: Floats


class LanguageModel(Protocol):
    """`adapters.transformers.causal.load_language_model` gives one."""

    def encode(self, examples: Sequence[Example]) -> list[Encoded]: ...

    def read(self, encoded: Sequence[Encoded]) -> Reading: ...

    def read_with_base(self, encoded: Sequence[Encoded]) -> Reading | None:
        """The same by the model before it was fine-tuned, if that is known."""

    def check(self, encoded: Sequence[Encoded]) -> None:
        """Raise `ModelError` unless `read` gives the model's own probabilities."""

    def complete(self, prompts: Sequence[Prompt], most_tokens: int = 256) -> list[str]:
        """The greedy completions."""

    def spellings(self, token: int) -> list[int]:
        """The token, and those that differ from it only in case or in a leading space."""
