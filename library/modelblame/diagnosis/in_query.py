"""Set a ranker's rows within their queries: a blamed row among its rivals, and a bug's place."""

from typing import cast

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Ints, Mask
from modelblame.contract.results import QueryRow, RowInQuery, Triage
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import listing
from modelblame.model.deployed import Model
from modelblame.model.tasks.ranking import Ranking

# Of a long query, a result has the first rows, and those this near to the blamed one.
_FIRST, _NEAR = 5, 3


def rows_in_queries(model: Model, training: Dataset, rows: Ints) -> list[RowInQuery]:
    """For each of some training rows, its query in the model's order."""
    assert training.queries is not None
    members = training.whole_queries(rows)
    scores = model.predict(training.inputs(members), "training_data").decided
    queries = training.queries[members]
    found = []
    for row, name in zip(rows, training.query_names(rows), strict=True):
        own = np.flatnonzero(queries == training.queries[row])
        own = own[np.argsort(-scores[own], kind="stable")]
        place = int(np.flatnonzero(members[own] == row)[0])
        places = np.arange(len(own))
        if len(own) > _FIRST + 2 * _NEAR + 1:
            places = places[(places < _FIRST) | (np.abs(places - place) <= _NEAR)]
        shown = own[places]
        each = zip(
            training.ids_of(members[shown]),
            (places + 1).tolist(),
            training.targets[members[shown]].tolist(),
            scores[shown].tolist(),
            strict=True,
        )
        listed = [QueryRow(*fields) for fields in each]
        found.append(RowInQuery(name, len(own), place + 1, listed))
    return found


def placings(model: Model, bugs: Dataset, scores: Floats) -> list[Triage]:
    """Where each row of the bugs is, and where it belongs. No reading is given of the cause.

    A reading compares near rows' labels with the prediction, and a score is no grade.
    """
    assert bugs.queries is not None
    task = cast(Ranking, model.task).within(bugs.queries)
    names, sizes = bugs.query_names(), np.bincount(bugs.queries)[bugs.queries]
    given, due = (map(_span, *task.places(values)) for values in (scores, bugs.targets))
    sentences = (
        f"Of the {size:,} rows of query {name}, its score puts it at {at} and its "
        f"grade at {belongs}."
        for name, size, at, belongs in zip(names, sizes, given, due, strict=True)
    )
    return [Triage("undecided", sentence, 0, 0, 0, []) for sentence in sentences]


def remarks_on(bugs: Dataset, wrong: Mask) -> list[str]:
    """Warnings about the queries that are no bugs. `wrong` is (rows,)."""
    names = bugs.query_names()
    level = pd.Series(bugs.targets).groupby(bugs.queries).transform("nunique").to_numpy() == 1
    sentences = {
        "These queries have only one grade, so no order of them is wrong: {}. Send all of a "
        "query's rows.": level,
        "The model already orders these queries well enough: {}. Ranked all the same.": (
            ~wrong & ~level
        ),
    }
    return [
        text.format(listing(pd.unique(names[of]))) for text, of in sentences.items() if of.any()
    ]


def _span(first: int, last: int) -> str:
    return f"place {first:,}" if first == last else f"places {first:,} to {last:,}"
