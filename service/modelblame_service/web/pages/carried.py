"""The notice about earlier versions' decisions, which must stay true as people work on."""

from dataclasses import dataclass, replace
from functools import lru_cache

from modelblame.contract.versions import Carried
from modelblame.reporting.wording import count, describe_carried
from modelblame_service.domain.decisions import carried
from modelblame_service.store.tables import ModelRecord
from modelblame_service.web.context import backend
from modelblame_service.web.pages.steps import Steps


@dataclass(frozen=True)
class CarriedNow:
    sentences: list[str]
    #: The other rows that meet a carried repair's condition, and the ids of such repairs.
    left_alone: int
    repeatable: set[str]

    @classmethod
    def of(cls, model: ModelRecord, at_first: Carried, steps: Steps) -> "CarriedNow":
        sentences = describe_carried(replace(at_first, left_alone=0))
        undone = {
            "review": carried.undone_reviews(backend(), model),
            "repair": sum(repair.carried for repair in steps.undone_repairs),
        }
        if said := [count(number, noun) for noun, number in undone.items() if number]:
            sentences.append(f"Undone since then: {' and '.join(said)}.")
        standing = tuple(repair.id for repair in steps.own_repairs)
        if not (at_first.left_alone and any(repair.carried for repair in steps.own_repairs)):
            return cls(sentences, 0, set())
        if len(standing) == 1 and not steps.undone_repairs:  # Nothing has changed: spare the table.
            return cls(sentences, at_first.left_alone, set(standing))
        return cls(sentences, *_left_alone(model.id, standing))


@lru_cache(maxsize=256)  # The page refreshes itself, and must not read the table each time.
def _left_alone(model_id: str, standing_repairs: tuple[str, ...]) -> tuple[int, set[str]]:
    return carried.left_alone(backend(), model_id)
