"""Routes for fresh and earlier holdouts."""

from typing import Any

from flask import Response
from flask_openapi import FileStorage
from pydantic import Field

from modelblame.contract.options import Options
from modelblame.contract.resources import Holdout, HoldoutJob
from modelblame_service.domain.versions import holdouts
from modelblame_service.domain.versions.given import Uri
from modelblame_service.store.pages import Page
from modelblame_service.web.api.forms import FileForm
from modelblame_service.web.api.jobs import Starting, accepted, add_job_routes
from modelblame_service.web.api.models import ModelPath
from modelblame_service.web.api.routing import Routes, as_page, page_model
from modelblame_service.web.context import backend

routes = Routes("holdouts")


class HoldoutForm(FileForm):
    holdout_data: FileStorage | None = Field(None, description="Send this or holdout_data_uri.")
    holdout_data_uri: Uri = None


class RestoreRequest(Options):
    holdout_id: str = Field(min_length=1, max_length=200)


@routes.on("PUT", "/models/<id>/holdout", "admin", {202: HoldoutJob})
def set_holdout(path: ModelPath, form: HoldoutForm, header: Starting) -> Response:
    """Give a version fresh labelled data, in place of the holdout that it has"""
    given = form.given()
    return accepted(
        holdouts.request_holdout(backend(), path.id, given, header.receipt(given.fingerprint)),
        header,
    )


@routes.on("GET", "/models/<id>/earlier-holdouts", "reviewer", {200: page_model(Holdout)})
def list_earlier_holdouts(path: ModelPath) -> dict[str, Any]:
    """List the holdouts that a version has had besides the one that stands, newest first"""
    return as_page(Page(holdouts.earlier(backend(), path.id), None))


@routes.on("POST", "/models/<id>/holdout/restore", "admin", {202: HoldoutJob})
def restore_holdout(path: ModelPath, body: RestoreRequest, header: Starting) -> Response:
    """Judge a version on one of its earlier holdouts again"""
    job = holdouts.request_restore(backend(), path.id, body.holdout_id, header.receipt())
    return accepted(job, header)


add_job_routes(routes, "holdout", HoldoutJob, holdouts.describe, "admin")
