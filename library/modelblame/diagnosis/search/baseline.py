"""What the training table leads one to expect of traffic, and how far honest periods stray."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Ints, Mask, spaced
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.case import Case, GroupFacts
from modelblame.diagnosis.expectations.columns import ColumnModel
from modelblame.diagnosis.expectations.reference import Reference
from modelblame.diagnosis.judge import Verdict
from modelblame.diagnosis.search.comparing import luck_of, some_of
from modelblame.diagnosis.search.sample import Sample
from modelblame.diagnosis.search.training import TrainingSearch

_MOST_PEERS, _FEWEST_IN_A_WINDOW = 2000, 15
# Traffic without a time is taken to be of a period of this many days.
_A_WEEK = 7


class Baseline:
    def __init__(self, search: TrainingSearch, draw: Callable[[Dataset, Dataset], Sample]) -> None:
        """`draw` makes a sample of the traffic, beside the two sets of training rows it gets."""
        self._search, training, clock = search, search.sample, search.sample.clock
        # Traffic comes from other days, so whole days are left out to stand for it.
        left_out = some_of(search.others, 0.25) if clock is None else clock.days % 4 == 3
        peers = np.flatnonzero(search.others & left_out)
        peers = peers[spaced(len(peers), _MOST_PEERS)]
        self.sample = sample = draw(training[search.others & ~left_out], training[peers])
        #: The training rows of `sample` that the reference has not seen.
        self.peers = sample.bugs
        self._days = np.full(len(sample), -1)
        self._days[sample.bugs] = -1 if clock is None else clock.days[peers]
        if sample.clock is not None:
            self._days[sample.training] = sample.clock.days[sample.training]

        #: Features that time decides. No value of theirs is a finding.
        self.calendar = [] if clock is None else clock.calendar
        layout = sample.layout.without([] if clock is None else clock.trends)
        self._uncalibrated = Reference(layout, sample[sample.holdout])
        self.reference = self._uncalibrated.calibrated_on(sample[self.peers])
        self.columns = ColumnModel(layout, sample.rows.table[sample.holdout])
        self.fit = self.reference.fit_of(sample.rows)
        self._residuals = self.columns.residuals(sample.rows.table)
        self._training_residuals = self.columns.residuals(training.rows.table[search.others])

    def case_of(
        self,
        rows: Ints,
        peers: Ints,
        group: GroupFacts,
        length: int | None,
        judged: Mask,
        other: Mask,
    ) -> Case:
        """`other` marks traffic that shows how periods differ, and `judged` its rows with labels.

        `length` is how many days the rows span, if they have a time.
        """
        search, clock, days = self._search, self._search.sample.clock, length or _A_WEEK
        peers, luck = peers[spaced(len(peers), _MOST_PEERS)], 0.0
        strays: list[Floats] = [np.zeros(len(self.columns.amounts))]
        if clock is not None:
            luck = luck_of(search.fit, clock.days, search.others, days, search.others)
            windows = clock.days[search.others] // days
            strays.append(_strays(self._training_residuals, windows, group.is_period))
        if length is not None and group.is_period:
            luck = max(luck, luck_of(self.fit, self._days, judged, days, judged))
            strays.append(_strays(self._residuals[other], self._days[other] // days, True))
        group = replace(
            group,
            luck=luck,
            column_luck=dict(zip(self.columns.amounts, np.max(strays, axis=0), strict=True)),
            siblings=self._days[peers] // days if (self._days[peers] >= 0).all() else None,
        )
        reference, compared = self.reference, self.sample[peers]
        if group.labelled and not self.peers[peers].all():
            reference = self._uncalibrated.calibrated_on(compared)
        return Case(self.sample[rows], compared, reference, self.columns, group)

    def is_nearer(self, case: Case, verdict: Verdict) -> bool:
        """Whether a correction brings the rows nearer to the training rows, and not only to peers.

        Peers from the traffic may be the ones that have the fault.
        """
        explanation = verdict.explanation
        if (mended := explanation.mended) is None:
            return True
        before, after = (
            sum(case.strangeness(name, rows).mean() for name in explanation.columns)
            for rows in (case.rows, mended)
        )
        return bool(after <= before + 0.1)


def _strays(residuals: Floats, windows: Ints, from_the_last: bool) -> Floats:
    """(amounts,): the most that a window's residuals are off in their mean and spread, squared.

    They are set against the window before if `from_the_last`, and else against the typical one.
    """
    by_window = pd.DataFrame(residuals).groupby(windows)
    sizable = by_window.size() >= _FEWEST_IN_A_WINDOW
    means, spreads = (
        own.diff() if from_the_last else own - own.median()
        for own in (by_window.mean()[sizable], by_window.std()[sizable])
    )
    return np.asarray((means**2 + spreads**2).max().fillna(0))
