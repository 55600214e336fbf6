"""Put the API and the workers together, for one process or for `serve` to fork.

This is the one place where the service names the worker's package.
"""

import gc
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from modelblame_service.jobs.lifecycle import queue_name
from modelblame_service.runtime.processes import aside
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend

Program = tuple[str, Callable[[], object]]


def api(settings: Settings, address: str) -> Program:
    from modelblame_service.web.server import TITLE, Server

    return TITLE, Server(settings, address).run


def worker(settings: Settings, runtime: str | None, quick_only: bool) -> Program:
    from modelblame_worker.executor import warm_up
    from modelblame_worker.executor.worker import work

    warm_up.up()
    lanes = ["quick"] if quick_only else ["quick", "slow"]
    queues = [queue_name(runtime, lane) for lane in lanes]
    return f"modelblame_worker {' '.join(queues)}", lambda: work(settings, queues)


def everything(workers: int, settings: Settings, listener: socket.socket) -> list[Program]:
    def without_listener(title: str, run: Callable[[], object]) -> Program:
        def begin() -> None:
            listener.close()
            run()

        return title, begin

    with loading(settings):
        server = api(settings, f"fd://{listener.fileno()}")
        each = (worker(settings, None, number == 0 and workers > 1) for number in range(workers))
        return [*(without_listener(*program) for program in each), server]


@contextmanager
def loading(settings: Settings) -> Iterator[None]:
    """Migrate, and leave what the block imports in a state that forks can share."""
    os.environ.setdefault("SPT_NOENV", "1")  # Or a process's title overwrites its environment.
    if "OMP_WAIT_POLICY" not in os.environ:
        # By default OpenMP's idle threads spin for milliseconds, on the cores of other jobs.
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    with aside(_migrate, settings):
        yield
    # The collector would otherwise write to, and so copy, every page that a child inherits.
    gc.collect()
    gc.freeze()


def _migrate(settings: Settings) -> None:
    from modelblame_service.domain.decisions.upgrading import upgrade_repairs
    from modelblame_service.domain.versions.upgrading import ask_for_losses

    backend = Backend.connect(settings)
    backend.database.migrate()
    upgrade_repairs(backend)
    ask_for_losses(backend)
