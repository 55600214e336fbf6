"""Tables leave the service as they came in."""

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from modelblame import ServiceError
from modelblame.data.files.parquet import read_parquet
from tests.support.cells import differences
from tests.support.column_types import LIBRARIES, model_of_every_cell, table_of_every_type

X = np.random.default_rng(0).normal(size=80)
Y = (X + np.random.default_rng(1).normal(size=80) > 0).astype(int)


def test_a_csv_export_that_needs_the_guard_must_say_what_it_is_for(service, name, tmp_path):
    table = pd.DataFrame(
        {"id": [f"@r{n}" for n in range(80)], "x": X, "y": np.take(["+a", "-b"], Y)}
    )
    model = LogisticRegression().fit(table[["x"]], table.y)
    client, path = service.client, tmp_path / "table.csv"
    client.register(model, table, name=name, label_column="y", id_column="id")
    client.review(f"{name}:1", {"@r0": "+a" if Y[0] else "-b"})

    for save in (client.save_training_data, client.save_corrections):
        with pytest.raises(ServiceError, match=r"'@r0'.*--exact.*--spreadsheet.*Parquet or xlsx"):
            save(name, path)
    assert not path.exists()
    assert "Say what the CSV file is for" in service.command("export", name, path).stderr

    client.save_training_data(name, path, spreadsheet=True)
    assert pd.read_csv(path).id[0] == "'@r0"
    client.save_training_data(name, path, corrected=False, spreadsheet=False)
    pd.testing.assert_frame_equal(pd.read_csv(path, engine="pyarrow"), table)
    client.save_training_data(name, path := tmp_path / "table.xlsx", corrected=False)
    assert list(load_workbook(path).active.values)[1:] == list(table.itertuples(index=False))


def test_the_client_registers_a_feature_from_cut(service, name):
    rows = pd.DataFrame({"x": X, "age": pd.cut(np.arange(80) + 1, [0, 30, 60, 90])})
    steps = make_column_transformer((OneHotEncoder(), ["age"]), remainder="passthrough")
    model = make_pipeline(steps, LogisticRegression()).fit(rows, Y)
    service.client.register(model, rows.assign(y=Y), name=name, label_column="y")
    [bug] = service.client.fix(name, rows[:1], 1 - Y[:1]).result.bugs
    assert bug.loss == pytest.approx(-np.log(model.predict_proba(rows[:1])[0, 1 - Y[0]]))


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.slow
def test_every_type_is_registered_blamed_and_exported(service, name, tmp_path, library):
    client, rows = service.client, table_of_every_type(library, X, features=True)
    table = table_of_every_type(library, X, features=True, y=Y)
    model = model_of_every_cell().fit(rows, Y)
    client.register(model, table, name=name, label_column="y")

    client.report_bugs(name, rows[:8], 1 - Y[:8])
    bugs = client.fix(name, rows[:8], 1 - Y[:8], include_rows=True).result.bugs
    expected = -np.log(model.predict_proba(rows[:8])[np.arange(8), 1 - Y[:8]])
    np.testing.assert_allclose([bug.loss for bug in bugs], expected, rtol=1e-5)

    client.remove_rows(f"{name}:1", [79])
    client.save_training_data(name, tmp_path / "table.parquet")
    exported = read_parquet(tmp_path / "table.parquet").frame
    assert not differences(table[:79], exported, exported.columns, "exported")
