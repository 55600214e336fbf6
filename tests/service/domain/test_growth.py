"""Counts that the service keeps, or takes in SQL, equal those of the full lists."""

import re

from prometheus_client.parser import text_string_to_metric_families

from modelblame.reporting.wording import describe_refit
from tests.support.fixtures import register_tickets
from tests.support.servers import TOKEN, as_bugs
from tests.support.tickets import FEATURES, ticket_bugs, ticket_model, tickets
from tests.support.visitor import Visitor

OTHER = {"late": "solved", "solved": "late"}


def gauges(service):
    families = text_string_to_metric_families(service.http.get("/metrics").text)
    [family] = (family for family in families if family.name == "modelblame_open_bugs")
    return {sample.labels["model_id"]: sample.value for sample in family.samples}


def test_the_count_of_open_bugs_follows_every_change(service, model_id, name):
    client, bugs, versions = service.client, ticket_bugs(6), [model_id]

    def counted():
        listed = [len(client.bugs(version, "open")) for version in versions]
        assert [gauges(service)[version] for version in versions] == listed
        return listed

    assert counted() == [0]
    right = [{**bug, "label": OTHER[bug["label"]]} for bug in bugs[:3]]
    client.report_bugs(model_id, [*right, *bugs[3:]])
    assert counted() == [3]
    for bug in (bugs[0], bugs[3], bugs[3]):
        client.close_bug(model_id, bug["id"])
    versions.append(register_tickets(service, name))
    assert counted() == [2, 2]
    client.reopen_bug(versions[1], bugs[3]["id"])
    assert counted() == [2, 3]
    client.report_bugs(model_id, bugs[:2])
    assert counted() == [3, 4]
    for bug in (bugs[2], bugs[3]):
        service.http.delete(f"/v1/models/{model_id}/bugs/{bug['id']}").raise_for_status()
    assert counted() == [3, 3]


def test_the_model_page_counts_each_row_with_a_new_review_once(service, model_id):
    client, visitor = service.client, Visitor(service, TOKEN)

    def shown(version):
        return re.findall(r"(\d+) rows? reviewed", visitor.get(f"/models/{version}").text)

    made = client.review(model_id, dict.fromkeys(["0001", "0002", "0003"], "late"))
    client.review(model_id, {"0001": "solved"})
    client.undo_review(model_id, made[1].id)
    child = client.refit(model_id).id
    assert (shown(model_id), shown(child)) == (["2"], [])
    client.review(child, {"0003": "solved"})
    assert shown(child) == ["1"]


def test_a_refit_counts_every_bug_and_lists_the_newest(service, model_id):
    client, fresh = service.client, tickets(1300, seed=7)[FEATURES]
    wrong = fresh.assign(label=[OTHER[label] for label in ticket_model().predict(fresh)])
    for part in (wrong[:1000], wrong[1000:]):
        client.report_bugs(model_id, as_bugs(part))
    client.review(model_id, dict.fromkeys(tickets().ticket[:60], "late"))
    child = client.refit(model_id)
    outcome, fixed = child.result.refit, {bug.id for bug in client.bugs(child.id, "fixed")}
    assert [bug.id for bug in outcome.bugs] == [str(n) for n in range(300, 1300)]
    assert (outcome.bugs_omitted, outcome.bugs_fixed) == (300, len(fixed))
    assert f"fixed {len(fixed)} of 1,300 open bugs" in describe_refit(outcome)[0]
    assert any("1,000 of 1,300 bugs" in warning for warning in child.result.warnings)
