"""Sign-ins to the page. One ends when it is signed out, expires, or loses its token."""

import secrets
from datetime import timedelta

from sqlalchemy import delete, select

from modelblame_service.domain.access import tokens
from modelblame_service.domain.access.tokens import Caller, hashed
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import SignInRecord, now

LIFETIME = timedelta(hours=12)


def begin(backend: Backend, caller: Caller) -> str:
    """The secret for the browser to hold."""
    secret = secrets.token_urlsafe(32)
    with backend.database.writing() as session:
        session.execute(delete(SignInRecord).where(SignInRecord.created_at < now() - LIFETIME))
        session.add(SignInRecord(digest=hashed(secret), token=caller.name))
    return secret


def identify(backend: Backend, secret: str) -> Caller | None:
    query = select(SignInRecord.token).where(SignInRecord.digest == hashed(secret))
    with backend.database.reading() as session:
        name = session.scalar(query.where(SignInRecord.created_at >= now() - LIFETIME))
    return None if name is None else tokens.holder(backend, name)


def end(backend: Backend, secret: str) -> None:
    with backend.database.writing() as session:
        session.execute(delete(SignInRecord).filter_by(digest=hashed(secret)))
