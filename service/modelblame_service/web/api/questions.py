"""Routes for fixes, diagnoses, comparisons, evaluations and suites."""

from typing import Any

from flask import Response

from modelblame.contract.resources import ComparisonJob, DiagnosisJob, EvaluationJob, FixJob
from modelblame_service.domain.kinds import panels
from modelblame_service.domain.questions import comparisons, diagnoses, evaluations, fixes
from modelblame_service.jobs import access
from modelblame_service.web.api.jobs import JobPath, Starting, accepted, add_job_routes
from modelblame_service.web.api.models import ModelPath
from modelblame_service.web.api.routing import Routes
from modelblame_service.web.context import backend, caller
from modelblame_service.web.images import IMAGE, ImageQuery, as_image

fix_routes, diagnosis_routes = Routes("fixes"), Routes("diagnoses")
comparison_routes, evaluation_routes = Routes("comparisons"), Routes("evaluations")
_SUITE = "/models/<id>/suite"


@fix_routes.on("POST", "/fixes", "reviewer", {202: FixJob})
def request_fix(body: fixes.FixRequest, header: Starting) -> Response:
    """Rank the training rows whose labels are responsible for some bugs"""
    return accepted(fixes.request_fix(backend(), body, header.receipt()), header)


@diagnosis_routes.on("POST", "/diagnoses", "reviewer", {202: DiagnosisJob})
def request_diagnosis(body: diagnoses.DiagnosisRequest, header: Starting) -> Response:
    """Name the groups of training rows that are at fault, and prove their repairs"""
    return accepted(diagnoses.request_diagnosis(backend(), body, header.receipt()), header)


@comparison_routes.on("POST", "/comparisons", "reviewer", {202: ComparisonJob})
def request_comparison(body: comparisons.ComparisonRequest, header: Starting) -> Response:
    """Compare the methods by retraining, on errors drawn from the holdout"""
    return accepted(comparisons.request_comparison(backend(), body, header.receipt()), header)


@evaluation_routes.on("POST", "/evaluations", "reviewer", {202: EvaluationJob})
def request_evaluation(body: evaluations.EvaluationRequest, header: Starting) -> Response:
    """Measure a model on its holdout, and run checks"""
    return accepted(evaluations.request_evaluation(backend(), body, header.receipt()), header)


@evaluation_routes.on("PUT", _SUITE, "admin", {200: evaluations.Suite})
def save_suite(path: ModelPath, body: evaluations.Suite) -> dict[str, Any]:
    """Save checks for the model's name, to run on each new version and each verified fix"""
    evaluations.replace_suite(backend(), path.id, body)
    return body.model_dump(mode="json", exclude_unset=True)


@evaluation_routes.on("GET", _SUITE, "reviewer", {200: evaluations.Suite})
def get_suite(path: ModelPath) -> dict[str, Any]:
    """Read the saved suite"""
    return evaluations.get_suite(backend(), path.id).model_dump(mode="json", exclude_unset=True)


@evaluation_routes.on("DELETE", _SUITE, "admin", {204: None})
def delete_suite(path: ModelPath) -> None:
    """Delete the saved suite"""
    evaluations.delete_suite(backend(), path.id, caller().name)


def _add_plot_route(routes: Routes, kind: str, summary: str) -> None:
    rule = f"/{routes.name}/<id>/plot"

    @routes.on("GET", rule, "reviewer", {200: IMAGE}, f"plot_{kind}", summary)
    def plot(path: JobPath, query: ImageQuery) -> Response:
        return as_image(panels(access.get(backend(), path.id, kind)), query.format)


_add_plot_route(diagnosis_routes, "diagnosis", "Plot each cause's rows against the others")
_add_plot_route(comparison_routes, "comparison", "Plot the drop in loss against the budget")
_add_plot_route(
    evaluation_routes,
    "evaluation",
    "Plot the confusion matrix and the curves, or a regressor's predictions",
)
add_job_routes(fix_routes, "fix", FixJob)
add_job_routes(diagnosis_routes, "diagnosis", DiagnosisJob)
add_job_routes(comparison_routes, "comparison", ComparisonJob)
add_job_routes(evaluation_routes, "evaluation", EvaluationJob)
