"""The data folder, where a local service leaves its address and admin token for clients."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path

TOKEN_FILE = "admin-token"
URL_FILE = "url"
_DEFAULT_URL = "http://127.0.0.1:8000"


def default_data_dir() -> Path:
    return Path(os.environ.get("MODELBLAME_DATA_DIR") or user_data_path("modelblame"))


def find_url(data_dir: Path) -> str:
    return os.environ.get("MODELBLAME_URL") or _read(data_dir / URL_FILE) or _DEFAULT_URL


def find_token(data_dir: Path, url: str) -> str | None:
    """The stored admin token is never sent to another machine."""
    given = os.environ.get("MODELBLAME_TOKEN") or os.environ.get("MODELBLAME_ADMIN_TOKEN")
    return given or (_read(data_dir / TOKEN_FILE) if is_local(url) else None)


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "::1", "localhost")


def _read(path: Path) -> str | None:
    return path.read_text().strip() if path.is_file() else None
