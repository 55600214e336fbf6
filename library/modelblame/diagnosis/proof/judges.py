"""Choose the holdout rows that may judge some repairs.

A holdout often comes from the same faulty pipeline, and its faulty rows would vote against a right
repair. So the rows of a repaired group are looked at first. If they show the fault they are mended,
or left out where the action cannot mend them. If they do not, they stay as they are.

Neither the deployed model nor the refit can say which it is, as each has learned its own table. A
reference that saw none of the groups does.

A repair of the whole table leaves no rows to check it by. Any such change, right or wrong, would
win on a holdout that was changed to match. So rows like the unrepaired table's are left out.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Ints, Mask
from modelblame.contract.conditions import Where
from modelblame.contract.repairs import Repair
from modelblame.data.decisions.repairs import example_hashes
from modelblame.data.decisions.standing import Decisions, apply_to_all
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.expectations.columns import ColumnModel
from modelblame.diagnosis.expectations.layout import numbers
from modelblame.diagnosis.expectations.reference import Reference
from modelblame.diagnosis.search.comparing import some_of
from modelblame.diagnosis.search.sample import Sample, for_the_model
from modelblame.errors import InputError
from modelblame.model.deployed import Model
from modelblame.retraining.outcomes import on_holdout

_FEWEST_TEACHERS = 40
# In standard errors: a difference that is part of a fault's signature.
_MARKED = 3.0


@dataclass(frozen=True)
class Judges:
    #: The holdout as it should have been. A weight says how many rows one stands for.
    rows: Dataset
    #: Where each of them is in the holdout.
    places: Ints
    #: (holdout rows,): those that showed a fault, whether they were mended or left out.
    faulty: Mask

    @property
    def left_out(self) -> int:
        return len(self.faulty) - len(self.places)

    @property
    def mended(self) -> int:
        return int(self.faulty[self.places].sum())

    def only(self, allowed: Mask) -> "Judges":
        """Those among these of the holdout's rows."""
        kept = np.flatnonzero(allowed[self.places])
        places = (np.cumsum(allowed) - 1)[self.places[kept]]
        return Judges(self.rows.subset(kept), places, self.faulty[allowed])


def judges_of(
    holdout: Columns, repairs: Sequence[Repair], sample: Sample | None, model: Model
) -> Judges:
    """`sample` holds the training rows as they were before these repairs, and the holdout's.

    `model` is the deployed one. Mended rows stay only if it can predict them.
    """
    size = len(holdout.dataset)
    places, faulty = np.arange(size), np.zeros(size, dtype=bool)
    bench = None if sample is None or not repairs else _Bench(sample, repairs, model)
    for repair in repairs if bench is not None else ():
        assert bench is not None
        with suppress(InputError):  # The holdout may lack the group's rows, or its columns.
            if (remedy := bench.remedy(repair)) is not None:
                edits = Decisions().adding(remedy, holdout).edits_to(holdout)
                faulty[places[holdout.meet(remedy.where)]] = True
                places = places[edits.kept(len(places))]
                holdout = replace(holdout, dataset=edits.apply(holdout.dataset))
    return Judges(holdout.dataset, places, faulty)


class _Bench:
    def __init__(self, sample: Sample, repairs: Sequence[Repair], model: Model) -> None:
        self.sample, self.model = sample, model
        rests = [sample.training & ~self._rows_of(own) for own in repairs]
        rests = [rest for rest in rests if rest.sum() >= _FEWEST_TEACHERS]
        others = np.all([sample.training, *rests], axis=0)
        #: The rows that show what to expect.
        self.others = others = others if others.sum() >= _FEWEST_TEACHERS else sample.training
        peers = some_of(others, 0.25)
        self.peers, teachers = sample[peers], sample[others & ~peers]
        self.reference = Reference(sample.layout, teachers).calibrated_on(self.peers)
        self.columns = ColumnModel(sample.layout, teachers.table)

    def remedy(self, repair: Repair) -> Repair | None:
        """What to do to the holdout's rows of this group: the repair, their removal, or nothing."""
        sample, where = self.sample, self._group_of(repair)
        inside = self._rows_of(repair)
        ours, theirs = sample[inside], sample[sample.meets(where)]
        if not (len(ours) and len(theirs)):
            return None
        names = repair.action.writes(sample.layout.label_column)
        faulty, usual = (self._signals(rows, ours, names) for rows in (ours, self.peers))
        mendable, checkable = repair.action.mends_other_tables, not (inside & self.others).any()
        if mendable and not checkable:
            usual = self._signals(self._mended(repair, ours), ours, names)
        spreads = np.maximum(np.sqrt((faulty.var(axis=0) + usual.var(axis=0)) / 2), 0.1)
        marks = (faulty.mean(axis=0) - usual.mean(axis=0)) / spreads
        marks *= np.abs(marks) > _MARKED * np.sqrt(1 / len(faulty) + 1 / len(usual))

        def shown_by(rows: Dataset) -> bool:
            means = np.average(self._signals(rows, ours, names), 0, rows.weights)
            return bool((means - usual.mean(axis=0)) / spreads @ marks > marks @ marks / 2)

        if not shown_by(theirs):
            return None
        if mendable and checkable:
            if self._makes_labels_fit_worse(repair, ours):
                return None  # The rows are different, but honestly so.
            mended = self._mended(repair, theirs)
            if not shown_by(mended) and self._can_be_predicted(mended):
                return repair
        return Repair(where=where, remove=True)

    def _can_be_predicted(self, rows: Dataset) -> bool:
        """A repair may bring gaps or categories that the deployed model refuses."""
        try:
            on_holdout(self.model, for_the_model(rows))
        except InputError:
            return False
        return True

    def _rows_of(self, repair: Repair) -> Mask:
        return self.sample.drawn(self.sample.whole.meet(self._group_of(repair)))

    def _group_of(self, repair: Repair) -> Where:
        """A class that a repair singles out cannot be judged without the group's other classes."""
        label = self.sample.layout.label_column
        return {name: own for name, own in repair.where.items() if name != label}

    def _mended(self, repair: Repair, rows: Dataset) -> Dataset:
        columns = replace(self.sample.whole, dataset=rows, id_column=None)
        if (label := columns.label_column) not in repair.where:
            return apply_to_all(repair, columns)
        narrowed = repair.model_copy(update={"where": {label: repair.where[label]}})
        return Decisions().adding(narrowed, columns).edits_to(columns).apply(rows)

    def _makes_labels_fit_worse(self, repair: Repair, rows: Dataset) -> bool:
        mended = self._mended(repair, rows)
        if len(mended) < len(rows) or mended.weights is not rows.weights:
            return False
        gains = self.reference.fit_of(rows).misfit - self.reference.fit_of(mended).misfit
        gaps = mended.table.isna().sum().sum() > rows.table.isna().sum().sum()
        return not gaps and bool(gains.mean() < -2 * gains.std() / np.sqrt(len(gains)))

    def _signals(self, rows: Dataset, group: Dataset, written: list[str]) -> Floats:
        """(rows, signals): what a fault moves. Only the `written` columns may just be different."""
        fit, table = self.reference.fit_of(rows), rows.table
        copies = pd.Series(example_hashes(rows, self.sample.whole.signature)).duplicated(keep=False)
        found = [fit.surprise, *fit.residuals.T, copies.to_numpy()]
        for name in self.columns.names:
            if name in self.columns.amounts or name in written:
                found.append(self.columns.is_unknown(name, table[name]) | table[name].isna())
            commonest = group.table[name].value_counts(normalize=True).head(1)
            heaped = name in self.columns.amounts and commonest.sum() > 0.5
            if heaped or (name in written and name not in self.columns.amounts):
                found.append(table[name].isin(commonest.index))
            elif name in written:
                found.append(np.nan_to_num(self.columns.known[name].scores(numbers(table[name]))))
        return np.column_stack(found).astype(float)
