"""Calls on stored bugs."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from modelblame.client.models import ModelCalls
from modelblame.client.transport import path_of
from modelblame.contract.resources import BugReport, BugStatus, ModelResult, StoredBug
from modelblame.contract.signature import Signature
from modelblame.data.cells.values import plain
from modelblame.data.files.readers.bug_files import Columns, bugs_in, read_bugs
from modelblame.data.tables.frames import as_labels, as_records, in_pandas
from modelblame.data.tables.given_texts import prompts_and_wrongs
from modelblame.data.tables.outputs import label_mappings
from modelblame.errors import InputError, ServiceError

_BATCH, _BATCH_BYTES = 1000, 2**23


class BugCalls(ModelCalls):
    def report_bugs(
        self,
        model_id: str,
        bugs: Any,
        labels: Any = None,
        *,
        label_column: str | None = None,
        id_column: str | None = None,
        outputs: Any = None,
        spans: Any = None,
    ) -> BugReport:
        """Store bugs, given in any form that `fix` takes. Reporting one twice stores it once."""
        model_id, bugs, labels = self._with_words(model_id, bugs, labels, outputs, spans)
        return self._report("bugs", *self._records(model_id, bugs, labels, label_column, id_column))

    def report_predictions(
        self,
        model_id: str,
        predictions: Any,
        *,
        prediction_column: str = "prediction",
        label_column: str | None = None,
        id_column: str | None = None,
    ) -> BugReport:
        """Send logged predictions with their true labels. All are kept, the wrong ones as bugs.

        `predictions` is a data frame, a file, or a list of `{"id", "features", "prediction",
        "label"}`. For a large table, or one without labels, use `send_traffic`.

        Of a language model, only the wrong ones are kept. A `span` may stand in for a label.
        """
        columns = label_column, id_column, prediction_column
        return self._report("predictions", *self._records(model_id, predictions, None, *columns))

    def bugs(
        self, model_id: str, status: BugStatus | None = None, *, search: str | None = None
    ) -> list[StoredBug]:
        """The name's bugs as this version sees them, newest first.

        `search` keeps those that have all its words, in their id, label, prediction or values.
        For example, `"age 47 Male"` looks for 47 in the column age, and for Male in any column.
        """
        wanted = {"model_id": model_id, "status": status, "search": search}
        return list(self._transport.items(StoredBug, path_of("bugs"), **wanted))

    def close_bug(self, model_id: str, bug_id: str) -> StoredBug:
        """Set a bug aside, for this version and those made from now on."""
        return self._set_status(model_id, bug_id, "closed")

    def reopen_bug(self, model_id: str, bug_id: str) -> StoredBug:
        """The inverse of `close_bug`."""
        return self._set_status(model_id, bug_id, "open")

    def _set_status(self, model_id: str, bug_id: str, status: str) -> StoredBug:
        path = self._model_path(model_id, "bugs", bug_id)
        return self._transport.resource(StoredBug, "PATCH", path, json={"status": status})

    def _report(self, route: str, model_id: str, rows: list[dict[str, Any]]) -> BugReport:
        reports = []
        for start, batch in _batches(rows):
            body = {"model_id": model_id, route: batch}
            try:
                reports.append(
                    self._transport.resource(BugReport, "POST", path_of(route), json=body)
                )
            except ServiceError as error:
                if not start:
                    raise
                caveat = "" if route == "bugs" else " if they have ids"
                raise ServiceError(
                    f"In the batch from row {start:,}: {error} The rows before it were stored, "
                    f"and sending them again is harmless{caveat}.",
                    error.status,
                ) from error
        return BugReport(
            model_id=reports[0].model_id,
            bug_ids=list(dict.fromkeys(name for report in reports for name in report.bug_ids)),
            added=sum(report.added for report in reports),
            warnings=list(dict.fromkeys(line for report in reports for line in report.warnings)),
        )

    def _with_words(
        self, model_id: str, bugs: Any, labels: Any, outputs: Any, spans: Any
    ) -> tuple[str, Any, Any]:
        """The model's id, bugs and labels. Given `outputs` or `spans`, the bugs are records."""
        if outputs is None and spans is None:
            return model_id, bugs, labels
        model = self.model(model_id, wait=True)
        if not (signature := ModelResult.model_validate(model.result).signature).language:
            raise InputError("outputs and spans are only for a language model.", "spans")
        return model.id, _text_records(signature, bugs, labels, outputs, spans), None

    def _with_bugs(self, model_id: str, bugs: Any, *reading: Any) -> dict[str, Any]:
        """The fields of a fix or a diagnosis that say which model, and which bugs if any."""
        if bugs is None:
            return {"model_id": model_id}
        model_id, records = self._records(model_id, bugs, *reading)
        return {"model_id": model_id, "bugs": records}

    def _records(
        self,
        model_id: str,
        bugs: Any,
        labels: Any,
        label_column: str | None,
        id_column: str | None,
        prediction_column: str | None = None,
    ) -> tuple[str, list[dict[str, Any]]]:
        """The model's id, with its version if that had to be looked up, and the bugs as records."""
        if labels is None and isinstance(bugs, Mapping) and not _is_table(bugs):
            bugs = [bugs]
        listed = isinstance(bugs, list | tuple) and all(isinstance(bug, Mapping) for bug in bugs)
        late = {"id", "label"} if prediction_column else None  # A label for an earlier row.
        if labels is None and listed and all("features" in b or set(b) == late for b in bugs):
            return model_id, list(bugs)
        model = self.model(model_id, wait=True)
        signature = ModelResult.model_validate(model.result).signature
        if labels is not None and signature.language:
            return model.id, _text_records(signature, bugs, labels, None, None)
        if labels is not None:
            names = signature.output_names
            wanted = label_mappings(labels, names) if names else as_labels(labels)
            rows = as_records(bugs, len(wanted), signature.features)
            return model.id, [
                {"features": r, "label": w} for r, w in zip(rows, wanted, strict=True)
            ]
        columns = Columns(
            label_column or str(model.label_column), id_column or model.id_column, prediction_column
        )
        if isinstance(bugs, str | os.PathLike):
            return model.id, read_bugs(Path(bugs), signature, columns)
        return model.id, bugs_in(pd.DataFrame(in_pandas(bugs)), signature, columns)


def _text_records(signature: Signature, prompts: Any, *said: Any) -> list[dict[str, Any]]:
    """`said` is their labels, outputs and spans."""
    rows, wrongs = prompts_and_wrongs(signature, prompts, *said)
    return [{"features": row, **asdict(own)} for row, own in zip(rows, wrongs, strict=True)]


def _batches(rows: list[dict[str, Any]]) -> Iterator[tuple[int, list[Any]]]:
    """Each with its first row's place. Vectors and images make for fewer rows."""
    start, batch, size = 0, list[Any](), 0
    for row in map(plain, rows):
        length = len(json.dumps(row))
        if len(batch) == _BATCH or (batch and size + length > _BATCH_BYTES):
            yield start, batch
            start, batch, size = start + len(batch), [], 0
        batch.append(row)
        size += length
    yield start, batch


def _is_table(columns: Mapping[str, Any]) -> bool:
    return all(pd.api.types.is_list_like(column) for column in columns.values())
