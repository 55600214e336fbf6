"""`offset`: an amount, or a regressor's label, is off by a constant."""

from collections.abc import Iterator

import numpy as np

from modelblame.arrays import Floats
from modelblame.contract.figures import figure
from modelblame.contract.repairs import Repair
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.explanation import Explanation, undone_by
from modelblame.diagnosis.faults import units
from modelblame.diagnosis.faults.units import QUANTILES, Map, rounded

# Around the estimate, as shares of the smaller of it and the column's spread.
_STEPS = np.array([-0.5, -0.25, -0.1, 0, 0.1, 0.25, 0.5])


def explain(case: Case) -> Iterator[Explanation]:
    for name in units.amounts_of(case):
        maps = [own for sample in units.samples(case, name) for own in _offsets(*sample)]
        if (best := units.best_of(case, name, maps)) is not None:
            how = "low" if best.amount > 0 else "high"
            said = f"{name} is {figure(abs(best.amount))} too {how}"
            if best.units:
                said += f", as if it were in {best.units[0]} for {best.units[1]}"
            repair = Repair(where={}, add={name: best.amount})
            yield from undone_by(case, repair, "offset", said, best.complexity, name)


def _offsets(values: Floats, twins: Floats) -> Iterator[Map]:
    """Amounts near the one that matches the quantiles, and those that match the exact values."""
    yield from (own for own in units.CONVERSIONS if own.factor == 1)
    ours, theirs = (np.quantile(own, QUANTILES) for own in (values, twins))
    estimate = float(np.median(theirs - ours))
    for amount in estimate + _STEPS * min(abs(estimate), float(twins.std())):
        yield from (Map(1, rounded(amount, digits), 2.5 + digits) for digits in (1, 2))
    yield Map(1, rounded(estimate, 4), 5.5)
    for exact in (twins.min() - values.min(), _commonest(twins) - _commonest(values)):
        yield Map(1, rounded(exact, 10), 5.5)


def _commonest(values: Floats) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])
