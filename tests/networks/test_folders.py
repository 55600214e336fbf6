"""A `transformers` folder in the service, against that library's own pipelines."""

import json
import shutil
import zipfile

import pandas as pd
import pytest
import transformers

from modelblame import ServiceError
from tests.support.networks import losses, spoilt_texts, texts
from tests.support.servers import Service

TABLE, TRUTH, HOLDOUT = spoilt_texts(), texts(400).label, texts(200, seed=1)
BUGS = HOLDOUT.query("label == 'money'")[:8]
FIELDS = {"label_column": "label", "feature_columns": ["text"]}


def own_losses(folder, table=BUGS):
    pipeline = transformers.pipeline("text-classification", str(folder))
    return losses(pipeline, table.text, table.label)


def register(service, tuned, name):
    base = tuned.parent / "base"
    return service.client.register(
        tuned, TABLE, name=name, base_model=base, holdout_data=HOLDOUT, **FIELDS
    )


@pytest.fixture(scope="module")
def model(service, tuned):
    return register(service, tuned, "news")


def test_a_fix_blames_wrong_labels_and_says_what_it_leaves_out(service, model, tuned):
    assert model.result.estimator == "BertForSequenceClassification"
    assert model.result.methods == ["analytic", "euclidean"]
    fix = service.client.fix(model.id, BUGS, verify="refit")
    assert [bug.loss for bug in fix.result.bugs] == pytest.approx(own_losses(tuned), abs=1e-3)
    blamed = [int(row.training_id) for row in fix.result.ranking]
    assert (TABLE.label != TRUTH)[blamed].mean() > 0.8
    assert "the hidden layers, which are held fixed" in fix.result.omits
    assert fix.result.verification.retrained == "last_layer"


def test_an_evaluation_takes_the_holdout_that_stands(service, tuned, name):
    model_id, fresh = register(service, tuned, name).id, texts(60, seed=2)
    for holdout in (HOLDOUT, fresh):
        if holdout is fresh:
            service.client.set_holdout(model_id, fresh)
        metrics = service.client.evaluate(model_id).result.metrics
        expected = sum(own_losses(tuned, holdout)) / len(holdout)
        assert metrics["log_loss"].value == pytest.approx(expected, abs=1e-4)


def test_a_diagnosis_names_the_vendor(service, model):
    cause = service.client.diagnose(model.id, BUGS).result.causes[0]
    assert "vendor" in str(cause.where)
    assert cause.verification.retrained == "last_layer"


def test_a_refit_stays_a_folder_and_outlives_its_parent(service, tuned, name, tmp_path):
    client, first = service.client, register(service, tuned, name).id
    client.report_bugs(first, BUGS)
    client.review(first, TRUTH[TABLE.label != TRUTH].to_dict())
    client.save_training_data(first, tmp_path / "corrected.csv")
    assert pd.read_csv(tmp_path / "corrected.csv").equals(TABLE.assign(label=TRUTH))

    printed = service.command("refit", first).stdout
    assert "Retrained the last layer with" in printed
    refit = client.model(f"{name}:2").result.refit
    assert (refit.retrained, refit.bugs_fixed > 0) == ("last_layer", True)
    service.command("export", f"{name}:2", tmp_path / "refit", "--what", "model")
    assert sum(own_losses(tmp_path / "refit", HOLDOUT)) / 200 == pytest.approx(
        refit.holdout.loss_after, abs=1e-4
    )
    load = transformers.AutoModelForSequenceClassification.from_pretrained
    old, new = (load(folder).state_dict() for folder in (tuned, tmp_path / "refit"))
    assert {key for key in old if not old[key].equal(new[key])} == {
        "classifier.weight",
        "classifier.bias",
    }
    client.save_model(f"{name}:2", tmp_path / "refit.zip")
    assert {*zipfile.ZipFile(tmp_path / "refit.zip").namelist()} == {
        f.name for f in tuned.iterdir()
    }
    assert client.fix(f"{name}:2", BUGS.assign(label="sport"), since=first).result.diff

    before = client.fix(f"{name}:2", BUGS).result.ranking
    service.http.delete(f"/v1/models/{first}").raise_for_status()
    for stale in ("table", "index"):
        for part in service.folder.glob(f"artifacts/*/{stale}-*.npy"):
            part.unlink()
        for part in service.folder.glob("artifacts/*/doubts-*.npy"):
            part.unlink()
        after = client.fix(f"{name}:2", BUGS).result.ranking
        assert [row.doubt for row in after] == pytest.approx(
            [row.doubt for row in before], abs=1e-3
        )


def test_a_folder_s_own_code_never_runs(service, tuned, tmp_path, name):
    folder = shutil.copytree(tuned, tmp_path / "custom")
    (folder / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(
        json.dumps(config | {"auto_map": {"AutoConfig": "mine.Config"}})
    )
    archive = shutil.make_archive(tmp_path / "custom", "gztar", tmp_path, "custom")
    with pytest.raises(ServiceError, match="code of its own"):
        service.client.register(archive, TABLE, name=name, **FIELDS)
    assert not (tmp_path / "ran").exists()


def test_a_pipeline_needs_no_pickle_and_a_module_does(tuned, tmp_path):
    pipeline = transformers.pipeline("text-classification", str(tuned))
    with Service(tmp_path / "data", workers=1, allow_pickle=False) as strict:
        assert strict.client.register(pipeline, TABLE, name="a", **FIELDS).result.rows == 400
        module = pipeline.model.classifier
        for model, base in [(module, None), (tuned, module)]:
            with pytest.raises(ServiceError, match="ALLOW_PICKLE"):
                strict.client.register(model, TABLE, name="b", base_model=base, **FIELDS)
