"""Run a kernel over ranges of rows on plain threads.

numba's own thread pools do not survive a fork, and a job's process is forked.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Self

from joblib import cpu_count

# Fewer rows than this do not repay waking a thread.
_ROWS_PER_THREAD = 50_000
# The passes are bound by memory long before they are bound by cores.
_THREADS = min(cpu_count(), 8)


class RowSplit:
    def __init__(self, rows: int, rows_per_thread: int = _ROWS_PER_THREAD) -> None:
        parts = max(1, min(_THREADS, rows // rows_per_thread))
        self._ranges = list(pairwise(rows * part // parts for part in range(parts + 1)))
        self._pool = ThreadPoolExecutor(parts)

    def __len__(self) -> int:
        return len(self._ranges)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown()

    def run(self, work: Callable[..., object]) -> None:
        """Call `work(part, low, high)` for every range, the first on this thread."""
        first, *others = ((part, *rows) for part, rows in enumerate(self._ranges))
        running = [self._pool.submit(work, *arguments) for arguments in others]
        work(*first)
        for future in running:
            future.result()
