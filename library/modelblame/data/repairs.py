"""Repairs as edits: which rows one touches, what it does to them, and when it is refused."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Ints, Mask
from modelblame.contract.repairs import LabelChange, Repair
from modelblame.contract.signature import LARGEST_NUMBER, Signature
from modelblame.contract.spelling import match_columns
from modelblame.data.conditions import Columns
from modelblame.data.dataset import Dataset
from modelblame.data.edits import Edits, Relabelling, Scaling
from modelblame.data.identity import content_hashes
from modelblame.errors import InputError, listing, show


@dataclass(frozen=True)
class BoundRepair:
    """A repair in a dataset's own spelling, with the rows that it touches."""

    repair: Repair
    rows: Ints
    #: Rows that it touched in an earlier version, and that have changed since. It leaves them be.
    spared: Ints = field(default_factory=lambda: np.empty(0, np.intp))


def bind_repair(
    repair: Repair, columns: Columns, standing: Sequence[BoundRepair], made: Sequence[BoundRepair]
) -> BoundRepair:
    """Find a repair's rows, but for those that an earlier one has treated the same way.

    The `standing` repairs are yet to be made in the dataset, and the `made` ones are part of it.

    Raises `InputError` if it would touch no row, or names what the dataset lacks.
    """
    repair, met = spelt_for(repair, columns), columns.meet(repair.where)
    if not met.any():
        raise InputError(
            "No training row meets where. Check its values and their spelling.", "where"
        )
    for earlier in (*made, *standing):
        if earlier.repair.action == repair.action:
            met[earlier.rows] = False
        if _would_repeat(repair, earlier.repair):
            met[earlier.spared] = False
    if not met.any():
        raise InputError("An earlier repair has already done this to all of these rows.", "where")
    if repair.relabel:
        old = [columns.signature.check_label(c.label, "relabel") for c in repair.relabel]
        met &= np.isin(_edits_of(standing, columns).labels.applied_to(columns.dataset.targets), old)
    if repair.deduplicate:
        met &= repeats_among(columns, met, _edits_of(standing, columns).removed)
    if not met.any():
        lack = "has a label in relabel" if repair.relabel else "repeats another row"
        raise InputError(f"None of the rows that meet where {lack}.", "where")
    return BoundRepair(repair, np.flatnonzero(met))


def repair_edits(
    repairs: Sequence[BoundRepair], targets: Array, signature: Signature, label_column: str
) -> Edits:
    """The edits of some repairs, made in order on a dataset with these (n,) targets."""
    edits = Edits()
    for bound in repairs:
        repair, rows = bound.repair, bound.rows
        if repair.removes:
            edits = edits.then(Edits(removed=rows))
            continue
        old = edits.labels.applied_to(targets)[rows]
        new = repaired_targets(repair, signature, label_column, old)
        scalings = (Scaling(rows, n, f) for n, f in repair.scale.items() if n != label_column)
        edits = edits.then(Edits(Relabelling(rows, new)[new != old], scalings=tuple(scalings)))
    return edits


def repaired_targets(repair: Repair, signature: Signature, label_column: str, old: Array) -> Array:
    """What a repair makes of some rows' class codes or values."""
    new = old * repair.scale[label_column] if label_column in repair.scale else old.copy()
    for change in repair.relabel:
        code, new_code = (
            signature.check_label(x, "relabel") for x in (change.label, change.new_label)
        )
        new[old == code] = new_code
    return np.asarray(new)


def require_trainable(edits: Edits, targets: Array, signature: Signature, field: str) -> None:
    """Refuse edits that leave no table to train on, or take a class's last rows."""
    left = np.delete(edits.labels.applied_to(targets), edits.removed)
    if len(left) < 2:
        raise InputError("That would leave the training table empty, or with one row.", field)
    if signature.classes is None:
        if not (np.abs(left) <= LARGEST_NUMBER).all():
            raise InputError("That would make labels too large to train on.", field)
    elif len(lost := np.setdiff1d(targets, left)):
        raise InputError(
            f"That would leave the class {listing(map(signature.label, lost))} with no rows.", field
        )


def from_repaired_sources(columns: Columns, repairs: Iterable[Repair]) -> Mask:
    """(rows,): another table's rows that are of a repaired group, and so may have its fault too.

    A condition on features alone names no source, and repeats do no harm outside training.
    """
    features = [feature.name for feature in columns.signature.features if feature.required]
    met = np.zeros(len(columns.dataset), dtype=bool)
    for repair in repairs:
        if (
            len(match_columns(repair.where, features)) < len(repair.where)
            and not repair.deduplicate
        ):
            with suppress(InputError):  # That table need not say where its rows are from.
                met |= columns.meet(repair.where)
    return met


def example_hashes(dataset: Dataset, signature: Signature) -> Array:
    """(n,): equal for rows with the same features and the same label."""
    content = content_hashes(dataset.table, signature.features)
    pairs = pd.DataFrame({"content": content, "target": dataset.targets})
    return np.asarray(pd.util.hash_pandas_object(pairs, index=False))


def _would_repeat(repair: Repair, earlier: Repair) -> bool:
    """Another removal has its own reason, which may still hold for a row that has changed."""
    return repair.action == earlier.action and (not repair.removes or repair.where == earlier.where)


def repeats_among(columns: Columns, met: Mask, removed: Ints) -> Mask:
    """The rows that repeat an earlier one that stays. Those not `met` count as the earliest."""
    order = np.argsort(met, kind="stable")
    order, repeats = order[~np.isin(order, removed)], np.zeros(len(met), dtype=bool)
    repeats[order] = pd.Series(
        example_hashes(columns.dataset, columns.signature)[order]
    ).duplicated()
    return repeats


def _edits_of(repairs: Sequence[BoundRepair], columns: Columns) -> Edits:
    return repair_edits(repairs, columns.dataset.targets, columns.signature, columns.label_column)


def spelt_for(repair: Repair, columns: Columns) -> Repair:
    """With the dataset's own names and labels, so that equal actions compare equal."""
    scale = {_scalable(name, factor, columns): factor for name, factor in repair.scale.items()}
    spelt = columns.signature.spelt
    relabel = [
        LabelChange(
            label=spelt(change.label, f"relabel[{place}].label"),
            new_label=spelt(change.new_label, f"relabel[{place}].new_label"),
        )
        for place, change in enumerate(repair.relabel)
    ]
    if len(scale) < len(repair.scale) or len({c.label for c in relabel}) < len(relabel):
        raise InputError("Name each column in scale, and each label in relabel, only once.", "body")
    if any(change.label == change.new_label for change in relabel):
        raise InputError("relabel gives a label itself as its new_label.", "relabel")
    relabel.sort(key=lambda change: str(change.label))
    return repair.model_copy(update={"scale": scale, "relabel": relabel})


def _scalable(name: str, factor: float, columns: Columns) -> str:
    found, cells = columns.find(name, "scale"), columns.cells(name, "scale")
    if found == columns.id_column or cells.dtype.kind not in "iuf":
        raise InputError(
            f"scale names {show(name)}, which is not a column of amounts.", "scale", name
        )
    if abs(float(cells.abs().max()) * factor) > LARGEST_NUMBER:
        raise InputError(f"scale would make {show(name)} too large to train on.", "scale", name)
    return found
