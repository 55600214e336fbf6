"""A ranker's queries: which rows are ordered together."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Ints
from modelblame.contract.spelling import match_columns
from modelblame.errors import InputError, listing, show


def query_name(value: Any) -> str:
    """One spelling for a query, whether it came as 7, 7.0 or "7"."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def query_of(record: Mapping[str, Any], column: str) -> str | None:
    """The query that a bug's features name, if they name one."""
    given = match_columns([column], record).get(column)
    return None if given is None or record[given] is None else query_name(record[given])


def number_queries(cells: pd.Series) -> Ints:
    """(rows,): each row's query, numbered in the order that training takes them.

    That is the table's own order if each query's rows lie together, and else the sorted one.
    """
    codes, values = pd.factorize(cells)
    if cells.dtype == object:
        merged, values = pd.factorize(pd.Index([query_name(value) for value in values]))
        codes = merged[codes]
    return np.asarray(codes if lie_together(codes) else np.argsort(values.argsort())[codes])


def lie_together(queries: Ints) -> bool:
    """Whether rows that `number_queries` has numbered stand query by query."""
    return bool((np.diff(queries) >= 0).all())


def with_queries(table: pd.DataFrame, column: str, field: str) -> pd.DataFrame:
    """The table, once every row is seen to name its query, with that column under this name."""
    if (given := match_columns([column], table.columns).get(column)) is None:
        raise InputError(
            f"group_column is {show(column)}, but {field} has no such column. It has "
            f"{listing(table.columns, 30)}. A ranker's rows must each name their query.",
            field,
        )
    if len(gaps := np.flatnonzero(table[given].isna())):
        raise InputError(
            f"In {field}, {show(column)} is empty in the rows {listing(gaps.tolist())} (counted "
            "from 0). A ranker's rows must each name their query.",
            field,
        )
    return table if given == column else table.rename(columns={given: column})


def first_queries(queries: Iterable[Any], most: int) -> Ints:
    """The positions of the first queries' rows: as many whole queries as `most` rows hold.

    The first query is taken whatever its size.
    """
    codes = pd.factorize(np.asarray(list(queries)))[0]
    fitting = np.searchsorted(np.cumsum(np.bincount(codes)), most, side="right")
    return np.flatnonzero(codes < max(fitting, 1))
