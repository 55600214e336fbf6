"""Run the application under gunicorn."""

import logging
import threading
import time
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication

from modelblame_service.api.app import create_app
from modelblame_service.backend import Backend
from modelblame_service.jobs import dispatch
from modelblame_service.logs import log
from modelblame_service.settings import Settings

_SWEEP_SECONDS = 2


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, address: str) -> None:
        self.settings, self.address = settings, address
        self.worker: Any = None
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": self.address,
            "workers": self.settings.api_processes,
            "worker_class": "gthread",
            "threads": self.settings.api_threads,
            "graceful_timeout": 5,
            "loglevel": "warning",
            "control_socket_disable": True,
            "post_fork": lambda arbiter, worker: setattr(self, "worker", worker),
        }
        for name, value in options.items():
            if name in self.cfg.settings:  # Older versions have no control socket.
                self.cfg.set(name, value)

    def load(self) -> Flask:
        backend = Backend.connect(self.settings)
        threading.Thread(target=_keep_sweeping, args=[backend], daemon=True).start()
        return create_app(backend, alive=lambda: bool(self.worker.alive))


def _keep_sweeping(backend: Backend) -> None:
    while True:
        try:
            dispatch.sweep(backend)
        except Exception as error:  # noqa: BLE001 - the next sweep must still happen
            log("sweep failed", logging.ERROR, error)
        time.sleep(_SWEEP_SECONDS)
