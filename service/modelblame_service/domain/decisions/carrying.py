"""Give a new version its own copies of the decisions that were made on the earlier ones.

A decision lives until it is undone, on any version of the name. Deleted versions count as the
others do, both for their decisions and for their undos.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Row, case, delete, func, insert, select
from sqlalchemy.orm import Session, undefer

from modelblame.arrays import Ints
from modelblame.contract.options import Label
from modelblame.contract.versions import Carried
from modelblame.data.decisions.edits import Edits, Relabelling
from modelblame.data.decisions.repairs import BoundRepair
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.conditions import Columns
from modelblame.data.versions.carrying import Carriage, Source, carry
from modelblame.errors import InputError
from modelblame_service.domain.decisions import decided
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import LEARNED, TrainingData
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord, ModelRecord, RepairRecord, ReviewRecord

_REVIEW = [c for c in ReviewRecord.__table__.columns if c.name not in ("key", "model_key")]
_AUTHORSHIP = ("id", "model_id", "reviewer", "created_at")


@dataclass
class _Holder:
    """An earlier version, with what it holds. Each list is oldest first."""

    model: ModelRecord
    #: None if the version has been deleted.
    registration: JobRecord | None
    #: All its reviews of rows in its table, undone or not.
    reviews: Sequence[Row[Any]]
    #: Those of them that live, and that no better source has.
    carried: list[Row[Any]]
    #: Its repairs that live, and any that its table holds.
    repairs: list[RepairRecord]
    #: The ids of the decisions that have been undone, on any version.
    undone: set[str]

    def about(self, output: str | None) -> "_Holder":
        """With only one output's reviews."""
        reviews = [own for own in self.reviews if own.output == output]
        return replace(
            self, reviews=reviews, carried=[o for o in self.carried if o.output == output]
        )

    def places(self, rows: Any) -> Ints:
        """Where rows stand in the table that can still be read: -1 for one that it lacks."""
        rows = np.asarray(rows, np.intp)
        if self.registration is not None:
            return np.asarray(rows)
        return np.asarray(pd.Index(self.model.kept_rows).get_indexer(pd.Index(rows)))


def carry_into(backend: Backend, model: ModelRecord, *tables: Columns) -> tuple[Carried, list[str]]:
    """Copy what stands now, and return the counts and warnings. A second try replaces the first.

    `tables` has the version's table as each of its outputs sees it.
    """
    reviews, repairs, counts, said = zip(*(_copies(backend, model, t) for t in tables), strict=True)
    with backend.database.writing() as session:
        models.find(session, model.id)
        for kind in (ReviewRecord, RepairRecord):
            session.execute(delete(kind).filter_by(model_key=model.key))
        if copies := sorted(chain(*reviews), key=itemgetter("created_at")):
            session.execute(insert(ReviewRecord).values(model_key=model.key), copies)
        session.add_all(chain(*repairs))
    return sum(counts, Carried()), list(dict.fromkeys(chain(*said)))


def _copies(
    backend: Backend, model: ModelRecord, table: Columns
) -> tuple[list[dict[str, Any]], list[RepairRecord], Carried, list[str]]:
    """One output's reviews and repairs, as this version gets them, with counts and warnings."""
    reviews, repairs, found = _follow(backend, model, table)
    copies = _review_copies(reviews, found, table)
    labels = {own["row"]: None if own["remove"] else own["label"] for own in copies}
    decisions = Decisions(Edits.from_reviews(labels, table.signature), (*found.repairs.values(),))
    repair_copies, effects = [], decisions.effects(table.label_column)
    for (key, bound), effect in zip(found.repairs.items(), effects, strict=True):
        same = {name: getattr(repairs[key], name) for name in _AUTHORSHIP}
        copy = decided.record_of(bound, model, rows=len(effect.rows), carried=True, **same)
        repair_copies.append(copy)
    warnings = [*found.warnings, *_untrainable(decisions, model, table)]
    return copies, repair_copies, found.counts, warnings


def _follow(
    backend: Backend, model: ModelRecord, table: Columns
) -> tuple[list[Row[Any]], list[RepairRecord], Carriage]:
    """The living reviews and repairs, oldest first, and what becomes of them by their places there.

    If a version is deleted before its table has been read, this starts again with what it left.
    """
    while True:
        with backend.database.reading() as session:
            deleted = _count_deleted(session, model)
            earlier = list(_holders(session, model))
        output = table.signature.output
        holders = [own.about(output) for own in earlier if output in _outputs(own.model)]
        reviews = _in_order([review for holder in holders for review in holder.carried])
        repairs = _in_order([r for h in holders for r in h.repairs if r.id not in h.undone])
        keys = {own.id: key for kind in (reviews, repairs) for key, own in enumerate(kind)}
        try:
            found = carry((_source(backend, h, keys, output) for h in holders), table)
            warnings = [*found.warnings, *_other_outputs(earlier, model)]
            return reviews, repairs, replace(found, warnings=warnings)
        except FileNotFoundError:
            with backend.database.reading() as session:
                if _count_deleted(session, model) == deleted:
                    raise


def _outputs(model: ModelRecord) -> Sequence[str | None]:
    """As reviews name them."""
    return model.outputs or [None]


def _other_outputs(holders: Sequence[_Holder], model: ModelRecord) -> list[str]:
    """A warning for each earlier version with decisions on an output that this one lacks."""
    return [
        f"{holder.model.id} has other outputs than this version. Its decisions on those are not "
        "carried."
        for holder in holders
        if any(own.output not in _outputs(model) for own in holder.carried)
        or (model.outputs and holder.repairs)
    ]


def _count_deleted(session: Session, model: ModelRecord) -> int | None:
    query = select(func.count(ModelRecord.key)).filter_by(name=model.name, deleted=True)
    return session.scalar(query)


def _holders(session: Session, model: ModelRecord) -> Iterator[_Holder]:
    """The versions to compare with: registrations from the newest, then refits from the oldest.

    A review is followed from the first of them that has it. A repair is also followed from the
    oldest, which has the rows that later ones may lack.
    """
    rank = case((ModelRecord.parent.is_(None), ModelRecord.version), else_=-ModelRecord.version)
    earlier = ModelRecord.name == model.name, ModelRecord.version < model.version
    ready = models.registrations().where(*earlier, JobRecord.status == "succeeded")
    registrations = {own.model_key: own for own in session.scalars(ready)}
    versions = session.scalars(
        select(ModelRecord)
        .where(*earlier)
        .where(ModelRecord.key.in_(registrations) | ModelRecord.kept_signature.is_not(None))
        .options(undefer(ModelRecord.kept_rows), undefer(ModelRecord.row_ids))
        .order_by(rank.desc())
    ).all()
    undone = {*_undone(session, ReviewRecord, model), *_undone(session, RepairRecord, model)}

    def living(kind: Any, *columns: Any) -> list[Any]:
        """For each decision that lives, figures on the versions that hold it."""
        query = select(kind.id, *columns).join(ModelRecord).group_by(kind.id)
        found = session.execute(query.where(kind.model_key.in_(own.key for own in versions)))
        return [own for own in found if own.id not in undone]

    review_ranks = dict(living(ReviewRecord, func.max(case((ReviewRecord.row >= 0, rank)))))
    repairs = living(RepairRecord, func.max(rank), func.min(ModelRecord.version))
    wanted = {abs(own) for own in review_ranks.values() if own}
    wanted |= {abs(version) for _, *ends in repairs for version in ends}
    for holder in (own for own in versions if own.version in wanted):
        query = select(*_REVIEW).filter_by(model_key=holder.key).where(ReviewRecord.row >= 0)
        reviews = session.execute(query.order_by(ReviewRecord.key)).all()
        carried = [own for own in reviews if abs(review_ranks.get(own.id) or 0) == holder.version]
        standing = decided.of(RepairRecord, holder).filter_by(undone_at=None)
        held = [
            own
            for own in session.scalars(standing.options(undefer("*")).order_by(RepairRecord.key))
            if own.id not in undone or not decided.is_pending(own, holder)
        ]
        yield _Holder(holder, registrations.get(holder.key), reviews, carried, held, undone)


def _undone(session: Session, kind: type[decided.D], model: ModelRecord) -> Sequence[str]:
    versions = select(ModelRecord.key).filter_by(name=model.name)
    query = select(kind.id).where(kind.model_key.in_(versions), kind.undone_at.is_not(None))
    return session.scalars(query).all()


def _in_order(records: list[Any]) -> list[Any]:
    """One copy of each, the oldest decision first."""
    return sorted({own.id: own for own in records}.values(), key=lambda own: own.created_at)


def _source(backend: Backend, holder: _Holder, keys: dict[str, int], output: str | None) -> Source:
    model = holder.model
    table = (
        TrainingData.of_deleted(backend, model)
        if holder.registration is None
        else TrainingData.of(backend, holder.registration)
    ).part(output)
    places = holder.places([own.row for own in holder.reviews]).tolist()
    rows = {own.id: row for own, row in zip(holder.reviews, places, strict=True)}
    latest = {rows[own.id]: own for own in holder.reviews if own.id not in holder.undone}
    labels = {row: None if own.remove else own.label for row, own in latest.items()}
    repairs = [(own, _placed(decided.bound(own), holder)) for own in holder.repairs]
    decisions = Decisions(
        Edits.from_reviews(labels, table.signature),
        tuple(bound for own, bound in repairs if decided.is_pending(own, model)),
        tuple(bound for own, bound in repairs if not decided.is_pending(own, model)),
    )
    former = [(rows[own.id], own.old_label) for own in holder.reviews]
    former += [(rows[own.id], own.label) for own in holder.reviews if own.id in holder.undone]
    former += _before_learning(backend, model, table)
    return Source(
        model.id,
        table.columns,
        decisions,
        {keys[own.id]: rows[own.id] for own in holder.carried},
        {keys[own.id]: bound for own, bound in repairs if own.id not in holder.undone},
        _as_targets([(row, label) for row, label in former if row >= 0], table),
    )


def _placed(bound: BoundRepair, holder: _Holder) -> BoundRepair:
    copies = np.stack([holder.places(bound.copies[0]), bound.copies[1]])
    rows, spared = holder.places(bound.rows), holder.places(bound.spared)
    return replace(bound, rows=rows, spared=spared, copies=copies)


def _before_learning(
    backend: Backend, model: ModelRecord, table: TrainingData
) -> list[tuple[int, Label]]:
    """The rows that a refit relabelled by itself, with the labels that they had."""
    if model.parent is None or not backend.artifacts.exists(model.artifact(LEARNED)):
        return []
    learned = pd.read_parquet(backend.artifacts.path(model.artifact(LEARNED)))
    ids = pd.Index(table.ids_of(np.arange(len(table.targets))))
    rows = ids.get_indexer(pd.Index(learned["training_id"]))
    return list(zip(rows.tolist(), learned["label"].tolist(), strict=True))


def _as_targets(former: list[tuple[int, Label]], table: TrainingData) -> Relabelling:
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

    @lru_cache(None, typed=True)
    def spelt(label: Label) -> Label | None:
        with suppress(InputError):  # A replaced review may name a class that this version lacks.
            return table.signature.spelt(label, "label")
        return None

    copies = (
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
    )
    return [own for own in copies if own["label"] is not None]


def _untrainable(decisions: Decisions, model: ModelRecord, table: Columns) -> list[str]:
    """Decisions that suited the earlier tables can be too much for this one, or for this model."""
    limits = decided.limits_of(model, table.signature.output)
    reasons = replace(decisions, limits=limits).breaches(table).values()
    return [
        f"The carried decisions {reason}. Undo one, or review those rows again, before a refit."
        for reason in list(reasons)[:1]
    ]
