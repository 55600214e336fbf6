"""Log, at training time, what the service needs to import a model from MLflow."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from modelblame.client.uploads import as_file, as_table
from modelblame.data.cells.values import plain
from modelblame.data.files.parquet import write_parquet
from modelblame.errors import InputError, listing, show

_FIELDS = (
    *("id_column", "weight_column", "feature_columns", "classes"),
    *("positive_label", "threshold", "tolerance", "relative_tolerance", "runtime"),
    *("group_column", "loss", "loss_tolerance", "carry_reviews"),
)
# MLflow cuts a tag short without a word, at 5,000 or 8,000 characters.
_LONGEST_TAG = 4000


def log_to_mlflow(
    training_data: Any,
    *,
    label_column: str,
    holdout_data: Any = None,
    base_model: Any = None,
    run_id: str | None = None,
    **fields: Any,
) -> None:
    """Log the data frame that a model was trained on to the active MLflow run, or to `run_id`.

    `fields` are the other fields of `POST /v1/models`, such as `id_column` and `threshold`. Call
    this before the model is registered, so that the registry's webhook finds the table.
    """
    import mlflow

    if unknown := sorted(set(fields) - set(_FIELDS)):
        raise InputError(f"{listing(unknown)} is not among {listing(_FIELDS)}.", unknown[0])
    if run_id is None and (active := mlflow.active_run()) is not None:
        run_id = active.info.run_id
    if run_id is None:
        raise InputError("No MLflow run is active. Call this inside one, or pass run_id.", "run_id")
    client, tables = (
        mlflow.MlflowClient(),
        {"training_data": training_data, "holdout_data": holdout_data},
    )
    with TemporaryDirectory() as folder:
        for field, table in tables.items():
            if table is not None:
                rows = as_table(table)
                if label_column not in rows.frame:
                    raise InputError(f"{field} has no column {show(label_column)}.", "label_column")
                write_parquet(rows, Path(folder, f"{field}.parquet"), objects=True)
                fields[field] = f"modelblame/{field}.parquet"
        if base_model is not None:
            with (
                as_file(base_model, "base_model") as file,
                Path(folder, "base_model").open("wb") as copy,
            ):
                shutil.copyfileobj(file, copy)
            fields["base_model"] = "modelblame/base_model"
        client.log_artifacts(run_id, folder, "modelblame")
    log_fields(client, run_id, {**fields, "label_column": label_column})


def log_fields(client: Any, run_id: str, fields: Mapping[str, Any]) -> None:
    """As tags, but for those that are not set. A list is JSON, or if long, the path of that."""
    for name, given in fields.items():
        value = plain(list(given) if pd.api.types.is_list_like(given) else given)
        if value is None or value == []:
            continue
        tag = json.dumps(value) if isinstance(value, list) else str(value)
        if isinstance(value, list) and len(tag) > _LONGEST_TAG:
            client.log_text(run_id, tag, path := f"modelblame/{name}.json")
            tag = path
        client.set_tag(run_id, f"modelblame.{name}", tag)
