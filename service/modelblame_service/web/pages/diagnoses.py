"""A diagnosis, and the decisions that a person makes on its repairs."""

from collections.abc import Iterable, Sequence
from typing import Any

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from modelblame.contract.diagnoses import Cause
from modelblame.contract.options import parse
from modelblame.contract.repairs import Repair, actions_in
from modelblame.contract.resources import StoredRepair
from modelblame.data.tables.excerpts import excerpt
from modelblame.reporting.verdicts import is_offered
from modelblame.reporting.wording import describe_action, describe_where, repair_to_accept
from modelblame_service.domain.decisions import decided, repairs
from modelblame_service.domain.questions import diagnoses, fixes
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.jobs import access
from modelblame_service.problems import NotFound
from modelblame_service.store.tables import RepairRecord
from modelblame_service.web.context import backend, caller
from modelblame_service.web.pages import bugs
from modelblame_service.web.pages.routing import back_to, page, receipt
from modelblame_service.web.pages.steps import Steps

_EXAMPLES, _COLUMNS_SHOWN = 5, 12


@page("POST", "/models/<model_id>/diagnoses", "reviewer")
def start_diagnosis(model_id: str) -> ResponseReturnValue:
    since = request.form.get("since") or None
    return _start({"model_id": model_id, "bug_ids": bugs.chosen(model_id), "since": since})


@page("POST", "/fixes/<job_id>/diagnoses", "reviewer")
def diagnose_fix(job_id: str) -> ResponseReturnValue:
    """Diagnose the bugs of a fix, which need not be stored ones."""
    record, order = access.get(backend(), job_id, "fix"), fixes.order_of(backend(), job_id)
    return _start(fixes.same_bugs(record, order), order.warnings)


@page("GET", "/diagnoses/<job_id>", "reviewer")
def show_diagnosis(job_id: str) -> str:
    record = access.get(backend(), job_id, "diagnosis")
    job, steps = diagnoses.describe(record), Steps.of(record.model)
    if job.result is None:
        return render_template("diagnosis.html", job=job, steps=steps)
    table = TrainingData.of(backend(), models.get(backend(), record.model.id))
    causes = [
        (cause, _examples(cause, table), _accepted(cause.repair, steps.repairs), is_offered(cause))
        for cause in job.result.causes
    ]
    return render_template(
        "diagnosis.html", job=job, steps=steps, causes=causes, label_column=table.label_column
    )


@page("POST", "/diagnoses/<job_id>/causes/<int:place>", "reviewer")
def decide_on_cause(job_id: str, place: int) -> ResponseReturnValue:
    """Accept a cause's repair unless it already stands, or undo it."""
    record = access.get(backend(), job_id, "diagnosis")
    if place >= len(causes := access.require_result(diagnoses.describe(record).result).causes):
        raise NotFound("The diagnosis has no such cause.")
    model = record.model
    url = url_for(".show_diagnosis", job_id=job_id, _anchor=f"cause-{place}")
    if repair_id := request.form.get("undo"):
        return back_to(url, message=undo_repair(model.id, repair_id))
    repair = repair_to_accept(causes[place])
    if _accepted(repair, repairs.standing(backend(), model)) is None:
        repairs.record(backend(), model.id, repair, caller().name, receipt())
    return back_to(url)


def undo_repair(model_id: str, repair_id: str) -> str:
    """Undo one of the caller's own repairs, and say which it was."""
    repairs.undo_own(backend(), model_id, repair_id, caller().name)
    repair = Repair.model_validate(
        decided.get(backend(), RepairRecord, model_id, repair_id).content
    )
    rows = f"the rows where {describe_where(repair.where)}" if repair.where else "all rows"
    return f'Took back "{describe_action(repair)}" for {rows}.'


def _start(asked: dict[str, Any], warnings: Sequence[str] = ()) -> ResponseReturnValue:
    wanted = parse(diagnoses.DiagnosisRequest, asked)
    job = diagnoses.request_diagnosis(backend(), wanted, receipt(), warnings)
    return redirect(url_for(".show_diagnosis", job_id=job.id), 303)


def _accepted(repair: Repair | None, standing: Iterable[StoredRepair]) -> StoredRepair | None:
    """The record of this repair, wherever it was accepted. Its arguments may be reordered.

    One that was carried here does not count: the cause lies in rows that it leaves alone.
    """

    def content(own: Repair | StoredRepair) -> tuple[Any, ...]:
        return own.where, [action.normalised() for action in actions_in(own)]

    if repair is None:
        return None
    return next((s for s in standing if not s.carried and content(s) == content(repair)), None)


def _examples(cause: Cause, table: TrainingData) -> dict[str, dict[str, Any]]:
    """By training id, some rows as registered. The columns that tell the cause come first."""
    if cause.side != "training":
        return {}  # Its examples are not training rows, though they may have the same ids.
    ids = cause.examples[:_EXAMPLES]
    rows = table.take(table.find(ids, "examples"))
    telling = [*cause.where, cause.column or table.label_column, table.label_column]
    others = (str(name) for name in rows.columns if name != table.id_column)
    names = [name for name in dict.fromkeys([*telling, *others]) if name in rows.columns]
    return dict(zip(ids, excerpt(rows[names[:_COLUMNS_SHOWN]]), strict=True))
