"""What a fault offers to the judge."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from modelblame.arrays import Floats, Mask
from modelblame.contract.diagnoses import Fault
from modelblame.contract.repairs import Repair
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.case import Case
from modelblame.errors import InputError


@dataclass(frozen=True)
class Explanation:
    """One fault's account of a case."""

    fault: Fault
    #: What went wrong, as a clause: "temp is in Celsius, where the other rows have Fahrenheit".
    mechanism: str
    #: What would put it right, if anything, the gentlest first. A `where` narrows the group's own.
    repairs: tuple[Repair, ...]
    #: What its parameters cost, in nats: about 2 for a usual mistake, 5 for each free number.
    complexity: float
    #: The columns that it finds faulty.
    columns: tuple[str, ...] = ()
    #: The rows as they should have been, for a fault that can be undone.
    mended: Dataset | None = None
    #: For a fault of class labels that cannot: from the probabilities of honest labels, theirs.
    channel: Callable[[Floats], Floats] | None = None
    #: For any other fault: the share of the rows' excess loss that it accounts for.
    accounts_for: float = 0.0
    #: Whether the cells alone show the fault, as when a column holds -999 and nothing else.
    evident: bool = False
    #: For any rows of the sample, which of them show such an evident fault.
    shows: Callable[[Dataset], Mask] | None = None
    #: It only describes the rows, and so gives way to any fault that says how they came about.
    last_resort: bool = False


def undone_by(
    case: Case, repair: Repair, fault: Fault, mechanism: str, complexity: float, *columns: str
) -> Iterator[Explanation]:
    """The explanation of a fault that this repair undoes, if the table can take the repair."""
    with suppress(InputError):
        yield Explanation(fault, mechanism, (repair,), complexity, columns, case.mended(repair))
