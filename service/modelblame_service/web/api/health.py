"""Routes for probes, which need no token, and for Prometheus."""

from typing import Literal

from flask import Response
from redis import RedisError
from sqlalchemy import select

from modelblame.contract.resources import Resource
from modelblame_service.problems import Busy
from modelblame_service.runtime import monitoring
from modelblame_service.store.tables import JobRecord
from modelblame_service.web.api.routing import Routes
from modelblame_service.web.context import backend, caller

routes = Routes("health", prefix="")


class Health(Resource):
    status: Literal["ok"] = "ok"


@routes.on("GET", "/healthz", None, {200: Health})
def health() -> Health:
    """The process is alive"""
    return Health()


@routes.on("GET", "/readyz", None, {200: Health})
def readiness() -> Health:
    """The database and Redis answer"""
    with backend().database.reading() as session:
        session.execute(select(JobRecord.key).limit(1))
    try:
        if broker := backend().broker:
            broker.redis.ping()
    except RedisError:
        raise Busy(
            "Redis is not answering. Accepted jobs are safe, and run when it is back."
        ) from None
    return Health()


@routes.on("GET", "/metrics", "reporter", {200: {"content": {"text/plain": {}}}})
def metrics() -> Response:
    """Prometheus metrics"""
    content = monitoring.exposition(backend(), for_reviewer=caller().may("reviewer"))
    return Response(content, content_type="text/plain; version=0.0.4")
