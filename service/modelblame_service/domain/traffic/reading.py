"""A bounded sample of some traffic, with other traffic to compare it with."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import func, select

from modelblame.arrays import Mask
from modelblame.contract.conditions import Bounds, Where
from modelblame_service.domain.traffic import files
from modelblame_service.domain.traffic.columns import (
    KEY,
    KEY_SPACE,
    ORDER,
    TIME,
    as_frame,
    stacked,
)
from modelblame_service.domain.traffic.files import column_names
from modelblame_service.domain.traffic.scanning import slices
from modelblame_service.domain.traffic.selection import Selection
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import TrafficFileRecord as File
from modelblame_service.store.tables import now

__all__ = ["Window", "column_names", "newest", "newest_week", "window"]

_NEWEST, _EARLIER = timedelta(weeks=1), timedelta(weeks=4)
_NO_ROWS = pa.schema({KEY: pa.int64(), ORDER: pa.int64(), "served_at": TIME}).empty_table()


@dataclass(frozen=True)
class Window:
    #: In the order served. Its columns are `columns.OWN`, then the features and the others.
    frame: pd.DataFrame
    #: The rows that were asked about. The others are there to be compared with.
    asked: Mask
    #: How many rows were asked about, of which the frame may hold a sample.
    total: int


@dataclass(frozen=True)
class _Census:
    """What a pass over a few columns tells of the rows that were asked about."""

    #: How many there are on each day.
    counts: Counter[date]
    first: datetime
    last: datetime
    #: The rows with a key under this are the sample.
    key_limit: int


def newest(backend: Backend, name: str) -> datetime | None:
    """When the newest row was served. Rows from the future count only if there are no others."""
    query = select(func.max(File.last_served_at)).filter_by(name=name)
    with backend.database.reading() as session:
        past = query.where(File.day <= now().date() + timedelta(days=1))
        return session.scalar(past) or session.scalar(query)


def newest_week(backend: Backend, name: str) -> Where:
    last = newest(backend, name) or now()
    return {"served_at": Bounds(above=(last - _NEWEST).isoformat(), max=last.isoformat())}


def window(
    backend: Backend, name: str, where: Where | None, most: int, most_earlier: int
) -> Window:
    """An even sample of at most `most` of the rows that meet `where`, by default the last week's.

    With it come at most `most_earlier` others, from four weeks before the first of those rows up
    to the last. The same traffic always gives the same sample.
    """
    selection = Selection.of(backend, name, newest_week(backend, name) if where is None else where)
    if (census := _census(backend, name, selection, most)) is None:
        return Window(as_frame(_NO_ROWS), np.zeros(0, bool), 0)
    asked, others = _sample(backend, name, selection, census, most_earlier)
    asked, others = _lowest_keys(asked, most), _lowest_keys(others, most_earlier)
    rows = stacked([asked, others])
    order = pc.sort_indices(rows, [("served_at", "ascending"), (ORDER, "ascending")])
    return Window(as_frame(rows.take(order)), order.to_numpy() < len(asked), census.counts.total())


def _census(backend: Backend, name: str, selection: Selection, most: int) -> _Census | None:
    counts, times, lowest = Counter[date](), [], np.empty(0, np.int64)
    for day in selection.days:
        for rows in slices(backend, name, day, ["served_at", *selection.where]):
            if len(met := rows.filter(selection.meets(rows))):
                counts[day] += len(met)
                times += pc.min_max(met["served_at"]).as_py().values()
                lowest = np.concatenate([lowest, met[KEY].to_numpy()])
                lowest = np.partition(lowest, most)[:most] if len(lowest) > most else lowest
    if not counts:
        return None
    return _Census(counts, min(times), max(times), int(lowest.max(initial=0)) + 1)


def _sample(
    backend: Backend, name: str, selection: Selection, census: _Census, most_others: int
) -> tuple[Any, Any]:
    """The sampled rows that were asked about, and the others: a few more than `most_others`."""
    start = census.first - _EARLIER
    near = files.listed(
        backend, name, ~File.only_labels, File.day.between(start.date(), census.last.date())
    )
    other_counts = Counter[date]()
    for file in near:
        other_counts[file.day] += file.rows
    other_counts -= census.counts
    others_limit = int(min(1.05 * most_others / max(other_counts.total(), 1), 1) * KEY_SPACE)
    asked, others = [], []
    for day in sorted({*census.counts, *other_counts}):
        has_asked = day in census.counts
        limit = max(
            others_limit if day in other_counts else 0, census.key_limit if has_asked else 0
        )
        for rows in slices(backend, name, day, keys=range(limit)):
            keys, times = rows[KEY].to_numpy(), rows["served_at"].to_pandas()
            met = selection.meets(rows) if has_asked else np.zeros(len(rows), bool)
            is_near = times.between(start, census.last).to_numpy()
            asked.append(rows.filter(met & (keys < census.key_limit)))
            others.append(rows.filter(~met & is_near & (keys < others_limit)))
    return stacked(asked or [_NO_ROWS]), stacked(others or [_NO_ROWS])


def _lowest_keys(rows: Any, most: int) -> Any:
    return rows if len(rows) <= most else rows.take(np.argsort(rows[KEY].to_numpy())[:most])
