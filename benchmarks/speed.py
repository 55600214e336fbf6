"""Registration and fixes through the real service, as multiples of the model's own predict.

python -m benchmarks.speed [ROWS ...]
"""

import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from lightgbm import LGBMClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from benchmarks.report import table
from tests.support.datasets import FLIGHT_FEATURES, flights, load
from tests.support.servers import Service, as_bugs, as_bytes

REQUESTS = 21


def seconds(function, *arguments, **keywords):
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start


@contextmanager
def peak_memory(service):
    """The largest resident size of any worker process, with the libraries that it inherits."""
    peak, done = [0], threading.Event()
    workers = service.children("modelblame_worker")

    def watch():
        while not done.wait(0.05):
            with suppress(psutil.Error, FileNotFoundError, IndexError):
                for worker in workers:
                    for pid in (
                        Path(f"/proc/{worker.pid}/task/{worker.pid}/children").read_text().split()
                    ):
                        status = Path(f"/proc/{pid}/status").read_text()
                        peak[0] = max(peak[0], int(status.split("VmHWM:")[1].split()[0]) * 1024)

    thread = threading.Thread(target=watch)
    thread.start()
    yield peak
    done.set()
    thread.join()


def register(service, name, model, train):
    files = as_bytes(model), as_bytes(train)
    with peak_memory(service) as peak:
        taken = seconds(service.register, *files, name=name, wait=300)
    return taken, peak[0] / 1e6


def time_fixes(service, name, errors, count, **options):
    """The first request, and the median of the rest. No bug is sent twice."""
    requests = min(REQUESTS + 1, len(errors) // count)
    batches = [as_bugs(errors[n * count : (n + 1) * count]) for n in range(requests)]
    first, *warm = [seconds(service.fix, name, bugs, **options) for bugs in batches]
    return first, median(warm)


def peers(boosted, linear, train, errors):
    """Seconds for other libraries, in this process. Only cleanlab takes a boosted model."""
    # Other benchmarks import this module, and need neither.
    from cleanlab.rank import get_label_quality_scores
    from pyinfluence import InfluenceFunctions

    X, y = train[FLIGHT_FEATURES].to_numpy(float), train.label.to_numpy()
    bugs, labels = errors[FLIGHT_FEATURES].to_numpy(float), errors.label.to_numpy(float)
    explainer = InfluenceFunctions(mode="loss")

    def cleanlab():
        get_label_quality_scores(y, cross_val_predict(boosted, X, y, method="predict_proba"))

    def pyinfluence(rows):
        np.argpartition(explainer.explain(bugs[rows], labels[rows]).reshape(-1, len(X)).sum(0), 25)

    yield "cleanlab, for no bug in particular", seconds(cleanlab)
    yield "pyinfluence on least squares, fitting", seconds(explainer.fit, linear, X, y)
    for count in (1, 100):
        taken = median(seconds(pyinfluence, slice(n * count, (n + 1) * count)) for n in range(5))
        yield f"pyinfluence on least squares, {count} bug{'s' * (count > 1)}", taken


def flights_at(service, rows):
    """Past 500,000 rows, the same model's settings on rows drawn with replacement."""
    train, test = flights()
    if rows != len(train):
        train = train.sample(rows, replace=rows > len(train), random_state=0).reset_index(drop=True)
    X = train[FLIGHT_FEATURES]
    model = LGBMClassifier(verbose=-1, random_state=0).fit(X, train.label)
    predicts = [seconds(model.predict, X, num_threads=1) for _ in range(7 if rows < 1e6 else 1)]
    unit = median(predicts)
    errors = test[model.predict(test[FLIGHT_FEATURES]) != test.label].sample(frac=1, random_state=0)
    taken, megabytes = register(service, "boosted", model, train)
    lines = [["registration", "", f"{taken:.2f} s", f"{taken / unit:.2f} P, {megabytes:.0f} MB"]]
    register(service, "linear", linear := LinearRegression().fit(X, train.label), train)
    for title, name, options in [
        ("`analytic`", "boosted", {}),
        ("`weighted_jaccard`", "boosted", {"method": "weighted_jaccard"}),
        (
            "`weighted_jaccard` by `gain`",
            "boosted",
            {"method": "weighted_jaccard", "rank_by": "gain"},
        ),
        ("least squares", "linear", {}),
        ("least squares by `gain`", "linear", {"rank_by": "gain"}),
    ]:
        for count in (1, 100):
            first, warm = time_fixes(service, name, errors, count, **options)
            times = f"{first / unit:.3f} P", f"{1000 * warm:.0f} ms", f"{warm / unit:.3f} P"
            lines.append([f"{title}, {count} bug{'s' * (count > 1)}", *times])
    for title, taken in peers(model, linear, train, errors) if rows <= 500_000 else ():
        lines.append([title, "", f"{1000 * taken:.0f} ms", f"{taken / unit:.3f} P"])
    print(f"\n{rows:,} rows: P = {unit:.2f} s, from {min(predicts):.2f} to {max(predicts):.2f} s")
    table(["Request", "First", "Warm", "Warm, in P"], lines)


def text(service):
    train, test = load("noisy_agnews")
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    training = min(seconds(model.fit, train.text, train.label) for _ in range(3))
    test = test[["text"]].assign(label=test.gold_label)
    errors = test[np.asarray(model.predict(test.text)) != test.label]
    register(service, "news", model, train[["text", "label"]])
    print(f"\nnoisy_agnews: training takes {training:.2f} s")
    times = {count: time_fixes(service, "news", errors, count)[1] for count in (1, 5, 100)}
    table(
        ["Bugs", "Fix", "Share of training"],
        (
            [count, f"{1000 * warm:.0f} ms", f"{warm / training:.2f}"]
            for count, warm in times.items()
        ),
    )


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Service(Path(folder, "data")) as running:
        for size in map(int, sys.argv[1:] or [500_000]):
            flights_at(running, size)
        if not sys.argv[1:]:
            text(running)
