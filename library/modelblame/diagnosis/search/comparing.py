"""Make the case of a group: choose its peers, and fit a reference that has seen neither."""

from dataclasses import replace

import numpy as np
import pandas as pd

from modelblame.arrays import Ints, Mask, spaced
from modelblame.contract.conditions import Bounds, Where
from modelblame.diagnosis.case import Case, GroupFacts
from modelblame.diagnosis.chance import generator
from modelblame.diagnosis.expectations.columns import ColumnModel
from modelblame.diagnosis.expectations.layout import Layout
from modelblame.diagnosis.expectations.reference import Fit, Reference
from modelblame.diagnosis.search.sample import Sample
from modelblame.diagnosis.search.signals import runs_of

_MOST_ROWS, _MOST_PEERS, _FEWEST_PEERS = 5000, 1500, 60
# Rows are a period if their days span less than this share of the table's.
_PERIOD = 0.7
# A period is at an end of the table if no more than this share of the rows lie beyond it.
_AT_THE_END = 0.005
_FEWEST_WINDOWS = 8


def case_of(
    sample: Sample, fit: Fit, where: Where, inside: Mask, others: Mask, like: Mask | None = None
) -> Case:
    """The case of the training rows `inside`, which `where` names, against the `others`.

    `fit` is every row's, out of fold. If enough of the others are `like` them, those are the peers.
    """
    layout, clock = sample.layout, sample.clock
    pool = others if like is None or (others & like).sum() < 2 * _FEWEST_PEERS else others & like
    peers, places = some_of(pool, 0.25 if pool is others else 0.5), np.flatnonzero(inside)
    freedom = sum(2 if isinstance(own, Bounds) else 1 for own in where.values()) - 1
    group = GroupFacts(freedom=freedom, named_by=tuple(where), repeated=sample.repeated)
    siblings = pd.factorize(sample.rows.table[next(iter(where))])[0] if where else None
    if clock is not None and (days := clock.days[inside & (clock.days >= 0)]).size:
        first, last = days.min(), days.max()
        length, meanwhile = last - first + 1, pool & (first <= clock.days) & (clock.days <= last)
        siblings = (clock.days - first) // length if clock.axis.column in where else siblings
        if length < _PERIOD * clock.count:
            group = replace(group, named_by=(*where, *clock.calendar))
            if meanwhile.sum() >= max(2 * _FEWEST_PEERS, len(days) / 4):
                peers = some_of(meanwhile, 0.5)
                source = {name: own for name, own in where.items() if name != clock.axis.column}
                alike = others & sample.drawn(sample.whole.meet(source))
                group = replace(group, luck=luck_of(fit, clock.days, alike, length, others))
            else:
                reach = max(length // 2, clock.count // 10)
                near = pool & (first - reach <= clock.days) & (clock.days <= last + reach)
                near &= clock.days // max(reach // 8, 1) % 2 == 0
                peers = near if _FEWEST_PEERS <= near.sum() <= others.sum() / 2 else peers
                layout, dated = layout.without(clock.trends), clock.days[inside | others]
                group = replace(
                    group,
                    is_period=True,
                    longest_run=int(
                        runs_of(np.where(inside, -1, sample.rows.targets), clock)[others].max()
                    ),
                    luck=luck_of(fit, clock.days, others, length, others),
                    is_newest=bool((dated > last).mean() <= _AT_THE_END),
                    is_oldest=bool(((dated < first) & (dated >= 0)).mean() <= _AT_THE_END),
                )
    places = places[spaced(len(places), _MOST_ROWS)]
    chosen = np.flatnonzero(peers)[spaced(int(peers.sum()), _MOST_PEERS)]
    group = replace(
        group,
        days=None if clock is None else clock.days[places],
        siblings=None if siblings is None else siblings[chosen],
        in_order=_in_order(sample, where, places),
    )
    return compared(sample, layout, places, chosen, others, group)


def compared(
    sample: Sample, layout: Layout, rows: Ints, peers: Ints, others: Mask, group: GroupFacts
) -> Case:
    """The reference learns from the `others`, but for the peers."""
    teachers = others.copy()
    teachers[peers] = False
    reference = Reference(layout, sample[teachers]).calibrated_on(sample[peers])
    columns = ColumnModel(layout, sample.rows.table[teachers])
    return Case(sample[rows], sample[peers], reference, columns, group)


def luck_of(fit: Fit, days: Ints, rows: Mask, length: int, usual: Mask) -> float:
    """The excess loss that these rows reach by themselves in a period, in nats for a row.

    The periods last `length` days. Shorter ones count too, less as luck averages out over time.
    The worst is passed over, as it may be a second fault.
    """
    rows, lucks = rows & (days >= 0), [0.0]
    own, days = fit[rows], days[rows]
    longest = int(np.clip(len(np.unique(days)) // _FEWEST_WINDOWS, 1, length))
    for size in {max(longest // part, 1) for part in (1, 2, 4, 8)} if rows.any() else ():
        windows = np.unique(days // size, return_inverse=True)[1]
        sizes = np.bincount(windows)
        surprise, residuals, expected = (
            pd.DataFrame(values).groupby(windows).mean().to_numpy()
            for values in (own.surprise - fit.surprise[usual].mean(), own.residuals, own.expected)
        )
        excess = surprise[:, 0] - 1.5 * own.surprise.std() / np.sqrt(sizes)
        if own.has_classes:  # Too many rows of the likeliest class are a misfit but no surprise.
            bias = (residuals**2 / expected.clip(0.01)).sum(axis=1) / 2
            excess = np.maximum(excess, bias - expected.shape[1] / sizes)
        if len(excess) > 3:
            lucks.append(float(np.sort(excess)[-2] * np.sqrt(size / longest)))
    return max(lucks)


def some_of(rows: Mask, share: float) -> Mask:
    return np.asarray(rows & (generator().random(len(rows)) < share))


def _in_order(sample: Sample, where: Where, rows: Ints) -> tuple[Ints, Ints] | None:
    """The sample may skip rows, so neighbours are looked up in the whole table."""
    members = np.flatnonzero(sample.whole.meet(where))
    places = np.searchsorted(members, sample.places[rows])
    return (sample.whole.dataset.targets[members], places) if len(members) else None
