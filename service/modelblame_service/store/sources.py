"""The files that a request may name by URI: those under the operator's prefixes."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import fsspec

from modelblame.contract.locations import Location
from modelblame.data.files.readers.folders import is_ignored, join_parts, refuse_logged_tables
from modelblame.data.files.readers.limits import TableLimits
from modelblame.errors import InputError, show
from modelblame.pieces import scratch_folder
from modelblame_service.problems import Forbidden, Unavailable, within_limit
from modelblame_service.settings import Settings
from modelblame_service.store.artifacts import remote_trouble

_BLOCK_BYTES = 2**24


@dataclass(frozen=True)
class File:
    location: Location
    size: int
    #: Its path within the folder that was named. Empty if the file itself was named.
    part: str


class Source:
    """The file or folder that one field names. Making one refuses what may not be read."""

    def __init__(self, prefixes: Sequence[str], uri: str, field: str) -> None:
        self._prefixes, self.field = [*map(Location.parse, prefixes)], field
        if not prefixes:
            raise Forbidden(
                f"{field} cannot be read, as MODELBLAME_DATA_SOURCES is not set. Upload the "
                "table, or have its folder listed there.",
                field,
            )
        self._real_prefixes = [*map(_real, self._prefixes)]
        self.location = self._parse(uri)
        # By its spelling first, so that nothing outside is so much as looked at.
        if not any(own.holds(self.location) for own in self._prefixes + self._real_prefixes):
            raise self._outside(self.location)
        self._checked(self.location)

    def files(self) -> list[File]:
        """The file itself, or a folder's parts."""
        with self._reading(self.location):
            found = self._objects() if self.location.remote else self._walk(self.location, set())
            files = list(found)
            if files and files[0].part:
                self._refuse_logged_tables()
            return files

    def copy_table(self, path: Path, settings: Settings) -> None:
        """Copy the file, or join a folder's parts into one."""
        field, files = self.field, self.files()
        if not (size := sum(file.size for file in files)):
            raise InputError(
                f"{field} is empty. Name a table, or a folder of Parquet parts.", field
            )
        within_limit(size, settings.max_upload_bytes, "bytes", field, "MAX_UPLOAD_BYTES")
        if not files[0].part:
            return self.copy(files[0], path)
        with scratch_folder() as scratch:
            folder = scratch / field
            for file in files:
                (folder / file.part).parent.mkdir(parents=True, exist_ok=True)
                self.copy(file, folder / file.part)
            return join_parts(folder, path, field, table_limits(settings))

    def copy(self, file: File, path: Path) -> None:
        with self._reading(file.location), self._open(file) as content, path.open("wb") as copy:
            while copy.tell() <= file.size and (block := content.read(_BLOCK_BYTES)):
                copy.write(block)
            if copy.tell() != file.size:
                raise self._changed()

    def _refuse_logged_tables(self) -> None:
        """A table's log lies above its parts. It is looked for only within the prefixes."""
        real = self._checked(self.location)
        above = (Location(real.remote, real.names[:n]) for n in range(len(real.names), 0, -1))
        allowed = [own for own in above if any(p.holds(own) for p in self._real_prefixes)]
        refuse_logged_tables(
            (str(own).removeprefix("s3://") for own in allowed),
            _s3() if real.remote else fsspec.filesystem("file"),
        )

    @contextmanager
    def _open(self, file: File) -> Iterator[IO[bytes]]:
        real = self._checked(file.location)
        if real.remote:  # s3fs itself refuses to mix two versions of an object.
            with _s3().open(str(real), cache_type="none") as content:
                yield content
            return
        with Path(str(real)).open("rb") as content:
            # A link may have been put in its way since it was checked.
            opened, now = os.fstat(content.fileno()), Path(str(self._checked(real))).lstat()
            if not os.path.samestat(opened, now):
                raise self._changed()
            yield content
            if os.fstat(content.fileno()).st_mtime_ns != opened.st_mtime_ns:
                raise self._changed()

    def _walk(self, location: Location, seen: set[Path]) -> Iterator[File]:
        path = Path(str(self._checked(location)))
        if path.is_file():
            yield self._file(location, path.stat().st_size)
        elif path in seen:
            raise InputError(
                f"{self.field} reaches the folder {_shown(location)} twice. Remove the link.",
                self.field,
            )
        else:
            seen.add(path)
            for entry in sorted(path.iterdir()):
                if not is_ignored(entry.name):
                    yield from self._walk(location / entry.name, seen)

    def _objects(self) -> Iterator[File]:
        store, root = _s3(), str(self.location)
        if (own := store.info(root))["type"] == "file" and own["size"]:
            yield self._file(self.location, own["size"])
            return
        for key, about in sorted(store.find(root, detail=True).items()):
            names = key.split("/")[len(self.location.names) :]
            stands_for_a_folder = key.endswith(("/", "_$folder$"))
            if not (stands_for_a_folder or any(map(is_ignored, names))):
                yield self._file(self._checked(self._parse(f"s3://{key}")), about["size"])

    def _file(self, location: Location, size: int) -> File:
        return File(location, size, "/".join(location.names[len(self.location.names) :]))

    def _parse(self, uri: str) -> Location:
        try:
            return Location.parse(uri)
        except ValueError as error:
            raise Forbidden(
                f"{self.field} cannot be read from MODELBLAME_DATA_SOURCES: {error}.", self.field
            ) from None

    def _checked(self, location: Location) -> Location:
        """Where it leads. The refusal is the same whether or not something is there."""
        real = _real(location)
        if not any(prefix.holds(real) for prefix in self._real_prefixes):
            raise self._outside(location)
        return real

    def _changed(self) -> Unavailable:
        return Unavailable(f"{self.field} changed while it was being copied.")

    def _outside(self, location: Location) -> Forbidden:
        return Forbidden(
            f"{self.field} leads outside MODELBLAME_DATA_SOURCES, at {_shown(location)}. Move "
            "the table under one of those prefixes, or upload it.",
            self.field,
        )

    @contextmanager
    def _reading(self, location: Location) -> Iterator[None]:
        try:
            if location.remote:
                with remote_trouble(f"The store of {self.field}"):
                    yield
            else:
                yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            why = "No such file or folder" if location.remote else error.strerror
            raise InputError(
                f"{self.field} cannot be read at {_shown(location)} ({why}). Check the name, and "
                "that the workers can read it.",
                self.field,
            ) from error


def table_limits(settings: Settings) -> TableLimits:
    return TableLimits(settings.max_rows, settings.max_columns, settings.max_unpacked_bytes)


def _real(location: Location) -> Location:
    """With its links followed, as far as they lead."""
    if location.remote:
        return location
    return Location(False, Path(os.path.realpath(str(location))).parts[1:])


def _s3() -> Any:
    return fsspec.filesystem("s3", use_listings_cache=False)


def _shown(location: Location) -> str:
    return show(str(location), 300)
