"""Copy an MLflow version and its tables here, then go on as a registration."""

import json
import shutil
from contextlib import suppress
from typing import Any

from modelblame.contract.options import parse
from modelblame_service.domain.versions.models import Registration
from modelblame_service.domain.versions.registry import link
from modelblame_service.jobs import lifecycle
from modelblame_service.outbound.mlflow_registry import Registry
from modelblame_worker.context import JobContext
from modelblame_worker.integrations.mlflow_files import Files, connected

_TAGGED = ("training_data", "holdout_data", "base_model")


def run(job: JobContext) -> dict[str, Any]:
    job.progress(0.0, "downloading from MLflow")
    registry = Registry(job.backend.settings)
    version = registry.version_of(job.model)
    tags, run_id = registry.tags(version), registry.run_id(version)
    with connected(job.backend.settings) as files:
        fields = parse(Registration, _fields(tags, files, run_id) | {"name": job.model.name})
        uploads = {
            name: files.artifact(run_id, name, tags[name]) for name in _TAGGED if name in tags
        }
        with job.backend.artifacts.writing(job.model.artifact("model")) as path:
            files.model(version.uri).save_as_upload(path)
        for name, file in uploads.items():
            with job.backend.artifacts.writing(job.model.artifact(name)) as path:
                shutil.copyfile(file, path)
    # Only now is the model's runtime known, and another worker may be the one to serve it.
    with job.backend.database.writing() as session:
        if record := lifecycle.held(session, job.id, job.attempt):
            link(record.model, version)
            record.model.fields = fields.model_dump()
            record.kind, record.request = "registration", {"uploads": [*uploads, "model"]}
            record.queue = lifecycle.queue_name(fields.runtime, "slow")
            lifecycle.requeue(record, "imported")
    return {}


def _fields(tags: dict[str, str], files: Files, run_id: str) -> dict[str, Any]:
    fields: dict[str, Any] = {k: v for k, v in tags.items() if k in Registration.model_fields}
    for name in {"feature_columns", "classes"} & set(fields):
        if fields[name].endswith(".json"):
            fields[name] = files.artifact(run_id, name, fields[name]).read_bytes()
        with suppress(ValueError, TypeError):  # Left as text, it is refused by name.
            fields[name] = [str(item) for item in json.loads(fields[name])]
    return fields
