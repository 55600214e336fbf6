"""A worker: take each job, hold its lease, and have a process of its own run it.

Quick jobs share a warm process, which keeps recent models loaded. It is replaced after anything
that could harm the next job. Any other job gets a process that ends with it.
"""

import gc
import logging
import signal
import time
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module

from sqlalchemy.exc import SQLAlchemyError

from modelblame_service.jobs import dispatch
from modelblame_service.logs import log
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend
from modelblame_worker.executor.job_loop import Order, Report
from modelblame_worker.executor.job_process import JobProcess
from modelblame_worker.executor.lease import Lease

_IDLE_SECONDS = 600


class _StoppedError(BaseException):
    """Ends the wait for a job."""


class Worker:
    def __init__(self, settings: Settings, queues: list[str]) -> None:
        self._backend, self._queues = Backend.connect(settings, durable=False), queues
        self._warm: JobProcess | None = None
        self._last_used = time.monotonic()
        #: The folders of models whose code might leave something behind in the warm process.
        self._foreign: set[str] = set()
        self._waiting = self._stopping = False

    def run(self) -> None:
        """Until SIGTERM or SIGINT."""
        for name in (signal.SIGTERM, signal.SIGINT):
            signal.signal(name, self._stop)
        self._backend.artifacts.drop_abandoned_drafts()
        log("worker ready", queues=self._queues)
        with suppress(_StoppedError):
            while not self._stopping:
                try:
                    self._take_a_turn()
                except SQLAlchemyError as error:  # The job stays queued, or its lease lapses.
                    log("the database is not answering", logging.WARNING, error)
                    time.sleep(1)
        self._retire()

    def _stop(self, *_: object) -> None:
        self._stopping = True
        if self._waiting:
            raise _StoppedError

    def _take_a_turn(self) -> None:
        self._waiting = True
        try:
            job_id = dispatch.next_job(self._backend, self._queues)
        finally:
            self._waiting = False
        if job_id is None:
            if time.monotonic() - self._last_used > _IDLE_SECONDS:
                self._retire()
        elif lease := Lease.begin(self._backend, job_id):
            self._attend(lease)

    def _attend(self, lease: Lease) -> None:
        order = Order(lease.job_id, lease.attempt, lease.request_id)
        shared = lease.quick and lease.folder not in self._foreign
        process = self._take_warm() if shared else JobProcess(self._backend, False, not lease.quick)
        report = process.run(order, lambda memory: lease.may_continue(memory, self._stopping))
        if report is None:
            process.kill()
            lease.end(None)
            return
        try:
            lease.end(report.status)
        finally:
            if shared and self._may_stay(report):
                self._warm, self._last_used = process, time.monotonic()
            else:
                process.kill()
        if report.foreign and lease.quick:
            self._foreign.add(lease.folder)
        if self._warm is not process:
            _preload(report.libraries)

    def _take_warm(self) -> JobProcess:
        if self._warm is not None and not self._warm.alive:
            self._retire()
        process, self._warm = self._warm, None
        return process or JobProcess(self._backend, stays=True)

    def _may_stay(self, report: Report) -> bool:
        return report.clean and report.growth <= self._backend.settings.warm_memory_bytes

    def _retire(self) -> None:
        if self._warm is not None:
            self._warm.kill()
            self._warm = None


def _preload(modules: Iterable[str]) -> None:
    """A library that takes seconds to import is imported once, and only where it is used."""
    for name in modules:
        import_module(name)
        gc.freeze()
