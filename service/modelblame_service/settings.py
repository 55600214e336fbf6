"""Every setting is a `MODELBLAME_*` environment variable."""

import json
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Literal, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    HttpUrl,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from modelblame.client import home
from modelblame.contract.locations import Location
from modelblame.errors import InputError

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]*$"
Name = Annotated[str, Field(pattern=NAME_PATTERN, max_length=100)]


CallbackKind = Literal[
    "model", "fix", "diagnosis", "comparison", "evaluation", "transfer", "holdout"
]


def _web_address(url: SecretStr) -> SecretStr:
    return SecretStr(str(HttpUrl(url.get_secret_value())))


def _signing_secret(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(
        r"whsec_([A-Za-z0-9+/]{4}){6,}([A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?", secret.get_secret_value()
    ):
        raise ValueError("a secret is whsec_ and then at least 24 characters of base64")
    return secret


#: It may hold a password or a key, so it is never shown.
SecretUrl = Annotated[SecretStr, AfterValidator(_web_address)]


def _listed(given: object) -> object:
    """A JSON list, or items with commas between them."""
    if not isinstance(given, str):
        return given
    if given.lstrip().startswith("["):
        return json.loads(given)
    return [item.strip() for item in given.split(",") if item.strip()]


def _prefix(text: str) -> str:
    Location.parse(text)
    return text


Prefixes = Annotated[list[Annotated[str, AfterValidator(_prefix)]], BeforeValidator(_listed)]


class Destination(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    url: SecretUrl
    secret: Annotated[SecretStr, AfterValidator(_signing_secret)]
    kinds: tuple[CallbackKind, ...] = get_args(CallbackKind)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MODELBLAME_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=home.default_data_dir)
    admin_token: SecretStr | None = None
    redis_url: SecretStr | None = None
    database_url: SecretStr | None = None
    artifacts_url: str | None = None
    data_sources: Annotated[Prefixes, NoDecode] = []
    cache_bytes: PositiveInt = 20 * 2**30
    allow_pickle: bool = True
    device: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    public_url: HttpUrl | None = None
    retention_days: Annotated[float, Field(gt=0, le=36_500)] | None = None
    traffic_days: Annotated[float, Field(gt=0, le=36_500)] = 180
    traffic_bytes: PositiveInt = 20 * 2**30

    callbacks: dict[Name, Destination] = {}
    mlflow_url: SecretUrl | None = None
    mlflow_token: SecretStr | None = None
    mlflow_models: list[str] = []
    mlflow_webhook_secret: SecretStr | None = None
    label_studio_url: HttpUrl | None = None
    label_studio_token: SecretStr | None = None
    label_studio_alert_fixes: bool = False
    outside_seconds: Annotated[float, Field(gt=0, le=25)] = 10
    retry_seconds: PositiveFloat = 2
    max_tries: PositiveInt = 16

    api_processes: PositiveInt = 2
    api_threads: Annotated[int, Field(ge=4)] = 64
    lease_seconds: Annotated[float, Field(ge=3)] = 20
    drain_seconds: Annotated[float, Field(ge=0)] = 5
    job_seconds: PositiveFloat = 6 * 3600
    job_memory_bytes: PositiveInt = 16 * 2**30
    warm_memory_bytes: Annotated[int, Field(ge=0)] = 2**30

    max_upload_bytes: PositiveInt = 8 * 2**30
    max_unpacked_bytes: PositiveInt = 16 * 2**30
    max_rows: PositiveInt = 50_000_000
    max_columns: PositiveInt = 20_000
    max_json_bytes: PositiveInt = 32 * 2**20
    max_json_depth: Annotated[int, Field(ge=5, le=200)] = 32
    max_bugs: PositiveInt = 1000
    max_predictions: PositiveInt = 100_000
    max_decisions: PositiveInt = 10_000
    max_budget: PositiveInt = 1000
    max_ranked: PositiveInt = 10_000
    max_queued_jobs: PositiveInt = 1000
    max_wait_seconds: PositiveInt = 300

    def link(self, path: str) -> str:
        """An address on this service, as outsiders reach it."""
        return str(self.public_url or "").rstrip("/") + path

    def private_data_dir(self) -> Path:
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.data_dir

    def ensure_admin_token(self) -> str:
        """The configured token, or else the stored one, which the first start makes."""
        if self.admin_token is not None:
            return self.admin_token.get_secret_value()
        path = self.private_data_dir() / home.TOKEN_FILE
        if not path.exists():
            # A temporary file is private, and linking it lets only one of two starters win.
            with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
                print(secrets.token_urlsafe(32), file=draft, flush=True)
                os.link(draft.name, path)
        return path.read_text().strip()


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]  # Without its value, which may be a secret.
        name = "_".join(["MODELBLAME", *map(str, fault["loc"][:1])]).upper()
        raise InputError(f"{name} is not valid: {fault['msg']}.", name) from None
    except SettingsError as error:
        raise InputError(f"A MODELBLAME_ setting must be valid JSON: {error}.") from None
