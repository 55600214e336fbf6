"""Prove a serving fault: correct the served rows, and see how the deployed model does on them."""

from dataclasses import dataclass, replace

import numpy as np

from modelblame.arrays import spaced
from modelblame.complaints import Bugs
from modelblame.contract.diagnoses import CauseVerification
from modelblame.contract.repairs import Repair
from modelblame.data.decisions.standing import apply_to_all
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.proof.refits import CLEAR, paired_z
from modelblame.errors import InputError
from modelblame.model.deployed import Model

_FEWEST_ROWS, _MOST = 8, 0.5


@dataclass(frozen=True)
class Correction:
    #: Of the served rows' excess loss, the share that it removes. None if it could not be tried.
    share: float | None
    verification: CauseVerification | None
    helps: list[str]
    #: Why it is not proven, if it is not.
    doubt: str | None


def try_correction(
    model: Model, correction: Repair, served: Columns, unread: np.ndarray, training: Dataset
) -> Correction:
    """Only the `unread` rows, which took no part in finding it, can prove it."""
    if not correction.action.mends_other_tables or correction.fill:
        return Correction(None, None, [], "the real values are lost, so it cannot be tried")
    rows = served.dataset
    try:
        mended = apply_to_all(correction, replace(served, id_column=None))
        old, new = (Bugs(own).measure(model) for own in (rows, mended))
    except InputError as reason:
        return Correction(None, None, [], str(reason))
    usual = np.median(Bugs(training.subset(spaced(len(training), 2000))).measure(model).losses)
    gain, excess = (old.losses - new.losses).mean(), old.losses.mean() - usual
    share = gain / excess if excess > 0 else 0.0
    fixed = old.unmet & ~new.unmet
    helps = rows.ids_of(np.flatnonzero(fixed | (new.losses < 0.95 * old.losses)))
    before, after, doubt = old.losses[unread], new.losses[unread], None
    if unread.sum() < _FEWEST_ROWS:
        doubt = "too few rows are left to try it on; send more bugs"
    elif paired_z(before, after) <= CLEAR or after.mean() - usual > _MOST * (before.mean() - usual):
        doubt = "its correction does not remove most of the excess loss"
    verification = CauseVerification(int(fixed.sum()), None)
    return Correction(float(np.clip(share, 0, 1)), verification, helps, doubt)
