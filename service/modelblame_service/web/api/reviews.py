"""Routes for reviews, and for the tables that they correct."""

from typing import Any

import pandas as pd
from flask import Response
from pydantic import BaseModel, Field

from modelblame.contract.resources import Review
from modelblame_service.domain.decisions import decided, exports, reviews
from modelblame_service.domain.decisions.corrections import corrections
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.store.pages import Page, PageQuery
from modelblame_service.store.tables import ReviewRecord
from modelblame_service.web.api.jobs import Repeatable
from modelblame_service.web.api.models import ModelPath
from modelblame_service.web.api.routing import Routes, as_json, as_page, no_content, page_model
from modelblame_service.web.context import backend, caller
from modelblame_service.web.images import RASTER, as_raster

routes = Routes("reviews")
_ALL, _ONE = "/models/<id>/reviews", "/models/<id>/reviews/<review_id>"
_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_TABLE: dict[str, Any] = {"content": {kind: {} for kind in _TYPES.values()}}


class ReviewPath(ModelPath):
    review_id: str


class TableQuery(exports.ExportQuery):
    corrected: bool = Field(False, description="Apply the reviews and repairs.")


class CellQuery(BaseModel):
    training_id: str
    column: str | None = Field(None, description="Default: the first column of images.")


@routes.on("POST", _ALL, "reviewer", {201: page_model(Review)})
def record_reviews(
    path: ModelPath, body: reviews.ReviewsRequest, header: Repeatable
) -> tuple[dict[str, Any], int]:
    """Record decisions on training rows: all of them, or none"""
    made = reviews.record(backend(), path.id, body.decisions, caller().name, header.receipt())
    return as_page(Page(made, None)), 201


@routes.on("GET", _ALL, "reviewer", {200: page_model(Review)})
def list_reviews(path: ModelPath, query: PageQuery) -> dict[str, Any]:
    """List reviews, newest first, with those that were undone"""
    return as_page(decided.page(backend(), ReviewRecord, path.id, query).map(reviews.describe))


@routes.on("GET", _ONE, "reviewer", {200: Review})
def get_review(path: ReviewPath) -> Response:
    """Read one review"""
    return as_json(reviews.describe(decided.get(backend(), ReviewRecord, path.id, path.review_id)))


@routes.on("DELETE", _ONE, "reviewer", {204: None})
def undo_review(path: ReviewPath) -> Response:
    """Undo one review. It stays in the record"""
    decided.undo(backend(), ReviewRecord, path.id, path.review_id, caller().name)
    return no_content()


@routes.on("GET", "/models/<id>/training-data", "admin", {200: _TABLE})
def export_training_data(path: ModelPath, query: TableQuery) -> Response:
    """Download the training table"""
    table = exports.table(backend(), models.get(backend(), path.id), query.corrected)
    return attachment(table, "training-data", query)


@routes.on("GET", "/models/<id>/image", "reviewer", {200: RASTER})
def get_image(path: ModelPath, query: CellQuery) -> Response:
    """Download one training row's image"""
    table = TrainingData.of(backend(), models.get(backend(), path.id))
    return as_raster(table.image(query.training_id, query.column))


@routes.on("GET", "/models/<id>/corrections", "admin", {200: _TABLE})
def export_corrections(path: ModelPath, query: exports.ExportQuery) -> Response:
    """Download only the edits that the reviews and repairs make"""
    table = corrections(backend(), models.get(backend(), path.id))
    return attachment(table, "corrections", query)


@routes.on("GET", "/models/<id>/learned-edits", "admin", {200: _TABLE})
def export_learned_edits(path: ModelPath, query: exports.ExportQuery) -> Response:
    """Download the labels that a refit changed by itself, learning from the reviews"""
    table = exports.learned(backend(), models.get(backend(), path.id))
    return attachment(table, "learned-edits", query)


def attachment(table: pd.DataFrame, name: str, how: exports.ExportQuery) -> Response:
    headers = {
        "Content-Disposition": f"attachment; filename={name}.{how.format}",
        "Cache-Control": "no-cache",
    }
    content = exports.stream(backend(), table, how)
    return Response(content, headers=headers, mimetype=_TYPES[how.format])
