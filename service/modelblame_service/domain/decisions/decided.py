"""What reviews and repairs share: a record that only grows, with undo, which versions inherit."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import takewhile
from typing import Any, TypeVar

import numpy as np
from sqlalchemy import Select, Text, insert, inspect, select, type_coerce
from sqlalchemy.orm import Session, undefer

from modelblame.arrays import Mask, spaced
from modelblame.contract.repairs import Repair
from modelblame.contract.resources import ModelResult, Review, StoredRepair
from modelblame.contract.signature import Signature
from modelblame.data.decisions.edits import Edits
from modelblame.data.decisions.repairs import BoundRepair
from modelblame.data.decisions.standing import Decisions
from modelblame.data.decisions.trainable import TrainingLimits
from modelblame.errors import show
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.problems import Conflict, NotFound
from modelblame_service.store import events
from modelblame_service.store.backend import Backend
from modelblame_service.store.pages import Page, PageQuery, page_of
from modelblame_service.store.tables import ModelRecord, RepairRecord, ReviewRecord, now

D = TypeVar("D", ReviewRecord, RepairRecord)
_KINDS = (ReviewRecord, RepairRecord)
_FEW_ROWS = 10
_SAMPLED_ROWS = 100


def of(kind: type[D], model: ModelRecord) -> Select[D]:
    return select(kind).filter_by(model_key=model.key)


def get(backend: Backend, kind: type[D], model_id: str, decision_id: str) -> D:
    with backend.database.reading() as session:
        return _require(session, kind, models.find(session, model_id).model, decision_id)


def page(backend: Backend, kind: type[D], model_id: str, query: PageQuery) -> Page[D]:
    with backend.database.reading() as session:
        return page_of(session, kind, of(kind, models.find(session, model_id).model), query)


def undo(
    backend: Backend,
    kind: type[D],
    model_id: str,
    decision_id: str,
    reviewer: str,
    only_own: bool = False,
) -> None:
    """With `only_own`, a decision that someone else made is refused."""
    table = table_of(backend, model_id)
    with backend.database.writing() as session:
        model = models.find(session, model_id).model
        record = require_undoable(session, kind, model, decision_id, reviewer if only_own else None)
        rows = [record.row] if isinstance(record, ReviewRecord) else None
        with changing(session, model, table, rows, None):
            withdraw(session, model, record, reviewer)


def table_of(backend: Backend, model_id: str) -> TrainingData:
    """A version's table with its labels read, so that no transaction has to wait for a file."""
    table = TrainingData.of(backend, models.get(backend, model_id, exact=True))
    _ = [part.labels_and_ids for part in table.parts]
    return table


@contextmanager
def changing(
    session: Session,
    model: ModelRecord,
    table: TrainingData,
    rows: Sequence[int] | None,
    field: str | None,
) -> Iterator[None]:
    """Make or undo decisions in this block: reviews of these `rows`, or with None, repairs.

    Raises `InputError` on `field` if they leave no table to train on, which must end the
    transaction. Otherwise each repair's count of rows is brought up to date.
    """
    if rows is not None and _is_harmless(session, model, table, rows):
        yield
        return
    earlier = [standing_in(session, model, part.signature) for part in table.parts]
    yield
    for part, before in zip(table.parts, earlier, strict=True):
        after = standing_in(session, model, part.signature)
        after.require_trainable(before, part.labels_and_ids, field)
    recount(session, model, after, table)


def recount(session: Session, model: ModelRecord, standing: Decisions, table: TrainingData) -> None:
    """Bring each repair's count of the rows that it changes up to date."""
    pending = pending_repairs(session, model)
    for record, effect in zip(pending, standing.effects(table.label_column), strict=True):
        record.rows = len(effect.rows)


def _is_harmless(
    session: Session, model: ModelRecord, table: TrainingData, rows: Sequence[int]
) -> bool:
    """True if no review of these rows can affect a repair, or leave too few rows to train on.

    This spares most reviews the reading of all the others. It looks for enough rows that nobody has
    decided on, in each class that the given rows could leave.
    """
    if len(rows) > _FEW_ROWS or model.outputs:
        return False
    standing, untouched = standing_repairs(session, model), np.ones(len(table.targets), dtype=bool)
    for own in standing.repairs:
        if own.action.removes or table.label_column in own.action.writes(table.label_column):
            untouched[own.rows] = untouched[own.copies[0]] = False
    if not untouched[list(rows)].all():
        return False
    untouched[list(rows)] = False

    def of_reviews(column: Any, among: Sequence[int]) -> list[Any]:
        query = of(ReviewRecord, model).filter_by(undone_at=None).with_only_columns(column)
        return list(session.scalars(query.where(ReviewRecord.row.in_(among))))

    def has_enough(group: Mask) -> bool:
        found = np.flatnonzero(group)
        sample = found[spaced(len(found), _SAMPLED_ROWS)].tolist() if len(found) else []
        undecided = set(sample) - set(of_reviews(ReviewRecord.row, sample))
        return len(undecided) >= max(standing.limits.fewest_rows, standing.limits.fewest_of_a_class)

    if table.signature.classes is None:
        return has_enough(untouched)
    given = table.signature.check_labels(of_reviews(ReviewRecord.label, rows), "label")
    classes = {*given, *table.targets[list(rows)].tolist()}
    return all(has_enough(untouched & (table.targets == code)) for code in classes)


def require_undoable(
    session: Session, kind: type[D], model: ModelRecord, decision_id: str, owner: str | None
) -> D:
    """With an `owner`, a decision that someone else made is refused."""
    record = _require(session, kind, model, decision_id)
    if not is_pending(record, model):
        remedy = "Review the row again" if kind is ReviewRecord else "Undo it there and refit"
        raise Conflict(
            f"That {_noun(kind)} was made on {record.model_id}, and {model.id} was trained "
            f"with it. {remedy} instead."
        )
    if owner is not None and record.reviewer != owner:
        raise Conflict(f"That decision is {record.reviewer}'s. Here you can undo only your own.")
    return record


def changed_since(session: Session, model: ModelRecord, moment: datetime) -> bool:
    """Whether other decisions stand now than did then."""
    return any(_changed(session, kind, model, moment) for kind in _KINDS)


def _changed(session: Session, kind: Any, model: ModelRecord, moment: datetime) -> bool:
    newest = of(kind, model).with_only_columns(kind.created_at, kind.undone_at)
    with session.execute(newest.order_by(kind.key.desc()).execution_options(yield_per=20)) as rows:
        if any(row.undone_at is None for row in takewhile(lambda r: r.created_at > moment, rows)):
            return True
    undone = of(kind, model).where(kind.undone_at > moment, kind.created_at <= moment)
    return session.scalar(undone.limit(1)) is not None


def is_pending(
    record: ReviewRecord | RepairRecord | Review | StoredRepair, model: ModelRecord
) -> bool:
    """False for a decision that a refit was trained with, and so has in its table."""
    return record.carried or record.model_id == model.id


def withdraw(session: Session, model: ModelRecord, record: D, reviewer: str) -> None:
    if record.undone_at is None:
        record.undone_at, record.undone_by = now(), reviewer
        events.add(session, model, reviewer, "undid", _noun(type(record)), record.id)


def standing(
    backend: Backend, model: ModelRecord, signature: Signature, refit: ModelRecord | None = None
) -> Decisions:
    """What people have decided about a version's table: now, or when `refit` was asked for."""
    with backend.database.reading() as session:
        return standing_in(session, model, signature, refit)


def standing_in(
    session: Session, model: ModelRecord, signature: Signature, refit: ModelRecord | None = None
) -> Decisions:
    """The same, inside a transaction."""
    # Many reviews share a label, so each spelling is decoded once.
    fields = ReviewRecord.row, type_coerce(ReviewRecord.label, Text), ReviewRecord.remove
    query, decode = _standing(ReviewRecord, model, refit), cache(json.loads)
    query = about_output(query, model, signature.output)
    session.flush()
    reviews = session.connection().execute(query.with_only_columns(*fields))
    labels = {row: None if remove else decode(text) for row, text, remove in reviews if row >= 0}
    edits = Edits.from_reviews(labels, signature)
    limits = limits_of(model, signature.output)
    return replace(standing_repairs(session, model, refit), reviews=edits, limits=limits)


def about_output(
    reviews: Select[ReviewRecord], model: ModelRecord, output: str | None
) -> Select[ReviewRecord]:
    """Of several outputs, one's reviews, oldest first, then the removals, which outrank them."""
    if not model.outputs:
        return reviews
    own = reviews.where((ReviewRecord.output == output) | ReviewRecord.remove)
    return own.order_by(None).order_by(ReviewRecord.remove, ReviewRecord.key)


def standing_repairs(
    session: Session, model: ModelRecord, refit: ModelRecord | None = None
) -> Decisions:
    """The same, without the reviews."""
    pending, made = list[BoundRepair](), list[BoundRepair]()
    for record in session.scalars(_standing(RepairRecord, model, refit).options(undefer("*"))):
        (pending if is_pending(record, model) else made).append(bound(record))
    return Decisions(Edits(), tuple(pending), tuple(made), limits_of(model))


def repair_records(session: Session, model: ModelRecord) -> Sequence[RepairRecord]:
    """The repairs that stand, oldest first, with those that the version inherited."""
    return session.scalars(_standing(RepairRecord, model, None)).all()


def pending_repairs(session: Session, model: ModelRecord) -> list[RepairRecord]:
    """Those of them that this version's table does not yet hold."""
    return [record for record in repair_records(session, model) if is_pending(record, model)]


def limits_of(model: ModelRecord, output: str | None = None) -> TrainingLimits:
    stored = model.limits or {}
    return TrainingLimits(**stored.get(str(output), {}) if model.outputs else stored)


def bound(record: RepairRecord) -> BoundRepair:
    repair = Repair.model_validate(record.content)
    return BoundRepair(repair, record.positions, record.spared, record.copies, record.targets)


def record_of(bound: BoundRepair, model: ModelRecord, **fields: Any) -> RepairRecord:
    """The opposite of `bound`. `fields` are the record's other columns."""
    content = bound.repair.model_dump(mode="json")
    places = {"positions": bound.rows, "spared": bound.spared, "copies": bound.copies}
    return RepairRecord(
        model_key=model.key, content=content, targets=bound.targets, **places, **fields
    )


def inherit(session: Session, parent: ModelRecord, child: ModelRecord, result: ModelResult) -> None:
    """Copy the parent's record, with each row where it will stand in the corrected table.

    Without an id column, the rows also keep the ids that they have in the parent.
    """
    removals = Edits(removed=standing_in(session, parent, result.signature).removed)
    if child.fields["id_column"] is None and (len(parent.row_ids) or len(removals.removed)):
        ids = parent.row_ids if len(parent.row_ids) else np.arange(result.rows)
        child.row_ids = np.delete(ids, removals.removed)
    reviews, repairs = (
        _copies(session, ReviewRecord, parent, child),
        _copies(session, RepairRecord, parent, child),
    )
    rows = removals.positions_after(np.array([review["row"] for review in reviews], np.intp))
    for review, row in zip(reviews, rows.tolist(), strict=True):
        review["row"] = row
    for repair in repairs:
        if len(repair["targets"]):
            repair["targets"] = repair["targets"][~np.isin(repair["positions"], removals.removed)]
        for name in ("positions", "spared"):
            rows = removals.positions_after(repair[name])
            repair[name] = rows[rows >= 0]
        repair["copies"] = None
    for kind, copies in ((ReviewRecord, reviews), (RepairRecord, repairs)):
        if copies:
            session.connection().execute(insert(kind), copies)


def _copies(
    session: Session, kind: type[D], parent: ModelRecord, child: ModelRecord
) -> list[dict[str, Any]]:
    """As plain rows, since the writers wait while they are made."""
    kept = (c for c in inspect(kind).columns if c.key not in ("key", "model_key", "carried"))
    query = of(kind, parent).order_by(kind.key).with_only_columns(*kept)
    return [{**row, "model_key": child.key} for row in session.execute(query).mappings()]


def _standing(kind: type[D], model: ModelRecord, refit: ModelRecord | None) -> Select[D]:
    query = of(kind, model).order_by(kind.key)
    if refit is None:
        return query.filter_by(undone_at=None)
    copies = select(kind.id).filter_by(model_key=refit.key, undone_at=None).correlate(None)
    return query.where(kind.id.in_(copies))


def _require(session: Session, kind: type[D], model: ModelRecord, decision_id: str) -> D:
    if (record := session.scalar(of(kind, model).filter_by(id=decision_id))) is None:
        noun = _noun(kind)
        raise NotFound(f"{model.id} has no {noun} {show(decision_id)}.", f"{noun}_id", decision_id)
    return record


def _noun(kind: type[D]) -> str:
    return kind.__tablename__.removesuffix("s")
