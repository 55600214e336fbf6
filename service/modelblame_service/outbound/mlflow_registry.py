"""The few calls to MLflow's registry that need none of its packages."""

import re
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TypeVar

from pydantic import BaseModel

from modelblame.errors import InputError, show
from modelblame_service.outbound.http import Outside, Rejection
from modelblame_service.problems import Conflict, Forbidden, NotFound, Refused
from modelblame_service.settings import Settings
from modelblame_service.store.tables import ModelRecord

T = TypeVar("T")
SCHEME = "models:/"
_URI = re.compile(r"models:/([^/]+?)(?:/0*([1-9][0-9]{0,8})|@([\w-]+))")
_MISSING = (b"RESOURCE_DOES_NOT_EXIST", b"INVALID_PARAMETER_VALUE")


@dataclass(frozen=True)
class Uri:
    name: str
    version: str | None
    alias: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Uri":
        if (parsed := _URI.fullmatch(text)) is None:
            raise InputError(
                f"{show(text)} is neither models:/name/3 nor models:/name@alias.", "model_id", text
            )
        return cls(parsed[1], parsed[2], parsed[3])

    def __str__(self) -> str:
        return f"{SCHEME}{self.name}" + (f"/{self.version}" if self.version else f"@{self.alias}")


class _Tag(BaseModel):
    key: str
    value: str = ""


class _Tagged(BaseModel):
    tags: list[_Tag] = []

    @property
    def own_tags(self) -> dict[str, str]:
        """Those that start with `modelblame.`, without that."""
        own = (tag for tag in self.tags if tag.key.startswith("modelblame."))
        return {tag.key.removeprefix("modelblame."): tag.value for tag in own}


class Version(_Tagged):
    name: str
    version: str
    source: str = ""
    run_id: str = ""
    #: In milliseconds.
    creation_timestamp: int = 0

    @property
    def uri(self) -> Uri:
        return Uri(self.name, self.version)

    @property
    def identity(self) -> str:
        """A registered model that is deleted and made again counts its versions from 1 again."""
        return f"{self.creation_timestamp} {self.source}"

    @property
    def refit_folder(self) -> str | None:
        """Of the refit that was published as this. A copy has the same tags, but is not it."""
        return None if _URI.fullmatch(self.source) else self.own_tags.get("refit")

    def was_taken_as(self, model: ModelRecord) -> bool:
        """Without an identity, a model is the version that stood when it was asked for."""
        if model.source_identity is not None:
            return model.source_identity == self.identity
        stood = self.creation_timestamp <= 1000 * model.created_at.timestamp()
        return self.refit_folder == model.folder if model.parent else stood


class _VersionAnswer(BaseModel):
    model_version: Version


class _Run(BaseModel):
    data: _Tagged = _Tagged()


class _RunAnswer(BaseModel):
    run: _Run


class _LoggedModelInfo(BaseModel):
    source_run_id: str = ""


class _LoggedModel(BaseModel):
    info: _LoggedModelInfo


class _LoggedModelAnswer(BaseModel):
    model: _LoggedModel


class Registry:
    def __init__(self, settings: Settings) -> None:
        if settings.mlflow_url is None:
            raise Conflict("No MLflow server is configured (MODELBLAME_MLFLOW_URL).", "model_id")
        self._allowed, token = settings.mlflow_models, settings.mlflow_token
        headers = {"Authorization": f"Bearer {token.get_secret_value()}"} if token else {}
        url = settings.mlflow_url.get_secret_value()
        self._server = Outside("MLflow", url, settings.outside_seconds, headers)

    def require_allowed(self, uri: Uri) -> None:
        """Loading a model can run its code, so no request may widen the choice."""
        if not any(fnmatchcase(uri.name, pattern) for pattern in self._allowed):
            raise Forbidden(
                f"The registered model {show(uri.name)} is not among those that may be loaded. "
                "An admin can add it to MODELBLAME_MLFLOW_MODELS.",
                "model_id",
                str(uri),
            )

    def version(self, uri: Uri) -> Version:
        self.require_allowed(uri)
        path = "model-versions/get" if uri.version else "registered-models/alias"
        which = {"version": uri.version} if uri.version else {"alias": str(uri.alias)}
        try:
            return self._get(_VersionAnswer, path, name=uri.name, **which).model_version
        except Rejection as rejection:
            if any(code in rejection.answer.body for code in _MISSING):
                raise NotFound(f"MLflow has no {show(str(uri))}.", "model_id", str(uri)) from None
            raise

    def version_of(self, model: ModelRecord) -> Version:
        """Raises if the model's URI has come to stand for another."""
        version = self.version(Uri.parse(str(model.source)))
        if not version.was_taken_as(model):
            raise Conflict(
                f"{version.uri} was deleted in MLflow and made again, so it is no longer "
                f"{model.id}. Name its URI to import the new one.",
                "model_id",
            )
        return version

    def run_id(self, version: Version) -> str:
        """A version need not record its run, though its source leads there. Empty if none does."""
        if version.run_id:
            return version.run_id
        if logged := re.fullmatch(r"models:/(m-\w+)", version.source):
            with suppress(Rejection):
                answer = self._get(_LoggedModelAnswer, f"logged-models/{logged[1]}")
                return answer.model.info.source_run_id
        return run[1] if (run := re.match(r"runs:/(\w+)", version.source)) else ""

    def tags(self, version: Version) -> dict[str, str]:
        """The run's, overridden by the version's. Raises unless they describe a training table."""
        tags = version.own_tags
        if run_id := self.run_id(version):
            with suppress(Rejection):  # The run may have been deleted.
                tags = self._get(_RunAnswer, "runs/get", run_id=run_id).run.data.own_tags | tags
        if missing := [name for name in ("training_data", "label_column") if name not in tags]:
            raise InputError(
                f"Neither {version.uri} nor its run has the tag modelblame.{missing[0]}. Call "
                "modelblame.log_to_mlflow in the training run, or tag the version.",
                "model_id",
            )
        return tags

    def _get(self, kind: type[T], path: str, **query: str) -> T:
        try:
            return self._server.ask(kind, "GET", f"/api/2.0/mlflow/{path}", params=query)
        except Rejection as rejection:
            if b"Invalid Host header" not in rejection.answer.body:
                raise
        raise Refused(
            "MLflow does not answer to the host in MODELBLAME_MLFLOW_URL. Add that host and port "
            "to its server's --allowed-hosts."
        )
