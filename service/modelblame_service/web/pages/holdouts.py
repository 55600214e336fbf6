"""A version's holdout, as a section of the model's page."""

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from modelblame.errors import InputError
from modelblame_service.domain.versions import holdouts
from modelblame_service.domain.versions.given import Given
from modelblame_service.jobs import access
from modelblame_service.web.context import backend
from modelblame_service.web.pages.routing import page, receipt


@page("POST", "/models/<model_id>/holdout", "admin", files=True)
def set_holdout(model_id: str) -> ResponseReturnValue:
    if not (upload := request.files.get("holdout_data")):
        raise InputError("Choose a file of labelled rows.", "holdout_data")
    given = Given({"holdout_data": upload.stream})
    job = holdouts.request_holdout(backend(), model_id, given, receipt(given.fingerprint()))
    return _section(job.model.id)


@page("POST", "/models/<model_id>/holdouts/<holdout_id>/restore", "admin")
def restore_holdout(model_id: str, holdout_id: str) -> ResponseReturnValue:
    return _section(holdouts.request_restore(backend(), model_id, holdout_id, receipt()).model.id)


@page("GET", "/holdouts/<job_id>", "reviewer")
def show_holdout(job_id: str) -> ResponseReturnValue:
    return _section(access.get(backend(), job_id, "holdout").model.id)


@page("POST", "/holdouts/<job_id>/cancel", "admin")
def cancel_holdout(job_id: str) -> ResponseReturnValue:
    return _section(access.cancel(backend(), job_id, "holdout").model.id)


def _section(model_id: str) -> ResponseReturnValue:
    return redirect(url_for(".show_model", model_id=model_id, _anchor="holdout"), 303)
