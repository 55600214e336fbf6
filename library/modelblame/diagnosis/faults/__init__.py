"""The things that can go wrong with a group of rows.

Each module has a function `explain`, which offers that fault's explanations of a case. It need not
be sure of them: `judge` compares them all.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from modelblame.contract.diagnoses import Fault, Side
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.explanation import Explanation
from modelblame.diagnosis.faults import (
    drift,
    duplicates,
    immature,
    labels,
    leak,
    missing,
    offset,
    recoded,
    scaled,
    shifted,
    stuck,
    swapped,
    uncovered,
)


class Kind(NamedTuple):
    explain: Callable[[Case], Iterable[Explanation]]
    #: The side at fault if training rows show it, and if served rows do. None if they cannot.
    in_training: Side | None
    in_served: Side | None


FAULTS: dict[Fault, Kind] = {
    "labels": Kind(labels.explain, "training", None),
    "shifted": Kind(shifted.explain, "training", None),
    "immature": Kind(immature.explain, "training", None),
    "missing": Kind(missing.explain, "training", None),
    "duplicates": Kind(duplicates.explain, "training", None),
    "leak": Kind(leak.explain, None, "training"),
    "scaled": Kind(scaled.explain, "training", "serving"),
    "offset": Kind(offset.explain, "training", "serving"),
    "swapped": Kind(swapped.explain, "training", "serving"),
    "recoded": Kind(recoded.explain, "training", "serving"),
    "stuck": Kind(stuck.explain, "training", "serving"),
    "drift": Kind(drift.explain, None, "world"),
    "uncovered": Kind(uncovered.explain, None, "world"),
}


def side_of(fault: Fault, case: Case) -> Side | None:
    return FAULTS[fault].in_served if case.group.served else FAULTS[fault].in_training
