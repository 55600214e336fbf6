"""Routes for diagnoses."""

from flask import Response

from modelblame.contract.resources import DiagnosisJob
from modelblame_service.domain.questions import diagnoses
from modelblame_service.web.api.jobs import JobPath, Starting, accepted, add_job_routes
from modelblame_service.web.api.routing import Routes
from modelblame_service.web.context import backend
from modelblame_service.web.images import IMAGE, ImageQuery, as_image

routes = Routes("diagnoses")


@routes.on("POST", "/diagnoses", "reviewer", {202: DiagnosisJob})
def request_diagnosis(body: diagnoses.DiagnosisRequest, header: Starting) -> Response:
    """Name the groups of training rows that are at fault, and prove their repairs"""
    return accepted(diagnoses.request_diagnosis(backend(), body, header.receipt()), header)


@routes.on("GET", "/diagnoses/<id>/plot", "reviewer", {200: IMAGE})
def plot_diagnosis(path: JobPath, query: ImageQuery) -> Response:
    """Plot each cause's rows against the others"""
    return as_image(diagnoses.panels(backend(), path.id), query.format)


add_job_routes(routes, "diagnosis", DiagnosisJob, diagnoses.describe)
