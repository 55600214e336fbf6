"""A model's index as an artifact. It is derived data, rebuilt whenever its format differs."""

from dataclasses import replace

import pandas as pd

from modelblame.errors import InputError, show
from modelblame.index import Deployment, Index, build_index, prepare
from modelblame.model.declared import declared_by
from modelblame.spelling import match_columns
from modelblame_service import models
from modelblame_service.training_data import TRAINING
from modelblame_worker import mapped, model_files, tables
from modelblame_worker.running import Running

_NAME = f"index-{mapped.FORMAT}.npy"


def build(job: Running, loaded: model_files.Loaded, table: pd.DataFrame) -> Index:
    fields = job.model.fields
    label, id_column, weight = (fields[f"{role}_column"] for role in ("label", "id", "weight"))
    features = declared_by(prepare(loaded.model)[1][0]).names or fields["feature_columns"]
    if label in features:
        raise InputError(f"label_column is {show(label)}, which is a feature.", "label_column")
    hidden = set(tables.roles(job)) - set(match_columns(features, tables.roles(job)).values())
    index = build_index(
        loaded.model,
        table.drop(columns=list(hidden)),
        table[label],
        Deployment(
            **{name: fields[name] for name in Deployment.model_fields if fields[name] != []}
        ),
        table[id_column] if id_column else None,
        table[weight] if weight else None,
        job.progress,
    )
    return replace(index, warnings=[*loaded.warnings, *index.warnings])


def save(job: Running, index: Index) -> None:
    with job.backend.artifacts.writing(job.model.artifact(_NAME)) as path:
        mapped.dump(index, path)


def open_index(job: Running) -> Index:
    try:
        path = job.backend.artifacts.path(job.model.artifact(_NAME))
    except FileNotFoundError:
        models.ready(models.get(job.backend, job.model.id))
        with model_files.opened(job) as loaded:
            index = build(job, loaded, tables.load(job, TRAINING))
        save(job, index)
        return index
    index = mapped.load(path)
    assert isinstance(index, Index)
    return index
