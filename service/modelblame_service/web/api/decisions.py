"""Routes for repairs and reviews, and for the tables that they correct."""

from typing import Any

import pandas as pd
from flask import Response
from pydantic import BaseModel, Field

from modelblame.contract.repairs import Repair
from modelblame.contract.resources import Review, StoredRepair
from modelblame_service.domain.decisions import decided, exports, repairs, reviews
from modelblame_service.domain.decisions.corrections import corrections
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.store.pages import Page, PageQuery
from modelblame_service.store.tables import ModelRecord, RepairRecord, ReviewRecord
from modelblame_service.web.api.jobs import Repeatable
from modelblame_service.web.api.models import ModelPath
from modelblame_service.web.api.routing import Routes, page_model
from modelblame_service.web.context import backend, caller
from modelblame_service.web.images import RASTER, as_raster

repair_routes = Routes("repairs")

_REPAIRS, _REPAIR = "/models/<id>/repairs", "/models/<id>/repairs/<repair_id>"
review_routes = Routes("reviews")
_REVIEWS, _REVIEW = "/models/<id>/reviews", "/models/<id>/reviews/<review_id>"
_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_TABLE: dict[str, Any] = {"content": {kind: {} for kind in _TYPES.values()}}


class RepairPath(ModelPath):
    repair_id: str


@repair_routes.on("POST", _REPAIRS, "reviewer", {201: StoredRepair})
def record_repair(path: ModelPath, body: Repair, header: Repeatable) -> StoredRepair:
    """Record a decision on a group of training rows. A cause's repair can be sent as it is"""
    return repairs.record(backend(), path.id, body, caller().name, header.receipt())


@repair_routes.on("GET", _REPAIRS, "reviewer", {200: page_model(StoredRepair)})
def list_repairs(path: ModelPath, query: PageQuery) -> Page[StoredRepair]:
    """List repairs, newest first, with those that were undone"""
    return decided.page(backend(), RepairRecord, path.id, query).map(repairs.describe)


@repair_routes.on("GET", _REPAIR, "reviewer", {200: StoredRepair})
def get_repair(path: RepairPath) -> StoredRepair:
    """Read one repair"""
    return repairs.describe(decided.get(backend(), RepairRecord, path.id, path.repair_id))


@repair_routes.on("DELETE", _REPAIR, "reviewer", {204: None})
def undo_repair(path: RepairPath) -> None:
    """Undo one repair. It stays in the record"""
    decided.undo(backend(), RepairRecord, path.id, path.repair_id, caller().name)


class ReviewPath(ModelPath):
    review_id: str


class TableQuery(exports.ExportQuery):
    corrected: bool = Field(False, description="Apply the reviews and repairs.")


class CellQuery(BaseModel):
    training_id: str
    column: str | None = Field(None, description="Default: the first column of images.")


@review_routes.on("POST", _REVIEWS, "reviewer", {201: page_model(Review)})
def record_reviews(
    path: ModelPath, body: reviews.ReviewsRequest, header: Repeatable
) -> Page[Review]:
    """Record decisions on training rows: all of them, or none"""
    made = reviews.record(backend(), path.id, body.decisions, caller().name, header.receipt())
    return Page(made, None)


@review_routes.on("GET", _REVIEWS, "reviewer", {200: page_model(Review)})
def list_reviews(path: ModelPath, query: PageQuery) -> Page[Review]:
    """List reviews, newest first, with those that were undone"""
    return decided.page(backend(), ReviewRecord, path.id, query).map(reviews.describe)


@review_routes.on("GET", _REVIEW, "reviewer", {200: Review})
def get_review(path: ReviewPath) -> Review:
    """Read one review"""
    return reviews.describe(decided.get(backend(), ReviewRecord, path.id, path.review_id))


@review_routes.on("DELETE", _REVIEW, "reviewer", {204: None})
def undo_review(path: ReviewPath) -> None:
    """Undo one review. It stays in the record"""
    decided.undo(backend(), ReviewRecord, path.id, path.review_id, caller().name)


@review_routes.on("GET", "/models/<id>/training-data", "admin", {200: _TABLE})
def export_training_data(path: ModelPath, query: TableQuery) -> Response:
    """Download the training table"""
    registration = models.get(backend(), path.id)
    table = exports.table(backend(), registration, query.corrected)
    return attachment(table, "training-data", query, registration.model)


@review_routes.on("GET", "/models/<id>/image", "reviewer", {200: RASTER})
def get_image(path: ModelPath, query: CellQuery) -> Response:
    """Download one training row's image"""
    table = TrainingData.of(backend(), models.get(backend(), path.id))
    return as_raster(table.image(query.training_id, query.column))


@review_routes.on("GET", "/models/<id>/corrections", "admin", {200: _TABLE})
def export_corrections(path: ModelPath, query: exports.ExportQuery) -> Response:
    """Download only the edits that the reviews and repairs make"""
    table = corrections(backend(), models.get(backend(), path.id))
    return attachment(table, "corrections", query)


@review_routes.on("GET", "/models/<id>/learned-edits", "admin", {200: _TABLE})
def export_learned_edits(path: ModelPath, query: exports.ExportQuery) -> Response:
    """Download the labels that a refit changed by itself, learning from the reviews"""
    table = exports.learned(backend(), models.get(backend(), path.id))
    return attachment(table, "learned-edits", query)


def attachment(
    table: pd.DataFrame, name: str, how: exports.ExportQuery, like: ModelRecord | None = None
) -> Response:
    kind, content = exports.stream(backend(), table, how, like)
    headers = {
        "Content-Disposition": f"attachment; filename={name}.{kind}",
        "Cache-Control": "no-cache",
    }
    return Response(content, headers=headers, mimetype=_TYPES[kind])
