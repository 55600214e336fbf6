"""What a team shares: the list of what is to do, reserved rows, and the history."""

from flask import g, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from modelblame.contract.options import parse
from modelblame_service.domain.team import history, reservations, todo
from modelblame_service.domain.versions import catalogue
from modelblame_service.jobs import access
from modelblame_service.store.receipts import digest
from modelblame_service.web.context import backend, caller
from modelblame_service.web.pages.routing import asked_for, back_to, page

_LISTED = 50


@page("POST", "/models/<model_id>/todo", "reviewer")
def mark_done(model_id: str) -> ResponseReturnValue:
    todo.mark_done(backend(), model_id, request.form["done"], caller().name)
    message = "Marked as done for everyone. It is still listed further down."
    return back_to(url_for(".show_model", model_id=model_id), message=message)


@page("POST", "/fixes/<job_id>/next-rows", "reviewer")
def reserve_rows(job_id: str) -> ResponseReturnValue:
    """Tell the script whether anyone else is at work, in which case the page is out of date."""
    given = {
        name: request.form.get(name, 0, int) for name in ("start", "count") if name in request.form
    }
    reservations.next_rows(backend(), job_id, parse(reservations.NextRowsRequest, given), seat())
    model = access.get(backend(), job_id, "fix").model
    with backend().database.reading() as reading:
        return {"shared": bool(reservations.of_others(reading, model, seat()))}


@page("GET", "/models/<model_id>/history", "reviewer")
def show_history(model_id: str) -> str:
    query = asked_for(history.HistoryQuery, limit=_LISTED)
    found = history.page(backend(), model_id, query)
    return render_template("history.html", model_id=model_id, query=query, found=found)


def seat() -> reservations.Seat:
    return reservations.Seat(caller().name, digest("seat", session["sign_in"]))


def is_deleted(model_id: str) -> bool:
    """For templates, which link no version that is gone. A request asks once for each name."""
    name, known = model_id.partition(":")[0], g.setdefault("deleted_versions", {})
    if name not in known:
        with backend().database.reading() as reading:
            known[name] = catalogue.deleted_ids(reading, name)
    return model_id in known[name]
