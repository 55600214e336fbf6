"""What a job's code is given."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from modelblame_service.jobs import lifecycle
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import ModelRecord
from modelblame_worker.cache import Cache


@dataclass(frozen=True)
class JobContext:
    backend: Backend
    id: str
    attempt: int
    model: ModelRecord
    request: dict[str, Any]
    cache: Cache = field(default_factory=Cache)
    #: The share of the job that came before this part of it.
    done: float = 0.0
    #: The ids of the holdouts that the job has loaded, by their models' ids. Its copies share it.
    holdouts_used: dict[str, str] = field(default_factory=dict)
    #: Of a model with several outputs: the one that this part of the job is about.
    output: str | None = None

    @property
    def parts(self) -> list["JobContext"]:
        """The job as it concerns each of the model's outputs."""
        return [replace(self, output=name) for name in self.model.outputs] or [self]

    @property
    def label_column(self) -> str:
        """Of several outputs, the first's unless the job is about another."""
        return self.output or self.model.fields["label_column"] or self.model.outputs[0]

    def progress(self, share: float, stage: str) -> None:
        share = self.done + (1 - self.done) * share
        self._write(progress=round(min(share, 0.99), 3), stage=stage)

    def publish(self, partial: Any) -> None:
        """Make part of the result readable while the job goes on."""
        self._write(result=self.stored(partial))

    def amend(self, request: dict[str, Any]) -> None:
        """Replace the stored request with one that holds what only the job could find out."""
        self._write(request=request)

    def stored(self, result: Any) -> dict[str, Any]:
        """A result as JSON, which says what holdout was used if it has a place for that."""
        content = as_json(result)
        if "holdout_id" in content:
            content["holdout_id"] = self.holdouts_used.get(self.model.id)
        return content

    def _write(self, **fields: Any) -> None:
        with self.backend.database.writing() as session:
            if job := lifecycle.held(session, self.id, self.attempt):
                for name, value in fields.items():
                    setattr(job, name, value)


def as_json(result: Any) -> dict[str, Any]:
    kind: Any = type(result)
    return dict(_adapter(kind).dump_python(result, mode="json"))


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
