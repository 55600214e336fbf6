"""RQ's forking worker, with the lease kept in SQL."""

import logging
import signal
import time
from contextlib import suppress
from typing import Any

from redis import Redis, RedisError
from rq import Queue, Worker
from rq.job import Job
from rq.serializers import JSONSerializer

from modelblame_service.logs import log
from modelblame_service.store.backend import Backend
from modelblame_service.store.broker import Broker
from modelblame_worker.executor.job_process import run_job
from modelblame_worker.executor.lease import TICK_SECONDS, Lease


class LeasingWorker(Worker):
    max_connection_wait_time = 2.0
    backend: Backend
    _lease: Lease

    def execute_job(self, job: Job, queue: Queue) -> None:
        [job_id] = job.args
        if (lease := Lease.begin(self.backend, job_id)) is None:
            self.connection.lrem(queue.intermediate_queue_key, 1, job.id)
            job.delete()
            return
        self._lease, job.args = lease, (job_id, lease.attempt)
        job.func_name = f"{run_job.__module__}.{run_job.__name__}"  # Whatever the message names.
        try:
            super().execute_job(job, queue)
        finally:
            lease.end()

    def maintain_heartbeats(self, *arguments: Any, **keywords: Any) -> None:
        if not self._lease.may_continue(self.horse_pid, self._stop_requested):
            self.kill_horse()
        with suppress(RedisError):  # A running job has no need of Redis.
            super().maintain_heartbeats(*arguments, **keywords)

    def subscribe(self) -> None:
        """Start no command thread: it can delay exit, and cancelling goes through SQL."""

    @property
    def was_stopped(self) -> bool:
        return self._shutdown_requested_date is not None


def work(backend: Backend, broker: Broker, queues: list[str]) -> None:
    """RQ's worker quits when Redis fails it at the wrong moment, so start another."""
    while True:
        worker = None
        try:
            connection = Redis.from_url(broker.url, socket_connect_timeout=2)
            worker = LeasingWorker(
                [broker.queue(name, connection) for name in queues],
                connection=connection,
                serializer=JSONSerializer,
                job_monitoring_interval=TICK_SECONDS,
                worker_ttl=25,
                log_job_description=False,
            )
            worker.backend = backend
            worker.work(logging_level="WARNING")
        except RedisError:
            log("Redis is not answering", logging.WARNING)
        if worker is not None and worker.was_stopped:
            return
        for name in (signal.SIGTERM, signal.SIGINT):
            signal.signal(name, signal.SIG_DFL)
        time.sleep(1)
