"""An index in parts. Each is built, or fetched from a store, when it is first needed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias, cast

from modelblame.adapters.embedders import embeds
from modelblame.adapters.inspection import influence_of, submodels_of
from modelblame.adapters.networks import Network
from modelblame.adapters.scikit_learn.cross_fitting import label_free_features
from modelblame.arrays import Features, Floats, Ints, spaced
from modelblame.contract.signature import Signature
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.facets import Facet, build_facets
from modelblame.data.tables.readings import telling_rows
from modelblame.data.tables.schema import Schema
from modelblame.doubt.beliefs import Beliefs
from modelblame.doubt.feature_space import FeatureSpace, is_free_text
from modelblame.doubt.neighbours import NeighbourIndex
from modelblame.index.round_trip import rows_to_try
from modelblame.influence.whole_model import Influence
from modelblame.model.deployed import Model
from modelblame.model.fit_data import FitData
from modelblame.model.submodel import Submodel
from modelblame.model.transforming import transform_rows
from modelblame.pieces import require_memory, size_of

#: Raise a part's number when what it holds, or how that is computed, changes. Stored copies of
#: that part are then built again.
FORMATS = {
    "index": 4,
    "table": 2,
    "derivative": 3,
    "doubts": 6,
    "neighbours": 4,
    "facets": 2,
    # Also `baseline@whole`, for training every step of the model.
    "baseline": 2,
    # One for each holdout, named `embeddings@holdout`.
    "embeddings": 1,
    # A language model's.
    "tokens": 1,
}
_PROBED_ROWS = 200
#: Takes a part's name and the function that builds it, and gives the part.
Fetch: TypeAlias = Callable[[str, Callable[[], Any]], Any]


def build_now(name: str, build: Callable[[], Any]) -> Any:
    """The `Fetch` of an index that has no store."""
    return build()


@dataclass(frozen=True)
class Header:
    """The part named `index`, which every use needs: the model, and what it takes."""

    model: Model
    signature: Signature
    #: None when the table is a sparse matrix.
    schema: Schema | None
    #: What registration found amiss. Every result repeats it.
    warnings: list[str]
    #: (n, width): the training rows as a network saw them before it was fine-tuned on their labels.
    base_embeddings: Floats | None = None
    #: (n, width): failing those, the rows as one of a classifier's early layers sees them.
    early_states: Floats | None = None


class Index:
    """Pass a function the parts that it uses. Only those that run a whole request take this."""

    def __init__(
        self, header: Header, table: Callable[[], Dataset], fetch: Fetch = build_now
    ) -> None:
        """`table` gives the training rows, and is called only if `fetch` lacks them."""
        self.header, self._table, self.fetch = header, table, fetch

    @property
    def model(self) -> Model:
        return self.header.model

    @property
    def signature(self) -> Signature:
        return self.header.signature

    @property
    def schema(self) -> Schema | None:
        return self.header.schema

    @cached_property
    def training(self) -> Dataset:
        return cast(Dataset, self.fetch("table", self._table))

    @cached_property
    def influence(self) -> Influence:
        return cast(Influence, self.fetch("derivative", self._build_influence))

    @cached_property
    def beliefs(self) -> Beliefs:
        return cast(Beliefs, self.fetch("doubts", self._build_beliefs))

    @cached_property
    def neighbours(self) -> NeighbourIndex:
        return cast(NeighbourIndex, self.fetch("neighbours", self._build_neighbours))

    @cached_property
    def facets(self) -> list[Facet]:
        return cast(list[Facet], self.fetch("facets", self._build_facets))

    def parts(self) -> dict[str, Any]:
        """Every part by name, for a store to keep."""
        built = {
            "table": self.training,
            "derivative": self.influence,
            "neighbours": self.neighbours,
            "doubts": self.beliefs,
            "facets": self.facets,
            "index": self.header,
        }
        vars(self).pop("_fit_data", None)  # It is as large as the table, and only builds parts.
        return built

    def refitted(self, model: Model, training: Dataset) -> "Index":
        """The index of a refit on other labels. Only its derivative is built again."""
        index = Index(replace(self.header, model=model), lambda: training)
        index.beliefs, index.neighbours, index.facets = self.beliefs, self.neighbours, self.facets
        return index

    @cached_property
    def _fit_data(self) -> FitData:
        """Every training row as the first submodel's estimator sees it."""
        return self._seen_by(submodels_of(self.model.fitted)[0])

    def _seen_by(self, submodel: Submodel) -> FitData:
        training = self.training
        return FitData(
            self._features(submodel),
            submodel.rescale("transform", training.targets),
            training.sample_weights(),
            self.model.task,
            training.queries,
        )

    def _features(self, submodel: Submodel) -> Features:
        training = self.training
        if submodel.supervised:  # It will be fitted again on each fold.
            require_memory(3 * size_of(training.table), "A step that learns from the labels")
        as_it_is = training.schema is None or training.schema.layout == "frame"
        if embeds(self.model.fitted) or (as_it_is and not submodel.steps):
            return submodel.transform(training.inputs())
        return transform_rows(
            lambda rows: submodel.transform(training.inputs(rows)),
            len(training),
            training.width,
            self._telling_rows,
        )

    def _telling_rows(self) -> Ints:
        if (schema := self.training.schema) is None:
            return spaced(len(self.training), _PROBED_ROWS)
        features = self.training.table[list(schema.dtypes)]
        return telling_rows(features, rows_to_try(features))

    def _build_influence(self) -> Influence:
        fitted = self.model.fitted
        alone = len(submodels_of(fitted)) == 1
        return influence_of(fitted, (lambda _: self._fit_data) if alone else self._seen_by)

    def _build_neighbours(self) -> NeighbourIndex:
        data = self._fit_data
        return NeighbourIndex(self.training, FeatureSpace(data.features), data.task)

    def _build_beliefs(self) -> Beliefs:
        data, targets = self._fit_data, self.training.targets
        if data.task.is_classifier and isinstance(self.model.fitted, Network):
            early = self.header.early_states
            layers = [*([] if early is None else [FeatureSpace(early)]), self._label_free_space()]
            return Beliefs.about_network(layers, self._words(), targets, data.task)
        # A trend in features that hold the labels would vouch for every label.
        has_trend = data.task.is_classifier and not submodels_of(self.model.fitted)[0].supervised
        trend = self.neighbours.training_trend() if has_trend else None
        if (outputs := self.influence.out_of_sample(data)) is not None:
            return Beliefs.about(outputs, targets, data.task, trend)
        space = self._label_free_space()
        return Beliefs.from_features(space, targets, data.task, data.queries, trend)

    def _label_free_space(self) -> FeatureSpace:
        """The training rows, in features that do not hold their own labels."""
        submodel, training = submodels_of(self.model.fitted)[0], self.training
        if self.header.base_embeddings is not None:
            return FeatureSpace(self.header.base_embeddings)
        if not submodel.supervised:
            return self.neighbours.space
        labelled = training.inputs(), training.targets, training.queries
        return FeatureSpace(label_free_features(submodel, *labelled))

    def _words(self) -> FeatureSpace | None:
        """The training rows' word counts, if the model's one input is a free text."""
        used = [feature for feature in self.signature.features if feature.required]
        if [feature.type for feature in used] != ["text"]:
            return None
        texts = self.training.table[used[0].name]
        if not is_free_text(texts):
            return None
        space = FeatureSpace(texts.to_frame())
        return space if space.words.nnz else None  # Single letters and signs count as no words.

    def _build_facets(self) -> list[Facet]:
        features = {feature.name for feature in self.signature.features}
        return [] if self.schema is None else build_facets(self.training.table, features)
