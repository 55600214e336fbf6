"""Try a serving fault's correction on the served rows, with the deployed model."""

from dataclasses import dataclass, replace

import numpy as np

from modelblame.arrays import Floats, Ints, Mask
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
_TOO_FEW = "too few labelled rows are left to try it on"
_TOO_LITTLE = "it does not account for most of the rows' excess loss"
NO_LABELS = "without labels, nothing shows that the model would do better"


@dataclass(frozen=True)
class Served:
    """Some served rows that have a fault, beside ordinary rows."""

    columns: Columns
    labelled: Mask
    #: The labelled rows that took no part in finding the fault. Only they can prove it.
    unread: Mask
    days: Ints | None
    #: Labelled rows that are free of the fault, and that the model has not seen if any can be had.
    ordinary: Dataset


@dataclass(frozen=True)
class Correction:
    #: Why it is not proven, if it is not.
    doubt: str | None
    #: The share of the rows' excess loss that it removes, or without labels of the change in their
    #: mean prediction. None if it could not be tried.
    share: float | None = None
    verification: CauseVerification | None = None
    helps: tuple[str, ...] = ()


def try_correction(model: Model, correction: Repair, served: Served) -> Correction:
    try:
        if served.labelled.sum() < _FEWEST_ROWS:
            doubt = _TOO_FEW if served.labelled.any() else NO_LABELS
            return Correction(doubt, _share_of_the_change(model, correction, served))
        if correction.fill:
            return _by_its_cost(model, correction, served)
        return _by_its_gain(model, correction, served)
    except InputError as reason:
        return Correction(str(reason))


def _by_its_gain(model: Model, correction: Repair, served: Served) -> Correction:
    known = np.flatnonzero(served.labelled)
    rows, unread = served.columns.dataset.subset(known), served.unread[known]
    mended = apply_to_all(correction, replace(served.columns, dataset=rows))
    old, new = (Bugs(own).measure(model) for own in (rows, mended))
    usual = min(_losses(model, served.ordinary).mean(), new.losses.mean())
    before, after, doubt = old.losses[unread], new.losses[unread], None
    days = None if served.days is None else served.days[known][unread]
    if unread.sum() < _FEWEST_ROWS:
        doubt = _TOO_FEW
    elif paired_z(before, after, days) <= CLEAR or _share(before, after, usual) < _MOST:
        doubt = _TOO_LITTLE
    fixed = old.unmet & ~new.unmet
    helps = rows.ids_of(np.flatnonzero(fixed | (new.losses < 0.95 * old.losses)))
    verification = CauseVerification(int(fixed.sum()), None)
    return Correction(doubt, _share(old.losses, new.losses, usual), verification, (*helps,))


def _by_its_cost(model: Model, correction: Repair, served: Served) -> Correction:
    """Lost values cannot be put back, so the same value is put into the ordinary rows."""
    usual, spoilt = (
        _losses(model, own) for own in (served.ordinary, _stuck_alike(correction, served))
    )
    losses = _losses(model, served.columns.dataset.subset(np.flatnonzero(served.labelled)))
    unread, cost = losses[served.unread[served.labelled]], (spoilt - usual).mean()
    share = float(np.clip(cost / max(losses.mean() - usual.mean(), 1e-300), 0, 1))
    if len(unread) < _FEWEST_ROWS:
        return Correction(_TOO_FEW, share)
    raised = paired_z(unread, np.full(len(unread), usual.mean())) > CLEAR
    return Correction(
        None if raised and paired_z(spoilt, usual) > CLEAR and share >= _MOST else _TOO_LITTLE,
        share,
    )


def _share_of_the_change(model: Model, correction: Repair, served: Served) -> float:
    """By the mean of each of the model's outputs."""
    rows, ordinary = served.columns.dataset, served.ordinary
    faulty, right = rows, ordinary
    if correction.fill:
        faulty = _stuck_alike(correction, served)
    else:
        right = apply_to_all(correction, served.columns)
    now, usual, high, low = (
        model.predict(own.inputs(), "traffic").outputs.mean(axis=0)
        for own in (rows, ordinary, faulty, right)
    )
    change = now - usual
    return float(np.clip((high - low) @ change / max(change @ change, 1e-300), 0, 1))


def _stuck_alike(correction: Repair, served: Served) -> Dataset:
    """The ordinary rows, with the value that the served ones are stuck at."""
    table, stuck = served.ordinary.table, served.columns.dataset.table
    values = {
        name: stuck[name].mode(dropna=False).iloc[[0] * len(table)] for name in correction.fill
    }
    return replace(served.ordinary, table=table.assign(**{n: v.array for n, v in values.items()}))


def _losses(model: Model, rows: Dataset) -> Floats:
    return Bugs(rows).measure(model, "traffic").losses


def _share(before: Floats, after: Floats, usual: float) -> float:
    excess = before.mean() - usual
    return float(np.clip((before - after).mean() / excess, 0, 1)) if excess > 0 else 0.0
