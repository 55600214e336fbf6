"""Where a version stands in the loop, which every page about it needs in order to lead on."""

from dataclasses import dataclass

from modelblame.contract.resources import StoredRepair
from modelblame_service.domain.decisions import decided, exports, refits, repairs, reviews
from modelblame_service.domain.versions import catalogue
from modelblame_service.store.tables import JobRecord, ModelRecord
from modelblame_service.web.context import backend

_MOST_COUNTED = 1000


@dataclass(frozen=True)
class Steps:
    model_id: str
    versions: catalogue.Neighbours
    #: The rows with a review that the version was not trained with, and whether that is all.
    reviewed: int
    all_counted: bool
    #: Those that stand, and those of them that the version was not trained with.
    repairs: list[StoredRepair]
    own_repairs: list[StoredRepair]
    #: Those that no longer stand, newest first.
    undone_repairs: list[StoredRepair]
    #: The refits that already have just these decisions, by whether they learn from the reviews.
    refits: dict[bool, JobRecord]
    #: The names of its outputs, if it has several.
    outputs: list[str]
    #: Of a language model, which is trained elsewhere: the format of its exported table.
    trains_on: str | None

    @classmethod
    def of(cls, model: ModelRecord) -> "Steps":
        standing, undone = repairs.standing(backend(), model), repairs.undone(backend(), model)
        with backend().database.reading() as session:
            return cls(
                model.id,
                catalogue.neighbours(session, model),
                *reviews.pending_rows(session, model, _MOST_COUNTED),
                standing,
                [repair for repair in standing if decided.is_pending(repair, model)],
                undone,
                refits.up_to_date(session, model),
                model.outputs,
                exports.format_of(model) if model.is_language else None,
            )
