"""The service's own errors, and the one mapping from any error to an RFC 9457 problem."""

import errno
from http import HTTPStatus
from typing import Any

from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from modelblame.contract.resources import Problem
from modelblame.errors import InputError, LimitError, ModelblameError, show


class Malformed(InputError):
    """The request cannot be parsed."""


class Unauthorized(InputError):
    """The caller did not prove who they are."""


class Forbidden(InputError):
    """The caller's role, or the operator's settings, do not allow this."""


class NotFound(InputError):
    """No such resource."""


class Conflict(InputError):
    """The resource's state does not allow this."""


class UnusableModel(Conflict):
    """Its registration failed. `why` can quote the training rows."""

    def __init__(self, model_id: str, why: str) -> None:
        message = f"{model_id} cannot be used, as its registration failed: {why}"
        super().__init__(message, "model_id")
        self.model_id = model_id


class WrongMediaType(InputError):
    """The body is not in the format that the route takes."""


class Busy(ModelblameError):
    """The service cannot take this now; the same request may succeed later."""


class Refused(ModelblameError):
    """An outside server said no, and would say so again."""


class Unavailable(Busy):
    """An outside server is down, slow or answering nonsense. A job that meets this is retried."""


_STATUSES: dict[type, int] = {
    Malformed: 400,
    Unauthorized: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    LimitError: 413,
    WrongMediaType: 415,
    InputError: 422,
    Refused: 502,
    Busy: 503,
}


def problem(status: int, detail: str, field: str | None = None, value: Any = None) -> Problem:
    simple = isinstance(value, bool | int | str | None) and len(text := show(value, 999)) < 300
    simple = (simple and "\\" not in text) or (isinstance(value, float) and abs(value) < 1e308)
    return Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail.encode(errors="backslashreplace").decode().replace("\0", ""),
        field=field and field.encode(errors="backslashreplace").decode(),
        value=value if simple else show(value),
    )


def problem_for(error: BaseException) -> Problem:
    for kind in type(error).__mro__:
        if kind in _STATUSES:
            about = getattr(error, "field", None), getattr(error, "value", None)
            return problem(_STATUSES[kind], str(error), *about)
    if _disk_is_full(error):
        return problem(503, "The service's disk is full. Free some space, then try again.")
    if isinstance(error, OperationalError | PoolTimeout):
        return problem(503, "The service's database is not answering. Try again shortly.")
    if isinstance(error, MemoryError):
        return problem(413, "The work needs more memory than the machine has.")
    return problem(
        500, f"An unexpected {type(error).__name__} occurred. The service's log has the details."
    )


def _disk_is_full(error: BaseException) -> bool:
    if isinstance(error, OperationalError):
        return "disk is full" in str(error.orig) or "disk I/O error" in str(error.orig)
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def within_limit(size: int, limit: int, what: str, field: str, setting: str) -> None:
    if size > limit:
        raise LimitError(
            f"{field} has {size:,} {what}, past the limit of {limit:,} (MODELBLAME_{setting}).",
            field,
            size,
        )
