"""A language model's index in parts. The model itself is no part: it is opened from its folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from modelblame.contract.language import not_for_language
from modelblame.contract.options import Deployment
from modelblame.contract.progress import Progress, silent
from modelblame.contract.signature import Signature
from modelblame.data.tables.completions import prompts_of, with_blanks
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.facets import Facet, build_facets
from modelblame.errors import InputError
from modelblame.index.parts import Fetch, build_now
from modelblame.language.examples import Example
from modelblame.language.model import LanguageModel
from modelblame.language.tokens import TokenIndex, build_token_index

_TOOLS = (
    "The column 'tools' is only shown, and does not reach the chat template. If training put it "
    "there, the ranking is for shorter prompts than the model saw."
)


@dataclass(frozen=True)
class LanguageHeader:
    """The part named `index`."""

    signature: Signature
    #: What registration found amiss. Every result repeats it.
    warnings: list[str]


class Examples(Sequence[Example]):
    """A table's rows as the model reads them. Each is made when it is asked for."""

    def __init__(self, rows: Dataset, signature: Signature) -> None:
        self._prompts, self._completions = prompts_of(rows, signature), rows.targets

    def __len__(self) -> int:
        return len(self._completions)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return [self[own] for own in range(len(self))[row]]
        return Example(with_blanks(self._prompts[row]), self._completions[row])


class LanguageIndex:
    def __init__(
        self,
        header: LanguageHeader,
        model: LanguageModel,
        table: Callable[[], Dataset],
        fetch: Fetch = build_now,
    ) -> None:
        """`table` gives the training rows, and is called only if `fetch` lacks them."""
        self.header, self.model, self._table, self.fetch = header, model, table, fetch

    @property
    def signature(self) -> Signature:
        return self.header.signature

    @cached_property
    def training(self) -> Dataset:
        return cast(Dataset, self.fetch("table", self._table))

    @cached_property
    def examples(self) -> Examples:
        return Examples(self.training, self.signature)

    @cached_property
    def tokens(self) -> TokenIndex:
        return cast(
            TokenIndex, self.fetch("tokens", lambda: build_token_index(self.model, self.examples))
        )

    @cached_property
    def facets(self) -> list[Facet]:
        features = {feature.name for feature in self.signature.features}
        return cast(
            list[Facet], self.fetch("facets", lambda: build_facets(self.training.table, features))
        )

    def parts(self) -> dict[str, Any]:
        """Every part by name, for a store to keep."""
        built = {"table": self.training, "tokens": self.tokens, "facets": self.facets}
        return built | {"index": self.header}


def check_deployment(deployment: Deployment) -> None:
    """Of the ways in which a model is used, only its feature columns apply."""
    for name, value in deployment:
        if name != "feature_columns" and value not in (None, []):
            raise not_for_language(name, name)


def build_language_index(
    model: LanguageModel, signature: Signature, training: Dataset, progress: Progress = silent
) -> LanguageIndex:
    """Takes what `bind_completions` gives. Raises `ModelError` unless our token probabilities are
    the model's own.
    """
    if len(training) < 2:
        raise InputError("The training data needs at least two rows.", "training_data")
    index = LanguageIndex(LanguageHeader(signature, []), model, lambda: training)
    index.tokens = build_token_index(model, index.examples, progress)
    has_tools = signature.is_chat and "tools" in training.table
    index.header = LanguageHeader(signature, [*index.tokens.warnings, *[_TOOLS] * has_tools])
    return index
