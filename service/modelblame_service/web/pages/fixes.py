"""A fix: asking for one, and its rows beside its bugs."""

from collections.abc import Mapping, Sequence
from typing import Any

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from modelblame.contract.options import parse
from modelblame.contract.resources import Origin
from modelblame.contract.results import BugResult, RankedRow
from modelblame.errors import InputError
from modelblame.reporting.origins import following
from modelblame_service.domain.bugs import reports
from modelblame_service.domain.decisions import reviews
from modelblame_service.domain.questions import evaluations, fixes
from modelblame_service.domain.team import reservations
from modelblame_service.domain.team.standing import Standing
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.jobs import access
from modelblame_service.store.tables import JobRecord
from modelblame_service.web.context import backend, caller
from modelblame_service.web.pages import bugs
from modelblame_service.web.pages.completions import with_plain_line_ends
from modelblame_service.web.pages.differences import Pair, closest_pair, common_words
from modelblame_service.web.pages.origins import linked_bugs
from modelblame_service.web.pages.routing import page, receipt
from modelblame_service.web.pages.steps import Steps
from modelblame_service.web.pages.team import seat

ROWS_AT_A_TIME = 50
_BUGS_COMPARED = 10


@page("POST", "/models/<model_id>/fixes", "reviewer")
def start_fix(model_id: str) -> ResponseReturnValue:
    asked = {"model_id": model_id, "bug_ids": bugs.chosen(model_id)}
    verify, since = request.form.get("verify", "none"), request.form.get("since") or None
    return start(asked | {"verify": verify, "since": since}, origin=bugs.origin())


@page("POST", "/models/<model_id>/sentences", "reviewer")
def ask_about_sentence(model_id: str) -> ResponseReturnValue:
    """Store a language model's wrong completion as a bug, and blame rows for it."""
    registration = models.get(backend(), model_id)
    if not (signature := models.ready(registration).signature).language:
        raise InputError(f"{registration.model.id} is not a language model.")
    typed = {name: with_plain_line_ends(text) for name, text in request.form.items()}
    said = {n: typed[n] for n in ("label", "output", "span") if typed.get(n, "").strip()}
    if not said.keys() & {"label", "span"}:
        raise InputError("Give the wrong words, or the right completion.")
    prompts: list[Any] = [*map(with_plain_line_ends, request.form.getlist("prompt"))]
    if signature.is_chat and typed.get("system", "").strip():
        turns = {"system": typed["system"], "user": typed.get("prompt", "")}
        prompts = [[{"role": role, "content": text} for role, text in turns.items()]]
    features = {own.name: text for own, text in zip(signature.features, prompts, strict=False)}
    asked = {"model_id": registration.model.id, "bugs": [{"features": features, **said}]}
    report = reports.report_bugs(backend(), parse(reports.BugsRequest, asked), caller())
    return start({"model_id": report.model_id, "bug_ids": report.bug_ids})


@page("POST", "/fixes/<job_id>/next", "reviewer")
def next_rows(job_id: str) -> ResponseReturnValue:
    """The same fix again, which leaves out the rows that have been decided meanwhile."""
    record, order = access.get(backend(), job_id, "fix"), fixes.order_of(backend(), job_id)
    asked = order.options.model_dump(exclude_defaults=True) | fixes.same_bugs(record, order)
    return start(asked, order.warnings, following(fixes.describe(record)))


@page("POST", "/evaluations/<job_id>/checks/<int:place>", "reviewer")
def blame_check(job_id: str, place: int) -> ResponseReturnValue:
    job = evaluations.blame_check(backend(), job_id, place, receipt())
    return redirect(url_for(".show_fix", job_id=job.id), 303)


@page("GET", "/fixes/<job_id>", "reviewer")
def show_fix(job_id: str) -> str:
    record = access.get(backend(), job_id, "fix")
    job, steps = fixes.describe(record), Steps.of(record.model)
    if job.result is None:
        return render_template("fix.html", job=job, steps=steps)
    table = TrainingData.of(backend(), models.get(backend(), record.model.id))
    inputs = fixes.order_of(backend(), job_id).inputs
    features = [feature.name for feature in table.signature.features]
    by_id = {bug.id: bug for bug in job.result.bugs}
    shown = job.result.ranking[: max(request.args.get("rows", 0, type=int), ROWS_AT_A_TIME)]
    # A language model's rows are not compared with a bug, as their spans say what matters.
    pairs = [
        Pair("", [])
        if table.signature.language
        else closest_pair(row.row or {}, {n: inputs[n] for n in _witnesses(row, by_id)}, features)
        for row in shown
    ]
    texts = {field.name for pair in pairs for field in pair.fields if field.long and field.shared}
    return render_template(
        "fix.html",
        job=job,
        steps=steps,
        signature=table.signature,
        classes={own.output: own.classes for own in table.signature.parts},
        ranks=table.signature.group_column is not None,
        rows=list(zip(shown, pairs, strict=True)),
        step=ROWS_AT_A_TIME,
        bugs=by_id,
        inputs=inputs,
        linked=linked_bugs(record.model, {bug_id: inputs[bug_id] for bug_id in by_id}),
        common={name: common_words(table.path, name) for name in texts},
        **_decisions(record, table, job.result.reviewable),
    )


def start(
    asked: dict[str, Any], warnings: Sequence[str] = (), origin: Origin | None = None
) -> ResponseReturnValue:
    job = fixes.request_fix(backend(), parse(fixes.FixRequest, asked), receipt(), warnings, origin)
    return redirect(url_for(".show_fix", job_id=job.id), 303)


def _witnesses(row: RankedRow, by_id: Mapping[str, BugResult]) -> list[str]:
    """Bugs that the row helps. Those whose label it is to get explain its suggestion best."""
    helped = row.helps or list(by_id)
    wanted = row.suggested_label if row.output is None else {row.output: row.suggested_label}
    alike = [name for name in helped if by_id[name].label == wanted]
    return (alike or helped)[:_BUGS_COMPARED]


def _decisions(record: JobRecord, table: TrainingData, ranked: list[RankedRow]) -> dict[str, Any]:
    """By the ranked rows' keys, what has been decided, and who is about to decide the others."""
    with backend().database.reading() as session:
        standing = Standing.of(session, record.model, table, ranked)
        supporters = reviews.supporters(session, record.model, standing.reviews.values())
        taken = reservations.of_others(session, record.model, seat())
    undecided = standing.undecided
    return {
        "standing": standing.reviews,
        "supporters": supporters,
        "removed": standing.removed,
        "undecided": undecided,
        "reserved": {
            key: taken[row] for key in undecided if (row := standing.positions[key]) in taken
        },
    }
