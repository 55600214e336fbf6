"""Pin a published refit to the libraries that wrote it, which may not be its parent's."""

import re
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from modelblame_worker.artifacts.saved_versions import installed, project_of

# A requirement's name and its extras. Options such as `-c constraints.txt` do not match.
_NAMED = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(\[[^]]*\])?\s*(?=$|[<>=!~;@#\\ ])")
#: Where a flavour in the MLmodel file states its library's version.
_VERSION_KEYS = {"xgboost": "xgb_version", "lightgbm": "lgb_version"}


def pin_writers(folder: Path, flavours: dict[str, Any], saved: Mapping[str, str | None]) -> None:
    """Rewrite a model's environment files, and its `flavours`. `saved` is from `saved_versions`."""
    writers: dict[str, str] = {}
    for library, version in saved.items():
        if (own := installed(library)) is None:
            continue
        # Some files give only a major version, or none.
        exact = version if version and version.count(".") == 2 else _public(own.version)
        writers[project_of(own.name)] = exact
        if library in flavours:
            flavours[library][_VERSION_KEYS.get(library, f"{library}_version")] = exact

    file = folder / "requirements.txt"
    file.write_text("\n".join(_complete(_lines(file), writers)) + "\n", "utf-8")
    if (file := folder / "constraints.txt").is_file():
        file.write_text("".join(f"{_pinned(line, writers)}\n" for line in _lines(file)), "utf-8")
    if (file := folder / "conda.yaml").is_file():
        conda = yaml.safe_load(file.read_bytes())
        needs = conda.get("dependencies") or []
        pip = [line for need in needs if isinstance(need, dict) for line in need.get("pip") or ()]
        # pip installs the writers, so conda must not ask for other versions of them.
        others = [n for n in needs if isinstance(n, str) and _project(n) not in writers]
        conda["dependencies"] = [*others, {"pip": _complete(pip, writers)}]
        file.write_text(yaml.safe_dump(conda), "utf-8")


def _lines(file: Path) -> list[str]:
    """A requirement's hashes, on the lines that continue it, stay with it."""
    return file.read_text("utf-8").replace("\\\n", " ").splitlines() if file.is_file() else []


def _complete(lines: list[str], writers: dict[str, str]) -> list[str]:
    """The parent's requirements pinned anew, and then any writer that they left out."""
    named = {_project(line) for line in lines}
    missing = [f"{name}=={version}" for name, version in writers.items() if name not in named]
    return [*(_pinned(line, writers) for line in lines), *missing]


def _pinned(line: str, writers: dict[str, str]) -> str:
    """Any other library that is installed here may have written a step of a pipeline."""
    if (named := _NAMED.match(line)) is None:
        return line
    name, extras = named[1], named[2] or ""
    if version := writers.get(project_of(name)):
        return f"{name}{extras}=={version}"
    with suppress(metadata.PackageNotFoundError):
        marker = "".join(line.partition(" --hash")[0].partition(";")[1:])
        return f"{name}{extras}=={_public(metadata.version(name))}{marker}"
    return line


def _project(line: str) -> str | None:
    return project_of(named[1]) if (named := _NAMED.match(line)) else None


def _public(version: str) -> str:
    """Without a local label such as `+cpu`, which no index serves."""
    return version.partition("+")[0]
