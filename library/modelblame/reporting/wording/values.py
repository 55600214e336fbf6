"""Values, counts and conditions, as a person would write them."""

from datetime import datetime
from typing import Any

from modelblame.contract.conditions import Bounds, Condition, Where
from modelblame.contract.repairs import Repair, actions_in
from modelblame.contract.resources import StoredRepair
from modelblame.data.tables.excerpts import in_brief
from modelblame.errors import describe_value

_BOUNDS = {
    "min": "is at least",
    "max": "is at most",
    "above": "is above",
    "below": "is below",
    "contains": "contains",
    "other_than": "is none of",
}


def cell(value: Any) -> str:
    """A value from a table, as a person could type it again."""
    if isinstance(value, float):
        return f"{value:.2f}".removesuffix(".00") if 1e5 <= abs(value) < 1e15 else f"{value:.7g}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S} UTC"
    return "" if value is None else in_brief(value) or str(value)


def describe_label(value: Any) -> str:
    """A label or a prediction. One of several outputs names them, as in `wind 3, rain 0.5`."""
    if isinstance(value, dict):
        return ", ".join(f"{name} {cell(own)}" for name, own in value.items() if own is not None)
    return cell(value)


def percent(share: float) -> str:
    """A share that is not quite none, or not quite all, is not rounded to look so."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}\N{HORIZONTAL ELLIPSIS}"


def describe_where(where: Where) -> str:
    return " and ".join(describe_condition(*item) for item in where.items()) or "any row"


def describe_condition(column: str, condition: Condition) -> str:
    if not isinstance(condition, Bounds):
        values = condition if isinstance(condition, list) else [condition]
        return f"{column} is {' or '.join(map(describe_value, values))}"
    parts = condition.model_dump()
    if {"min", "max"} == set(parts):
        return (
            f"{column} is from {describe_value(condition.min)} to {describe_value(condition.max)}"
        )
    each = (
        (name, own)
        for name, value in parts.items()
        for own in (value if name == "contains" and isinstance(value, list) else [value])
    )
    said = (f"{_BOUNDS[name]} {describe_value(value)}" for name, value in each)
    return f"{column} {' and '.join(said)}"


def describe_action(repair: Repair | StoredRepair) -> str:
    found = actions_in(repair)
    return found[0].describe() if found else "an action that only a newer release knows"


def wrong_query(group_column: str, tolerance: float | None) -> str:
    """What a bug is for a ranker."""
    how = f"has an NDCG under {1 - tolerance:g}" if tolerance else "is in the wrong order"
    return f"a query (a value of {group_column}) that {how}"


def tolerance(absolute: float, relative: float | None, loss: float | None = None) -> str:
    """The error that a regression may make, as in `10% of the label`."""
    if loss:
        own = f"a loss of {tolerance(loss, None)}"
        return f"{own} and {tolerance(absolute, relative)}" if absolute or relative else own
    amount = f"{float(f'{absolute:.4g}'):,.12g}"
    if not relative:
        return amount
    share = f"{100 * relative:.3g}% of the label"
    return f"{share} or {amount}, whichever is more" if absolute else share
