"""Calls on models."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from modelblame.client.transport import FilePath, Transport, path_of
from modelblame.client.uploads import as_file
from modelblame.contract.resources import Holdout, HoldoutJob, ModelJob
from modelblame.data.cells.values import plain
from modelblame.data.files.archives import holds_folder, pack, unpack
from modelblame.data.files.readers.limits import TableLimits
from modelblame.errors import InputError


class ModelCalls:
    _transport: Transport

    def register(
        self,
        model: Any,
        training_data: Any = None,
        *,
        name: str,
        label_column: str | None = None,
        label_columns: Sequence[str] | None = None,
        holdout_data: Any = None,
        base_model: Any = None,
        training_data_uri: FilePath | None = None,
        holdout_data_uri: FilePath | None = None,
        wait: bool = True,
        **fields: Any,
    ) -> ModelJob:
        """Register a fitted estimator with the data frame that it was trained on.

        The frame may be pandas, polars or Arrow, or a folder of Parquet parts, and each may be the
        path of a file. A URI stands in for a table that the service reads by itself. `fields` are
        the other fields of `POST /v1/models`, such as `id_column` and `threshold`.

        A model with several outputs has `label_columns`, in the order that it was trained with.

        The model may also be a PyTorch module, or the folder of a `transformers` classifier.
        `base_model` is that network before its fine-tuning, which judges the labels better.

        A language model is its folder, or a PEFT adapter's with `base_model`. Its table has the
        columns `prompt` and `completion`, or `messages`, unless others are named.
        """
        uris = {"training_data_uri": training_data_uri, "holdout_data_uri": holdout_data_uri}
        labels = {"label_column": label_column, "label_columns": label_columns}
        fields = {"name": name, **labels, **uris, **fields}
        uploads = {"model": model, "training_data": training_data, "holdout_data": holdout_data}
        with _form(fields, uploads | {"base_model": base_model}) as form:
            return self._transport.job(ModelJob, "POST", path_of("models"), wait, **form)

    def set_holdout(
        self,
        model_id: str,
        holdout_data: Any = None,
        *,
        holdout_data_uri: FilePath | None = None,
        wait: bool = True,
    ) -> HoldoutJob:
        """Give a version fresh labelled data, as `register` takes it, to be judged on from now."""
        if (holdout_data is None) == (holdout_data_uri is None):
            raise InputError("Give either holdout_data or holdout_data_uri.", "holdout_data")
        path = self._model_path(model_id, "holdout")
        with _form({"holdout_data_uri": holdout_data_uri}, {"holdout_data": holdout_data}) as form:
            return self._transport.job(HoldoutJob, "PUT", path, wait, **form)

    def earlier_holdouts(self, model_id: str) -> list[Holdout]:
        """The holdouts that a version has had besides the one that stands, newest first."""
        return list(self._transport.items(Holdout, self._model_path(model_id, "earlier-holdouts")))

    def restore_holdout(self, model_id: str, holdout_id: str, *, wait: bool = True) -> HoldoutJob:
        """Judge a version on one of its `earlier_holdouts` again. It keeps its id."""
        path, body = self._model_path(model_id, "holdout", "restore"), {"holdout_id": holdout_id}
        return self._transport.job(HoldoutJob, "POST", path, wait, json=body)

    def model(self, model_id: str, *, wait: bool = False) -> ModelJob:
        """One version, by `name:version`, a name for its newest registration, or an MLflow URI."""
        return self._transport.job(ModelJob, "GET", self._model_path(model_id), wait)

    def models(self, name: str | None = None) -> list[ModelJob]:
        """Newest first."""
        return list(self._transport.items(ModelJob, path_of("models"), name=name))

    def refit(
        self, model_id: str, *, learn_from_reviews: bool = False, wait: bool = True
    ) -> ModelJob:
        """Train the next version on the corrected table. `result.refit` says what that did.

        With `learn_from_reviews`, what the reviews show is extended to other rows, if that helps.
        """
        path, body = self._model_path(model_id, "refit"), {"learn_from_reviews": learn_from_reviews}
        return self._transport.job(ModelJob, "POST", path, wait, json=body)

    def save_model(self, model_id: str, path: FilePath) -> None:
        """Save the model in the format that it was registered in.

        A network's folder is saved as a new folder, or as a zip if the path ends in `.zip`.
        A bare name is refused if there is a newer refit, since it might mean either.
        """
        if ":" not in model_id:
            self._refuse_if_refitted(model_id)
        self._transport.download(self._model_path(model_id, "file"), Path(path), {}, _place_model)

    def _refuse_if_refitted(self, name: str) -> None:
        versions = self._transport.items(ModelJob, path_of("models"), name=name)
        newest = next((own for own in versions if own.status == "succeeded"), None)
        if newest is not None and newest.parent is not None:
            raise InputError(
                f"Say which version to save: the refit {newest.id}, or {newest.parent}, which it "
                "came from.",
                "model_id",
                name,
            )

    def _model_path(self, model_id: str, *rest: str) -> str:
        """A registry's URI cannot stand in a path, so it is looked up first."""
        if ":/" in model_id:
            model_id = next(self._transport.items(ModelJob, path_of("models"), source=model_id)).id
        return path_of("models", model_id, *rest)


def _place_model(download: Path, target: Path) -> None:
    if holds_folder(download):
        with TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
            unbounded = TableLimits(unpacked_bytes=sys.maxsize)
            folder = unpack(download, Path(scratch, "model"), "model", unbounded)
            if target.suffix.lower() != ".zip":
                folder.rename(target)
                return
            pack([folder], download)
    download.replace(target)


@contextmanager
def _form(fields: Mapping[str, Any], uploads: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Without what is None. The files are open for as long as the block runs."""
    with ExitStack() as stack:
        yield {
            "data": {key: _form_value(value) for key, value in fields.items() if value is not None},
            "files": {
                field: (field, stack.enter_context(as_file(content, field)))
                for field, content in uploads.items()
                if content is not None
            },
        }


def _form_value(value: Any) -> str | Sequence[str]:
    value = plain(list(value) if isinstance(value, pd.Index | pd.Series) else value)
    return [str(item) for item in value] if isinstance(value, list) else str(value)
