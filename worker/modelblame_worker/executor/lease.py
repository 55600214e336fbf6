"""The parent's side of a running job: its lease, its limits, and what happens if it dies.

The parent keeps the lease, not the job, so native code that never yields cannot lose it.
"""

import logging
import time
from contextlib import suppress

from sqlalchemy.exc import SQLAlchemyError

from modelblame.contract.resources import ENDED, Problem
from modelblame.errors import ModelblameError
from modelblame_service import logs
from modelblame_service.domain.decisions import deletion
from modelblame_service.jobs import dispatch, lifecycle
from modelblame_service.problems import problem
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord
from modelblame_worker.executor.job_process import TICK_SECONDS


class Lease:
    def __init__(self, backend: Backend, job: JobRecord) -> None:
        self.backend, self.job_id, self.attempt = backend, job.id, job.attempt
        self.request_id, self.folder = job.request_id, job.model.folder
        self.quick = lifecycle.is_quick(job)
        self._started = time.monotonic()
        self._stop_asked: float | None = None
        self._verdict: Problem | None = None
        logs.bind(job_id=job.id, request_id=job.request_id)
        logs.log("job started", kind=job.kind, attempt=job.attempt)

    @classmethod
    def begin(cls, backend: Backend, job_id: str) -> "Lease | None":
        """None if the job is running elsewhere, has ended, or must still wait."""
        with backend.database.writing() as session:
            job = lifecycle.claim(session, job_id, backend.settings.lease_seconds)
        return None if job is None else cls(backend, job)

    def may_continue(self, memory: int, stopping: bool) -> bool:
        """Call once a tick. If it is false, kill the job's process."""
        settings, moment = self.backend.settings, time.monotonic()
        if stopping:
            self._stop_asked = self._stop_asked or moment
            if moment - self._stop_asked >= settings.drain_seconds - TICK_SECONDS:
                return False
        if moment - self._started > settings.job_seconds:
            limit = f"{settings.job_seconds:g} seconds (MODELBLAME_JOB_SECONDS)"
            self._verdict = problem(413, f"The job ran past its time limit of {limit}.")
        elif memory > settings.job_memory_bytes:
            limit = f"{settings.job_memory_bytes:,} bytes (MODELBLAME_JOB_MEMORY_BYTES)"
            self._verdict = problem(413, f"The job grew past its memory limit of {limit}.")
        return self._verdict is None and self._renew()

    def _renew(self) -> bool:
        try:
            with self.backend.database.writing() as session:
                if job := lifecycle.held(session, self.job_id, self.attempt):
                    lifecycle.renew(job, self.backend.settings.lease_seconds)
        except SQLAlchemyError as error:  # Work on: if the lease lapses, the result is refused.
            logs.log("lease not renewed", logging.WARNING, error)
            return True
        return job is not None

    def end(self, status: str | None) -> None:
        """`status` is what the job's process wrote. Without one, that process must be done."""
        status = status or self._settle()
        if status in (*ENDED, "deleted"):
            dispatch.announce_end(self.backend, self.job_id)
        seconds = round(time.monotonic() - self._started, 3)
        logs.log("job ended", status=status, seconds=seconds)
        logs.bind()
        if status == "deleted":
            with suppress(ModelblameError):  # If the store is down, the API's chores do it later.
                deletion.drop_leftovers(self.backend, [self.folder])
        if status == "queued" or not self.quick:
            dispatch.sweep(self.backend)  # This job, or those that waited for it, may now run.

    def _settle(self) -> str:
        with self.backend.database.writing() as session:
            if job := lifecycle.held(session, self.job_id, self.attempt):
                if self._verdict is not None:
                    lifecycle.fail(session, job, self._verdict)
                elif self._stop_asked is not None:
                    lifecycle.requeue(job, "its worker stopped; it will run again")
                else:
                    lifecycle.interrupt(session, job)
            job = lifecycle.find(session, self.job_id)
        return job.status if job else "deleted"
