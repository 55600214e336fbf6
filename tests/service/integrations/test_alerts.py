import json
import uuid

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.servers import TOKEN, until
from tests.support.tickets import FEATURES, ticket_bugs, ticket_errors, ticket_model, tickets


def fire(service, status="firing", starts="2025-01-01T00:00:00Z", **labels):
    alert = {"status": status, "startsAt": starts, "labels": {"alertname": "Drift", **labels}}
    answer = service.post("/v1/hooks/alertmanager", {"version": "4", "alerts": [alert]})
    assert answer.status_code == 200
    return answer.json()


def metric(service, name, **labels):
    families = text_string_to_metric_families(service.http.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples if sample.name == name)
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def test_a_firing_alert_starts_one_fix_on_the_bugs_that_its_labels_match(service, model_id):
    assert "has no open bugs" in fire(service, model_id=model_id)["notes"][0]
    errors = ticket_errors(20).drop_duplicates()
    service.client.report_bugs(model_id, errors.assign(job="clerk"))
    labels = {"model_id": model_id, "team": "ops", "feature_urgent": "false", "job": "scraper"}
    [fix_id] = fire(service, **labels)["fix_ids"]
    fix = service.client.get_fix(fix_id, wait=True)
    assert (fix.alert, len(fix.result.bugs)) == (
        "Drift",
        len(errors.query("team == 'ops' and not urgent")),
    )

    assert fire(service, **labels)["fix_ids"] == []
    assert fire(service, "resolved", "2025-01-02T00:00:00Z", **labels)["fix_ids"] == []
    assert len(fire(service, "firing", "2025-01-02T00:00:00Z", **labels)["fix_ids"]) == 1


def test_an_alert_can_ask_for_a_diagnosis(service, shared_model):
    labels = {"model_id": shared_model, "modelblame": "diagnose"}
    [diagnosis_id] = (outcome := fire(service, **labels))["diagnosis_ids"]
    diagnosis = service.client.get_diagnosis(diagnosis_id, wait=True)
    assert (diagnosis.alert, diagnosis.result.causes, outcome["fix_ids"]) == ("Drift", [], [])
    assert diagnosis_id in fire(service, **labels)["notes"][0]
    assert "fix or diagnose" in fire(service, model_id=shared_model, modelblame="mend")["notes"][0]


def test_an_alert_that_cannot_be_served_is_noted_and_not_refused(service):
    assert "no label model_id" in fire(service)["notes"][0]
    assert "no model 'nothing'" in fire(service, model_id="nothing")["notes"][0]
    assert "MODELBLAME_MLFLOW_URL" in fire(service, model_id="models:/a/1")["notes"][0]


def test_metrics_add_up_across_processes(service, model_id):
    before = metric(service, "modelblame_requests_total", route="/healthz")
    with httpx.Client(limits=httpx.Limits(max_keepalive_connections=0)) as fresh_connections:
        for _ in range(60):
            fresh_connections.get(f"{service.url}/healthz")
    assert metric(service, "modelblame_requests_total", route="/healthz") == before + 60
    service.client.report_bugs(model_id, ticket_bugs())
    assert metric(service, "modelblame_open_bugs", model_id=model_id) == 3
    assert until(lambda: metric(service, "modelblame_job_seconds_sum", kind="registration")) > 0


def test_logs_join_a_request_to_its_job_and_hold_no_row_or_secret(service, shared_model):
    [bug], request_id = ticket_bugs(1), uuid.uuid4().hex
    bug["features"]["team"] = "a-private-value"
    body = {"model_id": shared_model, "bugs": [bug]}
    job = service.post("/v1/fixes", body, headers={"X-Request-Id": request_id}).json()
    log = service.process.log.read_text()
    lines = [json.loads(line) for line in log.splitlines() if request_id in line]
    assert job["id"] in {line.get("job_id") for line in lines}
    assert "a-private-value" not in log
    assert TOKEN not in log


def test_grafanas_alerts_about_its_data_source_start_nothing(service, model_id):
    service.client.report_bugs(model_id, ticket_bugs())
    labels = {
        "model_id": model_id,
        "datasource_uid": "prometheus",
        "ref_id": "A",
        "rulename": "Drift",
    }
    for name in ("DatasourceNoData", "DatasourceError"):
        assert "could not measure" in fire(service, alertname=name, **labels)["notes"][0]
    assert len(fire(service, **labels)["fix_ids"]) == 1


def test_a_group_of_any_size_is_read(service, model_id):
    service.client.report_bugs(model_id, ticket_bugs())
    resolved = [{"status": "resolved", "labels": {"shard": str(n)}} for n in range(1500)]
    alerts = [*resolved, {"status": "firing", "labels": {"model_id": model_id}}]
    assert len(service.post("/v1/hooks/alertmanager", {"alerts": alerts}).json()["fix_ids"]) == 1


@pytest.mark.parametrize("label", [{"team": "ops"}, {"feature_source": "phone"}], ids=str)
def test_with_no_open_bugs_the_labels_narrow_the_holdouts_errors(service, shared_model, label):
    holdout, [(name, value)] = tickets(200, seed=2), label.items()
    wrong = holdout[ticket_model().predict(holdout[FEATURES]) != holdout.label]
    outcome = fire(service, model_id=shared_model, modelblame="diagnose", cluster="west", **label)
    result = service.client.get_diagnosis(outcome["diagnosis_ids"][0], wait=True).result
    assert 0 < result.bugs == (wrong[name.removeprefix("feature_")] == value).sum() < len(wrong)
    assert any("'cluster' name no column" in warning for warning in result.warnings)


def test_a_label_that_cannot_narrow_is_answered_with_why(service, model_id):
    [bug] = ticket_bugs(1)
    bug["features"]["gate.name"] = "B4"
    service.client.report_bugs(model_id, [bug])
    service.client.report_bugs(model_id, [ticket_bugs(2)[1] | {"id": n} for n in range(1000, 1101)])
    note = fire(service, model_id=model_id, modelblame="diagnose", gate_name="A1")["notes"][0]
    assert "its holdout has no column 'gate.name'" in note
    assert (
        "no open bugs with source" in fire(service, model_id=model_id, source="phone")["notes"][0]
    )
    [fix_id] = fire(service, model_id=model_id, gate_name="B4")["fix_ids"]
    assert [b.id for b in service.client.get_fix(fix_id, wait=True).result.bugs] == [bug["id"]]
