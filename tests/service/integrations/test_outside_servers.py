"""Callbacks, and outside servers that are down, slow or talk nonsense."""

import json

import pytest
from standardwebhooks import Webhook

from modelblame import ServiceError
from tests.support.documented import variables
from tests.support.receiver import Receiver
from tests.support.servers import Service, until
from tests.support.tickets import ticket_bugs, ticket_model, tickets

pytestmark = [pytest.mark.xdist_group("outside"), pytest.mark.slow]


class Scene:
    def __init__(self, folder, receiver, impostor):
        self.folder, self.receiver, self.impostor = folder, receiver, impostor
        changes = {"http://receiver:9000": receiver.url, '["fix"]': '["fix", "diagnosis"]'}
        self.env = variables("callbacks", changes)
        self.secret = json.loads(self.env["MODELBLAME_CALLBACKS"])["ops"]["secret"]
        self.start()
        self.model_id = self.service.register(ticket_model(), tickets())

    def start(self):
        url = self.impostor.url
        self.service = Service(
            self.folder, 1, self.env, retry_seconds=0.05, outside_seconds=2,
            mlflow_url=url.replace("//", "//user:a-password@"), mlflow_models=["allowed-*"],
            label_studio_url=url, label_studio_token="legacy",
        )  # fmt: skip

    def fix(self):
        return self.service.client.fix(self.model_id, ticket_bugs()).id

    def delivery(self, fix_id, status):
        def found():
            items = self.service.get("/v1/callbacks")["items"]
            return [job for job in items if (job["job_id"], job["status"]) == (fix_id, status)]

        return until(found)[0]

    def calls(self, fix_id):
        return [call for call in self.receiver.calls if fix_id.encode() in call[2]]


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with Receiver() as receiver, Receiver() as impostor:
        yield (made := Scene(tmp_path_factory.mktemp("outside") / "data", receiver, impostor))
        made.service.process.stop()


@pytest.mark.slow
def test_a_callback_is_signed_and_retried_across_a_restart(scene):
    scene.receiver.answer(307)
    fix_id = scene.fix()
    until(lambda: len(scene.calls(fix_id)) >= 2)
    scene.service.process.stop()
    scene.receiver.answer(204)
    scene.start()
    scene.delivery(fix_id, "succeeded")

    paths, headers, bodies = zip(*scene.calls(fix_id), strict=True)
    assert set(paths) == {"/jobs"}
    assert len({sent["webhook-id"] for sent in headers}) == 1
    event = Webhook(scene.secret).verify(bodies[-1], headers[-1])
    assert event["type"] == "fix.succeeded"
    assert event["data"]["url"] == f"http://modelblame:8000/v1/fixes/{fix_id}"
    assert event["data"]["summary"].startswith("The fix for model:1 is ready. Ranked 25 training")
    assert not any(b'"model.' in call[2] for call in scene.receiver.calls)


def test_a_callback_sums_up_a_diagnosis(scene):
    scene.receiver.answer(204)
    job = scene.service.client.diagnose(scene.model_id, ticket_bugs())
    scene.delivery(job.id, "succeeded")
    [(_, headers, body)] = scene.calls(job.id)
    event = Webhook(scene.secret).verify(body, headers)
    assert event["type"] == "diagnosis.succeeded"
    assert event["data"]["url"] == f"http://modelblame:8000/v1/diagnoses/{job.id}"
    assert event["data"]["summary"].startswith("The diagnosis for model:1 is ready. ")


def test_a_destination_that_is_gone_is_called_once(scene):
    scene.receiver.answer(410)
    fix_id = scene.fix()
    assert "410 Gone" in scene.delivery(fix_id, "failed")["error"]["detail"]
    assert len(scene.calls(fix_id)) == 1


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((500,), "answered with the status 500"),
        ((200, b"<html>"), "not what its API gives"),
        ((200, b"{}", 3), "did not answer within 2 s"),
    ],
)
def test_a_transfer_says_why_it_waits(scene, reply, said):
    scene.impostor.answer(*reply)
    client = scene.service.client
    job = client.send_to_label_studio(scene.fix(), wait=False)
    assert until(lambda: said in (client.get_transfer(job.id).stage or ""))
    scene.impostor.answer(401)
    with pytest.raises(ServiceError, match=r"Label Studio refused .* Check its token"):
        client.get_transfer(job.id, wait=True)


def test_while_mlflow_is_down_a_version_waits_and_an_alias_is_a_503(scene):
    scene.impostor.answer(503)
    service = scene.service
    aliased = service.post_fix("models:/allowed-a@live", ticket_bugs(), 0)
    assert (aliased.status_code, "Retry-After" in aliased.headers) == (503, True)
    assert service.client.report_bugs("models:/allowed-a/1", ticket_bugs()).added == 3
    assert until(lambda: "MLflow answered" in (service.client.model("allowed-a:1").stage or ""))
    assert len(service.client.bugs("models:/allowed-a/1")) == 3
    service.client.cancel("models", "allowed-a:1")
    assert "a-password" not in service.process.log.read_text() + aliased.text


def test_a_model_that_the_settings_do_not_allow_is_never_fetched(scene):
    assert scene.service.post_fix("models:/other/1", ticket_bugs(), 0).status_code == 403
    assert not any("other" in call[0] for call in scene.impostor.calls)
