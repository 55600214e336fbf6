"""The registration job: load the model, read its tables, and build its index."""

from modelblame.index import Index
from modelblame.model.lineage import name_of
from modelblame.resources import ModelResult
from modelblame_service.training_data import HOLDOUT, TRAINING
from modelblame_worker import indexes, model_files, stored_bugs, tables
from modelblame_worker.running import Running


def run(job: Running) -> ModelResult:
    return register(job)[1]


def register(job: Running) -> tuple[Index, ModelResult]:
    job.progress(0.02, "loading the model")
    with model_files.opened(job) as loaded:
        job.progress(0.1, "reading the table")
        table = tables.read_training(job, loaded.model)
        index = indexes.build(job, loaded, table)
    holdout = tables.read_holdout(job, index) if "holdout_data" in job.request["uploads"] else None
    job.progress(0.9, "saving")
    tables.save(job, TRAINING, table)
    if holdout is not None:
        tables.save(job, HOLDOUT, holdout)
    indexes.save(job, index)
    stored_bugs.check(job, index)
    return index, _describe(index, 0 if holdout is None else len(holdout))


def _describe(index: Index, holdout_rows: int) -> ModelResult:
    objective, signature = index.model.objective, index.signature
    binary = objective.n_classes == 2
    return ModelResult(
        estimator=name_of(index.view.first.part.estimator).removeprefix("Native"),
        task="binary" if binary else "multiclass" if objective.n_classes else "regression",
        rows=len(index.training),
        holdout_rows=holdout_rows,
        features=signature.features,
        classes=signature.classes,
        positive_label=signature.label(objective.positive) if binary else None,
        threshold=objective.threshold,
        tolerance=None if objective.n_classes else objective.tolerance,
        methods=index.view.methods,
        table_check=index.view.table_check,
        warnings=index.warnings,
    )
