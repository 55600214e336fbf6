"""Named tokens and their roles. Secrets are long and random, so a fast hash keeps them safe."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass
from typing import cast, get_args

from sqlalchemy import select

from modelblame.contract.options import Options
from modelblame.contract.resources import Role, Token
from modelblame.errors import show
from modelblame_service.problems import Conflict, Forbidden, NotFound
from modelblame_service.settings import Name
from modelblame_service.store.backend import Backend
from modelblame_service.store.pages import Page, PageQuery, page_of
from modelblame_service.store.tables import TokenRecord, now


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role

    def may(self, role: Role) -> bool:
        return get_args(Role).index(self.role) >= get_args(Role).index(role)

    def require(self, role: Role) -> None:
        if not self.may(role):
            raise Forbidden(
                f"This needs the role {role}, and the token {show(self.name)} has {self.role}.",
                "Authorization",
            )


ADMIN = Caller("admin", "admin")


class TokenRequest(Options):
    name: Name
    role: Role


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.strip().encode()).hexdigest()


def identify(backend: Backend, digest: str, admin_token: str) -> Caller | None:
    is_admin = hmac.compare_digest(digest, hashed(admin_token))
    return ADMIN if is_admin else _standing(backend, digest=digest)


def holder(backend: Backend, name: str) -> Caller | None:
    """None if the token of this name has been revoked."""
    return ADMIN if name == ADMIN.name else _standing(backend, name=name)


def _standing(backend: Backend, **which: str) -> Caller | None:
    with backend.database.reading() as session:
        token = session.scalar(select(TokenRecord).filter_by(**which, revoked_at=None))
    return None if token is None else Caller(token.name, cast(Role, token.role))


def create(backend: Backend, request: TokenRequest) -> Token:
    name, secret = request.name, f"mb_{secrets.token_urlsafe(32)}"
    with backend.database.writing() as session:
        if name == ADMIN.name or session.scalar(select(TokenRecord).filter_by(name=name)):
            raise Conflict(f"A token has had the name {show(name)}. Choose another.", "name", name)
        session.add(token := TokenRecord(name=name, role=request.role, digest=hashed(secret)))
    return _describe(token).model_copy(update={"token": secret})


def page(backend: Backend, query: PageQuery) -> Page[Token]:
    with backend.database.reading() as session:
        return page_of(session, TokenRecord, select(TokenRecord), query).map(_describe)


def revoke(backend: Backend, name: str) -> None:
    with backend.database.writing() as session:
        if (token := session.scalar(select(TokenRecord).filter_by(name=name))) is None:
            raise NotFound(f"There is no token named {show(name)}.", "name", name)
        token.revoked_at = token.revoked_at or now()


def _describe(token: TokenRecord) -> Token:
    return Token.model_validate(token, from_attributes=True)
