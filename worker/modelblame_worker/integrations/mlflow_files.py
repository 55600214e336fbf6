"""MLflow's own client, for moving files. Its loaders trust the model, so they are never used."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import yaml

from modelblame.adapters import NATIVE_FORMATS
from modelblame.data.files.archives import pack
from modelblame.data.files.pipelines import KEPT_SETTINGS, write_settings
from modelblame.errors import InputError, ModelError, listing
from modelblame.pieces import scratch_folder
from modelblame_service.outbound.mlflow_registry import Uri
from modelblame_service.problems import Conflict, Refused, Unavailable
from modelblame_service.settings import Settings

#: For each flavour that can be loaded, the key that names its file, or its folder of weights.
_FILE_KEYS = {
    "sklearn": "pickled_model",
    **dict.fromkeys(NATIVE_FORMATS, "data"),
    "transformers": "model_binary",
}
_COMPONENTS = ("processor", "feature_extractor", "image_processor", "tokenizer")
_LASTING = (
    "RESOURCE_DOES_NOT_EXIST",
    "INVALID_PARAMETER_VALUE",
    "PERMISSION_DENIED",
    "UNAUTHENTICATED",
)


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    #: Its MLmodel file.
    manifest: dict[str, Any]
    flavour: str

    @property
    def is_network(self) -> bool:
        return self.flavour == "transformers"

    @property
    def file(self) -> Path:
        """For a network, the folder of its weights."""
        name = self.manifest["flavors"][self.flavour].get(_FILE_KEYS[self.flavour])
        file = (self.path / str(name)).resolve()
        exists = file.is_dir() if self.is_network else file.is_file()
        if not (file.parent.is_relative_to(self.path.resolve()) and exists):
            raise ModelError("The MLmodel file names a model file that is not in its folder.")
        return file

    def save_as_upload(self, target: Path) -> None:
        """MLflow keeps a network's tokenizer or image processor apart from its weights."""
        if not self.is_network:
            shutil.copyfile(self.file, target)
            return
        own = self.manifest["flavors"][self.flavour]
        if "peft_adaptor" in own or _FILE_KEYS[self.flavour] not in own:
            raise ModelError(
                "The version only refers to its weights, which are never fetched. Log it with "
                "save_pretrained=True, and an adapter after merge_and_unload."
            )
        components = (self.path / "components" / name for name in _COMPONENTS)
        # MLflow passes its `model_config` to the pipeline on every call.
        config = self.manifest["flavors"].get("python_function", {}).get("config") or {}
        if settings := {name: config[name] for name in KEPT_SETTINGS if name in config}:
            write_settings(self.file, settings)
        pack([self.file, *filter(Path.is_dir, components)], target)


@dataclass(frozen=True)
class Files:
    client: Any
    scratch: Path

    def model(self, uri: Uri) -> ModelFolder:
        from mlflow.artifacts import download_artifacts

        folder = Path(download_artifacts(str(uri), dst_path=mkdtemp(dir=self.scratch)))
        try:
            manifest = yaml.safe_load((folder / "MLmodel").read_bytes())
            flavours = list(manifest["flavors"].keys())
        except (OSError, yaml.YAMLError, TypeError, KeyError, AttributeError):
            raise ModelError(
                f"{uri} has no readable MLmodel file. Log it with log_model."
            ) from None
        if not (known := [name for name in _FILE_KEYS if name in flavours]):
            raise ModelError(
                f"{uri} has the flavours {listing(flavours)}. Use one of {listing(_FILE_KEYS)}."
            )
        return ModelFolder(folder, manifest, known[0])

    def artifact(self, run_id: str, tag: str, value: str) -> Path:
        """`value` is a path among the run's artifacts, or `runs:/<id>/<path>`."""
        path = value
        if value.startswith("runs:/"):
            run_id, _, path = value.removeprefix("runs:/").partition("/")
        inside = run_id and ":" not in path and not {"", ".."} & set(path.split("/"))
        listed = (
            self.client.list_artifacts(run_id, path.rpartition("/")[0] or None) if inside else []
        )
        if not any(item.path == path and not item.is_dir for item in listed):
            raise InputError(
                f"The tag modelblame.{tag} is {value!r}, which is not a file of the run. Give its "
                "path among the run's artifacts, or runs:/<id>/<path>.",
                tag,
            )
        return Path(self.client.download_artifacts(run_id, path, mkdtemp(dir=self.scratch)))


@contextmanager
def connected(settings: Settings) -> Iterator[Files]:
    """The client is configured by the environment, which is this job's process's alone."""
    url = settings.mlflow_url.get_secret_value().rstrip("/") if settings.mlflow_url else ""
    os.environ.update(
        MLFLOW_TRACKING_URI=url,
        MLFLOW_REGISTRY_URI=url,
        MLFLOW_DISABLE_TELEMETRY="true",
        MLFLOW_HTTP_REQUEST_MAX_RETRIES="0",
        MLFLOW_HTTP_REQUEST_TIMEOUT=str(int(6 * settings.outside_seconds) + 1),
        MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false",
        MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true",
        MLFLOW_LOGGING_LEVEL="CRITICAL",
    )
    if settings.mlflow_token:
        os.environ["MLFLOW_TRACKING_TOKEN"] = settings.mlflow_token.get_secret_value()
    try:
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException
        from requests import RequestException
    except ImportError:
        raise Conflict("Install modelblame with the extra [mlflow] on the workers.") from None
    try:
        with scratch_folder() as scratch:
            yield Files(MlflowClient(url, url), scratch)
    except (MlflowException, RequestException) as error:  # Their messages quote the URL.
        if (code := getattr(error, "error_code", type(error).__name__)) in _LASTING:
            raise Refused(f"MLflow refused the request ({code}).") from error
        raise Unavailable(f"MLflow or its artifact store is not answering ({code}).") from error
