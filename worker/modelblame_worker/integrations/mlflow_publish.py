"""Log a fix to its model's run, and register a refit as a new version."""

import json
import shutil
from pathlib import Path
from typing import Any

import yaml

from modelblame.adapters import NATIVE_FORMATS
from modelblame.client.tracking import log_fields
from modelblame.contract.resources import TransferResult
from modelblame.reporting import wording
from modelblame_service.domain.questions import fixes
from modelblame_service.domain.versions import models, transfers
from modelblame_service.domain.versions.registry import link
from modelblame_service.domain.versions.training_data import TRAINING
from modelblame_service.integrations.mlflow import origin
from modelblame_service.jobs.access import require_result
from modelblame_service.outbound.mlflow_registry import Registry, Uri
from modelblame_service.problems import Conflict
from modelblame_worker.artifacts.model_files import BASE, format_of, writers_of
from modelblame_worker.artifacts.tables import holdout_name
from modelblame_worker.context import JobContext
from modelblame_worker.integrations.mlflow_files import Files, ModelFolder, connected
from modelblame_worker.integrations.mlflow_pins import pin_writers

# These describe the original's file and its place, not the refit's.
_NOT_COPIED = ("model_uuid", "model_id", "model_size_bytes", "utc_time_created", "artifact_path")


def log_fix(job: JobContext) -> TransferResult:
    """The rows' contents stay out: a run's readers need not be reviewers."""
    fix = fixes.describe(transfers.finished_fix(job.backend, job.request["fix_id"]))
    run_id, path = _run_of(job), f"modelblame/fixes/{fix.id}.json"
    content = fix.model_dump(mode="json", exclude={"result": {"ranking": {"__all__": {"row"}}}})
    with connected(job.backend.settings) as files:
        files.client.log_text(run_id, json.dumps(content, indent=2), path)
        summary = " ".join(wording.findings(require_result(fix.result)))
        files.client.set_tag(run_id, "modelblame.last_fix", summary[:4000])
    return TransferResult(summary=f"Logged {path} to the run {run_id}.")


def register_version(job: JobContext) -> TransferResult:
    """The refit's warnings come along, as they say what its file may lack."""
    refit = models.ready(models.get(job.backend, job.model.id))
    uri, registry = Uri.parse(job.request["uri"]), Registry(job.backend.settings)
    run_id = _run_of(job)
    with connected(job.backend.settings) as files:
        marked = files.client.search_model_versions(
            f"tags.`modelblame.refit` = '{job.model.folder}'"
        )
        # Copies have the tag too, under any name.
        numbers = [int(own.version) for own in marked if own.name == uri.name]
        number = min(numbers) if numbers else _create_version(job, files, uri, run_id).version
    version = registry.version(Uri(uri.name, str(number)))
    with job.backend.database.writing() as session:
        link(models.find(session, job.model.id).model, version)
    summary = f"{job.model.id} is {version.uri} in MLflow."
    return TransferResult(summary=summary, source=str(version.uri), warnings=refit.warnings)


def _run_of(job: JobContext) -> str:
    registry = Registry(job.backend.settings)
    version = registry.version_of(origin(job.backend, job.model))
    if not (run_id := registry.run_id(version)):
        raise Conflict(f"{version.uri} has no run in MLflow to write beside.")
    return run_id


def _create_version(job: JobContext, files: Files, uri: Uri, parent_run: str) -> Any:
    """A new run holds the model and its corrected table, so the version can itself be imported."""
    client, folder = files.client, files.model(uri)
    tables = {"training_data": TRAINING}
    if job.backend.artifacts.exists(job.model.artifact(BASE)):
        tables[BASE] = BASE
    if holdout := holdout_name(job):
        tables["holdout_data"] = holdout
    places = {field: f"modelblame/{name}" for field, name in tables.items()}
    experiment = client.get_run(parent_run).info.experiment_id
    run = client.create_run(experiment, run_name=f"modelblame {job.model.id}").info
    log_fields(client, run.run_id, job.model.fields | places | {"name": None, "refit_of": str(uri)})
    pin_writers(folder.path, folder.manifest["flavors"], writers_of(job))
    _replace_model(folder, job.backend.artifacts.path(job.model.artifact("model")), run.run_id)
    client.log_artifacts(run.run_id, str(folder.path), "model")
    for name in tables.values():
        table = job.backend.artifacts.path(job.model.artifact(name))
        client.log_artifact(run.run_id, str(table), "modelblame")
    client.set_terminated(run.run_id)
    marker = {"modelblame.refit": job.model.folder}
    return client.create_model_version(uri.name, f"{run.artifact_uri}/model", run.run_id, marker)


def _replace_model(folder: ModelFolder, model: Path, run_id: str) -> None:
    """The original's signature holds for its refit too."""
    target, flavours = folder.file, folder.manifest["flavors"]
    own = flavours[folder.flavour]
    if (native := NATIVE_FORMATS.get(folder.flavour)) and native.suffix:
        target.unlink()
        target = target.with_suffix(f".{native.suffix}")
        for flavour in flavours.values():
            flavour |= {"data": target.name} if "data" in flavour else {}
        own["model_format"] = native.suffix
    if format_of(model) == "skops":  # The manifest says so of a plain LightGBM file too.
        import skops.io

        own["skops_trusted_types"] = skops.io.get_untrusted_types(file=model)
    if folder.is_network:
        shutil.rmtree(target)
        shutil.unpack_archive(model, target, "zip")  # The refit job wrote it.
        own |= {"torch_dtype": "torch.float32"} if "torch_dtype" in own else {}
    else:
        shutil.copyfile(model, target)
    (folder.path / "registered_model_meta").unlink(missing_ok=True)
    manifest = {k: v for k, v in folder.manifest.items() if k not in _NOT_COPIED}
    (folder.path / "MLmodel").write_text(yaml.safe_dump(manifest | {"run_id": run_id}), "utf-8")
