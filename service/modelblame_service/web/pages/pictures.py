"""The images of rows and bugs, made small for a page."""

from collections.abc import Mapping
from typing import Any

from flask import Response, request

from modelblame.contract.rasters import content_of
from modelblame.contract.spelling import match_columns
from modelblame_service.domain.bugs import access
from modelblame_service.domain.questions import evaluations, fixes
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.problems import NotFound
from modelblame_service.web.context import backend
from modelblame_service.web.images import as_raster
from modelblame_service.web.pages.routing import page


@page("GET", "/models/<model_id>/image", "reviewer")
def row_image(model_id: str) -> Response:
    table = TrainingData.of(backend(), models.get(backend(), model_id))
    return as_raster(table.image(request.args["row"], request.args["column"]), small=True)


@page("GET", "/models/<model_id>/bug-image", "reviewer")
def stored_bug_image(model_id: str) -> Response:
    model = models.get(backend(), model_id).model
    return _image_in(access.get(backend(), model, request.args["bug"]).features)


@page("GET", "/fixes/<job_id>/bug-image", "reviewer")
def bug_image(job_id: str) -> Response:
    return _image_in(fixes.order_of(backend(), job_id).inputs.get(request.args["bug"], {}))


@page("GET", "/evaluations/<job_id>/checks/<int:place>/image", "reviewer")
def failing_row_image(job_id: str, place: int) -> Response:
    order = evaluations.order_of(backend(), job_id)
    rows = order.failing.get(order.checks[place].name, []) if place < len(order.checks) else []
    return _image_in(next((row.features for row in rows if row.id == request.args["row"]), {}))


def _image_in(features: Mapping[str, Any]) -> Response:
    column = request.args["column"]
    try:
        content = content_of(features[match_columns([column], features)[column]])
    except (KeyError, ValueError):
        raise NotFound("The bug has no such image.") from None
    return as_raster(content, small=True)
