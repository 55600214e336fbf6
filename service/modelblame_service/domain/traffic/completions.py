"""A language model's logged completions. The wrong ones become bugs, and no traffic is kept."""

from collections.abc import Mapping, Sequence
from typing import Any

from modelblame.contract.language import WrongCompletion
from modelblame.contract.resources import ModelResult
from modelblame.contract.traffic import TrafficReport
from modelblame.errors import InputError
from modelblame_service.domain.access.tokens import Caller
from modelblame_service.domain.bugs import reports
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import ModelRecord


def keep_wrong(
    backend: Backend,
    version: ModelRecord,
    model: ModelResult,
    records: Sequence[Mapping[str, Any]],
    caller: Caller,
    receipt: Receipt | None,
) -> TrafficReport:
    """A row is wrong if it has a `span`, or a label other than its prediction."""
    found = (_as_bug(row, model, f"predictions[{place}]") for place, row in enumerate(records))
    bugs = [bug for bug in found if bug is not None]
    made = reports.store(backend, version, bugs, caller.name, receipt, reports.merge_for(caller))
    others = len(records) - len(bugs)
    said = f"A language model keeps no traffic, so the other rows were dropped ({others:,})."
    return TrafficReport(**dict(made) | {"warnings": [said] * bool(others)}, rows=0, labels=0)


def _as_bug(row: Mapping[str, Any], model: ModelResult, field: str) -> reports.Bug | None:
    if row["features"] is None:
        raise InputError(
            f"{field}.features is missing. A language model keeps no traffic for a later label to "
            "join, so send the prompt and the prediction with it.",
            f"{field}.features",
        )
    model.signature.check_features(row["features"], f"{field}.features")
    label, span = row["label"], row.get("span")
    output = row.get("output") if row["prediction"] is None else row["prediction"]
    if isinstance(label, str) and isinstance(output, str) and label.strip() == output.strip():
        label = None
    if label is None and span is None:
        return None
    WrongCompletion(label, output, span).check(field)
    return reports.Bug(
        id=row["id"], features=row["features"], label=label, output=output, span=span
    )
