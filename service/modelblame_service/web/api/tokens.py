"""Routes for tokens."""

from flask import Response
from pydantic import BaseModel

from modelblame.contract.resources import Token
from modelblame_service.domain.access import tokens
from modelblame_service.store.pages import Page, PageQuery
from modelblame_service.web.api.routing import Routes, as_json, page_model
from modelblame_service.web.context import backend

routes = Routes("tokens")


class TokenPath(BaseModel):
    name: str


@routes.on("POST", "/tokens", "admin", {201: Token})
def create_token(body: tokens.TokenRequest) -> Response:
    """Make a named token. Only this answer holds its secret"""
    return as_json(tokens.create(backend(), body), 201, {"Cache-Control": "no-store"})


@routes.on("GET", "/tokens", "admin", {200: page_model(Token)})
def list_tokens(query: PageQuery) -> Page[Token]:
    """List tokens, newest first"""
    return tokens.page(backend(), query)


@routes.on("DELETE", "/tokens/<name>", "admin", {204: None})
def revoke_token(path: TokenPath) -> None:
    """Revoke a token"""
    tokens.revoke(backend(), path.name)
