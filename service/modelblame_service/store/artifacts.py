"""Files that are written whole and never changed, in a folder or any store that fsspec reaches."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem


class Artifacts:
    """Readers get a local path, to memory-map. For a remote store, that is a cached copy."""

    def __init__(self, location: str | Path, cache: Path, cache_bytes: int) -> None:
        self._location, self._cache_bytes = str(location), cache_bytes
        protocol, path = fsspec.core.split_protocol(self._location)
        self._remote = protocol not in (None, *LocalFileSystem.protocol)
        self._folder = cache if self._remote else Path(path).resolve()

    @property
    def _store(self) -> tuple[Any, str]:
        # fsspec keeps one client for each process, so a forked job never shares its parent's.
        store, root = fsspec.url_to_fs(self._location, use_listings_cache=False)
        return store, root.rstrip("/")

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield a path to write. The artifact appears only if the block ends well."""
        with self._draft(name) as draft:
            yield draft
            if self._remote:
                store, root = self._store
                store.put_file(str(draft), f"{root}/{name}")

    def path(self, name: str) -> Path:
        """Raises FileNotFoundError if there is no such artifact."""
        path = self._folder / name
        if self._remote and not path.exists():
            store, root = self._store
            with self._draft(name) as draft:
                store.get_file(f"{root}/{name}", str(draft))
        if self._remote:
            os.utime(path)
        return path.resolve(strict=True)

    def delete(self, folder: str) -> None:
        shutil.rmtree(self._folder / folder, ignore_errors=True)
        if self._remote:
            store, root = self._store
            with suppress(FileNotFoundError):
                store.rm(f"{root}/{folder}", recursive=True)

    @contextmanager
    def _draft(self, name: str) -> Iterator[Path]:
        path = self._folder / name
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid.uuid4().hex}.draft")
        try:
            yield draft
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        if self._remote:
            self._trim(keep=path.parent)

    def _trim(self, keep: Path) -> None:
        """Drop the least recently used copies. A process that has mapped one keeps its pages."""
        files = []
        for path in self._folder.glob("*/[!.]*"):
            with suppress(FileNotFoundError):
                files.append((path.stat().st_mtime, path.stat().st_size, path))
        excess = sum(size for _, size, _ in files) - self._cache_bytes
        for _, size, path in sorted(files):
            if excess > 0 and path.parent != keep:
                path.unlink(missing_ok=True)
                excess -= size
