"""WSGI middleware that receives a whole body before the request takes one of `API_THREADS` turns.

So a slow sender holds only its own connection's thread, and little memory.
"""

import threading
from collections.abc import Iterable
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, request
from sqlalchemy.exc import SQLAlchemyError

from modelblame_service.settings import Settings
from modelblame_service.web import auth
from modelblame_service.web.pages.routing import signed_in

_CHUNK_BYTES = 2**17


def buffered(app: Flask, settings: Settings) -> WSGIApplication:
    turns = threading.Semaphore(settings.api_threads)

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        size = int(environ.get("CONTENT_LENGTH") or 0)
        chunked = environ.pop("HTTP_TRANSFER_ENCODING", None)
        limit = settings.max_json_bytes
        if (chunked or size > limit) and _may_upload(app, environ):
            limit = max(limit, settings.max_upload_bytes)
        with SpooledTemporaryFile(_CHUNK_BYTES) as body:
            # A body past the limit is not read on. The application sees its size, and refuses it.
            while size <= limit and (chunk := environ["wsgi.input"].read(_CHUNK_BYTES)):
                body.write(chunk)
                size = max(size, body.tell())
            body.seek(0)
            environ |= {"wsgi.input": body, "CONTENT_LENGTH": str(size)}
            del environ["wsgi.input_terminated"]  # So that Flask refuses a body that was cut short.
            with turns:
                return app(environ, start_response)

    return serve


def _may_upload(app: Flask, environ: WSGIEnvironment) -> bool:
    """Only an admin sends files, but for traffic. This reads the headers alone."""
    with app.request_context(dict(environ)), suppress(SQLAlchemyError):
        if request.mimetype == "multipart/form-data":
            policy = auth.policy()
            role = policy.role if policy.role and policy.takes == "json or form" else "admin"
            return any(found and found.may(role) for found in (auth.bearer(), signed_in()))
    return False
