"""Label Studio's HTTP API, as far as modelblame uses it."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

from pydantic import AwareDatetime, BaseModel

from modelblame_service.integrations import label_studio
from modelblame_service.outbound.http import Outside, Rejection
from modelblame_service.settings import Settings

T = TypeVar("T")
_PAGE = 200
_ACCESS_SECONDS = 200  # An access token lasts for 300.
_EVENTS = ["ANNOTATION_CREATED", "ANNOTATIONS_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_DELETED"]


class _Result(BaseModel):
    value: dict[str, Any] = {}


class _User(BaseModel):
    id: int
    email: str = ""


class Annotation(BaseModel):
    id: int
    result: list[_Result] | None
    was_cancelled: bool = False
    completed_by: int | _User | None = None
    updated_at: AwareDatetime

    @property
    def answers(self) -> list[Any]:
        """Every choice and number that it holds. A skip holds none."""
        values = [] if self.was_cancelled else [result.value for result in self.result or ()]
        numbers = [v[key] for v in values for key in ("number", "rating") if key in v]
        return [*(choice for value in values for choice in value.get("choices", ())), *numbers]


class Task(BaseModel):
    id: int
    project: int
    data: dict[str, Any]
    annotations: list[Annotation] = []


class Project(BaseModel):
    id: int
    description: str | None = None


class _Tasks(BaseModel):
    tasks: list[Task]
    total: int


class _Projects(BaseModel):
    results: list[Project]


class _Webhook(BaseModel):
    id: int
    url: str


class _Access(BaseModel):
    access: str


class LabelStudio:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._token = settings, label_studio.require_token(settings)
        self.url = str(settings.label_studio_url).rstrip("/")
        self._server = Outside("Label Studio", self.url, settings.outside_seconds)
        self._signed_in: tuple[float, Outside] | None = None
        self._names: dict[int, str] = {}

    def ask(self, kind: type[T], method: str, path: str, **content: Any) -> T:
        if self._signed_in is None or time.monotonic() > self._signed_in[0]:
            server = replace(self._server, headers={"Authorization": self._authorization()})
            self._signed_in = time.monotonic() + _ACCESS_SECONDS, server
        return self._signed_in[1].ask(kind, method, f"/api/{path}", **content)

    def _authorization(self) -> str:
        if "." not in self._token:  # A legacy token. A personal one is a JWT, to be traded.
            return f"Token {self._token}"
        body = {"refresh": self._token}
        return (
            f"Bearer {self._server.ask(_Access, 'POST', '/api/token/refresh/', json=body).access}"
        )

    def find(self, kind: type[T], path: str) -> T | None:
        try:
            return self.ask(kind, "GET", path)
        except Rejection as rejection:
            if rejection.answer.status != 404:
                raise
        return None

    def projects(self, title: str) -> list[Project]:
        query = {"title": title, "page_size": _PAGE}
        return self.ask(_Projects, "GET", "projects/", params=query).results

    def tasks(self, project: int) -> Iterator[list[Task]]:
        """A page at a time, with their annotations. The server may make its pages shorter."""
        read = 0
        for page in count(1):
            query = {"project": project, "page": page, "page_size": _PAGE, "fields": "all"}
            answer = self.ask(_Tasks, "GET", "tasks/", params=query)
            yield answer.tasks
            read += len(answer.tasks)
            if read >= answer.total or not answer.tasks:
                return

    def author(self, annotation: Annotation) -> str:
        user = annotation.completed_by
        if (number := user.id if isinstance(user, _User) else user) is None:
            return "label-studio"
        if number not in self._names:
            found = self.find(_User, f"users/{number}/")
            self._names[number] = f"label-studio:{(found and found.email) or number}"
        return self._names[number]

    def ensure_webhook(self, project: int) -> list[str]:
        """Returns a warning if annotations will not come back by themselves."""
        sync = "so annotations arrive only on a sync"
        if self._settings.public_url is None:
            return [f"MODELBLAME_PUBLIC_URL is not set, {sync}."]
        url = self._settings.link("/v1/hooks/label-studio")
        wanted = {
            "project": project,
            "url": url,
            "headers": {"Authorization": label_studio.hook_credential(self._settings)},
            "send_for_all_actions": False,
            "actions": _EVENTS,
            "is_active": True,
        }
        hooks = self.ask(list[_Webhook], "GET", "webhooks/", params={"project": project})
        own = next((f"{hook.id}/" for hook in hooks if hook.url == url), "")
        try:
            self.ask(_Webhook, "PATCH" if own else "POST", f"webhooks/{own}", json=wanted)
        except Rejection:
            return [f"Label Studio refused a webhook to {url} (is it a private address?), {sync}."]
        return []
