"""Traffic: rows a second into one API process while fixes go on, and the cost of reading a week.

python -m benchmarks.ingest [ROWS_KEPT]
"""

import json
import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.report import table
from modelblame_service.domain.traffic.reading import window
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend
from tests.support.datasets import tabular
from tests.support.servers import Api, Service, as_bugs

NUMBERS, WORDS = [f"number_{n}" for n in range(15)], [f"word_{n}" for n in range(5)]
FEATURES = NUMBERS + WORDS
WEEKS, START = 10, pd.Timestamp("2025-01-06", tz="UTC")
FILE_ROWS, JSON_ROWS, JSON_BATCH = 300_000, 30_000, 1000
SAMPLE = 50_000


def served(rows, week, labelled=False):
    """One week's log, of a model that is wrong about one row in ten."""
    random = np.random.default_rng(week)
    log = pd.DataFrame(random.normal(size=(rows, len(NUMBERS))).round(4), columns=NUMBERS)
    words = pd.Series([f"category {n}" for n in range(30)])
    for name in WORDS:
        log[name] = words.array.take(random.integers(0, len(words), rows))
    log["id"] = f"{week}-" + pd.Series(np.arange(rows)).astype(str)
    log["served_at"] = START + pd.to_timedelta((week + np.arange(rows) / rows) * 7 * 86400, "s")
    log["probability"] = 1 / (1 + np.exp(-5 * log.number_0))
    log["prediction"] = (log.probability > 0.5).astype(int)
    return log.assign(label=(random.random(rows) < log.probability) * 1) if labelled else log


def register(service, *names):
    """Returns some bugs."""
    train = served(5000, 99, labelled=True)[[*FEATURES, "label"]]
    model = tabular(LogisticRegression()).fit(train[FEATURES], train.label)
    for name in names:
        service.register(model, train, name=name)
    return as_bugs(train[model.predict(train[FEATURES]) != train.label][:50])


def uploads(content):
    return [{"data": {"model_id": "live"}, "files": {"data": content}}]


def json_bodies(log):
    rows = json.loads(log.to_json(orient="records", date_format="iso"))
    rows = [{"features": {name: row.pop(name) for name in FEATURES}, **row} for row in rows]
    return [
        {
            "content": json.dumps({"model_id": "live", "predictions": rows[n : n + JSON_BATCH]}),
            "headers": {"Content-Type": "application/json", "Idempotency-Key": rows[n]["id"]},
        }
        for n in range(0, len(rows), JSON_BATCH)
    ]


def rates(service, bugs):
    """The requests are prepared first, and sent one after another."""
    cases = {
        "JSON": json_bodies(served(JSON_ROWS, 3)),
        "JSON, labelled": json_bodies(served(JSON_ROWS, 4, labelled=True)),
        "Parquet": uploads(served(FILE_ROWS, 0).to_parquet()),
        "CSV": uploads(served(FILE_ROWS, 2).to_csv(index=False).encode()),
        "Parquet, labelled": uploads(served(FILE_ROWS, 1, labelled=True).to_parquet()),
    }
    [server] = service.children(" api ")
    [process] = server.children()

    def fix(done):
        api, times = Api(service.url), []
        while not done.is_set():
            start = time.perf_counter()
            api.fix("fixed", [bugs[len(times) % len(bugs)]])
            times.append(time.perf_counter() - start)
            done.wait(0.2)
        return times

    service.fix("fixed", bugs[:1])
    for form, requests in cases.items():
        with ThreadPoolExecutor(1) as pool:
            fixes = pool.submit(fix, done := Event())
            start, busy = time.perf_counter(), sum(process.cpu_times()[:2])
            try:
                answers = [service.http.post("/v1/predictions", **own) for own in requests]
            finally:
                taken, busy = time.perf_counter() - start, sum(process.cpu_times()[:2]) - busy
                done.set()
        rows = sum(answer.raise_for_status().json()["rows"] for answer in answers)
        median = f"{1000 * np.median(fixes.result()):.0f} ms"
        yield form, f"{rows / taken:,.0f}", f"{rows / busy:,.0f}", median


def read_last_week(folder, name):
    """In a process of its own, so that the peak of memory is this call's."""
    Path("/proc/self/clear_refs").write_text("5")  # A new process inherits its parent's peak.
    backend = Backend.connect(Settings(data_dir=folder))
    start, busy = time.perf_counter(), time.process_time()
    found = window(backend, name, None, SAMPLE, SAMPLE)
    taken, busy = time.perf_counter() - start, time.process_time() - busy
    [peak] = [line for line in Path("/proc/self/status").read_text().splitlines() if "HWM" in line]
    megabytes = int(peak.split()[1]) / 1024
    return f"{len(found.frame):,}", f"{taken:.2f} s", f"{busy:.2f} s", f"{megabytes:.0f} MB"


def windows(service, rows):
    for week in range(WEEKS):
        content = served(rows // WEEKS, week).to_parquet()
        for name in ("all", "one") if week == WEEKS - 1 else ("all",):
            form = {"data": {"model_id": name}, "files": {"data": content}}
            service.http.post("/v1/predictions", **form).raise_for_status()
    for name, kept in (("one", rows // WEEKS), ("all", rows)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            yield f"{kept:,}", *pool.submit(read_last_week, service.folder, name).result()


if __name__ == "__main__":
    with (
        TemporaryDirectory() as scratch,
        Service(Path(scratch, "data"), 1, api_processes=1) as running,
    ):
        errors = register(running, "fixed", "live", "all", "one")
        header = ["Sent as", "Rows a second", "For each second of CPU", "Median fix meanwhile"]
        table(header, rates(running, errors))
        print(f"\nLoad average: {os.getloadavg()[0]:.1f}")
        header = ["Rows kept", "Rows sampled", "Reading a week", "CPU", "Peak memory"]
        table(header, windows(running, int(sys.argv[1]) if sys.argv[1:] else 10_000_000))
        print(f"\nLoad average: {os.getloadavg()[0]:.1f}")
