"""Run the application under gunicorn."""

import os
import shutil
import signal
from importlib import import_module
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication

from modelblame_service.runtime.processes import die_with_parent
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend
from modelblame_service.web.context import Host

TITLE = "modelblame api server"


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, address: str) -> None:
        self.settings, self.address = settings, address
        self.worker: Any = None
        # Prometheus's library reads this as it is imported, so the application is imported later.
        self.counts = os.environ["PROMETHEUS_MULTIPROC_DIR"] = mkdtemp(prefix="modelblame-metrics-")
        self.app: Flask = import_module("modelblame_service.web.app").create_app(settings)
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": self.address,
            "workers": self.settings.api_processes,
            "worker_class": "modelblame_service.web.connections.BufferingWorker",
            "threads": self.settings.api_threads,
            "graceful_timeout": 5,
            "loglevel": "warning",
            "control_socket_disable": True,
            "proc_name": TITLE,
            "on_starting": lambda arbiter: Path(self.counts).mkdir(0o700, exist_ok=True),
            "post_fork": self._forked,
            "on_exit": lambda arbiter: shutil.rmtree(self.counts, ignore_errors=True),
        }
        for name, value in options.items():
            if name in self.cfg.settings:  # Older versions have no control socket.
                self.cfg.set(name, value)

    def _forked(self, arbiter: Any, worker: Any) -> None:
        self.worker = worker
        die_with_parent(signal.SIGTERM)

    def load(self) -> Flask:
        from modelblame_service.runtime import housekeeping

        housekeeping.start(backend := Backend.connect(self.settings))
        host = Host(backend, self.settings.ensure_admin_token(), lambda: bool(self.worker.alive))
        self.app.extensions["modelblame"] = host
        return self.app
