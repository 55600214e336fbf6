"""What a job's process keeps of recent models, so that the next job need not load it again."""

from collections import OrderedDict
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any


class Cache:
    """Loaded artifacts, for the `most` models that were used last. Jobs must not change them."""

    def __init__(self, most: int = 0) -> None:
        self._most = most
        self._models: OrderedDict[str, dict[Path, tuple[object, Any]]] = OrderedDict()
        #: Every module whose code has been loaded with an artifact in this process.
        self.modules: set[str] = set()
        #: True once something has happened in this process that a later job must not inherit.
        self.spoilt = False

    @property
    def folders(self) -> list[str]:
        return list(self._models)

    def get(self, folder: str, path: Path, load: Callable[[], Any]) -> Any:
        """A file that has been replaced since it was kept is loaded again."""
        kept = self._models.setdefault(folder, {})
        self._models.move_to_end(folder)
        if len(self._models) > self._most:
            self._models.popitem(last=False)
        status = path.stat()
        stamp = status.st_ino, status.st_size
        if path not in kept or kept[path][0] != stamp:
            kept[path] = stamp, load()
        return kept[path][1]

    def drop(self, folders: Collection[str]) -> None:
        for folder in folders:
            del self._models[folder]
