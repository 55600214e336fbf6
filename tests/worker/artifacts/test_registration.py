import pickle
import sys
import types

import numpy as np
import pytest
import skops.io
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from xgboost import XGBClassifier

from modelblame_worker.artifacts.trusted_types import TRUSTED_TYPES
from tests.support.servers import as_bugs, as_bytes
from tests.support.tickets import ticket_bugs, ticket_model, tickets
from tests.support.zoo import CASES, draw
from tests.support.zoo.case import CAT, LGBM, XGB

X, Y = draw("binary", 200)
TABLE = X.assign(label=np.where(Y, "yes", "no"))


def saved(kind, folder):
    path = folder / f"model.{kind}"
    if kind == "skops":
        skops.io.dump(LGBMClassifier(**LGBM).fit(X, Y), path)
    elif kind == "txt":
        LGBMClassifier(**LGBM).fit(X, Y).booster_.save_model(path)
    else:
        model = CatBoostClassifier(**CAT) if kind == "cbm" else XGBClassifier(**XGB)
        model.fit(X, Y).save_model(str(path))
    return path.read_bytes()


@pytest.mark.parametrize("kind", ["skops", "txt", "json", "ubj", "cbm"])
@pytest.mark.slow_except("skops", "txt")
def test_each_model_format_registers_and_is_fixed(service, name, tmp_path, kind):
    table = TABLE.to_json(orient="records", lines=True, double_precision=15)
    job = service.post_model(saved(kind, tmp_path), table, name=name, classes=["no", "yes"]).json()
    assert job["result"]["table_check"] == "verified"
    bugs = as_bugs(TABLE[Y == 0][:3].assign(label="yes"))
    result = service.fix(name, bugs, verify="refit", controls=0)
    assert {change["new_label"] for change in result["fix"]["changes"]} == {"yes"}
    assert result["verification"]["reproduced"]


@pytest.mark.filterwarnings("ignore")
def test_the_skops_allow_list_covers_every_family():
    needed = set()
    for case in CASES.values():
        model = case.make().fit(*draw(case.task, 60))
        needed |= set(skops.io.get_untrusted_types(data=skops.io.dumps(model)))
    assert needed <= TRUSTED_TYPES


def needs_a_missing_module():
    sys.modules["house_style"] = module = types.ModuleType("house_style")
    exec("def tidy(rows): return rows", module.__dict__)
    try:
        return as_bytes(make_pipeline(FunctionTransformer(module.tidy), LogisticRegression()))
    finally:
        del sys.modules["house_style"]


def from_another_version():
    model = LogisticRegression().fit(X, Y)
    version = model.__getstate__()["_sklearn_version"].encode()
    content = pickle.dumps(model, protocol=0).replace(version, b"0.24.2")
    return content.replace(b"linear_model._logistic", b"linear_model.logistic")


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda: b"not a model", "damaged"),
        (lambda: as_bytes(ticket_model())[:500], "damaged"),
        (lambda: b"tree\nversion=v4\n", "damaged"),
        (lambda: {"a": 1}, "no predict method"),
        (needs_a_missing_module, "house_style"),
        (from_another_version, "scikit-learn==0.24.2"),
        (lambda: skops.io.dumps(FunctionTransformer(as_bytes)), "does not trust"),
    ],
)
@pytest.mark.slow_except(
    "<lambda>-damaged0",
    "needs_a_missing_module-house_style",
    "from_another_version-scikit-learn==0.24.2",
    "<lambda>-does not trust",
)
def test_a_model_that_does_not_load_fails_alone(service, model_id, name, model, words):
    job = service.post_model(model(), TABLE, name=name).json()
    assert (job["status"], job["error"]["status"]) == ("failed", 422)
    assert words in job["error"]["detail"]
    assert service.post_fix(job["id"], ticket_bugs()).status_code == 409
    assert service.post_fix(name, ticket_bugs()).json()["model_id"] == model_id


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda t: t.assign(label=t.label.mask(t.index == 7)), "ids '0007', on rows 7"),
        (lambda t: t.assign(ticket=t.ticket.replace("0009", "0002")), "'0002' is on rows 2, 9"),
        (lambda t: t.drop(columns="team"), "'team', which the table lacks"),
        (lambda t: t.drop(columns="label"), "no column 'label'"),
        (lambda t: t[:0], "no rows"),
    ],
)
def test_a_bad_table_is_refused_with_its_rows(service, name, spoil, words):
    table = spoil(tickets()).to_csv(index=False)
    job = service.post_model(ticket_model(), table, name=name, id_column="ticket").json()
    assert words in job["error"]["detail"]


def test_a_mismatched_table_is_a_warning_in_every_fix(service, name):
    table = tickets().assign(label=tickets(seed=4).label)
    job = service.post_model(ticket_model(), table, name=name).json()
    assert job["result"]["table_check"] == "mismatch"
    assert "do not follow from this table" in service.fix(name, ticket_bugs())["warnings"][0]


def test_a_fix_may_be_posted_while_its_model_is_being_indexed(service, name):
    model = service.post_model(ticket_model(), tickets(50_000), wait=0, name=name).json()
    good = service.post_fix(model["id"], ticket_bugs(), wait=0)
    bad = service.post_fix(model["id"], [{"features": {}, "label": "late"}])
    assert service.get(good.headers["Location"], wait=60)["status"] == "succeeded"
    assert bad.json().get("error", bad.json())["status"] == 422


def test_versions_are_counted_and_never_given_out_again(service, name):
    first, second = (service.register(ticket_model(), tickets(), name=name) for _ in range(2))
    assert (first, second) == (f"{name}:1", f"{name}:2")
    assert service.http.delete(f"/v1/models/{name}").status_code == 422
    assert service.http.delete(f"/v1/models/{second}").status_code == 204
    assert service.get(f"/v1/models/{name}")["id"] == first
    assert service.register(ticket_model(), tickets(), name=name) == f"{name}:3"


@pytest.mark.parametrize("bad", ["../x", "a/b", ".hidden", "a:1", "x\n", "é"])
def test_a_name_that_could_be_a_path_is_refused(service, bad):
    response = service.post_model(b"x", b"y", name=bad)
    assert (response.status_code, response.json()["field"]) == (422, "name")


def test_a_lost_index_is_rebuilt(service, name):
    before = set(service.folder.glob("artifacts/*/index-*.npy"))
    service.register(ticket_model(), tickets(), name=name)
    [index] = set(service.folder.glob("artifacts/*/index-*.npy")) - before
    expected = service.fix(name, ticket_bugs())
    index.rename(index.with_name("index-0.npy"))
    assert service.fix(name, ticket_bugs()) == expected
    assert index.exists()
