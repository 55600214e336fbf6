"""A language model's table and bugs, in the forms that Python programs hold them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Array
from modelblame.contract.language import WrongCompletion, are_messages
from modelblame.contract.signature import Signature
from modelblame.contract.spelling import match_columns
from modelblame.data.cells.values import cells_of, plain, records
from modelblame.data.tables.columns import as_column
from modelblame.data.tables.completions import (
    COMPLETION,
    MESSAGES,
    PROMPT,
    TextBug,
    bind_completions,
    bind_text_bugs,
    default_label_column,
    with_completions,
)
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.frames import as_frame, in_pandas
from modelblame.errors import InputError, show


@dataclass(frozen=True)
class GivenTable:
    """The table as it came, with its completions in the column `label_column`."""

    frame: pd.DataFrame
    label_column: str
    #: The columns of `X`.
    own: list[str]

    @classmethod
    def of(cls, X: Any, y: Any, field: str = "X") -> "GivenTable":
        """Without `y`, the completions are in the column `completion` or `messages`."""
        frame = _as_frame(X, field)
        own = list(frame.columns)
        if y is None:
            return cls(frame, default_label_column(own, "y"), own)
        labels = as_column(_as_objects(y) if isinstance(y, list | tuple) else y, len(frame), "y")
        name = labels.name if isinstance(labels.name, str) else COMPLETION
        if name in frame and plain(cells_of(frame[name])) != plain(cells_of(labels)):
            raise InputError(
                f"{field} has a column {show(name)} that differs from y. Rename or drop it.", "y"
            )
        return cls(frame.assign(**{name: labels}), name, own)

    def bind(
        self,
        feature_columns: Sequence[str] | None,
        ids: Any = None,
        weights: Any = None,
        field: str = "training_data",
    ) -> tuple[Signature, Dataset]:
        labels = self.frame[self.label_column]
        is_prompt_too = match_columns([self.label_column], feature_columns or [MESSAGES])
        is_text = self.label_column != MESSAGES and any(isinstance(own, str) for own in labels[:1])
        if is_prompt_too and is_text:
            raise InputError("feature_columns names the completions.", "feature_columns")
        frame = self.frame if is_prompt_too else self.frame.drop(columns=self.label_column)
        return bind_completions(frame, labels, feature_columns, ids, weights, field)

    def with_labels(self, completions: Array) -> pd.DataFrame:
        labels = with_completions(self.frame[self.label_column], completions)
        return self.frame.assign(**{self.label_column: labels})

    def like(self, X: Any, table: pd.DataFrame) -> Any:
        """Some rows of the table as a list if `X` was one, and otherwise as a pandas frame."""
        rows = table[self.own].copy()
        if not isinstance(X, list | tuple | np.ndarray):
            return rows.iloc[:, 0] if isinstance(X, pd.Series) else rows
        if not isinstance(X[0], Mapping):
            return plain(cells_of(rows.iloc[:, 0]))
        return [
            {name: row[name] for name in row if name in X[place] or row[name] is not None}
            for place, row in zip(rows.index, records(rows), strict=True)
        ]


def as_text_bugs(
    signature: Signature, X: Any, y: Any, outputs: Any, spans: Any, ids: Sequence[Any] | None
) -> list[TextBug]:
    rows, wrongs = prompts_and_wrongs(signature, X, y, outputs, spans)
    names = None if ids is None else [*map(str, _for_each(ids, len(rows), "ids"))]
    return bind_text_bugs(signature, rows, wrongs, names)


def prompts_and_wrongs(
    signature: Signature, X: Any, y: Any, outputs: Any, spans: Any
) -> tuple[Sequence[Mapping[str, Any]], list[WrongCompletion]]:
    """One bug may come alone: a prompt, a chat or a record, with a string for each of the rest."""
    if X is None:
        raise InputError("Give the bugs' prompts as X, with y or spans.", "bugs")
    X, names = in_pandas(X), [feature.name for feature in signature.features]
    if isinstance(X, pd.DataFrame):
        given = records(X)
    elif isinstance(X, pd.Series) and match_columns(names, map(str, X.index)):
        given = [plain(X.to_dict())]
    else:
        given = [X] if isinstance(X, str | Mapping) or are_messages(X) else _as_list(X)
    others = dict.fromkeys(names[1:])
    rows = [own if isinstance(own, Mapping) else {names[0]: own, **others} for own in given]
    fields = {"y": y, "outputs": outputs, "spans": spans}
    said = (_for_each(values, len(rows), field) for field, values in fields.items())
    return rows, list(map(WrongCompletion, *said))


def _for_each(values: Any, bugs: int, field: str) -> list[Any]:
    if len(each := [None] * bugs if values is None else _as_list(values)) != bugs:
        raise InputError(f"There are {bugs:,} bugs but {field} has {len(each):,}.", field)
    return each


def _as_frame(X: Any, field: str) -> pd.DataFrame:
    X = in_pandas(X)
    if hasattr(X, "column_names") and hasattr(X, "to_list"):  # A Hugging Face dataset.
        X = X.to_list()
    if isinstance(X, list | tuple) and X and not isinstance(X[0], Mapping):
        X = _as_objects(X)
    if isinstance(X, np.ndarray) and X.ndim == 1:
        X = pd.Series(X, dtype=object)
    if isinstance(X, pd.Series) and X.name is None:
        X = X.rename(MESSAGES if len(X) and not isinstance(X.iloc[0], str) else PROMPT)
    return as_frame(X, None, field)


def _as_objects(values: Sequence[Any]) -> pd.Series:
    return pd.Series(np.fromiter(values, object, len(values)), dtype=object)


def _as_list(values: Any) -> list[Any]:
    values = in_pandas(values)
    is_several = isinstance(values, list | tuple | range | np.ndarray | pd.Series | pd.Index)
    return [*map(plain, values)] if is_several else [values]
