"""Job ids on RQ's queues, and word of each job's end. Whatever Redis loses, SQL still knows."""

import time
import uuid

from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from rq import Queue
from rq.job import Job
from rq.registry import CanceledJobRegistry
from rq.serializers import JSONSerializer

# RQ wants a function's name. Workers ignore it, so messages outlive any change of layout.
_FUNCTION = "modelblame.job"
_ENDED = "modelblame:ended:"
_KEPT_SECONDS = 24 * 3600


class Message(Job):
    """One attempt at a job. Redis cannot give it a callback, a webhook or a retry to act on."""

    def restore(self, raw_data: dict[bytes, bytes]) -> None:
        read = (b"data", b"description", b"origin", b"status", b"failure_ttl")
        super().restore({k: v for k, v in raw_data.items() if k in read or k.endswith(b"_at")})


class Broker:
    def __init__(self, url: str) -> None:
        # One retry replaces a stale connection. More would only keep a request waiting.
        self.redis = Redis.from_url(
            url, socket_timeout=2, socket_connect_timeout=2, retry=Retry(NoBackoff(), 1)
        )

    def queue(self, name: str) -> Queue:
        return Queue(f"modelblame.{name}", self.redis, job_class=Message, serializer=JSONSerializer)

    def enqueue(self, queue: str, job_id: str) -> None:
        """A job that is enqueued twice still runs once, since a worker must claim it in SQL."""
        name = f"{job_id}-{uuid.uuid4().hex[:8]}"
        self.queue(queue).enqueue(
            _FUNCTION, job_id, job_id=name, ttl=_KEPT_SECONDS, failure_ttl=_KEPT_SECONDS
        )

    def waiting(self, queue: str) -> dict[str, str]:
        """The id of each job on the queue, with that of its message."""
        return {job_id_of(name): name for name in self.queue(queue).job_ids}

    def cancel(self, queue: str, job_id: str) -> None:
        name = self.waiting(queue).get(job_id)
        if name and (message := self.queue(queue).fetch_job(name)):
            mark_cancelled(message)

    def mark_ended(self, job_id: str) -> None:
        """On a stream, which every reader sees, even one that comes a moment late."""
        with self.redis.pipeline() as both:
            both.xadd(_ENDED + job_id, {"": ""})
            both.expire(_ENDED + job_id, 10)
            both.execute()

    def await_ended(self, job_id: str, seconds: float) -> None:
        self.redis.xread({_ENDED + job_id: 0}, block=round(1000 * seconds))


def job_id_of(message_id: str) -> str:
    return message_id.rpartition("-")[0]


def mark_cancelled(message: Job) -> None:
    """RQ itself would keep cancelled jobs for ever."""
    message.cancel()
    message.cleanup(_KEPT_SECONDS)
    registry = CanceledJobRegistry(message.origin, message.connection)
    message.connection.zremrangebyscore(registry.key, 0, time.time() - _KEPT_SECONDS)
