"""Diagnoses, repairs, removals, and refits that learn from reviews."""

import io
from datetime import date
from functools import cache

import joblib
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pydantic_core import to_jsonable_python
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression

from modelblame import Debugger, ServiceError
from tests.support.servers import Api, as_bugs
from tests.support.tickets import ticket_bugs, tickets

FEATURES = ["length", "weight", "age"]
POUNDS = {"where": {"source": "F"}, "scale": {"weight": 0.5}}
SWAP = [{"label": "late", "new_label": "solved"}, {"label": "solved", "new_label": "late"}]


def parcels(rows=600, seed=0, factor=1.0):
    """The feed F sends its weights times `factor`."""
    random = np.random.default_rng(seed)
    length, age = random.uniform(5, 15, rows), random.integers(0, 9, rows)
    weight, source = 2 * length + random.normal(0, 1.5, rows), random.choice(list("ABCDEF"), rows)
    return pd.DataFrame(
        {
            "parcel": [f"p{number}" for number in range(rows)],
            "length": length,
            "weight": np.where(source == "F", factor * weight, weight),
            "age": age,
            "source": source,
            "label": 3 * weight - age + random.normal(0, 1, rows),
        }
    )


TABLE, HOLDOUT = parcels(factor=2.2), parcels(200, seed=1)
BUGS = parcels(12, seed=2)[[*FEATURES, "label"]]


@cache
def parcel_model():
    return LinearRegression().fit(TABLE[FEATURES], TABLE.label)


@pytest.fixture
def priced(service, name):
    return service.register(parcel_model(), TABLE, name=name, id_column="parcel", holdout=HOLDOUT)


def export(service, model_id, part="training-data", **query):
    path = f"/v1/models/{model_id}/{part}"
    answer = service.http.get(path, params={"format": "parquet", **query})
    assert answer.status_code == 200, answer.text
    return pd.read_parquet(io.BytesIO(answer.content))


def corrected(service, model_id):
    return export(service, model_id, corrected=True)


def model_of(service, model_id):
    return joblib.load(io.BytesIO(service.http.get(f"/v1/models/{model_id}/file").content))


def scaled(table, column, factor):
    return table.assign(**{column: table[column] * np.where(table.source == "F", factor, 1)})


def test_a_cause_is_found_and_its_repair_mends_the_model(service, priced):
    client, body = service.client, {"model_id": priced, "bugs": as_bugs(BUGS)}
    result = service.result(service.post("/v1/diagnoses", body))
    [cause] = result["causes"]
    assert (cause["where"], cause["rows"]) == ({"source": "F"}, (TABLE.source == "F").sum())
    assert (cause["fault"], cause["column"], cause["proven"]) == ("scaled", "weight", True)
    assert set(cause["examples"]) <= set(TABLE.parcel[TABLE.source == "F"])
    assert set() < set(cause["helps"]) <= {bug["id"] for bug in body["bugs"]}
    factor = cause["repair"]["scale"]["weight"]
    assert factor == pytest.approx(1 / 2.2, rel=0.03)

    X, holdout = (table.drop(columns=["parcel", "label"]) for table in (TABLE, HOLDOUT))
    debugger = Debugger(
        parcel_model(), X, TABLE.label, ids=TABLE.parcel, holdout=(holdout, HOLDOUT.label)
    )
    local = to_jsonable_python(debugger.diagnose(BUGS[FEATURES], BUGS.label))
    assert local == result | {"holdout_id": None}

    made = service.post(f"/v1/models/{priced}/repairs", cause["repair"])
    assert (made.status_code, made.json()["rows"]) == (201, cause["rows"])
    assert_frame_equal(corrected(service, priced), mended := scaled(TABLE, "weight", factor))
    assert_frame_equal(export(service, priced, corrected=False), TABLE)
    assert client.diagnose(priced).result.causes == []
    ranking = client.fix(priced, as_bugs(BUGS), verify="refit", controls=1).result.ranking
    assert not {row.training_id for row in ranking} & set(TABLE.parcel[TABLE.source == "F"])

    refit = client.refit(priced)
    outcome, expected = refit.result.refit, LinearRegression().fit(mended[FEATURES], mended.label)
    np.testing.assert_allclose(model_of(service, refit.id).coef_, expected.coef_)
    assert outcome.scaled == cause["rows"]
    assert outcome.holdout.loss_after < outcome.holdout.loss_before / 5

    client.undo_repair(priced, made.json()["id"])
    [undone] = client.repairs(priced)
    assert undone.undone_by == undone.reviewer
    assert_frame_equal(corrected(service, priced), TABLE)
    assert_frame_equal(corrected(service, refit.id), mended)


def test_a_repair_is_made_once_however_often_it_is_sent_or_refitted(service, name):
    client, table = service.client, TABLE.drop(columns="parcel")
    first = service.register(parcel_model(), table, name=name)
    path, key = f"/v1/models/{first}/repairs", {"Idempotency-Key": name}
    made, again = (service.post(path, POUNDS, headers=key).json() for _ in range(2))
    assert made == again
    client.remove_rows(first, [0, 3])
    client.review(first, {5: 1.0})
    second = client.refit(first).id
    for model_id in (first, second):
        with pytest.raises(ServiceError, match="already done"):
            client.repair(model_id, POUNDS)
    with pytest.raises(ServiceError, match="Undo it there"):
        client.undo_repair(second, made["id"])
    assert export(service, second, "corrections").empty

    client.repair(second, where={}, scale={"label": 2})
    expected = scaled(table, "weight", 0.5).assign(label=2 * table.label)
    expected.loc[5, "label"] = 1.0
    expected = expected.drop(index=[0, 3]).reset_index(drop=True)
    assert_frame_equal(corrected(service, client.refit(second).id), expected)


@pytest.mark.parametrize("as_csv", [False, True])
def test_a_repair_reads_dates_and_scales_integers_of_a_weighted_table(service, name, as_csv):
    days = pd.date_range("2026-03-01", periods=len(TABLE), freq="h")
    table = TABLE.assign(loaded=days, times=1 + TABLE.index % 3, shelf=pd.Categorical(TABLE.age))
    table = table.rename(columns={"label": "price"})
    model = LinearRegression().fit(table[FEATURES], table.price, table.times)
    roles = {"label_column": "price", "id_column": "parcel", "weight_column": "times"}
    upload = table.to_csv(index=False) if as_csv else table
    model_id, client = service.register(model, upload, name=name, **roles), service.client
    where = {"loaded": {"min": date(2026, 3, 2), "below": date(2026, 3, 4)}}
    assert client.repair(model_id, where=where, scale={"Age": 0.3, "price": 2}).rows == 48
    client.repair(model_id, where={"parcel": ["p0", "p30"]}, remove=True)

    table = table.astype({"age": float})
    table.loc[24:71, ["age", "price"]] *= [0.3, 2]
    table = table.drop(index=[0, 30])
    expected = LinearRegression().fit(table[FEATURES], table.price, table.times)
    refit = client.refit(model_id)
    np.testing.assert_allclose(model_of(service, refit.id).coef_, expected.coef_)
    np.testing.assert_allclose(corrected(service, refit.id).age, table.age)
    assert refit.result.table_check == "verified"


def test_categories_that_are_numbers_cannot_be_scaled(service, name):
    table = TABLE.assign(shelf=pd.Categorical(TABLE.age))
    job = service.client.register(parcel_model(), table, name=name, label_column="label")
    with pytest.raises(ServiceError, match="amounts"):
        service.client.repair(job.id, where={}, scale={"shelf": 2})


def test_reviews_outrank_repairs_and_the_export_names_who_made_each_edit(service, model_id, name):
    table, admin = tickets(), service.client
    reviewer = Api(service.url, admin.create_token(name, "reviewer").token).client
    group, gone = (table.source == "phone") & (table.team == "ops"), table.hours >= 14
    kept, dropped = table.index[group & ~gone][:2]
    admin.review(model_id, {table.ticket[kept]: table.label[kept]})
    swap = reviewer.repair(model_id, where={"Source": "phone", "team": "ops"}, relabel=SWAP)
    assert (swap.rows, swap.reviewer) == (group.sum(), name)
    reviewer.repair(model_id, where={"hours": {"min": 14}}, remove=True)
    [removal] = admin.remove_rows(model_id, table.ticket[dropped])

    swapped, left = group & (table.index != kept), ~gone & (table.index != dropped)
    other = table.label.map({"late": "solved", "solved": "late"})
    expected = table.assign(label=other.where(swapped, table.label))[left].reset_index(drop=True)
    assert_frame_equal(corrected(service, model_id), expected)
    edits = export(service, model_id, "corrections").set_index("training_id")
    assert set(edits.index[edits.action == "remove"]) == set(table.ticket[~left])
    assert list(edits.new_label.dropna()) == list(other[swapped & left])
    assert list(edits.index[edits.reviewer != name]) == [table.ticket[dropped]]
    assert service.http.get(f"/v1/models/{model_id}/corrections").text.count("\n") == len(edits) + 1
    ranking = admin.fix(model_id, ticket_bugs(), budget=200).result.ranking
    assert not {row.training_id for row in ranking} & set(edits.index)

    with pytest.raises(ServiceError, match="admin"):
        reviewer.refit(model_id)
    assert admin.refit(model_id).result.refit.removed == (~left).sum()
    reviewer.undo_repair(model_id, swap.id)
    reviewer.undo_review(model_id, removal.id)
    assert_frame_equal(corrected(service, model_id), table[~gone].reset_index(drop=True))


def test_a_decision_on_a_review_that_no_longer_stands_is_a_conflict(service, model_id):
    client = service.client
    [seen] = client.review(model_id, {"0001": "late"}, supersedes={"0001": None})
    [removal] = client.remove_rows(model_id, ["0001"], supersedes={"0001": seen.id})
    for stale in (None, seen.id):
        fresh = {"training_id": "0002", "remove": True}
        decisions = [fresh, {"training_id": "0001", "label": "late", "supersedes": stale}]
        refused = service.post(f"/v1/models/{model_id}/reviews", {"decisions": decisions})
        assert (refused.status_code, removal.id in refused.text) == (409, True)
    client.review(model_id, {"0001": "solved"}, supersedes={"0001": removal.id})
    assert len(corrected(service, model_id)) == len(tickets())


@pytest.mark.parametrize(
    ("repair", "reason"),
    [
        ({"where": {"source": "fax"}, "remove": True}, "No training row"),
        ({"where": {"sauce": "email"}, "remove": True}, "sauce"),
        ({"where": {"team": {"near": 1}}, "remove": True}, "team"),
        ({"where": {}, "remove": True}, "table empty"),
        ({"where": {"label": "late"}, "remove": True}, "class 'late' with no rows"),
        ({"where": {}, "relabel": SWAP[:1]}, "class 'late' with no rows"),
        ({"where": {"label": "solved"}, "relabel": SWAP[:1]}, "has a label in relabel"),
        ({"where": {}, "relabel": [{"label": "late", "new_label": "lost"}]}, "lost"),
        ({"where": {}, "scale": {"minutes": 2}}, "minutes"),
        *(({"where": {}, "scale": {c: 2}}, "amounts") for c in ("label", "team", "ticket")),
        ({"where": {}, "scale": {"hours": 1e300}}, "too large"),
        ({"where": {}, "scale": {"hours": 0}}, "neither 0 nor 1"),
        ({"where": {"ticket": "0000"}, "deduplicate": True}, "repeats another"),
        ({"where": {}, "remove": True, "deduplicate": True}, "exactly one"),
        ({"where": {}}, "exactly one"),
        ({"remove": True}, "where"),
    ],
)
def test_a_repair_is_refused_with_the_reason(service, shared_model, repair, reason):
    refused = service.post(f"/v1/models/{shared_model}/repairs", repair)
    assert refused.status_code == 422
    assert reason in refused.json()["detail"]
    assert service.client.repairs(shared_model) == []


def test_a_removal_may_not_empty_a_class_and_nor_may_an_undo(service, model_id):
    client, late = service.client, tickets().query("label == 'late'").ticket
    with pytest.raises(ServiceError, match="no rows"):
        client.remove_rows(model_id, late)
    assert client.reviews(model_id) == []
    swap = client.repair(model_id, where={"source": "email"}, relabel=SWAP)
    client.remove_rows(model_id, late)
    with pytest.raises(ServiceError, match="no rows"):
        client.undo_repair(model_id, swap.id)
    assert client.refit(model_id).result.refit.removed == len(late)


def test_without_a_holdout_bugs_are_needed_and_nothing_is_proven(service, name):
    client = service.client
    model_id = service.register(parcel_model(), TABLE, name=name, id_column="parcel")
    with pytest.raises(ServiceError, match="no holdout"):
        client.diagnose(model_id)
    client.report_bugs(model_id, BUGS)
    job = client.diagnose(model_id)
    assert [(cause.where, cause.proven) for cause in job.result.causes] == [
        ({"source": "F"}, False)
    ]
    assert "no holdout" in " ".join(job.result.warnings)
    assert client.repair(model_id, job.result.causes[0].repair).rows == job.result.causes[0].rows
    assert service.http.get(f"/v1/diagnoses/{job.id}/plot").status_code == 200


def test_a_diagnosis_is_listed_cancelled_and_deleted_as_any_job(service, shared_model):
    job = service.client.diagnose(shared_model, max_refits=0, wait=False)
    path = f"/v1/diagnoses/{job.id}"
    assert service.client.diagnoses(shared_model)[0].id == job.id
    assert service.post(f"{path}/cancel").json()["status"] == "cancelled"
    assert service.http.get(f"{path}/plot").status_code == 409
    assert service.http.delete(path).status_code == 204
    assert service.http.get(path).status_code == 404


def test_a_model_is_deleted_with_its_repairs(service, priced):
    service.client.repair(priced, POUNDS)
    assert service.http.delete(f"/v1/models/{priced}").status_code == 204
    assert service.http.get(f"/v1/models/{priced}/repairs").status_code == 404


def test_learned_labels_are_exported_as_the_models_and_are_not_reviews(service, name):
    random, client = np.random.default_rng(0), service.client
    X = pd.DataFrame(random.normal(size=(900, 2)), columns=["a", "b"])
    gold = X.assign(label=np.where(X.a + X.b > 0, "yes", "no"))
    table = gold[:600].assign(label=gold.label.mask(random.random(900) < 0.45, "no"))
    model = LogisticRegression().fit(X[:600], table.label)
    model_id = service.register(model, table, name=name, holdout=gold[600:])
    client.review(model_id, gold.label[:80].to_dict())
    client.remove_rows(model_id, [80])
    plain = corrected(service, model_id)
    assert service.http.get(f"/v1/models/{model_id}/learned-edits").status_code == 404

    refit = client.refit(model_id, learn_from_reviews=True)
    learning, trained = refit.result.refit.learning, corrected(service, refit.id)
    learned = export(service, refit.id, "learned-edits")
    assert (learning.choice, learning.rows) == ("relabel", len(learned))
    assert set(learned.made_by) == {"model"}
    changed = trained.label[trained.label != plain.label]
    changed.index += 1  # The rows keep their ids, though the row 80 has gone.
    assert dict(zip(learned.training_id.astype(int), learned.new_label, strict=True)) == dict(
        changed
    )
    assert changed.index.min() > 80
    assert len(client.reviews(refit.id)) == len(client.reviews(model_id)) == 81
    expected = clone(model).fit(trained[["a", "b"]], trained.label)
    np.testing.assert_allclose(model_of(service, refit.id).coef_, expected.coef_, rtol=1e-4)
