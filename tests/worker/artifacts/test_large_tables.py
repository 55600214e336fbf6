"""A table that is larger than a job's memory, through the real service."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from tests.support.servers import Service, as_bugs

ROWS, COLUMNS, LIMIT = 800_000, 100, 600_000_000


@pytest.mark.slow
def test_a_table_larger_than_the_limit_is_fixed_and_exported_or_refused_at_once(tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(9, size=(ROWS, COLUMNS)) / 2).add_prefix("x")
    assert X.memory_usage().sum() > LIMIT
    table = X.assign(label=X.x0 + random.normal(size=ROWS))
    table.loc[wrong := ROWS - 7, "label"] -= 1e5
    content, bugs = table.to_parquet(), as_bugs(table.loc[[wrong]].assign(label=20.0))
    with Service(tmp_path / "data", workers=1, job_memory_bytes=LIMIT) as service:
        model_id = service.register(LinearRegression().fit(X, table.label), content, wait=300)
        assert service.fix(model_id, bugs)["ranking"][0]["training_id"] == str(wrong)
        export = service.http.get(f"/v1/models/{model_id}/training-data?format=parquet")
        assert pd.read_parquet(io.BytesIO(export.content)).equals(table)

        neighbours = KNeighborsRegressor().fit(X.head(50), table.label.head(50))
        error = service.post_model(neighbours, content, wait=300).json()["error"]
        assert error["status"] == 413
        assert "cannot be handled in pieces" in error["detail"]
    assert not list((tmp_path / "data").glob("modelblame-scratch-*"))
