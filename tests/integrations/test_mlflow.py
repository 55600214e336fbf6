import time

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.linear_model import Ridge

import modelblame
from modelblame import ServiceError
from tests.support.servers import as_bugs

X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))
TABLE = X.assign(label=3 * X.a + X.b)
BUGS = as_bugs(TABLE[:1].assign(label=9.0))
FLAVOURS = {
    "sklearn": (lambda X, y: Ridge().fit(X, y), {"serialization_format": "cloudpickle"}),
    "lightgbm": (lambda X, y: lightgbm.train({"verbose": -1}, lightgbm.Dataset(X, y), 5), {}),
    "xgboost": (lambda X, y: xgboost.XGBRegressor(n_estimators=5, max_depth=2).fit(X, y), {}),
}


def log(mlflow, name, flavour="sklearn", table=True):
    train, options = FLAVOURS[flavour]
    with mlflow.start_run():
        if table:
            modelblame.log_to_mlflow(TABLE, label_column="label", feature_columns=X.columns)
        else:
            mlflow.log_text(TABLE.to_csv(), "data/train.csv")
        getattr(mlflow, flavour).log_model(
            train(X, TABLE.label),
            name="model",
            registered_model_name=name,
            pip_requirements=[],
            **options,
        )


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_a_flavour_comes_in_and_its_refit_goes_back(service, mlflow, flavour):
    log(mlflow, name := f"fraud-{flavour} model", flavour)
    fix = service.client.fix(f"models:/{name}/1", BUGS)
    assert service.client.model(fix.model_id).source == f"models:/{name}/1"
    service.client.review(fix.model_id, {0: 9.0})
    service.client.remove_rows(fix.model_id, [1])
    service.client.repair(fix.model_id, where={"a": {"min": 1}}, scale={"b": 2})
    source = service.client.register_in_mlflow(service.client.refit(fix.model_id).id).result.source
    repaired = X.assign(b=X.b.where(X.a < 1, 2 * X.b)).drop(index=1)
    labels = TABLE.label.where(X.index != 0, 9.0).drop(index=1)
    expected = FLAVOURS[flavour][0](repaired, labels).predict(X)
    np.testing.assert_allclose(mlflow.pyfunc.load_model(source).predict(X), expected, atol=1e-4)
    run = mlflow.MlflowClient().get_model_version(name, "2").run_id
    logged = mlflow.artifacts.download_artifacts(f"runs:/{run}/modelblame/training.parquet")
    np.testing.assert_allclose(pd.read_parquet(logged), repaired.assign(label=labels))


def test_an_alias_is_resolved_for_every_request(service, mlflow):
    for version in ("1", "2"):
        log(mlflow, "fraud-moving")
        mlflow.MlflowClient().set_registered_model_alias("fraud-moving", "live", version)
        fix = service.client.fix("models:/fraud-moving@live", BUGS)
        assert service.client.model(fix.model_id).source == f"models:/fraud-moving/{version}"
    for missing in ("fraud-moving@gone", "fraud-moving/9", "fraud-none/1"):
        assert service.post_fix(f"models:/{missing}", BUGS).status_code == 404


@pytest.mark.parametrize("place", ["data/train.csv", "data/absent.csv", "../data/train.csv"])
def test_version_tags_name_a_table_of_the_run(service, mlflow, place):
    log(mlflow, name := f"fraud-tagged-{len(place)}", table=False)
    with pytest.raises(ServiceError, match="log_to_mlflow"):
        service.client.fix(uri := f"models:/{name}/1", BUGS)
    for tag, value in {"training_data": place, "label_column": "label"}.items():
        mlflow.MlflowClient().set_model_version_tag(name, "1", f"modelblame.{tag}", value)
    if place == "data/train.csv":
        assert service.client.model(uri, wait=True).result.table_check == "verified"
    else:
        with pytest.raises(ServiceError, match="not a file of the run"):
            service.client.fix(uri, BUGS)


def test_an_event_with_a_wrong_signature_is_refused(service):
    event = {
        "entity": "model_version",
        "action": "created",
        "data": {"name": "tickets", "version": "1"},
    }
    headers = {
        "Authorization": "",
        "X-MLflow-Delivery-Id": "1",
        "X-MLflow-Timestamp": str(int(time.time())),
        "X-MLflow-Signature": "v1,AAAA",
    }
    assert service.post("/v1/hooks/mlflow", event, headers=headers).status_code == 401
