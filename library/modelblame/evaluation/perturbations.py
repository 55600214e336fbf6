"""Inputs that the holdout lacks: its rows changed as an invariant says, or mixed together."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Ints
from modelblame.contract.checks import InvariantCheck
from modelblame.contract.signature import Feature, Signature
from modelblame.contract.spelling import find_value, match_columns
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.schema import Schema
from modelblame.errors import InputError, listing, show


def generated(
    holdout: Dataset, rows: Ints, count: int, kept: Collection[str], random: np.random.Generator
) -> Dataset:
    """Copies of `rows`, with half of the features, but for `kept`, taken from any other row."""
    schema, base = require_schema(holdout), random.choice(rows, count)
    made, fixed = holdout.subset(base), match_columns(kept, schema.dtypes).values()
    table = made.table.reset_index(drop=True)
    for name in schema.dtypes:
        if name not in fixed:
            donors = np.where(
                random.random(count) < 0.5, base, random.integers(len(holdout), size=count)
            )
            table[name] = holdout.table[name].array[donors]
    return replace(made, table=table, ids=pd.Series([f"generated-{n}" for n in range(count)]))


def changed(
    examples: Dataset, check: InvariantCheck, random: np.random.Generator, field: str
) -> Dataset:
    schema, table = require_schema(examples), examples.table.reset_index(drop=True)
    noise = partial(random.normal, 0, size=len(table))
    edits: dict[str, tuple[str | None, Callable[[pd.Series, Any], Any]]] = {
        "set": (None, lambda cells, value: pd.Series([value] * len(cells), dtype=object)),
        "replace": ("text", _replaced),
        "add": ("number", lambda cells, amount: cells.astype(float) + amount),
        "noise": ("number", lambda cells, size: cells.astype(float) + noise(size)),
    }
    for verb, (needs, edit) in edits.items():
        for name, argument in getattr(check, verb).items():
            feature = _feature(schema, name, needs, f"{field}.{verb}")
            if verb == "set":
                argument = _spelt(feature, argument, f"{field}.set")
            table[feature.name] = edit(table[feature.name], argument)
    return replace(examples, table=schema.conform(table, field))


def _replaced(cells: pd.Series, texts: dict[str, str]) -> pd.Series:
    """In one pass, so that two words can swap."""
    pattern = "|".join(map(re.escape, sorted(filter(None, texts), key=len, reverse=True)))
    if not pattern:
        return cells
    return cells.astype(object).str.replace(pattern, lambda match: texts[match[0]], regex=True)


def _spelt(feature: Feature, value: Any, field: str) -> Any:
    """A category as the model spells it: `male` would otherwise be one that it has never seen."""
    Signature([feature], None).check_features({feature.name: value}, field)
    place = None if value is None else find_value(value, feature.categories or [])
    return value if place is None else (feature.categories or [])[place]


def _feature(schema: Schema, name: str, needs: str | None, field: str) -> Feature:
    features = {feature.name: feature for feature in schema.features}
    if (found := match_columns([name], features).get(name)) is None:
        known = listing(features, 30)
        problem = f"names {show(name)}, which is not a feature. Use one of {known}."
    elif (feature := features[found]).is_compound:
        problem = f"names {show(name)}, which holds {feature.type}s. Name another."
    elif needs not in (None, feature.type):
        problem = f"needs a {needs} column, and {show(name)} is not."
    else:
        return feature
    raise InputError(f"{field} {problem}", field, name)


def require_schema(examples: Dataset) -> Schema:
    if examples.schema is None:
        raise InputError("This check needs named columns, and a sparse matrix has none.", "checks")
    return examples.schema
