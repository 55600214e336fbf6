"""No accepted job is lost or answered twice, whatever dies in the middle of it."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.gated import Gate
from tests.support.servers import Service, alive, answers, until
from tests.support.tickets import ticket_bugs, ticket_model, tickets

pytestmark = pytest.mark.xdist_group("failures")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """One worker, so that each test knows which process has its job."""
    folder = tmp_path_factory.mktemp("failures") / "data"
    with Service(folder, 1, lease_seconds=3, job_memory_bytes=900 * 2**20) as running:
        yield running


def ended(service, path):
    def read():
        with suppress(httpx.TransportError):
            job = service.get(path, wait=5)
            return job if job.get("finished_at") else None

    return until(read, 180)


def events(service, job, event):
    lines = [line for line in service.process.log.read_text().splitlines() if job["id"] in line]
    return [found for found in map(json.loads, lines) if found["event"] == event]


def kill(processes):
    assert processes
    for process in processes:
        process.kill()


VICTIMS = {
    "job": lambda service, pid: [psutil.Process(pid)],
    "worker": lambda service, pid: service.children("modelblame_worker"),
    "api": lambda service, pid: [
        process for api in service.children(" api ") for process in (api, *api.children())
    ],
    "redis": lambda service, pid: service.children("redis") + service.children("valkey"),
}


@pytest.mark.parametrize("victim", VICTIMS)
@pytest.mark.slow_except("worker", "redis")
def test_running_and_queued_jobs_each_end_once_after_a_kill(service, tmp_path, name, victim):
    gate = Gate(service, tmp_path, name)
    paths = [gate.start(), gate.start()]
    kill(VICTIMS[victim](service, gate.reached()))
    if interrupted := victim in ("job", "worker"):
        gate.reached()
    gate.open()

    jobs = [ended(service, path) for path in paths]
    assert [job["status"] for job in jobs] == ["succeeded"] * 2
    assert jobs[0]["result"] == jobs[1]["result"]
    assert [len(events(service, job, "job started")) for job in jobs] == [1 + interrupted, 1]


def test_a_worker_that_wakes_after_losing_its_lease_cannot_answer(service, tmp_path, name):
    gate = Gate(service, tmp_path, name)
    path, [worker] = gate.start(), service.children("modelblame_worker")
    stale = psutil.Process(gate.reached())
    worker.suspend()
    try:
        until(lambda: service.get(path)["status"] == "queued")
        gate.open()
        until(lambda: not alive(stale))
        assert service.get(path)["status"] == "queued"
    finally:
        worker.resume()
    job = ended(service, path)
    assert job["status"] == "succeeded"
    assert [start["attempt"] for start in events(service, job, "job started")] == [1, 2]


@pytest.mark.slow
def test_a_job_that_kills_its_worker_fails_after_three_tries(service, tmp_path, name):
    gate = Gate(service, tmp_path, name)
    gate.open("kill the worker")
    job = ended(service, gate.start())
    assert "died 3 times" in job["error"]["detail"]
    assert len(events(service, job, "job started")) == 3
    assert service.fix(gate.model_id, ticket_bugs())["ranking"]


def test_a_job_past_the_memory_limit_fails_and_names_it(service, tmp_path, name):
    gate = Gate(service, tmp_path, name)
    gate.open("grow")
    assert "MODELBLAME_JOB_MEMORY_BYTES" in ended(service, gate.start())["error"]["detail"]


@pytest.mark.slow
@pytest.mark.parametrize("redis", [True, False])
def test_sigterm_leaves_no_process_and_the_next_start_runs_the_job(tmp_path, redis):
    env = {} if redis else {"PATH": str(tmp_path)}
    with Service(tmp_path / "data", 1, env, drain_seconds=2) as first:
        gate = Gate(first, tmp_path)
        path = gate.start()
        gate.reached()
        assert first.process.stop() == []
        assert first.process.popen.returncode == 0
    with Service(tmp_path / "data", 1, env, job_seconds=4) as second:
        gate.reached()
        assert "MODELBLAME_JOB_SECONDS" in ended(second, path)["error"]["detail"]


@pytest.mark.slow
def test_sigterm_lets_a_job_finish_within_the_drain(tmp_path):
    with Service(tmp_path / "data", 1, drain_seconds=60) as service:
        gate = Gate(service, tmp_path)
        job = service.get(gate.start())
        gate.reached()
        service.process.popen.terminate()
        until(lambda: not service.children(" api "))
        gate.open()
        assert service.process.popen.wait(60) == 0
    assert [end["status"] for end in events(service, job, "job ended")] == ["succeeded"]


@pytest.mark.slow
def test_a_full_disk_refuses_new_work_and_loses_none(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = 'mount -t tmpfs -o size=16m tmpfs "$0" && exec "$@"'
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, str(disk)]
    if subprocess.run(["sh", "-c", '"$@"', "-", *private, "true"], capture_output=True).returncode:
        pytest.skip("this machine lets no test mount a small file system")

    with Service(disk, 1, wrapper=private, lease_seconds=3) as service:
        gate = Gate(service, tmp_path)
        paths = [gate.start(), gate.start()]
        running = psutil.Process(gate.reached())
        ballast = Path(f"/proc/{service.process.popen.pid}/root{disk}/ballast")
        with pytest.raises(OSError, match="No space"):
            ballast.write_bytes(bytes(20 * 2**20))

        refusal = service.post_model(ticket_model(), tickets())
        assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "5")
        assert "disk is full" in refusal.json()["detail"]
        for _ in range(20):
            answer = service.post_fix(gate.model_id, ticket_bugs(), 0)
            assert answer.status_code in (202, 503)
            paths += answer.headers.get_list("Location")
        gate.open()
        until(lambda: not alive(running))
        assert answers(f"{service.url}/healthz")

        ballast.unlink()
        for job in (ended(service, path) for path in paths):
            assert job["status"] == "succeeded" or "disk is full" in job["error"]["detail"]
        assert service.fix(service.register(ticket_model(), tickets()), ticket_bugs())["ranking"]
