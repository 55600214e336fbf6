"""The registration job: load the model, read its tables, and build its index."""

from typing import Any

from modelblame.adapters.networks import Network
from modelblame.contract.progress import between
from modelblame.contract.resources import ModelResult
from modelblame.index.parts import Index
from modelblame.model.lineage import name_of
from modelblame.model.tasks.regression import Regression
from modelblame_service.domain.decisions.carrying import carry_into
from modelblame_service.domain.versions.training_data import HOLDOUT, TRAINING
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts import indexes, model_files, tables
from modelblame_worker.context import JobContext


def run(job: JobContext) -> ModelResult:
    index, result = register(job)
    if job.model.fields.get("carry_reviews") is False:
        return result
    job.progress(0.95, "carrying reviews and repairs")
    carried, warnings = carry_into(job.backend, job.model, indexes.columns_of(job, index))
    return result.model_copy(update={"carried": carried, "warnings": [*result.warnings, *warnings]})


def register(job: JobContext) -> tuple[Index, ModelResult]:
    with job.backend.workspace():
        tables.copy_sources(job)
        job.progress(0.02, "loading the model")
        with model_files.opened(job) as loaded:
            job.progress(0.1, "reading the table")
            index, table = indexes.build(job, loaded, tables.read_training(job, loaded.model))
        holdout = None
        if "holdout_data" in job.request["uploads"]:
            holdout = tables.read_holdout(job, index, between(job.progress, 0.8, 0.9))
        job.progress(0.9, "saving")
        tables.save(job, TRAINING, table)
        if holdout is not None:
            tables.save(job, HOLDOUT, holdout)
        indexes.save(job, index)
        stored_bugs.check(job, index.header)
        return index, _describe(index, 0 if holdout is None else len(holdout.frame))


def _describe(index: Index, holdout_rows: int) -> ModelResult:
    task, signature = index.model.task, index.signature
    settings: dict[str, Any] = {
        "positive_label": signature.label(task.positive),
        "threshold": task.threshold,
        "tolerance": task.tolerance,
        "relative_tolerance": task.relative_tolerance,
        "loss_tolerance": task.loss_tolerance or None,
    }
    return ModelResult(
        estimator=_estimator_name(index),
        task=task.name,
        rows=len(index.training),
        holdout_rows=holdout_rows,
        features=signature.features,
        classes=signature.classes,
        **{name: value if name in task.settings else None for name, value in settings.items()},
        loss=task.spelt if isinstance(task, Regression) else None,
        group_column=signature.group_column,
        methods=index.influence.methods,
        table_check=index.influence.table_check,
        warnings=index.header.warnings,
    )


def _estimator_name(index: Index) -> str:
    if isinstance(fitted := index.model.fitted, Network):
        return fitted.encoder.name
    return name_of(index.influence.first.submodel.estimator).removeprefix("Native")
