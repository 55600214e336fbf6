"""Draw the samples that a diagnosis reads from a model's index, and choose a holdout's judges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from modelblame.adapters.inspection import submodels_of
from modelblame.arrays import Ints, Matrix
from modelblame.contract.repairs import Repair
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.proof.judges import Judges, judges_of
from modelblame.diagnosis.search.sample import Sample
from modelblame.doubt.feature_space import FeatureSpace
from modelblame.index.parts import Index

_FEWEST_ROWS = 40


@dataclass(frozen=True)
class Examiner:
    index: Index
    #: The registered training table, and what has been decided about it.
    columns: Columns
    decisions: Decisions
    holdout: Dataset | None

    @cached_property
    def obstacle(self) -> str | None:
        """Why no group of rows can be named, if none can."""
        if self.index.model.task.ranks:
            return (
                "A ranker gets no diagnosis, since a cause is proven row by row and a ranker is "
                "judged by its queries. Ask for a fix, whose patterns say what its rows share."
            )
        if self.index.schema is None:
            return "A sparse matrix has no named columns, so no group of rows can be named."
        kept = np.delete(self.index.training.sample_weights(), self.decisions.removed)
        if np.count_nonzero(kept) < _FEWEST_ROWS:
            return f"A table of under {_FEWEST_ROWS} rows is too small to show a cause."
        return None

    def sample(
        self,
        training: Dataset,
        holdout: Dataset | None = None,
        bugs: Dataset | None = None,
        changes: Ints | None = None,
    ) -> Sample:
        """Of the training rows, which may have been edited, and of these witnesses."""
        columns = replace(self.columns, dataset=training)
        if self._has_base:
            return Sample.draw(columns, None, None, self._base_points, changes)
        return Sample.draw(columns, holdout, bugs, self._points, changes)

    def sample_of_traffic(self, traffic: Dataset, one: Dataset, other: Dataset) -> Sample:
        """Here it is the traffic that is searched, beside two sets of training rows."""
        columns = replace(self.columns, dataset=traffic, noun="the traffic", id_column=None)
        return Sample.draw(columns, one, other, self._points)

    def judges(self, further: Sequence[Repair] = ()) -> Judges | None:
        """The holdout rows that may judge a model trained with the standing repairs and these."""
        if self.holdout is None:
            return None
        standing = (*self.decisions.made, *self.decisions.repairs)
        repairs = [*(bound.repair for bound in standing), *further]
        holdout = replace(self.columns, dataset=self.holdout, id_column=None)
        return judges_of(holdout, repairs, self._registered if repairs else None, self.index.model)

    @cached_property
    def _registered(self) -> Sample | None:
        if self.obstacle:
            return None
        return Sample.draw(self.columns, self.holdout, None, self._points)

    @property
    def _has_base(self) -> bool:
        """A fine-tuned network's embeddings hold the labels, and those of its base do not.

        Only training rows have the latter. But witnesses serve only where features can be cut into
        groups, and a text or an image cannot be.
        """
        features = (f for f in self.index.signature.features if f.required)
        uncut = all(feature.type not in ("number", "boolean") for feature in features)
        return uncut and self.index.header.base_embeddings is not None

    def _points(self, rows: Dataset) -> Matrix:
        submodel = submodels_of(self.index.model.fitted)[0]
        return self.index.neighbours.points_of(submodel.transform(rows.inputs()))

    def _base_points(self, rows: Dataset) -> Matrix:
        base = self.index.header.base_embeddings
        assert base is not None
        places = self.index.training.find(rows.ids_of(), "training_data")
        return FeatureSpace(base[places]).standardised()
