"""Bugs, reviews, exports and refits."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from sklearn.base import clone
from sklearn.linear_model import Ridge

from modelblame import ServiceError
from tests.support.datasets import tabular
from tests.support.servers import Api, as_bugs
from tests.support.tickets import FEATURES, ticket_bugs, ticket_errors, ticket_model, tickets

OTHER = {"late": "solved", "solved": "late"}


def statuses(client, model_id):
    return {bug.id: bug.status for bug in client.bugs(model_id)}


def follow_fix(client, model_id):
    changes = client.fix(model_id).result.fix.changes
    return client.review(model_id, {change.training_id: change.new_label for change in changes})


def test_a_bug_is_open_until_its_version_gets_it_right_or_it_is_closed(service, model_id):
    client, (first, second, third) = service.client, ticket_bugs()
    right = {**third, "id": "a/b c", "label": OTHER[third["label"]]}
    assert client.report_bugs(model_id, [first, second, right]).added == 3
    assert client.report_bugs(model_id, first).added == 0
    assert statuses(client, model_id) == {
        first["id"]: "open",
        second["id"]: "open",
        "a/b c": "fixed",
    }
    assert client.close_bug(model_id, second["id"]).status == "closed"
    assert [bug.id for bug in client.fix(model_id).result.bugs] == [first["id"]]

    client.report_bugs(model_id, {**third, "id": "a/b c"})
    assert service.get(f"/v1/models/{model_id}/bugs/a/b c")["status"] == "open"
    later = service.register(ticket_model(), tickets(), name=model_id.split(":")[0])
    client.reopen_bug(model_id, second["id"])
    assert statuses(client, model_id)[second["id"]] == "open"
    assert statuses(client, later)[second["id"]] == "closed"


def test_a_fix_without_open_bugs_says_so(service, model_id):
    refused = service.post("/v1/fixes", {"model_id": model_id})
    assert (refused.status_code, refused.json()["field"]) == (422, "bugs")


def test_bugs_without_ids_are_not_stored_twice_and_can_be_narrowed(service, model_id):
    errors = ticket_errors(12).drop_duplicates()
    for added in (len(errors), 0):
        assert service.client.report_bugs(model_id, errors).added == added
    narrowed = service.client.fix(model_id, where={"Team": "ops"}).result.bugs
    assert len(narrowed) == (errors.team == "ops").sum() > 0


def test_only_wrong_predictions_are_kept(service, model_id, tmp_path):
    log = tickets(1200, seed=5)
    log["prediction"] = ticket_model().predict(log[FEATURES])
    log.to_csv(file := tmp_path / "log.csv", index=False)
    done = service.command("report", model_id, file, "--prediction-column=prediction", "--json")
    wrong = set(log.ticket[log.prediction != log.label])
    assert set(json.loads(done.stdout)["bug_ids"]) == wrong
    assert {bug.id for bug in service.client.bugs(model_id, "open")} == wrong


def test_a_bug_that_a_later_version_cannot_take_harms_no_other(service, model_id, name):
    service.client.report_bugs(model_id, ticket_bugs(1))
    features, table = [*FEATURES, "source"], tickets()
    wider = clone(ticket_model()).fit(table[features], table.label)
    later = service.register(wider, table, name=name)
    errors = table[wider.predict(table[features]) != table.label][:2]
    service.client.report_bugs(later, errors)
    found = service.client.bugs(later)
    assert [bug.status for bug in found] == ["open", "open", "unusable"]
    assert "lacks 'source'" in found[2].problem
    assert len(service.client.fix(later).result.bugs) == 2


def test_reviewed_rows_leave_the_ranking_and_count_toward_the_bugs(service, model_id):
    client = service.client
    client.report_bugs(model_id, ticket_bugs())
    before = client.fix(model_id).result
    made = follow_fix(client, model_id)
    after = client.fix(model_id).result
    assert not {row.training_id for row in after.ranking} & {r.training_id for r in made}
    assert after.fix.changes == []
    assert after.fix.loss_after == pytest.approx(before.fix.loss_after)
    for review in made:
        client.undo_review(model_id, review.id)
    assert client.fix(model_id).result == before
    assert [review.undone_by for review in client.reviews(model_id)] == ["admin"] * len(made)


@pytest.mark.parametrize(
    ("decision", "said"),
    [({"7": "late"}, "No training row has the id '7'"), ({"0007": "soon"}, "not a class")],
)
def test_one_bad_decision_records_none(service, shared_model, decision, said):
    with pytest.raises(ServiceError, match=said):
        service.client.review(shared_model, {"0001": "late", **decision})
    assert service.client.reviews(shared_model) == []


def test_reviewing_needs_the_version(service, shared_model):
    with pytest.raises(ServiceError, match="needs the version"):
        service.client.review("tickets", {"0001": "late"})


def test_two_reviewers_on_one_row_lose_no_decision(service, model_id, name):
    def decide(label):
        token = service.client.create_token(f"{name}-{label}", "reviewer").token
        client = Api(service.url, token).client
        return [client.review(model_id, {"0007": label})[0].id for _ in range(15)]

    with ThreadPoolExecutor(2) as pool:
        sent = {review for own in pool.map(decide, OTHER) for review in own}
    record = service.client.reviews(model_id)[::-1]
    assert {review.id for review in record} == sent
    assert len(record) == 30
    assert all(review.reviewer == f"{name}-{review.label}" for review in record)
    assert [r.old_label for r in record] == [tickets().label[7], *(r.label for r in record[:-1])]


def test_a_refit_is_the_model_that_the_corrected_table_trains(service, model_id, name, tmp_path):
    client, fresh = service.client, tickets(200, seed=2)
    client.report_bugs(model_id, ticket_bugs())
    made = follow_fix(client, model_id)
    child = client.refit(model_id)
    assert (child.id, child.parent, client.model(name).id) == (f"{name}:2", model_id, model_id)
    assert child.result.table_check == "verified"

    client.save_model(child.id, tmp_path / "model")
    client.save_training_data(model_id, tmp_path / "table.csv")
    table = pd.read_csv(tmp_path / "table.csv", keep_default_na=False, na_values=[""])
    ours = clone(ticket_model()).fit(table[FEATURES], table.label)
    theirs = joblib.load(tmp_path / "model")
    np.testing.assert_allclose(*(m.predict_proba(fresh[FEATURES]) for m in (ours, theirs)))

    errors, outcome = ticket_errors(), child.result.refit
    fixed = set(errors.index[ours.predict(errors[FEATURES]) == errors.label].astype(str))
    assert fixed
    assert {bug.id for bug in outcome.bugs if bug.fixed} == fixed
    assert {bug.id for bug in client.bugs(child.id, "fixed")} == fixed
    assert set(statuses(client, model_id).values()) == {"open"}
    assert outcome.corrections == len(made) == (table.label != tickets().label).sum()
    assert outcome.holdout.metrics_after["accuracy"] == ours.score(fresh[FEATURES], fresh.label)

    assert client.reviews(child.id) == client.reviews(model_id)
    with pytest.raises(ServiceError, match="was trained with it"):
        client.undo_review(child.id, made[0].id)
    client.save_training_data(model_id, tmp_path / "old.parquet", corrected=False)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "old.parquet"), tickets())


X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))
TRAINERS = {
    "skops": (lambda y: Ridge().fit(X, y), skops.io.dumps, skops.io.loads, X),
    "lightgbm": (
        lambda y: lightgbm.train({"verbose": -1}, lightgbm.Dataset(X, y), 5),
        lambda booster: booster.model_to_string(),
        lambda content: lightgbm.Booster(model_str=content.decode()),
        X,
    ),
    "xgboost": (
        lambda y: xgboost.train({"max_depth": 2}, xgboost.DMatrix(X, y), 5),
        lambda booster: bytes(booster.save_raw()),
        lambda content: xgboost.Booster(model_file=bytearray(content)),
        xgboost.DMatrix(X),
    ),
}


@pytest.mark.parametrize("kind", TRAINERS)
@pytest.mark.slow
def test_a_refit_keeps_its_parents_file_format(service, name, kind):
    train, dump, load, rows = TRAINERS[kind]
    labels = (3 * X.a).round().astype(int)
    model_id = service.register(dump(train(labels)), X.assign(label=labels), name=name)
    service.client.review(model_id, {4: 7.5})
    content = service.http.get(f"/v1/models/{service.client.refit(model_id).id}/file").content
    expected = train(labels.where(X.index != 4, 7.5)).predict(rows)
    np.testing.assert_allclose(load(content).predict(rows), expected, atol=1e-5)


def test_a_formula_stays_text_in_a_spreadsheets_csv(service, name):
    cells = ["=1+1", "@SUM(A1)", "-2+3", "+cmd", "\tx", " =A1", "-3", "-", "a\r=1", "plain"]
    table = tickets().assign(**{"=note": np.resize(cells, 300), "debt": -1.5})
    model_id = service.register(ticket_model(), table, name=name)

    def export(**query):
        content = service.http.get(f"/v1/models/{model_id}/training-data", params=query).content
        return pd.read_csv(io.BytesIO(content))

    guarded = export(spreadsheet=True)
    assert guarded["'=note"][:10].tolist() == [f"'{cell}" for cell in cells[:6]] + cells[6:]
    assert guarded.debt[0] == -1.5
    assert export(spreadsheet=False)["=note"][:10].tolist() == cells


@pytest.mark.slow
def test_the_loop_from_the_command_line(service, name, tmp_path):
    table = tickets().assign(label=np.arange(300) % 7)
    model = tabular(Ridge()).fit(table[FEATURES], table.label)
    model_id = service.register(model, table, name=name, id_column="ticket")
    service.client.report_bugs(model_id, as_bugs(table[:1].assign(label=50)))
    (file := tmp_path / "decided.csv").write_text(
        "Training ID;New label\n0001;2,5\n0002;\n0003;3\n"
    )
    assert service.command("review", model_id, file, "--set", "0004", "-1").returncode == 0
    service.command("export", model_id, out := tmp_path / "out.csv", "--what=corrections")
    found = pd.read_csv(out, dtype={"training_id": str}).iloc[:, :3]
    assert found.to_numpy().tolist() == [["0001", 1, 2.5], ["0004", 4, -1]]
    assert "2 corrections, which fixed 0 of 1 open bug." in service.command("refit", name).stdout
