"""Check a ranker's table at registration: its queries and its grades."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from modelblame.adapters.inspection import declared_by
from modelblame.arrays import Array, Estimator, Ints
from modelblame.data.files.readers.text import is_unnamed
from modelblame.data.files.table import Table
from modelblame.data.tables.queries import number_queries, with_queries
from modelblame.errors import InputError, show
from modelblame.model.tasks import Task
from modelblame.model.tasks.ranking import Ranking

_FIELD = "group_column"


def bind_queries(
    task: Task, table: Any, grades: Array, column: str | None
) -> tuple[Any, Ints | None]:
    """The table with `column` under that spelling, and its (n,) queries if the model ranks."""
    if not isinstance(task, Ranking):
        if column is not None:
            raise InputError("group_column applies only to a ranker.", _FIELD, column)
        return table, None
    if column is None or sparse.issparse(table):
        raise InputError(
            "The model is a ranker, whose scores only order the rows of one query. Send a table "
            "with a column that names each row's query, and give that column as group_column.",
            _FIELD,
        )
    frame = with_queries(table.frame, column, "training_data")
    queries = number_queries(frame[column])
    if np.bincount(queries).max() < 2:
        raise InputError(
            f"No two rows have the same {show(column)}, so it names no queries. Give the column "
            "that the ranker's rows were grouped by.",
            _FIELD,
            column,
        )
    highest = len(task.grade_gains) - 1 if task.grade_gains else np.inf
    if (bad := (grades < 0) | (grades > highest)).any():
        upto = f"to {highest}" if task.grade_gains else "up"
        raise InputError(
            f"A row has the label {grades[bad][0]:g}, but this ranker's grades run from 0 {upto}. "
            "Send the grades that it was trained on.",
            "label_column",
        )
    return replace(table, frame=frame), queries


def feature_columns_beside(column: str, fitted: Estimator, table: Table) -> list[str] | None:
    """For a ranker that records no names: the columns but that of the queries, if those fit."""
    declared = declared_by(fitted)
    if declared.names or declared.width == table.frame.shape[1]:
        return None
    return [name for name in table.frame.columns if name != column and not is_unnamed(name)]
