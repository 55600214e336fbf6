"""Traffic's Parquet files: a folder for each name and day, and a row in SQL for each file.

A file counts once its row is committed, so a batch or a rewrite takes effect whole or not at all.
Each file is sorted by key. A range of keys is then a random sample, which few row groups hold.
"""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from sqlalchemy import ColumnElement, delete, select

from modelblame.arrays import blocks
from modelblame_service.domain.traffic.columns import HIDDEN, KEY, KEY_SPACE, OWN
from modelblame_service.problems import Busy
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import digest
from modelblame_service.store.tables import TrafficFileRecord as File

T = TypeVar("T")

_PREFIX = "traffic-"
_GROUP_ROWS = 4096
_TRIES = 8
#: No request takes this long between writing a file and committing its row.
_ORPHAN_SECONDS = 6 * 3600


def listed(backend: Backend, name: str, *conditions: ColumnElement[bool]) -> list[File]:
    """Oldest first."""
    query = select(File).filter_by(name=name).where(*conditions).order_by(File.received_at)
    with backend.database.reading() as session:
        return list(session.scalars(query))


def days(backend: Backend, name: str) -> list[date]:
    """Those that have rows, oldest first."""
    query = select(File.day).filter_by(name=name, only_labels=False).distinct().order_by(File.day)
    with backend.database.reading() as session:
        return list(session.scalars(query))


def column_names(backend: Backend, name: str) -> list[str]:
    """Every column that any of a name's traffic has."""
    with backend.database.reading() as session:
        found = session.scalars(select(File.columns).filter_by(name=name).distinct()).all()
    return list(dict.fromkeys([*OWN, *(column for names in found for column in names)]))


def write(backend: Backend, name: str, day: date, rows: Any, **fields: Any) -> File:
    """Store a table. It counts only once the caller has committed the record."""
    only_labels = "served_at" not in rows.column_names
    buffer = pa.BufferOutputStream()
    pq.write_table(
        rows.sort_by(KEY),
        buffer,
        row_group_size=_GROUP_ROWS,
        write_statistics=[KEY],
        use_dictionary=[f.name for f in rows.schema if f.type == pa.string() and f.name != "id"],
    )
    content = buffer.getvalue().to_pybytes()
    artifact = f"{_PREFIX}{digest(name)[:16]}-{day}/{int(time.time())}-{uuid.uuid4().hex}.parquet"
    backend.artifacts.put(artifact, content)
    return File(
        name=name,
        day=day,
        artifact=artifact,
        only_labels=only_labels,
        rows=len(rows),
        size=len(content),
        unpacked_size=rows.nbytes,
        columns=[column for column in rows.column_names if column not in HIDDEN],
        last_served_at=None if only_labels else pc.max(rows["served_at"]).as_py(),
        **fields,
    )


def read(
    backend: Backend, file: File, columns: Iterable[str] | None = None, keys: range | None = None
) -> Any:
    """A file's rows within a range of keys, with those of these columns that it has."""
    keys = range(KEY_SPACE) if keys is None else keys
    with backend.artifacts.reading(file.artifact) as source:
        parquet = pq.ParquetFile(source, pre_buffer=True)
        names = parquet.schema_arrow.names
        place = names.index(KEY)
        spans = (
            parquet.metadata.row_group(group).column(place).statistics
            for group in range(parquet.num_row_groups)
        )
        groups = [n for n, own in enumerate(spans) if own.max >= keys.start and own.min < keys.stop]
        wanted = (
            None if columns is None else [own for own in dict.fromkeys(columns) if own in names]
        )
        rows = parquet.read_row_groups(groups, wanted, use_threads=False)
    start, stop = rows[KEY].to_numpy().searchsorted([keys.start, keys.stop])
    return rows[start:stop]


def retried(act: Callable[[], T]) -> T:
    """Run something that lists files and reads them, again if one was replaced in between."""
    for _ in range(_TRIES):
        try:
            return act()
        except FileNotFoundError:
            continue
    raise Busy("A file of this traffic is being rewritten, or is lost. Try again shortly.")


@contextmanager
def drafts(backend: Backend) -> Iterator[list[File]]:
    """Yield a list for new files. If the block fails, those that were not committed are deleted."""
    written: list[File] = []
    try:
        yield written
    except Exception:
        _drop_unlisted(backend, [file.artifact for file in written])
        raise


def replace(backend: Backend, old: Sequence[File], new: Sequence[File] = ()) -> None:
    """Raises FileNotFoundError, and changes nothing, if another process has replaced one first."""
    with drafts(backend) as written, backend.database.writing() as session:
        written += new
        for batch in blocks(len(old), 500):
            names = [file.artifact for file in old[batch]]
            gone = session.scalars(delete(File).where(File.artifact.in_(names)).returning(File.key))
            if len(gone.all()) < len(names):
                raise FileNotFoundError(names[0])
        session.add_all(new)
    discard(backend, old)


def discard(backend: Backend, files: Iterable[File]) -> None:
    for file in files:
        backend.artifacts.delete(file.artifact)


def drop_orphans(backend: Backend) -> None:
    """Delete the files that a killed process wrote and never committed, or never deleted."""
    before = time.time() - _ORPHAN_SECONDS
    for folder in backend.artifacts.names():
        if folder.startswith(_PREFIX):
            written = {own: own.partition("-")[0] for own in backend.artifacts.names(folder)}
            old = [own for own, at in written.items() if at.isdecimal() and int(at) < before]
            _drop_unlisted(backend, [f"{folder}/{own}" for own in old])


def _drop_unlisted(backend: Backend, artifacts: Sequence[str]) -> None:
    for batch in blocks(len(artifacts), 500):
        query = select(File.artifact).where(File.artifact.in_(artifacts[batch]))
        with backend.database.reading() as session:
            kept = set(session.scalars(query))
        for artifact in set(artifacts[batch]) - kept:
            backend.artifacts.delete(artifact)
