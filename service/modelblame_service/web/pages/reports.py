"""Evaluations and comparisons, and the plots of every job."""

from flask import Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from modelblame.contract.options import parse
from modelblame_service.domain.kinds import describe, kind_in, panels
from modelblame_service.domain.questions import comparisons, evaluations
from modelblame_service.jobs import access
from modelblame_service.problems import NotFound
from modelblame_service.store.tables import JobRecord
from modelblame_service.web.context import backend
from modelblame_service.web.images import as_image
from modelblame_service.web.pages.routing import page, receipt
from modelblame_service.web.pages.steps import Steps


@page("POST", "/models/<model_id>/evaluations", "reviewer")
def start_evaluation(model_id: str) -> ResponseReturnValue:
    asked = parse(evaluations.EvaluationRequest, {"model_id": model_id})
    job = evaluations.request_evaluation(backend(), asked, receipt())
    return redirect(url_for(".show_evaluation", job_id=job.id), 303)


@page("POST", "/models/<model_id>/comparisons", "reviewer")
def start_comparison(model_id: str) -> ResponseReturnValue:
    asked = parse(comparisons.ComparisonRequest, {"model_id": model_id})
    job = comparisons.request_comparison(backend(), asked, receipt())
    return redirect(url_for(".show_comparison", job_id=job.id), 303)


@page("GET", "/evaluations/<job_id>", "reviewer")
def show_evaluation(job_id: str) -> str:
    record = access.get(backend(), job_id, "evaluation")
    order, suite = (
        evaluations.order_of(backend(), job_id),
        evaluations.suite_of(backend(), record.model),
    )
    saved = {check.name: check for check in suite.checks} if suite else {}
    return _show(record, failing=order.failing, asked=order.checks, saved=saved)


@page("GET", "/comparisons/<job_id>", "reviewer")
def show_comparison(job_id: str) -> str:
    return _show(access.get(backend(), job_id, "comparison"))


@page(
    "GET",
    "/<any(comparisons, diagnoses, evaluations):collection>/<job_id>/<int:number>.svg",
    "reviewer",
)
def plot(collection: str, job_id: str, number: int) -> Response:
    """One plot to an image, so that a narrow screen can stack them."""
    record = access.get(backend(), job_id, kind_in(collection))
    if not (panel := panels(record)[number : number + 1]):
        raise NotFound("There is no such plot.")
    response = as_image(panel, "svg", dark=request.args.get("theme") == "dark")
    response.headers["Content-Security-Policy"] = (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    )
    return response


def _show(record: JobRecord, **more: object) -> str:
    job, steps = describe(record), Steps.of(record.model)
    plots = len(panels(record)) if record.result else 0
    return render_template(f"{record.kind}.html", job=job, steps=steps, plots=plots, **more)
