"""Stored bugs: their ids, and which of them a job takes."""

import sqlite3
from contextlib import closing
from urllib.parse import quote

import pytest

from tests.support.fixtures import register_tickets
from tests.support.servers import TOKEN, as_bugs
from tests.support.tickets import FEATURES, ticket_bugs, ticket_model, tickets
from tests.support.visitor import Visitor

IDS = [
    "orders/17",
    "/orders/17",
    "orders//17",
    "orders/17/",
    "a\nb",
    "a\n",
    "..",
    "a?b#c",
    "%2F",
    " é",
]


def test_a_route_reaches_the_bug_that_it_names_and_no_other(service, model_id):
    [bug] = ticket_bugs(1)
    service.client.report_bugs(model_id, [bug | {"id": name} for name in IDS])
    for done, name in enumerate(reversed(IDS), 1):
        path = f"/v1/models/{model_id}/bugs/{quote(name, safe='').replace('.', '%2E')}"
        assert service.get(path)["id"] == service.client.close_bug(model_id, name).id == name
        assert service.http.delete(path).status_code == 204
        assert {left.id for left in service.client.bugs(model_id)} == set(IDS[:-done])


@pytest.mark.slow
def test_right_inputs_that_a_version_has_not_checked_do_not_hide_its_open_bugs(service, name):
    first, *_, last = (register_tickets(service, name) for _ in range(4))
    fresh = tickets(1000, seed=5)[FEATURES]
    right = fresh.assign(label=ticket_model().predict(fresh)).rename("right-{}".format)
    for bugs in (wrong := ticket_bugs(), as_bugs(right)):
        service.client.report_bugs(last, bugs)
    listed = Visitor(service, TOKEN).get
    assert "and 1,003 unchecked" in listed(f"/?name={name}").text.split(f">{first}<")[1]
    result = service.fix(first, None)
    cell = listed(f"/?name={name}").text.split(f">{first}<")[1].split('"open bugs">')[1]
    assert cell.split("<td")[0].strip() == "3"
    assert [bug["id"] for bug in result["bugs"]] == [bug["id"] for bug in wrong]
    assert not any("newest" in warning for warning in result["warnings"])


def test_a_repeated_request_gets_its_job_though_no_bug_is_open_any_more(service, model_id):
    [bug] = service.client.report_bugs(model_id, ticket_bugs(1)).bug_ids

    def ask():
        return service.post("/v1/fixes", {"model_id": model_id}, 60, {"Idempotency-Key": model_id})

    first = ask().json()["id"]
    service.client.close_bug(model_id, bug)
    assert ask().json()["id"] == first


def test_a_training_id_that_no_request_could_hold_is_refused(service, name):
    table = tickets().replace({"ticket": {"0007": "a\0b"}})
    job = service.post_model(ticket_model(), table, name=name, id_column="ticket").json()
    assert "NUL character in their id: rows 7 " in job["error"]["detail"]


def test_a_search_finds_a_bug_by_its_id_label_or_values_as_they_now_stand(service, model_id):
    client, bugs = service.client, ticket_bugs(3)

    def report(notes):
        sent = zip(bugs, notes, strict=False)
        client.report_bugs(
            model_id,
            [
                {**bug, "id": f"Bug-{n}", "features": bug["features"] | {"note": note}}
                for n, (bug, note) in enumerate(sent)
            ],
        )

    def found(*pieces):
        return [[bug.id[-1] for bug in client.bugs(model_id, search=piece)] for piece in pieces]

    report(["Große  Straße", '50% "off" OR', "配送が遅い"])
    assert found("bug", "BUG-1", "grosse strasse", "が遅") == [["2", "1", "0"], ["1"], ["0"], ["2"]]
    assert found("%", '"off" or', "_", "note", "gro*") == [["1"], ["1"], [], [], []]
    report(["elsewhere"])
    service.http.delete(f"/v1/models/{model_id}/bugs/Bug-1").raise_for_status()
    assert found("strasse", "elsewhere", "off") == [[], ["0"], []]
    assert "Bug-0" in service.command("bugs", model_id, "--search", "elsewhere").stdout


def test_bugs_are_scanned_without_the_write_lock(service, model_id):
    service.client.report_bugs(model_id, ticket_bugs())
    body = {"model_id": model_id, "where": {"hours": {"below": -1}}}
    with closing(sqlite3.connect(service.folder / "modelblame.db", timeout=60)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        answer = service.http.post("/v1/fixes", json=body, timeout=10)
    assert "has no open bugs with" in answer.json()["detail"]


def test_a_language_models_fields_do_not_make_another_bug_of_a_classifiers(service, model_id):
    bug = {name: ticket_bugs(1)[0][name] for name in ("features", "label")}
    first = service.client.report_bugs(model_id, [bug])
    again = service.client.report_bugs(model_id, [bug | {"output": "billing"}])
    assert (again.added, again.bug_ids) == (0, first.bug_ids)
    assert "only a language model's bug has: 'output'" in again.warnings[0]
