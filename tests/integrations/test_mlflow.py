import time
from pathlib import Path

import httpx
import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
import xgboost
from pandas.testing import assert_frame_equal
from sklearn.linear_model import Ridge

import modelblame
from modelblame import ServiceError
from modelblame_service.outbound.mlflow_registry import Registry, Uri
from modelblame_service.problems import Refused
from modelblame_service.settings import Settings
from tests.support.servers import as_bugs

X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))
TABLE = X.assign(label=3 * X.a + X.b)
BUGS = as_bugs(TABLE[:1].assign(label=9.0))
FLAVOURS = {
    "sklearn": (lambda X, y: Ridge().fit(X, y), {"serialization_format": "cloudpickle"}),
    "lightgbm": (lambda X, y: lightgbm.train({"verbose": -1}, lightgbm.Dataset(X, y), 5), {}),
    "xgboost": (lambda X, y: xgboost.XGBRegressor(n_estimators=5, max_depth=2).fit(X, y), {}),
}
WRITERS = {
    "sklearn": ("scikit-learn", sklearn),
    "lightgbm": ("lightgbm", lightgbm),
    "xgboost": ("xgboost", xgboost),
}


def log(mlflow, name, flavour="sklearn", table=TABLE, logged=True, requirements=(), **fields):
    train, options = FLAVOURS[flavour]
    with mlflow.start_run():
        if logged:
            modelblame.log_to_mlflow(
                table, label_column="label", feature_columns=X.columns, **fields
            )
        else:
            mlflow.log_text(table.to_csv(), "data/train.csv")
        getattr(mlflow, flavour).log_model(
            train(table[X.columns], table.label),
            name="model",
            registered_model_name=name,
            pip_requirements=list(requirements),
            **options,
        )


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_a_flavour_comes_in_and_its_refit_goes_back(service, mlflow, flavour):
    log(mlflow, name := f"fraud-{flavour} model", flavour, requirements=["xgboost==3.0.2"])
    fix = service.client.fix(f"models:/{name}/1", BUGS)
    assert service.client.model(fix.model_id).source == f"models:/{name}/1"
    service.client.review(fix.model_id, {0: 9.0})
    service.client.remove_rows(fix.model_id, [1])
    service.client.repair(fix.model_id, where={"a": {"min": 1}}, scale={"b": 2})
    refit = service.client.refit(fix.model_id)
    sent = service.client.register_in_mlflow(refit.id).result
    assert sent.warnings == refit.result.warnings
    assert sent.warnings or flavour != "xgboost"  # Its file has lost the training settings.
    source = sent.source
    project, module = WRITERS[flavour]
    pins = Path(mlflow.pyfunc.get_model_dependencies(source)).read_text().splitlines()
    assert f"{project}=={module.__version__}" in pins
    repaired = X.assign(b=X.b.where(X.a < 1, 2 * X.b)).drop(index=1)
    labels = TABLE.label.where(X.index != 0, 9.0).drop(index=1)
    expected = FLAVOURS[flavour][0](repaired, labels).predict(X)
    np.testing.assert_allclose(mlflow.pyfunc.load_model(source).predict(X), expected, atol=1e-4)
    run = mlflow.MlflowClient().get_model_version(name, "2").run_id
    logged = mlflow.artifacts.download_artifacts(f"runs:/{run}/modelblame/training.parquet")
    np.testing.assert_allclose(pd.read_parquet(logged), repaired.assign(label=labels))


def test_reviews_and_repairs_carry_to_the_next_version(service, mlflow, tmp_path):
    client, name, table = service.client, "fraud-weekly", TABLE.assign(id=X.index.map("r{}".format))
    log(mlflow, name, table=table[:150], id_column="id")
    first = client.model(f"models:/{name}/1", wait=True).id
    client.review(first, {"r0": 9.0})
    client.remove_rows(first, ["r1"])
    client.repair(first, where={"a": {"min": 1}}, scale={"b": 2})
    repaired = (table.a >= 1) & (table.index < 150)
    by_hand = table.assign(b=table.b.mask(repaired, 2 * table.b))
    by_hand.loc[0, "label"] = 9.0

    def corrected(version):
        job = client.model(f"models:/{name}/{version}", wait=True)
        client.save_training_data(job.id, path := tmp_path / f"{version}.parquet")
        return job.result.carried, pd.read_parquet(path)

    log(mlflow, name, table=table[::-1], id_column="id")
    carried, exported = corrected(2)
    assert (carried.applied, carried.left_alone) == (2 + repaired.sum(), (X.a[150:] >= 1).sum())
    assert_frame_equal(exported, by_hand.drop(index=1)[::-1].reset_index(drop=True))

    log(mlflow, name, table=table, id_column="id", carry_reviews=False)
    assert_frame_equal(corrected(3)[1], table)


def test_a_refit_goes_back_with_the_fresh_holdout(service, mlflow):
    unseen = TABLE + 0.5
    log(mlflow, name := "fraud-fresh", holdout_data=unseen[:30])
    refit = service.client.refit(service.client.model(f"models:/{name}/1", wait=True).id)
    service.client.set_holdout(refit.id, unseen[:70], wait=False)
    service.client.register_in_mlflow(refit.id)
    run = mlflow.MlflowClient().get_model_version(name, "2").run_id
    place = mlflow.get_run(run).data.tags["modelblame.holdout_data"]
    logged = mlflow.artifacts.download_artifacts(f"runs:/{run}/{place}")
    assert_frame_equal(pd.read_parquet(logged), unseen[:70])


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
    log(mlflow, name := f"fraud-tagged-{len(place)}", logged=False)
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


def test_a_model_that_is_deleted_and_made_again_is_another_model(service, mlflow):
    registry, name, fixes = mlflow.MlflowClient(), "fraud-again", []
    for table in (TABLE[:100], TABLE):
        if fixes:
            registry.delete_registered_model(name)
        log(mlflow, name, table=table)
        registry.set_registered_model_alias(name, "live", "1")
        fixes.append(service.client.fix(f"models:/{name}@live", BUGS))
        model = service.client.model(f"models:/{name}/1")
        assert (model.id, model.result.rows) == (fixes[-1].model_id, len(table))
    with pytest.raises(ServiceError, match="made again"):
        service.client.log_fix_in_mlflow(fixes[0].id)


def test_a_refit_that_is_promoted_to_another_name_keeps_its_own_place(service, mlflow):
    client, (dev, live) = service.client, ("fraud-dev", "fraud-promoted")
    log(mlflow, dev, requirements=["scikit-learn==1.0"])
    first = client.model(f"models:/{dev}/1", wait=True).id
    refit = client.refit(first).id
    source = client.register_in_mlflow(refit).result.source
    mlflow.MlflowClient().copy_model_version(source, live)
    assert client.register_in_mlflow(refit).result.source == source == f"models:/{dev}/2"
    assert [client.model(f"models:/{dev}/{n}").id for n in (1, 2)] == [first, refit]
    assert client.model(f"models:/{live}/1", wait=True).name == live
    pins = Path(mlflow.pyfunc.get_model_dependencies(source)).read_text()
    assert f"scikit-learn=={sklearn.__version__}" in pins


def test_a_list_too_long_for_a_tag_comes_in_whole(service, mlflow):
    columns = [f"a_reading_of_the_sensor_{number}" for number in range(350)]
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 350)), columns=columns)
    with mlflow.start_run():
        modelblame.log_to_mlflow(
            wide.assign(label=X.a), label_column="label", feature_columns=columns
        )
        mlflow.sklearn.log_model(
            Ridge().fit(wide.to_numpy(), X.a[:40]),
            name="model",
            registered_model_name="fraud-wide",
            pip_requirements=[],
        )
    features = service.client.model("models:/fraud-wide/1", wait=True).result.features
    assert [feature.name for feature in features] == columns


def test_a_host_that_mlflow_does_not_allow_is_named_as_the_cause(addresses, monkeypatch):
    send = httpx.stream
    monkeypatch.setattr(
        httpx,
        "stream",
        lambda *given, **more: send(*given, **more | {"headers": {"Host": "mlflow:5000"}}),
    )
    registry = Registry(Settings(mlflow_url=addresses["http://mlflow:5000"], mlflow_models=["*"]))
    with pytest.raises(Refused, match="--allowed-hosts"):
        registry.version(Uri("tickets", "1"))
