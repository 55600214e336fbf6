"""Sharing a list, the history, and what is left to do, through the API."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from modelblame import ServiceError
from modelblame_service.domain.team import reservations
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import now
from tests.support.feeds import register_feeds, register_misserved
from tests.support.fixtures import register_tickets
from tests.support.servers import Api
from tests.support.tickets import FEATURES, ticket_bugs, tickets


@pytest.fixture(scope="module")
def team(service):
    """The clients of the reviewers ana and ben."""
    tokens = (service.client.create_token(who, "reviewer").token for who in ("ana", "ben"))
    return [Api(service.url, token).client for token in tokens]


def ids(rows):
    return [row.training_id for row in rows]


def told(client, model_id, **filters):
    return [f"{own.person} {own.summary}" for own in client.history(model_id, **filters)][::-1]


def waiting(client, model_id):
    return [(own.kind, own.count) for own in client.todo(model_id)]


def test_reviewers_get_different_rows_until_they_give_them_back_or_stop(
    service, team, model_id, monkeypatch
):
    (ana, ben), fix = team, service.client.fix(model_id, ticket_bugs())
    ranked = ids(fix.result.ranking)
    assert ids(ana.next_rows(fix.id)) == ids(ana.next_rows(fix.id)) == ranked[:3]
    assert ids(ben.next_rows(fix.id)) == ranked[3:6]
    ana.remove_rows(model_id, ranked[:1])
    service.client.repair(model_id, where={"ticket": ranked[6]}, remove=True)
    assert ids(ana.next_rows(fix.id)) == [ranked[1], ranked[2], ranked[7]]
    assert ben.next_rows(fix.id, 0) == []
    assert ids(ana.next_rows(fix.id, 2, start=3)) == ranked[3:5]

    again = service.client.fix(model_id, ticket_bugs())
    assert set(ranked[3:5]) <= set(ids(again.result.ranking))
    assert not set(ranked[3:5]) & set(ids(ben.next_rows(again.id, 25)))

    later = now() + reservations.LASTS + timedelta(seconds=1)
    monkeypatch.setattr(reservations, "now", lambda: later)
    backend, seat = Backend.connect(Settings(data_dir=service.folder)), reservations.Seat("cy")
    rows = reservations.next_rows(backend, fix.id, reservations.NextRowsRequest(count=4), seat)
    assert ids(rows) == ranked[1:5]


@pytest.mark.slow
def test_two_who_work_through_a_list_at_once_decide_each_row_once(service, team, model_id):
    fix = service.client.fix(model_id, ticket_bugs())

    def work(client):
        while rows := client.next_rows(fix.id, 2):
            labels = {row.training_id: row.suggested_label for row in rows}
            client.review(model_id, labels, supersedes=dict.fromkeys(labels))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, team))
    assert sorted(ids(service.client.reviews(model_id))) == sorted(ids(fix.result.ranking))


def test_agreement_is_no_conflict_and_outlasts_the_first_reviews_undo(service, team, model_id):
    (ana, ben), unseen = team, {"0001": None, "0002": None}
    new = "late" if tickets().label[1] == "solved" else "solved"
    firsts = [*ana.review(model_id, {"0001": new}), *ana.remove_rows(model_id, ["0002"])]
    for differing in ({"0001": tickets().label[1]}, {"0002": tickets().label[2]}):
        with pytest.raises(ServiceError, match="by ana, stands"):
            ben.review(model_id, differing, supersedes=unseen)
    ben.review(model_id, {"0001": new}, supersedes=unseen)
    ben.remove_rows(model_id, ["0002"], supersedes=unseen)
    for review in firsts:
        ana.undo_review(model_id, review.id)
    edits = service.http.get(f"/v1/models/{model_id}/corrections").text.splitlines()[1:]
    assert sorted(line[:4] for line in edits) == ["0001", "0002"]


@pytest.mark.slow
def test_the_history_tells_who_did_what_on_every_version(service, team, model_id, name):
    (ana, ben), admin = team, service.client
    [bug], old = ticket_bugs(1), tickets().label[1]
    new = "late" if old == "solved" else "solved"
    admin.report_bugs(model_id, [bug])
    fix = admin.fix(model_id)
    [review] = ana.review(model_id, {"0001": new})
    ben.remove_rows(model_id, ["0002", "0003"])
    with pytest.raises(ServiceError):
        ben.repair(model_id, where={}, remove=True)
    repair = ana.repair(model_id, where={"team": "ops"}, scale={"hours": 2})
    second = register_tickets(service, name)
    for _ in range(2):
        ben.undo_review(second, review.id)
        ben.close_bug(second, bug["id"])
    ben.undo_repair(second, repair.id)
    third = admin.refit(second).id
    service.http.delete(f"/v1/models/{second}/bugs/{bug['id']}").raise_for_status()
    admin.send_traffic(second, tickets()[FEATURES][:4])
    admin.forget_traffic(second, {})
    admin.delete("fixes", fix.id)
    admin.delete("models", model_id)

    scaling = "repair for the rows where team is ops: multiply hours by 2"
    assert (
        told(ana, model_id)
        == told(ana, name)
        == [
            f"ana changed row 0001 from {old} to {new}",
            "ben made 2 reviews at once",
            f"ana accepted a {scaling}",
            f"ben undid ana's review, which changed row 0001 from {old} to {new}",
            f"ben closed the bug {bug['id']}",
            f"ben undid ana's {scaling}",
            f"admin started the refit {third}",
            f"admin deleted the bug {bug['id']}",
            "admin deleted 4 rows of traffic",
            f"admin deleted the fix {fix.id}",
            f"admin deleted the version {model_id}",
        ]
    )
    assert [own.model_id for own in ana.history(name, person="ben", action="undid")] == [second] * 2

    for version in (third, second):
        admin.delete("models", version)
    assert told(ana, name) == [f"admin deleted the version {v}" for v in (model_id, third, second)]


def test_what_was_deleted_is_said_to_be(service, model_id, name):
    client = service.client
    fix, other = (client.fix(model_id, ticket_bugs(1)) for _ in range(2))
    client.delete("fixes", fix.id)
    client.delete("models", model_id)
    for ask, said in (
        (lambda: client.model(model_id), f"'{model_id}' any more. It was deleted by admin on 20"),
        (lambda: client.model(name), "It was deleted by admin"),
        (lambda: client.model(f"{name}:7"), f"There is no model '{name}:7'.$"),
        (lambda: client.get_fix(other.id), "deleted with its version"),
        (lambda: client.history("never-heard-of"), "There is no model"),
    ):
        with pytest.raises(ServiceError, match=said):
            ask()


@pytest.mark.slow
def test_the_list_of_things_to_do_follows_the_work(service, team, model_id):
    (ana, _), admin = team, service.client
    assert waiting(ana, model_id) == []
    admin.report_bugs(model_id, ticket_bugs(3))
    fix = [admin.fix(model_id) for _ in range(2)][-1]
    failed = admin.evaluate(model_id, [{"name": "all", "kind": "slice", "min": 0.999}])
    assert waiting(ana, model_id) == [("checks", 1), ("rows", 25), ("bugs", 3)]
    assert [own.job_id for own in ana.todo(model_id)] == [failed.id, fix.id, None]

    ana.remove_rows(model_id, ids(fix.result.ranking[:5]))
    admin.evaluate(model_id, [{"name": "all", "kind": "slice", "min": 0}])
    assert waiting(ana, model_id) == [("rows", 20), ("bugs", 3), ("refit", 5)]
    ana.mark_done(model_id, fix.id)
    admin.refit(model_id)
    assert waiting(admin, model_id) == [("bugs", 3)]
    with pytest.raises(ServiceError, match="has no diagnosis, evaluation or fix"):
        ana.mark_done(model_id, "nothing")


@pytest.mark.slow
def test_a_cause_is_new_until_it_is_accepted_or_marked_as_done(service, name):
    client = service.client
    model_id = register_feeds(service, name, "scaled")
    diagnosis = [client.diagnose(model_id) for _ in range(2)][-1]
    [new] = client.todo(model_id)
    assert (new.job_id, new.summary[:28]) == (diagnosis.id, "1 new cause: A wrong unit in")
    repair = client.repair(model_id, diagnosis.result.causes[0].repair)
    assert waiting(client, model_id) == [("refit", 1)]
    client.undo_repair(model_id, repair.id)
    assert client.todo(model_id) == [new]

    served = register_misserved(service, f"{name}-served")
    upstream = client.diagnose(served)
    assert waiting(client, served)[0] == ("causes", 1)
    client.mark_done(served, upstream.id)
    assert "causes" not in dict(waiting(client, served))


@pytest.mark.slow
def test_the_commands(service, model_id):
    fix = service.client.fix(model_id, ticket_bugs())
    first = fix.result.ranking[0].training_id
    assert first in service.command("next-rows", fix.id, "--count", "1").stdout
    assert "25 rows to review" in service.command("todo", model_id).stdout
    assert json.loads(service.command("todo", model_id, "--done", fix.id, "--json").stdout) == []
    assert "marked the fix" in service.command("history", model_id, "--person", "admin").stdout
