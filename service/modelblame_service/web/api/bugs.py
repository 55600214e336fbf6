"""Routes for stored bugs."""

from typing import Literal

from modelblame.contract.options import Options
from modelblame.contract.resources import BugReport, StoredBug
from modelblame_service.domain.bugs import access, reports
from modelblame_service.domain.bugs.access import BugQuery
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.store.pages import Page
from modelblame_service.store.tables import JobRecord, ModelRecord
from modelblame_service.web.api.jobs import Repeatable
from modelblame_service.web.api.models import ModelPath
from modelblame_service.web.api.routing import Routes, page_model
from modelblame_service.web.context import backend, caller, patience

routes = Routes("bugs")
_ONE = "/models/<id>/bugs/<text:bug_id>"
_PATIENCE_SECONDS = 10


class BugPath(ModelPath):
    bug_id: str


class ModelBugQuery(BugQuery):
    model_id: models.ModelId


class BugChange(Options):
    status: Literal["open", "closed"]


@routes.on("POST", "/bugs", "reporter", {201: BugReport})
def report_bugs(body: reports.BugsRequest, header: Repeatable) -> BugReport:
    """Store bugs. The same id twice is one bug"""
    return reports.report_bugs(backend(), body, caller(), header.receipt())


@routes.on("GET", "/bugs", "reviewer", {200: page_model(StoredBug)})
def list_bugs(query: ModelBugQuery) -> Page[StoredBug]:
    """List a model's bugs, newest first. The model may be named by a registry's URI"""
    return access.page(backend(), checked(resolve(backend(), query.model_id)), query)


@routes.on("GET", "/models/<id>/bugs", "reviewer", {200: page_model(StoredBug)})
def list_model_bugs(path: ModelPath, query: BugQuery) -> Page[StoredBug]:
    """List a model's bugs, newest first"""
    return access.page(backend(), checked(models.get(backend(), path.id)), query)


@routes.on("GET", _ONE, "reviewer", {200: StoredBug})
def get_bug(path: BugPath) -> StoredBug:
    """Read one bug"""
    return access.get(backend(), checked(models.get(backend(), path.id)), path.bug_id)


@routes.on("PATCH", _ONE, "reviewer", {200: StoredBug})
def change_bug(path: BugPath, body: BugChange) -> StoredBug:
    """Close or reopen one bug, for this version and those made from now on"""
    closed = body.status == "closed"
    return access.set_closed(backend(), path.id, [path.bug_id], closed, caller().name)[0]


@routes.on("DELETE", _ONE, "admin", {204: None})
def delete_bug(path: BugPath) -> None:
    """Delete one bug, for every version"""
    access.delete(backend(), path.id, path.bug_id, caller().name)


def checked(registration: JobRecord) -> ModelRecord:
    with patience(_PATIENCE_SECONDS) as wait:
        return access.checked(backend(), registration, wait)
