"""What running one check finds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from modelblame.arrays import Mask
from modelblame.contract.evaluations import GroupValue
from modelblame.data.tables.dataset import Dataset
from modelblame.evaluation.intervals import Interval
from modelblame.evaluation.scored import Scored


@dataclass(frozen=True)
class Setting:
    """`holdout` carries the model under test."""

    holdout: Scored
    seed: int
    #: The check's place in the request, for errors.
    field: str
    #: False skips the intervals, which take most of the time.
    thorough: bool = True


@dataclass(frozen=True)
class Finding:
    passed: bool
    value: float | None
    rows: int = 0
    failing_ids: list[str] = field(default_factory=list)
    #: Failing inputs whose correct label is known.
    bugs: list[Dataset] = field(default_factory=list)
    interval: Interval = (None, None)
    groups: list[GroupValue] = field(default_factory=list)
    note: str | None = None


#: A gate that measured nothing must not open.
NO_ROWS = Finding(False, None, note="No row meets the condition, so nothing was checked.")


def counted(scored: Scored, failing: Mask, allowed: int, **more: Any) -> Finding:
    ids = scored.examples.ids_of(np.flatnonzero(failing))
    return Finding(len(ids) <= allowed, len(ids), len(scored), ids, **more)


def errors_of(scored: Scored, among: Mask | bool = True) -> Dataset:
    return scored.examples.subset(np.flatnonzero(scored.wrong & among))
