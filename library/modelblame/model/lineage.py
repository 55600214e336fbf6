"""Recognise estimators by class name, so that no optional library need be imported to ask."""

import re
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from modelblame.arrays import Estimator
from modelblame.errors import ModelblameError, ModelError, cause

T = TypeVar("T")
#: The methods through which a model answers. Any other may have shaped its training.
PREDICTING = frozenset({"predict", "predict_proba", "predict_log_proba", "decision_function"})
_INERT = re.compile(r"__\w+__|[gs]et_params|set_\w+_request|score|_more_tags|_get_param_names")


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


def overrides(estimator: Estimator, libraries: Container[str]) -> set[str]:
    """The methods of a class of these libraries that a subclass from elsewhere has replaced.

    Methods that neither train nor predict, such as `__init__` and `score`, do not count.
    """
    own: set[str] = set()
    foreign: set[str] = set()
    for ancestor in type(estimator).__mro__:
        methods = {name for name, value in vars(ancestor).items() if hasattr(value, "__get__")}
        if ancestor.__module__.partition(".")[0] in libraries:
            own |= methods
        else:
            foreign |= methods - own
    return {name for name in own & foreign if not _INERT.fullmatch(name)}


@contextmanager
def reading(estimator: Estimator) -> Iterator[None]:
    """Turn whatever goes wrong while looking inside a model into a `ModelError`."""
    try:
        yield
    except (MemoryError, ModelblameError):
        raise
    except Exception as error:
        raise ModelError(
            f"modelblame cannot read this {name_of(estimator)} ({cause(error)}). A subclass or "
            "another version of its library may have changed it; register the plain estimator, "
            "saved by the version that is installed here."
        ) from error
