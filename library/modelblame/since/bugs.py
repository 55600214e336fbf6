"""The bugs that are new: inputs that the earlier version got right, and this one gets wrong."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from modelblame.arrays import Ints, Mask, top
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import InputError, listing
from modelblame.since.versions import Versions

MOST_BUGS = 1000


@dataclass(frozen=True)
class Bugs:
    #: None if there are none.
    rows: Dataset | None
    #: (bugs,): those that are new. None if the earlier version cannot tell.
    new: Mask | None
    warnings: list[str]
    #: The positions of the holdout's rows that are among them.
    held: Ints = field(default_factory=lambda: np.empty(0, np.intp))


def named_bugs(versions: Versions, bugs: Dataset, warnings: list[str]) -> Bugs:
    wrong = versions.new.index.model.task.wrong(
        versions.new.index.model.predict(bugs.inputs()).decided, bugs.targets
    )
    try:
        before = versions.were_wrong(bugs)
    except InputError as reason:
        said = f"The earlier version cannot take the bugs, so none is known to be new. {reason}"
        return Bugs(bugs, None, [*warnings, said])
    if len(old := bugs.ids_of(np.flatnonzero(before & wrong))):
        said = f"The earlier version also got {listing(old)} wrong, so the cause may be older."
        warnings = [*warnings, said]
    return Bugs(bugs, wrong & ~before, warnings)


def new_bugs(
    versions: Versions,
    holdout: Dataset | None,
    stored: Dataset | None = None,
    taken: Collection[str] = (),
    most: int = MOST_BUGS,
) -> Bugs:
    """The worst of the holdout's new errors and of `stored`, which holds only new bugs.

    A holdout row's id gets a prefix that none of the `taken` ids has.
    """
    parts, warnings, held = [] if stored is None else [stored], [], np.empty(0, np.intp)
    if holdout is None:
        warnings.append("This version has no holdout in which to look for new bugs.")
    else:
        try:
            held = np.flatnonzero(versions.new.gets_wrong(holdout) & ~versions.were_wrong(holdout))
        except InputError as reason:
            raise InputError(
                f"The earlier version cannot take the holdout. {reason} Name the bugs instead.",
                "since",
            ) from reason
        if (seen := versions.left_training(holdout.subset(held))).any():
            held = held[~seen]
            warnings.append(
                f"The earlier version was trained on {seen.sum():,} of the holdout rows that only "
                "it gets right, so those are not taken as new bugs."
            )
        prefix = "holdout:"
        while any(name.startswith(prefix) for name in taken):
            prefix += ":"
        ids = pd.Series([prefix + name for name in holdout.ids_of(held)], dtype=object)
        parts += [replace(holdout.subset(held), ids=ids)] if len(held) else []
    if not parts:
        return Bugs(None, None, warnings)
    found, model = _joined(parts), versions.new.index.model
    losses = model.task.losses(model.predict(found.inputs()).outputs, found.targets)
    worst = top(losses + 1, most)
    if len(found) > most:
        warnings.append(f"Only the worst {most:,} of {len(found):,} new bugs were taken.")
    places = worst - len(stored or ())
    return Bugs(found.subset(worst), np.ones(len(worst), bool), warnings, held[places[places >= 0]])


def _joined(parts: list[Dataset]) -> Dataset:
    if (schema := parts[0].schema) is None or len(parts) == 1:  # Sparse bugs are never stored.
        return parts[0]
    table = pd.concat([part.table for part in parts], ignore_index=True)
    return Dataset(
        schema.conform(table, "bugs"),
        schema,
        np.concatenate([part.targets for part in parts]),
        pd.Series([name for part in parts for name in part.ids_of()], dtype=object),
    )
