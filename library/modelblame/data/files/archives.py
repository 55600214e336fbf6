"""A network's folder as one file: packed for sending, and unpacked without trusting it."""

import errno
import shutil
import stat
import tarfile
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, cast

from modelblame.data.files.readers.limits import TableLimits
from modelblame.errors import InputError, ModelError, cause, listing, show

#: A whole network has the first, and a PEFT adapter the second.
CONFIGS = ("config.json", "adapter_config.json")
#: Weights, settings and vocabularies. A trainer's state and other formats of weights stay behind.
_SUFFIXES = (".safetensors", ".json", ".txt", ".model", ".codes", ".spm", ".tokenizer", ".jinja")
_MOST_MEMBERS = 10_000
#: These mean a full or failing disk, and not a damaged archive.
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EIO)


def pack(folders: Iterable[Path], file: IO[bytes] | Path) -> None:
    """Zip the files that a network needs. If two folders share a file name, the later wins."""
    files = {path.name: path for folder in folders for path in folder.iterdir() if path.is_file()}
    with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        for name, path in sorted(files.items()):
            if _is_needed(name):
                archive.write(path, name)


def zipped_names(path: Path) -> list[str] | None:
    """None unless the file is a zip from its first byte."""
    with path.open("rb") as file, suppress(zipfile.BadZipFile, ValueError, NotImplementedError):
        return zipfile.ZipFile(file).namelist() if file.read(2) == b"PK" else None
    return None


def holds_folder(path: Path) -> bool:
    """Whether it is a tar, or a zip other than those that skops and `torch.save` write."""
    if (names := zipped_names(path)) is not None:
        return "schema.json" not in names and not is_saved_by_torch(names)
    with suppress(EOFError):
        return tarfile.is_tarfile(path)
    return False


def is_saved_by_torch(names: list[str]) -> bool:
    return any(name.partition("/")[2] == "data.pkl" for name in names)


def unpack(
    path: Path, target: Path, field: str, limits: TableLimits, only_configs: bool = False
) -> Path:
    """Gives the network's folder, which is `target` or lies in it.

    The whole archive is checked before anything is written.
    """
    members = _Members(field, limits)
    try:
        if zipped_names(path) is not None:
            with zipfile.ZipFile(path) as zipped:
                for item in zipped.infolist():
                    kind = stat.S_IFMT(item.external_attr >> 16)
                    is_plain = kind in (0, stat.S_IFREG, stat.S_IFDIR)
                    members.add(item.filename, item.file_size, is_plain, item.is_dir())
                zipped.extractall(target, members.needed(only_configs))
        else:
            with tarfile.open(path) as tar:
                for entry in tar:
                    is_plain = entry.isfile() or entry.isdir()
                    members.add(entry.name, entry.size, is_plain, entry.isdir())
                for name in members.needed(only_configs):
                    _copy_out(tar, name, target / name)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
            raise
        raise ModelError(
            f"The archive of {field} is damaged ({cause(error)}). Pack it again.", field
        ) from error
    return target / members.root()


def _copy_out(tar: tarfile.TarFile, name: str, path: Path) -> None:
    """Its bytes alone, without owner or mode. Python has no filter for that before 3.11.4."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with cast(IO[bytes], tar.extractfile(name)) as source, path.open("wb") as file:
        shutil.copyfileobj(source, file)


class _Members:
    def __init__(self, field: str, limits: TableLimits) -> None:
        self.field, self.limits = field, limits
        self._files: dict[str, PurePosixPath] = {}
        self._count = self._size = 0

    def add(self, name: str, size: int, is_plain: bool, is_folder: bool) -> None:
        strictest = PureWindowsPath(name)  # It knows both separators, and drives.
        if strictest.anchor or ".." in strictest.parts:
            raise self._refusal(f"holds {show(name)}, which lies outside its folder")
        if not is_plain or size < 0:
            raise self._refusal(
                f"holds {show(name)}, which is a link or a device. Pack the files themselves, as "
                "tar --dereference --hard-dereference does"
            )
        self._count, self._size = self._count + 1, self._size + size
        if self._count > _MOST_MEMBERS:
            raise self._refusal(f"holds more than {_MOST_MEMBERS:,} files. Pack only the network's")
        self.limits.enforce(self.field, unpacked_bytes=self._size)
        if not is_folder:
            self._files[name] = PurePosixPath(name)

    def root(self) -> PurePosixPath:
        """The outermost folder with a config. Checkpoints may lie further in."""
        found = {path.parent for path in self._files.values() if path.name in CONFIGS}
        if not found:
            raise self._refusal("has no config.json. Pack the folder that save_pretrained wrote")
        depth = min(len(folder.parts) for folder in found)
        outermost = sorted(folder for folder in found if len(folder.parts) == depth)
        if len(outermost) > 1:
            raise self._refusal(f"holds several networks, {listing(map(str, outermost))}. Pack one")
        return outermost[0]

    def needed(self, only_configs: bool) -> list[str]:
        root, wanted = self.root(), CONFIGS.__contains__ if only_configs else _is_needed
        return [n for n, path in self._files.items() if path.parent == root and wanted(path.name)]

    def _refusal(self, why: str) -> ModelError:
        return ModelError(f"The archive of {self.field} {why}.", self.field)


def _is_needed(name: str) -> bool:
    return name.endswith(_SUFFIXES) and not name.startswith(".")
