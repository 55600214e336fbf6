"""Routes for evaluations and suites."""

from typing import Any

from flask import Response

from modelblame.contract.resources import EvaluationJob
from modelblame_service.domain.questions import evaluations
from modelblame_service.web.api.jobs import JobPath, Starting, accepted, add_job_routes
from modelblame_service.web.api.models import ModelPath
from modelblame_service.web.api.routing import Routes, no_content
from modelblame_service.web.context import backend
from modelblame_service.web.images import IMAGE, ImageQuery, as_image

routes = Routes("evaluations")
_SUITE = "/models/<id>/suite"


@routes.on("POST", "/evaluations", "reviewer", {202: EvaluationJob})
def request_evaluation(body: evaluations.EvaluationRequest, header: Starting) -> Response:
    """Measure a model on its holdout, and run checks"""
    return accepted(evaluations.request_evaluation(backend(), body, header.receipt()), header)


@routes.on("GET", "/evaluations/<id>/plot", "reviewer", {200: IMAGE})
def plot_evaluation(path: JobPath, query: ImageQuery) -> Response:
    """Plot the confusion matrix and the curves, or a regressor's predictions"""
    return as_image(evaluations.panels(backend(), path.id), query.format)


@routes.on("PUT", _SUITE, "admin", {200: evaluations.Suite})
def save_suite(path: ModelPath, body: evaluations.Suite) -> dict[str, Any]:
    """Save checks for the model's name, to run on each new version and each verified fix"""
    evaluations.replace_suite(backend(), path.id, body)
    return body.model_dump(mode="json", exclude_unset=True)


@routes.on("GET", _SUITE, "reviewer", {200: evaluations.Suite})
def get_suite(path: ModelPath) -> dict[str, Any]:
    """Read the saved suite"""
    return evaluations.get_suite(backend(), path.id).model_dump(mode="json", exclude_unset=True)


@routes.on("DELETE", _SUITE, "admin", {204: None})
def delete_suite(path: ModelPath) -> Response:
    """Delete the saved suite"""
    evaluations.replace_suite(backend(), path.id, None)
    return no_content()


add_job_routes(routes, "evaluation", EvaluationJob, evaluations.describe)
