"""What every use case needs: the settings, and the three places where state lives."""

from contextlib import AbstractContextManager
from dataclasses import dataclass

from modelblame.pieces import workspace
from modelblame_service.settings import Settings
from modelblame_service.store.artifacts import Artifacts
from modelblame_service.store.broker import Broker
from modelblame_service.store.database import Database


@dataclass(frozen=True)
class Backend:
    settings: Settings
    database: Database
    artifacts: Artifacts
    #: None without Redis; workers then take their jobs straight from SQL.
    broker: Broker | None

    @classmethod
    def connect(cls, settings: Settings, durable: bool = True) -> "Backend":
        """See `Database` for `durable`."""
        folder = settings.private_data_dir().resolve()
        database_url = settings.database_url and settings.database_url.get_secret_value()
        return cls(
            settings,
            Database(database_url or folder / "modelblame.db", durable),
            Artifacts(
                settings.artifacts_url or folder / "artifacts",
                folder / "cache",
                settings.cache_bytes,
            ),
            Broker(settings.redis_url.get_secret_value()) if settings.redis_url else None,
        )

    def workspace(self) -> AbstractContextManager[None]:
        """Where a large table is worked on. The folder for temporary files may itself be memory."""
        return workspace(self.settings.data_dir, self.settings.job_memory_bytes)
