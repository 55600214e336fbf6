"""Prometheus metrics. Counts are shared among gunicorn's processes; levels are read from SQL."""

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import Counter, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from modelblame.contract.resources import ENDED
from modelblame_service.domain.bugs import verdicts
from modelblame_service.runtime.traffic_metrics import TrafficMetrics
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord

_SECONDS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)
# Whether an alert's job failed or succeeded tells whether any bug met its labels.
_ABOUT_BUGS = ("modelblame_open_bugs", "modelblame_job_seconds")
_REQUESTS = Counter("modelblame_requests", "HTTP requests", ["method", "route", "status"])
_REQUEST_SECONDS = Histogram(
    "modelblame_request_seconds", "Time to answer, with any wait", ["route"], buckets=_SECONDS
)
_JOB_SECONDS = Histogram(
    "modelblame_job_seconds", "Time that a job's last try ran", ["kind", "status"], buckets=_SECONDS
)
_TRAFFIC = TrafficMetrics()


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    _REQUESTS.labels(method, route, status).inc()
    _REQUEST_SECONDS.labels(route).observe(seconds)


def count_job(job: JobRecord) -> None:
    ran = job.started_at and job.finished_at and (job.finished_at - job.started_at).total_seconds()
    _JOB_SECONDS.labels(job.kind, job.status).observe(ran or 0)


def exposition(backend: Backend, for_reviewer: bool) -> bytes:
    """Only a reviewer gets the metrics that tell of stored bugs and traffic."""
    return generate_latest(_Metrics(backend, for_reviewer))


@dataclass
class _Metrics(Collector):
    backend: Backend
    for_reviewer: bool

    def collect(self) -> list[Metric]:
        counts = multiprocess.MultiProcessCollector(None).collect()  # type: ignore[no-untyped-call]
        with self.backend.database.reading() as session:
            found = [*counts, *_levels(session)]
        if self.for_reviewer:
            return [*found, *_TRAFFIC.gauges(self.backend)]
        return [one for one in found if one.name not in _ABOUT_BUGS]


def _levels(session: Session) -> Iterator[GaugeMetricFamily]:
    keys = JobRecord.status, JobRecord.queue
    query = select(*keys, func.count()).where(JobRecord.status.not_in(ENDED)).group_by(*keys)
    found = session.execute(query).all()
    for wanted, name in (("queued", "queue_depth"), ("running", "running_jobs")):
        gauge = GaugeMetricFamily(f"modelblame_{name}", f"Jobs {wanted}", labels=["queue"])
        sizes = {queue: size for status, queue, size in found if status == wanted}
        for queue, size in ({"quick": 0, "slow": 0, "callbacks": 0} | sizes).items():
            gauge.add_metric([queue], size)
        yield gauge
    gauge = GaugeMetricFamily("modelblame_open_bugs", "Open bugs", labels=["model_id"])
    for model_id, count in verdicts.open_counts(session).items():
        gauge.add_metric([model_id], count)
    yield gauge
