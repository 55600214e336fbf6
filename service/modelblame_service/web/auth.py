"""Every `/v1` route needs a bearer token, on loopback too: any web page can post to localhost."""

from collections.abc import Mapping
from typing import cast

from flask import current_app, g, request

from modelblame_service.domain.access import tokens
from modelblame_service.problems import Unauthorized
from modelblame_service.web.api.routing import Policy
from modelblame_service.web.context import backend, host


def policy() -> Policy:
    """An unknown `/v1` route needs a token too, so that a stranger learns nothing from a 404."""
    view = current_app.view_functions.get(request.endpoint or "")
    return getattr(
        view, "policy", Policy("reporter" if request.path.startswith("/v1") else None, None)
    )


def bearer() -> tokens.Caller | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        return None
    return tokens.identify(backend(), tokens.hashed(secret), host().admin_token)


def authorise() -> None:
    if (role := policy().role) is None:
        return
    if signed := policy().signed:
        request.max_content_length = backend().settings.max_json_bytes
        if signed(backend().settings, cast(Mapping[str, str], request.headers), request.get_data()):
            return
    if (found := bearer()) is None:
        raise Unauthorized(
            "Send a valid token as `Authorization: Bearer <token>`. The admin token is "
            "MODELBLAME_ADMIN_TOKEN, or else the file admin-token in the service's data folder.",
            "Authorization",
        )
    found.require(role)
    g.caller = found
