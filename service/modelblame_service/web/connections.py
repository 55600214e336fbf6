"""gunicorn's threaded worker, with a thread for each connection that is sending or receiving."""

import logging
import resource
import socket
import struct
from typing import Any

from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker

IDLE_SECONDS = 60
_MOST_CONNECTIONS = 4000
_FILES_A_CONNECTION = 3  # Its socket, its buffered body and an uploaded file.


class Worker(ThreadWorker):  # type: ignore[misc]
    """Adds two things that gunicorn has no setting or hook for."""

    def handle(self, conn: Any) -> Any:
        # A silent client would otherwise keep its thread for ever.
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            conn.sock.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", IDLE_SECONDS, 0))
        if not (keep_open := super().handle(conn)):
            # gunicorn waits up to 2 s for the client to hang up, in the loop that accepts everyone
            # else. Wait in this thread instead, and leave that loop an unconnected socket to close.
            close_graceful(conn.sock)
            conn.sock = socket.socket()
        return keep_open


def is_not_timeout(record: logging.LogRecord) -> bool:
    """A log filter: gunicorn reports a silent client as an error, with a traceback."""
    return not (record.exc_info and record.exc_info[0] is BlockingIOError)


def connection_limit() -> int:
    """Raise the limit on open files, and return how many connections fit in it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_CONNECTIONS * _FILES_A_CONNECTION
    files = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return files // _FILES_A_CONNECTION
