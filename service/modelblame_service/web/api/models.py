"""Routes for models."""

import hashlib
from collections.abc import Mapping
from typing import IO, Any

from flask import Response, request, send_file
from flask_openapi import FileStorage
from pydantic import BaseModel, Field, model_validator

from modelblame.contract.options import parse
from modelblame.contract.resources import ModelJob
from modelblame_service.domain import models, refits
from modelblame_service.domain.registry import resolve
from modelblame_service.jobs import access
from modelblame_service.store.pages import Page, PageQuery
from modelblame_service.web.api.jobs import Starting, Waiting, answer
from modelblame_service.web.api.routing import Routes, as_json, as_page, no_content, page_model
from modelblame_service.web.context import backend

routes = Routes("models")
_BYTES = "application/octet-stream"
_FILES = ("model", "training_data", "holdout_data")


class ModelPath(BaseModel):
    id: str = Field(description="`name:version`, or a name for its newest registration.")


class ModelQuery(PageQuery):
    name: str | None = None
    source: str | None = Field(None, description="List only the model that this URI stands for.")


class RegistrationForm(models.Registration):
    model: FileStorage = Field(description="joblib or skops, or a boosting library's own format.")
    training_data: FileStorage = Field(description="Parquet, CSV, JSON Lines or xlsx.")
    holdout_data: FileStorage | None = None

    @model_validator(mode="before")
    @classmethod
    def _as_sent(cls, parsed: dict[str, Any]) -> dict[str, Any]:
        """The form library reads optional text as JSON, and would make the column `1` a number."""
        lists = ("feature_columns", "classes")
        sent = {
            name: [value for value in values if value] if name in lists else values[-1]
            for name, values in request.form.lists()
            if any(values)
        }
        if texts := [name for name in _FILES if name in sent]:
            raise ValueError(f"Send {texts[0]} as a file (with curl: -F {texts[0]}=@path)")
        return sent | request.files.to_dict()


@routes.on("POST", "/models", "admin", {202: ModelJob})
def register_model(form: RegistrationForm, header: Starting) -> Response:
    """Register a fitted model with the table that it was trained on"""
    files = {name: upload.stream for name in _FILES if (upload := getattr(form, name)) is not None}
    receipt = header.receipt(lambda: [form.model_dump(exclude=set(_FILES)), _digests(files)])
    return answer(
        models.register(backend(), form, files, receipt), header, models.describe, "models"
    )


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
    job = refits.request_refit(backend(), path.id, body, receipt)
    return answer(job, header, models.describe, "models")


@routes.on("GET", "/models/<id>/file", "admin", {200: {"content": {_BYTES: {}}}})
def get_model_file(path: ModelPath) -> Response:
    """Download the model's file, in the format that it was registered in"""
    models.ready(registration := models.get(backend(), path.id))
    model = registration.model
    file, name = backend().artifacts.path(model.artifact("model")), f"{model.name}-{model.version}"
    return send_file(file, _BYTES, True, name, conditional=False)


@routes.on("DELETE", "/models/<id>", "admin", {204: None})
def delete_model(path: ModelPath) -> Response:
    """Delete one version, with its files, reviews and jobs"""
    models.remove(backend(), path.id)
    return no_content()


def _digests(files: Mapping[str, IO[bytes]]) -> dict[str, str]:
    digests = {}
    for name, file in files.items():
        digest = hashlib.sha256()
        while block := file.read(2**20):
            digest.update(block)
        file.seek(0)
        digests[name] = digest.hexdigest()
    return digests
