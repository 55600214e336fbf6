"""Let a model's own evidence settle how its table is read.

A file loses what a model may depend on: whether `02100` was text, whether a gap was None, which
zone a time was in. The evidence, strongest first:

1. What the model records: its encoders' categories, its imputers' gaps, its precision.
2. What it can predict from at all.
3. Of two readings that it takes, the one under which it fits its own training labels better.
"""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import combinations, islice
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from modelblame.adapters.inspection import declared_by, submodels_of
from modelblame.arrays import Array, Features, Floats, Ints, spaced
from modelblame.contract.spelling import match_columns
from modelblame.data.declared import Declared, feature_columns_of
from modelblame.data.readers.cells import Hint
from modelblame.data.readers.times import as_times
from modelblame.data.readings import (
    Reading,
    as_declared,
    fits_single_precision,
    in_single_precision,
    other_readings,
    telling_rows,
)
from modelblame.data.schema import Column, Schema, lay_out
from modelblame.data.table import Table
from modelblame.errors import InputError, cause, listing, show
from modelblame.index.round_trip import differing
from modelblame.model.deployed import Model
from modelblame.model.failures import fails, locate_failure

#: For each column that is not read as given, the name of its reading.
Choice: TypeAlias = dict[str, str]

_SCREENED_ROWS = 200
_WEIGHED_ROWS = 5000
_MOST_TRIALS = 150
_OTHER_LIBRARIES = ["polars", "polars with NaN", "arrow"]
# Standard errors by which the training loss must favour a reading for that to go without saying.
_CLEAR = 2.0


def settle(
    model: Model, table: Table, targets: Array, feature_columns: list[str] | None
) -> tuple[pd.DataFrame, Schema, list[str]]:
    """The table as the model was trained on it, its schema, and warnings about unclear columns."""
    declared = declared_by(model.fitted)
    names, fitted_names = feature_columns_of(declared, list(table.frame.columns), feature_columns)
    found = match_columns(declared.hints, fitted_names)
    known = {fitted: declared.hints[name] for name, fitted in found.items()}
    hints = {n: known.get(fitted, Hint()) for n, fitted in zip(names, fitted_names, strict=True)}

    trials = _Trials(model, table, hints, fitted_names)
    if (accepted := trials.first_accepted(_layouts(declared, trials.given))) is None:
        raise InputError(_why_unusable(trials, declared), "training_data")
    choice, layout = accepted
    warnings: list[str] = []
    if choice or not table.exact:
        choice, warnings = trials.best_fitting(choice, layout, targets)
    features = trials.read(choice, slice(None))
    if not table.exact:
        features = _in_own_precision(features, trials, declared, layout)

    columns = [
        Column.of(name, features[name], hints[name], fitted not in declared.dropped)
        for name, fitted in zip(names, fitted_names, strict=True)
    ]
    frame = pd.DataFrame({**dict(table.frame.items()), **dict(features.items())}, copy=False)
    return frame, Schema(columns, fitted_names, layout), warnings


def sample_inputs(model: Any, table: Table, feature_columns: list[str] | None) -> Features:
    """Some rows in the likeliest layout, to try a model's parts on before anything is settled."""
    declared = declared_by(model)
    names, fitted_names = feature_columns_of(declared, list(table.frame.columns), feature_columns)
    rows = table.frame[names].iloc[spaced(len(table.frame), _SCREENED_ROWS)]
    whole = rows.dropna() if len(rows.dropna()) > 1 else rows
    return lay_out(whole, fitted_names, _layouts(declared, whole)[0])


class _Trials:
    """Runs a model on some rows of its table, read in one way or another."""

    def __init__(
        self, model: Model, table: Table, hints: dict[str, Hint], fitted_names: list[str]
    ) -> None:
        self.model, self.table, self.hints, self.fitted_names = model, table, hints, fitted_names
        columns = {n: as_declared(table.frame[n], hint, table.exact) for n, hint in hints.items()}
        self.given = pd.DataFrame(columns, copy=False)
        self.screened = telling_rows(self.given, _SCREENED_ROWS)

    @cached_property
    def readings(self) -> dict[str, dict[str, Reading]]:
        text = {} if self.table.text is None else self.table.text
        return {name: other_readings(cells, text.get(name)) for name, cells in self.given.items()}

    def read(self, choice: Choice, rows: Ints | slice) -> pd.DataFrame:
        frame = self.given.iloc[rows]
        return frame.assign(**{n: self.readings[n][kind](rows) for n, kind in choice.items()})

    def present(self, frame: pd.DataFrame, layout: str) -> Features:
        return lay_out(frame, self.fitted_names, layout)

    def predict(self, frame: pd.DataFrame, layout: str) -> None:
        """Raises whatever the model raises."""
        if len(self.model.fitted.predict(self.present(frame, layout))) != len(frame):
            raise ValueError("it does not give one prediction for each row")

    def first_accepted(self, layouts: list[str]) -> tuple[Choice, str] | None:
        for group in (layouts, _OTHER_LIBRARIES):
            for choice in islice(self._choices(), _MOST_TRIALS):
                frame = self.read(choice, self.screened)
                for layout in group:
                    if not fails(partial(self.predict, layout=layout), frame):
                        return choice, layout
        return None

    def _choices(self) -> Iterator[Choice]:
        """As given; then a kind of reading for every column that has it, or for one; then more."""
        yield {}
        pairs = [(name, kind) for name, own in self.readings.items() for kind in own]
        kinds = {kind: {n: k for n, k in pairs if k == kind} for _, kind in pairs}
        singles = [{name: kind} for name, kind in pairs if len(kinds[kind]) > 1]
        moves = [*kinds.values(), *singles[: _MOST_TRIALS // 3]]
        yield from moves
        for among, size in ((kinds.values(), 2), (moves, 2), (kinds.values(), 3)):
            for chosen in combinations(among, size):
                merged = {name: kind for move in chosen for name, kind in move.items()}
                if len(merged) == sum(map(len, chosen)):
                    yield merged

    def best_fitting(self, choice: Choice, layout: str, targets: Array) -> tuple[Choice, list[str]]:
        """Weigh each column's readings in turn. Of two that predict alike, the likelier stays."""
        warnings = []
        for name in [*choice, *self._that_matter(choice, layout)]:
            others = {n: kind for n, kind in choice.items() if n != name}
            rivals = [others, *({**others, name: kind} for kind in self.readings[name])]
            if len(distinct := self._distinct(rivals, layout)) > 1:
                choice, runner_up = self._weigh(name, distinct, layout, targets)
                if runner_up is not None:
                    warnings.append(_unclear(name, choice.get(name), runner_up.get(name)))
            else:
                choice = next(iter(distinct), choice)
        return choice, warnings

    def _that_matter(self, choice: Choice, layout: str) -> list[str]:
        """The columns that the model records nothing of, and whose reading moves a prediction."""
        moves: dict[str, list[str]] = {}
        for name, hint in self.hints.items():
            if not (self.table.exact or hint.categories or hint.none_is_gap or name in choice):
                for kind in self.readings[name]:
                    moves.setdefault(kind, []).append(name)
        if not moves or (expected := self._outputs(choice, layout, self.screened)) is None:
            return []

        def outputs(names: list[str], kind: str) -> Floats | None:
            return self._outputs(choice | dict.fromkeys(names, kind), layout, self.screened)

        found = set()
        for kind, names in moves.items():
            together = outputs(names, kind) if len(names) > 2 else None
            if together is None or differing(together, expected).any():
                for name in sorted(names, key=self._is_unpadded)[:_MOST_TRIALS]:
                    alone = outputs([name], kind)
                    if alone is not None and differing(alone, expected).any():
                        found.add(name)
        return [name for name in self.hints if name in found]

    def _is_unpadded(self, name: str) -> bool:
        """Among many columns of numbers, those with leading zeros are the likeliest to be codes."""
        if (text := self.table.text) is None or name not in text:
            return True
        return not text[name].iloc[self.screened].str.match(r"0\d", na=False).any()

    def _outputs(self, choice: Choice, layout: str, rows: Ints) -> Floats | None:
        try:
            outputs = self.model.outputs(self.present(self.read(choice, rows), layout))
        except MemoryError:
            raise
        except Exception:  # noqa: BLE001 - the user's model may raise anything
            return None
        return outputs if len(outputs) == len(rows) and np.isfinite(outputs).all() else None

    def _distinct(self, rivals: list[Choice], layout: str) -> list[Choice]:
        """The readings that the model takes, less those that predict as an earlier one does."""
        kept: list[tuple[Choice, Floats]] = []
        for rival in rivals:
            outputs = self._outputs(rival, layout, self.screened)
            if outputs is not None and all(differing(outputs, o).any() for _, o in kept):
                kept.append((rival, outputs))
        return [rival for rival, _ in kept]

    def _weigh(
        self, name: str, rivals: list[Choice], layout: str, targets: Array
    ) -> tuple[Choice, Choice | None]:
        """The reading with the least training loss, and the next if a paired test cannot tell."""
        gaps = np.flatnonzero(self.given[name].isna())
        rows = np.union1d(
            gaps[spaced(len(gaps), _WEIGHED_ROWS)], spaced(len(targets), _WEIGHED_ROWS)
        )
        losses = [
            (self.model.objective.losses(outputs, targets[rows]), rival)
            for rival in rivals
            if (outputs := self._outputs(rival, layout, rows)) is not None
        ]
        if len(losses) < 2:
            return (losses[0][1] if losses else rivals[0]), None
        (least, best), (more, runner_up), *_ = sorted(losses, key=lambda pair: pair[0].sum())
        gains = more - least
        return best, None if gains.sum() > _CLEAR * gains.std() * np.sqrt(len(rows)) else runner_up


def _unclear(name: str, chosen: str | None, other: str | None) -> str:
    return (
        f"The column {show(name)} was read as {chosen or 'it stands'}, but the model fits its "
        f"labels almost as well with it as {other or 'it stands'}. To be sure, register the data "
        "frame itself."
    )


def _in_own_precision(
    features: pd.DataFrame, trials: _Trials, declared: Declared, layout: str
) -> pd.DataFrame:
    """Numbers as float32, where the model's parameters or the file's own digits say they were."""
    numbers = [name for name, dtype in features.dtypes.items() if dtype in (np.float64, np.int64)]
    narrow = []
    if trials.table.text is not None and any(in_single_precision(features[n]) for n in numbers):
        narrow = [name for name in numbers if fits_single_precision(features[name])]
    if declared.single_precision:
        sample, submodel = features.iloc[trials.screened], submodels_of(trials.model.fitted)[0]

        def arrives_single(names: list[str]) -> bool:
            inputs = trials.present(sample.astype(dict.fromkeys(names, np.float32)), layout)
            try:
                seen = submodel.transform(inputs)
            except (TypeError, ValueError):
                return False
            return bool((seen.to_numpy() if hasattr(seen, "iloc") else seen).dtype == np.float32)

        floats = [name for name in numbers if features[name].dtype == np.float64]
        narrow = next(filter(arrives_single, (narrow, floats, numbers)), narrow)
    return features.astype(dict.fromkeys(narrow, np.float32)) if narrow else features


def _layouts(declared: Declared, features: pd.DataFrame) -> list[str]:
    """The pandas and NumPy layouts that the model might take, likeliest first."""
    if declared.names:
        return ["frame"]
    if any(dtype == "category" for dtype in features.dtypes):
        return ["numbered", "array", "frame", "text"]
    one_text = features.shape[1] == 1 and _is_text(features.iloc[:, 0])
    return [*(["text"] if one_text else []), "array", "frame", "numbered", "records"]


def _is_text(cells: pd.Series) -> bool:
    return bool(pd.api.types.infer_dtype(cells.dropna()) == "string")


def _why_unusable(trials: _Trials, declared: Declared) -> str:
    frame, sample = trials.given, trials.read({}, trials.screened)
    predict = partial(trials.predict, layout=_layouts(declared, frame)[0])
    message = "The model cannot predict the table's rows."
    try:
        predict(sample)
    except Exception as error:  # noqa: BLE001 - the user's model may raise anything
        message = f"The model cannot predict the table's rows ({cause(error)})."
    for name, hint in trials.hints.items():
        if hint == Hint() and _is_text(cells := frame[name].dropna().astype(object)):
            if as_times(cells, name, "training_data") is not None:  # It raises if they are unclear.
                continue
            words = cells[pd.to_numeric(cells, errors="coerce").isna()]
            if len(words) and (cells.str.count(r"\d") > cells.str.len() / 5).mean() > 0.5:
                return (
                    f"{message} The column {show(name)} was read as text because row "
                    f"{words.index[0]} (counted from 0) holds {show(words.iloc[0])}. Write numbers "
                    "plainly and dates as ISO 8601, or send Parquet."
                )
    if where := locate_failure(predict, sample, list(frame.columns)):
        return f"{message} {where}"
    if not declared.names:
        return (
            f"{message} It records no feature names, so these columns were passed: "
            f"{listing(frame.columns)}. List the right ones in feature_columns."
        )
    return f"{message} Send the table as it was trained on, with dates as ISO 8601, or as Parquet."
