"""The one way out: no redirects, a deadline, and errors that say whether to try again."""

import time
from dataclasses import dataclass, field
from typing import Any, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

from modelblame_service.problems import Refused, Unavailable

T = TypeVar("T")
_MOST_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes


class Rejection(Refused):
    def __init__(self, server: str, answer: Answer) -> None:
        hint = " Check its token in the settings." if answer.status in (401, 403) else ""
        super().__init__(f"{server} refused the request with the status {answer.status}.{hint}")
        self.answer = answer


@dataclass(frozen=True)
class Outside:
    """Messages give the server's name. Its URL and its answers may hold secrets."""

    name: str
    url: str = field(repr=False)
    seconds: float
    headers: dict[str, str] = field(default_factory=dict, repr=False)

    def send(self, method: str, path: str = "", **content: Any) -> Answer:
        url = self.url.rstrip("/") + path if path else self.url
        deadline, body = time.monotonic() + self.seconds, bytearray()
        try:
            with httpx.stream(
                method, url, headers=self.headers, timeout=self.seconds, **content
            ) as response:
                for block in response.iter_bytes():
                    body += block
                    if time.monotonic() > deadline or len(body) > _MOST_BYTES:
                        raise httpx.ReadTimeout("the answer does not end")
        except httpx.TimeoutException:
            raise Unavailable(f"{self.name} did not answer within {self.seconds:g} s.") from None
        except httpx.HTTPError as error:
            raise Unavailable(f"{self.name} cannot be reached ({type(error).__name__}).") from None
        return Answer(response.status_code, bytes(body))

    def ask(self, kind: type[T], method: str, path: str, **content: Any) -> T:
        answer = self.send(method, path, **content)
        if answer.status >= 500 or answer.status in (408, 429):
            raise Unavailable(f"{self.name} answered with the status {answer.status}.")
        if answer.status >= 300:
            raise Rejection(self.name, answer)
        try:
            return TypeAdapter(kind).validate_json(answer.body)
        except ValidationError:
            raise Unavailable(
                f"{self.name}'s answer is not what its API gives. Check its URL in the settings."
            ) from None
