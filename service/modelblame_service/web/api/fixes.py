"""Routes for fixes."""

from flask import Response

from modelblame.contract.resources import FixJob
from modelblame_service.domain.questions import fixes
from modelblame_service.web.api.jobs import Starting, accepted, add_job_routes
from modelblame_service.web.api.routing import Routes
from modelblame_service.web.context import backend

routes = Routes("fixes")


@routes.on("POST", "/fixes", "reviewer", {202: FixJob})
def request_fix(body: fixes.FixRequest, header: Starting) -> Response:
    """Rank the training rows whose labels are responsible for some bugs"""
    return accepted(fixes.request_fix(backend(), body, header.receipt()), header)


add_job_routes(routes, "fix", FixJob, fixes.describe)
