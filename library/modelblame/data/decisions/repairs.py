"""One repair on one table: which rows it covers, what it makes of them, and when it is refused."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Ints, Mask
from modelblame.contract.repairs import LabelChange, Repair
from modelblame.contract.signature import LARGEST_NUMBER, Signature
from modelblame.contract.spelling import match_columns
from modelblame.data.comparing.equality import combined, keys
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.identity import row_keys
from modelblame.errors import InputError, show

ALREADY_DONE = (
    "An earlier repair has already done this to all of these rows, or has changed the same column "
    "in them. To change them in another way, undo that repair first."
)
_LARGEST_EXACT_INTEGER = 2**53


@dataclass(frozen=True)
class BoundRepair:
    """A repair in a table's own spelling, with the rows that it covers.

    These are found once. Which of them it changes depends on the other `Decisions`.
    """

    repair: Repair
    rows: Ints
    #: Rows that it covered in an earlier version, and that have changed since. It leaves them be.
    spared: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    #: (2, m), if it deduplicates: its rows and all their copies, above a number for each group.
    copies: Ints = field(default_factory=lambda: np.empty((2, 0), np.intp))


def bind_repair(repair: Repair, columns: Columns, earlier: Sequence[BoundRepair]) -> BoundRepair:
    """Find the rows that a repair covers, given the `earlier` repairs that stand.

    Raises `InputError` if it covers no row, or names what the table lacks.
    """
    repair, met = spelt_for(repair, columns), columns.meet(repair.where)
    if not met.any():
        raise InputError(
            "No training row meets where. Check its values and their spelling.", "where"
        )
    for other in earlier:
        if _would_repeat(repair, other.repair, columns.label_column):
            met[other.spared] = False
    if not met.any():
        raise InputError(ALREADY_DONE, "where")
    if repair.relabel:
        old = [columns.signature.check_label(c.label, "relabel") for c in repair.relabel]
        met &= np.isin(columns.dataset.targets, old)
    if not len((bound := covering(repair, columns, met)).rows):
        lack = "has a label in relabel" if repair.relabel else "repeats another row"
        raise InputError(f"None of the rows that meet where {lack}.", "where")
    return bound


def covering(repair: Repair, columns: Columns, rows: Mask) -> BoundRepair:
    """The repair on these rows. One that deduplicates covers only those that have a copy."""
    if not repair.deduplicate:
        return BoundRepair(repair, np.flatnonzero(rows))
    groups = pd.factorize(example_hashes(columns.dataset, columns.signature))[0]
    covered = np.flatnonzero(rows & (np.bincount(groups)[groups] > 1))
    members = np.flatnonzero(np.isin(groups, groups[covered]))
    return BoundRepair(repair, covered, copies=np.stack([members, groups[members]]))


def repaired_targets(repair: Repair, signature: Signature, label_column: str, old: Array) -> Array:
    """What a repair makes of some rows' class codes or values."""
    new = old * repair.scale[label_column] if label_column in repair.scale else old.copy()
    for change in repair.relabel:
        code, new_code = (
            signature.check_label(x, "relabel") for x in (change.label, change.new_label)
        )
        new[old == code] = new_code
    return np.asarray(new)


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
    [content] = row_keys([dataset.table], [own.name for own in signature.features if own.required])
    return combined(content, keys(pd.Series(dataset.targets))[0])


def _would_repeat(repair: Repair, earlier: Repair, label_column: str) -> bool:
    """Whether a repair must also leave alone the rows that an earlier one has spared.

    Their values may have been put right upstream. A removal with another condition has a reason
    of its own, which may still hold for a row that has changed.
    """
    if set(repair.writes(label_column)) & set(earlier.writes(label_column)):
        return True
    return (repair.action, repair.where) == (earlier.action, earlier.where)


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
    largest = max(abs(float(end)) for end in (cells.min(), cells.max())) if cells.count() else 0.0
    limit = LARGEST_NUMBER
    if cells.dtype.kind == "f":
        limit = min(limit, float(np.finfo(f"f{cells.dtype.itemsize}").max))
    elif largest >= _LARGEST_EXACT_INTEGER:
        raise InputError(
            f"scale names {show(name)}, whose integers are too long to multiply without losing "
            "digits. Scale it where the table is made.",
            "scale",
            name,
        )
    if largest * abs(factor) > limit:
        raise InputError(f"scale would make {show(name)} too large to train on.", "scale", name)
    return found
