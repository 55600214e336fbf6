"""A version takes a fresh holdout."""

import pytest
from sklearn.metrics import accuracy_score

from modelblame import ServiceError
from tests.support.gated import Gate
from tests.support.servers import as_bytes
from tests.support.tickets import FEATURES, ticket_bugs, ticket_model, tickets

FRESH = tickets(120, seed=5)


def put(service, model_id, table, **headers):
    path = f"/v1/models/{model_id}/holdout"
    return service.http.put(path, files={"holdout_data": as_bytes(table)}, headers=headers)


def test_results_say_which_holdout_judged_them(service, model_id):
    client = service.client
    first, before = client.model(model_id).holdout, client.evaluate(model_id)
    assert (before.result.holdout_id, before.result.rows) == (first.id, 200)

    fresh = client.set_holdout(model_id, FRESH).result
    model = client.model(model_id)
    assert (model.holdout, model.result.holdout_rows) == (fresh, 120)
    assert fresh.id != first.id
    evaluation = client.evaluate(model_id).result
    accuracy = accuracy_score(FRESH.label, ticket_model().predict(FRESH[FEATURES]))
    assert evaluation.metrics["accuracy"].value == pytest.approx(accuracy)
    fix = client.fix(model_id, ticket_bugs(), verify="refit", controls=0).result
    assert fix.verification.holdout.rows == 120
    diagnosis = client.diagnose(model_id, max_refits=1).result
    comparison = client.compare(model_id, budgets=[2], trials=1, methods=["analytic"]).result
    assert {r.holdout_id for r in (evaluation, fix, diagnosis, comparison)} == {fresh.id}
    assert client.fix(model_id, ticket_bugs()).result.holdout_id is None
    assert service.get(f"/v1/evaluations/{before.id}")["result"]["holdout_id"] == first.id


@pytest.mark.parametrize(
    "table",
    [
        FRESH.drop(columns="label"),
        FRESH.drop(columns="hours"),
        FRESH.assign(label="unheard of"),
        FRESH[:0],
        FRESH[:1],
        tickets(),
        tickets()[:60],
        b"\x00\x01 no table",
    ],
    ids=[
        "no label",
        "no feature",
        "another class",
        "no rows",
        "one row",
        "training table",
        "some of it",
        "no table",
    ],
)
@pytest.mark.slow_except("no label", "one row", "training table", "no table")
def test_a_bad_holdout_leaves_the_old_one(service, shared_model, table):
    standing = service.client.model(shared_model).holdout
    job = put(service, shared_model, table, Prefer="wait=60").json()
    assert (job["status"], job["error"]["status"]) == ("failed", 422)
    assert service.client.model(shared_model).holdout == standing
    assert service.client.evaluate(shared_model).result.holdout_id == standing.id


def test_registration_refuses_the_training_table_as_a_holdout(service, name):
    holdout = tickets().sample(frac=1, random_state=0).to_csv(index=False)
    job = service.post_model(ticket_model(), tickets(), name=name, holdout=holdout).json()
    assert "taken from the training table" in job["error"]["detail"]


def test_an_earlier_holdout_can_be_had_back(service, model_id):
    client = service.client
    first, fresh = client.model(model_id).holdout, client.set_holdout(model_id, FRESH).result
    assert client.earlier_holdouts(model_id) == [first]
    assert client.restore_holdout(model_id, first.id).result == first
    result = client.evaluate(model_id).result
    assert (result.holdout_id, result.rows) == (first.id, 200)

    client.delete("holdouts", fresh.id)
    assert fresh.id in service.command("holdout", model_id, "--earlier").stdout
    assert "120 rows" in service.command("holdout", model_id, "--restore", fresh.id).stdout
    assert (client.model(model_id).holdout, client.earlier_holdouts(model_id)) == (fresh, [first])
    with pytest.raises(ServiceError, match="never had the holdout"):
        client.restore_holdout(model_id, "another")


def test_jobs_wait_for_the_holdouts_that_were_sent_before_them(service, name):
    client = service.client
    earlier = service.register(ticket_model(), tickets(), name=name)
    model_id = service.register(ticket_model(), tickets(), name=name)
    with pytest.raises(ServiceError, match="needs a holdout"):
        client.evaluate(model_id)
    for table in (FRESH[:50], FRESH, FRESH.drop(columns="label")):
        put(service, model_id, table)
    asked = [
        client.fix(model_id, since=earlier, wait=False),
        client.diagnose(model_id, max_refits=1, wait=False),
        client.evaluate(model_id, wait=False),
    ]
    refit = client.refit(model_id)
    assert (refit.holdout.rows, refit.result.refit.holdout.rows) == (120, 120)
    used = {
        service.get(f"/v1/{collection}/{job.id}", wait=60)["result"]["holdout_id"]
        for collection, job in zip(("fixes", "diagnoses", "evaluations"), asked, strict=True)
    }
    assert used == {client.model(model_id).holdout.id}


def test_a_cancelled_holdout_never_stands_and_a_deleted_job_takes_none_away(
    service, name, tmp_path
):
    client, gate = service.client, Gate(service, tmp_path, name)
    model_id = client.refit(gate.model_id, wait=False).id
    kept, dropped = (put(service, model_id, table).json()["id"] for table in (FRESH, FRESH[:50]))
    evaluation = client.evaluate(model_id, wait=False)
    client.cancel("holdouts", dropped)
    gate.open()
    assert service.get(f"/v1/evaluations/{evaluation.id}", 60)["result"]["holdout_id"] == kept
    client.delete("holdouts", kept)
    assert client.evaluate(model_id).result.holdout_id == kept


def test_sending_it_again_with_its_key_changes_nothing(service, model_id):
    key = {"Idempotency-Key": model_id}
    first, again = (put(service, model_id, FRESH, **key).json()["id"] for _ in range(2))
    assert first == again
    assert put(service, model_id, FRESH[:50], **key).status_code == 409
    assert [job["id"] for job in service.get(f"/v1/holdouts?model_id={model_id}")["items"]] == [
        first
    ]
