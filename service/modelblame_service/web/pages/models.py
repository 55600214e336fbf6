"""One version, with its bugs, its jobs and its holdout."""

from typing import Any

import pandas as pd
from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from modelblame.contract.options import parse
from modelblame.contract.resources import ModelResult
from modelblame.errors import InputError
from modelblame_service.domain.bugs import access as bugs
from modelblame_service.domain.bugs import verdicts
from modelblame_service.domain.decisions import exports, refits, repairs
from modelblame_service.domain.kinds import describe, kind_in
from modelblame_service.domain.team import todo
from modelblame_service.domain.traffic import reading
from modelblame_service.domain.versions import catalogue, holdouts, models
from modelblame_service.domain.versions.given import Given
from modelblame_service.jobs import access
from modelblame_service.store.pages import PageQuery
from modelblame_service.store.tables import ModelRecord
from modelblame_service.web.api.decisions import attachment
from modelblame_service.web.context import backend, caller
from modelblame_service.web.pages.bugs import TICKABLE, Listing
from modelblame_service.web.pages.carried import CarriedNow
from modelblame_service.web.pages.diagnoses import undo_repair
from modelblame_service.web.pages.routing import asked_for, back_to, page, receipt
from modelblame_service.web.pages.steps import Steps

_BUGS_LISTED, _JOBS_LISTED = 25, 8


@page("GET", "/models/<model_id>", "reviewer")
def show_model(model_id: str) -> str:
    sent = holdouts.latest(backend(), model_id)  # First, so that the model shows what it made.
    registration = models.get(backend(), model_id)
    model, listing = registration.model, asked_for(Listing, limit=_BUGS_LISTED)
    checking = registration.status == "succeeded" and verdicts.request(backend(), model)
    with backend().database.reading() as session:
        previous, counts = models.previous(session, model), verdicts.counts(session, model)
        children = catalogue.refits_of(session, model, _JOBS_LISTED)
    jobs = {
        kind: access.page(backend(), kind, model, _jobs_query(kind)).map(describe)
        for kind in ("fix", "diagnosis", "evaluation", "comparison")
    }
    listed = [registration, sent, *children, *(job for own in jobs.values() for job in own.items)]
    described, steps = models.describe(registration), Steps.of(model)
    return render_template(
        "model.html",
        job=described,
        steps=steps,
        previous=previous and previous.id,
        children=[models.describe(child) for child in children],
        sent=sent,
        earlier_holdouts=holdouts.earlier(backend(), model_id),
        working=checking or any(job and not job.finished_at for job in listed),
        counts=counts,
        listing=listing,
        tickable=TICKABLE,
        bugs=bugs.page(backend(), model, listing, listing.order),
        jobs=jobs,
        last_served=reading.newest(backend(), model.name),
        **({} if described.result is None else _once_ready(model, described.result, steps)),
    )


def _once_ready(model: ModelRecord, result: ModelResult, steps: Steps) -> dict[str, Any]:
    """What the page shows only of a version whose registration has succeeded."""
    moved = [bug.id for bug in result.refit.bugs] if result.refit else []
    return {
        "todo": todo.of(backend(), model.id),
        "carried": result.carried and CarriedNow.of(model, result.carried, steps),
        "refit_bugs_kept": set(bugs.still_stored(backend(), model, moved)),
    }


@page("POST", "/models/<model_id>/refit", "admin")
def refit(model_id: str) -> ResponseReturnValue:
    asked = refits.RefitRequest(learn_from_reviews="learn" in request.form)
    job = refits.request_refit(backend(), model_id, asked, caller().name, reuse=True)
    return redirect(url_for(".show_model", model_id=job.model.id), 303)


@page("GET", "/models/<model_id>/training-data", "admin")
def export_corrected(model_id: str) -> ResponseReturnValue:
    registration = models.get(backend(), model_id)
    table = exports.table(backend(), registration, corrected=True)
    return _download(table, "training-data", model_id, registration.model)


@page("GET", "/models/<model_id>/uncorrected/training-data", "admin")
def export_trained_on(model_id: str) -> ResponseReturnValue:
    registration = models.get(backend(), model_id)
    table = exports.table(backend(), registration, corrected=False)
    return _download(table, "training-data", model_id, registration.model)


@page("GET", "/models/<model_id>/learned-edits", "admin")
def export_learned_edits(model_id: str) -> ResponseReturnValue:
    table = exports.learned(backend(), models.get(backend(), model_id))
    return _download(table, "learned-edits", model_id)


@page("POST", "/models/<model_id>/repairs", "reviewer")
def change_repair(model_id: str) -> ResponseReturnValue:
    """Undo a repair, or post a carried one again."""
    url = url_for(".show_model", model_id=model_id, _anchor="repairs")
    if repair_id := request.form.get("again"):
        repairs.repeat(backend(), model_id, repair_id, caller().name, receipt())
        return back_to(url)
    return back_to(url, message=undo_repair(model_id, request.form["undo"]))


@page(
    "POST",
    "/<any(fixes, diagnoses, comparisons, evaluations):collection>/<job_id>/cancel",
    "reviewer",
)
def cancel(collection: str, job_id: str) -> ResponseReturnValue:
    return back_to(f"/{collection}/{access.cancel(backend(), job_id, kind_in(collection)).id}")


def _download(
    table: pd.DataFrame, name: str, model_id: str, like: ModelRecord | None = None
) -> ResponseReturnValue:
    """The file or, if no one CSV suits both training and a spreadsheet, a page that asks which."""
    try:
        return attachment(table, name, asked_for(exports.ExportQuery), like)
    except InputError as error:
        if error.field != "spreadsheet":
            raise
        return render_template("download.html", model_id=model_id)


def _jobs_query(kind: str) -> PageQuery:
    return parse(PageQuery, {"limit": _JOBS_LISTED, "cursor": request.args.get(kind)})


@page("POST", "/models/<model_id>/holdout", "admin", files=True)
def set_holdout(model_id: str) -> ResponseReturnValue:
    if not (upload := request.files.get("holdout_data")):
        raise InputError("Choose a file of labelled rows.", "holdout_data")
    given = Given({"holdout_data": upload.stream})
    job = holdouts.request_holdout(backend(), model_id, given, receipt(given.fingerprint()))
    return _holdout_section(job.model.id)


@page("POST", "/models/<model_id>/holdouts/<holdout_id>/restore", "admin")
def restore_holdout(model_id: str, holdout_id: str) -> ResponseReturnValue:
    return _holdout_section(
        holdouts.request_restore(backend(), model_id, holdout_id, receipt()).model.id
    )


@page("GET", "/holdouts/<job_id>", "reviewer")
def show_holdout(job_id: str) -> ResponseReturnValue:
    return _holdout_section(access.get(backend(), job_id, "holdout").model.id)


@page("POST", "/holdouts/<job_id>/cancel", "admin")
def cancel_holdout(job_id: str) -> ResponseReturnValue:
    return _holdout_section(access.cancel(backend(), job_id, "holdout").model.id)


def _holdout_section(model_id: str) -> ResponseReturnValue:
    return redirect(url_for(".show_model", model_id=model_id, _anchor="holdout"), 303)
