"""Routes for models."""

from typing import Any

from flask import Response, request, send_file
from flask_openapi import FileStorage
from pydantic import BaseModel, Field

from modelblame.contract.options import parse
from modelblame.contract.resources import ModelJob
from modelblame_service.domain.decisions import deletion, refits
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.given import Uri
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.jobs import access
from modelblame_service.store.pages import Page, PageQuery
from modelblame_service.web.api.forms import FileForm
from modelblame_service.web.api.jobs import Starting, Waiting, accepted, answer
from modelblame_service.web.api.routing import Routes, as_json, as_page, no_content, page_model
from modelblame_service.web.context import backend

routes = Routes("models")
_BYTES = "application/octet-stream"


class ModelPath(BaseModel):
    id: str = Field(description="`name:version`, or a name for its newest registration.")


class ModelQuery(PageQuery):
    name: str | None = None
    source: str | None = Field(None, description="List only the model that this URI stands for.")


class RegistrationForm(models.Registration, FileForm):
    model: FileStorage = Field(
        description="joblib, skops or torch.save, a boosting library's own format, or a "
        "`transformers` classifier's folder as a zip or tar."
    )
    base_model: FileStorage | None = Field(
        None, description="A network before its fine-tuning, which judges the labels better."
    )
    training_data: FileStorage | None = Field(
        None, description="Parquet, CSV, JSON Lines or xlsx. Send this or training_data_uri."
    )
    training_data_uri: Uri = None
    holdout_data: FileStorage | None = None
    holdout_data_uri: Uri = None


@routes.on("POST", "/models", "admin", {202: ModelJob})
def register_model(form: RegistrationForm, header: Starting) -> Response:
    """Register a fitted model with the table that it was trained on"""
    given, fields = form.given(), set(models.Registration.model_fields)
    receipt = header.receipt(lambda: [form.model_dump(include=fields), given.fingerprint()])
    return accepted(models.register(backend(), form, given, receipt), header)


@routes.on("GET", "/models", "reporter", {200: page_model(ModelJob)})
def list_models(query: ModelQuery) -> dict[str, Any]:
    """List models, newest first"""
    if query.source is not None:
        return as_page(Page([models.describe(resolve(backend(), query.source))], None))
    return as_page(models.page(backend(), query.name, query).map(models.describe))


@routes.on("GET", "/models/<id>", "reporter", {200: ModelJob})
def get_model(path: ModelPath, header: Waiting) -> Response:
    """Read one model"""
    return answer(models.get(backend(), path.id), header, models.describe)


@routes.on("POST", "/models/<id>/cancel", "admin", {200: ModelJob})
def cancel_model(path: ModelPath) -> Response:
    """Cancel a registration"""
    return as_json(models.describe(access.cancel(backend(), models.get(backend(), path.id).id)))


@routes.on("POST", "/models/<id>/refit", "admin", {202: ModelJob}, optional=refits.RefitRequest)
def refit_model(path: ModelPath, header: Starting) -> Response:
    """Train the next version on the corrected table"""
    body = parse(refits.RefitRequest, request.get_json() if request.get_data() else {})
    receipt = header.receipt(lambda: body.model_dump(exclude_defaults=True) or None)
    return accepted(refits.request_refit(backend(), path.id, body, receipt), header)


@routes.on("GET", "/models/<id>/file", "admin", {200: {"content": {_BYTES: {}}}})
def get_model_file(path: ModelPath) -> Response:
    """Download the model's file, in the format that it was registered in

    A network's folder comes as the archive that was sent, and its refit as a zip.
    """
    models.ready(registration := models.get(backend(), path.id))
    model = registration.model
    file, name = backend().artifacts.path(model.artifact("model")), f"{model.name}-{model.version}"
    return send_file(file, _BYTES, True, name, conditional=False)


@routes.on("DELETE", "/models/<id>", "admin", {204: None})
def delete_model(path: ModelPath) -> Response:
    """Delete one version, with its files, reviews and jobs"""
    deletion.delete_version(backend(), path.id)
    return no_content()
