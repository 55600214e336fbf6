"""MLflow's transformers flavour, against a real tracking server."""

import mlflow
import pytest
import transformers

import modelblame
from modelblame import ServiceError
from tests.integrations.outside import mlflow_server
from tests.networks.test_folders import BUGS, FIELDS, TABLE, TRUTH, own_losses
from tests.support import networks
from tests.support.servers import Service, as_bugs


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with mlflow_server(tmp_path_factory.mktemp("mlflow")) as tracking:
        mlflow.set_tracking_uri(tracking.ready().url)
        folder = tmp_path_factory.mktemp("service") / "data"
        with Service(
            folder, workers=1, mlflow_url=tracking.url, mlflow_models=["*"], allow_pickle=False
        ) as running:
            yield running


def log(name, task, folder, table, **fields):
    with mlflow.start_run():
        modelblame.log_to_mlflow(table, **fields)
        pipeline = transformers.pipeline(task, str(folder))
        return mlflow.transformers.log_model(
            pipeline, name="model", registered_model_name=name, pip_requirements=[]
        )


def test_a_text_classifier_comes_in_and_its_refit_goes_back(service, tuned):
    client = service.client
    log("topics", "text-classification", tuned, TABLE, base_model=tuned.parent / "base", **FIELDS)
    fix = client.fix("models:/topics/1", as_bugs(BUGS))
    assert [bug.loss for bug in fix.result.bugs] == pytest.approx(own_losses(tuned), abs=1e-3)
    direct = client.register(
        tuned, TABLE, name="direct", base_model=tuned.parent / "base", **FIELDS
    )
    assert fix.result.ranking == client.fix(direct.id, as_bugs(BUGS)).result.ranking

    client.review(fix.model_id, TRUTH[TABLE.label != TRUTH].to_dict())
    refit = client.refit(fix.model_id).id
    source = client.register_in_mlflow(refit).result.source
    after = networks.losses(mlflow.transformers.load_model(source), BUGS.text, BUGS.label)
    assert after == pytest.approx(
        [bug.loss for bug in client.fix(refit, BUGS).result.bugs], abs=1e-3
    )
    assert sum(after) < fix.result.fix.loss_before
    run = mlflow.MlflowClient().get_model_version("topics", "2").run_id
    assert mlflow.get_run(run).data.tags["modelblame.base_model"] == "modelblame/base_model"


def test_an_image_classifier_comes_in(service, tmp_path):
    table = networks.pictures(60)
    log(
        "colours",
        "image-classification",
        networks.save_image_classifier(tmp_path, table),
        table,
        label_column="label",
    )
    model = service.client.model("models:/colours/1", wait=True)
    assert model.result.estimator == "ViTForImageClassification"


def test_weights_that_a_version_only_names_are_not_fetched(service):
    manifest = {"flavors": {"transformers": {"source_model_name": "someone/model"}}}
    with mlflow.start_run() as run:
        modelblame.log_to_mlflow(TABLE, **FIELDS)
        mlflow.log_dict(manifest, "model/MLmodel")
    mlflow.MlflowClient().create_registered_model("named")
    mlflow.MlflowClient().create_model_version(
        "named", f"{run.info.artifact_uri}/model", run.info.run_id
    )
    with pytest.raises(ServiceError, match="save_pretrained=True"):
        service.client.model("models:/named/1", wait=True)
