"""Assemble the Flask application."""

import logging
import re
import time
import uuid
from importlib.metadata import version
from typing import NoReturn

from flask import Response, g, request
from flask_openapi import OpenAPI
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from modelblame.contract.options import explain
from modelblame.contract.resources import Problem
from modelblame_service import logs
from modelblame_service.domain.access.visibility import error_for
from modelblame_service.problems import problem
from modelblame_service.runtime import monitoring
from modelblame_service.settings import Settings
from modelblame_service.web import auth, bodies, pages
from modelblame_service.web.api import (
    bugs,
    decisions,
    docs,
    health,
    integrations,
    models,
    questions,
    team,
    tokens,
    traffic,
)
from modelblame_service.web.api.routing import TextConverter, as_json
from modelblame_service.web.context import known_caller

_ROUTES = (
    models.routes,
    models.holdout_routes,
    questions.fix_routes,
    questions.diagnosis_routes,
    bugs.routes,
    traffic.routes,
    decisions.review_routes,
    decisions.repair_routes,
    team.routes,
    questions.comparison_routes,
    questions.evaluation_routes,
    integrations.transfer_routes,
    integrations.hook_routes,
    integrations.callback_routes,
    tokens.routes,
    health.routes,
)


def describe_api() -> OpenAPI:
    """The routes alone, which is enough to generate the specification."""
    app = OpenAPI(
        __name__,
        info={
            "title": "modelblame",
            "version": version("modelblame"),
            "description": "`git blame` for wrong predictions: find the training rows whose "
            "labels are responsible.",
        },
        security_schemes={"bearer": {"type": "http", "scheme": "bearer"}},
        validation_error_model=Problem,
        validation_error_callback=_invalid,
        doc_ui=False,
        static_folder=None,
    )
    app.openapi_version = "3.1.0"
    app.url_map.converters["text"] = TextConverter
    app.url_map.merge_slashes = False  # It would redirect one id to another.
    for routes in _ROUTES:
        app.register_api(routes)
    return app


def create_app(settings: Settings) -> OpenAPI:
    """Made once, before the server forks. Each process then gives it a `Host` of its own."""
    app = describe_api()
    app.register_blueprint(docs.pages)
    pages.install(app, settings.ensure_admin_token(), settings)
    for step in (_begin, auth.authorise, bodies.check):
        app.before_request(step)
    app.after_request(_finish)
    app.register_error_handler(Exception, _as_problem)
    return app


def _invalid(error: ValidationError) -> NoReturn:
    raise explain(error)


def _begin() -> None:
    given = request.headers.get("X-Request-Id", "")
    g.started = time.perf_counter()
    logs.bind(
        request_id=given if re.fullmatch(r"[\w.-]{1,64}", given, re.ASCII) else uuid.uuid4().hex
    )


def _finish(response: Response) -> Response:
    response.headers["X-Request-Id"] = logs.bound("request_id")
    response.headers["X-Content-Type-Options"] = "nosniff"
    route = request.url_rule.rule if request.url_rule else "unknown"
    seconds = time.perf_counter() - g.started
    monitoring.count_request(
        request.method if request.url_rule else "", route, response.status_code, seconds
    )
    logs.log(
        "request",
        logging.DEBUG if route in ("/healthz", "/readyz", "/metrics") else logging.INFO,
        method=request.method,
        route=route,  # Never the path or the query, which hold what the caller typed.
        status=response.status_code,
        seconds=round(seconds, 4),
    )
    return response


def _as_problem(error: Exception) -> Response:
    headers = {}
    if isinstance(error, HTTPException):
        found = problem(error.code or 500, bodies.explain_refusal(error))
        headers = {name: value for name, value in error.get_headers() if name == "Allow"}
    elif (found := error_for(known_caller(), error)).status >= 500:
        logs.log("request failed", logging.ERROR, error)
    found = pages.reworded(found)
    if pages.wanted():
        return pages.show_problem(found)
    extra = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}
    response = as_json(found, found.status, headers | extra.get(found.status, {}))
    response.content_type = "application/problem+json"
    return response
