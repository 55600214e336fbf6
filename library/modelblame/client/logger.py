"""Log what a serving process predicts, without making it wait and without raising in it."""

import json
import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self

import pandas as pd

from modelblame.client.outbox import EXIT_SECONDS, Outbox, Row
from modelblame.client.transport import Transport
from modelblame.data.cells.values import plain
from modelblame.data.tables.frames import in_pandas
from modelblame.errors import InputError, cause


class TrafficLogger:
    """Sends served rows in batches, from a thread of its own. `Client.traffic_logger` makes one.

    Threads may share it. After a fork, the child has an empty queue and counts of its own, and
    the parent sends what was queued before. At exit it waits up to five seconds for the last rows.
    """

    def __init__(
        self, connect: Callable[[], Transport], model_id: str, max_bytes: int, flush_seconds: float
    ) -> None:
        for name, value in {"max_bytes": max_bytes, "flush_seconds": flush_seconds}.items():
            if not 0 < value < float("inf"):
                raise InputError(f"{name} is {value}; give a positive number.", name, value)
        self._new_outbox = partial(Outbox, connect, model_id, max_bytes, flush_seconds)
        self._by_process: dict[int, Outbox] = {}

    def log(self, features: Any, prediction: Any = None, **fields: Any) -> None:
        """Queue one row, given as a dict, or a data frame's rows. It never waits or raises.

        `fields` may hold `id`, `probability`, `label`, `served_at` (default: now) and any other
        column. With a data frame, each is one value for all rows or has one for each, in order.
        """
        self._put(_records(features, {"prediction": prediction, **fields}), features)

    def log_label(self, row_id: Any, label: Any) -> None:
        """Queue the label of a row that was logged with this `id`. It never waits or raises."""
        self._put(iter([{"id": row_id, "label": label}]), None)

    def flush(self, timeout: float = 30) -> bool:
        """Send what is queued now. False if some of it is still pending after `timeout` seconds."""
        return self._outbox.flush(timeout)

    def close(self, timeout: float = EXIT_SECONDS) -> None:
        """Flush and stop. What is left, and what is logged later, counts as dropped."""
        self._outbox.close(timeout)

    @property
    def sent(self) -> int:
        """How many rows and labels the service has acknowledged."""
        return self._outbox.sent

    @property
    def pending(self) -> int:
        """How many are waiting to be sent."""
        return self._outbox.pending

    @property
    def dropped(self) -> int:
        """How many were given up: the queue was full or closed, or they could not be accepted."""
        return self._outbox.dropped

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _outbox(self) -> Outbox:
        """Each process has its own, as a fork copies no thread and may copy a held lock."""
        process = os.getpid()
        if process not in self._by_process:
            self._by_process.setdefault(process, self._new_outbox())
        return self._by_process[process]

    def _put(self, records: Iterator[dict[str, Any]], features: Any) -> None:
        """Rows become text at once, since the caller may go on to change them."""
        outbox, rows, queued = self._outbox, 1, 0
        try:
            rows = len(features) if hasattr(features, "columns") else 1
            for record in records:
                text = json.dumps(plain(record), separators=(",", ":"))
                outbox.put(Row(text, is_late_label="features" not in record))
                queued += 1
        except Exception as error:  # noqa: BLE001 - logging must never break serving
            outbox.drop(rows - queued, f"They could not be queued ({cause(error)}).")


def _records(features: Any, fields: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each gets an id and a time, by which the service knows a row that it has already."""
    if isinstance(features, Mapping) or isinstance(features := in_pandas(features), pd.Series):
        rows = [dict(features)]
    elif isinstance(features, pd.DataFrame):
        rows = features.to_dict("records")
    else:
        raise InputError("Give the features by name, as a dict or a data frame.")
    columns = {name: _for_each(value, len(rows), name) for name, value in fields.items()}
    moment = datetime.now(UTC).isoformat()
    for place, row in enumerate(rows):
        given = {name: own[place] for name, own in columns.items() if own[place] is not None}
        yield {"id": uuid.uuid4().hex, "served_at": moment, **given, "features": row}


def _for_each(value: Any, rows: int, name: str) -> list[Any]:
    if isinstance(value, Mapping) or not pd.api.types.is_list_like(value):
        return [plain(value)] * rows
    if len(values := [plain(own) for own in value]) != rows:
        raise InputError(f"{name} has {len(values):,} values for {rows:,} rows.")
    return values
