"""Merge a day's small files, so that reading costs the same however the rows were batched."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import func, select

from modelblame_service.domain.traffic import files
from modelblame_service.domain.traffic.columns import stacked
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import TrafficFileRecord as File
from modelblame_service.store.tables import now

#: A file that takes this much memory is left alone.
_LARGE_BYTES = 2**24
#: Fewer files than this are merged only once their day has been quiet for a while.
_MANY, _QUIET = 16, timedelta(minutes=10)
_MOST_FILES, _MOST_CELLS = 1000, 2**24


def compact(backend: Backend) -> bool:
    """Merge once for each day that needs it. Returns whether anything was merged."""
    is_small, count = File.unpacked_size < _LARGE_BYTES, func.count()
    group = File.name, File.day, File.only_labels
    is_due = (count >= _MANY) | ((count > 1) & (func.max(File.received_at) < now() - _QUIET))
    with backend.database.reading() as session:
        due = session.execute(select(*group).where(is_small).group_by(*group).having(is_due)).all()
    merged = False
    for name, day, only_labels in due:
        own = File.day == day, File.only_labels == only_labels
        if small := _first_run(files.listed(backend, name, is_small, *own)):
            with suppress(FileNotFoundError):  # Another process is merging them too.
                rows = stacked([files.read(backend, file) for file in small])
                new = files.write(backend, name, day, rows, received_at=small[-1].received_at)
                files.replace(backend, small, [new])
                merged = True
    return merged


def _first_run(small: Sequence[File]) -> list[File]:
    """The first two or more files in a row that fit in memory together, with all their columns."""
    run, rows, size, columns = list[File](), 0, 0, set[str]()
    for file in small:
        rows, size, columns = rows + file.rows, size + file.unpacked_size, {*columns, *file.columns}
        if size > 4 * _LARGE_BYTES or rows * len(columns) > _MOST_CELLS or len(run) == _MOST_FILES:
            if len(run) > 1:
                break
            run, rows, size, columns = [], file.rows, file.unpacked_size, set(file.columns)
        run.append(file)
    return run if len(run) > 1 else []
