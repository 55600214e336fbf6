"""Routes for models and their holdouts, which come as files or as the URIs that stand for them."""

from typing import Any

from flask import Response, request, send_file
from flask_openapi import FileStorage
from pydantic import BaseModel, Field, model_validator

from modelblame.contract.options import Options, parse
from modelblame.contract.resources import Holdout, HoldoutJob, ModelJob
from modelblame_service.domain.decisions import deletion, refits
from modelblame_service.domain.versions import holdouts, models
from modelblame_service.domain.versions.given import Given, Uri
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.jobs import access
from modelblame_service.store.pages import Page, PageQuery
from modelblame_service.web.api.jobs import Starting, Waiting, accepted, add_job_routes, answer
from modelblame_service.web.api.routing import Routes, page_model
from modelblame_service.web.context import backend, caller

_URIS = {name: f"{name}_uri" for name in ("training_data", "holdout_data", "data")}
_FILES = ("model", "base_model", *_URIS)
_LISTS = ("label_columns", "feature_columns", "classes")
_BYTES = "application/octet-stream"
routes, holdout_routes = Routes("models"), Routes("holdouts")


class FileForm(Options):
    @model_validator(mode="before")
    @classmethod
    def _as_sent(cls, parsed: dict[str, Any]) -> dict[str, Any]:
        """The form library reads optional text as JSON, and would make the column `1` a number."""
        sent = {
            name: [value for value in values if value] if name in _LISTS else values[-1]
            for name, values in request.form.lists()
            if any(values)
        }
        if texts := [name for name in _FILES if name in sent]:
            raise ValueError(f"Send {texts[0]} as a file (with curl: -F {texts[0]}=@path)")
        return sent | request.files.to_dict()

    def given(self) -> Given:
        fields = {name: value for name, value in self if value is not None}
        return Given(
            {name: fields[name].stream for name in _FILES if name in fields},
            {name: fields[uri] for name, uri in _URIS.items() if uri in fields},
        )


class ModelPath(BaseModel):
    id: str = Field(description="`name:version`, or a name for its newest registration.")


class ModelQuery(PageQuery):
    name: str | None = None
    source: str | None = Field(None, description="List only the model that this URI stands for.")


class RegistrationForm(models.Registration, FileForm):
    model: FileStorage = Field(
        description="joblib, skops or torch.save, a boosting library's own format, or a "
        "folder as a zip or tar: a `transformers` classifier, a causal language model, or a PEFT "
        "adapter of one."
    )
    base_model: FileStorage | None = Field(
        None,
        description="The network before its fine-tuning. It judges the labels better, and tells "
        "what a language model said already. An adapter needs it.",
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
def list_models(query: ModelQuery) -> Page[ModelJob]:
    """List models, newest first"""
    if query.source is not None:
        return Page([models.describe(resolve(backend(), query.source))], None)
    return models.page(backend(), query.name, query).map(models.describe)


@routes.on("GET", "/models/<id>", "reporter", {200: ModelJob})
def get_model(path: ModelPath, header: Waiting) -> Response:
    """Read one model"""
    return answer(models.get(backend(), path.id), header, models.describe)


@routes.on("POST", "/models/<id>/cancel", "admin", {200: ModelJob})
def cancel_model(path: ModelPath) -> ModelJob:
    """Cancel a registration"""
    return models.describe(access.cancel(backend(), models.get(backend(), path.id).id))


@routes.on("POST", "/models/<id>/refit", "admin", {202: ModelJob}, optional=refits.RefitRequest)
def refit_model(path: ModelPath, header: Starting) -> Response:
    """Train the next version on the corrected table"""
    body = parse(refits.RefitRequest, request.get_json() if request.get_data() else {})
    receipt = header.receipt(lambda: body.model_dump(exclude_defaults=True) or None)
    return accepted(refits.request_refit(backend(), path.id, body, caller().name, receipt), header)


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
def delete_model(path: ModelPath) -> None:
    """Delete one version, with its files, reviews and jobs"""
    deletion.delete_version(backend(), path.id, caller().name)


class HoldoutForm(FileForm):
    holdout_data: FileStorage | None = Field(None, description="Send this or holdout_data_uri.")
    holdout_data_uri: Uri = None


class RestoreRequest(Options):
    holdout_id: str = Field(min_length=1, max_length=200)


@holdout_routes.on("PUT", "/models/<id>/holdout", "admin", {202: HoldoutJob})
def set_holdout(path: ModelPath, form: HoldoutForm, header: Starting) -> Response:
    """Give a version fresh labelled data, in place of the holdout that it has"""
    given = form.given()
    job = holdouts.request_holdout(backend(), path.id, given, header.receipt(given.fingerprint))
    return accepted(job, header)


@holdout_routes.on("GET", "/models/<id>/earlier-holdouts", "reviewer", {200: page_model(Holdout)})
def list_earlier_holdouts(path: ModelPath) -> Page[Holdout]:
    """List the holdouts that a version has had besides the one that stands, newest first"""
    return Page(holdouts.earlier(backend(), path.id), None)


@holdout_routes.on("POST", "/models/<id>/holdout/restore", "admin", {202: HoldoutJob})
def restore_holdout(path: ModelPath, body: RestoreRequest, header: Starting) -> Response:
    """Judge a version on one of its earlier holdouts again"""
    job = holdouts.request_restore(backend(), path.id, body.holdout_id, header.receipt())
    return accepted(job, header)


add_job_routes(holdout_routes, "holdout", HoldoutJob, "admin")
