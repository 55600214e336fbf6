"""Declare a page with its role. Each one checks the sign-in, and each POST its CSRF token."""

import functools
import hmac
import re
import secrets
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import unquote, urlencode

from flask import Blueprint, Response, g, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from pydantic import BaseModel
from werkzeug.exceptions import BadRequestKeyError

from modelblame.contract.options import parse
from modelblame.contract.resources import Role
from modelblame_service.domain.access import sign_ins, tokens
from modelblame_service.problems import Forbidden
from modelblame_service.store.receipts import Receipt, digest
from modelblame_service.web import bodies
from modelblame_service.web.context import backend, caller

pages = Blueprint(
    "pages",
    __name__,
    template_folder="templates",
    static_folder="static",
    static_url_path="/static",
)
Q = TypeVar("Q", bound=BaseModel)
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def page(
    method: str, rule: str, role: Role | None, files: bool = False
) -> Callable[[Callable[..., Any]], Any]:
    """A `role` of None needs no sign-in. With `files`, the form may be as large as an upload."""

    def declare(view: Callable[..., Any]) -> Any:
        @functools.wraps(view)
        def guarded(**arguments: Any) -> Any:
            if found := signed_in():
                g.caller = found
            elif role is not None:
                wanted = request.full_path.removesuffix("?") if method == "GET" else None
                return redirect(url_for("pages.sign_in_form", next=wanted), 303)
            if role is not None:
                caller().require(role)
            if files:
                bodies.admit_files()
            if method == "POST":
                _check_csrf()
            return view(**arguments)

        return pages.route(rule, methods=[method])(guarded)

    return declare


@pages.after_request
def protect(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["Referrer-Policy"] = "same-origin"
    return response


def form_fields() -> Markup:
    """What every form carries: the CSRF token, and a key that makes a double click one request."""
    token = session.setdefault("csrf", secrets.token_urlsafe())
    fields = (
        '<input type="hidden" name="csrf" value="{}"><input type="hidden" name="once" value="{}">'
    )
    return Markup(fields).format(token, secrets.token_urlsafe(12))


def sent_back(name: str) -> list[str]:
    """Values that a page put in its form with `urlencode`, as a browser rewrites line ends."""
    if not (values := request.form.getlist(name)):
        raise BadRequestKeyError(name)
    return [unquote(value) for value in values]


def by_script() -> bool:
    """Whether the page's own script made this request, and not a link or a form."""
    return request.headers.get("X-Requested-With") == "page"


def back_to(url: str, **news: Any) -> ResponseReturnValue:
    """The answer to a change. The script gets the `news`, and keeps the page as it lies."""
    return news if by_script() else redirect(url, 303)


def asked_for(kind: type[Q], **fixed: Any) -> Q:
    """The address's query. A form sends its empty fields too."""
    return parse(kind, {name: value for name, value in request.args.items() if value} | fixed)


def here(**changes: Any) -> str:
    """This page's address, with some of its query changed. None takes a part out."""
    query = {k: v for k, v in (request.args.to_dict() | changes).items() if v not in (None, "")}
    return request.path + (f"?{urlencode(query)}" if query else "")


def own_path(wanted: str, default: str) -> str:
    """An address that a form names, if it lies on this site."""
    return wanted if _OWN_PATH.fullmatch(wanted) else default


def receipt(*files: Any) -> Receipt | None:
    """A form that is sent again is the same request, even after a new sign-in.

    With other fields or other files, it is another request.
    """
    if not request.form.get("once"):
        return None
    fields = {name: values for name, values in request.form.lists() if name != "csrf"}
    return Receipt(digest(caller().name, request.path, fields, *files))


def signed_in() -> tokens.Caller | None:
    return sign_ins.identify(backend(), secret) if (secret := session.get("sign_in")) else None


def _check_csrf() -> None:
    sent, expected = request.form.get("csrf", ""), session.get("csrf", "")
    if not (expected and hmac.compare_digest(sent.encode(), expected.encode())):
        raise Forbidden(
            "This form is out of date or came from elsewhere. Reload it and try again.", "csrf"
        )
