"""Find the earlier rows that labels name by their ids."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from modelblame_service.domain.access.tokens import Caller
from modelblame_service.domain.traffic import files
from modelblame_service.domain.traffic.columns import KEY, ORDER, SENDER, stacked
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import TrafficFileRecord as File


def labelled_rows(
    backend: Backend, name: str, labels: Any, caller: Caller, arriving: Sequence[File]
) -> Iterator[Any]:
    """For each day, the rows that these ids name, with their new labels.

    An id names the newest row that has it. A reporter's ids name only rows that it sent.
    `arriving` are the files of the same request, which are not listed yet.
    """
    labels = labels.filter(~labels["id"].to_pandas().duplicated(keep="last").to_numpy())

    def named_on(day: date) -> Any:
        found = [*files.listed(backend, name, File.day == day), *arriving]
        own = [file for file in found if file.day == day and not file.only_labels]
        return _named(backend, own, labels["id"], caller)

    for day in sorted({*files.days(backend, name), *(file.day for file in arriving)}, reverse=True):
        if not len(labels):
            return
        if rows := files.retried(partial(named_on, day)):
            yield _relabelled(rows, labels)
            labels = labels.filter(pc.invert(pc.is_in(labels["id"], rows["id"])))


def _relabelled(rows: Any, labels: Any) -> Any:
    new = labels["label"].take(pc.index_in(rows["id"], labels["id"]))
    return rows.set_column(rows.column_names.index("label"), "label", new)


def _named(backend: Backend, searched: Sequence[File], ids: Any, caller: Caller) -> Any:
    """Only the ids of a file are read, unless it holds one of these."""
    found = []
    for file in searched:
        own = files.read(backend, file, [KEY, "id"])
        if len(keys := own[KEY].filter(pc.is_in(own["id"], ids))):
            rows = files.read(backend, file, keys=range(keys[0].as_py(), keys[-1].as_py() + 1))
            rows = rows.filter(pc.is_in(rows["id"], ids))
            is_own = pc.equal(rows[SENDER], pa.scalar(caller.name))
            found.append(rows if caller.may("reviewer") else rows.filter(is_own))
    if not found:
        return None
    rows = stacked(found).sort_by([("served_at", "ascending"), (ORDER, "ascending")])
    return rows.filter(~pd.Index(rows["id"].to_pandas()).duplicated(keep="last"))
