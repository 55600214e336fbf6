"""`scaled`: an amount, or a regressor's label, is in another unit. Its zero may differ too."""

from collections.abc import Iterator

import numpy as np

from modelblame.arrays import Floats
from modelblame.contract.figures import figure
from modelblame.contract.repairs import Repair
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.explanation import Explanation, undone_by
from modelblame.diagnosis.faults import units
from modelblame.diagnosis.faults.units import QUANTILES, Map, rounded

# Powers of ten, and counts of time: days of a week, months, hours of a day, minutes, seconds.
# Each has its cost, in nats.
_USUAL = {
    **{10.0**power: 1.0 for power in range(10)},
    **dict.fromkeys((60.0, 3600.0), 1.5),
    **dict.fromkeys((2.0, 7.0, 12.0, 24.0, 365.0, 86_400.0), 2.5),
}
_LEAST_FACTOR = 1.1
# A usual factor is tried if it is within this multiple of the estimate.
_NEAR = 2.5
_STEPS = np.exp([-0.3, -0.15, -0.06, 0, 0.06, 0.15, 0.3])


def explain(case: Case) -> Iterator[Explanation]:
    for name in units.amounts_of(case):
        samples = list(units.samples(case, name))
        factors = [own for sample in samples for own in _factors(*sample)]
        lines = [own for sample in samples for own in _lines(*sample)]
        for maps in (factors, lines):
            if (best := units.best_of(case, name, filter(_changes_the_unit, maps))) is not None:
                add = {name: best.amount} if best.amount else {}
                repair = Repair(where={}, scale={name: best.factor}, add=add)
                yield from undone_by(
                    case, repair, "scaled", _said(name, best), best.complexity, name
                )


def _changes_the_unit(own: Map) -> bool:
    return not 1 / _LEAST_FACTOR < own.factor < _LEAST_FACTOR


def _factors(values: Floats, twins: Floats) -> Iterator[Map]:
    """Factors near the one that matches the sizes of the values. Zeros say nothing of it."""
    ours, theirs = values[values != 0], twins[twins != 0]
    if not len(theirs):
        return
    sizes = [np.quantile(np.log(np.abs(own)), QUANTILES) for own in (ours, theirs)]
    estimate = float(np.exp(np.mean(sizes[1] - sizes[0])))
    sign = -1 if np.sign(ours).mean() * np.sign(theirs).mean() < -0.5 else 1
    known = [Map(sign * own**way, 0, cost) for own, cost in _USUAL.items() for way in (1, -1)]
    known += [own for own in units.CONVERSIONS if not own.amount and sign > 0]
    yield from (own for own in known if 1 / _NEAR < abs(own.factor) / estimate < _NEAR)
    for factor in sign * estimate * _STEPS:
        for digits in (1, 2):
            yield Map(rounded(factor, digits), 0, 2.5 + digits)
            yield Map(1 / rounded(1 / factor, digits), 0, 2.5 + digits)
    yield Map(rounded(sign * estimate, 3), 0, 5.5)


def _lines(values: Floats, twins: Floats) -> Iterator[Map]:
    """Known conversions whose zero differs, and the line that matches the quantiles."""
    yield from (own for own in units.CONVERSIONS if own.amount)
    ours, theirs = (np.quantile(own, QUANTILES) for own in (values, twins))
    if ours.std() and theirs.std():
        factor = rounded(theirs.std() / ours.std(), 3)
        yield Map(factor, rounded(theirs.mean() - factor * ours.mean(), 4), 12)


def _said(name: str, own: Map) -> str:
    if own.units:
        ratio = (
            "" if own.amount else f" is {figure(1 / own.factor)} times what it should be, as if it"
        )
        return (
            f"{name}{ratio} {'is' if own.amount else 'were'} in {own.units[0]} for {own.units[1]}"
        )
    if own.amount:
        then = f"{'plus' if own.amount > 0 else 'minus'} {figure(abs(own.amount))}"
        return (
            f"{name} is in another unit: the right value is {figure(own.factor)} times it, {then}"
        )
    if own.factor < 0:
        size = "" if own.factor == -1 else f", and {figure(-1 / own.factor)} times the right size"
        return f"{name} has the wrong sign{size}"
    times, how = (1 / own.factor, "large") if own.factor < 1 else (own.factor, "small")
    return f"{name} is {figure(times)} times too {how}"
