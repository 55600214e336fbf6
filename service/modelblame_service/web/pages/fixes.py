"""A fix, and the decisions that a person makes on its rows."""

from typing import Any

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from modelblame.contract.options import parse
from modelblame.contract.resources import FixJob
from modelblame.data.readers.cells import as_number
from modelblame.errors import InputError
from modelblame_service.domain import decided, fixes, models, reviews
from modelblame_service.domain.training_data import TrainingData
from modelblame_service.jobs import access
from modelblame_service.problems import Conflict, NotFound
from modelblame_service.store.tables import JobRecord, ReviewRecord
from modelblame_service.web.context import backend, caller
from modelblame_service.web.pages.differences import closest_pair
from modelblame_service.web.pages.routing import page, receipt, sent_back

_ROWS_A_PAGE = 50
_BUGS_COMPARED = 10


@page("POST", "/models/<model_id>/fixes", "reviewer")
def start_fix(model_id: str) -> ResponseReturnValue:
    verify = request.form.get("verify", "none")
    chosen = sent_back("bug") if "bug" in request.form else None
    asked = {"model_id": model_id, "verify": verify, "bug_ids": chosen}
    asked["since"] = request.form.get("since") or None
    job = fixes.request_fix(backend(), parse(fixes.FixRequest, asked), receipt())
    return redirect(url_for(".show_fix", job_id=job.id), 303)


@page("GET", "/fixes/<job_id>", "reviewer")
def show_fix(job_id: str) -> str:
    record = access.get(backend(), job_id, "fix")
    if (job := fixes.describe(record)).result is None:
        return render_template("fix.html", job=job)
    context, inputs = _decision_context(record, job), fixes.inputs_of(backend(), job_id)
    features = [feature.name for feature in context["model"].features]
    start, rows = max(request.args.get("start", 0, type=int), 0), []
    for row in job.result.ranking[start : start + _ROWS_A_PAGE]:
        names = (row.helps or [bug.id for bug in job.result.bugs])[:_BUGS_COMPARED]
        rows.append((row, closest_pair(row.row or {}, {n: inputs[n] for n in names}, features)))
    context["bug_labels"] = {bug.id: bug.label for bug in job.result.bugs}
    return render_template("fix.html", rows=rows, start=start, step=_ROWS_A_PAGE, **context)


@page("POST", "/fixes/<job_id>/rows/<int:place>", "reviewer")
def decide(job_id: str, place: int) -> ResponseReturnValue:
    """Record a label or a removal, or undo one. The script asks for only what has changed."""
    record = access.get(backend(), job_id, "fix")
    job, model_id = fixes.describe(record), record.model.id
    if place >= len(ranking := access.require_result(job.result).ranking):
        raise NotFound("The fix has no such row.")
    if ranking[place].training_id != sent_back("training_id")[0]:
        raise Conflict("The ranking has changed since this page was shown. Reload it.")
    if ranking[place].change == "removed":
        raise InputError("That row is not in this version, so it cannot be reviewed.")
    if review_id := request.form.get("undo"):
        decided.undo(backend(), ReviewRecord, model_id, review_id, caller().name)
    else:
        asked = {"training_id": ranking[place].training_id, **_choice(model_id)}
        decision = parse(reviews.Decision, asked)
        reviews.record(backend(), model_id, [decision], caller().name, receipt())
    if "part" in request.args:
        context = _decision_context(record, job)
        return render_template("decided.html", row=ranking[place], place=place, **context)
    start = place // _ROWS_A_PAGE * _ROWS_A_PAGE or None
    return redirect(url_for(".show_fix", job_id=job_id, start=start, _anchor=f"row-{place}"), 303)


def _choice(model_id: str) -> dict[str, Any]:
    if "remove" in request.form:
        return {"remove": True}
    classes = models.ready(models.get(backend(), model_id)).classes
    return {"label": sent_back("label")[0] if classes else as_number(request.form["label"])}


def _decision_context(record: JobRecord, job: FixJob) -> dict[str, Any]:
    registration = models.get(backend(), record.model.id)
    table = TrainingData.of(backend(), registration)
    with backend().database.reading() as session:
        removed = decided.standing_repairs(session, record.model).removed
    ranked = [row.training_id for row in access.require_result(job.result).ranking]
    return {
        "job": job,
        "model": models.ready(registration),
        "standing": reviews.by_training_id(backend(), record.model, ranked),
        "removed": set(table.ids_of(removed)),
    }
