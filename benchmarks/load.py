"""50 clients on the real service, its memory over many jobs, and its recovery from a kill.

python -m benchmarks.load [SECONDS] [JOBS]
"""

import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from lightgbm import LGBMClassifier

from benchmarks.report import table
from tests.support.datasets import load, tabular
from tests.support.gated import Gate
from tests.support.servers import Api, Service, as_bugs

CLIENTS = 50


def register(service):
    """Boosting on adult. Returns its errors."""
    train, test = load("adult")
    model = tabular(LGBMClassifier(verbose=-1)).fit(train.drop(columns="label"), train.label)
    service.register(model, train, name="adult")
    return as_bugs(test[model.predict(test.drop(columns="label")) != test.label])


def client(api, bugs, wait, going):
    """Each fix's time, and every status met. A client that does not wait polls."""
    times, statuses = [], Counter()
    while going():
        start = time.perf_counter()
        answer = api.post_fix("adult", [bugs[len(times) % len(bugs)]], wait)
        path = answer.headers.get("Location")
        while answer.is_success and not answer.json()["finished_at"]:
            statuses[answer.status_code] += 1
            time.sleep(0.5)
            answer = api.http.get(path, headers={"Prefer": f"wait={wait}"})
        statuses[answer.status_code] += 1
        statuses["failed"] += answer.json()["status"] != "succeeded"
        times.append(time.perf_counter() - start)
    return times, statuses


def crowd(service, bugs, seconds):
    """Four clients in five hold their request open."""
    apis, probes = [Api(service.url) for _ in range(CLIENTS)], []
    start = time.monotonic()

    def going():
        return time.monotonic() < start + seconds

    with ThreadPoolExecutor(CLIENTS) as pool:
        futures = [
            pool.submit(client, api, bugs[n::CLIENTS], 60 * bool(n % 5), going)
            for n, api in enumerate(apis)
        ]
        while going():
            probes.append(service.http.get("/healthz").raise_for_status().elapsed.total_seconds())
            time.sleep(0.2)
    results = [future.result() for future in futures]
    times = np.concatenate([own for own, _ in results])
    statuses = sum((own for _, own in results), Counter())
    return (
        f"{len(times) / (time.monotonic() - start):.1f}",
        *(f"{np.percentile(times, share):.1f} s" for share in (50, 99)),
        f"{1000 * max(probes):.0f} ms",
        sum(count for status, count in statuses.items() if status not in (200, 202)),
    )


def megabytes(service):
    """Of the processes that stay, counting shared pages once."""
    total = 0
    for process in service.process.descendants():
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return f"{total / 1e6:.0f} MB"


def memory(service, bugs, jobs):
    with ThreadPoolExecutor(4) as pool:
        for done in range(jobs // 4, jobs + 1, jobs // 4):
            list(pool.map(lambda n: service.fix("adult", [bugs[n % len(bugs)]]), range(jobs // 4)))
            time.sleep(1)
            yield done, megabytes(service)


def recovery(service, folder):
    """Seconds from killing a worker until its job runs again."""
    gate = Gate(service, folder)
    gate.start()
    psutil.Process(gate.reached()).parent().kill()
    start = time.monotonic()
    gate.reached()
    gate.open()
    return time.monotonic() - start


if __name__ == "__main__":
    seconds, jobs = [*map(int, sys.argv[1:]), *(120, 2000)[len(sys.argv) - 1 :]]
    header = ["Workers", "Fixes a second", "Median", "99th percentile", "Slowest probe", "Errors"]
    for workers in (1, 2):
        with TemporaryDirectory() as name, Service(Path(name, "data"), workers) as running:
            errors = register(running)
            table(header, [(workers, *crowd(running, errors, seconds))])
            if workers == 2:
                table(["Jobs", "Memory"], memory(running, errors, jobs))
                print(
                    f"\nA killed worker's job ran again after {recovery(running, Path(name)):.0f} s"
                )
