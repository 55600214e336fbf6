"""A model's index as artifacts, one for each part. A missing or damaged one is built again.

A part's name holds its format number and a checksum of the libraries whose objects it pickles, so a
stale one is never opened.
"""

import re
import sys
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import pandas as pd
from sqlalchemy import update

from modelblame.adapters import ADAPTERS, HEAVY_LIBRARIES
from modelblame.adapters.embedders import run_on
from modelblame.adapters.inspection import declared_by, submodels_of
from modelblame.adapters.outputs import views_of
from modelblame.contract.options import TOLERANCES, Deployment
from modelblame.contract.spelling import match_columns
from modelblame.data.files.table import Table
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.identity import check_ids
from modelblame.errors import InputError, show
from modelblame.index.parts import FORMATS, Fetch, Header, Index
from modelblame.index.registration import bind, build_index
from modelblame.jobs.outputs import Views, joined
from modelblame.jobs.registered import RegisteredModel
from modelblame.model.deployed import Model
from modelblame.retraining.gaps import GaplessFeatures
from modelblame.retraining.limits import limits_of
from modelblame.retraining.retrainer import Retrainer
from modelblame.since.versions import Version
from modelblame_service.domain.decisions import decided
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TRAINING, inherited_ids
from modelblame_service.problems import NotFound
from modelblame_service.store.tables import ModelRecord
from modelblame_worker.artifacts import mapped, model_files, tables
from modelblame_worker.context import JobContext

_PICKLED_LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "pyarrow",
    *(n for n in ADAPTERS if n not in HEAVY_LIBRARIES),
)


def views(job: JobContext, loaded: model_files.Loaded) -> list[model_files.Loaded]:
    """A model for each of the job's parts."""
    if not (names := job.model.outputs):
        return [loaded]
    return [replace(loaded, model=view) for view in views_of(loaded.model, names).values()]


def build(job: JobContext, loaded: model_files.Loaded, table: Table) -> tuple[Index, Table]:
    """Also gives the table to keep, whose features have the types that the model takes."""
    job.progress(0.2, "checking the table")
    header, training = _bind(job, loaded.model, table)
    header = replace(header, warnings=[*loaded.warnings, *header.warnings])
    features = {f.name: training.table[f.name] for f in header.signature.features}
    typed = pd.DataFrame({**dict(table.frame.items()), **features}, copy=False)
    if (id_column := job.model.fields["id_column"]) in features:
        training = replace(training, ids=check_ids(typed[id_column]))
    index = build_index(
        header, training, deployment_of(job), job.progress, model_files.load_base(job)
    )
    return index, Table(typed, exact=True)


def save(job: JobContext, index: Index) -> None:
    for name, part in index.parts().items():
        save_part(job, name, part, [] if part is index.header else _shared(job, index.model))
    _save_limits(job, index)


def _save_limits(job: JobContext, index: Index) -> None:
    """The API checks decisions against these, as it never loads a model."""
    limits = asdict(limits_of(index.model, index.training.targets))
    limits["gapless"] = list(GaplessFeatures(index.model, index.training))
    if job.output is not None:
        limits = (job.model.limits or {}) | {job.output: limits}
    with job.backend.database.writing() as session:
        session.execute(update(ModelRecord).filter_by(key=job.model.key).values(limits=limits))
    job.model.limits = limits


def open_index(job: JobContext) -> Index:
    """Its other parts are memory-mapped when they are first used."""
    models.refuse_language(job.model, "This kind of job")
    if job.output is None:
        models.require_one_output(job.model, "This kind of job")
    try:
        header: Header = _load(job, "index", [])
    except (FileNotFoundError, mapped.DamagedError):
        models.ready(models.get(job.backend, job.model.id))
        job.cache.spoilt = True  # Loading the model's own file may run any code.
        with job.backend.workspace(), model_files.opened(job) as loaded:
            view = views(job, loaded)[_place(job)]
            save(job, build(job, view, tables.load(job, TRAINING))[0])
        header = _load(job, "index", [])
    run_on(header.model.fitted, job.backend.settings.device or "cpu")
    fetch = fetcher(job, _shared(job, header.model))
    index = Index(
        header, lambda: _bind(job, header.model.fitted, tables.load(job, TRAINING))[1], fetch
    )
    if job.model.limits is None:  # An earlier release registered it.
        _save_limits(job, index)
    return index


def fetcher(job: JobContext, shared: Sequence[object]) -> Fetch:
    """Memory-maps a stored part, or else builds and stores it."""

    def fetch(name: str, build_part: Callable[[], Any]) -> Any:
        try:
            return _load(job, name, shared)
        except (FileNotFoundError, mapped.DamagedError):
            with job.backend.workspace():
                save_part(job, name, part := build_part(), shared)
            return part

    return fetch


def open_headers(job: JobContext) -> list[Header]:
    """One for each output."""
    return [open_index(part).header for part in job.parts]


def open_outputs(job: JobContext, refit: ModelRecord | None = None) -> Views:
    """As `open_model`, for a model with several outputs. Only a refit loads its own file."""

    @cache
    def whole() -> Any:
        job.cache.spoilt = True  # Loading the model's own file may run any code.
        with job.backend.workspace(), model_files.opened(job) as loaded:
            return loaded.model

    return joined({str(part.output): open_model(part, refit=refit) for part in job.parts}, whole)


def open_version(job: JobContext) -> Version:
    """A refit keeps its parent's tolerance, which was stated only if the parent's was."""
    origin = job.model
    with suppress(NotFound):
        while origin.parent is not None:
            origin = models.get(job.backend, origin.parent).model
    stated = {name: origin.fields.get(name) for name in TOLERANCES}
    deployment = deployment_of(job).model_copy(update=stated)
    # Ids that come from positions say nothing about the rows of another version.
    id_column = job.model.fields["id_column"] or f"position in {job.model.id}"
    return Version(open_index(job), deployment, id_column)


def open_model(
    job: JobContext, index: Index | None = None, refit: ModelRecord | None = None
) -> RegisteredModel:
    """With the decisions that stand now, or that stood when `refit` was asked for."""
    index = index or open_index(job)
    return RegisteredModel(
        index,
        Retrainer(index.model, index.training, index.fetch),
        decided.standing(job.backend, job.model, index.signature, refit),
        columns_of(job, index),
        lambda: tables.find_holdout(job, index),
        lambda: tables.screened_holdout(job, index, tables.holdout_name(job)),
    )


def columns_of(job: JobContext, index: Index) -> Columns:
    names = {"label_column": job.label_column, "id_column": job.model.fields["id_column"]}
    return Columns(index.training, index.signature, **names)


@cache
def environment() -> str:
    """A checksum of the versions of Python and of the libraries whose objects a part may hold."""
    installed = (name for name in _PICKLED_LIBRARIES if find_spec(name))
    versions = [sys.version_info[:2], *((n, import_module(n).__version__) for n in installed)]
    versions += [(name, version(name)) for name in HEAVY_LIBRARIES if find_spec(name)]
    return f"{zlib.crc32(repr(versions).encode()):08x}"


def _artifact(job: JobContext, name: str) -> str:
    """Every part may refer to the header's estimators, so it names the header's format too."""
    own = FORMATS[name.partition("@")[0]]
    return job.model.artifact(f"{_stem(job, name)}-{FORMATS['index']}.{own}-{environment()}.npy")


def _stem(job: JobContext, name: str) -> str:
    """An output goes by its place, so that no column's name ever becomes a path."""
    return name if job.output is None else f"output{_place(job)}.{name}"


def _place(job: JobContext) -> int:
    return 0 if job.output is None else job.model.outputs.index(job.output)


def _load(job: JobContext, name: str, shared: Sequence[object]) -> Any:
    path, cache = job.backend.artifacts.path(_artifact(job, name)), job.cache
    return cache.get(job.model.folder, path, lambda: mapped.load(path, shared, cache.modules))


def save_part(job: JobContext, name: str, part: Any, shared: Sequence[object]) -> None:
    """It replaces the same part in other formats, and those of other libraries' versions."""
    artifacts, own = job.backend.artifacts, _artifact(job, name)
    with artifacts.writing(own) as path:
        mapped.dump(part, path, shared)
    same = re.compile(rf"{re.escape(_stem(job, name))}-[0-9a-f.-]+\.npy")
    for file in filter(same.fullmatch, artifacts.names(job.model.folder)):
        if job.model.artifact(file) != own:
            artifacts.delete(job.model.artifact(file))


def _shared(job: JobContext, model: Model) -> list[object]:
    """The objects that parts refer to and do not pickle: the header's estimators, and the store.

    A job then loads each estimator once, and no part holds one machine's paths.
    """
    estimators = (
        item
        for submodel in submodels_of(model.fitted)
        for item in (submodel.estimator, submodel.calibration, *submodel.steps)
        if item is not None
    )
    return [*estimators, job.backend.artifacts]


def deployment_of(job: JobContext) -> Deployment:
    fields = job.model.fields | job.model.fields.get("by_output", {}).get(job.output, {})
    return Deployment(**{n: fields[n] for n in Deployment.model_fields if fields.get(n, []) != []})


def _bind(job: JobContext, model: Any, table: Table) -> tuple[Header, Dataset]:
    fields, frame = job.model.fields, table.frame
    label, id_column, weight = job.label_column, fields["id_column"], fields["weight_column"]
    features = declared_by(model).names or fields["feature_columns"]
    if label in features:
        raise InputError(f"label_column is {show(label)}, which is a feature.", "label_column")
    hidden = set(tables.roles(job)) - set(match_columns(features, tables.roles(job)).values())
    header, training = bind(
        model,
        replace(table, frame=frame.drop(columns=list(hidden))),
        frame[label],
        deployment_of(job),
        frame[id_column] if id_column else inherited_ids(job.backend, job.model),
        frame[weight] if weight else None,
        job.backend.settings.device or "cpu",
    )
    return replace(header, signature=replace(header.signature, output=job.output)), training
