"""A language model's index, in parts like any other. The model is loaded from its own folder."""

from functools import cache
from typing import Any

from modelblame.contract.language import are_messages
from modelblame.contract.progress import between
from modelblame.contract.signature import Signature
from modelblame.contract.spelling import match_columns
from modelblame.data.cells.values import plain
from modelblame.data.files.table import Table
from modelblame.data.tables.completions import MESSAGES, bind_completions
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import InputError, show
from modelblame.index.language import LanguageHeader, LanguageIndex, build_language_index
from modelblame.jobs.language import RegisteredLanguageModel
from modelblame.language.model import LanguageModel
from modelblame_service.domain.decisions import decided
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TRAINING, name_of_labels
from modelblame_worker.artifacts import indexes, model_files, tables
from modelblame_worker.context import JobContext


def bind(job: JobContext, table: Table) -> tuple[Signature, Dataset]:
    fields, frame, label = job.model.fields, table.frame, job.label_column
    id_column, weight = fields["id_column"], fields["weight_column"]
    chosen = fields["feature_columns"] or None
    # A column of whole chats holds the prompts as well as the completions.
    is_whole = chosen == [label] if chosen else _are_whole_chats(frame, label)
    hidden = set(tables.roles(job)) - {label} if is_whole else set(tables.roles(job))
    signature, training = bind_completions(
        frame.drop(columns=list(hidden - (set(chosen or ()) - {label}))),
        frame[label],
        [label] if is_whole else chosen,
        frame[id_column] if id_column else None,
        frame[weight] if weight else None,
    )
    if is_whole and not signature.is_chat:
        raise InputError(f"label_column is {show(label)}, which is the prompt.", "label_column")
    if is_whole and (name := name_of_labels(label, signature)) in frame:
        raise InputError(
            f"The table has a column {show(name)}, which is the name of the assistant's turns in "
            f"{show(label)}. Rename it.",
            "training_data",
        )
    return signature, training


def _are_whole_chats(frame: Any, label: str) -> bool:
    """Whether the labels have their prompts in them, unlike a list of the assistant's turns."""
    first = frame[label].iloc[0]
    if isinstance(first, str):
        return bool(match_columns([MESSAGES], [label]))
    return are_messages(turns := plain(first)) and any(own["role"] != "assistant" for own in turns)


def save(job: JobContext, index: LanguageIndex) -> None:
    for name, part in index.parts().items():
        indexes.save_part(job, name, part, [job.backend.artifacts])


def open_index(job: JobContext) -> LanguageIndex:
    """Its parts are memory-mapped when they are first used. A warm process keeps the model too."""
    models.ready(models.get(job.backend, job.model.id))
    path = job.backend.artifacts.path(job.model.artifact("model"))

    def load() -> LanguageModel:
        with job.backend.workspace():
            return model_files.load_language(job)

    model = job.cache.get(job.model.folder, path, load)
    fetch = indexes.fetcher(job, [job.backend.artifacts])
    bound = cache(lambda: bind(job, tables.load(job, TRAINING)))

    def build_again() -> LanguageHeader:
        save(job, index := build_language_index(model, *bound(), between(job.progress, 0, 0.9)))
        return index.header

    return LanguageIndex(fetch("index", build_again), model, lambda: bound()[1], fetch)


def open_model(job: JobContext) -> RegisteredLanguageModel:
    """With the decisions that stand now."""
    index = open_index(job)
    standing = decided.standing(job.backend, job.model, index.signature)
    return RegisteredLanguageModel(index, standing, columns_of(job, index))


def columns_of(job: JobContext, index: LanguageIndex) -> Columns:
    label = name_of_labels(job.label_column, index.signature)
    names = {"label_column": label, "id_column": job.model.fields["id_column"]}
    return Columns(index.training, index.signature, **names)
