"""The files that come with a request: uploaded, or named by a URI for a worker to copy."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Annotated, Any

from pydantic import Field

from modelblame.errors import InputError
from modelblame_service.store.backend import Backend
from modelblame_service.store.sources import Source

Uri = Annotated[
    str | None,
    Field(
        max_length=2000,
        description="In place of the upload: a file or a folder of Parquet parts, as a path, "
        "file:// or s3://, under a prefix in MODELBLAME_DATA_SOURCES.",
    ),
]


@dataclass(frozen=True)
class Given:
    """Both are keyed by the upload's field, such as training_data."""

    files: Mapping[str, IO[bytes]]
    uris: Mapping[str, str] = field(default_factory=dict)

    def check(self, backend: Backend, required: str) -> None:
        if twice := [name for name in self.uris if name in self.files]:
            raise InputError(f"Send {twice[0]} or {twice[0]}_uri, not both.", f"{twice[0]}_uri")
        if required not in (*self.files, *self.uris):
            raise InputError(f"Send {required} as a file, or else {required}_uri.", required)
        for name, uri in self.uris.items():
            Source(backend.settings.data_sources, uri, f"{name}_uri")

    def store(self, backend: Backend, prefix: str) -> None:
        """Each upload's artifact is named by the prefix and its field."""
        for name, file in self.files.items():
            with backend.artifacts.writing(prefix + name) as path, path.open("wb") as copy:
                shutil.copyfileobj(file, copy, 2**20)
                if not copy.tell():
                    raise InputError(f"The file {name} is empty.", name)

    def as_request(self) -> dict[str, Any]:
        """A URI stays in its job's request. Refits and MLflow's tags take the model's fields."""
        return {"uploads": [*self.files, *self.uris], "uris": dict(self.uris)}

    def fingerprint(self) -> dict[str, str]:
        digests = {f"{name}_uri": uri for name, uri in self.uris.items()}
        for name, file in self.files.items():
            digests[name] = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
            file.seek(0)
        return digests
