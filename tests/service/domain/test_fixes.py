import pytest
from pydantic import TypeAdapter

from modelblame import Debugger, FixResult, ServiceError
from tests.support.tickets import FEATURES, ticket_bugs, ticket_errors, ticket_model, tickets


def test_the_service_answers_as_the_library_does(service, shared_model):
    table, errors = tickets(), ticket_errors()
    shown = table.drop(columns=["ticket", "label"])
    debugger = Debugger(ticket_model(), shown, table.label, ids=table.ticket)
    expected = debugger.fix(errors[FEATURES], errors.label, ids=errors.index)
    result = service.fix(shared_model, ticket_bugs())
    assert TypeAdapter(FixResult).validate_python(result) == expected
    assert all(len(row["training_id"]) == 4 for row in result["ranking"])


def test_a_fix_is_accepted_at_once_and_read_later(service, shared_model):
    body = {"model_id": "tickets", "bugs": ticket_bugs(), "include_rows": False, "limit": 3}
    accepted = service.http.post("/v1/fixes", json=body)
    assert (accepted.status_code, accepted.json()["model_id"]) == (202, shared_model)
    job = service.get(accepted.headers["Location"], wait=60)
    assert (job["status"], job["progress"], job["error"]) == ("succeeded", 1, None)
    assert ["row" in row for row in job["result"]["ranking"]] == [False] * 3


def bug(**changes):
    features = {"hours": 3, "team": "ops", "urgent": True} | changes.pop("features", {})
    return {"bugs": [{"features": features, "label": "late"} | changes]}


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        ({"bugs": [{"features": {"hours": 1}, "label": "late"}]}, 422, "bugs[0].features.team"),
        (bug(features={"hours": "three"}), 422, "bugs[0].features.hours"),
        (bug(features={"team": ["ops"]}), 422, "bugs[0].features.team"),
        (bug(label="lost"), 422, "bugs[0].label"),
        (bug(label=None), 422, "bugs[0].label"),
        ({"bugs": bug(id="a")["bugs"] * 2}, 422, "bugs"),
        ({"bugs": []}, 422, "bugs"),
        (bug() | {"budget": 0}, 422, "budget"),
        (bug() | {"method": "jaccard"}, 422, "method"),
        (bug() | {"budgit": 5}, 422, "budgit"),
        (bug() | {"budget": 10**6}, 413, "budget"),
        (bug() | {"model_id": "tickets:99"}, 404, "model_id"),
        (bug() | {"model_id": "../../etc"}, 404, "model_id"),
    ],
)
def test_a_bad_request_is_refused_at_once_by_field(service, shared_model, body, status, field):
    response = service.http.post("/v1/fixes", json={"model_id": shared_model} | body)
    assert response.headers["Content-Type"] == "application/problem+json"
    assert (response.status_code, response.json()["field"]) == (status, field)


@pytest.mark.parametrize(
    ("content", "kind", "status"),
    [
        (b"{", "application/json", 400),
        (b"\xff", "application/json", 400),
        (b"[]", "application/json", 422),
        (b'{"penalty": NaN}', "application/json", 422),
        (b'{"model_id": "\\ud800"}', "application/json", 422),
        (b"{}", "text/plain", 415),
    ],
)
def test_a_malformed_body_gets_its_own_status(service, content, kind, status):
    response = service.http.post("/v1/fixes", content=content, headers={"Content-Type": kind})
    assert response.status_code == response.json()["status"] == status


def test_extra_fields_and_right_inputs_are_ranked_with_warnings(service, shared_model):
    [sent] = bug(features={"hours": 30, "colour": "red"}, note="hello")["bugs"]
    result = service.fix(shared_model, [sent])
    assert len(result["ranking"]) == 25
    for words in ("'colour'", "'note'", "already gets '0' right"):
        assert any(words in warning for warning in result["warnings"])


def test_an_idempotency_key_makes_one_job(service, shared_model):
    body, key = {"model_id": shared_model} | bug(), {"Idempotency-Key": "once"}
    first, again = (service.post("/v1/fixes", body, headers=key).json() for _ in range(2))
    assert first["id"] == again["id"]
    assert service.post("/v1/fixes", body | {"budget": 2}, headers=key).status_code == 409


def test_fixes_are_listed_in_pages_and_deleted(service, model_id):
    made = [service.post_fix(model_id, ticket_bugs()).json()["id"] for _ in range(3)]
    first = service.get(f"/v1/fixes?model_id={model_id}&limit=2")
    rest = service.get(f"/v1/fixes?model_id={model_id}&limit=2&cursor={first['next']}")
    assert [job["id"] for job in first["items"] + rest["items"]] == made[::-1]
    assert rest["next"] is None
    assert service.http.post(f"/v1/fixes/{made[0]}/cancel").status_code == 409
    assert service.http.delete(f"/v1/fixes/{made[0]}").status_code == 204
    assert service.http.get(f"/v1/fixes/{made[0]}").status_code == 404


def test_the_client_takes_an_estimator_and_data_frames(service, name):
    client = service.client
    model = client.register(ticket_model(), tickets(), name=name, label_column="label")
    job = client.fix(model.id, ticket_errors(), verify="refit", controls=1)
    assert (model.result.table_check, job.result.verification.bugs_fixed) == ("verified", 3)
    assert client.get_fix(job.id) == job == client.fixes(model.id)[0]
    with pytest.raises(ServiceError, match="not a class of this model") as refusal:
        client.fix(model.id, ticket_errors().assign(label="lost"))
    assert refusal.value.status == 422


def test_a_comparison_has_curves_and_a_plot(service, shared_model):
    body = {"model_id": shared_model, "budgets": [5, 10], "trials": 2}
    response = service.post("/v1/comparisons", body)
    assert len(service.result(response)["curves"]) == 2 * 2 * 2
    plot = service.http.get(response.headers["Location"] + "/plot?format=png")
    assert plot.content.startswith(b"\x89PNG")
