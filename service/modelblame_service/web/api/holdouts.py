"""Routes for fresh holdouts."""

from flask import Response
from flask_openapi import FileStorage
from pydantic import Field

from modelblame.contract.resources import HoldoutJob
from modelblame_service.domain import holdouts
from modelblame_service.domain.given import Uri
from modelblame_service.web.api.forms import FileForm
from modelblame_service.web.api.jobs import Starting, add_job_routes, answer
from modelblame_service.web.api.models import ModelPath
from modelblame_service.web.api.routing import Routes
from modelblame_service.web.context import backend

routes = Routes("holdouts")


class HoldoutForm(FileForm):
    holdout_data: FileStorage | None = Field(None, description="Send this or holdout_data_uri.")
    holdout_data_uri: Uri = None


@routes.on("PUT", "/models/<id>/holdout", "admin", {202: HoldoutJob})
def set_holdout(path: ModelPath, form: HoldoutForm, header: Starting) -> Response:
    """Give a version fresh labelled data, in place of the holdout that it has"""
    given = form.given()
    job = holdouts.request_holdout(backend(), path.id, given, header.receipt(given.fingerprint))
    return answer(job, header, holdouts.describe, "holdouts")


add_job_routes(routes, "holdout", HoldoutJob, holdouts.describe, "admin")
