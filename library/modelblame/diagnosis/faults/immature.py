"""`immature`: the newest rows have a default label, because their outcome had not arrived."""

from collections.abc import Iterator

import numpy as np

from modelblame.arrays import Floats
from modelblame.contract.repairs import Repair
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.explanation import Explanation
from modelblame.errors import show

# The other labels are at most this share as frequent as they should be.
_ARRIVED = 0.35
# It is evident if next to none have arrived, for this many times longer than ever before.
_NONE, _LONGER = 0.1, 3


def explain(case: Case) -> Iterator[Explanation]:
    if not case.group.is_newest:
        return
    labels, counts = np.unique(case.rows.targets, return_counts=True)
    default, share = labels[counts.argmax()], counts.max() / counts.sum()
    if case.fit.has_classes:
        usual = float(case.fit.expected[:, default].mean())
    else:
        usual = float((case.peers.targets == default).mean())
    if (arrived := (1 - share) / max(1 - usual, 1e-9)) > _ARRIVED:
        return

    def channel(chances: Floats) -> Floats:
        return np.asarray(arrived * chances + (1 - arrived) * np.eye(chances.shape[1])[default])

    shown = show(case.layout.signature.label(default), 30).removesuffix(".0")
    yield Explanation(
        "immature",
        f"{share:.0%} of the newest rows are labelled {shown}, where their features imply "
        f"{usual:.0%}, as if their outcome had not yet arrived",
        (Repair(where={}, remove=True),),
        complexity=0,
        accounts_for=1,
        evident=arrived < _NONE and counts.max() > _LONGER * case.group.longest_run,
        channel=channel if case.fit.has_classes else None,
        shows=None if case.fit.has_classes else lambda rows: rows.targets == default,
    )
