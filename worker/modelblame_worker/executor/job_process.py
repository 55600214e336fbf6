"""A worker's hold on a process that runs jobs, and that can be killed at any moment."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe

import psutil

from modelblame_service.runtime.processes import fork
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord
from modelblame_worker.executor import job_loop
from modelblame_worker.executor.job_loop import Report, private_memory

TICK_SECONDS = 1


class JobProcess:
    def __init__(self, backend: Backend, stays: bool, slow: bool = False) -> None:
        """One that `stays` runs job after job. A `slow` one yields the processor to the others."""
        self._pipe, theirs = Pipe()
        self._kept = 0

        def serve() -> None:
            self._pipe.close()
            job_loop.serve(backend, theirs, stays, slow)

        backend.database.disconnect()
        self._process = fork("modelblame job", serve, signal.SIGKILL)
        theirs.close()

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    def run(self, job: JobRecord, may_continue: Callable[[int], bool]) -> Report | None:
        """None if it died, or must be killed. `may_continue` gets the job's memory each tick."""
        try:
            self._pipe.send((job.id, job.attempt, job.request_id))
            while not self._pipe.poll(TICK_SECONDS):
                if not (self.alive and may_continue(self._memory())):
                    return None
            report: Report = self._pipe.recv()
        except (EOFError, OSError):
            return None
        self._kept = report.growth
        return report

    def kill(self) -> None:
        """With whatever it started."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid or 0, signal.SIGKILL)
        self._process.kill()
        self._process.join()
        self._process.close()
        self._pipe.close()

    def _memory(self) -> int:
        """With the processes that it started, and without what earlier jobs left in it."""
        total = 0
        with suppress(psutil.Error):
            own = psutil.Process(self._process.pid)
            for process in (own, *own.children(recursive=True)):
                total += private_memory(process)
        return total - self._kept
