"""Find stored bugs: by a search, wherever the list shows its terms, or by their content."""

import re
from collections.abc import Mapping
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
    """The bugs that have all the terms, and those whose id starts with the whole search."""
    registration = models.find(session, model.id)
    signature = models.ready(registration).signature if registration.result else None
    each = [
        or_(holding(session, term), _predicted(session, model, signature, term))
        for term in terms_of(search, _columns(session, model, signature))
    ]
    return or_(starting_with(session, search), and_(*each) if each else false())


def stored_alike(
    session: Session, model: ModelRecord, inputs: Mapping[str, Mapping[str, Any]]
) -> set[str]:
    """The ids whose stored bug has these features, since another bug may have the same id."""
    ids = [bug_id for bug_id in inputs if "\0" not in bug_id]
    query = select(BugRecord).filter_by(name=model.name).where(BugRecord.id.in_(ids))
    return {bug.id for bug in session.scalars(query) if bug.features == inputs[bug.id]}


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
