"""A ranker in the service: registration, its stored queries, the page, reviews and a refit."""

import numpy as np
import pytest

from modelblame.errors import ModelblameError
from tests.support.queries import FEATURES, graded, lightgbm_ranker, xgboost_ranker
from tests.support.servers import TOKEN
from tests.support.visitor import Visitor

pytestmark = pytest.mark.slow
TABLE = graded(80, spoilt=True).sample(frac=1, random_state=0).reset_index(drop=True)
HOLDOUT = graded(40, seed=1).drop(columns="truth")
SENT, SORTED = TABLE.drop(columns="truth"), TABLE.sort_values("query", kind="stable")


def is_misordered(model, rows):
    scores, grades = model.predict(rows[FEATURES]), rows.grade.to_numpy()
    return ((grades[:, None] > grades) & (scores[:, None] <= scores)).any()


@pytest.mark.parametrize("train", [lightgbm_ranker, xgboost_ranker])
def test_from_registration_to_refit(service, name, train):
    client, model = service.client, train(SORTED)
    fields = {"name": name, "label_column": "grade", "holdout_data": HOLDOUT}
    with pytest.raises(ModelblameError, match="give that column as group_column"):
        client.register(model, SENT, **fields)
    version = client.register(model, SENT, group_column="query", **fields)
    found = version.result
    assert (found.task, found.group_column, found.table_check) == ("ranking", "query", "verified")

    # A query's rows may come in several reports, and are judged together all the same.
    client.report_bugs(version.id, HOLDOUT[::2])
    client.report_bugs(version.id, HOLDOUT[1::2])
    wrong = {query: is_misordered(model, rows) for query, rows in HOLDOUT.groupby("query")}
    stored = client.bugs(version.id)
    assert 0 < sum(wrong.values()) < len(wrong)
    assert len(stored) == len(HOLDOUT)
    assert all((bug.status == "open") == wrong[bug.features["query"]] for bug in stored)
    one = next(bug for bug in stored if bug.status == "open")
    assert len(client.fix(version.id, bug_ids=[one.id]).result.bugs) == 8

    fix = client.fix(version.id, verify="refit")
    ranking = fix.result.ranking
    assert len(fix.result.bugs) == 8 * sum(wrong.values())
    rows = np.array([int(row.training_id) for row in ranking])
    assert (TABLE.grade != TABLE.truth)[rows].mean() >= 0.8
    assert fix.result.verification.beats_controls

    visitor, first = Visitor(service, TOKEN), ranking[0]
    page = visitor.get(f"/fixes/{fix.id}").text
    assert f"In query {first.query.id}, the model puts it at place {first.query.place} of 8" in page
    assert f"{first.training_id} (this row)" in page
    assert "in the wrong order" in visitor.get(f"/models/{version.id}").text

    with pytest.raises(ModelblameError, match="whole numbers"):
        client.review(version.id, {rows[0]: 1.5})
    client.review(version.id, TABLE.truth[rows[1:]].to_dict())
    client.remove_rows(version.id, [rows[0]])
    refit = client.refit(version.id)
    mended = TABLE.assign(grade=TABLE.grade.mask(TABLE.index.isin(rows), TABLE.truth))
    expected = train(mended.drop(rows[0]).sort_values("query", kind="stable"))
    after = {query: is_misordered(expected, own) for query, own in HOLDOUT.groupby("query")}
    statuses = {(bug.features["query"], bug.status == "open") for bug in client.bugs(refit.id)}
    assert statuses == set(after.items())
    outcome = refit.result.refit.holdout
    assert outcome.metrics_after["ndcg"] > outcome.metrics_before["ndcg"]
    assert "NDCG went from" in visitor.get(f"/models/{refit.id}").text


def test_files_on_the_command_line_checks_and_refusals(service, name, tmp_path):
    client, model = service.client, lightgbm_ranker(SORTED)
    model.booster_.save_model(tmp_path / "model.txt")
    SENT.to_csv(tmp_path / "train.csv", index=False)
    HOLDOUT.to_csv(tmp_path / "holdout.csv", index=False)
    done = service.command(
        *("register", tmp_path / "model.txt", tmp_path / "train.csv", "--name", name),
        *("--label-column", "grade", "--group-column", "query"),
        *("--holdout-data", tmp_path / "holdout.csv"),
    )
    assert "A bug is a query (a value of query) that is in the wrong order." in done.stdout
    version = client.model(name).id

    check = {"name": "order", "kind": "slice", "min": 0.99}
    evaluation = client.evaluate(version, checks=[check], report_bugs=True)
    assert Visitor(service, TOKEN).get(f"/evaluations/{evaluation.id}").status_code == 200
    stored = client.bugs(version)
    assert len(stored) == evaluation.result.checks[0].failures > 0
    assert {bug.status for bug in stored} == {"open"}

    own = [bug for bug in stored if bug.features["query"] == stored[0].features["query"]]
    for bug in own[1:]:
        service.http.delete(f"/v1/models/{version}/bugs/{bug.id}").raise_for_status()
    assert [bug.id for bug in client.bugs(version, "fixed")] == [own[0].id]

    with pytest.raises(ModelblameError, match="names no query"):
        client.report_bugs(version, HOLDOUT.drop(columns="query"))
    with pytest.raises(ModelblameError, match="ranker takes no traffic"):
        client.send_traffic(version, HOLDOUT)
