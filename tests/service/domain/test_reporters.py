"""A reporter can neither replace another's bugs nor learn anything about them."""

import pytest

from tests.support.servers import Api
from tests.support.tickets import ticket_bugs
from tests.support.visitor import Visitor

FIRST, SECOND, THIRD = (bug | {"id": "17"} for bug in ticket_bugs())


@pytest.fixture
def reporter(service, name):
    def make(which="one"):
        return Api(service.url, service.client.create_token(f"{name}-{which}", "reporter").token)

    return make


def stored(service, model_id):
    return [bug.features for bug in reversed(service.client.bugs(model_id))]


def features(*bugs):
    return [bug["features"] for bug in bugs]


def test_repeating_anothers_id_keeps_both_bugs(service, model_id, reporter):
    service.client.report_bugs(model_id, [FIRST])
    own = reporter().client
    own.report_bugs(model_id, [SECOND])
    assert stored(service, model_id) == features(FIRST, SECOND)
    said = "late" if THIRD["label"] == "solved" else "solved"
    own.report_predictions(model_id, [THIRD | {"prediction": said}])
    assert stored(service, model_id) == features(FIRST, THIRD)
    assert service.get(f"/v1/models/{model_id}/bugs/17")["reporter"] == "admin"


def test_a_bug_that_two_have_sent_is_stored_once_and_neither_can_replace_it(
    service, model_id, reporter
):
    one, other = reporter().client, reporter("other").client
    for client in (one, other):
        client.report_bugs(model_id, [FIRST])
    assert stored(service, model_id) == features(FIRST)
    one.report_bugs(model_id, [SECOND])
    other.report_bugs(model_id, [THIRD])
    assert stored(service, model_id) == features(FIRST, SECOND, THIRD)


def test_a_report_gets_the_same_answer_whatever_others_have_sent(service, model_id, reporter):
    service.client.report_bugs(model_id, [FIRST | {"id": "equal"}, SECOND | {"id": "different"}])
    own = reporter().client
    for name in ("equal", "different", "free"):
        answers = [own.report_bugs(model_id, [bug | {"id": name}]) for bug in (FIRST, FIRST, THIRD)]
        assert [(one.bug_ids, one.added) for one in answers] == [([name], n) for n in (1, 0, 0)]


def alert(api, model_id, **labels):
    firing = {"status": "firing", "labels": {"model_id": model_id, **labels}}
    return api.post("/v1/hooks/alertmanager", {"alerts": [firing]}).json()


def test_an_alert_gets_the_same_answer_whether_or_not_a_bug_matches(service, model_id, reporter):
    service.client.report_bugs(model_id, [FIRST | {"features": FIRST["features"] | {"ward": "7"}}])
    own, ended = reporter(), []
    for ward in ("7", "8"):
        [fix_id] = (answer := alert(own, model_id, ward=ward))["fix_ids"]
        assert answer["notes"] == []
        ended.append(service.get(f"/v1/fixes/{fix_id}", 60))
        again = alert(own, model_id, ward=ward)
        assert again["notes"] == [f"'alert': It has already started the fix {fix_id}."]
    assert [job["status"] for job in ended] == ["succeeded", "failed"]
    assert "no open bugs with ward" in ended[1]["error"]["detail"]


def test_a_repeated_alert_takes_up_the_bugs_that_came_after_it(service, model_id, reporter):
    own = reporter()
    [first] = alert(own, model_id)["fix_ids"]
    assert service.get(f"/v1/fixes/{first}", 60)["status"] == "failed"
    answer = alert(own, model_id)
    service.client.report_bugs(model_id, [FIRST])
    assert alert(own, model_id) == alert(own, model_id) == answer
    late, _ = service.get(f"/v1/fixes?model_id={model_id}")["items"]
    assert service.get(f"/v1/fixes/{late['id']}", 60)["status"] == "succeeded"


def test_one_callers_alert_is_no_repeat_of_anothers(service, model_id, reporter):
    service.client.report_bugs(model_id, [FIRST])
    assert all(alert(api, model_id)["fix_ids"] for api in (service, reporter()))


def test_a_reporter_sees_no_count_of_bugs(service, model_id, name):
    token = service.client.create_token(name, "reporter").token
    service.client.report_bugs(model_id, [FIRST])
    metrics = Api(service.url, token).http.get("/metrics").text
    assert "modelblame_queue_depth" in metrics
    assert "bugs{" not in metrics
    assert "job_seconds" not in metrics
    assert "open bugs" not in Visitor(service, token).get("/").text.lower()
