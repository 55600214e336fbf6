"""Files that are written whole and never changed, in a folder or any store that fsspec reaches."""

import errno
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from modelblame.errors import ModelblameError
from modelblame.scratch import removed_if_killed
from modelblame_service.problems import Refused, Unavailable

_DRAFT_SECONDS = 24 * 3600


@contextmanager
def remote_trouble(subject: str) -> Iterator[None]:
    """A remote store's trouble is worth another try, unless the store has said no."""
    try:
        yield
    except (ImportError, PermissionError) as error:
        raise Refused(
            f"{subject} cannot be used ({type(error).__name__}). Check its "
            "credentials, and that modelblame is installed with the extra [s3]."
        ) from error
    except (FileNotFoundError, ModelblameError):
        raise
    except Exception as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise
        raise Unavailable(f"{subject} is not answering ({type(error).__name__}).") from error


class Artifacts:
    """Readers get a local path, to memory-map. For a remote store, that is a cached copy."""

    def __init__(self, location: str | Path, cache: Path, cache_bytes: int) -> None:
        self._location, self._cache_bytes = str(location), cache_bytes
        protocol, path = fsspec.core.split_protocol(self._location)
        self._remote = protocol not in (None, *LocalFileSystem.protocol)
        self._folder = cache if self._remote else Path(path).resolve()

    @contextmanager
    def _store(self) -> Iterator[tuple[Any, str]]:
        """The remote store and its root."""
        with remote_trouble("The artifact store"):
            # fsspec keeps one client for each process, so a forked job never shares its parent's.
            store, root = fsspec.url_to_fs(self._location, use_listings_cache=False)
            yield store, root.rstrip("/")

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield a path to write. The artifact appears only if the block ends well."""
        with self._draft(name) as draft:
            yield draft
            if self._remote:
                with self._store() as (store, root):
                    store.put_file(str(draft), f"{root}/{name}")

    def put(self, name: str, content: bytes) -> None:
        """Write an artifact, and leave no copy of it in the cache."""
        if self._remote:
            with self._store() as (store, root):
                store.pipe_file(f"{root}/{name}", content)
        else:
            with self._draft(name) as draft:
                draft.write_bytes(content)

    @contextmanager
    def reading(self, name: str) -> Iterator[IO[bytes]]:
        """Yield an open artifact. Only the bytes that are read are fetched, and none is cached."""
        if self._remote:
            with (
                self._store() as (store, root),
                store.open(f"{root}/{name}", cache_type="none") as file,
            ):
                yield file
        else:
            with (self._folder / name).open("rb") as file:
                yield file

    def path(self, name: str) -> Path:
        """Raises FileNotFoundError if there is no such artifact."""
        path = self._folder / name
        if self._remote and not path.exists():
            with self._draft(name) as draft, self._store() as (store, root):
                store.get_file(f"{root}/{name}", str(draft))
        if self._remote:
            os.utime(path)
        return path.resolve(strict=True)

    def read(self, name: str, start: int, size: int) -> bytes:
        """Some of an artifact's bytes, for which no more is fetched."""
        if not self._remote:
            with self.path(name).open("rb") as file:
                file.seek(start)
                return file.read(size)
        with self._store() as (store, root):
            return bytes(store.cat_file(f"{root}/{name}", start=start, end=start + size))

    def exists(self, name: str) -> bool:
        if not self._remote:
            return (self._folder / name).exists()
        with self._store() as (store, root), suppress(FileNotFoundError):
            return bool(store.info(f"{root}/{name}"))
        return False

    def names(self, folder: str = "") -> list[str]:
        """What a folder holds, or else the folders."""
        with suppress(FileNotFoundError):
            if not self._remote:
                return [path.name for path in (self._folder / folder).iterdir()]
            with self._store() as (store, root):
                return [Path(path).name for path in store.ls(f"{root}/{folder}", detail=False)]
        return []

    def delete(self, name: str) -> None:
        """One artifact, or a folder of them."""
        if (path := self._folder / name).is_file():
            path.unlink(missing_ok=True)
        shutil.rmtree(path, ignore_errors=True)
        if self._remote:
            with suppress(FileNotFoundError), self._store() as (store, root):
                store.rm(f"{root}/{name}", recursive=True)

    def drop_abandoned_drafts(self) -> None:
        """Those that were half written when a whole machine or container died."""
        for draft in self._folder.glob("*/.*.draft"):
            with suppress(FileNotFoundError):
                if draft.stat().st_mtime < time.time() - _DRAFT_SECONDS:
                    draft.unlink()

    @contextmanager
    def _draft(self, name: str) -> Iterator[Path]:
        path = self._folder / name
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid.uuid4().hex}.draft")
        with removed_if_killed(draft):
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
