"""Job ids on RQ's queues, and word of each job's end. Whatever Redis loses, SQL still knows."""

import uuid

from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from rq import Queue
from rq.exceptions import DequeueTimeout
from rq.job import Job
from rq.serializers import JSONSerializer

# RQ wants a function's name. Workers ignore it, so messages outlive any change of layout.
_FUNCTION = "modelblame.job"
_ENDED = "modelblame:ended:"


class Broker:
    def __init__(self, url: str) -> None:
        # One retry replaces a stale connection. More would only keep a request waiting.
        self.redis = Redis.from_url(
            url, socket_timeout=2, socket_connect_timeout=2, retry=Retry(NoBackoff(), 1)
        )

    def queue(self, name: str) -> Queue:
        return Queue(f"modelblame.{name}", self.redis, serializer=JSONSerializer)

    def enqueue(self, queue: str, job_id: str) -> None:
        """A job that is enqueued twice still runs once, since a worker must claim it in SQL."""
        self.queue(queue).enqueue(
            _FUNCTION,
            job_id,
            job_id=f"{job_id}-{uuid.uuid4().hex[:8]}",
            ttl=24 * 3600,
        )

    def dequeue(self, queues: list[str]) -> str | None:
        """The next job's id, or None after a second. Leases are in SQL, so RQ keeps no record."""
        try:
            _, entry = Queue.lpop([self.queue(name).key for name in queues], 1, self.redis)
        except DequeueTimeout:
            return None
        self.redis.delete(Job.key_for(entry.decode()))
        return _job_id(entry.decode())

    def waiting(self, queue: str) -> set[str]:
        return set(map(_job_id, self.queue(queue).job_ids))

    def mark_ended(self, job_id: str) -> None:
        """On a stream, which every reader sees, even one that comes a moment late."""
        with self.redis.pipeline() as both:
            both.xadd(_ENDED + job_id, {"": ""})
            both.expire(_ENDED + job_id, 10)
            both.execute()

    def await_ended(self, job_id: str, seconds: float) -> None:
        self.redis.xread({_ENDED + job_id: 0}, block=round(1000 * seconds))


def _job_id(entry: str) -> str:
    return entry.rpartition("-")[0]
