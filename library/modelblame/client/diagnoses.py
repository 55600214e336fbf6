"""Calls on diagnoses and repairs."""

from collections.abc import Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from modelblame.client.bugs import BugCalls
from modelblame.client.fixes import about_traffic
from modelblame.client.transport import path_of
from modelblame.contract.repairs import NO_REPAIR, Repair
from modelblame.contract.resources import DiagnosisJob, StoredRepair
from modelblame.data.cells.values import plain
from modelblame.errors import InputError


class DiagnosisCalls(BugCalls):
    def diagnose(
        self,
        model_id: str,
        bugs: Any = None,
        labels: Any = None,
        *,
        label_column: str | None = None,
        id_column: str | None = None,
        outputs: Any = None,
        spans: Any = None,
        traffic: Mapping[str, Any] | None = None,
        complaint: Mapping[str, Any] | None = None,
        wait: bool = True,
        **options: Any,
    ) -> DiagnosisJob:
        """Name what went wrong in the training table or in serving, with a remedy and its proof.

        `bugs` is as for `fix`. Left out, it is the open bugs, or else the holdout's errors.
        `options` are the other fields of `POST /v1/diagnoses`, such as `since`.

        `traffic={"where": ...}` chooses served rows to diagnose, and `complaint` is as for `fix`.
        Given nothing, it takes the newest week's traffic as well as the open bugs.
        """
        options |= about_traffic(traffic, complaint)
        model_id, bugs, labels = self._with_words(model_id, bugs, labels, outputs, spans)
        body = plain(options | self._with_bugs(model_id, bugs, labels, label_column, id_column))
        return self._transport.job(DiagnosisJob, "POST", path_of("diagnoses"), wait, json=body)

    def get_diagnosis(self, diagnosis_id: str, *, wait: bool = False) -> DiagnosisJob:
        """A diagnosis as it stands."""
        return self._transport.job(DiagnosisJob, "GET", path_of("diagnoses", diagnosis_id), wait)

    def diagnoses(self, model_id: str | None = None) -> list[DiagnosisJob]:
        """Newest first."""
        return list(self._transport.items(DiagnosisJob, path_of("diagnoses"), model_id=model_id))

    def repair(
        self, model_id: str, repair: Repair | Mapping[str, Any] | None = None, **fields: Any
    ) -> StoredRepair:
        """Record a cause's repair, or one given as `where` and an action such as `remove=True`."""
        if repair is None and not fields:
            raise InputError(NO_REPAIR, "repair")
        given = repair.model_dump(mode="json") if isinstance(repair, Repair) else repair or {}
        body = to_jsonable_python({**given, **fields}, fallback=plain)
        answer = self._transport.send("POST", self._model_path(model_id, "repairs"), json=body)
        return StoredRepair.model_validate(answer.json())

    def repairs(self, model_id: str) -> list[StoredRepair]:
        """The whole record, newest first, with the repairs that were undone."""
        return list(self._transport.items(StoredRepair, self._model_path(model_id, "repairs")))

    def undo_repair(self, model_id: str, repair_id: str) -> None:
        """Take a repair back. It stays in the record."""
        self._transport.send("DELETE", self._model_path(model_id, "repairs", repair_id))
