"""Load and save a model's file, and say what to do when it does not load."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
import sklearn
from joblib.compressor import _COMPRESSORS

from modelblame.adapters import ADAPTERS, NATIVE_FORMATS
from modelblame.data.readers.formats import TableLimits
from modelblame.errors import InputError, LimitError, ModelError, cause, listing
from modelblame.model.native import NativeBooster
from modelblame_worker.artifacts.trusted_types import TRUSTED_TYPES
from modelblame_worker.context import JobContext

_SAVED_VERSION = re.compile(rb"_sklearn_version.{1,400}?(\d+\.\d+(?:\.\d+)?)", re.DOTALL)


@dataclass(frozen=True)
class Loaded:
    model: Any
    format: str
    warnings: list[str]


@contextmanager
def opened(job: JobContext) -> Iterator[Loaded]:
    """Errors in the block are explained too: an old model often loads, and fails only when used."""
    settings = job.backend.settings
    path = job.backend.artifacts.path(job.model.artifact("model"))
    kind = format_of(path)
    if kind == "joblib" and not settings.allow_pickle:
        raise ModelError(
            "This service refuses pickled models (MODELBLAME_ALLOW_PICKLE). Send a skops file, or "
            "the boosting library's own format."
        )
    saved = _saved_version(path, kind, TableLimits(unpacked_bytes=settings.max_unpacked_bytes))
    gap = saved and saved.split(".")[:2] != sklearn.__version__.split(".")[:2]
    versions = f"was saved by scikit-learn {saved}, and this worker has {sklearn.__version__}"
    try:
        yield Loaded(_load(path, kind), kind, [f"The model {versions}."] if gap else [])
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


def stored_format(job: JobContext) -> str:
    return format_of(job.backend.artifacts.path(job.model.artifact("model")))


def save(job: JobContext, model: Any, kind: str) -> None:
    """A refit keeps its parent's format, so whatever loaded that loads this."""
    with job.backend.artifacts.writing(job.model.artifact("model")) as path:
        _SAVERS[kind](model.booster if isinstance(model, NativeBooster) else model, path)


def format_of(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(8)
    prefixes = {b"PK": "skops", **{adapter.magic: name for name, adapter in NATIVE_FORMATS.items()}}
    return next((kind for prefix, kind in prefixes.items() if start.startswith(prefix)), "joblib")


def _load(path: Path, kind: str) -> Any:
    try:
        return _LOADERS[kind](path)
    except (ModelError, MemoryError):
        raise
    except (ImportError, AttributeError) as error:
        module = (getattr(error, "name", None) or "").partition(".")[0]
        if isinstance(error, ImportError) and module in ADAPTERS:
            remedy = f"Install modelblame with the extra [{module}] on the workers"
        else:
            remedy = (
                "Install that code on the workers, or register the model with a runtime that has "
                "it. Code defined in a script or notebook comes along if the model is saved "
                "with cloudpickle, or given to Client.register as an object"
            )
        raise ModelError(
            f"The model needs code that this worker lacks ({cause(error)}). {remedy}."
        ) from error
    except (Exception, SystemExit) as error:
        raise ModelError(
            f"The model's file is damaged, or is not a {kind} file ({cause(error)}). Save it again "
            "with joblib or skops, or in the boosting library's own format."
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
    **{name: adapter.load for name, adapter in NATIVE_FORMATS.items()},
}


def _save_skops(model: Any, path: Path) -> None:
    import skops.io

    skops.io.dump(model, path)


_SAVERS: dict[str, Callable[[Any, Path], object]] = {
    # A plain pickle, which joblib and MLflow both read.
    "joblib": lambda model, path: path.write_bytes(cloudpickle.dumps(model)),
    "skops": _save_skops,
    **{name: adapter.save for name, adapter in NATIVE_FORMATS.items()},
}


def _saved_version(path: Path, kind: str, limits: TableLimits) -> str | None:
    """Read the version without loading the model, which may be impossible. Also bounds its size."""
    found, size, last = None, 0, b""
    try:
        with _unpacked(path, kind, limits) as file:
            while block := file.read(2**22):
                limits.enforce("model", unpacked_bytes=(size := size + len(block)))
                found, last = found or _SAVED_VERSION.search(last + block), block[-500:]
    except LimitError:
        raise
    except Exception:  # noqa: BLE001 - a damaged file gets its message when it is loaded
        return None
    return found[1].decode() if found else None


def _unpacked(path: Path, kind: str, limits: TableLimits) -> Any:
    if kind == "skops":
        archive = zipfile.ZipFile(path)
        limits.enforce("model", unpacked_bytes=sum(item.file_size for item in archive.infolist()))
        return archive.open("schema.json")
    file = path.open("rb")
    packer = next((c for c in _COMPRESSORS.values() if file.peek(8).startswith(c.prefix)), None)
    return file if packer is None else packer.decompressor_file(file)
