"""Quick jobs share a process, and nothing that one does or suffers reaches the next."""

import os
import signal
import time
from pathlib import Path

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tests.support.datasets import tabular
from tests.support.servers import Service, alive, until
from tests.support.tickets import FEATURES, ticket_bugs, ticket_model, tickets

pytestmark = pytest.mark.xdist_group("warm")


class Trap:
    """A step that does what a file tells it to, once, the next time that the model predicts."""

    def __init__(self, order):
        self.order, self.harmed = order, False

    def __call__(self, rows):
        if self.harmed:
            return rows[::-1]
        if not self.order.exists():
            return rows
        order = self.order.read_text()
        self.order.unlink()
        if order == "crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        elif order == "change the model":
            self.harmed = True
        elif order == "change a library":
            LogisticRegression.decision_function = lambda self, X: 1 / 0
        else:
            self.ballast = b"x" * 2**30 * (order == "grow")
            time.sleep(100)
        return rows


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("warm") / "data"
    with Service(folder, 1, job_memory_bytes=900 * 2**20) as running:
        running.register(ticket_model(), tickets(), name="plain")
        yield running


def warm_process(service):
    [worker] = service.children("modelblame_worker")
    return until(lambda: len(children := worker.children()) == 1 and children[0])


def register_trap(service, folder, name):
    table, order = tickets(), folder / "order"
    model = make_pipeline(FunctionTransformer(Trap(order)), tabular(LogisticRegression()))
    service.register(model.fit(table[FEATURES], table.label), table, name=name)
    return order


def spring(service, name, order, harm):
    """The path of a fix that has met the trap."""
    (draft := order.with_name("draft")).write_text(harm)
    draft.rename(order)
    path = service.post_fix(name, ticket_bugs(), 0).headers["Location"]
    until(lambda: not order.exists())
    return path


def test_quick_jobs_share_a_process_and_get_the_same_answer(service):
    first, process = service.fix("plain", ticket_bugs()), warm_process(service)
    for method in ("euclidean", "analytic"):
        service.fix("plain", ticket_bugs()[:1], method=method)
    assert service.fix("plain", ticket_bugs()) == first
    assert warm_process(service) == process


@pytest.mark.parametrize(
    ("harm", "status"),
    [
        ("cancel", "cancelled"),
        ("kill", "succeeded"),
        ("crash", "succeeded"),
        ("grow", "failed"),
        ("change the model", None),
        ("change a library", None),
    ],
)
@pytest.mark.slow_except("cancel-cancelled", "kill-succeeded", "change the model-None")
def test_the_job_after_a_harmed_one_is_right(service, tmp_path, name, harm, status):
    order = register_trap(service, tmp_path, name)
    expected, process = service.fix("plain", ticket_bugs()), warm_process(service)

    path = spring(service, name, order, harm)
    if harm == "cancel":
        service.http.post(f"{path}/cancel")
    elif harm == "kill":
        process.kill()
    job = service.get(path, wait=60)

    assert job["status"] == (status or job["status"]) != "running"
    until(lambda: not alive(process))
    assert service.fix("plain", ticket_bugs()) == expected
    assert service.fix(name, ticket_bugs())["ranking"] == expected["ranking"]


@pytest.mark.slow
def test_the_job_after_one_past_its_time_is_right(tmp_path):
    with Service(tmp_path / "data", 1) as service:
        service.register(ticket_model(), tickets(), name="plain")
        order = register_trap(service, tmp_path, "trap")
    with Service(tmp_path / "data", 1, job_seconds=8) as service:
        expected, process = service.fix("plain", ticket_bugs()), warm_process(service)
        job = service.get(spring(service, "trap", order, "hang"), wait=60)
        assert "MODELBLAME_JOB_SECONDS" in job["error"]["detail"]
        assert not alive(process)
        assert service.fix("plain", ticket_bugs()) == expected


def test_a_deleted_model_leaves_the_process(service, name):
    def mapped():
        paths = {Path(region.path) for region in process.memory_maps()}
        return {path for path in paths if path.is_relative_to(service.folder / "artifacts")}

    service.fix("plain", ticket_bugs())
    process = warm_process(service)
    before = mapped()
    model_id = service.register(ticket_model(), tickets(4000), name=name)
    service.fix(model_id, ticket_bugs())
    assert mapped() > before

    service.http.delete(f"/v1/models/{model_id}").raise_for_status()
    until(lambda: mapped() <= before)
    assert alive(process)


@pytest.mark.slow
def test_a_process_that_keeps_too_much_is_replaced(tmp_path):
    with Service(tmp_path / "data", 1, warm_memory_bytes=1) as service:
        model_id = service.register(ticket_model(), tickets())
        assert service.fix(model_id, ticket_bugs()) == service.fix(model_id, ticket_bugs())
        [worker] = service.children("modelblame_worker")
        until(lambda: not worker.children())
