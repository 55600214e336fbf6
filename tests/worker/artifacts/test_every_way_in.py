"""The same model and table give the same loss and ranking, however they arrive."""

import cloudpickle
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from modelblame import Debugger
from tests.support.columns import KINDS, as_json_lines, drawn
from tests.support.zoo import draw

WRITERS = {
    "frame": lambda table, path: table,
    "CSV": lambda table, path: table.to_csv(path, index=False) or path,
    "Excel's CSV": lambda table, path: (
        table.to_csv(path, index=False, sep=";", decimal=",", encoding="cp1252") or path
    ),
    "UTF-16": lambda table, path: table.to_csv(path, sep="\t", encoding="utf-16") or path,
    "JSON Lines": lambda table, path: path.write_text(as_json_lines(table)) and path,
    "Parquet": lambda table, path: table.to_parquet(path) or path,
}


def assert_alike(found, expected):
    assert [bug.loss for bug in found.bugs] == pytest.approx([bug.loss for bug in expected.bugs])
    assert [r.training_id for r in found.ranking] == [r.training_id for r in expected.ranking]
    assert [r.score for r in found.ranking] == pytest.approx([r.score for r in expected.ranking])


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 7))]
)
def test_drawn_columns_rank_alike_by_every_way_in(service, name, tmp_path, seed):
    random = np.random.default_rng(seed)
    model, X, y = drawn(random.choice(list(KINDS), 5, replace=False), seed)
    bugs, wanted = X[:12], 1 - y[:12]
    expected = Debugger(model, X, y).fix(bugs, wanted)
    own = -np.log(model.predict_proba(bugs)[np.arange(12), wanted])
    assert [bug.loss for bug in expected.bugs] == pytest.approx(own)

    text = random.choice(["CSV", "Excel's CSV", "UTF-16"])
    for way in ["frame", text, "JSON Lines", "Parquet"]:
        table = WRITERS[way](X.assign(label=y), tmp_path / "table")
        job = service.client.register(model, table, name=name, label_column="label")
        assert job.result.table_check == "verified", way
        sent = WRITERS[random.choice(list(WRITERS))](bugs.assign(label=wanted), tmp_path / "bugs")
        assert_alike(service.client.fix(job.id, sent).result, expected)


def test_a_refit_keeps_the_types_that_were_inferred(service, name):
    model, X, y = drawn(["text with unrecorded None", "unrecorded codes", "local times"], 0)
    parent = service.register(cloudpickle.dumps(model), X.assign(label=y).to_csv(), name=name)
    child = service.client.refit(parent)
    found = service.client.fix(child.id, X[:8].assign(label=1 - y[:8])).result
    assert_alike(found, Debugger(model, X, y).fix(X[:8], 1 - y[:8]))


def test_the_client_takes_other_tables_and_folders(service, name, tmp_path):
    X, y = draw("binary", 120)
    model, table = LogisticRegression().fit(X, y), X.assign(label=y)
    for part, start in enumerate(range(0, 120, 10)):
        table[start : start + 10].to_parquet(tmp_path / f"part-{part:02}.parquet")
    bugs = table[:3].assign(label=1 - y[:3])
    expected = Debugger(model, X, y).fix(X[:3], bugs.label)
    for rows, sent in [(pl.from_pandas(table), pa.table(bugs)), (tmp_path, pl.from_pandas(bugs))]:
        job = service.client.register(model, rows, name=name, label_column="label")
        assert_alike(service.client.fix(job.id, sent).result, expected)


def test_a_step_that_a_script_defined_comes_along(service, name):
    script = {"__name__": "__main__"}
    exec(
        "class Halve:\n"
        "    def fit(self, X, y): return self\n"
        "    def transform(self, X): return X / 2",
        script,
    )
    X, y = draw("binary", 120)
    model = make_pipeline(script["Halve"](), LogisticRegression()).fit(X, y)
    job = service.client.register(model, X.assign(label=y), name=name, label_column="label")
    assert job.result.table_check == "verified"


def test_a_null_label_gets_one_message(service, shared_model):
    problem = service.post_fix(shared_model, [{"features": {}, "label": None}]).json()
    assert problem["detail"] == "bugs[0].label is null; send one class, or one number."


def test_a_relative_tolerance_judges_logged_predictions_and_outlives_a_refit(service, name):
    X = pd.DataFrame({"size": np.arange(1.0, 61)})
    table, client = X.assign(label=X["size"] ** 1.5), service.client
    fields = {"tolerance": 2, "relative_tolerance": 0.1}
    job = client.register(
        Ridge().fit(X, table.label), table, name=name, label_column="label", **fields
    )
    logged = {"a": (1000, 1090), "b": (1000, 1110), "c": (5, 6.9), "d": (5, 7.1)}
    rows = [
        {"id": key, "features": {"size": 1}, "label": label, "prediction": prediction}
        for key, (label, prediction) in logged.items()
    ]
    assert client.report_predictions(job.id, rows).bug_ids == ["b", "d"]
    assert client.refit(job.id).result.model_dump(include=set(fields)) == fields


def test_codes_in_a_csv_are_exported_as_typed(service, name, tmp_path):
    X, y = draw("binary", 120)
    codes = {"dropped": ["1.10", "1.1"] * 60, "shown": ["+4412345", "1E5"] * 60}
    prepare = make_column_transformer(("passthrough", list(X)))
    X = X.assign(dropped=codes["dropped"])
    model = make_pipeline(prepare, LogisticRegression()).fit(X, y)
    X.assign(label=y, shown=codes["shown"]).to_csv(path := tmp_path / "table", index=False)
    job = service.client.register(model, path, name=name, label_column="label")
    service.client.save_training_data(job.id, tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet")[list(codes)].to_dict("list") == codes
