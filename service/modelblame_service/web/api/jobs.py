"""What every kind of job shares over HTTP: waiting, idempotency, and the routes on one job."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from flask import Response, request
from pydantic import BaseModel, Field

from modelblame.contract.resources import ENDED, Job, Role
from modelblame_service.domain import kinds
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.jobs import access
from modelblame_service.store.pages import Page, PageQuery
from modelblame_service.store.receipts import Receipt, digest
from modelblame_service.store.tables import JobRecord
from modelblame_service.web.api.routing import Routes, as_json, page_model
from modelblame_service.web.context import backend, caller, patience


class Waiting(BaseModel):
    prefer: str | None = Field(
        None,
        alias="Prefer",
        description="`wait=N` holds the answer until the job ends or N seconds pass.",
    )


class Repeatable(BaseModel):
    idempotency_key: str | None = Field(
        None,
        alias="Idempotency-Key",
        max_length=255,
        description="Sending the same request with the same key again changes nothing.",
    )

    def receipt(
        self, content: Callable[[], Any] = lambda: request.get_json(silent=True)
    ) -> Receipt | None:
        if not self.idempotency_key:
            return None
        return Receipt(digest(caller().name, request.path, self.idempotency_key), digest(content()))


class Starting(Waiting, Repeatable):
    pass


class JobPath(BaseModel):
    id: str


class JobQuery(PageQuery):
    model_id: str | None = None


def accepted(job: JobRecord, header: Waiting) -> Response:
    """The answer to a request that has started this job."""
    kind = kinds.KINDS[job.kind]
    response = answer(job, header, kinds.describe)
    response.status_code = 202
    response.location = f"/v1/{kind.collection}/{job.model.id if kind.noun == 'model' else job.id}"
    return response


def answer(job: JobRecord, header: Waiting, describe: Callable[[JobRecord], Job]) -> Response:
    headers = {}
    wanted = re.search(r'\bwait\s*=\s*"?([0-9]{1,9})', header.prefer or "", re.IGNORECASE)
    if wanted and job.status not in ENDED:
        with patience(min(int(wanted[1]), backend().settings.max_wait_seconds)) as granted:
            if granted.seconds:
                headers["Preference-Applied"] = f"wait={granted.seconds}"
                job = access.wait(backend(), job, granted)
    return as_json(describe(job), 200, headers)


def add_job_routes(routes: Routes, kind: str, resource: type[Job], role: Role = "reviewer") -> None:
    """List, read, cancel and delete the jobs of one kind, under the blueprint's name."""
    plural, describe = routes.name, partial(access.describe, resource)
    item = f"/{plural}/<id>"
    listed, summary = page_model(resource), f"List {plural}, newest first"

    @routes.on("GET", f"/{plural}", role, {200: listed}, f"list_{plural}", summary)
    def list_jobs(query: JobQuery) -> Page[Job]:
        model = None if query.model_id is None else resolve(backend(), query.model_id).model
        return access.page(backend(), kind, model, query).map(describe)

    @routes.on("GET", item, role, {200: resource}, f"get_{kind}", f"Read one {kind}")
    def get_job(path: JobPath, header: Waiting) -> Response:
        return answer(access.get(backend(), path.id, kind), header, describe)

    @routes.on(
        "POST", f"{item}/cancel", role, {200: resource}, f"cancel_{kind}", f"Cancel one {kind}"
    )
    def cancel_job(path: JobPath) -> Job:
        return describe(access.cancel(backend(), path.id, kind))

    @routes.on("DELETE", item, "admin", {204: None}, f"delete_{kind}", f"Delete one {kind}")
    def delete_job(path: JobPath) -> None:
        access.delete(backend(), path.id, kind, caller().name)
