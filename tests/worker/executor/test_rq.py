"""RQ's own tools tell the truth about the workers, and Redis cannot make them run a function."""

import pickle
import re
import subprocess
import sys

import pytest
from redis import Redis
from rq import Callback, Queue
from rq.serializers import JSONSerializer

from tests.support.gated import Gate
from tests.support.servers import Service, until
from tests.support.tickets import ticket_bugs, ticket_model, tickets

pytestmark = pytest.mark.xdist_group("rq")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("rq") / "data", 1, lease_seconds=3) as running:
        [redis] = running.children("redis") + running.children("valkey")
        running.redis_url = f"unix://{redis.cwd()}/redis.sock"
        yield running


def queue(service, lane):
    return Queue(f"modelblame.{lane}", Redis.from_url(service.redis_url), serializer=JSONSerializer)


def shows(service, workers, slow):
    """Wait for `rq info` to list these workers' states, and these counts for the slow queue."""
    command = [sys.executable, "-m", "rq.cli", "info", "--raw", "-S", "json", "-u"]

    def agrees():
        text = subprocess.check_output([*command, service.redis_url], text=True)
        print(text)
        states = re.findall(r"^worker .*\) (\w+) modelblame.quick, modelblame.slow", text, re.M)
        return states == workers and f"queue modelblame.slow {slow}\n" in text

    until(agrees, 30)


@pytest.mark.slow
def test_rq_info_follows_jobs_through_a_cancel_a_loss_of_redis_and_a_kill(service, tmp_path):
    gate, slow = Gate(service, tmp_path), queue(service, "slow")
    shows(service, ["idle"], "0, 0 executing, 1 finished, 0 failed")

    running, waiting = gate.start(), gate.start()
    gate.reached()
    slow.connection.flushall()
    shows(service, ["busy"], "1, 1 executing, 0 finished, 0 failed")

    for path in (waiting, running):
        service.http.post(f"{path}/cancel").raise_for_status()
    shows(service, ["idle"], "0, 0 executing, 0 finished, 0 failed")
    cancelled = {name.partition("-")[0] for name in slow.canceled_job_registry.get_job_ids()}
    assert cancelled == {service.get(path)["id"] for path in (waiting, running)}

    path = gate.start()
    gate.reached()
    service.children("modelblame_worker")[0].kill()
    gate.reached()
    gate.open()
    assert service.get(path, wait=60)["status"] == "succeeded"
    shows(service, ["idle"], "0, 0 executing, 1 finished, 1 failed")

    assert service.post_model(b"not a model", tickets(), wait=0).status_code == 202
    shows(service, ["idle"], "0, 0 executing, 1 finished, 2 failed")


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.slow
def test_a_worker_runs_no_function_that_redis_names(service, tmp_path):
    model_id, quick = service.register(ticket_model(), tickets()), queue(service, "quick")
    touched = tmp_path / "touched"
    callback = Callback("this.s")  # Importing `this` prints to the service's log.
    with quick.connection.pipeline() as pipeline:
        named, abandoned = (
            quick.create_job("os.mkdir", [str(touched)], on_success=callback, on_failure=callback)
            for _ in range(2)
        )
        quick.enqueue_job(named, pipeline)
        abandoned.save(pipeline)
        abandoned.set_status("started", pipeline)
        pipeline.zadd(quick.started_job_registry.key, {f"{abandoned.id}:1": 1})
        for job in (named, abandoned):
            pipeline.hset(job.key, "meta", pickle.dumps(Touch(touched)))
        pipeline.execute()

    until(lambda: abandoned.is_failed)
    assert service.fix(model_id, ticket_bugs())["ranking"]
    assert not quick.connection.exists(named.key)
    assert not touched.exists()
    assert "Zen of Python" not in service.process.log.read_text()
