"""The list of models, and one model with its bugs and jobs."""

from flask import Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from modelblame.contract.options import parse
from modelblame_service.domain import decided, exports, holdouts, models, refits, repairs, reviews
from modelblame_service.domain.bugs import access as bugs
from modelblame_service.domain.bugs import verdicts
from modelblame_service.domain.bugs.access import BugQuery
from modelblame_service.domain.kinds import KINDS
from modelblame_service.domain.visibility import resource_for
from modelblame_service.jobs import access
from modelblame_service.store.pages import PageQuery
from modelblame_service.store.tables import RepairRecord
from modelblame_service.web.api.reviews import attachment
from modelblame_service.web.context import backend, caller
from modelblame_service.web.pages.routing import page, receipt, sent_back

_LISTED, _JOBS_LISTED = 25, 8


@page("GET", "/", "reporter")
def list_models() -> str:
    query = parse(PageQuery, {**request.args.to_dict(), "limit": _LISTED})
    found = models.page(backend(), None, query)
    with backend().database.reading() as session:
        names = [job.model.name for job in found.items]
        open_bugs, unchecked = (
            verdicts.open_counts(session, names),
            verdicts.unchecked_counts(session, names),
        )
    shown = found.map(lambda job: resource_for(caller(), models.describe(job)))
    return render_template("models.html", found=shown, open_bugs=open_bugs, unchecked=unchecked)


@page("GET", "/models/<model_id>", "reviewer")
def show_model(model_id: str) -> str:
    sent = holdouts.latest(backend(), model_id)  # First, so that the model shows what it made.
    registration = models.get(backend(), model_id)
    model, query = registration.model, parse(BugQuery, {**request.args.to_dict(), "limit": _LISTED})
    repaired = repairs.standing(backend(), model)
    with backend().database.reading() as session:
        previous, reviewed = models.previous(session, model), reviews.pending_rows(session, model)
    return render_template(
        "model.html",
        previous=previous and previous.id,
        job=models.describe(registration),
        sent=sent,
        checking=registration.status == "succeeded" and verdicts.request(backend(), model),
        counts=bugs.counts(backend(), model),
        bugs=bugs.page(backend(), model, query.status, query),
        status=query.status,
        reviewed=reviewed,
        repairs=repaired,
        own_repairs=[repair for repair in repaired if decided.is_pending(repair, model)],
        jobs={
            kind: access.page(backend(), kind, model, _jobs_query(kind)).map(KINDS[kind].describe)
            for kind in ("fix", "diagnosis", "evaluation", "comparison")
        },
    )


@page("POST", "/models/<model_id>/refit", "admin")
def refit(model_id: str) -> ResponseReturnValue:
    asked = refits.RefitRequest(learn_from_reviews="learn" in request.form)
    job = refits.request_refit(backend(), model_id, asked, receipt())
    return redirect(url_for(".show_model", model_id=job.model.id), 303)


@page("GET", "/models/<model_id>/learned-edits", "admin")
def export_learned_edits(model_id: str) -> Response:
    table = exports.learned(backend(), models.get(backend(), model_id))
    return attachment(table, "learned-edits", exports.ExportQuery(spreadsheet=True))


@page("POST", "/models/<model_id>/repairs", "reviewer")
def change_repair(model_id: str) -> ResponseReturnValue:
    """Undo a repair, or post a carried one again."""
    if repair_id := request.form.get("again"):
        repairs.repeat(backend(), model_id, repair_id, caller().name, receipt())
    else:
        decided.undo(backend(), RepairRecord, model_id, request.form["undo"], caller().name)
    return redirect(url_for(".show_model", model_id=model_id, _anchor="repairs"), 303)


@page("POST", "/models/<model_id>/bugs", "reviewer")
def change_bug(model_id: str) -> ResponseReturnValue:
    bugs.set_closed(backend(), model_id, sent_back("bug")[0], request.form["status"] == "closed")
    return redirect(url_for(".show_model", model_id=model_id, _anchor="bugs"), 303)


@page(
    "POST",
    "/<any(fixes, diagnoses, comparisons, evaluations):collection>/<job_id>/cancel",
    "reviewer",
)
def cancel(collection: str, job_id: str) -> ResponseReturnValue:
    [kind] = (name for name, kind in KINDS.items() if kind.collection == collection)
    return redirect(f"/{collection}/{access.cancel(backend(), job_id, kind).id}", 303)


def _jobs_query(kind: str) -> PageQuery:
    return parse(PageQuery, {"limit": _JOBS_LISTED, "cursor": request.args.get(kind)})
