"""The client's HTTP: tokens, problems, retries, pages, and waiting for jobs."""

import os
import time
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel

from modelblame.contract.resources import ENDED, Job
from modelblame.errors import InputError, ServiceError, cause

J = TypeVar("J", bound=Job)
M = TypeVar("M", bound=BaseModel)
Watcher: TypeAlias = Callable[[Job], None]

FilePath: TypeAlias = str | os.PathLike[str]

_TRIES = 4


def path_of(*parts: str) -> str:
    """A route from its segments. A slash in an id stays part of the id."""
    return "/v1/" + "/".join(quote(str(part), safe=":@").replace(".", "%2E") for part in parts)


class Transport:
    def __init__(
        self, url: str, token: str | None, timeout: float, watcher: Watcher | None
    ) -> None:
        if token and not (token.isascii() and token.isprintable()):
            raise InputError("The token holds characters that no token has.", "token")
        headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=timeout)
        self.watcher = watcher
        #: Makes one with connections of its own, as for another process.
        self.twin = partial(Transport, url, token, timeout, None)

    def send(
        self, method: str, path: str, wait: int = 0, key: str | None = None, **content: Any
    ) -> httpx.Response:
        """Retry what the service did not answer or was too busy for. The key makes that safe."""
        headers = {"Prefer": f"wait={wait}"} if wait else {}
        if method == "POST":
            headers["Idempotency-Key"] = key or uuid.uuid4().hex
        for tries_left in reversed(range(_TRIES)):
            try:
                response = self.http.request(method, path, headers=headers, **content)
            except httpx.TransportError as error:
                if not tries_left or isinstance(error, httpx.UnsupportedProtocol):
                    raise ServiceError(
                        f"No answer from {self.http.base_url} ({cause(error)}). Start the service "
                        "with `modelblame serve`, or set MODELBLAME_URL."
                    ) from error
                time.sleep(0.3)
                continue
            if response.status_code != 503 or not tries_left:
                break
            pause = response.headers.get("Retry-After", "")
            time.sleep(min(int(pause), 30) if pause.isdecimal() else 1)
        if not response.is_success:
            raise ServiceError(_detail(response), response.status_code)
        return response

    def download(
        self,
        path: str,
        target: Path,
        query: dict[str, Any],
        place: Callable[[Path, Path], object] = Path.replace,
    ) -> None:
        """The target appears whole or not at all. `place` makes it from the finished download."""
        draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
        try:
            with self.http.stream("GET", path, params=query) as response:
                if not response.is_success:
                    response.read()
                    raise ServiceError(_detail(response), response.status_code)
                with draft.open("wb") as file:
                    file.writelines(response.iter_bytes())
            place(draft, target)
        except httpx.TransportError as error:
            raise ServiceError(f"The download broke off ({cause(error)}). Try again.") from error
        except OSError as error:
            raise InputError(f"Cannot write {target}: {error.strerror}.") from error
        finally:
            draft.unlink(missing_ok=True)

    def resource(self, kind: type[M], method: str, path: str, **content: Any) -> M:
        return kind.model_validate(self.send(method, path, **content).json())

    def items(self, kind: type[M], path: str, **filters: Any) -> Iterator[M]:
        query = {name: value for name, value in filters.items() if value is not None}
        while True:
            page = self.send("GET", path, params=query).json()
            yield from map(kind.model_validate, page["items"])
            if not page["next"]:
                return
            query["cursor"] = page["next"]

    def job(self, kind: type[J], method: str, path: str, wait: bool, **content: Any) -> J:
        """Start or read a job. With `wait`, return once it succeeds and raise if it does not."""
        seconds = wait * (1 if self.watcher else 20)
        response = self.send(method, path, seconds, **content)
        job, path = kind.model_validate(response.json()), response.headers.get("Location", path)
        while wait and job.status not in ENDED:
            if self.watcher:
                self.watcher(job)
            if "Preference-Applied" not in response.headers:  # Too busy to hold the answer.
                time.sleep(0.5)
            response = self.send("GET", path, seconds)
            job = kind.model_validate(response.json())
        if wait and job.error:
            raise ServiceError(job.error.detail, job.error.status)
        if wait and job.status == "cancelled":
            raise ServiceError(f"{job.id} was cancelled.", 409)
        return job


def _detail(response: httpx.Response) -> str:
    if response.headers.get("Content-Type", "").startswith("application/problem+json"):
        return str(response.json()["detail"])
    return f"{response.request.url} answered {response.status_code} {response.reason_phrase}."
