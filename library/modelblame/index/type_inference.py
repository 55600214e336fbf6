"""Infer the types that a table's columns had when the model was trained on them.

A file loses what a model may depend on: whether `02100` was text, whether a gap was None, which
zone a time was in. The evidence, strongest first:

1. What the model records: its encoders' categories, its imputers' gaps, its precision.
2. What it can predict from at all.
3. Of two readings that it takes, the one under which it fits its own training labels better.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timezone
from functools import cached_property, partial
from itertools import combinations, islice
from typing import Any, TypeAlias, cast, get_args

import numpy as np
import pandas as pd

from modelblame.adapters.inspection import declared_by, is_network, submodels_of
from modelblame.arrays import Array, Features, Floats, Ints, spaced, take
from modelblame.contract.spelling import match_columns
from modelblame.data.cells import vectors
from modelblame.data.cells.images import ImageDtype, image_names
from modelblame.data.cells.images.cell import Form
from modelblame.data.cells.images.columns import check_images
from modelblame.data.cells.large import assigned, with_columns
from modelblame.data.cells.values import is_compound
from modelblame.data.files.readers.cells import Hint
from modelblame.data.files.readers.times import as_times
from modelblame.data.files.table import Table
from modelblame.data.tables.declared import Declared, feature_columns_of
from modelblame.data.tables.readings import (
    Reading,
    as_declared,
    fits_single_precision,
    in_single_precision,
    other_readings,
    telling_rows,
)
from modelblame.data.tables.schema import Column, Schema, lay_out
from modelblame.errors import InputError, ModelError, cause, listing, show
from modelblame.index.round_trip import differing, rows_to_try
from modelblame.model.deployed import Model
from modelblame.model.failures import fails, locate_failure

#: For each column that is not read as given, the name of its reading.
Choice: TypeAlias = dict[str, str]

_SCREENED_ROWS = 200
_WEIGHED_ROWS = 5000
_MOST_TRIALS = 150
_OTHER_LIBRARIES = ["polars", "polars with NaN", "arrow"]
# A reading that wins on training loss by fewer standard errors than this gets a warning.
_CLEAR = 2.0


def infer_types(
    model: Model, table: Table, targets: Array, feature_columns: list[str] | None
) -> tuple[pd.DataFrame, Schema, list[str]]:
    """The table as the model was trained on it, its schema, and warnings about unclear columns."""
    declared = declared_by(model.fitted)
    packed, fault = _with_vectors(table.frame, declared, feature_columns)
    try:
        return _infer(model, declared, replace(table, frame=packed), targets, feature_columns)
    except InputError as error:
        if packed is not table.frame:  # A pipeline may want its own lists, or their JSON.
            with suppress(InputError):
                return _infer(model, declared, table, targets, feature_columns)
        raise fault or error from None


def _with_vectors(
    frame: pd.DataFrame, declared: Declared, feature_columns: list[str] | None
) -> tuple[pd.DataFrame, InputError | None]:
    """The table with its features' lists as vectors, and the first error in converting one.

    The caller raises that error only if the model cannot take the lists as they are.
    """
    wanted = feature_columns or declared.names or list(frame.columns)
    packed, faults = {}, []
    for name, column in match_columns(wanted, frame.columns).items():
        cells = frame[column]
        if declared.hints.get(name, Hint()).type != "text" and vectors.seem_vectors(cells):
            try:
                packed[column] = vectors.packed(cells, "training_data")
            except InputError as error:
                faults.append(error)
                if vectors.shape_of(cells.dtype):
                    raise
    return assigned(frame, packed), next(iter(faults), None)


def _infer(
    model: Model, declared: Declared, table: Table, targets: Array, chosen: list[str] | None
) -> tuple[pd.DataFrame, Schema, list[str]]:
    names, fitted_names = feature_columns_of(declared, table.frame, chosen)
    own = dict(zip(names, fitted_names if len(names) == len(fitted_names) else names, strict=True))
    found = match_columns(declared.hints, own.values())
    known = {fitted: declared.hints[name] for name, fitted in found.items()}
    hints = {name: known.get(fitted, Hint()) for name, fitted in own.items()}

    used = {name for name, fitted in own.items() if fitted not in declared.dropped}
    images = [table.frame[name] for name in image_names(table.frame) if name in used]
    for cells in images:
        check_images(cells, "training_data")
    forms = _image_forms(declared, images)
    for form in forms:
        trials = _Trials(model, table, hints, fitted_names, form)
        if (accepted := trials.first_accepted(declared)) is not None:
            break
    else:
        trials = _Trials(model, table, hints, fitted_names, forms[0])
        raise InputError(_why_unusable(trials, declared), "training_data")
    choice, layout = accepted
    warnings: list[str] = []
    if choice or not table.exact:
        choice, warnings = trials.best_fitting(choice, layout, targets)
    features = trials.read(choice, slice(None))
    if not table.exact:
        features = _in_own_precision(features, trials, declared, layout)

    columns = [Column.of(name, features[name], hints[name], name in used) for name in names]
    warnings += [*table.warnings, *_offset_warnings(features, choice)]
    others = tuple(name for name in table.frame.columns if name not in own)
    frame = pd.DataFrame({**dict(table.frame.items()), **dict(features.items())}, copy=False)
    return frame, Schema(columns, fitted_names, layout, form, others), warnings


def _image_forms(declared: Declared, images: list[pd.Series]) -> list[Form]:
    """The forms to try, starting with the table's own. A file does not say which was trained on."""
    if declared.takes_images or not images:
        return ["image"]
    return list(dict.fromkeys([cast(ImageDtype, images[0].dtype).origin, *get_args(Form)]))


def sample_inputs(model: Any, table: Table, feature_columns: list[str] | None) -> Features:
    """Some rows in the likeliest layout, to try a model's parts on before types are inferred."""
    declared = declared_by(model)
    rows = table.frame.iloc[spaced(len(table.frame), _SCREENED_ROWS)]
    rows, fault = _with_vectors(rows, declared, feature_columns)
    if fault and is_network(model):
        raise _with_vectors(table.frame, declared, feature_columns)[1] or fault
    try:
        names, fitted_names = feature_columns_of(declared, rows, feature_columns)
    except InputError as error:
        raise _with_vectors(table.frame, declared, feature_columns)[1] or error from None
    whole = rows[names].dropna() if len(rows[names].dropna()) > 1 else rows[names]
    images = [whole[name] for name in image_names(whole)]
    layout, forms = _layouts(declared, whole)[0], _image_forms(declared, images)
    samples = [lay_out(whole, fitted_names, layout, form) for form in forms]
    if len(samples) == 1 or not hasattr(model, "predict"):
        return samples[0]
    return next(
        (own for own in samples if not fails(model.predict, take(own, slice(2)))), samples[0]
    )


@dataclass
class _Trials:
    """Runs a model on some rows of its table, read in one way or another."""

    model: Model
    table: Table
    hints: dict[str, Hint]
    fitted_names: list[str]
    image_form: Form

    def __post_init__(self) -> None:
        frame, exact = self.table.frame, self.table.exact
        columns = {name: as_declared(frame[name], hint, exact) for name, hint in self.hints.items()}
        self.given = pd.DataFrame(columns, copy=False)
        self.screened = telling_rows(self.given, rows_to_try(self.given))

    @cached_property
    def readings(self) -> dict[str, dict[str, Reading]]:
        text = {} if self.table.text is None else self.table.text
        return {name: other_readings(cells, text.get(name)) for name, cells in self.given.items()}

    def read(self, choice: Choice, rows: Ints | slice) -> pd.DataFrame:
        frame = self.given.iloc[rows]
        return with_columns(frame, ((n, self.readings[n][how](rows)) for n, how in choice.items()))

    def present(self, frame: pd.DataFrame, layout: str) -> Features:
        return lay_out(frame, self.fitted_names, layout, self.image_form)

    def predict(self, frame: pd.DataFrame, layout: str) -> None:
        """Raises whatever the model raises."""
        if len(self.model.fitted.predict(self.present(frame, layout))) != len(frame):
            raise ValueError("it does not give one prediction for each row")

    def first_accepted(self, declared: Declared) -> tuple[Choice, str] | None:
        groups = [_layouts(declared, self.given)]
        if not declared.layouts:
            arrays = ["polars with arrays"] if _has_vectors(self.given) else []
            groups.append([*_OTHER_LIBRARIES, *arrays])
        for group in groups:
            for choice in islice(self._choices(), _MOST_TRIALS):
                frame = self.read(choice, self.screened)
                for layout in group:
                    if not fails(partial(self.predict, layout=layout), frame):
                        return choice, layout
        return None

    def _choices(self) -> Iterator[Choice]:
        """Fewest changes first: none, one reading for all columns or for one, then combinations."""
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
            (self.model.task.at(rows).losses(outputs, targets[rows]), rival)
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


def _offset_warnings(features: pd.DataFrame, choice: Choice) -> list[str]:
    """A text file holds offsets, not zones, so a single offset may hide a zone with summer time."""
    return [
        f"The times in {show(name)} all have the offset {zone}, so the times of bugs are converted "
        "to it all year. If the model was trained in a zone with summer time, register the data "
        "frame itself, or Parquet."
        for name in choice
        if isinstance(zone := getattr(features[name].dtype, "tz", None), timezone)
        and zone.utcoffset(None)
    ]


def _in_own_precision(
    features: pd.DataFrame, trials: _Trials, declared: Declared, layout: str
) -> pd.DataFrame:
    """Numbers as float32, where the model's parameters or the file's own digits say they were."""
    values = {name: _first_numbers(cells) for name, cells in features.items()}
    numbers = [name for name in features if values[name].dtype in (np.float64, np.int64)]
    narrow = []
    if trials.table.text is not None and any(in_single_precision(values[n]) for n in numbers):
        narrow = [name for name in numbers if fits_single_precision(values[name])]
    if declared.single_precision:
        sample, submodel = features.iloc[trials.screened], submodels_of(trials.model.fitted)[0]

        def arrives_single(names: list[str]) -> bool:
            inputs = trials.present(_as_single(sample, names), layout)
            try:
                seen = submodel.transform(inputs)
            except (TypeError, ValueError):
                return False
            return bool((seen.to_numpy() if hasattr(seen, "iloc") else seen).dtype == np.float32)

        floats = [name for name in numbers if values[name].dtype == np.float64]
        narrow = next(filter(arrives_single, (narrow, floats, numbers)), narrow)
    return _as_single(features, narrow) if narrow else features


def _first_numbers(cells: pd.Series) -> pd.Series:
    """Enough of a vector's numbers to tell their precision by. Another column stays as it is."""
    if not vectors.shape_of(cells.dtype):
        return cells
    return pd.Series(vectors.to_numbers(cells.head(_SCREENED_ROWS)).ravel())


def _as_single(features: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    lists = {
        name: vectors.to_column(vectors.to_numbers(cells).astype(np.float32), cells.index)
        for name in names
        if vectors.shape_of((cells := features[name]).dtype)
    }
    scalars = ((name, features[name].astype(np.float32)) for name in names if name not in lists)
    return assigned(with_columns(features, scalars), lists)


def _has_vectors(features: pd.DataFrame) -> bool:
    return any(map(vectors.shape_of, features.dtypes))


def _layouts(declared: Declared, features: pd.DataFrame) -> list[str]:
    """The pandas and NumPy layouts that the model might take, likeliest first."""
    if declared.layouts:
        return list(declared.layouts)
    if declared.names:
        return ["frame" if len(declared.names) == features.shape[1] else "spread"]
    alone = ["text"] if features.shape[1] == 1 else []
    if _has_vectors(features):
        return ["stacked", "flat", "frame", *alone, "array", "records"]
    if image_names(features):
        return [*alone, "frame", "array", "numbered", "records"]
    if any(dtype == "category" for dtype in features.dtypes):
        return ["numbered", "array", "frame", "text"]
    one_text = features.shape[1] == 1 and _is_text(features.iloc[:, 0])
    return [*(["text"] if one_text else []), "array", "frame", "numbered", "records"]


def _is_text(cells: pd.Series) -> bool:
    return not is_compound(cells.dtype) and pd.api.types.infer_dtype(cells.dropna()) == "string"


def _why_unusable(trials: _Trials, declared: Declared) -> str:
    # Dates that are still text would fail first, and hide any other cause.
    dates = {n: "times" for n, own in trials.readings.items() if "times" in own}
    dates = {n: how for n, how in dates.items() if trials.hints[n] == Hint()}
    frame, sample = trials.given, trials.read(dates, trials.screened)
    predict = partial(trials.predict, layout=_layouts(declared, frame)[0])
    message = "The model cannot predict the table's rows."
    try:
        predict(sample)
    except ModelError:
        raise
    except Exception as error:  # noqa: BLE001 - the user's model may raise anything
        message = f"The model cannot predict the table's rows ({cause(error)})."
    for name, hint in trials.hints.items():
        if is_compound(frame[name].dtype):
            continue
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
    if serials := [name for name, cells in sample.items() if _may_be_serial_dates(cells)]:
        message += (
            f" If {listing(serials)} should hold dates, a spreadsheet has saved them as day "
            f"numbers, such as {sample[serials[0]].dropna().iloc[0]}."
        )
    if declared.layouts:
        return (
            f"{message} It was given many rows at once, with the columns {listing(frame.columns)}."
        )
    if not declared.names:
        return (
            f"{message} It records no feature names, so these columns were passed: "
            f"{listing(frame.columns)}. List the right ones in feature_columns."
        )
    return f"{message} Send the table as it was trained on, with dates as ISO 8601, or as Parquet."


def _may_be_serial_dates(cells: pd.Series) -> bool:
    """Spreadsheets count days from 1900, so the years 1970 to 2064 are 25,569 to 60,000."""
    filled = cells.dropna()
    return cells.dtype.kind in "iuf" and len(filled) > 0 and all(filled.between(25_569, 60_000))
