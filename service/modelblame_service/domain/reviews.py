"""Reviews: an append-only record of decisions. A row's latest one that is not undone stands."""

from collections.abc import Sequence

from pydantic import ConfigDict, Field
from sqlalchemy import Select, inspect, select
from sqlalchemy.orm import Session

from modelblame.contract.options import Label, Options
from modelblame.contract.resources import Review
from modelblame.contract.signature import Signature
from modelblame.data.edits import Edits
from modelblame.errors import show
from modelblame_service.domain import models
from modelblame_service.domain.training_data import TrainingData
from modelblame_service.jobs.lifecycle import new_id
from modelblame_service.problems import Conflict, NotFound, within_limit
from modelblame_service.store.backend import Backend
from modelblame_service.store.pages import Page, PageQuery, page_of
from modelblame_service.store.receipts import Receipt, once
from modelblame_service.store.tables import JobRecord, ModelRecord, ReviewRecord, now


class Decision(Options):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    training_id: str
    label: Label = Field(description="A new label, or the old one to confirm it.")


class ReviewsRequest(Options):
    decisions: list[Decision] = Field(min_length=1)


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
    drafts = draft(backend, models.get(backend, model_id, exact=True), decisions, reviewer)
    with backend.database.writing() as session:
        model = models.find(session, model_id).model
        ids = once(session, receipt, lambda: append(session, model, drafts))
        made = _of(model).where(ReviewRecord.id.in_(ids)).order_by(ReviewRecord.key)
        return [describe(review) for review in session.scalars(made)]


def draft(
    backend: Backend, registration: JobRecord, decisions: Sequence[Decision], reviewer: str
) -> list[ReviewRecord]:
    """Check decisions against the table. This reads a file, so it comes before the transaction."""
    table, model = TrainingData.of(backend, registration), registration.model
    rows = table.find([decision.training_id for decision in decisions], "decisions")
    return [
        ReviewRecord(
            id=new_id(),
            model_key=model.key,
            model_id=model.id,
            training_id=decision.training_id,
            row=row,
            old_label=old,
            label=table.signature.spelt(decision.label, f"decisions[{place}].label"),
            reviewer=reviewer,
        )
        for place, (decision, row, old) in enumerate(
            zip(decisions, rows, table.labels(rows), strict=True)
        )
    ]


def append(session: Session, model: ModelRecord, drafts: Sequence[ReviewRecord]) -> list[str]:
    """Each review's old label becomes the one that stood just before it."""
    latest = standing(session, model, [review.row for review in drafts])
    for review in drafts:
        if review.row in latest:
            review.old_label = latest[review.row].label
        latest[review.row] = review
    session.add_all(drafts)
    return [review.id for review in drafts]


def standing(
    session: Session, model: ModelRecord, rows: Sequence[int] | None = None
) -> dict[int, ReviewRecord]:
    """By row, the review that stands."""
    query = _of(model).filter_by(undone_at=None).order_by(ReviewRecord.key)
    if rows is not None:
        query = query.where(ReviewRecord.row.in_(rows))
    return {review.row: review for review in session.scalars(query)}


def by_training_id(backend: Backend, model: ModelRecord) -> dict[str, Review]:
    """The reviews that stand."""
    with backend.database.reading() as session:
        return {r.training_id: describe(r) for r in standing(session, model).values()}


def edits(backend: Backend, model: ModelRecord, signature: Signature) -> Edits:
    """What reviewers have settled on."""
    query = select(ReviewRecord.row, ReviewRecord.label).order_by(ReviewRecord.key)
    with backend.database.reading() as session:
        found = session.execute(query.filter_by(model_key=model.key, undone_at=None))
        return Edits.from_reviews(dict(found.all()), signature)


def undo(backend: Backend, model_id: str, review_id: str, reviewer: str) -> None:
    with backend.database.writing() as session:
        model = models.find(session, model_id, exact=True).model
        review = _require(session, model, review_id)
        if review.model_id != model.id:
            raise Conflict(
                f"That review was made on {review.model_id}, and {model.id} was trained with it. "
                "Review the row again instead."
            )
        withdraw(review, reviewer)


def withdraw(review: ReviewRecord, reviewer: str) -> None:
    if review.undone_at is None:
        review.undone_at, review.undone_by = now(), reviewer


def inherit(session: Session, parent: ModelRecord, child: ModelRecord) -> None:
    names = set(inspect(ReviewRecord).columns.keys()) - {"key", "model_key"}
    session.add_all(
        ReviewRecord(**{name: getattr(review, name) for name in names}, model_key=child.key)
        for review in session.scalars(_of(parent).order_by(ReviewRecord.key)).all()
    )


def get(backend: Backend, model_id: str, review_id: str) -> Review:
    with backend.database.reading() as session:
        return describe(_require(session, models.find(session, model_id).model, review_id))


def page(backend: Backend, model_id: str, query: PageQuery) -> Page[Review]:
    with backend.database.reading() as session:
        found = _of(models.find(session, model_id).model)
        return page_of(session, ReviewRecord, found, query).map(describe)


def describe(review: ReviewRecord) -> Review:
    return Review.model_validate(review, from_attributes=True)


def _of(model: ModelRecord) -> Select[ReviewRecord]:
    return select(ReviewRecord).filter_by(model_key=model.key)


def _require(session: Session, model: ModelRecord, review_id: str) -> ReviewRecord:
    if (review := session.scalar(_of(model).filter_by(id=review_id))) is None:
        raise NotFound(f"{model.id} has no review {show(review_id)}.", "review_id", review_id)
    return review
