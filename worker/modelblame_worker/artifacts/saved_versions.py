"""Which libraries wrote a model's file, and in which versions, read without loading it.

No library promises to read what a later version of itself wrote. XGBoost 3.0, for one, loads a file
of 3.2 without complaint and then predicts other values.
"""

import re
import zipfile
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import IO

from joblib.compressor import _COMPRESSORS

from modelblame.adapters import ADAPTERS
from modelblame.data.files.readers.limits import TableLimits
from modelblame.errors import LimitError, ModelError

_BLOCK_BYTES, _OVERLAP_BYTES = 2**22, 500
#: The libraries whose objects a pickle may hold, by the names that they are imported under.
_PICKLED = (*ADAPTERS, "numpy", "scipy", "pandas", "cloudpickle")


#: How each library marks what it saves: a pattern whose groups are the parts of the version, and
#: how many of those parts must not be newer than the reader's.
_STAMPS = {
    "sklearn": (rb"_sklearn_version.{1,400}?(\d+)\.(\d+)(?:\.(\d+))?", 2),
    # In UBJSON each part is one byte, and in JSON it is written out.
    "xgboost": (
        rb"version(?:\[#L\0{7}\x03i([\0-\x1f])i([\0-\x1f])i([\0-\x1f])"
        rb'|":\s*\[\s*(\d+),\s*(\d+),\s*(\d+)\s*\]\s*\}\s*\Z)',
        2,
    ),
    "catboost": (rb"Branch: (?:tags|heads)/v(\d+)\.(\d+)(?:\.(\d+))?", 2),
    # It gives only the version of its format, which follows its own major version.
    "lightgbm": (rb"tree(?:\r?\n|\\n)version=v(\d+)", 1),
    # Weights are plain arrays, but a major version renames the settings in a config.
    "transformers": (rb'"transformers_version":\s*"(\d+)\.(\d+)\.(\d+)', 1),
}


def saved_versions(path: Path, kind: str, limits: TableLimits, field: str) -> dict[str, str | None]:
    """By import name, the libraries in a file, each with its version if the file gives one.

    `kind` is the file's format. This also bounds the size that the file unpacks to.
    """
    pickled = kind in ("joblib", "torch", "skops")
    found: dict[str, str | None] = {kind: None} if kind in (*ADAPTERS, "skops") else {}
    versions: dict[str, str] = {}
    try:
        for block in _blocks(path, kind, limits, field):
            if pickled:
                found |= {name: None for name in _PICKLED if f"{name}.".encode() in block}
            for name, (pattern, _) in _STAMPS.items():
                if name not in versions and (match := re.search(pattern, block, re.DOTALL)):
                    parts = (part for part in match.groups() if part is not None)
                    versions[name] = ".".join(str(int(p) if p.isdigit() else p[0]) for p in parts)
    except LimitError:
        raise
    except Exception:  # noqa: BLE001 - a damaged file gets its message when it is loaded
        return {}
    return {name: versions.get(name) for name in found}


def refuse_newer(saved: dict[str, str | None], field: str) -> None:
    for library, version in saved.items():
        if version is None or (own := installed(library)) is None:
            continue
        _, parts = _STAMPS[library]
        if _numbers(version)[:parts] > _numbers(own.version)[:parts]:
            name = project_of(own.name)
            raise ModelError(
                f"The {field} was saved by {name} {version}, and this worker has {own.version}, "
                "which may load it and predict other values. Install that version on the workers, "
                f"register it with a runtime that has it, or save it with {name} {own.version}.",
                field,
            )


@cache
def installed(library: str) -> metadata.Distribution | None:
    """The distribution that provides an import name here, such as xgboost-cpu for xgboost."""
    return next(map(metadata.distribution, _distributions().get(library, ())), None)


def project_of(distribution: str) -> str:
    """One name for all the builds of a project: `xgboost` for `XGBoost_cpu` and `xgboost-cu12`."""
    return re.sub(r"-(cpu|cu\d+)$", "", re.sub(r"[-_.]+", "-", distribution).lower())


_distributions = cache(metadata.packages_distributions)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)]


def _blocks(path: Path, kind: str, limits: TableLimits, field: str) -> Iterator[bytes]:
    """The file's unpacked content, in blocks that overlap so that no stamp is cut in two."""
    size = 0
    for file in _contents(path, kind, limits, field):
        with file:
            last = b""
            while block := file.read(_BLOCK_BYTES):
                limits.enforce(field, unpacked_bytes=(size := size + len(block)))
                yield last + block
                last = block[-_OVERLAP_BYTES:]


def _contents(path: Path, kind: str, limits: TableLimits, field: str) -> Iterator[IO[bytes]]:
    if kind in ("skops", "torch"):
        with zipfile.ZipFile(path) as archive:
            items = archive.infolist()
            limits.enforce(field, unpacked_bytes=sum(item.file_size for item in items))
            # The rest are arrays and tensors.
            wanted = (item for item in items if item.filename.endswith((".json", ".bin", ".pkl")))
            yield from map(archive.open, wanted)
        return
    with path.open("rb") as file:
        packer = next((c for c in _COMPRESSORS.values() if file.peek(8).startswith(c.prefix)), None)
        yield file if packer is None else packer.decompressor_file(file)
