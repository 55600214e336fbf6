"""Routes for the rows that a model was served."""

from flask import request
from flask_openapi import FileStorage
from pydantic import Field, Json

from modelblame.contract.conditions import Where
from modelblame.contract.options import Options, parse
from modelblame.contract.traffic import ForgottenTraffic, Period, TrafficReport, TrafficSummary
from modelblame_service.domain.traffic import forgetting, keeping, summaries
from modelblame_service.web.api.jobs import Repeatable
from modelblame_service.web.api.models import FileForm, ModelPath
from modelblame_service.web.api.routing import Routes
from modelblame_service.web.context import backend, caller, patience

routes = Routes("traffic")
_PATIENCE_SECONDS = 10
_WHERE = 'A condition in JSON, such as `{"served_at": {"min": "2024-01-31"}, "origin": "JFK"}`.'


class TrafficForm(keeping.FileRequest, FileForm):
    data: FileStorage | None = Field(
        None, description="Parquet, CSV, JSON Lines or xlsx. Send this or data_uri."
    )


class SummaryQuery(Options):
    by: Period = "day"
    where: str = Field("{}", description=_WHERE)


class ForgetQuery(Options):
    where: str = Field(description=f"{_WHERE} `{{}}` is every row.")


class _Spelt(Options):
    where: Json[Where]


def _condition(text: str) -> Where:
    return parse(_Spelt, {"where": text}).where


@routes.on(
    "POST",
    "/predictions",
    "reporter",
    {201: TrafficReport},
    either=(keeping.PredictionsRequest, TrafficForm),
)
def report_predictions(header: Repeatable) -> TrafficReport:
    """Keep the rows that a model was served as traffic, and the wrong ones as bugs too"""
    with patience(_PATIENCE_SECONDS) as wait:
        if request.is_json:
            body = parse(keeping.PredictionsRequest, request.get_json())
            return keeping.keep_json(backend(), body, caller(), wait, header.receipt())
        form = parse(TrafficForm, {})
        given = form.given()
        receipt = header.receipt(lambda: [form.model_dump(exclude={"data"}), given.fingerprint()])
        return keeping.keep_file(backend(), form, given, caller(), wait, receipt)


@routes.on("GET", "/models/<id>/traffic", "reviewer", {200: TrafficSummary})
def get_traffic(path: ModelPath, query: SummaryQuery) -> TrafficSummary:
    """Count the traffic of a model's name by hour or day, with its mean prediction and loss"""
    return summaries.summary(backend(), path.id, query.by, _condition(query.where))


@routes.on("DELETE", "/models/<id>/traffic", "admin", {200: ForgottenTraffic})
def forget_traffic(path: ModelPath, query: ForgetQuery) -> ForgottenTraffic:
    """Forget the rows of traffic that meet a condition"""
    return forgetting.forget(backend(), path.id, _condition(query.where), caller().name)
