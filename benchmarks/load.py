"""The real service: its start, its memory over many jobs, 50 clients, and recovery from a kill.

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

from benchmarks.latency import adult
from benchmarks.report import table
from tests.support.gated import Gate
from tests.support.servers import Api, Service, as_bugs

CLIENTS = 50
MODELS = 50


def register(service, name="adult"):
    """Returns the model's errors."""
    model, train, errors = adult()
    service.register(model, train, name=name)
    return as_bugs(errors)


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
    """Of all its processes, with their libraries and mapped files, counting shared pages once.

    A page that this process maps too would count only in part, so files are added up by name.
    The last figure is the system's own proportional set size, in which it does count in part.
    """
    private, proportional, files = 0, 0, Counter()
    for process in (psutil.Process(service.process.popen.pid), *service.process.descendants()):
        with suppress(psutil.Error):
            for region in process.memory_maps():
                proportional += region.pss
                shared = region.rss - region.anonymous
                files[region.path] = max(files[region.path], shared)
                private += max(region.pss - shared, 0) if shared else region.pss
    indexes = sum(size for path, size in files.items() if path.startswith(str(service.folder)))
    sizes = private, files.total() - indexes, indexes, proportional
    return [f"{size / 1e6:.0f} MB" for size in sizes]


def memory(service, bugs, jobs):
    """After each fifth of the jobs, which go round the models."""
    names = [f"adult-{number}" for number in range(MODELS)]
    for name in names:
        register(service, name)

    def fix(number):
        service.fix(names[number % MODELS], [bugs[number % len(bugs)]])

    with ThreadPoolExecutor(4) as pool:
        for done in range(jobs // 5, jobs + 1, jobs // 5):
            list(pool.map(fix, range(done - jobs // 5, done)))
            yield f"After {done:,} jobs", *megabytes(service)


def restart(folder, bugs):
    """Seconds from the command to the first fix's answer, and the memory before and after it."""
    start = time.monotonic()
    with Service(folder) as service:
        ready, idle = time.monotonic() - start, megabytes(service)
        start = time.monotonic()
        service.fix("adult", bugs[:1])
        taken = ready + time.monotonic() - start
        return taken, [("Idle", *idle), ("After one job", *megabytes(service))]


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
    seconds, jobs = [*map(int, sys.argv[1:]), *(30, 5000)[len(sys.argv) - 1 :]]
    with TemporaryDirectory() as name:
        with Service(Path(name, "data")) as running:
            errors = register(running)
            table(
                ["Fixes a second", "Median", "99th percentile", "Slowest probe", "Errors"],
                [crowd(running, errors, seconds)],
            )
            busy = list(memory(running, errors, jobs))
            again = recovery(running, Path(name))
        first, idle = restart(Path(name, "data"), errors)
    table(["Memory", "Private", "Libraries' files", "Indexes' files", "PSS"], [*idle, *busy])
    print(f"\nFrom start to first answer: {first:.1f} s")
    print(f"A killed worker's job ran again after {again:.0f} s")
