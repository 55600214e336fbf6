"""Inside a job's process: run what the worker orders, and say whether the process can stay."""

import ctypes
import gc
import logging
import os
import sys
import time
import warnings
from dataclasses import dataclass
from multiprocessing.connection import Connection

import psutil
from sqlalchemy import select

from modelblame.adapters import ADAPTERS
from modelblame_service import logs
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import ModelRecord
from modelblame_worker.cache import Cache
from modelblame_worker.executor import attempt

_MOST_MODELS = 64
_SECONDS_BETWEEN_CHECKS = 2
_SLOW_NICENESS = 10
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
# Predicting leaves these packages' objects as they were. Other code may keep state anywhere.
_KNOWN_PACKAGES = {
    *sys.stdlib_module_names,
    *ADAPTERS,
    *("modelblame", "modelblame_worker", "numpy", "pandas", "pyarrow", "scipy"),
    *("_loss", "dateutil", "tokenizers"),
}


@dataclass(frozen=True)
class Report:
    #: None if the job was no longer this attempt's to end.
    status: str | None
    #: Whether the process may run another job.
    clean: bool
    #: Whether the model holds code of an unknown package, or of the user's own.
    foreign: bool
    #: What the process imported of the model libraries, for later processes to inherit.
    libraries: list[str]
    #: The private memory that it has taken on since it began, in bytes.
    growth: int


def serve(backend: Backend, worker: Connection, stays: bool, slow: bool) -> None:
    """Run one job, or if the process `stays`, jobs until the worker ends it."""
    warnings.simplefilter("ignore")  # The libraries' warnings can quote rows.
    _reuse_freed_memory()
    if slow:
        os.nice(_SLOW_NICENESS)
    cache, own = Cache(_MOST_MODELS if stays else 0), psutil.Process()
    inherited, known = private_memory(own), set(sys.modules)
    next_check = time.monotonic() + _SECONDS_BETWEEN_CHECKS
    try:
        while True:
            if worker.poll(_SECONDS_BETWEEN_CHECKS):
                job_id, number, request_id = worker.recv()
                logs.bind(job_id=job_id, request_id=request_id)
                status = attempt.run(backend, job_id, number, cache)
                worker.send(_report(status, cache, known, private_memory(own) - inherited))
                logs.bind()
                if not stays:
                    return
            if time.monotonic() >= next_check:
                _forget_deleted(backend, cache)
                next_check = time.monotonic() + _SECONDS_BETWEEN_CHECKS
    except Exception as error:  # noqa: BLE001 - a traceback would quote the error's message
        logs.log("a job's process failed", logging.ERROR, error)


def private_memory(process: psutil.Process) -> int:
    """Without mapped files, such as the index, which the system can drop."""
    memory = process.memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))


def _report(status: str | None, cache: Cache, inherited: set[str], growth: int) -> Report:
    foreign = any(_package(name) not in _KNOWN_PACKAGES for name in cache.modules)
    used = {*cache.modules, *(name for name in ADAPTERS if name in sys.modules)} - inherited
    libraries = sorted(name for name in used if _package(name) in ADAPTERS)
    return Report(status, not (foreign or cache.spoilt), foreign, libraries, growth)


def _package(module: str) -> str:
    return module.partition(".")[0]


def _forget_deleted(backend: Backend, cache: Cache) -> None:
    if not (kept := cache.folders):
        return
    standing = select(ModelRecord.folder).where(ModelRecord.folder.in_(kept), ~ModelRecord.deleted)
    with backend.database.reading() as session:
        deleted = set(kept) - set(session.scalars(standing))
    if deleted:
        cache.drop(deleted)
        gc.collect()  # A deleted file takes up its room on the disk for as long as it is mapped.


def _reuse_freed_memory() -> None:
    """glibc would give each freed array back to the system, and fault its pages in again."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**26)
