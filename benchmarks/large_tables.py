"""Register ever more flights in the real service under a memory limit, then fix and export them.

python -m benchmarks.large_tables [ROWS:GIGABYTES ...]

50,000,000 rows need 13 GB of disk in the folder for temporary files.
"""

import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet
from lightgbm import LGBMClassifier

from benchmarks.report import table
from benchmarks.speed import seconds
from modelblame.arrays import blocks
from modelblame_worker.executor.job_loop import private_memory
from tests.support.datasets import FLIGHT_FEATURES, flights
from tests.support.servers import Service

SIZES = ["2_000_000:1.5", "10_000_000:1.5", "50_000_000:4"]
BUGS = 100


def on_disk(folder, processes):
    """The bytes of the folder's files, and of the nameless ones that the processes hold open."""
    paths, sizes = list(folder.rglob("*")), {}
    for process in processes:
        with suppress(OSError):
            paths += Path(f"/proc/{process.pid}/fd").iterdir()
    for path in paths:
        with suppress(OSError):
            if not (status := path.stat()).st_nlink or folder in path.parents:
                sizes[status.st_ino] = 512 * status.st_blocks
    return sum(sizes.values())


@contextmanager
def usage(service):
    """Time, and the most memory in any one of the service's processes, as the limit counts it."""
    used, done = SimpleNamespace(memory=0, disk=0, seconds=0), threading.Event()
    stored, processor = on_disk(service.folder, service.process.descendants()), {}

    def spent(processes):
        for process in processes:
            with suppress(psutil.Error):
                processor[process.pid] = sum(process.cpu_times()[:2])
                used.memory = max(used.memory, private_memory(process))
        used.disk = max(used.disk, on_disk(service.folder, processes) - stored)
        return sum(processor.values())

    def watch():
        while not done.is_set():
            processes = service.process.descendants()  # Finding them costs more than asking them.
            for _ in range(5):
                spent(processes)
                done.wait(0.1)

    before, thread = spent(service.process.descendants()), threading.Thread(target=watch)
    thread.start()
    try:
        yield used
    finally:
        done.set()
        thread.join()
    used.seconds = spent(service.process.descendants()) - before


def trained(rows, path):
    """Write flights drawn with replacement. Gives their model, some bugs and their labels.

    It is trained on each flight once, weighted by how often that was drawn. The leaves are then
    those of the whole table, as registration verifies.
    """
    train, test = flights()
    drawn = np.random.default_rng(0).integers(len(train), size=rows)
    source = pa.Table.from_pandas(train)
    with pa.parquet.ParquetWriter(path, source.schema) as writer:
        for block in blocks(rows, 2**20):
            writer.write_table(source.take(drawn[block]))
    model = LGBMClassifier(verbose=-1, random_state=0)
    model.fit(train[FLIGHT_FEATURES], train.label, np.bincount(drawn, minlength=len(train)))
    errors = test[model.predict(test[FLIGHT_FEATURES]) != test.label]
    errors = errors.sample(BUGS, random_state=0)
    return model, errors[FLIGHT_FEATURES], errors.label


def measure(folder, rows, gigabytes):
    model, bugs, labels = trained(rows, path := folder / "flights.parquet")
    with Service(folder / "data", job_memory_bytes=int(gigabytes * 1e9)) as service:

        def register():
            job = service.client.register(model, path, name="flights", label_column="label")
            assert (job.result.rows, job.result.table_check) == (rows, "verified")

        def fix():
            assert service.client.fix("flights", bugs, labels).result.ranking

        def export():
            address = "/v1/models/flights/training-data?format=parquet"
            with service.http.stream("GET", address) as response:
                assert sum(map(len, response.raise_for_status().iter_bytes())) > rows

        for title, step in [("Registration", register), ("Fix", fix), ("Export", export)]:
            with usage(service) as used:
                taken = seconds(step)
            yield [
                f"{rows:,}",
                f"{gigabytes:g} GB",
                title,
                f"{taken:.1f} s",
                f"{used.seconds:.1f} s",
                f"{used.seconds / rows * 1e6:.2f} s",
                f"{used.memory / 1e9:.2f} GB",
                f"{used.disk / 1e9:.2f} GB",
            ]


def lines(sizes):
    for size in sizes:
        rows, gigabytes = size.split(":")
        with TemporaryDirectory() as folder:
            yield from measure(Path(folder), int(rows), float(gigabytes))


if __name__ == "__main__":
    header = ["Rows", "Limit", "Step", "Time", "Processor", "For a million rows", "Memory", "Disk"]
    table(header, lines(sys.argv[1:] or SIZES))
