"""The use case of comparing methods by retraining."""

from modelblame.contract.options import ComparisonOptions, choose_method
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.problems import within_limit
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord


class ComparisonRequest(ComparisonOptions):
    model_id: models.ModelId


def request_comparison(
    backend: Backend, request: ComparisonRequest, receipt: Receipt | None = None
) -> JobRecord:
    within_limit(max(request.budgets), backend.settings.max_budget, "rows", "budgets", "MAX_BUDGET")
    registration = resolve(backend, request.model_id)
    if (model := models.result_of(registration)) is not None:
        models.require_holdout(backend, registration.model)
        for method in request.methods or []:
            choose_method(method, model.methods)
    return models.start_job(
        backend, registration, "comparison", "slow", request.model_dump(), receipt
    )
