"""A gunicorn worker that leaves its connections to Waitress.

Waitress reads a whole request, and holds its answer, in one loop. So a slow client takes no thread.
"""

import logging
import resource
import sys
import time
from typing import Any

from flask import Flask
from gunicorn.workers.base import Worker
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

from modelblame_service.settings import Settings
from modelblame_service.web.uploads import may_upload

_MOST_CONNECTIONS = 4000
_FILES_A_CONNECTION = 3  # Its socket, and a spool each way.
_IDLE_SECONDS = 60
_TICK_SECONDS = 0.25


class BufferingWorker(Worker):  # type: ignore[misc]
    def run(self) -> None:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        sockets: dict[int, Any] = {}
        server: Any = create_server(
            self.wsgi,
            sockets,
            sockets=[listener.sock for listener in self.sockets],
            threads=self.cfg.threads,
            connection_limit=_connection_limit(),
            channel_timeout=_IDLE_SECONDS,
            max_request_header_size=2**16,
            max_request_body_size=sys.maxsize,
            recv_bytes=2**16,
            inbuf_overflow=2**17,
            log_socket_errors=False,
            ident="modelblame",
        )
        server.channel_class = _bounded_channel(self.wsgi, self.app.settings)

        def turn() -> None:
            self.notify()
            wasyncore.loop(_TICK_SECONDS, use_poll=True, map=sockets, count=1)

        while self.alive:
            turn()
        server.accepting, deadline = False, time.monotonic() + self.cfg.graceful_timeout
        channels = server.active_channels.values()
        while time.monotonic() < deadline and any(c.requests or c.writable() for c in channels):
            turn()


def _connection_limit() -> int:
    """As many as this process may open files for."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_CONNECTIONS * _FILES_A_CONNECTION
    files = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return files // _FILES_A_CONNECTION


def _bounded_channel(app: Flask, settings: Settings) -> type[HTTPChannel]:
    """A body past its sender's limit is not read on. The application sees its size, and refuses."""

    class Parser(HTTPRequestParser):
        most: int | None = None

        def received(self, data: bytes) -> int:
            consumed = super().received(data)
            size = max(self.content_length, self.body_bytes_received)
            if self.completed or size <= settings.max_json_bytes:
                return consumed
            if self.most is None:
                allowed = may_upload(app, self.headers)
                self.most = settings.max_upload_bytes if allowed else settings.max_json_bytes
            if size <= self.most:
                return consumed
            self.headers = {**self.headers, "CONTENT_LENGTH": str(size), "CONNECTION": "close"}
            self.completed, self.expect_continue = True, False
            return len(data)

    class Channel(HTTPChannel):
        parser_class = Parser

    return Channel
