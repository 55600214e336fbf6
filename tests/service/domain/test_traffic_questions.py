"""Fixes and diagnoses of stored traffic answer as the library does on the same rows."""

import json
import re

import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.base import clone
from sklearn.linear_model import Ridge

from modelblame import Debugger, ServiceError
from modelblame_service.cli import main
from tests.support.fixtures import register_tickets
from tests.support.servers import TOKEN, Api
from tests.support.tickets import FEATURES, served_tickets, ticket_model, tickets
from tests.support.visitor import Visitor

LOG = served_tickets(840, days=21)
NEWEST = LOG[LOG.served_at > LOG.served_at.max() - pd.Timedelta(weeks=1)]
OPS = {"team": "ops"}


@pytest.fixture(scope="module")
def served(service):
    """Only the first ten days have labels."""
    model_id = register_tickets(service, "served-tickets")
    service.client.send_traffic(model_id, LOG.assign(label=LOG.label.where(LOG.index < 400)))
    return model_id


def test_a_complaint_is_about_the_newest_week_and_expects_what_was_served_before(service, served):
    complaint = {"where": OPS, "class": "late"}
    result = service.client.fix(served, complaint=complaint, verify="refit", controls=0).result
    rows, earlier = NEWEST.query("team == 'ops'"), LOG.drop(NEWEST.index).query("team == 'ops'")
    used, said = result.traffic, result.complaint
    assert (used.rows, used.labelled, used.where["team"]) == (len(rows), 0, "ops")
    assert (used.first_served_at, used.last_served_at) == tuple(rows.served_at.iloc[[0, -1]])
    assert (said.label, said.expected_from) == ("late", "earlier_predictions")
    assert said.expected == pytest.approx(1 - earlier.probability.mean())
    assert said.mean == result.verification.gap.mean_before
    assert said.mean == pytest.approx(1 - rows.probability.mean())
    table = tickets()
    local = Debugger(ticket_model(), table[FEATURES], table.label, ids=table.ticket)
    same = local.fix(traffic=rows, complaint=complaint | {"expected": said.expected})
    assert [r.training_id for r in result.ranking] == [r.training_id for r in same.ranking]


def test_a_fix_takes_the_wrong_rows_of_some_traffic(service, served):
    result = service.client.fix(served, traffic={"where": {"source": "email"}}).result
    labelled = LOG[:400].query("source == 'email'")
    assert {bug.id for bug in result.bugs} == set(labelled.query("label != prediction").ticket)
    assert result.traffic.rows == result.traffic.labelled == len(labelled)


def test_a_diagnosis_takes_the_open_bugs_too_only_when_it_is_given_nothing(service, served):
    bare = service.client.diagnose(served, max_refits=0).result
    assert (bare.traffic.rows, bare.traffic.compared) == (len(NEWEST), len(LOG) - len(NEWEST))
    assert bare.bugs == len(LOG[:400].query("label != prediction"))
    where = {"served_at": {"min": "2025-03-20"}} | OPS
    chosen = service.client.diagnose(served, traffic={"where": where}, max_refits=0).result
    assert chosen.traffic.rows == ((LOG.team == "ops") & (LOG.served_at >= "2025-03-20")).sum()
    assert service.client.diagnose(served, where=OPS, max_refits=0).result.traffic is None


def test_traffic_that_lacks_a_new_feature_is_refused_only_if_asked_for(service, model_id, name):
    service.client.send_traffic(model_id, LOG[FEATURES][:20])
    table = tickets()
    wider = clone(ticket_model()).fit(table[[*FEATURES, "source"]], table.label)
    later = service.register(wider, table, name=name, holdout=tickets(200, seed=2))
    result = service.client.diagnose(later, max_refits=0).result
    assert result.traffic is None
    assert any("not used. traffic lacks the feature" in said for said in result.warnings)
    with pytest.raises(ServiceError, match="lacks the feature columns 'source'"):
        service.client.diagnose(later, traffic={})


def test_features_may_have_the_names_of_the_traffics_own_columns(service, name):
    table = pd.DataFrame({"id": range(40), "prediction": [0, 1] * 20})
    model = Ridge().fit(table, label := table.id / 10 + table.id % 3)
    model_id = service.register(model, table.assign(label=label), name=name)
    rows = [{"features": {"id": number, "prediction": 1}} for number in (3, 3, 30)]
    service.post("/v1/predictions", {"model_id": model_id, "predictions": rows})
    said = service.client.fix(model_id, complaint={"expected": 1}).result.complaint
    expected = model.predict(pd.DataFrame([row["features"] for row in rows])).mean()
    assert (said.rows, said.mean) == (3, pytest.approx(expected))


def test_the_commands_and_the_page_say_what_was_asked(service, served):
    complaint = json.dumps({"where": OPS, "expected": 0.5})
    for command in (["diagnose", "--max-refits", "0"], ["fix", "--verify", "refit"]):
        arguments = [*command, served, "--traffic", '{"where": {}}', "--complaint", complaint]
        said = " ".join(CliRunner().invoke(main, arguments, env=service.env).output.split())
        assert f"Traffic: {(LOG.team == 'ops').sum()} rows from 2025-03-01" in said
        assert "Their mean probability of solved is" in said
    assert re.search(r"Retraining with it takes the mean from .* closes \d+% of the gap", said)
    visitor, path = Visitor(service, TOKEN), f"/fixes/{service.client.fixes(served)[0].id}"
    page = visitor.get(path).text
    assert all(part in page for part in ("Fix for the mean of", "Blamed rows", "of the gap"))
    again = visitor.submit(f"{path}/next", path).headers["Location"].rsplit("/", 1)[1]
    assert service.client.get_fix(again, wait=True).result.complaint.expected == 0.5


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"traffic": {}}, "needs labels"),
        (
            {"traffic": {"where": {"team": "none"}}, "complaint": {}},
            "no traffic where team is none",
        ),
        ({"traffic": {"where": {"desk": 1}}}, "the traffic lacks"),
        ({"traffic": {}, "where": OPS}, "place of bugs"),
        ({"complaint": {"expected": 2}}, "from 0 to 1"),
        ({"complaint": {"class": "lost"}}, "not a class"),
    ],
)
def test_what_cannot_be_answered_is_refused(service, served, asked, said):
    with pytest.raises(ServiceError, match=said):
        service.client.fix(served, **asked)


def test_a_model_without_traffic_and_a_reporter_are_refused_at_once(service, served, shared_model):
    reporter = Api(service.url, service.client.create_token("asks-traffic", "reporter").token)
    for path in ("/v1/fixes", "/v1/diagnoses"):
        answer = service.post(path, {"model_id": shared_model, "complaint": {}}, 0)
        assert (answer.status_code, "has no traffic" in answer.text) == (422, True)
        job = service.post(path, {"model_id": served, "complaint": {}}, 0).json()
        assert reporter.post(path, {"model_id": served, "complaint": {}}).status_code == 403
        assert {reporter.http.get(own).status_code for own in (path, f"{path}/{job['id']}")} == {
            403
        }
