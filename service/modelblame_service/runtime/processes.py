"""Child processes that come back when they die, and never outlive their parent."""

import ctypes
import logging
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing.process import BaseProcess

from setproctitle import setproctitle

from modelblame_service.logs import log

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_PR_SET_PDEATHSIG = 1
_RESTART_PAUSE_SECONDS = 1


def die_with_parent(by: signal.Signals) -> None:
    """Linux only. Elsewhere a child outlives a parent that was killed outright."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, by)


def fork(title: str, run: Callable[[], object], orphaned: signal.Signals) -> BaseProcess:
    """The child shares this process's libraries, and gets the signal `orphaned` if this dies."""

    def begin() -> None:
        os.setpgid(0, 0)  # Ctrl-C reaches only the parent, which stops its children in order.
        die_with_parent(orphaned)
        for name in STOP_SIGNALS:
            signal.signal(name, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        setproctitle(title)
        run()

    process = multiprocessing.get_context("fork").Process(target=begin)
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)  # Or it would run the parent's handlers.
    try:
        process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    return process


@contextmanager
def aside(function: Callable[..., object], *arguments: object) -> Iterator[None]:
    """Call a function while the block runs, in a fork that takes its imports and memory with it."""
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(1, context, partial(die_with_parent, signal.SIGKILL)) as pool:
        future = pool.submit(function, *arguments)
        yield
        future.result()


class Child:
    def __init__(self, title: str, run: Callable[[], object]) -> None:
        self._title, self._run = title, run
        self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        self.process = fork(self._title, self._run, signal.SIGTERM)

    def revive(self) -> None:
        code = self.process.exitcode
        if code is not None and time.monotonic() - self._started > _RESTART_PAUSE_SECONDS:
            log("restarting", logging.WARNING, process=self._title, code=code)
            self._start()


def stop(children: Iterable[Child], patience_seconds: float) -> None:
    processes = [child.process for child in children]
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + patience_seconds
    for process in processes:
        process.join(max(deadline - time.monotonic(), 0))
        process.kill()
        process.join()
