"""What an adapter can do. It meets the protocols that its library allows, and ignores the rest.

With none of them, a model still gets `euclidean`, and is retrained from a scikit-learn `clone`.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

from modelblame.adapters.pytorch.encoder import Encoder, Runner
from modelblame.arrays import Estimator, Features
from modelblame.data.files.readers.cells import Hint
from modelblame.influence.family import Family
from modelblame.influence.trees.source import TreeSource
from modelblame.influence.whole_model import Influence
from modelblame.model.fit_data import FitData
from modelblame.model.submodel import Submodel
from modelblame.model.tasks.regression import Regression

NO_DERIVATIVE = "no derivative is known for it"
NO_VIEWS = "modelblame does not know how to take it apart"
#: Makes the template of an estimator inside a wrapper, whatever its library.
Template: TypeAlias = Callable[[Estimator], Estimator]
#: Reads a model inside a vote, whatever its library, given the data that it was fitted on.
Reader: TypeAlias = Callable[[Estimator, FitData], Influence]
#: Reads the loss of a regressor inside an ensemble, whatever its library.
LossReader: TypeAlias = Callable[[Estimator], Regression]
#: Gives the table that an estimator was trained on, which takes work and memory.
OwnTable: TypeAlias = Callable[[], FitData]
#: Trains a model of the same settings on other data. A seed replaces the model's own.
Trainer: TypeAlias = Callable[[FitData, int | None], Estimator]


@runtime_checkable
class Loads(Protocol):
    """The library has a file format of its own, which runs no code."""

    @property
    def magic(self) -> bytes:
        """The bytes that such a file starts with."""

    @property
    def suffix(self) -> str | None:
        """The suffix that what `save` writes must have, if the library's loader goes by one."""

    @property
    def skops_types(self) -> tuple[str, ...]:
        """Its classes that a skops file may hold."""

    def load(self, path: Path) -> Any: ...

    def save(self, model: Any, path: Path) -> None: ...


@runtime_checkable
class WrapsNative(Protocol):
    def as_estimator(self, model: Any) -> Estimator:
        """The model with scikit-learn's `predict` and `classes_`, if it does not have them."""


@runtime_checkable
class Embeds(Protocol):
    """The library's models are networks. Both methods raise `Unsupported`, with the reason."""

    def encoder(self, model: Any, like: Encoder | None) -> Encoder:
        """Of a copy of the model. `like` is that of another for the same inputs, if known."""

    def base_encoder(self, model: Any, like: Encoder, sample: Features) -> Runner:
        """Of the network that `like` was fine-tuned from. `sample` is a few inputs."""


@runtime_checkable
class Unwraps(Protocol):
    def unwrap(self, submodel: Submodel) -> list[Submodel] | None:
        """What lies one level inside a wrapper, or None if this is a final estimator."""


@runtime_checkable
class SplitsOutputs(Protocol):
    def split(
        self, estimator: Estimator, inner: Callable[[Estimator], list[Estimator]]
    ) -> list[Estimator]:
        """For each of several outputs, a model of that one alone. It may raise `Unsupported`."""


@runtime_checkable
class DeclaresColumns(Protocol):
    def column_hints(self, estimator: Estimator) -> dict[str, Hint]:
        """By name, what a final estimator knows of its columns of categories or text."""


@runtime_checkable
class IsToldClasses(Protocol):
    def is_told_classes(self, estimator: Estimator) -> bool:
        """True if its classes were a setting, so that one may have had no training rows."""


@runtime_checkable
class NamesLoss(Protocol):
    def loss(self, estimator: Estimator, inner: LossReader) -> Regression:
        """A final regressor's task. Raises `Unsupported`, naming an objective that is not known."""


@runtime_checkable
class Ranks(Protocol):
    """The library has rankers, which the methods take."""

    @property
    def weighs_queries(self) -> bool:
        """True if training takes a weight for each query, and False if one for each row."""

    def ranking_objective(self, ranker: Estimator) -> str:
        """Its name, or `custom`."""

    def grade_gains(self, ranker: Estimator) -> tuple[float, ...]:
        """What each grade from 0 up is worth in its NDCG. Empty if a grade is worth itself."""


@runtime_checkable
class Differentiates(Protocol):
    def differentiate(self, estimator: Estimator, data: FitData) -> Family:
        """A `Differentiable` family. Raises `Unsupported`, with the reason, if there is none."""


@runtime_checkable
class Combines(Protocol):
    def combine(self, estimator: Estimator, data: FitData, inner: Reader) -> Family | None:
        """As `differentiate`, for an estimator that joins whole models; None for any other."""


@runtime_checkable
class GivesTrees(Protocol):
    def trees(self, estimator: Estimator) -> TreeSource:
        """Raises `Unsupported` if this estimator has no trees that can be read."""


@runtime_checkable
class Retrains(Protocol):
    def template(self, fitted: Estimator, inner: Template) -> Estimator:
        """An unfitted copy: the same settings and seed, with every search already settled."""


@runtime_checkable
class RecallsFitArguments(Protocol):
    def fit_arguments(self, fitted: Estimator) -> dict[str, Any]:
        """What its `fit` was given beyond the rows and their weights."""


@runtime_checkable
class LosesSettings(Protocol):
    def assumed_settings(self, fitted: Estimator) -> list[str]:
        """The settings that its file has lost and that a refit must assume, as `name=value`."""


@runtime_checkable
class RecordsSettings(Protocol):
    def native_settings(self, native: Estimator) -> dict[str, Any]:
        """What a `NativeBooster`, which has no `get_params`, was trained with; `...` if unknown."""


@runtime_checkable
class TrainsNatively(Protocol):
    def trainer(self, estimator: Estimator, trained_on: OwnTable) -> Trainer | None:
        """Training through the library's own interface, whose result is a `NativeBooster`.

        Its own table may show settings that it has forgotten.
        """
