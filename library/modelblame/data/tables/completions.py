"""A language model's table: prompts with their completions, or chats.

A row's label is always one text. A chat's is its assistant turns, joined by `TURN_BREAK`, and its
feature is the chat with those turns left empty. So mending a completion changes no feature.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from modelblame.arrays import Array
from modelblame.contract.language import TURN_BREAK, WrongCompletion, are_messages, is_text
from modelblame.contract.signature import Feature, Signature, require_unique
from modelblame.contract.spelling import match_columns
from modelblame.data.cells.values import as_objects, cells_of, plain
from modelblame.data.tables.columns import as_column, check_weights, refuse_rows
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.identity import check_ids
from modelblame.data.tables.schema import Column, Schema
from modelblame.errors import InputError, listing

#: The columns that fine-tuning tools write.
MESSAGES, PROMPT, COMPLETION = "messages", "prompt", "completion"
Messages: TypeAlias = list[dict[str, Any]]
#: A text to go on from, or a chat.
Prompt: TypeAlias = str | Messages
_CHAT = 'A chat is a list such as [{"role": "user", "content": "Hi"}], with each content a string'


@dataclass(frozen=True)
class TextBug:
    id: str
    prompt: Prompt
    wrong: WrongCompletion


def default_label_column(names: Iterable[str], field: str = "label_column") -> str:
    """Where a table has its completions, if the caller does not say."""
    found = match_columns([MESSAGES, COMPLETION], names := list(names))
    if not found:
        raise InputError(
            f"The table has no column {MESSAGES!r} or {COMPLETION!r}, only {listing(names, 30)}. "
            f"Give the completions as {field}.",
            field,
        )
    return found.get(COMPLETION) or found[MESSAGES]


def bind_completions(
    frame: pd.DataFrame,
    labels: Any,
    feature_columns: Sequence[str] | None = None,
    ids: Any = None,
    weights: Any = None,
    field: str = "training_data",
) -> tuple[Signature, Dataset]:
    """`labels` is a column of completions, or of chats.

    `frame` has the prompts and the columns to show. If the labels are whole chats, their column
    is the prompt too, so `frame` must keep it.
    """
    rows = len(frame)
    ids = None if ids is None else check_ids(as_column(ids, rows, "ids"))
    given = _as_cells(labels, rows)
    targets = completions_of(given, ids, "label_column" if field == "training_data" else field)
    names = _prompt_columns(frame, feature_columns, field)
    prompts = {name: _prompts(frame[name], given, ids, field) for name in names}
    chats = [name for name, cells in prompts.items() if isinstance(cells.iloc[0], list)]
    if chats and len(names) > 1:
        raise InputError(
            f"{listing(chats)} holds chats, so it must be the only one of feature_columns.",
            "feature_columns",
        )
    if not chats and isinstance(given.iloc[0], list):
        raise InputError(
            f"The completions are chats, but the prompts in {listing(names)} are plain text. "
            "Make both chats, or both text.",
            "feature_columns",
        )
    if weights is not None:
        weights = check_weights(as_column(weights, rows, "weights"), ids)
    features = [Feature(name, "messages" if chats else "text") for name in names]
    columns = [Column(own, prompts[own.name].dtype, "None", own.type, {}) for own in features]
    others = tuple(name for name in frame.columns if name not in names)
    schema = Schema(columns, names, "frame", others=others)
    dataset = Dataset(frame.assign(**prompts), schema, targets, ids, weights)
    return Signature(features, None, language=True), dataset


def bind_text_bugs(
    signature: Signature,
    rows: Sequence[Mapping[str, Any]],
    wrongs: Sequence[WrongCompletion],
    ids: Sequence[str] | None = None,
) -> list[TextBug]:
    """`rows` has each bug's features by name. Default ids: positions."""
    if not rows:
        raise InputError("There are no bugs; send at least one.", "bugs")
    require_unique(ids or [])
    bugs = []
    for place, (row, wrong) in enumerate(zip(rows, wrongs, strict=True)):
        wrong.check(f"bugs[{place}]")
        values = list(signature.check_features(row, f"bugs[{place}].features").values())
        prompt: Prompt = values[0] if signature.is_chat else "".join(own or "" for own in values)
        if signature.is_chat and isinstance(prompt, str):
            prompt = [{"role": "user", "content": prompt}]
        bugs.append(TextBug(str(place) if ids is None else ids[place], prompt, wrong))
    return bugs


def completions_of(
    cells: pd.Series, ids: pd.Series | None = None, field: str = "label_column"
) -> Array:
    """(n,) texts, from a column of completions or of chats."""
    texts = np.array([*map(_completion, _as_cells(cells, len(cells)))], dtype=object)
    refuse_rows(
        pd.isna(texts),
        ids,
        "have no completion",
        f"A completion is a string, or a chat with an assistant's turn. {_CHAT}",
        field,
    )
    return texts


def with_completions(cells: pd.Series, completions: Array) -> pd.Series:
    """The column that `completions_of` read, with these texts in it and all else as it was."""
    given = _as_cells(cells, len(cells))
    new = [
        own if _completion(read) == text else _rewritten(own, read, text)
        for own, read, text in zip(cells_of(cells), given, completions, strict=True)
    ]
    edited = as_objects(new, cells)
    return edited.astype(cells.dtype) if isinstance(cells.dtype, pd.StringDtype) else edited


def prompts_of(dataset: Dataset, signature: Signature) -> list[Prompt]:
    """Each row's prompt. Several columns are joined as they stand."""
    columns = [cells_of(dataset.table[own.name]) for own in signature.features]
    if signature.is_chat:
        return columns[0]
    return [
        "".join(own for own in row if isinstance(own, str)) for row in zip(*columns, strict=True)
    ]


def with_blanks(prompt: Prompt) -> Prompt:
    """A row's prompt as the model takes it: the turns that its label fills have no content."""
    if isinstance(prompt, str):
        return prompt
    return [
        turn | {"content": None} if _is_trained(turn) and not turn["content"] else turn
        for turn in prompt
    ]


def _as_cells(values: Any, rows: int) -> pd.Series:
    """Strings and chats as Python has them. A CSV file spells a chat in JSON."""
    if isinstance(values, list | tuple):
        values = pd.Series(np.fromiter(values, object, len(values)), dtype=object)
    cells = as_column(values, rows, "labels")
    spelt = bool(match_columns([MESSAGES], [str(cells.name)]))
    return as_objects((_parsed(own) if spelt else plain(own) for own in cells_of(cells)), cells)


def _parsed(cell: Any) -> Any:
    if not isinstance(cell, str):
        return plain(cell)
    with suppress(ValueError, RecursionError):
        return found if isinstance(found := json.loads(cell), list) else None
    return None


def _prompt_columns(frame: pd.DataFrame, chosen: Sequence[str] | None, field: str) -> list[str]:
    if not len(frame):
        raise InputError(f"{field} has no rows.", field)
    found = match_columns(chosen or [MESSAGES, PROMPT], frame.columns)
    if chosen and (missing := [name for name in chosen if name not in found]):
        raise InputError(
            f"{field} lacks the feature columns {listing(missing)}. It has "
            f"{listing(frame.columns, 30)}.",
            "feature_columns",
        )
    if chosen:
        return [found[name] for name in dict.fromkeys(chosen)]
    if found or frame.shape[1] == 1:
        return [found.get(MESSAGES) or found.get(PROMPT) or str(frame.columns[0])]
    raise InputError(
        f"{field} has no column {PROMPT!r} or {MESSAGES!r}. Name the columns that make up the "
        f"prompt, in order, in feature_columns. It has {listing(frame.columns, 30)}.",
        "feature_columns",
    )


def _prompts(column: pd.Series, labels: pd.Series, ids: pd.Series | None, field: str) -> pd.Series:
    cells = _as_cells(column, len(column))
    if not any(isinstance(own, list) for own in cells):
        bad = np.array([not (own is None or is_text(own)) for own in cells])
        refuse_rows(bad, ids, f"have no text in {column.name!r}", "A prompt is a string", field)
        return column
    bad = np.array([not are_messages(own) for own in cells])
    refuse_rows(bad, ids, f"have no chat in {column.name!r}", _CHAT, field)
    pairs = zip(cells, labels, strict=True)
    return as_objects((_emptied(own) if own == label else own for own, label in pairs), column)


def _is_trained(turn: Mapping[str, Any]) -> bool:
    """Fine-tuning tools mark a turn that is only context with the weight 0."""
    said = isinstance(turn.get("content"), str) and not turn.get("tool_calls")
    return turn["role"] == "assistant" and said and turn.get("weight") != 0


def _completion(cell: Any) -> str | None:
    if not are_messages(cell):
        return cell if is_text(cell) else None
    turns = [turn["content"] for turn in cell if _is_trained(turn)]
    return TURN_BREAK.join(turns) if turns and not any(TURN_BREAK in t for t in turns) else None


def _emptied(chat: Messages) -> Messages:
    return [turn | {"content": ""} if _is_trained(turn) else turn for turn in chat]


def _filled(chat: Messages, completion: str) -> Messages:
    texts = iter(completion.split(TURN_BREAK))
    return [turn | {"content": next(texts)} if _is_trained(turn) else turn for turn in chat]


def _rewritten(cell: Any, read: Prompt, completion: str) -> Any:
    if isinstance(read, str):
        return completion
    chat = _filled(read, completion)
    return json.dumps(chat, ensure_ascii=False) if isinstance(cell, str) else chat
