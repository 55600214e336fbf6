"""`missing`: a filter has dropped most rows of one class. The rows that are left are right.

That multiplies the class's odds by the share that was kept, whatever the features. Wrong labels
look different: they also reach the rows that are sure to be of the class.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from modelblame.arrays import Floats
from modelblame.contract.repairs import Repair
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.explanation import Explanation
from modelblame.diagnosis.faults.units import rounded
from modelblame.errors import show

_KEPT = np.geomspace(0.005, 1, 120)
# A smaller loss of rows is within what sources honestly differ by.
_MOST_KEPT = 0.4
# In nats. The features of the rows that are left may also differ for honest reasons.
_MOST_SAY_OF_FEATURES = 5.0


def explain(case: Case) -> Iterator[Explanation]:
    fit, layout = case.fit, case.layout
    if not (fit.has_classes and case.labels_are_odd) or layout.label_column in case.rows.table:
        return
    counts = np.bincount(fit.labels, minlength=layout.n_classes)
    code = int(np.argmin((counts + 1) / (fit.expected.sum(axis=0) + 1)))
    chances = fit.expected[:, code]
    remaining = 1 - chances + _KEPT[:, None] * chances
    kept = float(_KEPT[np.argmax(counts[code] * np.log(_KEPT) - np.log(remaining).sum(axis=1))])
    if kept > _MOST_KEPT:
        return

    def channel(chances: Floats) -> Floats:
        weights = chances * np.where(np.arange(layout.n_classes) == code, kept, 1)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    # A filter also leaves fewer rows whose features suggest the class.
    usual = 1 - (1 - kept) * case.usual.expected[:, code].mean()
    thinned = np.log((1 - (1 - kept) * chances) / usual).sum()
    label = layout.signature.label(code)
    explanation = Explanation(
        "missing",
        f"about {1 - kept:.0%} of the rows labelled {show(label, 30)} are missing, as if a filter "
        "had dropped them",
        (Repair(where={}, remove=True),),
        complexity=2 - float(np.clip(thinned, -_MOST_SAY_OF_FEATURES, _MOST_SAY_OF_FEATURES)),
        channel=channel,
    )
    if counts[code]:
        weight = Repair(where={layout.label_column: label}, weight=rounded(1 / kept, 2))
        explanation = replace(explanation, repairs=(weight, *explanation.repairs))
    yield explanation
