import psutil

from tests.support.gated import Gate
from tests.support.servers import until
from tests.support.tickets import ticket_bugs


def test_a_quick_fix_never_waits_behind_slow_jobs(service, tmp_path, name):
    gate = Gate(service, tmp_path, name)
    running, waiting = gate.start(verify="search"), gate.start()
    gate.reached()
    assert service.fix(gate.model_id, ticket_bugs())["ranking"]

    job = service.get(running)
    assert (job["status"], service.get(waiting)["status"]) == ("running", "queued")
    assert job["stage"] == "checking that a refit reproduces the model"
    assert (len(job["result"]["ranking"]), job["result"]["verification"]) == (25, None)
    gate.open()
    for path in (running, waiting):
        assert service.get(path, wait=60)["result"]["verification"]["bugs_fixed"] == 3


def test_cancelling_kills_a_running_job_and_drops_a_queued_one(service, tmp_path, name):
    gate = Gate(service, tmp_path, name)
    running, waiting = gate.start(), gate.start()
    pid = gate.reached()
    for path in (waiting, running):
        assert service.http.post(f"{path}/cancel").json()["status"] == "cancelled"
    until(lambda: not psutil.pid_exists(pid))
    gate.open()
    assert service.get(gate.start(), wait=60)["status"] == "succeeded"
    assert service.get(running)["status"] == "cancelled"
    assert service.get(waiting)["started_at"] is None
