"""Two weeks of the parcels table: rows come and go, and one change is a fault."""

import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from modelblame import Debugger
from tests.support.datasets import tabular
from tests.support.feeds import FAULTY, FEATURES, parcels

OTHER = {"late": "on time", "on time": "late"}


def weeks(fault):
    """The old table, the new one, and the ids of the rows at fault. The index holds the ids."""
    rows = parcels(1600, seed=0).assign(week=[1] * 1100 + [2] * 500)
    old, new = rows[:1100], rows[50:].copy()
    among = new.week == (1 if fault in ("relabelled", "edited") else 2)
    planted = new.index[among & ((new.feed == FAULTY) | (fault == "all added"))]
    if fault == "edited":
        new.loc[planted, "weight"] *= 10
    elif fault is not None:
        new.loc[planted, "label"] = new.label.map(OTHER)
    return old, new.sample(frac=1, random_state=0), set(map(str, planted))


def holdout():
    return parcels(800, seed=1)


def fitted(table, final=None):
    final = LogisticRegression() if final is None else clone(final)
    return tabular(final).fit(table[FEATURES], table.label)


def debugger(table: pd.DataFrame, final=None, held=None, **options):
    held = holdout() if held is None else held
    options = {"ids": table.index, "holdout": (held, held.label), **options}
    return Debugger(fitted(table, final), table.drop(columns="label"), table.label, **options)


def register(service, name, table, final=None, **fields):
    rows = table.reset_index(names="id")
    fields = {"name": name, "id_column": "id", "holdout": holdout(), **fields}
    return service.post_model(fitted(table, final), rows, **fields).json()["id"]
