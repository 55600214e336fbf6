"""Job ids on RQ's queues. Nothing here is precious: whatever Redis loses is enqueued again."""

import uuid

from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from rq import Queue
from rq.serializers import JSONSerializer

# RQ wants a function's name. Workers ignore it, so messages outlive any change of layout.
_FUNCTION = "modelblame.job"


class Broker:
    def __init__(self, url: str) -> None:
        self.url = url
        # One retry replaces a stale connection. More would only keep a request waiting.
        self.redis = Redis.from_url(
            url, socket_timeout=2, socket_connect_timeout=2, retry=Retry(NoBackoff(), 1)
        )

    def queue(self, name: str, connection: Redis | None = None) -> Queue:
        return Queue(f"modelblame.{name}", connection or self.redis, serializer=JSONSerializer)

    def enqueue(self, queue: str, job_id: str) -> None:
        """A job that is enqueued twice still runs once, since a worker must claim it in SQL."""
        self.queue(queue).enqueue(
            _FUNCTION,
            job_id,
            job_id=f"{job_id}-{uuid.uuid4().hex[:8]}",
            job_timeout=-1,
            result_ttl=0,
            failure_ttl=60,
        )

    def waiting(self, queue: str) -> set[str]:
        return {entry.rpartition("-")[0] for entry in self.queue(queue).job_ids}
