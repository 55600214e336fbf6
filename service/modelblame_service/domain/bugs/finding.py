"""Which bugs a search finds: those that have all its terms, wherever the list shows them."""

import re
from typing import Any

from sqlalchemy import ColumnElement, and_, exists, false, or_, select
from sqlalchemy.orm import Session, aliased

from modelblame.contract.signature import Signature
from modelblame_service.domain.versions import models
from modelblame_service.store.search import Term, holding, lines_of, starting_with, terms_of
from modelblame_service.store.tables import BugRecord, ModelRecord, VerdictRecord

#: The list's heading, and its word for the same on a narrow screen.
_PREDICTION = ("prediction", "predicted")
#: Bugs may have columns that the model does not take. This many of the newest are read for them.
_NAMING_BUGS = 25


def matching(session: Session, model: ModelRecord, search: str) -> ColumnElement[bool]:
    """A bug also matches if its id starts with the whole search."""
    registration = models.find(session, model.id)
    signature = models.ready(registration).signature if registration.result else None
    each = [
        or_(holding(session, term), _predicted(session, model, signature, term))
        for term in terms_of(search, _columns(session, model, signature))
    ]
    return or_(starting_with(session, search), and_(*each) if each else false())


def _columns(session: Session, model: ModelRecord, signature: Signature | None) -> set[str]:
    newest = select(BugRecord.features).filter_by(name=model.name).order_by(BugRecord.key.desc())
    sent = {name for row in session.scalars(newest.limit(_NAMING_BUGS)) for name in row}
    taken = {feature.name for feature in signature.features} if signature else set()
    return {"id", "label", *_PREDICTION, *model.outputs, *sent, *taken}


def _predicted(
    session: Session, model: ModelRecord, signature: Signature | None, term: Term
) -> ColumnElement[bool]:
    """The bugs for which this version's prediction has the term."""
    if signature is None or term.column not in (None, *_PREDICTION, *model.outputs):
        return false()
    own = Term(term.words) if term.column in _PREDICTION else term
    possible = _predictions(session, model, signature, term)
    if not (wanted := [value for value in possible if own.is_in(lines_of("", value))]):
        return false()
    verdict = aliased(VerdictRecord)
    return exists().where(
        verdict.model_key == model.key,
        verdict.bug_key == BugRecord.key,
        verdict.prediction.in_(wanted),
    )


def _predictions(
    session: Session, model: ModelRecord, signature: Signature, term: Term
) -> list[Any]:
    """Those that could have the term. The verdicts are read only if the classes cannot tell."""
    if signature.classes is not None:
        return signature.classes
    if not (signature.language or signature.outputs or re.match("-?[0-9]", term.words)):
        return []
    made = select(VerdictRecord.prediction).filter_by(model_key=model.key).distinct()
    return list(session.scalars(made))
