"""Ask whether the model is served something other than it was trained on.

Bugs, and a holdout from production, are then unlike the training rows by a unit, a swap or a
recoding. The training table is right in that case, and must be left alone.
"""

from dataclasses import replace

import numpy as np

from modelblame.arrays import spaced
from modelblame.diagnosis.case import CLEAR, Case, GroupFacts
from modelblame.diagnosis.judge import Verdict, judge
from modelblame.diagnosis.search.comparing import compared, luck_of, some_of
from modelblame.diagnosis.search.suspects import Suspect, Witness
from modelblame.diagnosis.search.training import TrainingSearch

_FEWEST_ROWS, _MOST_ROWS = 5, 1500
# The share of a column's values that must be strange, or else of the loss that a usual mistake
# must account for. Bugs are picked for their loss, so almost any change lowers it a little.
_STRANGE, _NEARLY_ALL = 0.15, 0.85


def serving_fault(search: TrainingSearch, witness: Witness) -> Suspect | None:
    sample = search.sample
    rows = np.flatnonzero(sample.holdout if witness == "holdout" else sample.bugs)
    if len(rows) < _FEWEST_ROWS or not sample.layout.scalars:
        return None
    peers = np.flatnonzero(some_of(search.others, 0.25))
    layout, group = sample.layout, GroupFacts(served=True, is_all_served=witness == "bugs")
    if (clock := sample.clock) is not None:  # They may all be from one later season.
        luck = luck_of(search.fit, clock.days, search.others, clock.count, search.others)
        layout, group = (
            layout.without(clock.trends),
            replace(group, luck=luck, named_by=(*clock.calendar,)),
        )
    rows, peers = (own[spaced(len(own), _MOST_ROWS)] for own in (rows, peers))
    case = compared(sample, layout, rows, peers, search.others, group)
    verdict = judge(case, lambda own: _shows_in_the_cells(case, own), features_only=True)
    if verdict is None:
        return None
    suspect = Suspect.of({}, len(rows), case, verdict, witness)
    # A faulty feed is often served too, and its rows are then the bugs. That is one fault, not two.
    known = {own.columns for own in search.findings.suspects if own.side == "training"}
    return None if suspect.columns in known else suspect


def _shows_in_the_cells(case: Case, verdict: Verdict) -> bool:
    explanation = verdict.explanation
    if explanation.last_resort:
        return False
    if explanation.mended is None:
        return verdict.evident and explanation.repairs[0].where == {} and verdict.z > 2
    if verdict.evident or explanation.fault == "swapped":
        return explanation.fault != "offset" or verdict.z > CLEAR
    strange = np.mean([case.strange_share(name) for name in explanation.columns])
    if explanation.complexity > 10:
        return False
    usual = explanation.fault == "scaled" and explanation.complexity <= 2.5
    return bool(strange > _STRANGE or (usual and verdict.share > _NEARLY_ALL))
