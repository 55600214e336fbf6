"""A model with several outputs, from registration to refit, through the API and the page."""

import re

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge

from modelblame import ServiceError
from tests.support.outputs import NAMES, planted
from tests.support.servers import TOKEN, until
from tests.support.visitor import Visitor


def register(api, name, data, model=None, **fields):
    table = data.X.join(data.y).assign(id=[f"r{n}" for n in range(len(data.X))])
    fitted, holdout = (model or Ridge()).fit(data.X, data.y), data.X_held.join(data.y_held)
    fields |= {"label_columns": NAMES, "id_column": "id", "holdout_data": holdout}
    return api.register(fitted, table, name=name, **fields)


@pytest.mark.slow
def test_from_registration_to_refit(service, name, tmp_path):
    api, data = service.client, planted(labels=False)
    model = register(api, name, data)
    assert [own.name for own in model.result.outputs] == model.label_columns == NAMES
    api.report_bugs(model.id, data.X_bugs.join(data.y_bugs[["b"]]))
    result = api.fix(model.id, budget=10).result
    assert {row.output for row in result.ranking} == {"b"}
    assert all(data.spoilt[int(row.training_id[1:])] for row in result.ranking)

    truth = {f"r{row}": {"b": data.true["b"][row]} for row in np.flatnonzero(data.spoilt)}
    api.review(model.id, truth)
    first, second = api.review(model.id, {"r0": {"a": 1.5, "c": 2.5}})
    assert (first.output, first.old_label, second.output) == ("a", data.y["a"][0], "c")
    api.undo_review(model.id, first.id)
    api.remove_rows(model.id, ["r1"])
    expected = data.true.copy()
    expected.loc[0, "c"] = 2.5
    expected = expected.drop(1).reset_index(drop=True)
    api.save_training_data(model.id, path := tmp_path / "table.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(path)[NAMES], expected)
    api.save_corrections(model.id, path)
    assert pd.read_parquet(path)[["training_id", "output", "action"]][:2].values.tolist() == [
        ["r0", "c", "relabel"],
        ["r1", "a", "remove"],
    ]

    refit = api.refit(model.id)
    api.save_model(refit.id, path := tmp_path / "model.joblib")
    np.testing.assert_allclose(joblib.load(path).coef_, Ridge().fit(data.X.drop(1), expected).coef_)
    assert refit.result.outputs == model.result.outputs
    assert refit.result.refit.corrections == len(truth) + 1
    assert refit.result.refit.bugs_fixed == len(api.bugs(refit.id, "fixed")) == len(data.X_bugs)


@pytest.mark.slow
def test_reviews_are_carried_by_output_and_bad_requests_are_refused(service, name, tmp_path):
    api, data = service.client, planted(labels=False)
    model = register(api, name, data)
    api.review(model.id, {"r0": {"a": 1.5, "c": 2.5}, "r2": {"a": 7.0, "b": 8.0}})
    api.remove_rows(model.id, ["r1"])
    bug = {"features": data.X.iloc[0].to_dict()}
    for call, said in (
        (lambda: api.review(model.id, {"r3": 1.0}), "output is missing"),
        (lambda: api.review(model.id, {"r3": {"d": 1.0}}), "name one of the outputs"),
        (lambda: api.review(model.id, {"r1": {"b": 1.0}}), "Undo the removal"),
        (lambda: api.review(model.id, {"r0": {"a": 0}}, supersedes={"r0": None}), "stands"),
        (lambda: api.report_bugs(model.id, [bug | {"label": 1}]), "map one or more"),
        (lambda: api.diagnose(model.id, [bug | {"label": {"a": 1}}]), "several outputs"),
        (lambda: api.refit(model.id, learn_from_reviews=True), "several outputs"),
        (lambda: register(api, name, data, label_column="a"), "not both"),
    ):
        with pytest.raises(ServiceError, match=said):
            call()

    data.y.loc[2, "b"] = -3.0
    later = register(api, name, data)
    assert (later.result.carried.applied, later.result.carried.stale) == (4, 1)
    api.save_training_data(later.id, path := tmp_path / "table.parquet")
    table = pd.read_parquet(path).set_index("id")
    assert table.loc["r0", NAMES].tolist() == [1.5, data.y["b"][0], 2.5]
    assert table.loc["r2", ["a", "b"]].tolist() == [7.0, -3.0]
    assert "r1" not in table.index

    assert api.set_holdout(later.id, data.X_held.join(data.y_held)[:100]).result.rows == 100
    headers = {"Authorization": f"Bearer {TOKEN}"}
    assert service.http.delete(f"/v1/models/{model.id}", headers=headers).status_code == 204
    assert register(api, name, data).result.carried.applied == 4


@pytest.mark.slow
def test_several_labels_on_the_command_line_and_the_page(service, name, tmp_path):
    api, data = service.client, planted(labels=True)
    forest = RandomForestClassifier(10, min_samples_leaf=5, random_state=0).fit(data.X, data.y)
    joblib.dump(forest, model := tmp_path / "model.joblib")
    data.X.join(data.y).to_csv(table := tmp_path / "table.csv", index=False)
    data.X_bugs.join(data.y_bugs).to_csv(bugs := tmp_path / "bugs.csv", index=False)
    columns = [f"--label-column={own}" for own in NAMES]
    assert "Output b" in service.command("register", model, table, "--name", name, *columns).stdout
    assert service.command("report", name, bugs).returncode == 0
    assert "output" in service.command("fix", name).stdout
    until(lambda: all(bug.prediction for bug in api.bugs(name)))

    visitor, job = Visitor(service, TOKEN), api.fix(name, verify="refit", controls=2)
    assert job.result.verification.loss_after < job.result.verification.loss_before
    place, row = next(own for own in enumerate(job.result.ranking) if own[1].output == "b")
    assert f"Row {row.training_id}, whose <b>b</b> is" in visitor.get(f"/fixes/{job.id}").text
    form = {"training_id": row.training_id, "output": "b", "label": "1"}
    visitor.submit(f"/fixes/{job.id}/rows/{place}", **form)
    service.command("review", f"{name}:1", "--output=a", "--set", row.training_id, "0")
    assert [(own.output, own.label) for own in api.reviews(name)] == [("a", 0), ("b", 1)]
    assert len(re.findall("relabelled 1", visitor.get(f"/fixes/{job.id}").text)) == 1

    assert "Diagnose" not in visitor.get(f"/models/{name}:1").text
    assert visitor.get(f"/models/{name}:1/reviews").status_code == 200
    visitor.submit(f"/models/{name}:1/refit")
    assert api.model(f"{name}:2", wait=True).result.refit.corrections >= 1
    assert "output b" in visitor.get(f"/models/{name}:2").text
