"""Without Redis: take job ids straight from SQL, and run each in a child process."""

import multiprocessing
import signal
import threading
from multiprocessing.connection import wait

from sqlalchemy import select

from modelblame_service.jobs import lifecycle
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord
from modelblame_worker.executor.job_process import run_job
from modelblame_worker.executor.lease import TICK_SECONDS, Lease


def work(backend: Backend, queues: list[str]) -> None:
    stopping = threading.Event()
    for name in (signal.SIGTERM, signal.SIGINT):
        signal.signal(name, lambda *_: stopping.set())
    oldest = (
        select(JobRecord.id).where(JobRecord.queue.in_(queues)).order_by(JobRecord.key).limit(1)
    )
    while not stopping.wait(0.05):
        with backend.database.reading() as session:
            job_id = session.scalar(oldest.where(lifecycle.runnable()))
        if job_id and (lease := Lease.begin(backend, job_id)):
            child = multiprocessing.get_context("fork").Process(
                target=run_job, args=(job_id, lease.attempt)
            )
            child.start()
            while not wait([child.sentinel], TICK_SECONDS):
                if not lease.may_continue(child.pid or 0, stopping.is_set()):
                    child.kill()
            child.join()
            lease.end()
