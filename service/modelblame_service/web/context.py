"""What a route or a page may reach while it serves a request."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import cast

from flask import current_app, g

from modelblame_service.domain.access.tokens import Caller
from modelblame_service.jobs.access import Patience
from modelblame_service.store.backend import Backend


@dataclass
class Host:
    """What one server process shares among its requests."""

    backend: Backend
    admin_token: str
    #: Turns false when the server is stopping, which releases the waiting requests.
    alive: Callable[[], bool]
    #: Waiting requests may not take every thread, or health checks would starve.
    waiters: threading.Semaphore = field(init=False)

    def __post_init__(self) -> None:
        self.waiters = threading.Semaphore(self.backend.settings.api_threads * 3 // 4)


def host() -> Host:
    return cast(Host, current_app.extensions["modelblame"])


def backend() -> Backend:
    return host().backend


def caller() -> Caller:
    return cast(Caller, g.caller)


def known_caller() -> Caller | None:
    """None on an open route, for a signed hook, and until the token has been checked."""
    return cast(Caller | None, g.get("caller"))


@contextmanager
def patience(seconds: float) -> Iterator[Patience]:
    """Leave to wait this long, or not at all if too many requests are waiting already."""
    granted = seconds > 0 and host().waiters.acquire(blocking=False)
    try:
        yield Patience(seconds if granted else 0, host().alive)
    finally:
        if granted:
            host().waiters.release()
