"""Load and save a model's file, and say what to do when it does not load."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import sklearn

from modelblame.adapters import ADAPTERS, NATIVE_FORMATS, NETWORK_LIBRARIES
from modelblame.adapters.pytorch import files as torch_files
from modelblame.adapters.transformers.causal import (
    CausalModel,
    is_language_folder,
    load_language_model,
)
from modelblame.adapters.transformers.folders import load_base_folder, load_folder, replace_weights
from modelblame.client import pickling
from modelblame.data.files import archives
from modelblame.errors import InputError, LimitError, ModelError, cause, listing
from modelblame.model.native import NativeBooster
from modelblame.pieces import scratch_folder
from modelblame_worker.artifacts.saved_versions import refuse_newer, saved_versions
from modelblame_worker.artifacts.tables import limits_of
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
    """Load the model. Errors in the block get a hint too, as an old model may fail only in use."""
    with _unpacked(job, "model") as (path, kind):
        saved = _check(job, path, kind, "model").get("sklearn")
        network = load_folder(path) if kind == "folder" else None
    gap = saved and saved.split(".")[:2] != sklearn.__version__.split(".")[:2]
    versions = f"was saved by scikit-learn {saved}, and this worker has {sklearn.__version__}"
    try:
        model = network if kind == "folder" else _load(path, kind, "model")
        yield Loaded(model, kind, [f"The model {versions}."] if gap else [])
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
    with _unpacked(job, BASE) as (path, kind):
        _check(job, path, kind, BASE)
        return load_base_folder(path) if kind == "folder" else _load(path, kind, BASE)


def holds_language_model(job: JobContext) -> bool:
    if format_of(path := job.backend.artifacts.path(job.model.artifact("model"))) != "folder":
        return False
    with scratch_folder() as scratch:
        configs = archives.unpack(path, scratch, "model", limits_of(job), only_configs=True)
        return is_language_folder(configs)


def load_language(job: JobContext) -> CausalModel:
    """With its base, if it came with one."""
    with ExitStack() as stack:
        folders = {}
        for field in ("model", BASE):
            if field == "model" or job.backend.artifacts.exists(job.model.artifact(field)):
                folders[field], kind = stack.enter_context(_unpacked(job, field))
                if kind != "folder":
                    raise ModelError(f"Send {field} as its folder, in a zip or tar.", field)
                _check(job, folders[field], kind, field)
        device = job.backend.settings.device
        model = load_language_model(folders["model"], folders.get(BASE), device)
    # Later processes then inherit its code, which takes seconds to import.
    job.cache.modules.add(class_of(model).__module__)
    return model


def class_of(model: CausalModel) -> type:
    """The network's own, under any adapter."""
    module = model.module
    return type(module.get_base_model() if hasattr(module, "peft_config") else module)


def save_refit(job: JobContext, model: Any, parent: JobContext) -> None:
    """Save it in its parent's format, and copy the parent's base model if there is one."""
    artifacts = job.backend.artifacts
    with (
        artifacts.writing(job.model.artifact("model")) as path,
        _unpacked(parent, "model") as (original, kind),
    ):
        if kind == "folder":
            replace_weights(original, model)
            archives.pack([original], path)
        else:
            _SAVERS[kind](model.booster if isinstance(model, NativeBooster) else model, path)
    if artifacts.exists(base := parent.model.artifact(BASE)):
        with artifacts.writing(job.model.artifact(BASE)) as path:
            shutil.copyfile(artifacts.path(base), path)


def writers_of(job: JobContext) -> dict[str, str | None]:
    """The libraries that wrote the model's file, as `saved_versions` gives them."""
    with _unpacked(job, "model") as (path, kind):
        return _writers(job, path, kind, "model") | ({"torch": None} if kind == "folder" else {})


def _writers(job: JobContext, path: Path, kind: str, field: str) -> dict[str, str | None]:
    if kind == "folder":
        path, kind = path / "config.json", "transformers"
    return saved_versions(path, kind, limits_of(job), field)


def format_of(path: Path) -> str:
    if archives.holds_folder(path):
        return "folder"
    if archives.is_saved_by_torch(archives.zipped_names(path) or []):
        return "torch"
    with path.open("rb") as file:
        start = file.read(8)
    prefixes = {b"PK": "skops", **{adapter.magic: name for name, adapter in NATIVE_FORMATS.items()}}
    return next((kind for prefix, kind in prefixes.items() if start.startswith(prefix)), "joblib")


def _check(job: JobContext, path: Path, kind: str, field: str) -> dict[str, str | None]:
    """Refuse a forbidden pickle, or a file from a newer library. Returns the file's writers."""
    if kind in _PICKLES and not job.backend.settings.allow_pickle:
        raise ModelError(
            "This service refuses pickled models (MODELBLAME_ALLOW_PICKLE). Send a skops file, "
            "the boosting library's own format, or a transformers folder.",
            field,
        )
    refuse_newer(writers := _writers(job, path, kind, field), field)
    return writers


@contextmanager
def _unpacked(job: JobContext, field: str) -> Iterator[tuple[Path, str]]:
    """An upload's path and format. An archive is unpacked into a temporary folder."""
    path = job.backend.artifacts.path(job.model.artifact(field))
    if (kind := format_of(path)) != "folder":
        yield path, kind
        return
    with scratch_folder() as scratch:
        yield archives.unpack(path, scratch, field, limits_of(job)), kind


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
