"""Read a day of traffic as it stands: each row once, with its latest label, in bounded memory."""

import math
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from modelblame.arrays import Ints
from modelblame_service.domain.traffic import files
from modelblame_service.domain.traffic.columns import KEY, KEY_SPACE, ORDER, stacked
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import TrafficFileRecord as File

_SLICE_BYTES = 2**27


def slices(
    backend: Backend,
    name: str,
    day: date,
    columns: Sequence[str] | None = None,
    keys: range = range(KEY_SPACE),
) -> Iterator[Any]:
    """A day's rows within a range of keys, as Arrow tables. `columns` defaults to all of them.

    Each table covers part of the range, so all that was sent about one row is in the same table.
    """
    wanted = None if columns is None else [KEY, ORDER, *columns]
    labelled = wanted is None or "label" in wanted
    size = sum(_bytes_read(file, wanted) for file in files.listed(backend, name, File.day == day))
    count = max(math.ceil(size * len(keys) / KEY_SPACE / _SLICE_BYTES), 1)
    edges = [keys.start + len(keys) * part // count for part in range(count + 1)]

    def read(part: range) -> Any:
        found = files.listed(backend, name, File.day == day)
        rows = [files.read(backend, f, wanted, part) for f in found if not f.only_labels]
        labels = [files.read(backend, f, None, part) for f in found if f.only_labels and labelled]
        return _standing(stacked(rows), labels) if rows else []

    for start, stop in pairwise(edges):
        if len(table := files.retried(lambda: read(range(start, stop)))):  # noqa: B023
            yield table


def _bytes_read(file: File, wanted: Sequence[str] | None) -> float:
    """Roughly. A few narrow columns count as more than their share, for the work done on them."""
    if wanted is None:
        return file.unpacked_size
    return min(file.unpacked_size, 40 * len(wanted) * file.rows)


def _standing(rows: Any, late_labels: Sequence[Any]) -> Any:
    """The latest of the rows that share a key, with the latest label that any was given."""
    is_repeated = not pd.Index(rows[KEY].to_numpy()).is_unique
    latest = rows.take(_latest(rows)) if is_repeated else rows
    if "label" not in rows.column_names or not (is_repeated or late_labels):
        return latest
    labels = stacked([rows.select([KEY, ORDER, "label"]), *late_labels])
    labels = labels.filter(labels["label"].is_valid())
    labels = labels.take(_latest(labels))
    places = pd.Index(labels[KEY].to_numpy()).get_indexer(latest[KEY].to_numpy())
    joined = labels["label"].take(pa.array(places, mask=places < 0))
    return latest.set_column(latest.column_names.index("label"), "label", joined)


def _latest(rows: Any) -> Ints:
    order = np.argsort(rows[ORDER].to_numpy(), kind="stable")
    return np.asarray(order[~pd.Index(rows[KEY].to_numpy()[order]).duplicated(keep="last")])
