"""The things that can go wrong with a group of rows.

Each module has a function `explain`, which offers that fault's explanations of a case. It need not
be sure of them: `judge` compares them all.
"""

from collections.abc import Callable, Iterable

from modelblame.contract.diagnoses import Fault
from modelblame.diagnosis.case import Case, Explanation
from modelblame.diagnosis.faults import (
    duplicates,
    immature,
    labels,
    missing,
    offset,
    recoded,
    scaled,
    shifted,
    stuck,
    swapped,
)

FAULTS: dict[Fault, Callable[[Case], Iterable[Explanation]]] = {
    "labels": labels.explain,
    "shifted": shifted.explain,
    "immature": immature.explain,
    "missing": missing.explain,
    "duplicates": duplicates.explain,
    "scaled": scaled.explain,
    "offset": offset.explain,
    "swapped": swapped.explain,
    "recoded": recoded.explain,
    "stuck": stuck.explain,
}
