"""The registration job: load the model, read its tables, and build its index."""

from typing import Any

from modelblame.adapters.networks import Network
from modelblame.contract.progress import between
from modelblame.contract.resources import ModelResult, Output
from modelblame.errors import InputError
from modelblame.index.parts import Index
from modelblame.index.registration import shared_methods, shared_table_check
from modelblame.jobs.outputs import said_of
from modelblame.model.lineage import name_of
from modelblame.model.tasks.regression import Regression
from modelblame_service.domain.decisions.carrying import carry_into
from modelblame_service.domain.versions.models import NO_LABEL_COLUMN
from modelblame_service.domain.versions.training_data import HOLDOUT, TRAINING
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts import indexes, model_files, tables
from modelblame_worker.artifacts.language import columns_of
from modelblame_worker.context import JobContext
from modelblame_worker.jobs import language


def run(job: JobContext) -> ModelResult:
    if model_files.holds_language_model(job):
        index, result = language.register(job)
        columns = [columns_of(job, index)]
    elif not (job.model.fields["label_column"] or job.model.outputs):
        raise InputError(NO_LABEL_COLUMN, "label_column")
    else:
        built, result = register(job)
        columns = list(map(indexes.columns_of, job.parts, built))
    if job.model.fields.get("carry_reviews") is False:
        return result
    job.progress(0.95, "carrying reviews and repairs")
    carried, warnings = carry_into(job.backend, job.model, *columns)
    return result.model_copy(update={"carried": carried, "warnings": [*result.warnings, *warnings]})


def register(job: JobContext) -> tuple[list[Index], ModelResult]:
    """There is an index for each output."""
    with job.backend.workspace():
        tables.copy_sources(job)
        job.progress(0.02, "loading the model")
        with model_files.opened(job) as loaded:
            job.progress(0.1, "reading the table")
            views, built = indexes.views(job, loaded), []
            given = tables.read_training(job, *(view.model for view in views))
            for part, view in zip(job.parts, views, strict=True):
                index, table = indexes.build(part, view, given)
                built.append(index)
        holdout = None
        if "holdout_data" in job.request["uploads"]:
            holdout = tables.read_holdout(job, built, between(job.progress, 0.8, 0.9))
        job.progress(0.9, "saving")
        tables.save(job, TRAINING, table)
        if holdout is not None:
            tables.save(job, HOLDOUT, holdout)
        for part, index in zip(job.parts, built, strict=True):
            indexes.save(part, index)
        stored_bugs.check(job, [index.header for index in built])
        rows = 0 if holdout is None else len(holdout.frame)
        return built, _describe_outputs(built, rows) if job.model.outputs else _describe(
            index, rows
        )


def _describe_outputs(built: list[Index], holdout_rows: int) -> ModelResult:
    each = {str(index.signature.output): _describe(index, holdout_rows) for index in built}
    own = dict.fromkeys(Output.model_fields.keys() - {"name", "task"})
    whole = {
        "outputs": [Output(name=name, **dict(result)) for name, result in each.items()],
        "methods": shared_methods(built),
        "table_check": shared_table_check(built),
        "warnings": said_of({name: result.warnings for name, result in each.items()}),
    }
    return next(iter(each.values())).model_copy(update=own | whole)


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
