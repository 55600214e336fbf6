"""What the service adds to a fix: against `Debugger`, against bare processes, and beside a search.

python -m benchmarks.latency [ROUNDS]

The sides of each ratio take turns, so that a busy moment slows both.
"""

import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from lightgbm import LGBMClassifier

from benchmarks.report import table
from benchmarks.speed import seconds
from modelblame import Debugger
from tests.support.datasets import load, tabular
from tests.support.servers import Api, Service, as_bugs, until

FIXES = 20
BURST_SECONDS = 3
CLIENTS = 4


@cache
def adult():
    """Boosting on adult, its table, and its errors."""
    train, test = load("adult")
    model = tabular(LGBMClassifier(verbose=-1)).fit(train.drop(columns="label"), train.label)
    return model, train, test[model.predict(test.drop(columns="label")) != test.label]


@cache
def in_process():
    """A function that fixes the nth error."""
    model, train, errors = adult()
    debugger = Debugger(model, train.drop(columns="label"), train.label)
    rows = errors.drop(columns="label")
    return lambda n: debugger.fix(rows[n : n + 1], errors.label[n : n + 1])


def over_http(url):
    api, bugs = Api(url), as_bugs(adult()[2][:500])
    return lambda n: api.fix("adult", bugs[n : n + 1])


def typical(fix):
    return median(seconds(fix, n) for n in range(FIXES))


def typical_in_process(_=None):
    return typical(in_process())


def rate(fix=None):
    """Fixes a second, one after another."""
    fix, done, start = fix or in_process(), 0, time.monotonic()
    while time.monotonic() < start + BURST_SECONDS:
        fix(done % 500)
        done += 1
    return done / (time.monotonic() - start)


def beside_a_search(service, fix):
    bugs = as_bugs(adult()[2][:50])
    path = service.post_fix("adult", bugs, 0, verify="search", budget=200).headers["Location"]
    until(lambda: service.get(path)["result"])
    taken = typical(fix)
    assert service.http.post(f"{path}/cancel").is_success, "the search ended too soon"
    time.sleep(1.5)
    return taken


def one_round(service, bare, clients):
    with ThreadPoolExecutor(CLIENTS) as pool:
        served = sum(pool.map(rate, clients))
    unserved = sum(bare.map(rate, [None, None]))
    alone, http = bare.submit(typical_in_process).result(), typical(clients[0])
    searching = beside_a_search(service, clients[0])
    return [
        ("A fix over HTTP, and in `Debugger` (ms)", 1000 * http, 1000 * alone),
        ("Fixes a second by two workers, and by two bare processes", served, unserved),
        ("A fix beside a search, and alone (ms)", 1000 * searching, 1000 * http),
    ]


def summary(rounds):
    ratios = [first / second for _, first, second in rounds]
    sides = (f"{median(each[side] for each in rounds):.0f}" for side in (1, 2))
    return rounds[0][0], *sides, f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


if __name__ == "__main__":
    with (
        TemporaryDirectory() as folder,
        Service(Path(folder, "data")) as running,
        ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes,
    ):
        running.register(*adult()[:2], name="adult")
        list(processes.map(typical_in_process, range(2)))
        callers = [over_http(running.url) for _ in range(CLIENTS)]
        count = int(sys.argv[1]) if sys.argv[1:] else 7
        measured = [one_round(running, processes, callers) for _ in range(count + 1)][1:]
    table(["Measure", "First", "Second", "Ratio"], map(summary, zip(*measured, strict=True)))
