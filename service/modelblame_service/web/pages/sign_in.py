"""Signing in trades a token for a signed cookie, which the API's own routes never accept."""

import hashlib

from flask import Flask, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from modelblame_service.domain.access import sign_ins, tokens
from modelblame_service.settings import Settings
from modelblame_service.web.context import backend, host
from modelblame_service.web.pages.routing import own_path, page


def configure(app: Flask, admin_token: str, settings: Settings) -> None:
    """Every API derives the same key, and a new admin token signs everyone out."""
    key = hashlib.scrypt(admin_token.encode(), salt=b"modelblame cookie", n=2**14, r=8, p=1)
    app.config.update(
        SECRET_KEY=key[:32],
        # Cookies ignore ports, so two services on one host need two names.
        SESSION_COOKIE_NAME=f"modelblame-{key[32:34].hex()}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=settings.link("").startswith("https:"),
        PERMANENT_SESSION_LIFETIME=sign_ins.LIFETIME,
    )


@page("GET", "/sign-in", None)
def sign_in_form() -> str:
    return render_template("sign_in.html")


@page("POST", "/sign-in", None)
def sign_in() -> ResponseReturnValue:
    digest = tokens.hashed(request.form.get("token", ""))
    if (found := tokens.identify(backend(), digest, host().admin_token)) is None:
        return render_template("sign_in.html", refused=True), 401
    _end_sign_in()
    session["sign_in"] = sign_ins.begin(backend(), found)
    return redirect(own_path(request.args.get("next", ""), url_for(".list_models")), 303)


@page("POST", "/sign-out", "reporter")
def sign_out() -> ResponseReturnValue:
    _end_sign_in()
    return redirect(url_for(".sign_in_form"), 303)


def _end_sign_in() -> None:
    if secret := session.get("sign_in"):
        sign_ins.end(backend(), secret)
    session.clear()
