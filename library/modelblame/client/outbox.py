"""Rows on their way to the service: a bounded queue, and the thread that empties it."""

import json
import logging
import random
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from multiprocessing.util import Finalize

from modelblame.client.transport import Transport, path_of
from modelblame.errors import ServiceError, cause

_BATCH_ROWS, _BATCH_BYTES = 1000, 2**22
_LONGEST_PAUSE, _WARNING_SECONDS, EXIT_SECONDS = 30, 60, 5
#: These refuse something in the rows, so sending the same rows again cannot help.
_BAD_ROWS = (400, 413, 422)
#: A batch that the service fails on this often must not hold up the later ones.
_MOST_CRASHES = 5

_log = logging.getLogger("modelblame")


@dataclass(frozen=True)
class Row:
    text: str
    is_late_label: bool


class Outbox:
    """It belongs to one process. Its lock is never held during a request."""

    def __init__(
        self, connect: Callable[[], Transport], model_id: str, most_bytes: int, seconds: float
    ) -> None:
        self._connect, self._model_id = connect, model_id
        self._most_bytes, self._seconds = most_bytes, seconds
        #: Counts of rows. `pending` includes those of the request that is under way.
        self.sent = self.dropped = self.pending = 0
        self._queue: deque[Row] = deque()
        self._bytes = self._settled = self._flushers = 0
        self._transport: Transport | None = None
        self._changed = threading.Condition()
        self._is_started = self._is_closed = False
        self._warned_at: dict[str, float] = {}

    def put(self, row: Row) -> None:
        with self._changed:
            if not (self._is_closed or self._bytes + len(row.text) > self._most_bytes):
                self._start()
                self._queue.append(row)
                self.pending += 1
                self._bytes += len(row.text)
                if self._has_a_batch():
                    self._changed.notify_all()
                return
        self.drop(1, "The logger is closed." if self._is_closed else "The queue is full.")

    def drop(self, rows: int, reason: str) -> None:
        with self._changed:
            self.dropped += rows
        self._warn("dropped", f"{self.dropped:,} rows have been dropped. {reason}")

    def flush(self, seconds: float) -> bool:
        """Wait for the rows that are queued now. Those that come meanwhile do not prolong it."""
        with self._changed:
            self._flushers += 1
            self._changed.notify_all()
            wanted = self._settled + self.pending
            try:
                return self._changed.wait_for(lambda: self._settled >= wanted, seconds)
            finally:
                self._flushers -= 1

    def close(self, seconds: float = EXIT_SECONDS) -> None:
        self.flush(seconds)
        with self._changed:
            left, self._is_closed = self.pending, True
            self._queue.clear()
            self.dropped += left
            self._settled += left
            self.pending = 0
            self._changed.notify_all()
        if left:
            self._warn("closed", f"{left:,} rows were still unsent at the end, and are dropped.")

    def _start(self) -> None:
        if not self._is_started:
            threading.Thread(target=self._run, name="modelblame-logger", daemon=True).start()
            # Unlike `atexit`, this also runs in a child of `multiprocessing`, and only in the
            # process that asked for it.
            Finalize(None, self.close, exitpriority=0)
            self._is_started = True

    def _has_a_batch(self) -> bool:
        is_large = self._bytes >= min(_BATCH_BYTES, self._most_bytes / 2)
        return len(self._queue) >= _BATCH_ROWS or (is_large and bool(self._queue))

    def _is_due(self) -> bool:
        return self._is_closed or self._has_a_batch() or bool(self._flushers and self._queue)

    def _run(self) -> None:
        while not self._is_closed:
            batch = self._take()
            # A label can only find a row that an earlier request has stored.
            self._deliver([row for row in batch if not row.is_late_label])
            self._deliver([row for row in batch if row.is_late_label])
        if self._transport is not None:
            self._transport.http.close()

    def _take(self) -> list[Row]:
        batch, size = list[Row](), 0
        with self._changed:
            self._changed.wait_for(self._is_due, self._seconds)
            while self._queue and len(batch) < _BATCH_ROWS and size < _BATCH_BYTES:
                batch.append(self._queue.popleft())
                size += len(batch[-1].text)
        return batch

    def _deliver(self, rows: list[Row]) -> None:
        """A refused batch is halved until its bad rows stand alone, so the others are kept."""
        if not rows:
            return
        refusal = self._send_until_answered(rows)
        if refusal is not None and refusal.status in _BAD_ROWS and len(rows) > 1:
            self._deliver(rows[: len(rows) // 2])
            self._deliver(rows[len(rows) // 2 :])
            return
        with self._changed:
            if self._is_closed:  # They have been counted as dropped.
                return
            self.pending -= len(rows)
            self._settled += len(rows)
            self._bytes -= sum(len(row.text) for row in rows)
            if refusal is None:
                self.sent += len(rows)
            else:
                self.dropped += len(rows)
            self._changed.notify_all()
        if refusal is not None:
            self._warn("dropped", f"{self.dropped:,} rows have been dropped. {refusal}")

    def _send_until_answered(self, rows: list[Row]) -> ServiceError | None:
        """Every try has the same key, so a batch whose answer was lost is stored only once."""
        key, crashes, tries = uuid.uuid4().hex, count(1), 0
        while not self._is_closed:
            try:
                self._send(rows, key)
                break
            except ServiceError as error:
                gives_up = error.status == 500 and next(crashes) == _MOST_CRASHES
                if gives_up or error.status in _BAD_ROWS:
                    return error
                self._warn("waiting", f"Rows are kept for another try. {error}")
            except Exception as error:  # noqa: BLE001 - the thread must outlive any failure
                return ServiceError(f"They could not be sent ({cause(error)}).")
            tries += 1
            self._pause(min(2 ** min(tries, 10) / 4, _LONGEST_PAUSE) * random.uniform(0.5, 1))
        return None

    def _send(self, rows: list[Row], key: str) -> None:
        if self._transport is None:
            self._transport = self._connect()
            self._transport.http.headers["Content-Type"] = "application/json"
        records = ",".join(row.text for row in rows)
        body = f'{{"model_id":{json.dumps(self._model_id)},"predictions":[{records}]}}'
        answer = self._transport.send("POST", path_of("predictions"), key=key, content=body)
        if warnings := answer.json()["warnings"]:
            self._warn("remark", " ".join(warnings))

    def _pause(self, seconds: float) -> None:
        """A flush cuts it short, but not to nothing."""
        time.sleep(0.2)
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed or self._flushers, seconds)

    def _warn(self, subject: str, text: str) -> None:
        """At most once a minute on each subject, or a serving process's log would fill up."""
        moment = time.monotonic()
        if moment - self._warned_at.get(subject, -_WARNING_SECONDS) >= _WARNING_SECONDS:
            self._warned_at[subject] = moment
            _log.warning("Logging the traffic of %s: %s", self._model_id, text)
