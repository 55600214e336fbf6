"""Child processes that come back when they die, and never outlive their parent."""

import ctypes
import logging
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence

from modelblame_service.logs import log

_PR_SET_PDEATHSIG = 1
_RESTART_PAUSE_SECONDS = 1


def die_with_parent(by: signal.Signals) -> None:
    """Linux only. Elsewhere a child outlives a parent that was killed outright."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, by)


class Child:
    def __init__(
        self,
        name: str,
        command: Sequence[str],
        environment: Mapping[str, str],
        keep: Sequence[int] = (),
    ) -> None:
        """`keep` lists the file descriptors that the child inherits."""
        self.name, self._command, self._environment, self._keep = name, command, environment, keep
        self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        self.process = subprocess.Popen(
            self._command,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            pass_fds=self._keep,
            start_new_session=True,  # Ctrl-C reaches only the parent, which stops them in order.
            preexec_fn=lambda: die_with_parent(signal.SIGTERM),
        )

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def revive(self) -> None:
        if not self.running and time.monotonic() - self._started > _RESTART_PAUSE_SECONDS:
            log("restarting", logging.WARNING, process=self.name, code=self.process.returncode)
            self._start()


def stop(children: Iterable[Child], patience_seconds: float) -> None:
    processes = [child.process for child in children]
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + patience_seconds
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
