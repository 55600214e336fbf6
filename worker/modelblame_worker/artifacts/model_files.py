"""Load and save a model's file, and say what to do when it does not load."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import sklearn

from modelblame.adapters import ADAPTERS, NATIVE_FORMATS, NETWORK_LIBRARIES
from modelblame.adapters.pytorch import files as torch_files
from modelblame.adapters.transformers.folders import load_base_folder, load_folder, replace_weights
from modelblame.client import pickling
from modelblame.data.files import archives
from modelblame.data.files.readers.formats import TableLimits
from modelblame.errors import InputError, LimitError, ModelError, cause, listing
from modelblame.model.native import NativeBooster
from modelblame.pieces import scratch_folder
from modelblame_worker.artifacts.saved_versions import refuse_newer, saved_versions
from modelblame_worker.artifacts.trusted_types import TRUSTED_TYPES
from modelblame_worker.context import JobContext

BASE = "base_model"
_PICKLES = ("joblib", "torch")


@dataclass(frozen=True)
class Loaded:
    model: Any
    format: str
    warnings: list[str]


@contextmanager
def opened(job: JobContext) -> Iterator[Loaded]:
    """Errors in the block are explained too: an old model often loads, and fails only when used."""
    path, kind = _allowed(job, "model")
    if kind == "folder":
        with _folder(job, "model") as folder:
            refuse_newer(_folder_versions(job, folder, "model"), "model")
            model = load_folder(folder)
        yield Loaded(model, kind, [])
        return
    refuse_newer(writers := saved_versions(path, kind, _limits(job), "model"), "model")
    saved = writers.get("sklearn")
    gap = saved and saved.split(".")[:2] != sklearn.__version__.split(".")[:2]
    versions = f"was saved by scikit-learn {saved}, and this worker has {sklearn.__version__}"
    try:
        yield Loaded(_load(path, kind, "model"), kind, [f"The model {versions}."] if gap else [])
    except (MemoryError, OSError, LimitError):
        raise
    except Exception as error:
        if not gap or (isinstance(error, InputError) and not _blames_the_model(error)):
            raise
        raise ModelError(
            f"The model {versions}. Train and save it again with {sklearn.__version__}, or "
            f"register it with a runtime whose workers have scikit-learn=={saved}. "
            f"It failed with {cause(error.__cause__ or error)}."
        ) from error


def _blames_the_model(error: InputError) -> bool:
    return isinstance(error, ModelError) or "cannot predict" in str(error)


def load_base(job: JobContext) -> Any:
    """The network before its fine-tuning, or None if the model came without one."""
    if not job.backend.artifacts.exists(job.model.artifact(BASE)):
        return None
    path, kind = _allowed(job, BASE)
    if kind == "folder":
        with _folder(job, BASE) as folder:
            refuse_newer(_folder_versions(job, folder, BASE), BASE)
            return load_base_folder(folder)
    refuse_newer(saved_versions(path, kind, _limits(job), BASE), BASE)
    return _load(path, kind, BASE)


def save_refit(job: JobContext, model: Any, parent: JobContext) -> None:
    """It keeps its parent's format, so whatever loaded that loads this, and its parent's base."""
    artifacts = job.backend.artifacts
    kind = format_of(artifacts.path(parent.model.artifact("model")))
    with artifacts.writing(job.model.artifact("model")) as path:
        if kind == "folder":
            with _folder(parent, "model") as folder:
                replace_weights(folder, model)
                archives.pack([folder], path)
        else:
            _SAVERS[kind](model.booster if isinstance(model, NativeBooster) else model, path)
    if artifacts.exists(base := parent.model.artifact(BASE)):
        with artifacts.writing(job.model.artifact(BASE)) as path:
            shutil.copyfile(artifacts.path(base), path)


def writers_of(job: JobContext) -> dict[str, str | None]:
    """The libraries that wrote the model's file, as `saved_versions` gives them."""
    path = job.backend.artifacts.path(job.model.artifact("model"))
    if (kind := format_of(path)) != "folder":
        return saved_versions(path, kind, _limits(job), "model")
    with _folder(job, "model") as folder:
        return _folder_versions(job, folder, "model") | {"torch": None}


def _folder_versions(job: JobContext, folder: Path, field: str) -> dict[str, str | None]:
    return saved_versions(folder / "config.json", "transformers", _limits(job), field)


def format_of(path: Path) -> str:
    if archives.holds_folder(path):
        return "folder"
    if archives.is_saved_by_torch(archives.zipped_names(path) or []):
        return "torch"
    with path.open("rb") as file:
        start = file.read(8)
    prefixes = {b"PK": "skops", **{adapter.magic: name for name, adapter in NATIVE_FORMATS.items()}}
    return next((kind for prefix, kind in prefixes.items() if start.startswith(prefix)), "joblib")


def _allowed(job: JobContext, field: str) -> tuple[Path, str]:
    """An upload's path and its format, unless that needs more trust than the service gives."""
    path = job.backend.artifacts.path(job.model.artifact(field))
    if (kind := format_of(path)) in _PICKLES and not job.backend.settings.allow_pickle:
        raise ModelError(
            "This service refuses pickled models (MODELBLAME_ALLOW_PICKLE). Send a skops file, "
            "the boosting library's own format, or a transformers folder.",
            field,
        )
    return path, kind


def _limits(job: JobContext) -> TableLimits:
    return TableLimits(unpacked_bytes=job.backend.settings.max_unpacked_bytes)


@contextmanager
def _folder(job: JobContext, field: str) -> Iterator[Path]:
    path = job.backend.artifacts.path(job.model.artifact(field))
    with scratch_folder() as scratch:
        yield archives.unpack(path, scratch, field, _limits(job))


def _load(path: Path, kind: str, field: str) -> Any:
    try:
        return _LOADERS[kind](path)
    except (ModelError, MemoryError):
        raise
    except (ImportError, AttributeError) as error:
        module = (getattr(error, "name", None) or "").partition(".")[0]
        if isinstance(error, ImportError) and module in ADAPTERS:
            extra = "torch" if module in NETWORK_LIBRARIES else module
            remedy = f"Install modelblame with the extra [{extra}] on the workers"
        else:
            remedy = (
                "Install that code on the workers, or register the model with a runtime that has "
                "it. Code defined in a script or notebook comes along if the model is saved "
                "with cloudpickle, or given to Client.register as an object"
            )
        raise ModelError(
            f"The model needs code that this worker lacks ({cause(error)}). {remedy}.", field
        ) from error
    except (Exception, SystemExit) as error:
        raise ModelError(
            f"The {field}'s file is damaged, or is not a {kind} file ({cause(error)}). Save it "
            "again with joblib or skops, in its library's own format, or as a zip of its folder.",
            field,
        ) from error


def _skops(path: Path) -> Any:
    import skops.io

    if unknown := sorted(set(skops.io.get_untrusted_types(file=path)) - TRUSTED_TYPES):
        raise ModelError(
            f"The skops file holds types that modelblame does not trust: {listing(unknown)}. "
            "If you trust them, send the model as a joblib file."
        )
    return skops.io.load(path, trusted=sorted(TRUSTED_TYPES))


_LOADERS: dict[str, Callable[[Path], Any]] = {
    "joblib": joblib.load,
    "skops": _skops,
    "torch": torch_files.load,
    **{name: adapter.load for name, adapter in NATIVE_FORMATS.items()},
}


def _save_pickle(model: Any, path: Path) -> None:
    with path.open("wb") as file:
        pickling.dump(model, file)


def _save_skops(model: Any, path: Path) -> None:
    import skops.io

    skops.io.dump(model, path)


_SAVERS: dict[str, Callable[[Any, Path], object]] = {
    "joblib": _save_pickle,
    "torch": torch_files.save,
    "skops": _save_skops,
    **{name: adapter.save for name, adapter in NATIVE_FORMATS.items()},
}
