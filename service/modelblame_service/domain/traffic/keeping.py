"""Keep a request's rows as traffic, and the wrong ones as bugs too: all of it, or none."""

import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict, Field, model_validator

from modelblame.contract.options import Label
from modelblame.contract.resources import ModelResult
from modelblame.contract.traffic import TrafficReport
from modelblame.errors import InputError, LimitError, listing, show
from modelblame.pieces import scratch_folder
from modelblame_service.domain.access.tokens import Caller
from modelblame_service.domain.bugs import reports, verdicts
from modelblame_service.domain.bugs.storing import Content
from modelblame_service.domain.traffic import batches, columns, completions, files, uploads
from modelblame_service.domain.traffic.batches import Batch, Intake
from modelblame_service.domain.traffic.columns import KEY, ORDER
from modelblame_service.domain.traffic.late_labels import labelled_rows
from modelblame_service.domain.traffic.outcomes import Outcomes
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.given import Given, Uri
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.jobs import access
from modelblame_service.problems import Busy, within_limit
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt, digest, once
from modelblame_service.store.tables import ModelRecord
from modelblame_service.store.tables import TrafficFileRecord as File

#: Bugs are rows in SQL, and other writers wait while they are stored.
_MOST_BUGS_OF_A_FILE = 10_000
#: Each takes a file.
_MOST_DAYS = 4000


class Prediction(BaseModel):
    """A row that the model was served, or else `id` and `label` alone, for an earlier row.

    Other fields are kept as columns. Of a language model, only wrong rows are kept, as bugs, and
    `span` may give their wrong words.
    """

    model_config = ConfigDict(extra="allow", frozen=True, coerce_numbers_to_str=True)

    id: str | None = Field(None, min_length=1, max_length=200, description="For a later label.")
    features: dict[str, Any] | None = Field(None, description="By name. `null` is a gap.")
    prediction: Label | None = Field(None, description="The class or value that was served.")
    probability: float | None = Field(None, description="Of the positive class, if there are two.")
    label: Label | None = None
    served_at: str | None = Field(None, description="ISO 8601 or Unix seconds. Default: now.")


class FileRequest(uploads.ColumnNames):
    model_id: models.ModelId
    data_uri: Uri = None


class PredictionsRequest(FileRequest):
    predictions: list[Prediction] | None = Field(None, description="Send this or data_uri.")

    @model_validator(mode="after")
    def _has_rows(self) -> Self:
        if (self.predictions is None) == (self.data_uri is None):
            raise ValueError("Send predictions or data_uri, but not both")
        named = [name for name in uploads.ColumnNames.model_fields if getattr(self, name)]
        if named and self.data_uri is None:
            raise ValueError(f"{named[0]} is only for a file")
        return self


def keep_json(
    backend: Backend,
    request: PredictionsRequest,
    caller: Caller,
    patience: access.Patience,
    receipt: Receipt | None = None,
) -> TrafficReport:
    if request.predictions is None:
        given = Given({}, {"data": str(request.data_uri)})
        return keep_file(backend, request, given, caller, patience, receipt)
    most = backend.settings.max_predictions
    within_limit(len(request.predictions), most, "rows", "predictions", "MAX_PREDICTIONS")
    version, model = _ready(backend, request.model_id, patience)
    records = [vars(row) | (row.model_extra or {}) for row in request.predictions]
    if version.is_language:
        return completions.keep_wrong(backend, version, model, records, caller, receipt)
    model.signature.check_takes_traffic()
    # Equal rows with neither an id nor a time may have been served twice. Any others are a retry.
    unnamed = [row for row in records if row["id"] is None]
    times = [row["served_at"] or (row["features"] or {}).get("served_at") for row in unnamed]
    is_timed = bool(times) and all(times)
    stem = digest(records)[:16] if is_timed else secrets.token_hex(8)
    sent = [row for row in records if row["features"] is not None]
    intake = Intake(model, version.id, caller.name, stem)
    arrival = _Arrival(backend, version, intake, caller, most, sent)
    read = batches.from_records(records, "predictions", model, backend.settings)
    return arrival.keep(read, receipt)


def keep_file(
    backend: Backend,
    request: FileRequest,
    given: Given,
    caller: Caller,
    patience: access.Patience,
    receipt: Receipt | None = None,
) -> TrafficReport:
    if given.uris:
        caller.require("admin")  # Errors and warnings quote the file, which the caller may not see.
    given.check(backend, "data")
    version, model = _ready(backend, request.model_id, patience)
    model.signature.check_takes_traffic()
    reader = uploads.Reader(model, version.fields, request, backend.settings)
    with backend.workspace(), scratch_folder() as folder:
        content = uploads.copy(given, folder / "data", backend.settings)
        intake = Intake(model, version.id, caller.name, content[:16])
        arrival = _Arrival(backend, version, intake, caller, _MOST_BUGS_OF_A_FILE)
        return arrival.keep(reader.batches(folder / "data"), receipt)


def _ready(
    backend: Backend, model_id: str, patience: access.Patience
) -> tuple[ModelRecord, ModelResult]:
    registration = access.wait(backend, resolve(backend, model_id), patience)
    models.require_one_output(registration.model, "Traffic")
    if (model := models.result_of(registration)) is None:
        raise Busy(f"{registration.model.id} is still being registered. Send these again shortly.")
    return registration.model, model


@dataclass
class _Arrival:
    """One request on its way into the store."""

    backend: Backend
    version: ModelRecord
    intake: Intake
    caller: Caller
    most_bugs: int
    #: The served rows, if they came as JSON. A bug holds exactly what was sent.
    as_sent: Sequence[dict[str, Any]] = ()
    bugs: dict[str, Content] = field(default_factory=dict)
    labels: int = 0

    def keep(self, read: Iterable[Batch], receipt: Receipt | None) -> TrafficReport:
        """The files are written first, and count once one transaction has listed them."""
        name = self.version.name
        with files.drafts(self.backend) as written:
            for batch in read:
                tables = self._late(batch, written) if batch.inputs is None else self._served(batch)
                for day, rows in tables:
                    written.append(files.write(self.backend, name, day, rows))
            added, is_new = self._commit(written, receipt)
        if not is_new:
            files.discard(self.backend, written)
        if self.bugs:
            verdicts.request_from(self.backend, self.version)
        return TrafficReport(
            model_id=self.version.id,
            rows=self.intake.rows,
            labels=self.labels,
            bug_ids=list(self.bugs),
            added=added,
            warnings=list(self.intake.warnings.values()),
        )

    def _commit(self, written: list[File], receipt: Receipt | None) -> tuple[int, bool]:
        """How many bugs are new, and whether the request itself is."""
        is_new, merge = False, reports.merge_for(self.caller)
        with self.backend.database.writing() as session:

            def add() -> int:
                nonlocal is_new
                is_new = True
                session.add_all(written)
                return merge(session, self.version.name, self.bugs, self.caller.name)

            models.find(session, self.version.id)
            added = once(session, receipt, add)
        return added, is_new

    def _served(self, batch: Batch) -> Iterator[tuple[date, Any]]:
        rows = self.intake.table(batch)
        self._find_bugs(rows, self.as_sent)
        days = rows["served_at"].cast(pa.date32())
        if len(distinct := pc.unique(days)) > _MOST_DAYS:
            raise LimitError(f"The rows are from over {_MOST_DAYS:,} days. Send them in parts.")
        for day in distinct:
            yield day.as_py(), rows if len(distinct) == 1 else rows.filter(pc.equal(days, day))

    def _late(self, batch: Batch, written: list[File]) -> Iterator[tuple[date, Any]]:
        labels = self.intake.late_labels(batch)
        unknown = set(labels["id"].to_pylist())
        for rows in labelled_rows(self.backend, self.version.name, labels, self.caller, written):
            self._find_bugs(rows)
            self.labels += len(rows)
            unknown -= set(rows["id"].to_pylist())
            order = np.full(len(rows), time.time_ns())
            day = rows["served_at"][0].as_py().date()
            yield day, pa.table({KEY: rows[KEY], ORDER: order, "label": rows["label"]})
        if unknown:
            whose = "" if self.caller.may("reviewer") else " that this token sent"
            self.intake.warnings["unknown"] = (
                f"No earlier row{whose} has the id {listing(sorted(unknown))}. "
                "Those labels were not kept."
            )

    def _find_bugs(self, rows: Any, as_sent: Sequence[dict[str, Any]] = ()) -> None:
        model, warnings = self.intake.model, self.intake.warnings
        wrong = np.flatnonzero(Outcomes.of(rows, model).wrong)
        if len(wrong) > (room := self.most_bugs - len(self.bugs)):
            wrong = wrong[:room]
            warnings["bugs"] = (
                f"Only the first {self.most_bugs:,} wrong rows became bugs. All rows are kept."
            )
        chosen, signature = rows.take(wrong), model.signature
        contents: Iterable[Content]
        if as_sent:
            sent = (as_sent[row] for row in wrong.tolist())
            contents = (Content(row["features"], row["label"]) for row in sent)
        else:
            contents = map(Content, _features(chosen, model), columns.values_of(chosen["label"]))
        for row_id, (features, label, *_) in zip(chosen["id"].to_pylist(), contents, strict=True):
            try:
                signature.check_features(features, "features")
            except InputError as error:
                text = f"The row {show(row_id)} is kept as traffic, but not as a bug: {error}"
                warnings.setdefault("unusable", text)
                continue
            is_unnamed = row_id.startswith(f"{self.intake.stem}-")
            bug_id = reports.id_of(features, label) if is_unnamed else row_id
            self.bugs[bug_id] = Content(features, label)


def _features(rows: Any, model: ModelResult) -> Iterator[dict[str, Any]]:
    """Each stored row's features, and those of its other columns that it has a value for."""
    features = {columns.stored_name(own.name): own.name for own in model.features}
    names = [name for name in rows.column_names if name not in columns.OWN + columns.HIDDEN]
    cells = [columns.values_of(rows[name]) for name in names]
    for row in range(len(rows)):
        yield {
            features.get(name, name): values[row]
            for name, values in zip(names, cells, strict=True)
            if name in features or values[row] is not None
        }
