"""A diagnosis, and the decisions that a person makes on its repairs."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from itertools import islice
from typing import Any

import pandas as pd
from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from modelblame.contract.conditions import Bounds, Where
from modelblame.contract.diagnoses import Cause
from modelblame.contract.options import parse
from modelblame.contract.rasters import starts_as_image
from modelblame.contract.repairs import Repair
from modelblame.contract.resources import Origin
from modelblame.data.cells.images import images_in
from modelblame.data.tables.excerpts import excerpt
from modelblame.errors import InputError
from modelblame.reporting.origins import following
from modelblame.reporting.verdicts import is_offered
from modelblame.reporting.wording import (
    describe_action,
    describe_where,
    name_examples,
    repair_to_accept,
)
from modelblame_service.domain.decisions import decided, repairs
from modelblame_service.domain.questions import diagnoses, fixes
from modelblame_service.domain.traffic import examples
from modelblame_service.domain.traffic.columns import OWN, stored_name
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.jobs import access
from modelblame_service.problems import NotFound
from modelblame_service.store.tables import JobRecord, RepairRecord
from modelblame_service.web.context import backend, caller
from modelblame_service.web.pages import bugs
from modelblame_service.web.pages.origins import linked_bugs
from modelblame_service.web.pages.routing import back_to, page, receipt
from modelblame_service.web.pages.steps import Steps

_EXAMPLES, _COLUMNS_SHOWN = 5, 12


@page("POST", "/models/<model_id>/diagnoses", "reviewer")
def start_diagnosis(model_id: str) -> ResponseReturnValue:
    since = request.form.get("since") or None
    return start({"model_id": model_id, "bug_ids": bugs.chosen(model_id), "since": since})


@page("POST", "/fixes/<job_id>/diagnoses", "reviewer")
def diagnose_fix(job_id: str) -> ResponseReturnValue:
    """Diagnose the bugs of a fix, which need not be stored ones."""
    record, order = access.get(backend(), job_id, "fix"), fixes.order_of(backend(), job_id)
    return start(fixes.same_bugs(record, order), order.warnings, following(fixes.describe(record)))


@page("POST", "/diagnoses/<job_id>/again", "reviewer")
def diagnose_again(job_id: str) -> ResponseReturnValue:
    job = diagnoses.request_with_more_refits(backend(), job_id, receipt())
    return redirect(url_for(".show_diagnosis", job_id=job.id), 303)


@page("GET", "/diagnoses/<job_id>", "reviewer")
def show_diagnosis(job_id: str) -> str:
    record = access.get(backend(), job_id, "diagnosis")
    job, steps = diagnoses.describe(record), Steps.of(record.model)
    if job.result is None:
        return render_template("diagnosis.html", job=job, steps=steps)
    table = TrainingData.of(backend(), models.get(backend(), record.model.id))
    order = diagnoses.order_of(backend(), job_id)
    causes = [
        (
            cause,
            _served_examples(record, place, cause)
            if cause.in_traffic
            else _training_examples(cause, table),
            repairs.find_same(cause.repair, steps.repairs),
            is_offered(cause),
            repairs.find_same(cause.repair, steps.undone_repairs),
        )
        for place, cause in enumerate(job.result.causes)
    ]
    return render_template(
        "diagnosis.html",
        job=job,
        steps=steps,
        causes=causes,
        label_column=table.label_name,
        linked=linked_bugs(record.model, order.inputs),
        asked_about=len(order.inputs),
        more_refits=diagnoses.more_refits(order, job.result),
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
    if repairs.find_same(repair, repairs.standing(backend(), model)) is None:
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


def start(
    asked: dict[str, Any], warnings: Sequence[str] = (), origin: Origin | None = None
) -> ResponseReturnValue:
    wanted = parse(diagnoses.DiagnosisRequest, asked)
    job = diagnoses.request_diagnosis(backend(), wanted, receipt(), warnings, origin)
    return redirect(url_for(".show_diagnosis", job_id=job.id), 303)


def _training_examples(cause: Cause, table: TrainingData) -> list[tuple[str, dict[str, Any]]]:
    """Some rows as registered, each with its training id."""
    if name_examples(cause) != "rows" or not cause.examples:
        return []  # Bugs and holdout rows may have the ids of training rows.
    ids = cause.examples[:_EXAMPLES]
    rows = table.take(table.find(ids, "examples"))
    rows = rows.drop(columns=[own for own in rows.columns if own == table.id_column])
    if table.signature.is_chat:
        chats = table.chats(rows, rows[table.label_column])
        rows = chats.table.assign(**{table.label_name: chats.targets})
    images = [
        str(name)
        for name, cells in rows.items()
        if images_in(cells) is not None or any(map(starts_as_image, cells))
    ]
    telling = [*cause.where, cause.column or table.label_name, table.label_name, *images]
    return list(zip(ids, _shown(rows, telling), strict=True))


def _served_examples(
    record: JobRecord, place: int, cause: Cause
) -> list[tuple[str, dict[str, Any]]]:
    """Some rows as they were served, each with its id."""
    rows = examples.rows_at(backend(), record.model.name, _served_places(record.id, place))
    if rows.empty:
        return []
    ids = rows.pop("id")
    rows["model_id"] = rows.pop("model_id")  # Last, as it seldom tells anything.
    telling = [stored_name(cause.column or ""), *cause.where, "served_at"]
    blank = [name for name in OWN if name in rows.columns and rows[name].isna().all()]
    return list(zip(ids, _shown(rows.drop(columns=blank), telling), strict=True))


@lru_cache(maxsize=256)  # The page refreshes itself, and must not scan the traffic each time.
def _served_places(job_id: str, place: int) -> list[tuple[date, int]]:
    """An id may repeat, so the row must also be of the group, and no newer than the diagnosis."""
    record = access.get(backend(), job_id, "diagnosis")
    result = access.require_result(diagnoses.describe(record).result)
    cause, used = result.causes[place], result.traffic
    if used is None or used.last_served_at is None:
        return []
    # A result tells the rows of one id apart by a number, as in `a1#25`.
    ids = [*cause.examples, *(re.sub(r"#\d+$", "", own) for own in cause.examples)]
    named: Where = {"id": [*ids], "served_at": Bounds(max=used.last_served_at.isoformat())}
    try:
        found = examples.places(backend(), record.model.name, named, cause.where)
        return list(islice(found, _EXAMPLES))
    except InputError:  # All the traffic that had one of those columns is gone.
        return []


def _shown(rows: pd.DataFrame, telling: Sequence[str]) -> list[dict[str, Any]]:
    """The columns that tell the cause come first."""
    names = [
        name for name in dict.fromkeys([*telling, *map(str, rows.columns)]) if name in rows.columns
    ]
    return excerpt(rows[names[:_COLUMNS_SHOWN]])
