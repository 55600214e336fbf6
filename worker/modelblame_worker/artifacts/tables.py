"""A model's tables: uploaded or copied from a URI, read once, then kept as typed Parquet."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from modelblame.adapters.embedders import embeds, recall
from modelblame.adapters.inspection import as_estimator, declared_by, is_network
from modelblame.contract.progress import Progress, silent
from modelblame.contract.spelling import match_columns
from modelblame.data.cells.images.packs import PackWriter
from modelblame.data.files.archives import zipped_names
from modelblame.data.files.parquet import read_parquet, write_parquet
from modelblame.data.files.readers.cells import Hint, hints_from, label_hints, text_hints, typed
from modelblame.data.files.readers.formats import RawTable, read_table
from modelblame.data.files.readers.limits import TableLimits
from modelblame.data.files.readers.text import is_unnamed
from modelblame.data.files.table import Table
from modelblame.data.tables.binding import bind_holdout
from modelblame.data.tables.completions import COMPLETION, MESSAGES, PROMPT, default_label_column
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.identity import require_addressable
from modelblame.errors import InputError, listing, show
from modelblame.evaluation.screening import Screened, screen
from modelblame.index.parts import Index
from modelblame.model.tasks.classification import own_classes
from modelblame_service.domain.versions import holdouts, models
from modelblame_service.domain.versions.training_data import HOLDOUT, ROLES
from modelblame_service.store.sources import Source, table_limits
from modelblame_worker.context import JobContext

_UPLOADS = ("training_data", "holdout_data")


def copy_sources(job: JobContext, prefix: str = "") -> None:
    """A copy is made once: a later attempt takes it, whatever has become of the source."""
    for field, uri in job.request.get("uris", {}).items():
        if not job.backend.artifacts.exists(name := job.model.artifact(prefix + field)):
            job.progress(0.0, f"copying {field}")
            settings = job.backend.settings
            source = Source(settings.data_sources, uri, f"{field}_uri")
            with job.backend.artifacts.writing(name) as path:
                source.copy_table(path, settings)


def read_training(job: JobContext, *views: Any) -> Table:
    """`views` has a model for each output."""
    declared, fields = declared_by(views[0]), job.model.fields
    raw = _read_upload(job, "training_data", ROLES)
    others = [n for n in raw.frame.columns if n not in roles(job) and not is_unnamed(n)]
    features = dict.fromkeys(declared.names or fields["feature_columns"] or others, Hint())
    features |= {name: hint for name, hint in declared.hints.items() if hint != Hint()}
    hints = {fields["weight_column"]: Hint("number")} if fields["weight_column"] else {}
    # A column that the pipeline drops may hold codes, like any other that is not a feature.
    hints |= {name: hint for name, hint in features.items() if name not in declared.dropped}
    for part, model in zip(job.parts, views, strict=True):
        own = None if is_network(model) else own_classes(as_estimator(model))
        hints = label_hints(fields["classes"] or own, part.label_column, fields["id_column"], hints)
    table = typed(raw, hints, "training_data")
    if (id_column := fields["id_column"]) and job.model.parent is None:
        require_addressable(table.frame[id_column])
    return table


def read_completions(job: JobContext) -> tuple[Table, dict[str, Any]]:
    """A language model's table, and the registration's fields that only the file could tell."""
    fields = job.model.fields
    try:
        raw = _read_upload(
            job, "training_data", ROLES, landmark=fields["label_column"] or COMPLETION
        )
    except InputError as error:
        if fields["label_column"] or error.value != COMPLETION:
            raise
        raw = _read_upload(job, "training_data", ROLES, landmark=MESSAGES)
    label = fields["label_column"] or default_label_column(raw.frame.columns)
    others = [name for name in raw.frame.columns if name not in (label, *roles(job))]
    prompts = fields["feature_columns"] or (others if len(others) == 1 else [PROMPT, MESSAGES])
    hints = {fields["weight_column"]: Hint("number")} if fields["weight_column"] else {}
    hints |= text_hints([*prompts, label], fields["id_column"])
    table = typed(raw, hints, "training_data")
    if id_column := fields["id_column"]:
        require_addressable(table.frame[id_column])
    kind = "jsonl" if raw.is_json else "parquet" if raw.separator is None else "csv"
    is_zip = zipped_names(job.backend.artifacts.path(job.model.artifact("training_data")))
    return replace(table, exact=True), {
        "label_column": label,
        "table_format": "xlsx" if is_zip else kind,
        "optional_keys": list(raw.optional_keys),
    }


def read_holdout(
    job: JobContext, indexes: Sequence[Index], progress: Progress, prefix: str = ""
) -> Table:
    """`indexes` has one for each output."""
    parts, hints = list(zip(job.parts, indexes, strict=True)), dict[str, Hint]()
    raw = _read_upload(job, "holdout_data", ["label_column"], prefix)
    for part, index in parts:
        hints |= hints_from(index.signature, part.label_column, job.model.fields["id_column"])
    table = typed(raw, hints, "holdout_data")
    for part, index in parts:
        holdout = _bind(part, index, table.frame)
        _embed(index, prefix + HOLDOUT, holdout, progress)
        index.model.predict(holdout.inputs(), "holdout_data")
        if prefix or job.model.parent is None:  # A refit inherits whatever its parent has.
            screen(index.training, holdout).require_usable()
    return table


def holdout_name(job: JobContext) -> str | None:
    """The artifact of the holdout that stood when the job began, which its result will name."""
    models.ready(registration := models.get(job.backend, job.model.id))
    if (holdout := models.holdout_of(registration, job.model)) is None:
        return None
    job.holdouts_used[job.model.id] = holdout.id
    return holdouts.table_name(job.model)


def screened_holdout(job: JobContext, index: Index, name: str | None) -> Screened:
    """A stored holdout, by its artifact's name. None, for a model that has none, is an error."""
    if name is None:
        raise InputError(models.NO_HOLDOUT, "model_id")
    holdout = _bind(job, index, load(job, name).frame, checked=True)
    _embed(index, name, holdout, silent)
    return screen(index.training, holdout)


def find_holdout(job: JobContext, index: Index) -> Screened | None:
    """None if there is no holdout, or if it copies the training table."""
    if (name := holdout_name(job)) is None:
        return None
    if (found := screened_holdout(job, index, name)).is_copy:
        del job.holdouts_used[job.model.id]
        return None
    return found


def _embed(index: Index, name: str, holdout: Dataset, progress: Progress) -> None:
    """A holdout passes through a network once, and not in every job."""
    if embeds(fitted := index.model.fitted):
        fetch = partial(index.fetch, f"embeddings@{name}")
        index.model.guarded(
            lambda inputs: recall(fitted, inputs, fetch, progress), holdout.inputs(), "holdout_data"
        )


def _bind(job: JobContext, index: Index, table: pd.DataFrame, checked: bool = False) -> Dataset:
    fields, features = job.model.fields, {feature.name for feature in index.signature.features}
    shown = table.drop(columns=list(set(roles(job)) - features), errors="ignore")
    labels, ids = table[job.label_column], table.get(fields["id_column"])
    return bind_holdout(index.signature, index.schema, shown, labels, ids, checked)


def limits_of(job: JobContext) -> TableLimits:
    return table_limits(job.backend.settings)


def roles(job: JobContext) -> list[str]:
    """The columns that hold labels, ids and weights."""
    return [*job.model.outputs, *(name for role in ROLES if (name := job.model.fields[role]))]


def save(job: JobContext, name: str, table: Table) -> None:
    """A table saved under an upload's name embeds its images. Others refer to their pack."""
    with job.backend.artifacts.writing(job.model.artifact(name)) as path:
        write_parquet(table, path, places=name not in _UPLOADS)


def load(job: JobContext, name: str) -> Table:
    artifacts = job.backend.artifacts
    return read_parquet(artifacts.path(job.model.artifact(name)), artifacts)


def _read_upload(
    job: JobContext,
    field: str,
    required: Sequence[str],
    prefix: str = "",
    landmark: str | None = None,
) -> RawTable:
    """The upload, with the columns that the registration names spelt as it spells them."""
    fields, path = job.model.fields, job.backend.artifacts.path(job.model.artifact(prefix + field))
    with PackWriter(job.backend.artifacts, job.model.artifact(f"{prefix}{field}.images")) as pack:
        raw = read_table(path, landmark or job.label_column, field, limits_of(job), pack)
    found = match_columns(roles(job), raw.frame.columns)
    outputs = [("label_columns", "has", name) for name in job.model.outputs]
    for role, verb, name in [*outputs, *((role, "is", fields[role]) for role in required)]:
        if name and name not in found:
            raise InputError(
                f"{role} {verb} {show(name)}, but {field} has no such column. "
                f"It has {listing(raw.frame.columns, 30)}.",
                role,
                name,
            )
    return replace(raw, frame=raw.frame.rename(columns={given: n for n, given in found.items()}))
