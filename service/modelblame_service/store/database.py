"""Transactions and migrations, on SQLite or PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url, text
from sqlalchemy.orm import Session

from modelblame.errors import InputError

_WRITER_LOCK = int.from_bytes(b"mblame")


class Database:
    """Writers take turns, on either database, so a check and the write after it are atomic."""

    def __init__(self, location: str | Path, durable: bool = True) -> None:
        """Unless `durable`, a power cut may undo SQLite's last commits, each one whole.

        That suits a worker, whose job then runs again, and spares it a wait for the disk.
        """
        self.engine = _engine(location, durable)
        self._sqlite = self.engine.dialect.name == "sqlite"

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with Session(self.engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        with Session(self.engine, expire_on_commit=False) as session, session.begin():
            lock = f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})"
            session.execute(text("BEGIN IMMEDIATE" if self._sqlite else lock))
            yield session

    def disconnect(self) -> None:
        """Call before a fork. Two processes must never share a connection."""
        self.engine.dispose()

    def migrate(self) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        config.set_main_option("script_location", "modelblame_service.store:migrations")
        with self.writing() as session:
            config.attributes["connection"] = session.connection()
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise InputError(
                    f"A newer modelblame wrote this database ({error}). Upgrade modelblame."
                ) from error


def _engine(location: str | Path, durable: bool) -> Engine:
    url = (
        URL.create("sqlite", database=str(location))
        if isinstance(location, Path)
        else make_url(location)
    )
    # Errors would otherwise quote their statement's parameters, which hold users' rows.
    pool: dict[str, Any] = {"pool_size": 8, "max_overflow": 8, "hide_parameters": True}
    if url.get_backend_name() != "sqlite":
        if url.drivername in ("postgres", "postgresql"):
            url = url.set(drivername="postgresql+psycopg")
        return create_engine(url, pool_pre_ping=True, connect_args={"connect_timeout": 5}, **pool)
    engine = create_engine(url, connect_args={"timeout": 30, "isolation_level": None}, **pool)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, record: Any) -> None:
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")

    return engine
