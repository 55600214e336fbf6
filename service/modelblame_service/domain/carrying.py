"""Give a new version its own copies of the decisions that were made on the earlier ones."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from sqlalchemy import Row, case, delete, func, insert, select
from sqlalchemy.orm import Session, undefer

from modelblame.contract.options import Label
from modelblame.contract.versions import Carried
from modelblame.data.conditions import Columns
from modelblame.data.decisions import Decisions
from modelblame.data.edits import Edits, Relabelling
from modelblame.data.versions.carrying import Carriage, Source, carry
from modelblame.errors import InputError
from modelblame_service.domain import decided, exports, models
from modelblame_service.domain.training_data import TrainingData
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord, ModelRecord, RepairRecord, ReviewRecord

_REVIEW = [c for c in ReviewRecord.__table__.columns if c.name not in ("key", "model_key")]


@dataclass
class _Holder:
    """An earlier version, with what it holds."""

    registration: JobRecord
    #: Oldest first, without those that were undone in it.
    reviews: Sequence[Row[Any]]
    #: The reviews that stand in it, and that no better source has.
    carried: list[Row[Any]]
    #: Oldest first, without those that were undone anywhere.
    repairs: list[RepairRecord]


def carry_into(backend: Backend, model: ModelRecord, table: Columns) -> tuple[Carried, list[str]]:
    """Copy what stands now, and return the counts and warnings. A second try replaces the first."""
    with backend.database.reading() as session:
        holders = list(_holders(session, model))
    reviews = _in_order([review for holder in holders for review in holder.carried])
    repairs = _in_order([repair for holder in holders for repair in holder.repairs])
    keys = {own.id: key for kind in (reviews, repairs) for key, own in enumerate(kind)}
    found = carry((_source(backend, holder, keys) for holder in holders), table)
    copies = _review_copies(reviews, found, table)
    with backend.database.writing() as session:
        models.find(session, model.id)
        for kind in (ReviewRecord, RepairRecord):
            session.execute(delete(kind).filter_by(model_key=model.key))
        if copies:
            session.execute(insert(ReviewRecord).values(model_key=model.key), copies)
        session.add_all(_repair_copies(repairs, found, model))
    return found.counts, found.warnings


def _holders(session: Session, model: ModelRecord) -> Iterator[_Holder]:
    """The versions to compare with: registrations from the newest, then refits from the oldest.

    A review is followed from the first of them that has it. A repair is also followed from the
    oldest, which has the rows that later ones may lack.
    """
    earlier = models.registrations().where(
        ModelRecord.name == model.name,
        ModelRecord.version < model.version,
        JobRecord.status == "succeeded",
    )
    rank = case((ModelRecord.parent.is_(None), ModelRecord.version), else_=-ModelRecord.version)
    registrations = session.scalars(earlier.order_by(rank.desc())).all()
    versions = [own.model_key for own in registrations]

    def living(kind: Any, *columns: Any) -> Any:
        """For each decision that has been undone in no version, figures on those that hold it."""
        query = select(kind.id, *columns).join(ModelRecord).where(kind.model_key.in_(versions))
        return session.execute(query.group_by(kind.id).having(func.count(kind.undone_at) == 0))

    review_ranks = dict(living(ReviewRecord, func.max(case((ReviewRecord.row >= 0, rank)))).all())
    repairs = living(RepairRecord, func.max(rank), func.min(ModelRecord.version)).all()
    wanted = {abs(own) for own in review_ranks.values() if own}
    of_repairs = {abs(version) for _, *ends in repairs for version in ends}
    for registration in registrations:
        holder = registration.model
        if holder.version not in wanted | of_repairs:
            continue
        query = select(*_REVIEW).filter_by(model_key=holder.key, undone_at=None)
        reviews = session.execute(
            query.where(ReviewRecord.row >= 0).order_by(ReviewRecord.key)
        ).all()
        standing = {review.row: review for review in reviews}.values()
        carried = [own for own in standing if abs(review_ranks.get(own.id) or 0) == holder.version]
        if carried or holder.version in of_repairs:
            own = decided.of(RepairRecord, holder).where(RepairRecord.id.in_(r.id for r in repairs))
            held = session.scalars(own.options(undefer("*")).order_by(RepairRecord.key))
            yield _Holder(registration, reviews, carried, list(held))


def _in_order(records: list[Any]) -> list[Any]:
    """One copy of each, the oldest decision first."""
    return sorted({own.id: own for own in records}.values(), key=lambda own: own.created_at)


def _source(backend: Backend, holder: _Holder, keys: dict[str, int]) -> Source:
    model, table = holder.registration.model, TrainingData.of(backend, holder.registration)
    labels = {own.row: None if own.remove else own.label for own in holder.reviews}
    repairs = [(decided.is_pending(own, model), decided.bound(own)) for own in holder.repairs]
    decisions = Decisions(
        Edits.from_reviews(labels, table.signature),
        tuple(bound for pending, bound in repairs if pending),
        tuple(bound for pending, bound in repairs if not pending),
    )
    return Source(
        model.id,
        table.columns,
        decisions,
        {keys[own.id]: own.row for own in holder.carried},
        {keys[own.id]: bound for own, (_, bound) in zip(holder.repairs, repairs, strict=True)},
        _former_labels(backend, holder, table),
    )


def _former_labels(backend: Backend, holder: _Holder, table: TrainingData) -> Relabelling:
    """The labels that reviews have replaced, and those that a refit replaced by itself."""
    former: list[tuple[int, Label]] = [(own.row, own.old_label) for own in holder.reviews]
    refit = models.ready(holder.registration).refit
    if refit is not None and refit.learning is not None:
        learned = exports.learned(backend, holder.registration)
        rows = table.find(learned["training_id"].tolist(), "training_id")
        reviewed = {own.row for own in holder.reviews}
        former += [
            own for own in zip(rows, learned["label"].tolist(), strict=True) if own[0] in reviewed
        ]
    targets = {}
    for label in {label for _, label in former}:
        with suppress(InputError):  # A class that this version no longer has.
            targets[label] = table.signature.check_label(label, "label")
    known = [(row, targets[label]) for row, label in former if label in targets]
    return Relabelling(
        np.array([row for row, _ in known], np.intp),
        np.array([target for _, target in known], table.targets.dtype),
    )


def _review_copies(
    reviews: list[Row[Any]], found: Carriage, table: Columns
) -> list[dict[str, Any]]:
    rows = np.fromiter(found.reviews.values(), np.intp)
    spelt = lru_cache(None, typed=True)(partial(table.signature.spelt, field="label"))
    return [
        {
            **reviews[key]._asdict(),
            "training_id": training_id,
            "row": row,
            "label": table.signature.label(target)
            if reviews[key].remove
            else spelt(reviews[key].label),
            "carried": True,
        }
        for (key, row), training_id, target in zip(
            found.reviews.items(),
            table.dataset.ids_of(rows),
            table.dataset.targets[rows],
            strict=True,
        )
    ]


def _repair_copies(
    repairs: list[RepairRecord], found: Carriage, model: ModelRecord
) -> Iterator[RepairRecord]:
    for key, bound in found.repairs.items():
        same = ("id", "model_id", "reviewer", "created_at")
        yield RepairRecord(
            **{name: getattr(repairs[key], name) for name in same},
            model_key=model.key,
            content=bound.repair.model_dump(mode="json"),
            rows=len(bound.rows),
            positions=bound.rows,
            spared=bound.spared,
            carried=True,
        )
