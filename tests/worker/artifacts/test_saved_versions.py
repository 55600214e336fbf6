"""The versions that wrote a model's file are read from it, checked, and pinned for MLflow."""

import json
import pickle
from importlib import metadata

import joblib
import lightgbm
import numpy as np
import pytest
import sklearn
import skops.io
import xgboost
import yaml
from catboost import CatBoostRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from modelblame import ModelError
from modelblame.data.files.readers.limits import TableLimits
from modelblame_worker.artifacts.saved_versions import refuse_newer, saved_versions
from modelblame_worker.integrations.mlflow_pins import pin_writers

X = np.random.default_rng(0).normal(size=(40, 2))
Y = X[:, 0]
XGB = xgboost.XGBRegressor(n_estimators=2, n_jobs=1).fit(X, Y)
PIPELINE = make_pipeline(StandardScaler(), xgboost.XGBRegressor(n_estimators=2)).fit(X, Y)
LGBM = lightgbm.LGBMRegressor(n_estimators=2, verbose=-1).fit(X, Y)
CAT = CatBoostRegressor(iterations=2, verbose=False, allow_writing_files=False).fit(X, Y)
OWN = {
    "sklearn": sklearn.__version__,
    "xgboost": xgboost.__version__,
    "lightgbm": lightgbm.__version__[0],
    "catboost": metadata.version("catboost"),
}
FILES = {
    "ubj": ("xgboost", lambda p: p.write_bytes(XGB.get_booster().save_raw("ubj")), ["xgboost"]),
    "json": ("xgboost", lambda p: p.write_bytes(XGB.get_booster().save_raw("json")), ["xgboost"]),
    "joblib": ("joblib", lambda p: joblib.dump(PIPELINE, p, compress=3), ["sklearn", "xgboost"]),
    "skops": ("skops", lambda p: skops.io.dump(PIPELINE, p), ["sklearn", "xgboost"]),
    "text": ("lightgbm", lambda p: LGBM.booster_.save_model(p), ["lightgbm"]),
    "pickled lightgbm": ("joblib", lambda p: joblib.dump(LGBM, p), ["lightgbm"]),
    "cbm": ("catboost", lambda p: CAT.save_model(str(p)), ["catboost"]),
    "pickled catboost": ("joblib", lambda p: joblib.dump(CAT, p), ["catboost"]),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_versions_that_wrote_it(name, tmp_path):
    kind, save, libraries = FILES[name]
    save(path := tmp_path / "model")
    saved = saved_versions(path, kind, TableLimits(), "model")
    assert {library: saved[library] for library in libraries} == {n: OWN[n] for n in libraries}
    refuse_newer(saved, "model")


@pytest.mark.parametrize("library", OWN)
def test_a_later_version_is_refused_and_an_earlier_one_is_not(library):
    refuse_newer({library: "0.9.0"}, "model")
    with pytest.raises(ModelError, match=r"saved by \S+ 10\.0\.0"):
        refuse_newer({library: "10.0.0"}, "model")


def from_a_later_xgboost():
    content = json.loads(XGB.get_booster().save_raw("json"))
    content["version"][1] += 1
    return json.dumps(content).encode()


def from_a_later_scikit_learn():
    return pickle.dumps(Ridge().fit(X, Y), 0).replace(sklearn.__version__.encode(), b"1.99.0")


@pytest.mark.parametrize("model", [from_a_later_xgboost, from_a_later_scikit_learn])
def test_the_service_does_not_load_the_file_of_a_later_version(service, name, model):
    table = "a,b,label\n" + "\n".join(f"{a},{b},{a}" for a, b in X)
    job = service.post_model(model(), table, name=name).json()
    assert job["status"] == "failed"
    assert "may load it and predict other values" in job["error"]["detail"]


@pytest.mark.parametrize(
    ("parent", "expected"),
    [
        ("xgboost==3.0.2", "xgboost==3.9.1"),
        ("xgboost-cpu==3.0.2", "xgboost-cpu==3.9.1"),
        ("XGBoost[pandas] >=2, <3.1", "XGBoost[pandas]==3.9.1"),
        ("xgboost", "xgboost==3.9.1"),
        ("# none", "xgboost==3.9.1"),
    ],
)
def test_the_writer_is_pinned_whatever_the_parent_asked_for(parent, expected, tmp_path):
    lines, flavours = ["not-installed-here==1.0", parent], {"xgboost": {"xgb_version": "3.0.2"}}
    (tmp_path / "requirements.txt").write_text("\n".join(lines))
    conda = {"dependencies": ["python=3.11", "xgboost=3.0.2", {"pip": lines}]}
    (tmp_path / "conda.yaml").write_text(yaml.safe_dump(conda))
    pin_writers(tmp_path, flavours, {"xgboost": "3.9.1"})
    pins = (tmp_path / "requirements.txt").read_text().splitlines()
    assert [pin for pin in pins if pin != "# none"] == ["not-installed-here==1.0", expected]
    conda = yaml.safe_load((tmp_path / "conda.yaml").read_text())
    assert conda["dependencies"] == ["python=3.11", {"pip": pins}]
    assert flavours == {"xgboost": {"xgb_version": "3.9.1"}}
