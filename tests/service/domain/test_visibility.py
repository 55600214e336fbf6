"""Nothing that a reporter can read quotes a training row or a bug."""

import pytest

from tests.support.servers import Api
from tests.support.tickets import ticket_bugs, ticket_model, tickets
from tests.support.visitor import Visitor

MARKER = "confidential"
TABLE = tickets().assign(ticket=lambda own: MARKER + own.ticket, text=MARKER)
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


def test_a_refit_shows_a_reporter_its_counts_and_none_of_its_bugs(service, name, token):
    first = service.register(ticket_model(), TABLE, name=name, id_column="ticket")
    service.client.report_bugs(first, [bug | {"id": MARKER + bug["id"]} for bug in ticket_bugs()])
    refit, reporter = service.client.refit(first), Api(service.url, token)
    assert MARKER in everything_read(service, refit.id)
    assert MARKER not in everything_read(reporter, refit.id)
    assert reporter.client.model(refit.id).result.refit.bugs_omitted == 3
