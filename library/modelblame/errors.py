"""Errors. Each message names the cause and the remedy."""

from collections.abc import Iterable
from typing import Any


class ModelblameError(Exception):
    """The base of every error that modelblame raises on purpose."""


class InputError(ModelblameError, ValueError):
    """A table, bug or option is wrong. `field` says which, and `value` what it held."""

    def __init__(self, message: str, field: str | None = None, value: Any = None) -> None:
        super().__init__(message)
        self.field = field
        self.value = value


class LimitError(InputError):
    """The input is past a stated limit."""


class ModelError(InputError):
    """The model cannot be loaded, or its behaviour cannot be reproduced."""

    def __init__(self, message: str, field: str | None = "model", value: Any = None) -> None:
        super().__init__(message, field, value)


class ServiceError(ModelblameError):
    """The service refused a request, a job failed, or the service could not be reached.

    `status` is the HTTP status, or None when there was no answer.
    """

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Unsupported(Exception):
    """This family cannot describe the estimator; a humbler one may. The message says why."""


def describe_value(value: Any) -> str:
    """A user's value, or a list of them, as a sentence gives it: without quotes."""
    if isinstance(value, list):
        return ", ".join(map(describe_value, value))
    if isinstance(value, float):
        return f"{value:.12g}"
    return "empty" if value is None else str(value)[:60]


def show(value: Any, width: int = 80) -> str:
    """Quote a user's value for a message, cut to a readable length."""
    text = repr(value)
    return text if len(text) <= width else text[: width - 3] + "..."


def listing(values: Iterable[Any], most: int = 10) -> str:
    """Quote the first few values, and count the rest."""
    items = list(values)
    shown = ", ".join(show(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def cause(error: BaseException) -> str:
    """One line that describes another library's error."""
    lines = str(error).strip().splitlines()
    return (
        f"{type(error).__name__}: {lines[0][:300].rstrip('.')}" if lines else type(error).__name__
    )
