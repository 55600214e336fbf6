"""Run the application under gunicorn."""

import logging
import os
import shutil
import signal
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from wsgiref.types import WSGIApplication

from gunicorn.app.base import BaseApplication

from modelblame_service.runtime.processes import die_with_parent
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend
from modelblame_service.web import connections
from modelblame_service.web.context import Host

TITLE = "modelblame api server"


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, address: str) -> None:
        self.settings, self.address = settings, address
        self.worker: Any = None
        # Prometheus's library reads this as it is imported, so the application is imported later.
        self.counts = os.environ["PROMETHEUS_MULTIPROC_DIR"] = mkdtemp(prefix="modelblame-metrics-")
        from modelblame_service.web.app import create_app

        self.app = create_app(settings)
        super().__init__()

    def load_config(self) -> None:
        most = connections.connection_limit()
        options = {
            "bind": self.address,
            "workers": self.settings.api_processes,
            "worker_class": connections.Worker,
            "worker_connections": most,
            "threads": most * 3 // 4,  # Started on demand. The other connections may be kept alive.
            "keepalive": connections.IDLE_SECONDS,
            "limit_request_line": 8190,  # The most that gunicorn allows.
            "limit_request_field_size": 2**16,
            "forwarded_allow_ips": "",
            "graceful_timeout": 5,
            "loglevel": "warning",
            "control_socket_disable": True,
            "proc_name": TITLE,
            "on_starting": lambda arbiter: Path(self.counts).mkdir(0o700, exist_ok=True),
            "post_fork": self._forked,
            "pre_request": self._close_after_large_body,
            "on_exit": lambda arbiter: shutil.rmtree(self.counts, ignore_errors=True),
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def _forked(self, arbiter: Any, worker: Any) -> None:
        self.worker = worker
        die_with_parent(signal.SIGTERM)
        logging.getLogger("gunicorn.error").addFilter(connections.is_not_timeout)

    def _close_after_large_body(self, worker: Any, request: Any) -> None:
        """The body may be refused unread, and then the connection cannot take another request."""
        headers = dict(request.headers)
        size = int(headers.get("CONTENT-LENGTH", 0))
        if size > self.settings.max_json_bytes or "TRANSFER-ENCODING" in headers:
            request.force_close()

    def load(self) -> WSGIApplication:
        from modelblame_service.runtime import housekeeping
        from modelblame_service.web.buffering import buffered

        housekeeping.start(backend := Backend.connect(self.settings))
        host = Host(backend, self.settings.ensure_admin_token(), lambda: bool(self.worker.alive))
        self.app.extensions["modelblame"] = host
        return buffered(self.app, self.settings)
