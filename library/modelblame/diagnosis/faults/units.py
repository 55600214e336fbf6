"""Linear maps that would put an amount right, and the choice among them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from modelblame.arrays import Floats
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.expectations.yardsticks import Amounts

QUANTILES = np.linspace(0.1, 0.9, 17)
# No linear map gives back the values of a column that is this much coarser than it should be.
_COARSEST = 8
# In nats for a row: the luck of a table whose values rise and fall with the season.
_SEASONS = 0.05
# No season makes this share of a column's values strange.
_STRANGE = 0.4
# In standard deviations: a change of the labels that is worth naming.
_LEAST_MOVE = 0.15
# Two maps are near if they differ by this share of what they do.
_NEAR = 0.04
# A season changes a spread by up to this factor. Each further power of e costs this many nats.
_HONEST_SPREAD, _COST_OF_SPREAD = 2.5, 3.0
_MOST_TRIED, _MOST_ROWS_COUNTED = 10, 200


@dataclass(frozen=True)
class Map:
    """A value times `factor`, plus `amount`."""

    factor: float
    amount: float
    #: In nats. A round number is a likelier mistake than any other.
    complexity: float
    #: If it is a known conversion: the unit that the rows are in, and the right one.
    units: tuple[str, str] | None = None

    def __call__(self, values: Floats) -> Floats:
        return values * self.factor + self.amount


def _both_ways(unit: str, other: str, factor: float, amount: float = 0.0) -> list[Map]:
    return [
        Map(factor, amount, 2.5, (unit, other)),
        Map(1 / factor, -amount / factor, 2.5, (other, unit)),
    ]


CONVERSIONS = [
    *_both_ways("Celsius", "Fahrenheit", 1.8, 32),
    *_both_ways("Celsius", "kelvin", 1, 273.15),
    *_both_ways("kelvin", "Fahrenheit", 1.8, -459.67),
    *_both_ways("miles", "kilometres", 1.609344),
    *_both_ways("kilograms", "pounds", 1 / 0.45359237),
    *_both_ways("inches", "centimetres", 2.54),
    *_both_ways("inches", "millimetres", 25.4),
    *_both_ways("metres", "feet", 1 / 0.3048),
    *_both_ways("square metres", "square feet", 1 / 0.3048**2),
    *_both_ways("gallons", "litres", 3.785411784),
    *_both_ways("ounces", "grams", 28.349523125),
    *_both_ways("metres a second", "kilometres an hour", 3.6),
    *_both_ways("radians", "degrees", 180 / np.pi),
]


def amounts_of(case: Case) -> list[str]:
    """The odd amounts, and a regressor's label."""
    odd = [name for name in case.odd_columns if name in case.columns.amounts]
    of_values = not (case.fit.has_classes or case.group.served) and case.labels_are_biased
    return [*odd, case.layout.label_column] if of_values else odd


def samples(case: Case, name: str) -> Iterator[tuple[Floats, Floats]]:
    """The column's values in the odd rows, with each sample of what they should be."""
    values = case.values(name, case.rows)
    values = values[~np.isnan(values)]
    if len(np.unique(values)) > 2 and case.amounts[name].coarseness < _COARSEST:
        yield from ((values, twins) for twins in case.amounts[name].twins)


def rounded(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")


def best_of(case: Case, name: str, maps: Iterable[Map]) -> Map | None:
    """The map that best restores the column's distribution and the labels' fit, for its cost.

    Quantiles alone carry the season or the source's honest differences, so the loss has a say.
    """
    values = case.values(name, case.rows)
    maps = [_charged_for_its_spread(own, case.amounts[name]) for own in maps]
    cheapest = {
        (own.factor, own.amount): own
        for own in sorted(maps, key=lambda own: -own.complexity)
        if own.factor and np.isfinite([own.factor, own.amount]).all()
    }
    cheapest.pop((1, 0), None)
    if not cheapest:
        return None
    yardstick = case.amounts[name]
    oddness = yardstick.oddness_after(values, *np.array([*cheapest], float).T).min(axis=0)
    costs = {
        own: own.complexity + left
        for own, left in zip(cheapest.values(), oddness, strict=True)
        if case.restores(name, left)
    }
    strange = not yardstick.is_label and yardstick.strange_share(values) > _STRANGE
    seasonal = (case.group.is_period or yardstick.is_label) and case.group.luck > _SEASONS
    if (seasonal or (case.group.column_luck or {}).get(name, 0) > 2 * _SEASONS) and not strange:
        costs = {own: cost for own, cost in costs.items() if _is_gross(own, yardstick)}
    if yardstick.is_label:
        least = _LEAST_MOVE * yardstick.values[1].std()
        costs = {own: c for own, c in costs.items() if np.abs(own(values) - values).mean() > least}
    tried = sorted(costs, key=costs.__getitem__)[:_MOST_TRIED]
    if len(tried) < 2 or not case.group.labelled:
        return next(iter(tried), None)
    misfits = np.array([fit.misfit for fit in case.fits_with(name, [own(values) for own in tried])])
    worse = misfits - misfits[misfits.mean(axis=1).argmin()]
    losses = (worse.mean(axis=1) - worse.std(axis=1) / np.sqrt(worse.shape[1])).clip(0)
    if yardstick.is_label:  # Shrinking the labels would beat their true unit.
        losses = np.minimum(losses, misfits.mean(axis=1) - case.usual.misfit.mean()).clip(0)
    totals = min(len(values), _MOST_ROWS_COUNTED) * losses + [costs[own] for own in tried]
    best = tried[int(totals.argmin())]
    # The reference's own bias moves the best map a little, so a likelier one that near wins.
    moved = np.nanmean(np.abs(best(values) - values))
    reach = _NEAR * min(moved, np.nanmean(np.abs(best(values))))
    near = (own for own in tried if np.nanmean(np.abs(own(values) - best(values))) <= reach)
    return min(near, key=costs.__getitem__)


def _charged_for_its_spread(own: Map, amounts: Amounts) -> Map:
    """A factor can bring the middle of offset values right, but then their spread is far off."""
    if amounts.is_label or not (ratio := abs(own.factor) * amounts.relative_spread):
        return own
    misfit = max(abs(np.log(ratio)) - np.log(_HONEST_SPREAD), 0)
    return replace(own, complexity=own.complexity + _COST_OF_SPREAD * misfit)


def _is_gross(own: Map, amounts: Amounts) -> bool:
    """Whether it moves the values by more than a season, a heat wave or a holiday would."""
    values, spread = amounts.values[0], np.ptp(amounts.known.scores.inverse(np.array([-1, 1]))) / 2
    if own.factor == 1:
        return bool(abs(own.amount) > 1.2 * spread)
    plain = bool(own.units or not own.amount) and not 1 / 1.5 < own.factor < 1.5
    return plain and bool(np.nanmean(np.abs(own(values) - values)) > 0.4 * spread)
