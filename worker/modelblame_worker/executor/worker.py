"""An RQ worker whose jobs a `Runner` runs. Without Redis, it takes its jobs straight from SQL.

SQL says what may run and how it ended. RQ's records repeat that, for `rq info` and dashboards.
"""

import logging
import math
import signal
import time
from contextlib import suppress
from functools import partial

from redis import RedisError
from rq import Queue, SimpleWorker, worker_registration
from rq.executions import Execution
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.utils import now
from sqlalchemy.exc import SQLAlchemyError

from modelblame_service.jobs import lifecycle
from modelblame_service.logs import log
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend
from modelblame_service.store.broker import Broker, Message, job_id_of, mark_cancelled
from modelblame_worker.executor.runner import Runner


def work(settings: Settings, queues: list[str]) -> None:
    """Until SIGTERM or SIGINT. The first queue goes first."""
    runner = Runner(backend := Backend.connect(settings, durable=False))
    for name in (signal.SIGTERM, signal.SIGINT):
        signal.signal(name, runner.stop)
    backend.artifacts.drop_abandoned_drafts()
    log("worker ready", queues=queues)
    with suppress(SystemExit):
        while not runner.stopping:
            try:
                if backend.broker is None:
                    _poll(runner, queues)
                else:  # RQ's loop returns after an error, such as losing Redis in a job.
                    Worker(runner, backend.broker, queues).work(logging_level="WARNING")
            except (RedisError, SQLAlchemyError) as error:
                log("Redis or the database is not answering", logging.WARNING, error)
            time.sleep(1)
    runner.retire()


def _poll(runner: Runner, queues: list[str]) -> None:
    while True:
        with runner.backend.database.reading() as session:
            job_id = lifecycle.next_runnable(session, queues)
        if job_id is None:
            runner.retire_if_idle()
            time.sleep(0.05)
        else:
            with runner.busy():
                runner.run(job_id, tick=lambda: None)


class Worker(SimpleWorker):
    job_class = Message
    dequeue_timeout = max_connection_wait_time = 1
    connection_timeout = 2

    def __init__(self, runner: Runner, broker: Broker, queues: list[str]) -> None:
        self._runner, self._ttl = runner, math.ceil(runner.backend.settings.lease_seconds) + 1
        own = [broker.queue(name) for name in queues]
        super().__init__(own, serializer=JSONSerializer, worker_ttl=1, maintenance_interval=5)

    def execute_job(self, job: Job, queue: Queue) -> None:
        with self._runner.busy():
            execution = self.prepare_execution(job)
            self.prepare_job_execution(job, remove_from_intermediate_queue=len(self.queues) == 1)
            status = self._runner.run(job_id_of(job.id), partial(self._tick, job, execution))
            job.ended_at = now()
            if status == "succeeded":
                self.handle_job_success(job, queue, queue.started_job_registry, execution)
                return
            with self.connection.pipeline() as pipeline:
                job.save(pipeline)
                self.cleanup_execution(job, pipeline, execution)
                pipeline.execute()
            if status is None:
                job.delete()
            elif status in ("cancelled", "deleted"):
                mark_cancelled(job)
            else:  # Not the error's message, which can quote a row.
                reason = f"This attempt failed. The job is now {status}."
                self.handle_job_failure(job, queue, exc_string=reason, execution=execution)

    def _tick(self, job: Job, execution: Execution) -> None:
        """Writes the job's whole record, which Redis may have lost."""
        with suppress(RedisError), self.connection.pipeline() as pipeline:
            job.save(pipeline)
            job.started_job_registry.add_execution(execution, pipeline, self._ttl)
            execution.heartbeat(job.started_job_registry, self._ttl, pipeline)
            pipeline.execute()
            self.heartbeat()

    def heartbeat(self, *_: object, **__: object) -> None:
        """Registers again, in case Redis restarted empty. RQ calls it five times for each job."""
        if self.last_heartbeat and (now() - self.last_heartbeat).total_seconds() > 0.5:
            with self.connection.pipeline() as pipeline:
                pipeline.hset(self.key, mapping=self.serialize() | {"state": self.get_state()})
                pipeline.sadd(Queue.redis_queues_keys, *self.queue_keys())
                worker_registration.register(self, pipeline)
                super().heartbeat(self._ttl, pipeline)
                pipeline.execute()

    def get_heartbeat_ttl(self, job: Job, working_time: float = 0.0) -> int:
        return self._ttl

    def run_maintenance_tasks(self) -> None:
        self._runner.retire_if_idle()
        self.clean_registries()  # type: ignore[no-untyped-call]

    def request_stop(self, *_: object) -> None:
        self._runner.stop()

    def procline(self, message: str) -> None:
        """Keep the process's title."""

    def subscribe(self) -> None:
        """Take no commands from Redis. Their thread would make it unsafe to fork."""
