"""What a fix or a diagnosis is asked, and what an earlier version makes of it.

A bug is *new* if the earlier version got it right and this one gets it wrong.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from modelblame.arrays import Ints, Mask, top
from modelblame.complaints import Bugs, Complaint
from modelblame.contract.complaints import ComplaintResult
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.traffic import Traffic
from modelblame.errors import InputError, listing
from modelblame.since.versions import OTHER_ROWS, Versions

MOST_BUGS = 1000


@dataclass(frozen=True)
class Question:
    #: None if there is none. A diagnosis without `since` then takes the holdout's errors.
    complaint: Complaint | None
    warnings: Sequence[str] = ()
    #: The earlier version and this one, if only what changed between them is to be blamed.
    since: Versions | None = None
    #: (rows,): the complaint's rows that are new. None if no earlier version can tell.
    new: Mask | None = None
    #: The positions of the holdout's rows that are among the complaint's.
    held: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    #: The served rows, if the question is about them.
    traffic: Traffic | None = None
    #: What a result says of the complaint, if that is about a mean.
    mean: ComplaintResult | None = None


def ask(complaint: Complaint, warnings: list[str], since: Versions | None = None) -> Question:
    """The question about a complaint that the caller has named."""
    if since is None:
        return Question(complaint, warnings)
    warnings = [*since.warnings, *warnings]
    unmet = complaint.measure(since.new.index.model).unmet
    try:
        before = since.was_unmet(complaint)
    except InputError as reason:
        said = f"The earlier version cannot take the bugs, so none is known to be new. {reason}"
        return Question(complaint, [*warnings, said], since)
    if len(old := complaint.rows.ids_of(np.flatnonzero(before & unmet))):
        said = f"The earlier version also got {listing(old)} wrong, so the cause may be older."
        warnings = [*warnings, said]
    return Question(complaint, warnings, since, unmet & ~before)


def new_bugs(
    versions: Versions,
    holdout: Dataset | None,
    stored: Dataset | None = None,
    taken: Collection[str] = (),
    most: int = MOST_BUGS,
    remarks: Sequence[str] = (),
) -> Question:
    """The worst of the holdout's new errors and of `stored`, which holds only new bugs.

    A holdout row's id gets a prefix that none of the `taken` ids has.
    """
    parts, held = [] if stored is None else [stored], np.empty(0, np.intp)
    model, warnings = versions.new.index.model, [*versions.warnings, *remarks]
    if holdout is None:
        warnings.append("This version has no holdout in which to look for new bugs.")
    else:
        try:
            unmet = Bugs(holdout).measure(model, OTHER_ROWS).unmet
            held = np.flatnonzero(unmet & ~versions.was_unmet(Bugs(holdout)))
        except InputError as reason:
            raise InputError(
                f"The earlier version cannot take the holdout. {reason} Name the bugs instead.",
                "since",
            ) from reason
        if (seen := versions.left_training(holdout.subset(held))).any():
            held = np.setdiff1d(held, holdout.whole_queries(held[seen]))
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
        return Question(None, warnings, versions)
    found = _joined(parts)
    worst = found.first_of(top(Bugs(found).measure(model).losses + 1, len(found)), most)
    if len(found) > most:
        warnings.append(f"Only the worst {most:,} of {len(found):,} new bugs were taken.")
    places = worst - len(stored or ())
    new, held = np.ones(len(worst), bool), held[places[places >= 0]]
    return Question(Bugs(found.subset(worst)), warnings, versions, new, held)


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
