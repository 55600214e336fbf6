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

from modelblame_service.backend import Backend
from modelblame_service.jobs.broker import Broker
from modelblame_service.logs import log
from modelblame_worker.attempt import TICK_SECONDS, Attempt


class LeasingWorker(Worker):
    max_connection_wait_time = 2.0
    backend: Backend
    _attempt: Attempt

    def execute_job(self, job: Job, queue: Queue) -> None:
        [job_id] = job.args
        if (attempt := Attempt.begin(self.backend, job_id)) is None:
            self.connection.lrem(queue.intermediate_queue_key, 1, job.id)
            job.delete()
            return
        self._attempt, job.args = attempt, (job_id, attempt.number)
        try:
            super().execute_job(job, queue)
        finally:
            attempt.end()

    def maintain_heartbeats(self, *arguments: Any, **keywords: Any) -> None:
        if not self._attempt.may_continue(self.horse_pid, self._stop_requested):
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
