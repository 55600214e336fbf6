"""The list of bugs on a version's page: choosing some, and closing them."""

from flask import request, url_for
from flask.typing import ResponseReturnValue

from modelblame.contract.options import parse
from modelblame.contract.resources import Origin
from modelblame.errors import InputError
from modelblame_service.domain.bugs import access
from modelblame_service.domain.versions import models
from modelblame_service.web.context import backend, caller
from modelblame_service.web.pages.routing import back_to, own_path, page, sent_back

#: The statuses in which a bug can be ticked, and stays ticked.
TICKABLE = ("open", "fixed")


class Listing(access.BugQuery):
    order: access.Order = "newest"


@page("POST", "/models/<model_id>/bugs/<any(close, reopen):change>", "reviewer")
def change_bugs(model_id: str, change: str) -> ResponseReturnValue:
    access.set_closed(backend(), model_id, chosen(model_id) or [], change == "close", caller().name)
    start = url_for(".show_model", model_id=model_id)
    return back_to(own_path(request.form.get("from", ""), start) + "#bugs")


@page("POST", "/models/<model_id>/bugs/ticks", "reviewer")
def check_ticks(model_id: str) -> ResponseReturnValue:
    """Tell the script which of its ticked bugs have been closed or deleted, as it spelt them."""
    kept = set(_ticked(model_id))
    sent = zip(request.form.getlist("ticked"), sent_back("ticked"), strict=True)
    return {"gone": [spelling for spelling, bug_id in sent if bug_id not in kept]}


def chosen(model_id: str) -> list[str] | None:
    """The ids of the bugs that the pressed button is about. None for all that are open."""
    if "bug" in request.form:
        return sent_back("bug")
    if (take := request.form.get("take")) == "ticked":
        if "ticked" not in request.form:
            raise InputError("Tick some bugs first.")
        if not (ticked := _ticked(model_id)):
            raise InputError("The ticked bugs have all been closed or deleted.")
        return ticked
    return _matching(model_id) if take == "matching" else None


def origin() -> Origin | None:
    """The search that found the bugs, if the pressed button is about its matches."""
    search = request.form.get("search", "").strip()
    return Origin(search=search) if search and request.form.get("take") == "matching" else None


def _ticked(model_id: str) -> list[str]:
    model = models.get(backend(), model_id).model
    statuses = access.statuses(backend(), model, sent_back("ticked"))
    return [bug_id for bug_id, status in statuses.items() if status in TICKABLE]


def _matching(model_id: str) -> list[str]:
    """The bugs on every page of the list, under the search and the status that it showed."""
    status = request.form.get("status", "open")
    most = min(backend().settings.max_bugs, access.MOST_COUNTED)
    wanted = {"status": status, "search": request.form.get("search"), "limit": most}
    model = models.get(backend(), model_id).model
    found = access.page(backend(), model, parse(access.BugQuery, wanted))
    if not found.items:
        raise InputError(f"No {status} bug matches that search.")
    if found.next:
        raise InputError(f"More than {most:,} {status} bugs match. Narrow the search.")
    return [bug.id for bug in reversed(found.items)]
