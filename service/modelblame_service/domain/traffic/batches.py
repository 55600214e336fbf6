"""Turn the rows that a caller sent, in any form, into the columns that are stored."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from modelblame.arrays import Mask
from modelblame.contract.resources import ModelResult
from modelblame.contract.spelling import match_columns
from modelblame.errors import InputError, listing, show
from modelblame_service.domain.traffic import columns
from modelblame_service.domain.traffic.columns import KEY, ORDER, SENDER, TIME
from modelblame_service.domain.traffic.outcomes import targets
from modelblame_service.problems import within_limit
from modelblame_service.settings import Settings
from modelblame_service.store.receipts import digest
from modelblame_service.store.tables import now

#: The fields of a row that are neither features nor other columns.
ROLES = ("id", "served_at", "label", "prediction", "probability")
_LONGEST_ID = 200
_STARTS_WITH_A_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_EARLIEST, _LATEST = pd.Timestamp("1900-01-01", tz="UTC"), pd.Timestamp("2200-01-01", tz="UTC")
#: A number within these is a time in Unix seconds. 20250305 is not.
_UNIX_SECONDS = (1e8, 1e10)


@dataclass(frozen=True)
class Batch:
    """Some rows as they were sent. Both mappings hold Arrow arrays of this many cells."""

    size: int
    #: Of `ROLES`, those that were sent.
    roles: Mapping[str, Any]
    #: The features and the other columns. None for labels of earlier rows.
    inputs: Mapping[str, Any] | None
    #: Names one of the rows in a message, given its position.
    place: Callable[[int], str]

    def role(self, name: str) -> Any:
        return self.roles.get(name, pa.nulls(self.size))


def from_records(
    records: Sequence[Mapping[str, Any]], field: str, model: ModelResult, settings: Settings
) -> list[Batch]:
    """Rows in the API's own form: the served ones, and then the labels of earlier ones."""
    served = [n for n, row in enumerate(records) if row.get("features") is not None]
    late = [n for n, row in enumerate(records) if row.get("features") is None]
    batches = []
    if served:
        rows = _flattened([records[n] for n in served], model)
        names = dict.fromkeys(name for row in rows for name in row)
        within_limit(len(names), settings.max_columns, "columns", field, "MAX_COLUMNS")
        cells = len(names) * len(rows)  # Gaps too. Dense rows take more than a byte for each.
        within_limit(cells, settings.max_json_bytes, "cells", field, "MAX_JSON_BYTES")
        inputs = {name: columns.of_values([row.get(name) for row in rows]) for name in names}
        roles = {role: inputs.pop(role) for role in ROLES if role in inputs}
        batch = Batch(len(rows), roles, inputs, lambda n: f"{field}[{served[n]}]")
        batches.append(_with_roles_among_features(batch, model))
    if late:
        roles = {
            role: columns.of_values([records[n].get(role) for n in late])
            for role in ("id", "label")
        }
        batches.append(Batch(len(late), roles, None, lambda n: f"{field}[{late[n]}]"))
    return batches


def _flattened(records: Sequence[Mapping[str, Any]], model: ModelResult) -> list[dict[str, Any]]:
    """Each record's features beside its other fields. Those that share a name are both kept."""
    rows, renamings = [], dict[tuple[str, ...], list[str]]()
    for record in records:
        features = record["features"]
        if (names := renamings.get(given := tuple(features))) is None:
            names = renamings[given] = stored_names(given, model)
        row = dict(zip(names, features.values(), strict=True))
        for name, value in record.items():
            if name in ROLES:
                row[name] = value
            elif name != "features":
                is_taken = name in row or name != columns.stored_name(name)
                row[f"row.{name}" if is_taken else name] = value
        rows.append(row)
    return rows


def _with_roles_among_features(batch: Batch, model: ModelResult) -> Batch:
    """A flat table's `served_at` and `probability` come among its features.

    Each takes its role if the model has no such feature, and its cells can be read as that.
    """
    roles, inputs = dict(batch.roles), dict(batch.inputs or {})
    for role, read in (("served_at", _times), ("probability", _probabilities)):
        name, is_feature = columns.stored_name(role), any(f.name == role for f in model.features)
        if name in inputs and not is_feature and _is_gap(batch.role(role)).all():
            with suppress(InputError):
                read(replace(batch, roles={role: inputs[name]}))
                roles[role] = inputs.pop(name)
    return replace(batch, roles=roles, inputs=inputs)


def stored_names(given: Sequence[str], model: ModelResult) -> list[str]:
    """Features take the model's own spelling."""
    found = match_columns((feature.name for feature in model.features), given)
    own = {sent: name for name, sent in found.items()}
    return [columns.stored_name(own.get(name, name)) for name in given]


@dataclass
class Intake:
    """Makes tables of one request's batches, and gathers what to tell its sender."""

    model: ModelResult
    model_id: str
    sender: str
    #: Begins the ids of the rows that came without one.
    stem: str
    rows: int = 0
    #: By its subject, the first warning about it.
    warnings: dict[str, str] = field(default_factory=dict)

    def table(self, batch: Batch) -> Any:
        """Served rows, with every column that is stored."""
        positions = self.rows + np.arange(batch.size)
        made_up = pc.binary_join_element_wise(self.stem, pa.array(positions).cast(pa.string()), "-")
        ids, times = pc.coalesce(ids_of(batch), made_up), _times(batch)
        inputs = batch.inputs or {}
        self._check_features(batch, inputs)
        if not self.rows and times.null_count == batch.size:
            self._look_for_times(inputs)
        self.rows += batch.size
        keys = self._keys(ids, times, inputs)
        if repeats := batch.size - len(pd.unique(keys)):
            self.warnings["repeats"] = (
                f"{repeats:,} rows repeat the id, features and served_at of another, which they "
                "replace. Give each served row an id or a time of its own."
            )
        return pa.table(
            {
                KEY: keys,
                ORDER: time.time_ns() + np.arange(batch.size),
                SENDER: pa.repeat(self.sender, batch.size),
                "id": ids,
                "served_at": times.fill_null(pa.scalar(now(), TIME)),
                "label": self._labels(batch, "label"),
                "prediction": self._labels(batch, "prediction"),
                "probability": _probabilities(batch),
                "model_id": pa.repeat(self.model_id, batch.size),
                **inputs,
            }
        )

    def late_labels(self, batch: Batch) -> Any:
        """Their ids and labels. A bad one is refused, as there is no row to keep for it."""
        ids, labels = ids_of(batch), batch.role("label")
        if (lacking := _is_gap(ids) | _is_gap(labels)).any():
            place = batch.place(int(lacking.argmax()))
            raise InputError(
                f"{place} has no features. Send them, or else an earlier row's id and a label.",
                place,
            )
        if (unknown := np.isnan(targets(labels, self.model))).any():
            self._check_label(batch, "label", unknown)
        return pa.table({"id": ids, "label": self._labels(batch, "label")})

    def _keys(self, ids: Any, times: Any, inputs: Mapping[str, Any]) -> Any:
        """A row is known by its sender, its id, its features and the time sent with it."""
        texts = ids.to_numpy(zero_copy_only=False)
        hashes = pd.util.hash_array(texts, hash_key=digest(self.sender)[:16], categorize=False)
        hashes ^= pd.util.hash_array(times.cast(pa.int64()).fill_null(0).to_numpy())
        for name in sorted({columns.stored_name(own.name) for own in self.model.features}):
            hashes = pd.util.hash_array(hashes ^ _hashes(inputs.get(name, pa.nulls(len(ids)))))
        return (hashes % np.uint64(columns.KEY_SPACE)).astype(np.int64)

    def _labels(self, batch: Batch, role: str) -> Any:
        """In the model's own spelling. One that the model cannot have is kept as it was sent."""
        given, classes = batch.role(role), self.model.classes
        codes = targets(given, self.model)
        spelt = pa.array(codes, from_pandas=True)
        if classes is not None:
            spelt = columns.of_values(classes).take(spelt.cast(pa.int64()))
        if not (unknown := np.isnan(codes) & ~_is_gap(given)).any():
            return spelt
        try:
            self._check_label(batch, role, unknown)
        except InputError as error:
            self.warnings.setdefault(role, f"{error} Such rows are kept, but are not judged.")
        pairs = zip(columns.values_of(given), columns.values_of(spelt), strict=True)
        return columns.of_values([sent if own is None else own for sent, own in pairs])

    def _check_label(self, batch: Batch, role: str, unknown: Mask) -> None:
        value, place = _first(batch, role, unknown)
        self.model.signature.check_label(value, place)

    def _look_for_times(self, inputs: Mapping[str, Any]) -> None:
        """Rows without a time count as served now, which is seldom meant if a column has times."""
        features = {columns.stored_name(own.name) for own in self.model.features}
        if timed := [name for name in inputs if name not in features and _holds_time(inputs[name])]:
            self.warnings["served_at"] = (
                f"These rows have no served_at, so they count as served now. If {show(timed[0])} "
                "says when they were served, forget this traffic and send it again, with that "
                "column as served_at_column. Otherwise each row would count twice."
            )

    def _check_features(self, batch: Batch, inputs: Mapping[str, Any]) -> None:
        wanted = [own.name for own in self.model.features if own.required]
        if missing := [name for name in wanted if columns.stored_name(name) not in inputs]:
            self.warnings.setdefault(
                "missing", f"{batch.place(0)} lacks {listing(missing)}. Such rows are kept."
            )


def ids_of(batch: Batch) -> Any:
    ids = batch.role("id")
    if ids.type not in (pa.string(), pa.int64(), pa.null()):
        ids = pa.array([own if own is None else str(own) for own in columns.values_of(ids)])
    ids = ids.cast(pa.string())
    lengths = pc.utf8_length(ids).fill_null(1).to_numpy()
    has_nul = pc.match_substring(ids, "\0").fill_null(False).to_numpy(zero_copy_only=False)
    _refuse(batch, "id", (lengths < 1) | (lengths > _LONGEST_ID) | has_nul, "1 to 200 characters")
    return ids


def _holds_time(cells: Any) -> bool:
    """Judged by the first cell. A number is more often an amount than a time."""
    first = next(iter(columns.values_of(cells[:1])), None)
    return isinstance(first, str) and bool(_STARTS_WITH_A_DATE.match(first))


def _times(batch: Batch) -> Any:
    """In UTC, which is also what a time without an offset is in. Gaps stay."""
    cells = columns.as_series(given := batch.role("served_at"))
    times = pd.to_datetime(
        cells.astype(str) if cells.dtype.kind != "M" else cells,
        format="ISO8601",
        errors="coerce",
        utc=True,
    )
    times = times.where(times.between(_EARLIEST, _LATEST)).dt.as_unit("us")
    if (unread := times.isna() & cells.notna()).any():
        seconds = pd.to_numeric(cells[unread].astype(str), errors="coerce")
        seconds = seconds.where(seconds.between(*_UNIX_SECONDS))
        times[unread] = pd.to_datetime(seconds, unit="s", utc=True).dt.as_unit("us")
    wanted = "an ISO 8601 time, such as 2024-01-31T17:30:00Z, or Unix seconds"
    _refuse(batch, "served_at", times.isna().to_numpy() & ~_is_gap(given), wanted)
    return pa.array(times, TIME)


def _probabilities(batch: Batch) -> Any:
    cells = columns.as_series(given := batch.role("probability"))
    chances = pd.to_numeric(
        cells if cells.dtype.kind in "if" else cells.astype(str), errors="coerce"
    )
    within = chances.between(0, 1).to_numpy()
    _refuse(batch, "probability", ~within & ~_is_gap(given), "a number from 0 to 1")
    return pa.array(chances.to_numpy(np.float64), from_pandas=True)


def _hashes(array: Any) -> Any:
    """Of each cell. A gap's is 0, and 3 has that of 3.0, since a batch's types are chance."""
    if array.type in (pa.int64(), pa.float32(), pa.float64()):
        numbers = array.cast(pa.float64(), safe=False).fill_null(0.0)
        return numbers.to_numpy().view(np.uint64) ^ ~_is_gap(array)
    coded = pc.dictionary_encode(array)
    texts = np.array([str(value) for value in coded.dictionary.to_pylist()], dtype=object)
    known = np.append(pd.util.hash_array(texts, categorize=False), np.uint64(0))
    return known[coded.indices.fill_null(-1).to_numpy()]


def _is_gap(array: Any) -> Mask:
    return np.asarray(array.is_null().to_numpy(zero_copy_only=False))


def _first(batch: Batch, role: str, rows: Mask) -> tuple[Any, str]:
    """The first of these cells, and what to call it."""
    row = int(rows.argmax())
    return columns.values_of(batch.role(role)[row : row + 1])[0], f"{batch.place(row)}.{role}"


def _refuse(batch: Batch, role: str, bad: Mask, wanted: str) -> None:
    if bad.any():
        value, place = _first(batch, role, bad)
        raise InputError(f"{place} is {show(value)}; send {wanted}.", place, value)
