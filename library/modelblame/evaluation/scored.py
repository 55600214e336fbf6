"""Labelled rows with a model's predictions, and the columns that a condition may name."""

from dataclasses import dataclass, replace

import numpy as np

from modelblame.arrays import Ints, Mask
from modelblame.contract.conditions import Where
from modelblame.contract.signature import Signature
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.evaluation.metrics import Metric, metrics_for
from modelblame.model.deployed import Model
from modelblame.model.tasks import Predictions


@dataclass(frozen=True)
class Scored:
    model: Model
    signature: Signature
    examples: Dataset
    predictions: Predictions
    #: The names that the labels and the ids go by.
    label_column: str = "label"
    id_column: str | None = None

    def __len__(self) -> int:
        return len(self.examples)

    @property
    def wrong(self) -> Mask:
        return self.model.task.within(self.examples.queries).wrong(
            self.predictions.decided, self.examples.targets
        )

    @property
    def metrics(self) -> dict[str, Metric]:
        """Those that apply, the default first. A model without probabilities has no log loss."""
        known = metrics_for(self.model.task)
        if not hasattr(self.model.fitted, "predict_proba"):
            known.pop("log_loss", None)
        return known

    def subset(self, rows: Ints) -> "Scored":
        return replace(
            self, examples=self.examples.subset(rows), predictions=self.predictions[rows]
        )

    def on(self, examples: Dataset, field: str) -> "Scored":
        """The same model on other rows."""
        predictions = replace(
            self.model.predict(examples.inputs(), field), queries=examples.queries
        )
        return replace(self, examples=examples, predictions=predictions)

    @property
    def columns(self) -> Columns:
        return Columns(
            self.examples, self.signature, "the holdout", self.label_column, self.id_column
        )

    def rows_where(self, where: Where, field: str) -> Ints:
        """For a ranker, every row of the queries in which some row meets the condition."""
        return self.examples.whole_queries(np.flatnonzero(self.columns.meet(where, field)))
