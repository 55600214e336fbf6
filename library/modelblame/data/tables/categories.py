"""Tell a caller when a bug holds a category that the model does not know.

The value is never respelt: production may have sent just that, and the model took it for a new one.
"""

import difflib
import unicodedata
from collections.abc import Collection

import pandas as pd

from modelblame.arrays import spaced
from modelblame.contract.spelling import folded
from modelblame.data.cells.values import workable
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.schema import Column, Schema
from modelblame.errors import listing, show

_MOST_NAMED = 5
_SAMPLED_ROWS = 20_000


def unknown_categories(schema: Schema, bugs: pd.DataFrame, training: Dataset | None) -> list[str]:
    """A warning for each feature in which the bugs have text that the model does not know."""
    warnings = []
    for column in schema.columns:
        name = column.feature.name
        if not column.feature.required or column.feature.type != "text":
            continue
        cells = workable(bugs[name]).tolist()
        sent = list(dict.fromkeys(value for value in cells if isinstance(value, str)))
        if (known := _listed(column)) is not None:
            unknown = [value for value in sent if value not in known]
        elif training is not None:
            known, unknown = _near_misses(sent, workable(training.table[name]))
        else:
            continue
        if unknown:
            named = [_with_likeliest(value, known) for value in unknown[:_MOST_NAMED]]
            more = f" and {len(unknown) - len(named):,} more" if len(unknown) > len(named) else ""
            warnings.append(
                f"The model was not trained on these values of {show(name)}: {', '.join(named)}"
                f"{more}. It was given them as they were sent, and its predictions and losses are "
                "for those. If one is a slip, correct it and send the bug again."
            )
    return warnings


def _listed(column: Column) -> Collection[str] | None:
    """The categories that the model's encoder or the column's type lists."""
    if column.feature.categories is not None:
        return set(column.feature.categories)
    return set(column.dtype.categories) if column.dtype == "category" else None


def _near_misses(sent: list[str], cells: pd.Series) -> tuple[Collection[str], list[str]]:
    """Where nothing lists the categories, the column may be free text, in which new values are
    the rule. So only values that look like one that repeats in the training table are reported.
    """
    counts = cells.iloc[spaced(len(cells), _SAMPLED_ROWS)].value_counts()
    known = {value for value in counts.index[counts > 1] if isinstance(value, str)}
    looks = set(map(_look, known))
    near = [value for value in sent if value not in known and _look(value) in looks]
    rare = set(cells[cells.isin(near)].unique()) if near else set()
    return known, [value for value in near if value not in rare]


def _with_likeliest(value: str, known: Collection[str]) -> str:
    by_look: dict[str, list[str]] = {}
    for category in sorted(known):
        by_look.setdefault(_look(category), []).append(category)
    if not (nearest := difflib.get_close_matches(_look(value), by_look, n=1, cutoff=0.8)):
        return show(value)
    alike = by_look[nearest[0]]
    if unicodedata.normalize("NFC", value) in (unicodedata.normalize("NFC", c) for c in alike):
        return f"{show(value)} (it knows this text in another Unicode form)"
    return f"{show(value)} (it knows {listing(alike)})"


def _look(text: str) -> str:
    """The letters and digits of a text, in lower case and at their usual width."""
    return "".join(filter(str.isalnum, folded(unicodedata.normalize("NFKC", text))))
