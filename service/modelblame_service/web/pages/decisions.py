"""A person's decisions on single rows, and the record of everyone's.

Each one names the review that its author saw, so none overrules a decision unseen.
"""

from typing import Any

from flask import render_template, request, url_for
from flask.typing import ResponseReturnValue

from modelblame.contract.options import Label, parse
from modelblame.contract.resources import Review
from modelblame.contract.results import RankedRow
from modelblame.contract.signature import is_number
from modelblame.data.files.readers.cells import as_number
from modelblame.errors import InputError, show
from modelblame.reporting.wording import cell, shorten
from modelblame_service.domain.decisions import decided, reviews
from modelblame_service.domain.questions import fixes
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.jobs import access
from modelblame_service.problems import Conflict
from modelblame_service.store.pages import PageQuery
from modelblame_service.store.tables import JobRecord, ReviewRecord
from modelblame_service.web.context import backend, caller
from modelblame_service.web.pages.completions import rewritten
from modelblame_service.web.pages.fixes import ROWS_AT_A_TIME
from modelblame_service.web.pages.routing import (
    asked_for,
    back_to,
    own_path,
    page,
    receipt,
    sent_back,
)
from modelblame_service.web.pages.steps import Steps

_LISTED = 50


@page("POST", "/fixes/<job_id>/rows/<int:place>", "reviewer")
def decide(job_id: str, place: int) -> ResponseReturnValue:
    """Record a label or a removal, or undo one. The script is told which review then stands."""
    record, training_id = access.get(backend(), job_id, "fix"), sent_back("training_id")[0]
    ranked = access.require_result(fixes.describe(record).result).ranking
    output = sent_back("output")[0] if "output" in request.form else None
    if not (rows := [row for row in ranked if row.key == (training_id, output)]):
        raise Conflict("The ranking has changed, and no longer has this row.")
    if rows[0].change == "removed":
        raise InputError("That row is not in this version, so it cannot be reviewed.")
    seen = request.form.get("seen") or None
    if "undo" not in request.form:
        stands: Review | None = _review(models.get(backend(), record.model.id), rows[0], seen)
    elif seen is None:
        raise InputError("That row has no review to undo.")
    else:
        stands = reviews.undo_standing(backend(), record.model.id, seen, caller().name, output)
    shown = place + ROWS_AT_A_TIME if place >= ROWS_AT_A_TIME - 1 else None
    url = url_for(".show_fix", job_id=job_id, rows=shown, _anchor=f"row-{place}")
    return back_to(url, review="" if stands is None else stands.id)


@page("GET", "/models/<model_id>/reviews", "reviewer")
def list_reviews(model_id: str) -> str:
    model, listing = models.get(backend(), model_id).model, asked_for(reviews.ReviewQuery)
    found = reviews.history(backend(), model, listing, asked_for(PageQuery, limit=_LISTED))
    return render_template("reviews.html", found=found, listing=listing, steps=Steps.of(model))


@page("POST", "/models/<model_id>/reviews", "reviewer")
def undo_review(model_id: str) -> ResponseReturnValue:
    reviews.undo_standing(backend(), model_id, request.form["undo"], caller().name)
    review = decided.get(backend(), ReviewRecord, model_id, request.form["undo"])
    what = "Remove" if review.remove else f"{review.output or 'label'} {_brief(review.label)}"
    message = f'Row {review.training_id}: took back "{what}".'
    start = url_for(".list_reviews", model_id=model_id)
    return back_to(own_path(request.form.get("from", ""), start), message=message)


def _review(registration: JobRecord, ranked: RankedRow, seen: str | None) -> Review:
    training_id, output = ranked.key
    table, model = TrainingData.of(backend(), registration).part(output), registration.model
    choice: dict[str, Any] = (
        {"remove": True} if "remove" in request.form else {"label": _label(table, ranked)}
    )
    place = {"training_id": training_id, "output": output}
    decision = parse(reviews.Decision, {**place, "supersedes": seen, **choice})
    try:
        return reviews.record(backend(), model.id, [decision], caller().name, receipt())[0]
    except Conflict as conflict:
        [row] = table.find([training_id], "training_id")
        with backend().database.reading() as session:
            other = reviews.standing(session, model, [row], output).get(row)
        if other is None:
            gone = "Its review has been undone meanwhile. Look at it again."
            raise Conflict(gone, "seen") from conflict
        did = "removed it" if other.remove else f"labelled it {_brief(other.label)}"
        raise Conflict(
            f"{other.reviewer} has {did} meanwhile. To replace that, decide again.",
            "seen",
            other.id,
        ) from conflict


def _brief(label: Label) -> str:
    return shorten(cell(label), 200)


def _label(table: TrainingData, ranked: RankedRow) -> Label:
    """From a button, or as it was typed."""
    is_typed, signature = "typed" in request.form, table.signature
    if signature.language:
        if is_typed:
            return rewritten(request.form.getlist("typed"), str(ranked.label), signature)
        return ranked.suggested_label if request.form["take"] == "mended" else ranked.label
    text = request.form["typed"] if is_typed else sent_back("label")[0]
    if signature.classes is not None:
        return signature.spelt(text, "The label")
    if not is_number(number := as_number(text.strip().removesuffix("!"))):
        raise InputError(f"{show(text)} is not a number. Type it as in 1234.5, with no separators.")
    if is_typed and not text.strip().endswith("!"):
        low, high = float(table.targets.min()), float(table.targets.max())
        if not low <= number <= high:
            raise InputError(
                f"{show(text)} is outside the table's labels, which run from {cell(low)} to "
                f"{cell(high)}. If you mean it, type it with a ! at the end."
            )
    return float(number)
