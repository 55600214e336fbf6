"""What has been decided on a fix's rows so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from sqlalchemy.orm import Session

from modelblame.contract.results import RankedRow
from modelblame_service.domain.decisions import repairs, reviews
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.store.tables import ModelRecord, ReviewRecord

#: A ranked row's training id and output.
Key: TypeAlias = tuple[str, str | None]


@dataclass(frozen=True)
class Standing:
    #: Each row's position in the training table.
    positions: dict[Key, int]
    reviews: dict[Key, ReviewRecord]
    #: The rows that a repair leaves out.
    removed: set[Key]

    @classmethod
    def of(
        cls, session: Session, model: ModelRecord, table: TrainingData, ranked: Sequence[RankedRow]
    ) -> "Standing":
        rows = table.find([own.training_id for own in ranked], "ranking")
        outputs = {own.output for own in ranked}
        reviewed = {output: reviews.standing(session, model, rows, output) for output in outputs}
        removed = repairs.removed_among(session, model, table.signature, rows)
        placed = list(zip(ranked, rows, strict=True))
        return cls(
            {own.key: row for own, row in placed},
            {own.key: found for own, row in placed if (found := reviewed[own.output].get(row))},
            {own.key for own, is_gone in zip(ranked, removed, strict=True) if is_gone},
        )

    @property
    def undecided(self) -> set[Key]:
        return self.positions.keys() - self.reviews.keys() - self.removed
