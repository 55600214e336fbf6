"""A client for the service."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

import pandas as pd

from modelblame import home
from modelblame.errors import InputError, cause
from modelblame.frames import as_labels, as_records
from modelblame.resources import ComparisonJob, FixJob, ModelJob, ModelResult
from modelblame.tables.bug_files import bugs_in, read_bugs
from modelblame.tables.cells import plain
from modelblame.transport import Transport, Watcher, path_of


class Client:
    """Register models with a modelblame service and ask it for fixes.

    Calls that start a job wait for it unless `wait` is false. A refused request or a failed job
    raises `ServiceError`.

    Args:
        url: Default: `MODELBLAME_URL`, else the service that last ran on `data_dir`.
        token: Default: `MODELBLAME_TOKEN`, else a local service's stored admin token.
        data_dir: A local service's data folder.
        timeout: Seconds that the service may stay silent.
        on_progress: Called with the job, about once a second, while a call waits.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        data_dir: str | os.PathLike[str] | None = None,
        timeout: float = 120,
        on_progress: Watcher | None = None,
    ) -> None:
        folder = home.default_data_dir() if data_dir is None else Path(data_dir)
        self.url = (url or home.find_url(folder)).rstrip("/")
        token = token or home.find_token(folder, self.url)
        self._transport = Transport(self.url, token, timeout, on_progress)

    def close(self) -> None:
        self._transport.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def register(
        self,
        model: Any,
        training_data: Any,
        *,
        name: str,
        label_column: str,
        holdout_data: Any = None,
        wait: bool = True,
        **fields: Any,
    ) -> ModelJob:
        """Register a fitted estimator with the data frame that it was trained on.

        Each may also be the path of a file. `fields` are the other fields of `POST /v1/models`,
        such as `id_column` and `threshold`.
        """
        given = {"name": name, "label_column": label_column, **fields}
        form = {key: _form_value(value) for key, value in given.items() if value is not None}
        uploads = {"model": model, "training_data": training_data, "holdout_data": holdout_data}
        with ExitStack() as stack:
            files = {
                field: (field, stack.enter_context(_as_file(content, field)))
                for field, content in uploads.items()
                if content is not None
            }
            return self._transport.job(
                ModelJob, "POST", path_of("models"), wait, data=form, files=files
            )

    def model(self, model_id: str, *, wait: bool = False) -> ModelJob:
        return self._transport.job(ModelJob, "GET", path_of("models", model_id), wait)

    def models(self, name: str | None = None) -> list[ModelJob]:
        """Newest first."""
        return [*map(ModelJob.model_validate, self._transport.items(path_of("models"), name=name))]

    def fix(
        self,
        model_id: str,
        bugs: Any = None,
        labels: Any = None,
        *,
        label_column: str | None = None,
        id_column: str | None = None,
        wait: bool = True,
        **options: Any,
    ) -> FixJob:
        """Rank the training rows that are responsible for `bugs`.

        `bugs` is a data frame or a file with a label column (by default named as at registration),
        rows whose `labels` come apart, or a list of `{"id", "features", "label"}`. `options` are
        the other fields of `POST /v1/fixes`.
        """
        body = {"model_id": model_id, **options}
        if bugs is not None:
            body["model_id"], body["bugs"] = self._records(
                model_id, bugs, labels, label_column, id_column
            )
        return self._transport.job(FixJob, "POST", path_of("fixes"), wait, json=plain(body))

    def get_fix(self, fix_id: str, *, wait: bool = False) -> FixJob:
        return self._transport.job(FixJob, "GET", path_of("fixes", fix_id), wait)

    def fixes(self, model_id: str | None = None) -> list[FixJob]:
        """Newest first."""
        items = self._transport.items(path_of("fixes"), model_id=model_id)
        return [*map(FixJob.model_validate, items)]

    def compare(self, model_id: str, *, wait: bool = True, **options: Any) -> ComparisonJob:
        """Compare the methods by retraining. `options` are the fields of `POST /v1/comparisons`."""
        body = plain({"model_id": model_id, **options})
        return self._transport.job(ComparisonJob, "POST", path_of("comparisons"), wait, json=body)

    def get_comparison(self, comparison_id: str, *, wait: bool = False) -> ComparisonJob:
        return self._transport.job(
            ComparisonJob, "GET", path_of("comparisons", comparison_id), wait
        )

    def save_plot(self, collection: str, job_id: str, path: str | os.PathLike[str]) -> None:
        """Save the plot of a job, such as a comparison. The path ends in `.svg` or `.png`."""
        query = {"format": Path(path).suffix.removeprefix(".").lower()}
        self._transport.download(path_of(collection, job_id, "plot"), Path(path), query)

    def cancel(self, collection: str, job_id: str) -> None:
        """Cancel a job, such as `cancel("fixes", fix.id)`."""
        self._transport.send("POST", path_of(collection, job_id, "cancel"))

    def delete(self, collection: str, job_id: str) -> None:
        """Delete a job and what it stored, such as `delete("models", "flights:1")`."""
        self._transport.send("DELETE", path_of(collection, job_id))

    def _records(
        self, model_id: str, bugs: Any, labels: Any, label_column: str | None, id_column: str | None
    ) -> tuple[str, list[dict[str, Any]]]:
        """The model's id, with its version if that had to be looked up, and the bugs as records."""
        listed = isinstance(bugs, list | tuple) and all(isinstance(bug, Mapping) for bug in bugs)
        if labels is None and listed and all("features" in bug for bug in bugs):
            return model_id, list(bugs)
        model = self.model(model_id, wait=True)
        signature = ModelResult.model_validate(model.result).signature
        if labels is not None:
            wanted = as_labels(labels)
            rows = as_records(bugs, len(wanted), [feature.name for feature in signature.features])
            return model.id, [
                {"features": r, "label": w} for r, w in zip(rows, wanted, strict=True)
            ]
        columns = label_column or model.label_column, id_column or model.id_column
        if isinstance(bugs, str | os.PathLike):
            return model.id, read_bugs(Path(bugs), signature, *columns)
        return model.id, bugs_in(pd.DataFrame(bugs), signature, *columns)


def _form_value(value: Any) -> str | Sequence[str]:
    value = plain(list(value) if isinstance(value, pd.Index | pd.Series) else value)
    return [str(item) for item in value] if isinstance(value, list) else str(value)


def _as_file(content: Any, field: str) -> IO[bytes]:
    if isinstance(content, str | os.PathLike):
        return Path(content).open("rb")
    file = TemporaryFile()  # noqa: SIM115 - the caller closes it
    try:
        if field == "model":
            import joblib

            joblib.dump(content, file)
        else:
            pd.DataFrame(content).rename(columns=str).to_parquet(file)
    except Exception as error:
        file.close()
        raise InputError(f"{field} cannot be saved for upload ({cause(error)}).", field) from error
    file.seek(0)
    return file
