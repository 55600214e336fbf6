"""Reviews: an append-only record of decisions. A row's latest one that is not undone stands."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StrictBool, model_validator
from sqlalchemy import false, func, or_, select
from sqlalchemy.orm import Session

from modelblame.contract.options import Label, Options
from modelblame.contract.resources import Review
from modelblame.data.decisions.trainable import refusal_of_completion
from modelblame.errors import InputError, show
from modelblame_service.domain.decisions import decided
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.jobs.lifecycle import new_id
from modelblame_service.problems import Conflict, within_limit
from modelblame_service.store import events
from modelblame_service.store.backend import Backend
from modelblame_service.store.pages import Page, PageQuery, page_of
from modelblame_service.store.receipts import Receipt, once
from modelblame_service.store.tables import REVIEW_KINDS, JobRecord, ModelRecord, ReviewRecord


class Decision(Options):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    training_id: str
    label: Label | None = Field(
        None, description="A new label or completion, or the old one to confirm it."
    )
    output: str | None = Field(
        None, description="Of a model with several outputs: the one that gets the label."
    )
    remove: StrictBool = Field(False, description="Leave the row out, in place of a label.")
    supersedes: str | None = Field(
        None,
        description="The id of the review that its author saw, or null if they saw none. If "
        "another stands and differs, the request is a 409. Left out, the decision replaces any.",
    )

    @model_validator(mode="after")
    def _labels_or_removes(self) -> Self:
        if (self.label is None) != self.remove:
            raise ValueError("Give either a label or remove: true")
        return self


class ReviewsRequest(Options):
    decisions: list[Decision] = Field(min_length=1)


class ReviewQuery(BaseModel):
    #: A training id, or a reviewer's name.
    search: str = Field("", max_length=1000)
    status: Literal["kept", "relabelled", "removed", "undone"] | None = None
    order: Literal["newest", "oldest"] = "newest"


def record(
    backend: Backend,
    model_id: str,
    decisions: Sequence[Decision],
    reviewer: str,
    receipt: Receipt | None = None,
) -> list[Review]:
    """All of the decisions, or none."""
    most = backend.settings.max_decisions
    within_limit(len(decisions), most, "rows", "decisions", "MAX_DECISIONS")
    registration = models.get(backend, model_id, exact=True)
    drafts = draft(backend, registration, decisions, reviewer)
    table, rows = decided.table_of(backend, model_id), [review.row for review in drafts]
    with backend.database.writing() as session:
        model = models.find(session, model_id).model

        def decide() -> list[str]:
            _require_seen(_latest(session, model, drafts), decisions, drafts)
            with decided.changing(session, model, table, rows, "decisions"):
                return append(session, model, drafts)

        ids = once(session, receipt, decide)
        made = (
            decided.of(ReviewRecord, model)
            .where(ReviewRecord.id.in_(ids))
            .order_by(ReviewRecord.key)
        )
        return [describe(review) for review in session.scalars(made)]


def draft(
    backend: Backend, registration: JobRecord, decisions: Sequence[Decision], reviewer: str
) -> list[ReviewRecord]:
    """Check decisions against the table. This reads a file, so it comes before the transaction."""
    table, model = TrainingData.of(backend, registration), registration.model
    rows = table.find([decision.training_id for decision in decisions], "decisions")
    # A removal takes the whole row. It records the first output's label, unless it names another.
    first = table.parts[0].signature.output
    parts = [
        table.part(own.output or (first if own.remove else None), f"decisions[{place}].output")
        for place, own in enumerate(decisions)
    ]
    used = {part.label_column: part for part in parts}
    labels = {column: part.labels(rows) for column, part in used.items()}
    olds = [labels[part.label_column][place] for place, part in enumerate(parts)]
    return [
        ReviewRecord(
            id=new_id(),
            model_key=model.key,
            model_id=model.id,
            training_id=training_id,
            row=row,
            old_label=old,
            label=old
            if decision.remove
            else _trainable(decision.label, old, parts[place], model, f"decisions[{place}].label"),
            output=parts[place].signature.output,
            remove=decision.remove,
            reviewer=reviewer,
        )
        for place, (decision, row, training_id, old) in enumerate(
            zip(decisions, rows, table.ids_of(np.array(rows)), olds, strict=True)
        )
    ]


def _trainable(
    given: Label | None, old: Label, table: TrainingData, model: ModelRecord, field: str
) -> Label:
    """The label as the model spells it. Raises `InputError` if it could not be trained on."""
    target = table.signature.check_label(given, field)
    if table.signature.language:
        if refusal := refusal_of_completion(target, str(old), table.signature):
            raise InputError(f"That would {refusal}.", field)
        return str(target)
    limits = decided.limits_of(model, table.signature.output)
    if table.signature.classes is None and not limits.allow(np.array(target)):
        raise InputError(f"That would {limits.refusal_of(target)}.", field, given)
    return table.signature.label(target)


def append(session: Session, model: ModelRecord, drafts: Sequence[ReviewRecord]) -> list[str]:
    """Each review's old label becomes the one that stood just before it."""
    latest = _latest(session, model, drafts)
    removed = {row for (row, _), own in latest.items() if own.remove}
    for review in drafts:
        if model.outputs and review.row in removed and not review.remove:
            raise InputError(
                f"The row {show(review.training_id)} is removed, with all of its outputs. Undo "
                "the removal first.",
                "decisions",
            )
        before = latest.get((review.row, review.output))
        if before is not None and before.output == review.output:
            review.old_label = before.label
            review.label = review.old_label if review.remove else review.label
        latest[review.row, review.output] = review
        if review.remove:
            removed.add(review.row)
    session.add_all(drafts)
    for reviewer, group in groupby(drafts, attrgetter("reviewer")):
        ids = [review.id for review in group]
        events.add(session, model, reviewer, "decided", "review", ids[0], len(ids))
    return [review.id for review in drafts]


def _latest(
    session: Session, model: ModelRecord, drafts: Sequence[ReviewRecord]
) -> dict[tuple[int, str | None], ReviewRecord]:
    """By row and output, the reviews that stand where these are to go."""
    rows = [review.row for review in drafts]
    return {
        (row, output): own
        for output in {review.output for review in drafts}
        for row, own in standing(session, model, rows, output).items()
    }


def standing(
    session: Session,
    model: ModelRecord,
    rows: Sequence[int] | None = None,
    output: str | None = None,
) -> dict[int, ReviewRecord]:
    """By row, the review that stands. Of a model with several outputs, that on `output`."""
    query = decided.of(ReviewRecord, model).filter_by(undone_at=None).where(ReviewRecord.row >= 0)
    if rows is not None:
        query = query.where(ReviewRecord.row.in_(rows))
    found = session.scalars(decided.about_output(query, model, output))
    ordered = found if model.outputs else sorted(found, key=attrgetter("key"))
    return {own.row: own for own in ordered}


def agree(one: ReviewRecord, other: ReviewRecord) -> bool:
    """Whether two reviews of a row come to the same."""
    if one.remove or other.remove:
        return one.remove == other.remove
    return (one.output, one.label) == (other.output, other.label)


def supporters(
    session: Session, model: ModelRecord, latest: Iterable[ReviewRecord]
) -> dict[str, list[str]]:
    """By the id of each of these reviews, everyone whose last word on its row agrees with it."""
    by_id = {review.id: review for review in latest}
    query = decided.of(ReviewRecord, model).filter_by(undone_at=None).order_by(ReviewRecord.key)
    last_words: dict[tuple[int, str | None], dict[str, ReviewRecord]] = {}
    for own in session.scalars(query.where(ReviewRecord.row.in_(r.row for r in by_id.values()))):
        last_words.setdefault((own.row, own.output), {})[own.reviewer] = own

    def names(review: ReviewRecord) -> list[str]:
        said = last_words.get((review.row, review.output), {}) | {review.reviewer: review}
        return [name for name, own in said.items() if agree(own, review)]

    return {review_id: names(review) for review_id, review in by_id.items()}


def pending_rows(session: Session, model: ModelRecord, most: int) -> tuple[int, bool]:
    """How many rows have a review that this version was not trained with, and whether that is all.

    Such reviews come after those that it was trained with, and only the newest `most` are read.
    """
    newest = (
        decided.of(ReviewRecord, model).order_by(ReviewRecord.key.desc()).limit(most).subquery()
    )
    pending = newest.c.carried | (newest.c.model_id == model.id)
    stands = pending & newest.c.undone_at.is_(None) & (newest.c.row >= 0)
    counted = func.count(newest.c.row.distinct()).filter(stands), func.count().filter(pending)
    rows, read = session.execute(select(*counted)).one()
    return rows, read < most


def undo_standing(
    backend: Backend, model_id: str, review_id: str, reviewer: str, output: str | None = None
) -> Review | None:
    """Undo the reviewer's own review, unless another has replaced it.

    Returns the review that then stands on its row, for `output` if that is not the review's own.
    """
    table = decided.table_of(backend, model_id)
    with backend.database.writing() as session:
        model = models.find(session, model_id).model
        review = decided.require_undoable(session, ReviewRecord, model, review_id, reviewer)
        other = standing(session, model, [review.row], review.output).get(review.row)
        if other is not None and other is not review:
            if review.undone_at is None or other.key > review.key:
                raise Conflict(f"{other.reviewer} has decided this row since. Look at it again.")
            return describe(other)
        with decided.changing(session, model, table, [review.row], None):
            decided.withdraw(session, model, review, reviewer)
        other = standing(session, model, [review.row], output or review.output).get(review.row)
        return None if other is None else describe(other)


def history(
    backend: Backend, model: ModelRecord, wanted: ReviewQuery, page: PageQuery
) -> Page[Review]:
    query = decided.of(ReviewRecord, model)
    if wanted.status is not None:
        query = query.where(REVIEW_KINDS[wanted.status])
    with backend.database.reading() as session:
        if piece := wanted.search.strip():
            # No index serves both in order, and seldom do both match.
            ways = ReviewRecord.training_id == piece, ReviewRecord.reviewer == piece
            own = decided.of(ReviewRecord, model)
            met = [way for way in ways if session.scalar(own.where(way).limit(1))]
            query = query.where(or_(false(), *met))
        found = page_of(session, ReviewRecord, query, page, rising=wanted.order == "oldest")
    return found.map(describe)


def describe(review: ReviewRecord) -> Review:
    return Review.model_validate(review, from_attributes=True)


def _require_seen(
    latest: Mapping[tuple[int, str | None], ReviewRecord],
    decisions: Sequence[Decision],
    drafts: Sequence[ReviewRecord],
) -> None:
    """Refuse a decision that would overrule a review which its author has not seen."""
    for place, (decision, review) in enumerate(zip(decisions, drafts, strict=True)):
        other = latest.get((review.row, review.output))
        if "supersedes" not in decision.model_fields_set or (other and agree(other, review)):
            continue
        if decision.supersedes != (other and other.id):
            stands = (
                "no review stands"
                if other is None
                else f"the review {other.id}, by {other.reviewer}, stands"
            )
            raise Conflict(
                f"On the row {show(decision.training_id)}, {stands}. Look at the row again.",
                f"decisions[{place}].supersedes",
                decision.supersedes,
            )
