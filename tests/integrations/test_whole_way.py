"""From a model in MLflow to its successor, by the docs' own configuration."""

import httpx
import pytest
from sklearn.base import clone

import modelblame
from tests.integrations.outside import EMAIL, alertmanager
from tests.support.documented import blocks
from tests.support.servers import Api, until
from tests.support.tickets import FEATURES, ticket_model, tickets


def test_the_whole_way(service, mlflow, studio, addresses, tmp_path):
    truth, test, client = tickets(), tickets(200, seed=2), service.client
    train = truth.assign(
        label=truth.label.mask(truth.eval("team == 'ops' and hours < 8"), "solved")
    )
    model = clone(ticket_model()).fit(train[FEATURES], train.label)
    training, webhook = blocks("mlflow", "python", addresses)
    names = {
        "mlflow": mlflow,
        "modelblame": modelblame,
        "model": model,
        "train": train,
        "test": test,
    }
    exec(webhook, names)
    exec(training, names)
    assert until(lambda: client.models("tickets"))[0].source == "models:/tickets/1"
    mlflow.MlflowClient().set_registered_model_alias("tickets", "live", "1")

    token = client.create_token("alerts", "reporter").token
    log = test.assign(prediction=model.predict(test[FEATURES]))
    assert Api(service.url, token).client.report_predictions("models:/tickets@live", log).added

    [configuration] = blocks("alerts", "yaml", addresses | {"a-reporter-token": token})
    labels = {"alertname": "Accuracy", "model_id": "models:/tickets@live", "team": "ops"}
    with alertmanager(tmp_path, configuration) as alerts:

        def fire(**more):
            httpx.post(
                f"{alerts.url}/api/v2/alerts", json=[{"labels": labels | more}]
            ).raise_for_status()

        def notifications():
            return service.process.log.read_text().count("/v1/hooks/alertmanager")

        fire()
        until(lambda: notifications() == 1)
        fire(team="nobody")  # A new alert sends its whole group again.
        until(lambda: notifications() == 2)
    # A reporter is not told that no bug is of that team, so its alert has a job too.
    nobodys, fix = client.fixes("tickets:1")
    with pytest.raises(modelblame.ServiceError, match="no open bugs"):
        client.get_fix(nobodys.id, wait=True)
    fix = client.get_fix(fix.id, wait=True)
    assert len(fix.result.bugs) == len(log.query("team == 'ops' and prediction != label"))

    [transfer] = until(lambda: service.get("/v1/transfers?model_id=tickets:1")["items"])
    tasks = studio.tasks(client.get_transfer(transfer["id"], wait=True).result.project)
    for task in tasks:
        studio.annotate(task, truth.label[int(task["data"]["training_id"])])
    until(lambda: len(client.reviews("tickets:1")) == len(tasks) == 25)
    assert {review.reviewer for review in client.reviews("tickets:1")} == {f"label-studio:{EMAIL}"}

    refit = client.refit("models:/tickets@live")
    fixed = [bug.id for bug in refit.result.refit.bugs if bug.fixed]
    assert len(fixed) >= 5
    for _ in range(2):
        assert client.register_in_mlflow(refit.id).result.source == "models:/tickets/2"
    cured = test[test.ticket.isin(fixed)]
    served = mlflow.pyfunc.load_model("models:/tickets/2").predict(cured[FEATURES])
    assert served.tolist() == cured.label.tolist()
    assert client.model("models:/tickets/2").id == refit.id
    assert len(client.models("tickets")) == 2

    client.log_fix_in_mlflow(fix.id)
    run_id = mlflow.MlflowClient().get_model_version("tickets", "1").run_id
    logged = mlflow.artifacts.load_dict(f"runs:/{run_id}/modelblame/fixes/{fix.id}.json")
    assert logged["result"]["ranking"][0]["training_id"] == fix.result.ranking[0].training_id
    assert "row" not in logged["result"]["ranking"][0]
