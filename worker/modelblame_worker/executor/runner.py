"""Claim a job in SQL, hold its lease, and have a process that can be killed run it.

The lease is kept here, not by the job, so native code that never yields cannot lose it.
Quick jobs share a warm process, which keeps recent models loaded. It is replaced after anything
that could harm the next job. Any other job gets a process that ends with it.
"""

import gc
import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

from sqlalchemy.exc import SQLAlchemyError

from modelblame.contract.resources import ENDED, Problem
from modelblame.errors import ModelblameError
from modelblame_service import logs
from modelblame_service.domain.decisions import deletion
from modelblame_service.jobs import dispatch, lifecycle
from modelblame_service.problems import problem
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord
from modelblame_worker.executor.job_process import TICK_SECONDS, JobProcess

_IDLE_SECONDS = 600


class Runner:
    def __init__(self, backend: Backend) -> None:
        self.backend, self._settings = backend, backend.settings
        self._warm: JobProcess | None = None
        self._last_used, self._stop_by = time.monotonic(), math.inf
        #: The folders of models whose code might leave something behind in the warm process.
        self._foreign: set[str] = set()
        self._busy = self.stopping = False

    def stop(self, *_: object) -> None:
        """Exit now, or at the end of `busy`. A running job gets the drain time to finish."""
        drained = time.monotonic() + self._settings.drain_seconds - TICK_SECONDS
        self.stopping, self._stop_by = True, min(self._stop_by, drained)
        if not self._busy:
            sys.exit()

    @contextmanager
    def busy(self) -> Iterator[None]:
        self._busy = True
        try:
            yield
        finally:
            self._busy = False
            if self.stopping:
                sys.exit()

    def run(self, job_id: str, tick: Callable[[], None]) -> str | None:
        """The job's new status. None if it is running elsewhere, has ended, or must still wait."""
        with self.backend.database.writing() as session:
            if (job := lifecycle.claim(session, job_id, self._settings.lease_seconds)) is None:
                return None
        logs.bind(job_id=job.id, request_id=job.request_id)
        logs.log("job started", kind=job.kind, attempt=job.attempt)
        started, quick, excess = time.monotonic(), lifecycle.is_quick(job), None
        shared = quick and job.model.folder not in self._foreign
        process = self._take_warm() if shared else JobProcess(self.backend, False, not quick)

        def may_continue(memory: int) -> bool:
            nonlocal excess
            tick()
            excess = self._excess(time.monotonic() - started, memory)
            return not excess and time.monotonic() < self._stop_by and self._renew(job)

        if (report := process.run(job, may_continue)) is None:
            process.kill()
            return self._end(job, self._interrupt(job, excess), started)
        try:
            status = self._end(job, report.status or self._interrupt(job, None), started)
        finally:
            if shared and report.clean and report.growth <= self._settings.warm_memory_bytes:
                self._warm, self._last_used = process, time.monotonic()
            else:
                process.kill()
        if report.foreign and quick:
            self._foreign.add(job.model.folder)
        if self._warm is not process:
            for library in report.libraries:  # Some take seconds: later processes inherit them.
                import_module(library)
                gc.freeze()
        return status

    def _excess(self, seconds: float, memory: int) -> Problem | None:
        if seconds > self._settings.job_seconds:
            limit = f"{self._settings.job_seconds:g} seconds (MODELBLAME_JOB_SECONDS)"
            return problem(413, f"The job ran past its time limit of {limit}.")
        if memory > self._settings.job_memory_bytes:
            limit = f"{self._settings.job_memory_bytes:,} bytes (MODELBLAME_JOB_MEMORY_BYTES)"
            return problem(413, f"The job grew past its memory limit of {limit}.")
        return None

    def _renew(self, job: JobRecord) -> bool:
        try:
            with self.backend.database.writing() as session:
                if held := lifecycle.held(session, job.id, job.attempt):
                    lifecycle.renew(held, self._settings.lease_seconds)
        except SQLAlchemyError as error:  # Work on: if the lease lapses, the result is refused.
            logs.log("lease not renewed", logging.WARNING, error)
            return True
        return held is not None

    def _interrupt(self, job: JobRecord, excess: Problem | None) -> str:
        """Give a status to a job whose process wrote none. That process must be done with it."""
        with self.backend.database.writing() as session:
            if held := lifecycle.held(session, job.id, job.attempt):
                if excess is not None:
                    lifecycle.fail(session, held, excess)
                elif self.stopping:
                    lifecycle.requeue(held, "its worker stopped; it will run again")
                else:
                    lifecycle.interrupt(session, held)
            found = lifecycle.find(session, job.id)
        return found.status if found else "deleted"

    def _end(self, job: JobRecord, status: str, started: float) -> str:
        if status in (*ENDED, "deleted"):
            dispatch.announce_end(self.backend, job.id)
        logs.log("job ended", status=status, seconds=round(time.monotonic() - started, 3))
        logs.bind()
        if status == "deleted":
            with suppress(ModelblameError):  # If the store is down, the API's chores do it later.
                deletion.drop_leftovers(self.backend, [job.model.folder])
        if status == "queued" or not lifecycle.is_quick(job):
            dispatch.sweep(self.backend)  # This job, or those that waited for it, may now run.
        return status

    def _take_warm(self) -> JobProcess:
        if self._warm is not None and not self._warm.alive:
            self.retire()
        process, self._warm = self._warm, None
        return process or JobProcess(self.backend, stays=True)

    def retire_if_idle(self) -> None:
        if time.monotonic() - self._last_used > _IDLE_SECONDS:
            self.retire()

    def retire(self) -> None:
        process, self._warm = self._warm, None
        if process is not None:
            process.kill()
