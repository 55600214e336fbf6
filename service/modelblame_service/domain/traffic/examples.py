"""A few served rows to show. Finding them takes a scan, but reading them again is quick."""

from collections.abc import Iterator, Sequence
from datetime import date

import pandas as pd

from modelblame.contract.conditions import Where
from modelblame_service.domain.traffic.columns import KEY, as_frame, stacked
from modelblame_service.domain.traffic.scanning import slices
from modelblame_service.domain.traffic.selection import Selection
from modelblame_service.store.backend import Backend


def places(backend: Backend, name: str, *conditions: Where) -> Iterator[tuple[date, int]]:
    """The day and the key of each row that meets all the conditions, the newest day first."""
    selections = [Selection.of(backend, name, where) for where in conditions]
    columns = [column for own in selections for column in own.where]
    for day in sorted(set.intersection(*(set(own.days) for own in selections)), reverse=True):
        for rows in slices(backend, name, day, columns):
            for own in selections:
                rows = rows.filter(own.meets(rows)) if len(rows) else rows
            yield from ((day, int(key)) for key in rows[KEY].to_numpy())


def rows_at(backend: Backend, name: str, found: Sequence[tuple[date, int]]) -> pd.DataFrame:
    """Those rows in the order served, without any that have been forgotten since."""
    rows = [
        own for day, key in found for own in slices(backend, name, day, keys=range(key, key + 1))
    ]
    return as_frame(stacked(rows).sort_by("served_at")) if rows else pd.DataFrame()
