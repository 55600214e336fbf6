"""Which days and rows of traffic meet a condition."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import numpy as np
import pandas as pd

from modelblame.arrays import Mask
from modelblame.contract.conditions import Bounds, Condition, Where
from modelblame.contract.options import Options, parse
from modelblame.contract.spelling import match_columns
from modelblame.data.cells.values import as_objects
from modelblame.data.comparing.ranges import SIDES
from modelblame.data.tables.conditions import meets
from modelblame.errors import InputError, listing, show
from modelblame_service.domain.traffic import files
from modelblame_service.domain.traffic.columns import cells_in
from modelblame_service.store.backend import Backend

_SIDES: set[str] = set(SIDES)


class _Given(Options):
    where: Where


@dataclass(frozen=True)
class Selection:
    #: By the stored columns' own names.
    where: Where
    #: The days that may hold such rows, oldest first.
    days: list[date]

    @classmethod
    def of(cls, backend: Backend, name: str, where: Where) -> Self:
        """Refuses a column that none of the traffic has, since every row has a gap in that."""
        where = parse(_Given, {"where": where}).where
        if not (days := files.days(backend, name)):
            return cls({}, [])
        names = files.column_names(backend, name)
        found = match_columns(where, names)
        if unknown := [column for column in where if column not in found]:
            raise InputError(
                f"where names the column {show(unknown[0])}, which the traffic lacks. "
                f"It has {listing(names, 30)}.",
                "where",
                unknown[0],
            )
        where = {found[column]: condition for column, condition in where.items()}
        return cls(where, _days_within(days, where["served_at"]) if "served_at" in where else days)

    def meets(self, rows: Any) -> Mask:
        met = np.ones(len(rows), dtype=bool)
        for name, condition in self.where.items():
            met &= _meets(cells_in(rows, name), condition, f"where.{name}")
        return met


def _days_within(days: Sequence[date], condition: Condition) -> list[date]:
    starts = pd.Series(pd.to_datetime(list(days), utc=True))
    ends = starts + pd.Timedelta(days=1, microseconds=-1)
    if isinstance(condition, Bounds):
        spans = [condition.model_dump(include=_SIDES)]
    else:
        spans = [{"min": own, "max": own} for own in _listed(condition) if own is not None]
    chosen = np.zeros(len(days), dtype=bool)
    for span in spans:
        within = np.ones(len(days), dtype=bool)
        for side, bound in span.items():
            edges = ends if side in ("min", "above") else starts
            within &= meets(edges, parse(Bounds, {side: bound}), "where.served_at")
        chosen |= within
    return [day for day, is_chosen in zip(days, chosen, strict=True) if is_chosen]


def _listed(condition: Condition) -> list[Any]:
    if isinstance(condition, Bounds):
        return condition.other_than or []
    return condition if isinstance(condition, list) else [condition]


def _meets(cells: pd.Series, condition: Condition, field: str) -> Mask:
    """As for any table, but whether a row meets it must not depend on the rows read with it."""
    if cells.dtype.kind != "O":
        return meets(cells, condition, field)
    if cells.dtype == object:
        flat = (str(cell) if isinstance(cell, list | dict) else cell for cell in cells)
        cells = as_objects(flat, cells)
    if isinstance(condition, Bounds) and (sides := condition.model_dump(include=_SIDES)):
        # A stray "n/a" among numbers or times lies within no bounds.
        if all(isinstance(bound, str) for bound in sides.values()):
            ordered = pd.to_datetime(cells, errors="coerce", format="ISO8601", utc=True)
        else:
            ordered = pd.to_numeric(cells, errors="coerce")
        try:
            met = meets(cells, Bounds(**sides), field)
        except InputError:
            met = meets(ordered, Bounds(**sides), field)
        rest = condition.model_dump(exclude=_SIDES)
        return met & _meets(cells, Bounds(**rest), field) if rest else met
    # With the wanted values among the cells, text is never matched in another letter case.
    wanted = [own for own in _listed(condition) if own is None or isinstance(own, str)]
    padded = pd.concat([cells, pd.Series(wanted, dtype=cells.dtype)], ignore_index=True)
    return meets(padded, condition, field)[: len(cells)]
