"""Routes for comparisons."""

from flask import Response

from modelblame.contract.resources import ComparisonJob
from modelblame_service.domain.questions import comparisons
from modelblame_service.web.api.jobs import JobPath, Starting, accepted, add_job_routes
from modelblame_service.web.api.routing import Routes
from modelblame_service.web.context import backend
from modelblame_service.web.images import IMAGE, ImageQuery, as_image

routes = Routes("comparisons")


@routes.on("POST", "/comparisons", "reviewer", {202: ComparisonJob})
def request_comparison(body: comparisons.ComparisonRequest, header: Starting) -> Response:
    """Compare the methods by retraining, on errors drawn from the holdout"""
    return accepted(comparisons.request_comparison(backend(), body, header.receipt()), header)


@routes.on("GET", "/comparisons/<id>/plot", "reviewer", {200: IMAGE})
def plot_comparison(path: JobPath, query: ImageQuery) -> Response:
    """Plot the drop in loss against the budget"""
    return as_image(comparisons.panels(backend(), path.id), query.format)


add_job_routes(routes, "comparison", ComparisonJob, comparisons.describe)
