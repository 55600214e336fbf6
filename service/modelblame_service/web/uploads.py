"""Who may send a body larger than JSON's limit, told from the headers before any of it is read."""

from collections.abc import Mapping
from contextlib import suppress

from flask import Flask, request
from sqlalchemy.exc import SQLAlchemyError

from modelblame_service.web import auth
from modelblame_service.web.pages.routing import signed_in

_ANY_REQUEST = {"REQUEST_METHOD": "POST", "SERVER_NAME": "", "wsgi.url_scheme": "http"}


def may_upload(app: Flask, headers: Mapping[str, str]) -> bool:
    """Only an admin sends files. `headers` have the names that CGI gives them."""
    environ = {f"HTTP_{name}": value for name, value in headers.items()}
    environ |= _ANY_REQUEST | {"CONTENT_TYPE": headers.get("CONTENT_TYPE", "")}
    with app.request_context(environ), suppress(SQLAlchemyError):
        if request.mimetype == "multipart/form-data":
            return any(found and found.may("admin") for found in (auth.bearer(), signed_in()))
    return False
