"""Nothing that a reporter can read quotes a training row or a bug."""

import pytest

from tests.support.datasets import tabular
from tests.support.gated import Telling
from tests.support.servers import Api, as_bytes
from tests.support.tickets import FEATURES, ticket_bugs, ticket_model, tickets
from tests.support.visitor import Visitor

MARKER = "confidential"
TABLE = tickets().assign(ticket=lambda own: MARKER + own.ticket, text=MARKER)
HELD = tickets(seed=2).assign(ticket=TABLE.ticket, text=MARKER)
BROKEN = {
    "ragged": TABLE.to_csv(index=False) + ",".join([MARKER] * 12) + "\n",
    "no header": TABLE.to_csv(index=False, header=False),
    "repeated ids": TABLE.assign(ticket=MARKER),
    "unknown label": TABLE.assign(label=TABLE.label.mask(TABLE.index == 0, MARKER)),
}


@pytest.fixture
def token(service, name):
    return service.client.create_token(name, "reporter").token


def everything_read(api, model_id):
    alert = {"status": "firing", "labels": {"model_id": model_id}}
    answers = [
        api.http.get(f"/v1/models/{model_id}"),
        api.http.get("/v1/models", params={"name": model_id.partition(":")[0]}),
        api.post("/v1/bugs", {"model_id": model_id, "bugs": ticket_bugs(1)}),
        api.post("/v1/predictions", {"model_id": model_id, "predictions": []}),
        api.post("/v1/hooks/alertmanager", {"alerts": [alert]}),
        api.http.get("/metrics"),
    ]
    assert not {401, 403} & {answer.status_code for answer in answers}
    return "".join(answer.text for answer in answers)


@pytest.mark.parametrize("table", BROKEN.values(), ids=BROKEN)
def test_a_failed_registration_quotes_its_rows_only_to_those_who_may_read_them(
    service, name, token, table
):
    job = service.post_model(ticket_model(), table, name=name, id_column="ticket").json()
    assert MARKER in everything_read(service, job["id"])
    assert MARKER not in everything_read(reporter := Api(service.url, token), job["id"])
    assert MARKER not in Visitor(service, token).get("/").text
    assert reporter.client.model(job["id"]).error.status == job["error"]["status"]


def test_a_refit_shows_a_reporter_nothing_of_its_bugs(service, name, token):
    first = service.register(ticket_model(), TABLE, name=name, id_column="ticket")
    service.client.report_bugs(first, [bug | {"id": MARKER + bug["id"]} for bug in ticket_bugs()])
    refit, reporter = service.client.refit(first), Api(service.url, token)
    assert MARKER in everything_read(service, refit.id)
    assert MARKER not in everything_read(reporter, refit.id)
    assert reporter.client.model(refit.id).result.refit is None


def every_kind_of_job(service, model_id, bugs):
    requests = {
        "fixes": {"bugs": bugs},
        "diagnoses": {"bugs": bugs, "max_refits": 0},
        "evaluations": {"checks": [{"name": MARKER, "kind": "examples", "examples": bugs}]},
        "comparisons": {"methods": ["euclidean"], "budgets": [1], "trials": 1},
    }
    posted = [service.post(f"/v1/{k}", {"model_id": model_id} | own) for k, own in requests.items()]
    path = f"/v1/models/{model_id}"
    posted.append(service.http.put(f"{path}/holdout", files={"holdout_data": as_bytes(HELD)}))
    posted.append(service.post(f"{path}/refit", {}))
    return {own.headers["Location"]: service.get(own.headers["Location"], 60) for own in posted}


@pytest.mark.slow
def test_no_route_shows_a_reporter_what_any_job_found_or_failed_on(service, name, token, tmp_path):
    model = tabular(Telling()).fit(TABLE[FEATURES], TABLE.label)
    model[-1].secret = str(secret := tmp_path / "secret")
    model_id = service.register(model, TABLE, name=name, id_column="ticket", holdout=HELD)
    bugs = [bug | {"id": MARKER + bug["id"]} for bug in ticket_bugs()]
    service.client.report_bugs(model_id, bugs)
    succeeded = every_kind_of_job(service, model_id, bugs)
    secret.write_text(MARKER)
    failed = every_kind_of_job(service, model_id, bugs)
    assert {job["status"] for job in succeeded.values()} == {"succeeded"}
    assert all(MARKER in job["error"]["detail"] for job in failed.values())

    routes = service.get("/openapi.json")["paths"]
    paths = [*succeeded, *failed, *(route.replace("{id}", model_id) for route in routes)]
    reporter, visitor = Api(service.url, token), Visitor(service, token)
    for path in paths:
        assert MARKER not in reporter.http.get(path).text, path
        assert MARKER not in visitor.get(path.removeprefix("/v1")).text, path
