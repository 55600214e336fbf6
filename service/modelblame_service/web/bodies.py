"""Refuse a body that is too large, of the wrong type or malformed, before any route sees it."""

import json
import math
from typing import Any, TypeAlias

from flask import g, request
from werkzeug.exceptions import HTTPException, NotFound, RequestEntityTooLarge

from modelblame.contract.repairs import NO_REPAIR
from modelblame.errors import InputError, LimitError, cause, show
from modelblame_service.problems import Malformed, WrongMediaType
from modelblame_service.web.auth import policy
from modelblame_service.web.context import backend

_MULTIPART, _URL_ENCODED = "multipart/form-data", "application/x-www-form-urlencoded"
# The keys that lead to a value. Spelt out for every value, a long key would take quadratic time.
_Place: TypeAlias = tuple[str | int, ...]


def check() -> None:
    settings, takes = backend().settings, policy().takes
    request.max_content_length = settings.max_json_bytes
    if "\0" in request.path or any("\0" in value for value in request.args.values()):
        raise Malformed("The URL holds a NUL character.")
    if takes == "json or form":
        takes = "form" if request.mimetype == _MULTIPART else "json"
    if takes == "form":
        _require_type(request.mimetype == _MULTIPART or _only_uris(), _MULTIPART)
        admit_files()
    elif request.mimetype == _URL_ENCODED and takes is None:
        _check_values(request.form.to_dict(), (), settings.max_json_depth)
    elif takes == "json" or (takes == "optional json" and request.get_data()):
        _require_type(request.is_json, "application/json")
        _check_values(_parse(request.get_data()), (), settings.max_json_depth)


def admit_files() -> None:
    """Read a form under the limit for uploads. Call it only once the caller is known."""
    settings, g.takes_files = backend().settings, True
    request.max_content_length = settings.max_upload_bytes
    request.max_form_parts = 2 * settings.max_columns + 100
    _check_values(request.form.to_dict(flat=False), (), settings.max_json_depth)


def _only_uris() -> bool:
    """Most clients send a form that has no file URL-encoded."""
    names = list(request.form) if request.mimetype == _URL_ENCODED else []
    return bool(names) and all(name.endswith("_uri") for name in names)


def explain_refusal(error: HTTPException) -> str:
    if isinstance(error, RequestEntityTooLarge):
        setting = "MAX_UPLOAD_BYTES" if "takes_files" in g else "MAX_JSON_BYTES"
        limit = request.max_content_length
        return f"The request is past the limit of {limit:,} bytes (MODELBLAME_{setting})."
    if isinstance(error, NotFound):
        return "There is no such route. /docs lists them."
    return error.description or error.name


def _require_type(met: bool, wanted: str) -> None:
    if not met:
        raise WrongMediaType(f"Send the body as {wanted}.", "Content-Type", request.mimetype)


def _parse(content: bytes) -> dict[str, Any]:
    try:
        body = json.loads(content)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise Malformed(f"The body is not valid JSON ({cause(error)}).", "body") from None
    if body is None and request.path.endswith("/repairs"):  # A serving cause's, sent as it is.
        raise InputError(NO_REPAIR, "body")
    if not isinstance(body, dict):
        _check_values(body, ("body",), backend().settings.max_json_depth)
        raise InputError(f"The body is {show(body)}; send a JSON object.", "body")
    return body


def _check_values(value: Any, place: _Place, depth: int) -> None:
    """Python's parser lets through values that JSON, UTF-8 or SQL cannot hold."""
    if isinstance(value, float) and not math.isfinite(value):
        field = _spelt(place)
        raise InputError(f"{field} is {value}; send a finite number, or null for a gap.", field)
    if isinstance(value, str) and ("\0" in value or not _encodable(value)):
        field = _spelt(place)
        raise InputError(f"{show(field)} holds a NUL character or half a surrogate pair.", field)
    if isinstance(value, dict | list) and not depth:
        raise _too_deep()
    if isinstance(value, dict):
        for key, item in value.items():
            if "\0" in key or not key.isascii():
                _check_values(key, place, depth)
            if not (type(item) is float and math.isfinite(item)):  # Most cells are spared a call.
                _check_values(item, (*place, key), depth - 1)
    elif isinstance(value, list):
        for number, item in enumerate(value):
            _check_values(item, (*place, number), depth - 1)


def _spelt(place: _Place) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return "".join(steps).removeprefix(".") or "body"


def _encodable(text: str) -> bool:
    return text.isascii() or len(text.encode(errors="ignore").decode()) == len(text)


def _too_deep() -> LimitError:
    limit = backend().settings.max_json_depth
    return LimitError(
        f"The body nests past the limit of {limit} (MODELBLAME_MAX_JSON_DEPTH).", "body"
    )
