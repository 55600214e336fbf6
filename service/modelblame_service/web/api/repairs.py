"""Routes for repairs."""

from typing import Any

from flask import Response

from modelblame.contract.repairs import Repair
from modelblame.contract.resources import StoredRepair
from modelblame_service.domain.decisions import decided, repairs
from modelblame_service.store.pages import PageQuery
from modelblame_service.store.tables import RepairRecord
from modelblame_service.web.api.jobs import Repeatable
from modelblame_service.web.api.models import ModelPath
from modelblame_service.web.api.routing import Routes, as_json, as_page, no_content, page_model
from modelblame_service.web.context import backend, caller

routes = Routes("repairs")

_ALL, _ONE = "/models/<id>/repairs", "/models/<id>/repairs/<repair_id>"


class RepairPath(ModelPath):
    repair_id: str


@routes.on("POST", _ALL, "reviewer", {201: StoredRepair})
def record_repair(path: ModelPath, body: Repair, header: Repeatable) -> Response:
    """Record a decision on a group of training rows. A cause's repair can be sent as it is"""
    return as_json(repairs.record(backend(), path.id, body, caller().name, header.receipt()), 201)


@routes.on("GET", _ALL, "reviewer", {200: page_model(StoredRepair)})
def list_repairs(path: ModelPath, query: PageQuery) -> dict[str, Any]:
    """List repairs, newest first, with those that were undone"""
    return as_page(decided.page(backend(), RepairRecord, path.id, query).map(repairs.describe))


@routes.on("GET", _ONE, "reviewer", {200: StoredRepair})
def get_repair(path: RepairPath) -> Response:
    """Read one repair"""
    return as_json(repairs.describe(decided.get(backend(), RepairRecord, path.id, path.repair_id)))


@routes.on("DELETE", _ONE, "reviewer", {204: None})
def undo_repair(path: RepairPath) -> Response:
    """Undo one repair. It stays in the record"""
    decided.undo(backend(), RepairRecord, path.id, path.repair_id, caller().name)
    return no_content()
