"""The rows beyond the training table: a holdout, bugs and traffic.

The search reads half of their labels. The other half is kept for proving what it finds.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Ints, Mask, spaced
from modelblame.complaints import Bugs
from modelblame.contract.conditions import Where
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.traffic import Traffic
from modelblame.diagnosis.chance import generator
from modelblame.diagnosis.proof.corrections import Served
from modelblame.diagnosis.search.clock import steps_of
from modelblame.diagnosis.search.suspects import Suspect
from modelblame.errors import InputError
from modelblame.model.deployed import Model

# Fewer rows are all needed to find a cause, and leave none to prove it on.
_FEWEST_TO_SPLIT = 24
_FEWEST_FOR_A_HOLDOUT, _FEWEST_ORDINARY, _MOST_TRIED = 200, 100, 10_000


@dataclass(frozen=True)
class Witnesses:
    training: Columns
    holdout: Dataset | None
    bugs: Dataset | None
    traffic: Traffic | None

    @cached_property
    def labelled_traffic(self) -> Dataset | None:
        """The asked rows that have labels, if they are enough to stand in for a holdout."""
        if self.traffic is None:
            return None
        rows = np.flatnonzero(self.traffic.asked & self.traffic.labelled)
        return self.traffic.rows.subset(rows) if len(rows) >= _FEWEST_FOR_A_HOLDOUT else None

    @cached_property
    def unread_traffic(self) -> Mask:
        traffic = self.traffic
        assert traffic is not None
        rows = np.flatnonzero(traffic.asked & traffic.labelled)
        return np.isin(np.arange(len(traffic.rows)), rows[unread(len(rows))])

    def served(self, suspect: Suspect) -> Served:
        """The rows of a suspect that was found among the witnesses."""
        if suspect.witness != "traffic":
            rows = self.bugs if suspect.witness == "bugs" else self.holdout
            assert rows is not None
            ordinary = self._ordinary(None if suspect.witness == "holdout" else self.holdout)
            return Served(
                self.columns_of(rows), np.ones(len(rows), bool), unread(len(rows)), None, ordinary
            )
        traffic = self.traffic
        assert traffic is not None
        where = suspect.repairs[0].where if suspect.side == "serving" else suspect.where
        inside = self.columns_of(traffic.rows).meet(where)
        places = np.flatnonzero(inside & traffic.asked)
        places = places[spaced(len(places), _MOST_TRIED)]
        others = np.flatnonzero(~inside & (traffic.labelled | (not traffic.labelled[places].any())))
        enough = len(others) >= _FEWEST_ORDINARY
        return Served(
            self.columns_of(traffic.rows.subset(places)),
            traffic.labelled[places],
            self.unread_traffic[places],
            None if traffic.times is None else days_of(traffic.times)[places],
            self._ordinary(traffic.rows.subset(others) if enough else self.holdout),
        )

    def count(self, where: Where) -> int:
        """How many of the asked rows meet a condition. It is an estimate if they are a sample."""
        traffic = self.traffic
        assert traffic is not None
        share = float(self.columns_of(traffic.rows).meet(where)[traffic.asked].mean())
        return round(share * traffic.total)

    def in_own_loss(self, model: Model, groups: list[Where], excess: Floats) -> Floats:
        """Each group of traffic's excess loss under the model, if labels tell, or else `excess`.

        The search bounds a row's loss, but a sentinel can raise the model's own a millionfold.
        A row counts for its first group, and faults of the same group keep their proportions.
        """
        if (rows := self.labelled_traffic) is None:
            return excess
        try:
            losses, usual = (
                Bugs(own).measure(model, "traffic").losses
                for own in (rows, self._ordinary(self.holdout))
            )
        except InputError:  # The fault may be a value that the model cannot take.
            return excess
        found, taken = np.zeros(len(groups)), np.zeros(len(rows), dtype=bool)
        for where in groups:
            inside = self.columns_of(rows).meet(where) & ~taken
            same = excess * [own == where for own in groups]
            found += max((losses[inside] - usual.mean()).sum(), 0) * same / same.sum()
            taken |= inside
        return found if found.any() else excess

    def days(self, rows: Dataset | None, column: str | None) -> Ints | None:
        """The day of each row, if the rows have this column of times."""
        if rows is not None and column is not None:
            with suppress(InputError):
                return days_of(self.columns_of(rows).cells(column, "where"))
        return None

    def columns_of(self, rows: Dataset) -> Columns:
        return replace(self.training, dataset=rows, id_column=None)

    def _ordinary(self, rows: Dataset | None) -> Dataset:
        rows = self.training.dataset if rows is None else rows
        return rows.subset(spaced(len(rows), _MOST_TRIED // 4))


def unread(size: int) -> Mask:
    return np.asarray((generator().permutation(size) % 2 == 1) & (size >= _FEWEST_TO_SPLIT))


def read(rows: Dataset | None) -> Dataset | None:
    return None if rows is None else rows.subset(np.flatnonzero(~unread(len(rows))))


def days_of(times: pd.Series) -> Ints:
    codes, distinct = pd.factorize(times, sort=True)
    return np.asarray(np.append(steps_of(distinct), -1)[codes] if len(distinct) else codes)
