"""Recognise estimators by class name, so that no optional library need be imported to ask."""

from collections.abc import Mapping
from typing import TypeVar

from modelblame.arrays import Estimator

T = TypeVar("T")


def lookup(table: Mapping[str, T], estimator: Estimator) -> T | None:
    """The table's entry for the estimator's class, or else for its nearest ancestor."""
    for ancestor in type(estimator).__mro__:
        library = ancestor.__module__.partition(".")[0]
        if (entry := table.get(f"{library}.{ancestor.__name__}")) is not None:
            return entry
    return None


def is_a(estimator: Estimator, *names: str) -> bool:
    return bool(lookup(dict.fromkeys(names, True), estimator))


def name_of(estimator: Estimator) -> str:
    return type(estimator).__name__
